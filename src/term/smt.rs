//! Terms as SMT-LIB 2 text, with each shared node written once.

use std::fmt::Write;

use super::{Op, Rounding, Term, TermMap, Terms, sign_bit};

/// A node nested deeper than this gets a name, which bounds the text copied while printing.
const INLINE_DEPTH: u32 = 12;

/// A quoted symbol for any text. Different texts give different symbols.
pub fn smt_symbol(name: &str) -> String {
    let mut symbol = String::from("|");
    for byte in name.bytes() {
        match byte {
            b' '..=b'~' if !b"|\\%?".contains(&byte) => symbol.push(byte.into()),
            _ => write!(symbol, "%{byte:02x}").expect("strings accept writes"),
        }
    }
    symbol + "|"
}

/// Quoting does not set a plain word such as `and` apart from the solver's own, so it gets a `$`.
fn input_symbol(name: &str) -> String {
    let may_clash = !name.contains([':', '[']) || name.starts_with(['.', '@', '$']);
    smt_symbol(&if may_clash { format!("${name}") } else { name.into() })
}

fn literal(value: u64, width: u8) -> String {
    let width = usize::from(width);
    if width % 4 == 0 { format!("#x{value:0digits$x}", digits = width / 4) } else { format!("#b{value:0width$b}") }
}

fn float_sort(width: u8) -> &'static str {
    if width == 32 { "8 24" } else { "11 53" }
}

/// Definitions in dependency order, and the text of each term in terms of them.
struct Printer<'a> {
    terms: &'a Terms,
    /// Whether the text must be read by any solver, so may not use Z3's `fp.to_ieee_bv`.
    portable: bool,
    texts: TermMap<(String, u32)>,
    definitions: Vec<(String, Term, String)>,
    /// Declarations and assertions that give float results their bits.
    float_results: TermMap<String>,
}

impl<'a> Printer<'a> {
    fn new(terms: &'a Terms, roots: &[Term], portable: bool) -> Self {
        let mut order = terms.postorder(roots, |_| false);
        if portable {
            let nans = order.iter().filter_map(|&term| terms.nan_bits(term));
            order = terms.postorder(&nans.chain(roots.iter().copied()).collect::<Vec<_>>(), |_| false);
        }
        let mut uses = TermMap::<u32>::default();
        for &term in &order {
            let node = terms.node(term);
            let repeated = matches!(node.op, Op::Lookup(_) | Op::FToInt);
            for &operand in node.operands() {
                *uses.entry(operand).or_default() += 1 + u32::from(repeated);
            }
        }
        let (texts, definitions, float_results) = Default::default();
        let mut printer = Printer { terms, portable, texts, definitions, float_results };
        for term in order {
            let node = terms.node(term);
            let below = node.operands().iter().filter_map(|operand| printer.texts.get(operand));
            let depth = below.map(|(_, depth)| depth + 1).max().unwrap_or(0);
            let text = printer.application(term);
            let shared = uses.get(&term).is_some_and(|&uses| uses > 1) && node.op.arity() > 0;
            let entry = if shared || depth > INLINE_DEPTH || portable && terms.nan_bits(term).is_some() {
                let name = format!("?{}", printer.definitions.len() + 1);
                printer.definitions.push((name.clone(), term, text));
                (name, 0)
            } else {
                (text, depth)
            };
            printer.texts.insert(term, entry);
        }
        printer
    }

    /// A one-bit node is written as a Boolean, and any other as a bit-vector.
    fn natural(&self, term: Term) -> String {
        match term.value() {
            Some(value) if term.width() == 1 => (value == 1).to_string(),
            Some(value) => literal(value, term.width()),
            None => self.texts[&term].0.clone(),
        }
    }

    fn bits(&self, term: Term) -> String {
        match (term.width(), term.value()) {
            (_, Some(value)) => literal(value, term.width()),
            (1, None) => format!("(ite {} #b1 #b0)", self.natural(term)),
            _ => self.natural(term),
        }
    }

    fn float(&self, term: Term) -> String {
        format!("((_ to_fp {}) {})", float_sort(term.width()), self.bits(term))
    }

