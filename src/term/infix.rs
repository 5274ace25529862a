//! Terms as C-like expressions for a person to read.

use super::{Op, Rounding, Term, TermMap, TermSet, Terms, signed};

/// A shared subexpression longer than this, or any longer than the second, is given a name.
const SHARED_LENGTH: usize = 24;
const LONGEST: usize = 400;
const SHOWN_ENTRIES: usize = 16;

/// An expression's text and how tightly it binds.
#[derive(Clone)]
struct Text(String, Level);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Choice,
    Logic,
    Comparison,
    Bits,
    Sum,
    Product,
    Atom,
}

impl Text {
    fn above(&self, level: Level) -> String {
        if self.1 > level || self.1 == Level::Atom { self.0.clone() } else { format!("({})", self.0) }
    }
}

struct Writer<'a> {
    terms: &'a Terms,
    name: &'a dyn Fn(String) -> String,
    texts: TermMap<Text>,
    /// The nodes that are used as floats.
    floats: TermSet,
}

impl Writer<'_> {
    fn text(&self, term: Term) -> Text {
        let Some(value) = term.value() else {
            return self.texts[&term].clone();
        };
        let small = signed(value, term.width());
        let text = match term.width() {
            1 => (value == 1).to_string(),
            _ if value < 1 << 16 => value.to_string(),
            _ if small.unsigned_abs() < 1 << 24 => small.to_string(),
            _ => format!("{value:#x}"),
        };
        Text(text, Level::Atom)
    }

    fn signed_text(&self, term: Term) -> Text {
        match term.value() {
            Some(value) if term.width() < 32 => Text(signed(value, term.width()).to_string(), Level::Atom),
            _ => self.text(term),
        }
    }

    fn float_text(&self, term: Term) -> Text {
        match term.float_value() {
            Some(value) if term.width() == 32 => Text(format!("{:?}f", value as f32), Level::Atom),
            Some(value) => Text(format!("{value:?}"), Level::Atom),
            None => self.text(term),
        }
    }

    fn infix(&self, term: Term, symbol: &str, level: Level, text: fn(&Self, Term) -> Text) -> Text {
        let node = self.terms.node(term);
        let [mut a, mut b, _] = node.operands;
        let mut operands = [text(self, a), text(self, b)];
        // The arena orders by hash; people expect names in order.
        let key = |text: &Text| (text.1 == Level::Atom, text.0.replace(['~', '!', '('], ""));
        if node.op.commutes() && !b.is_constant() && key(&operands[0]) > key(&operands[1]) {
            operands.swap(0, 1);
            (a, b) = (b, a);
        }
        let floor = if level == Level::Bits { Level::Product } else { level };
        let associates = node.op.commutes() && level != Level::Comparison;
        let side = |text: &Text, operand: Term| match self.terms.under(node.op, operand) {
            Some(_) if associates && text.1 == level => text.0.clone(),
            _ if level == Level::Comparison => text.above(Level::Bits),
            _ => text.above(floor),
        };
        Text(format!("{} {symbol} {}", side(&operands[0], a), side(&operands[1], b)), level)
    }

    fn comparison(&self, term: Term, negated: bool) -> Option<Text> {
        let (op, [a, b, _]) = self.terms.view(term)?;
        let (suffix, text): (_, fn(&Self, Term) -> Text) = match op {
            Op::Eq => return Some(self.infix(term, if negated { "!=" } else { "==" }, Level::Comparison, Self::text)),
            Op::ULt => ("u", Self::text),
            Op::SLt => ("", Self::signed_text),
            _ => return None,
        };
        let (left, symbol, right) = match (a.is_constant(), negated) {
            (false, false) => (a, "<", b),
            (false, true) => (a, ">=", b),
            (true, false) => (b, ">", a),
            (true, true) => (b, "<=", a),
        };
        let side = |term| text(self, term).above(Level::Bits);
        Some(Text(format!("{} {symbol}{suffix} {}", side(left), side(right)), Level::Comparison))
    }

    fn application(&self, term: Term) -> Text {
        let node = self.terms.node(term);
        let ([a, b, c], width) = (node.operands, node.width);
        let atom = |text: String| Text(text, Level::Atom);
        let call = |name: &str| atom(format!("{name}({})", self.text(a).0));
        let prefix = |symbol: &str, operand| atom(format!("{symbol}{}", self.text(operand).above(Level::Atom)));
        let plain = |symbol, level| self.infix(term, symbol, level, Self::text);
        let float = |symbol, level| self.infix(term, symbol, level, Self::float_text);
        match node.op {
            Op::Variable(_) | Op::Boxed => atom((self.name)(self.terms.variable_name(term))),
            Op::Lookup(table) => {
                let entries = self.terms.table(table);
                let shown = entries.iter().take(SHOWN_ENTRIES).map(|&entry| self.text(term.like(entry)).0);
                let rest = if entries.len() > SHOWN_ENTRIES { ", ..." } else { "" };
                atom(format!("{{{}{rest}}}[{}]", shown.collect::<Vec<_>>().join(", "), self.text(a).0))
            }
            Op::Not if width == 1 => self.comparison(a, true).unwrap_or_else(|| prefix("!", a)),
            Op::Not => prefix("~", a),
            Op::Eq | Op::ULt | Op::SLt => self.comparison(term, false).expect("a comparison"),
            Op::And if width == 1 => plain("&&", Level::Logic),
            Op::Or if width == 1 => plain("||", Level::Logic),
            Op::And => plain("&", Level::Bits),
            Op::Or => plain("|", Level::Bits),
            Op::Xor => plain("^", Level::Bits),
            Op::Shl => plain("<<", Level::Bits),
            Op::LShr => plain(">>u", Level::Bits),
            Op::AShr => plain(">>", Level::Bits),
            Op::Add if b.value().is_some_and(|value| (-(1 << 24)..0).contains(&signed(value, width))) => {
                let subtrahend = self.text(self.terms.neg(b)).0;
                Text(format!("{} - {subtrahend}", self.text(a).above(Level::Bits)), Level::Sum)
            }
            Op::Add => plain("+", Level::Sum),
            Op::Sub if a.is(0) => prefix("-", b),
            Op::Sub => plain("-", Level::Sum),
            Op::Mul => plain("*", Level::Product),
            Op::UDiv => plain("/u", Level::Product),
            Op::SDiv => plain("/", Level::Product),
            Op::URem => plain("%u", Level::Product),
            Op::SRem => plain("%", Level::Product),
            Op::Ite => {
                let arm = if self.floats.contains(&term) { Self::float_text } else { Self::text };
                let [a, b] = [self.text(a), arm(self, b)].map(|operand| operand.above(Level::Choice));
                Text(format!("{a} ? {b} : {}", arm(self, c).0), Level::Choice)
            }
            Op::Extract(0) if width % 8 == 0 => call(&format!("low{width}")),
            Op::Extract(low) => atom(format!("bits({}, {}, {low})", self.text(a).0, low + width - 1)),
            Op::ZeroExtend => call(&format!("zext{width}")),
            Op::SignExtend => call(&format!("sext{width}")),
            Op::Concat => match self.terms.input_word(term) {
                Some((name, offset)) => {
                    let end = offset + i64::from(width / 8);
                    atom((self.name)(format!("{}[{offset}..{end}]", self.terms.name(name))))
                }
                None => atom(format!("concat({}, {})", self.text(a).0, self.text(b).0)),
            },
            Op::FAdd => float("+.", Level::Sum),
            Op::FSub => float("-.", Level::Sum),
            Op::FMul => float("*.", Level::Product),
            Op::FDiv => float("/.", Level::Product),
            Op::FEq => float("==.", Level::Comparison),
            Op::FLt => float("<.", Level::Comparison),
            Op::FSqrt => call("sqrt"),
            Op::FRound(Rounding::Down) => call("floor"),
            Op::FRound(Rounding::Up) => call("ceil"),
            Op::FRound(Rounding::TowardZero) => call("trunc"),
            Op::FRound(Rounding::NearestEven) => call("rint"),
            Op::FRound(Rounding::NearestAway) => call("round"),
            Op::FResize => call(&format!("float{width}")),
            Op::FToInt => call(&format!("int{width}")),
            Op::FFromSigned => call(&format!("signed_to_float{width}")),
            Op::FFromUnsigned => call(&format!("unsigned_to_float{width}")),
        }
    }
}

