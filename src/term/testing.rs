//! Random expressions whose value is known without the rewriter.

use fastrand::Rng;

use super::{Bounds, Op, Rounding, Term, Terms, mask, sign_bit};

pub const WIDTHS: [u8; 5] = [1, 8, 16, 32, 64];

pub fn edge_value(rng: &mut Rng, width: u8) -> u64 {
    let floats = [0.0, -0.0, 1.0, -1.5, 2.5, 1e10, 3e9, -2147483648.5, 1e30, f64::INFINITY, f64::NAN];
    let value = match rng.u8(..9) {
        0 | 1 => rng.u64(..4),
        2 => rng.u64(..4).wrapping_neg(),
        3 => 1 << rng.u8(..width),
        4 => mask(rng.u8(1..=width)),
        5 => sign_bit(width).wrapping_add(rng.u64(..3)).wrapping_sub(1),
        6 if width >= 32 => Term::float(floats[rng.usize(..floats.len())], width).raw(),
        6 | 7 => rng.u64(..70),
        _ => rng.u64(..),
    };
    value & mask(width)
}

/// A term with its value under each of several assignments.
#[derive(Clone)]
pub struct Sample {
    pub term: Term,
    pub values: Vec<u64>,
}

impl Sample {
    /// The values come from the operands' values, so they owe nothing to the rewriter.
    pub fn combine(terms: &Terms, op: Op, width: u8, operands: &[Sample]) -> Sample {
        let term = |at: usize| operands.get(at).map_or(Term::FALSE, |sample| sample.term);
        let value = |assignment: usize| {
            let value = |at: usize| operands.get(at).map_or(0, |sample| sample.values[assignment]);
            op.apply(width, term(0).width(), value(0), value(1), value(2))
        };
        let values = (0..operands[0].values.len()).map(value).collect();
        Sample { term: terms.build(op, width, [term(0), term(1), term(2)]), values }
    }

    pub fn select(terms: &Terms, entries: &[Sample], index: &Sample) -> Sample {
        let chosen =
            |(assignment, &at): (usize, &u64)| entries[(at as usize).min(entries.len() - 1)].values[assignment];
        Sample {
            term: terms.select(&entries.iter().map(|entry| entry.term).collect::<Vec<_>>(), index.term),
            values: index.values.iter().enumerate().map(chosen).collect(),
        }
    }
}

/// Reads the fields alone, so that it does not lean on the code under test.
pub fn admits(known: Bounds, value: u64, width: u8) -> bool {
    let number = ((value << (64 - width)) as i64) >> (64 - width);
    (known.min..=known.max).contains(&value)
        && (known.signed_min..=known.signed_max).contains(&number)
        && value & known.zeros == 0
        && !value & known.ones == 0
}

pub struct Generator<'a> {
    terms: &'a Terms,
    pub rng: Rng,
    pub variables: Vec<Sample>,
    /// Earlier results, reused so that rules about repeated operands fire.
    pool: Vec<Sample>,
    pub floats: bool,
    /// Of the terms between the variables and the result.
    pub widths: &'static [u8],
}

