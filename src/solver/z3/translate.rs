//! Our terms as Z3's.

use z3::ast::{Array, Ast, BV, Bool, Float, RoundingMode};
use z3::{Context, Sort};

use crate::term::{Op, Rounding, Tape, Term, TermMap, Terms, sign_bit};

/// A longer table is an array with its cells asserted, and a shorter one a tree on the index.
const TREE_ENTRIES: usize = 1024;

#[derive(Default)]
pub struct Translation {
    bits: TermMap<BV>,
    /// The results of float operators, so that a chain of them never passes through bits.
    floats: TermMap<Float>,
    conditions: TermMap<Bool>,
    arrays: TermMap<Array>,
}

fn float_sort(width: u8) -> Sort {
    if width == 32 { Sort::float32() } else { Sort::double() }
}

/// Conversions that the `z3` crate does not wrap.
fn convert_to_float(op: Option<Op>, bits: &BV, width: u8) -> Float {
    let context = Context::thread_local();
    let (sort, nearest) = (float_sort(width), RoundingMode::round_nearest_ties_to_even());
    let (raw, mode, bits, sort) =
        (context.get_z3_context(), nearest.get_z3_ast(), bits.get_z3_ast(), sort.get_z3_sort());
    // SAFETY: every handle belongs to this thread's context and outlives the call.
    unsafe {
        let float = match op {
            Some(Op::FFromSigned) => z3_sys::Z3_mk_fpa_to_fp_signed(raw, mode, bits, sort),
            Some(_) => z3_sys::Z3_mk_fpa_to_fp_unsigned(raw, mode, bits, sort),
            None => z3_sys::Z3_mk_fpa_to_fp_bv(raw, bits, sort),
        };
        Float::wrap(&context, float.expect("the sorts agree"))
    }
}

fn rounding_mode(rounding: Rounding) -> RoundingMode {
    match rounding {
        Rounding::Down => RoundingMode::round_towards_negative(),
        Rounding::Up => RoundingMode::round_towards_positive(),
        Rounding::TowardZero => RoundingMode::round_towards_zero(),
        Rounding::NearestEven => RoundingMode::round_nearest_ties_to_even(),
        Rounding::NearestAway => RoundingMode::round_nearest_ties_to_away(),
    }
}

fn number(value: u64, width: u8) -> BV {
    BV::from_u64(value, width.into())
}

impl Translation {
    pub fn len(&self) -> usize {
        self.bits.len()
    }

    pub fn needs_floats(tape: &Tape) -> bool {
        tape.steps.iter().any(|step| step.op.is_float_arithmetic() || matches!(step.op, Op::FEq | Op::FLt))
    }

    pub fn needs_arrays(terms: &Terms, tape: &Tape) -> bool {
        tape.steps.iter().any(|step| matches!(step.op, Op::Lookup(table) if terms.table(table).len() > TREE_ENTRIES))
    }

    /// What the arrays under a translated tape hold.
    pub fn table_contents(&self, terms: &Terms, tape: &Tape) -> Vec<Bool> {
        let mut cells = Vec::new();
        for step in &tape.steps {
            if let (Op::Lookup(table), Some(array)) = (step.op, self.arrays.get(&step.term)) {
                let cell = |(at, &entry): (u64, &u64)| array.select(&number(at, 64)).eq(number(entry, step.width));
                cells.extend((0..).zip(terms.table(table)).map(cell));
            }
        }
        cells
    }

    pub fn bits(&mut self, terms: &Terms, root: Term) -> BV {
        for term in terms.postorder(&[root], |term| self.bits.contains_key(&term)) {
            let bits = self.translate(terms, term);
            self.bits.insert(term, bits);
        }
        self.known_bits(root)
    }

    pub fn condition(&mut self, terms: &Terms, root: Term) -> Bool {
        self.bits(terms, root);
        self.known_condition(root)
    }

    fn known_bits(&self, term: Term) -> BV {
        term.value().map_or_else(|| self.bits[&term].clone(), |value| number(value, term.width()))
    }

    fn known_condition(&self, term: Term) -> Bool {
        self.conditions.get(&term).cloned().unwrap_or_else(|| self.known_bits(term).eq(number(1, 1)))
    }

    fn known_float(&self, term: Term) -> Float {
        self.floats.get(&term).cloned().unwrap_or_else(|| convert_to_float(None, &self.known_bits(term), term.width()))
    }