impl Terms {
    /// The buffer and offset, if the term is consecutive bytes of one input as a load joins them.
    pub fn input_word(&self, term: Term) -> Option<(super::NameId, i64)> {
        let Some([high, low, _]) = self.under(Op::Concat, term) else {
            let (name, offset) = self.variable(term)?;
            return Some((name, offset?));
        };
        let (name, offset) = self.input_word(low)?;
        (self.input_word(high)? == (name, offset + i64::from(low.width() / 8))).then_some((name, offset))
    }

    /// The expression, then a `where` line for each long or shared part; `name` spells an input.
    pub fn to_infix(&self, root: Term, name: &dyn Fn(String) -> String) -> String {
        self.to_infix_as(root, false, name)
    }

    /// As [`Terms::to_infix`], for a term that may be known to be a float.
    pub fn to_infix_as(&self, root: Term, is_float: bool, name: &dyn Fn(String) -> String) -> String {
        let order = self.postorder(&[root], |_| false);
        let mut floats = TermSet::from_iter(is_float.then_some(root));
        for &term in order.iter().rev() {
            let node = self.node(term);
            match node.op {
                Op::FFromSigned | Op::FFromUnsigned => {}
                Op::Ite if floats.contains(&term) => floats.extend(&node.operands[1..]),
                op if op.is_float_arithmetic() || matches!(op, Op::FEq | Op::FLt) => floats.extend(node.operands()),
                _ => {}
            }
        }
        let mut uses = TermMap::<u32>::default();
        for &operand in order.iter().flat_map(|&term| self.node(term).operands()) {
            *uses.entry(operand).or_default() += 1;
        }
        let mut writer = Writer { terms: self, name, texts: TermMap::default(), floats };
        let mut definitions = Vec::new();
        for term in order {
            let mut text = writer.application(term);
            let limit = if uses.get(&term).is_some_and(|&uses| uses > 1) { SHARED_LENGTH } else { LONGEST };
            let is_input = self.variable(term).is_some() || self.input_word(term).is_some();
            if term != root && text.0.len() > limit && !is_input {
                let short = format!("?{}", definitions.len() + 1);
                definitions.push(format!("\n  where {short} = {}", text.0));
                text = Text(short, Level::Atom);
            }
            writer.texts.insert(term, text);
        }
        let text = if is_float { writer.float_text(root) } else { writer.text(root) };
        text.0 + &definitions.concat()
    }
}