impl<'a> Generator<'a> {
    pub fn new(terms: &'a Terms, seed: u64, widths: &[u8], assignments: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let variable = |(number, &width): (usize, &u8)| Sample {
            term: terms.scalar_variable(terms.intern_name(&format!("v{number}w{width}")), width),
            values: (0..assignments).map(|_| edge_value(&mut rng, width)).collect(),
        };
        let variables: Vec<_> = widths.iter().enumerate().map(variable).collect();
        Generator { terms, rng, pool: Vec::new(), variables, floats: false, widths: &WIDTHS }
    }

    pub fn value_of(&self, variable: Term, assignment: usize) -> u64 {
        let found = self.variables.iter().find(|sample| sample.term == variable);
        found.expect("one of ours").values[assignment]
    }

    fn resized(&mut self, sample: Sample, width: u8) -> Sample {
        let from = sample.term.width();
        let op = match from.cmp(&width) {
            std::cmp::Ordering::Equal => return sample,
            std::cmp::Ordering::Less => self.pick(&[Op::ZeroExtend, Op::SignExtend]),
            std::cmp::Ordering::Greater if self.rng.bool() => Op::Extract(0),
            std::cmp::Ordering::Greater => Op::Extract(self.rng.u8(..=from - width)),
        };
        Sample::combine(self.terms, op, width, &[sample])
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn leaf(&mut self, width: u8) -> Sample {
        let sample = match self.rng.u8(..5) {
            0 | 1 => {
                let value = edge_value(&mut self.rng, width);
                Sample { term: Term::constant(value, width), values: vec![value; self.variables[0].values.len()] }
            }
            2 if !self.pool.is_empty() => {
                self.pool[self.pool.len() - 1 - self.rng.usize(..self.pool.len().min(4))].clone()
            }
            _ => self.variables[self.rng.usize(..self.variables.len())].clone(),
        };
        self.resized(sample, width)
    }

    fn apply(&mut self, ops: &[Op], width: u8, from: u8, depth: u32) -> Sample {
        let op = self.pick(ops);
        let operands: Vec<_> = (0..op.arity()).map(|_| self.sample(from, depth - 1)).collect();
        Sample::combine(self.terms, op, width, &operands)
    }

    pub fn sample(&mut self, width: u8, depth: u32) -> Sample {
        use Op::*;
        if depth == 0 || self.rng.u8(..7) == 0 {
            return self.leaf(width);
        }
        let (other, float) = (self.pick(self.widths), self.pick(&[32, 64]));
        let sample = match self.rng.u8(..16) {
            0 | 1 if self.floats && width == 1 => self.apply(&[FEq, FLt], 1, float, depth),
            0 if self.floats && width >= 32 => {
                let rounding = self.pick(&[
                    Rounding::Down,
                    Rounding::Up,
                    Rounding::TowardZero,
                    Rounding::NearestEven,
                    Rounding::NearestAway,
                ]);
                self.apply(&[FAdd, FSub, FMul, FDiv, FSqrt, FRound(rounding)], width, width, depth)
            }
            1 if self.floats && width >= 32 => self.apply(&[FToInt, FFromSigned, FFromUnsigned], width, float, depth),
            2 if self.floats && width >= 32 => self.apply(&[FResize], width, 96 - width, depth),
            0..=9 if width == 1 => self.apply(&[Eq, ULt, SLt], 1, other, depth),
            _ if width == 1 => self.apply(&[And, Or, Xor, Not], 1, 1, depth),
            0..=5 => self.apply(&[Add, Add, Sub, And, Or, Xor, Not], width, width, depth),
            6..=8 => self.apply(&[Shl, LShr, AShr, Mul], width, width, depth),
            9 => self.apply(&[UDiv, SDiv, URem, SRem], width, width, depth),
            10 => {
                let high = self.rng.u8(1..width);
                let operands = [self.sample(high, depth - 1), self.sample(width - high, depth - 1)];
                Sample::combine(self.terms, Concat, width, &operands)
            }
            11 => self.selection(width, depth),
            12 | 13 => {
                let operands = [1, width, width].map(|width| self.sample(width, depth - 1));
                Sample::combine(self.terms, Ite, width, &operands)
            }
            _ => {
                let inner = self.sample(other, depth - 1);
                self.resized(inner, width)
            }
        };
        self.pool.push(sample.clone());
        sample
    }

    fn selection(&mut self, width: u8, depth: u32) -> Sample {
        let index_width = self.pick(&[2, 3, 8]);
        let index = self.sample(index_width, depth - 1);
        let (kind, first) = (self.rng.u8(..3), edge_value(&mut self.rng, width));
        let entries: Vec<_> = (0..self.rng.u64(1..10))
            .map(|at| {
                let value =
                    if kind == 0 { first.wrapping_add(at) & mask(width) } else { edge_value(&mut self.rng, width) };
                match kind {
                    2 => self.leaf(width),
                    _ => Sample { term: Term::constant(value, width), values: vec![value; index.values.len()] },
                }
            })
            .collect();
        Sample::select(self.terms, &entries, &index)
    }
}