    fn application(&mut self, term: Term) -> String {
        let node = self.terms.node(term);
        let ([a, b, c], width) = (node.operands, node.width);
        let call = |name: &str, text: fn(&Self, Term) -> String| {
            let operands: Vec<_> = node.operands().iter().map(|&operand| text(self, operand)).collect();
            format!("({name} {})", operands.join(" "))
        };
        let vector = |name: &str| match width {
            1 => format!("(= #b1 {})", call(name, Self::bits)),
            _ => call(name, Self::bits),
        };
        let logic = |name: &str| if width == 1 { call(name, Self::natural) } else { vector(&format!("bv{name}")) };
        let convert = format!("(_ to_fp {}) RNE", float_sort(width));
        let float = match node.op {
            Op::Variable(_) | Op::Boxed => return self.terms.variable_symbol(term),
            Op::Lookup(table) => return self.lookup(self.terms.table(table), 0, a, width),
            Op::Not => return logic("not"),
            Op::And => return logic("and"),
            Op::Or => return logic("or"),
            Op::Xor => return logic("xor"),
            Op::Add => return vector("bvadd"),
            Op::Sub => return vector("bvsub"),
            Op::Mul => return vector("bvmul"),
            Op::UDiv => return vector("bvudiv"),
            Op::SDiv => return vector("bvsdiv"),
            Op::URem => return vector("bvurem"),
            Op::SRem => return vector("bvsrem"),
            Op::Shl => return vector("bvshl"),
            Op::LShr => return vector("bvlshr"),
            Op::AShr => return vector("bvashr"),
            Op::Concat => return vector("concat"),
            Op::Eq => return call("=", Self::natural),
            Op::ULt => return call("bvult", Self::bits),
            Op::SLt => return call("bvslt", Self::bits),
            Op::Ite => return format!("(ite {} {} {})", self.natural(a), self.natural(b), self.natural(c)),
            Op::ZeroExtend if a.width() == 1 => {
                return format!("(ite {} {} {})", self.natural(a), literal(1, width), literal(0, width));
            }
            Op::Extract(low) => return vector(&format!("(_ extract {} {low})", low + width - 1)),
            Op::ZeroExtend => return vector(&format!("(_ zero_extend {})", width - a.width())),
            Op::SignExtend => return vector(&format!("(_ sign_extend {})", width - a.width())),
            Op::FEq => return call("fp.eq", Self::float),
            Op::FLt => return call("fp.lt", Self::float),
            Op::FToInt => {
                let (x, limit) = (self.float(a), self.float(Term::float(sign_bit(width) as f64, a.width())));
                let least = literal(sign_bit(width), width);
                return format!("(ite (fp.lt (fp.abs {x}) {limit}) ((_ fp.to_sbv {width}) RTZ {x}) {least})");
            }
            Op::FAdd => call("fp.add RNE", Self::float),
            Op::FSub => call("fp.sub RNE", Self::float),
            Op::FMul => call("fp.mul RNE", Self::float),
            Op::FDiv => call("fp.div RNE", Self::float),
            Op::FSqrt => call("fp.sqrt RNE", Self::float),
            Op::FRound(rounding) => call(&format!("fp.roundToIntegral {}", mode(rounding)), Self::float),
            Op::FResize => call(&convert, Self::float),
            Op::FFromSigned => call(&convert, Self::bits),
            Op::FFromUnsigned => call(&convert.replace("to_fp", "to_fp_unsigned"), Self::bits),
        };
        if !self.portable {
            return format!("(fp.to_ieee_bv {float})");
        }
        self.float_results.insert(term, float);
        String::new()
    }

    /// A binary search over the runs of equal entries.
    fn lookup(&self, entries: &[u64], start: u64, index: Term, width: u8) -> String {
        let middle = entries.len() / 2;
        let split = start + middle as u64;
        if entries.iter().all(|&entry| entry == entries[0]) {
            return self.natural(Term::constant(entries[0], width));
        }
        let below = self.lookup(&entries[..middle], start, index, width);
        if split > super::mask(index.width()) {
            return below;
        }
        let above = self.lookup(&entries[middle..], split, index, width);
        format!("(ite (bvult {} {}) {below} {above})", self.bits(index), literal(split, index.width()))
    }
}