    fn translate(&mut self, terms: &Terms, term: Term) -> BV {
        let node = terms.node(term);
        let ([x, y, z], width) = (node.operands, node.width);
        let (a, b) = (self.known_bits(x), self.known_bits(y));
        let condition = match node.op {
            Op::Eq => Some(a.eq(&b)),
            Op::ULt => Some(a.bvult(&b)),
            Op::SLt => Some(a.bvslt(&b)),
            Op::FEq => Some(self.known_float(x).eq_fpa(self.known_float(y))),
            Op::FLt => Some(self.known_float(x).lt(self.known_float(y))),
            Op::Not if width == 1 => Some(self.known_condition(x).not()),
            Op::And if width == 1 => Some(self.known_condition(x) & self.known_condition(y)),
            Op::Or if width == 1 => Some(self.known_condition(x) | self.known_condition(y)),
            _ => None,
        };
        if let Some(condition) = condition {
            return self.conditions.entry(term).or_insert(condition).ite(&number(1, 1), &number(0, 1));
        }
        match node.op {
            Op::Variable(_) => BV::fresh_const("v", width.into()),
            Op::Lookup(table) => self.lookup(term, terms.table(table), &a),
            Op::Not => a.bvnot(),
            Op::Add => a.bvadd(&b),
            Op::Sub => a.bvsub(&b),
            Op::Mul => a.bvmul(&b),
            Op::UDiv => a.bvudiv(&b),
            Op::SDiv => a.bvsdiv(&b),
            Op::URem => a.bvurem(&b),
            Op::SRem => a.bvsrem(&b),
            Op::And => a.bvand(&b),
            Op::Or => a.bvor(&b),
            Op::Xor => a.bvxor(&b),
            Op::Shl => a.bvshl(&b),
            Op::LShr => a.bvlshr(&b),
            Op::AShr => a.bvashr(&b),
            Op::Ite => self.known_condition(x).ite(&b, &self.known_bits(z)),
            Op::Extract(low) => a.extract((low + width - 1).into(), low.into()),
            Op::ZeroExtend => a.zero_ext((width - x.width()).into()),
            Op::SignExtend => a.sign_ext((width - x.width()).into()),
            Op::Concat => a.concat(&b),
            Op::FToInt => {
                let (float, limit) = (self.known_float(x), Term::float(sign_bit(width) as f64, x.width()));
                let truncated = float.to_sbv_with_rounding_mode(&RoundingMode::round_towards_zero(), width.into());
                float.unary_abs().lt(self.known_float(limit)).ite(&truncated, &number(sign_bit(width), width))
            }
            Op::FFromSigned | Op::FFromUnsigned => {
                self.floats.entry(term).or_insert(convert_to_float(Some(node.op), &a, width)).to_ieee_bv()
            }
            _ => self.float_arithmetic(terms, term),
        }
    }

    fn float_arithmetic(&mut self, terms: &Terms, term: Term) -> BV {
        let node = terms.node(term);
        let nearest = RoundingMode::round_nearest_ties_to_even();
        let x = self.known_float(node.operands[0]);
        let y = || self.known_float(node.operands[1]);
        let result = match node.op {
            Op::FAdd => x.add_with_rounding_mode(y(), &nearest),
            Op::FSub => x.sub_with_rounding_mode(y(), &nearest),
            Op::FMul => x.mul_with_rounding_mode(y(), &nearest),
            Op::FDiv => x.div_with_rounding_mode(y(), &nearest),
            Op::FSqrt => x.sqrt_with_rounding_mode(&nearest),
            Op::FRound(rounding) => x.round_to_integral_with_rounding_mode(&rounding_mode(rounding)),
            Op::FResize => x.to_fp_with_rounding_mode(&nearest, &float_sort(node.width)),
            op => unreachable!("{op:?} is translated elsewhere"),
        };
        let nan = self.bits(terms, terms.nan_result(node.op, node.width, node.operands()));
        let bits = result.is_nan().ite(&nan, &result.to_ieee_bv());
        self.floats.insert(term, result);
        bits
    }

    fn lookup(&mut self, term: Term, entries: &[u64], index: &BV) -> BV {
        let width = term.width();
        let last = number(entries[entries.len() - 1], width);
        if entries.len() > TREE_ENTRIES {
            let array = Array::fresh_const("table", &Sort::bitvector(64), &Sort::bitvector(width.into()));
            let index = index.zero_ext(64 - index.get_size());
            let cell = array.select(&index).as_bv().expect("an array of bit-vectors");
            self.arrays.insert(term, array);
            return index.bvult(number(entries.len() as u64, 64)).ite(&cell, &last);
        }
        let mut level: Vec<BV> = entries.iter().map(|&entry| number(entry, width)).collect();
        for bit in 0..index.get_size() {
            let odd = index.extract(bit, bit).eq(number(1, 1));
            level = level.chunks(2).map(|pair| odd.ite(pair.get(1).unwrap_or(&last), &pair[0])).collect();
        }
        level.swap_remove(0)
    }
}