fn mode(rounding: Rounding) -> &'static str {
    match rounding {
        Rounding::Down => "RTN",
        Rounding::Up => "RTP",
        Rounding::TowardZero => "RTZ",
        Rounding::NearestEven => "RNE",
        Rounding::NearestAway => "RNA",
    }
}

fn sort(term: Term) -> String {
    if term.width() == 1 { "Bool".into() } else { format!("(_ BitVec {})", term.width()) }
}

impl Terms {
    pub fn variable_name(&self, variable: Term) -> String {
        match self.variable(variable) {
            Some((name, Some(offset))) => format!("{}[{offset}]", self.name(name)),
            Some((name, None)) => self.name(name).to_string(),
            None => unreachable!("only variables have names"),
        }
    }

    /// A scalar that is named like a byte of a buffer gets a mark, and so does one that ends in that mark.
    fn variable_symbol(&self, variable: Term) -> String {
        let name = self.variable_name(variable);
        let is_marked = matches!(self.variable(variable), Some((_, None))) && name.ends_with([']', '!']);
        input_symbol(&if is_marked { name + "!" } else { name })
    }

    /// For a node whose result is a float, its bits should that be a NaN.
    fn nan_bits(&self, term: Term) -> Option<Term> {
        let node = self.node(term);
        match node.op {
            Op::FFromSigned | Op::FFromUnsigned => Some(term.like(0)),
            Op::FToInt => None,
            op => op.is_float_arithmetic().then(|| self.nan_result(op, node.width, node.operands())),
        }
    }

    /// One expression for a person to read; a term of more than `most_nodes` nodes is elided.
    pub fn to_smt(&self, term: Term, most_nodes: usize) -> String {
        let mut budget = most_nodes;
        self.postorder(&[term], |_| {
            budget = budget.saturating_sub(1);
            budget == 0
        });
        if budget == 0 {
            return format!("<a term of depth {}>", self.depth(term));
        }
        let printer = Printer::new(self, &[term], false);
        let opened = printer.definitions.iter().map(|(name, _, text)| format!("(let (({name} {text})) "));
        opened.collect::<String>() + &printer.natural(term) + &")".repeat(printer.definitions.len())
    }

    /// A `define-fun` over the given variables.
    pub fn to_smt_function(&self, name: &str, parameters: &[Term], body: Term) -> String {
        let declare = |&variable: &Term| format!("({} {})", self.variable_symbol(variable), sort(variable));
        let parameters: Vec<_> = parameters.iter().map(declare).collect();
        let text = self.to_smt(body, usize::MAX);
        format!("(define-fun {} ({}) {} {text})", smt_symbol(name), parameters.join(" "), sort(body))
    }

    /// A standard script that asks whether the conditions can all hold.
    pub fn to_smt_script(&self, conditions: &[Term]) -> String {
        let printer = Printer::new(self, conditions, true);
        let mut lines = vec!["(set-option :produce-models true)".to_owned(), "(set-logic ALL)".to_owned()];
        for variable in self.variables(conditions) {
            lines.push(format!("(declare-const {} {})", printer.natural(variable), sort(variable)));
        }
        let mut assertions = Vec::new();
        for (name, term, text) in &printer.definitions {
            match (printer.float_results.get(term), self.nan_bits(*term)) {
                (Some(float), Some(nan)) => {
                    lines.push(format!("(declare-const {name} {})", sort(*term)));
                    let (nan, same) = (printer.bits(nan), printer.float(*term));
                    assertions.push(format!("(ite (fp.isNaN {float}) (= {name} {nan}) (= {same} {float}))"));
                }
                _ => lines.push(format!("(define-fun {name} () {} {text})", sort(*term))),
            }
        }
        assertions.extend(conditions.iter().map(|&condition| printer.natural(condition)));
        lines.extend(assertions.iter().map(|text| format!("(assert {text})")));
        lines.join("\n") + "\n(check-sat)\n"
    }
}
