//! Bit-vector terms as circuits over any kind of Boolean gate.

use super::limits::Meter;
use crate::effort::cost;
use crate::term::{Op, Tape, Term, TermMap, Terms};

/// A wire or its negation, which is the lowest bit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bit(pub u32);

impl Bit {
    pub const FALSE: Bit = Bit(0);
    pub const TRUE: Bit = Bit(1);

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn wire(self) -> usize {
        self.0 as usize >> 1
    }

    pub fn negated_if(self, negate: bool) -> Bit {
        Bit(self.0 ^ u32::from(negate))
    }
}

impl std::ops::Not for Bit {
    type Output = Bit;

    fn not(self) -> Bit {
        self.negated_if(true)
    }
}

pub trait Gates {
    fn input(&mut self, variable: Term, bit: u8) -> Bit;
    fn choose(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit;
    /// Whether the circuit has outgrown its budget, after which its gates mean nothing.
    fn exhausted(&self) -> bool;
    /// How many gates have been worked out.
    fn size(&self) -> usize;
}

/// Lowest bit first.
type Word = Vec<Bit>;

#[derive(Default)]
pub struct Circuit<G> {
    pub gates: G,
    pub words: TermMap<Word>,
}

fn constant(value: u64, width: u8) -> Word {
    (0..width).map(|bit| Bit((value >> bit & 1) as u32)).collect()
}

fn inverted(word: &[Bit]) -> Word {
    word.iter().map(|&bit| !bit).collect()
}

impl<G: Gates> Circuit<G> {
    /// A bit for each of the tape's roots; `None` if the circuit grew too large or its work is spent.
    pub fn encode(&mut self, terms: &Terms, tape: &Tape, meter: &Meter) -> Option<Vec<Bit>> {
        for step in &tape.steps {
            if !step.term.is_constant() && !self.words.contains_key(&step.term) {
                let size = self.gates.size();
                let mut word = self.apply(terms, step.term);
                meter.spend(self.gates.size() - size + word.len() / 8, cost::GATE)?;
                let known = terms.bounds(step.term);
                for (at, bit) in word.iter_mut().enumerate() {
                    if (known.zeros | known.ones) >> at & 1 == 1 {
                        *bit = Bit((known.ones >> at & 1) as u32);
                    }
                }
                self.words.insert(step.term, word);
                if self.gates.exhausted() {
                    return None;
                }
            }
        }
        Some(tape.root_terms().map(|root| self.word(root)[0]).collect())
    }

    fn word(&self, term: Term) -> Word {
        term.value().map_or_else(|| self.words[&term].clone(), |value| constant(value, term.width()))
    }

    fn apply(&mut self, terms: &Terms, term: Term) -> Word {
        let node = terms.node(term);
        let width = usize::from(node.width);
        let [mut a, mut b, c] = node.operands.map(|operand| self.word(operand));
        let sign = a[a.len() - 1];
        match node.op {
            Op::Variable(_) => (0..node.width).map(|bit| self.gates.input(term, bit)).collect(),
            Op::Lookup(table) => self.lookup(terms.table(table), &a, node.width),
            Op::Not => inverted(&a),
            Op::Add => self.add(&a, &b, Bit::FALSE),
            Op::Sub => self.add(&a, &inverted(&b), Bit::TRUE),
            Op::Mul => self.multiply(&a, &b),
            Op::UDiv => self.divide(&a, &b).0,
            Op::URem => self.divide(&a, &b).1,
            Op::SDiv | Op::SRem => {
                let signs_differ = self.xor(sign, b[width - 1]);
                let magnitudes = [self.negate_if(sign, &a), self.negate_if(b[width - 1], &b)];
                match (node.op, self.divide(&magnitudes[0], &magnitudes[1])) {
                    (Op::SDiv, (quotient, _)) => self.negate_if(signs_differ, &quotient),
                    (_, (_, remainder)) => self.negate_if(sign, &remainder),
                }
            }
            Op::And => self.bitwise(&a, &b, Self::and),
            Op::Or => self.bitwise(&a, &b, Self::or),
            Op::Xor => self.bitwise(&a, &b, Self::xor),
            Op::LShr => self.shift_right(a, &b, Bit::FALSE),
            Op::AShr => self.shift_right(a, &b, sign),
            Op::Shl => {
                a.reverse();
                self.shift_right(a, &b, Bit::FALSE).into_iter().rev().collect()
            }
            Op::Eq => vec![self.equal(&a, &b)],
            Op::ULt => vec![self.less(&a, &b)],
            Op::SLt => {
                let top = a.len() - 1;
                (a[top], b[top]) = (!a[top], !b[top]);
                vec![self.less(&a, &b)]
            }
            Op::Ite => self.select(a[0], &b, &c),
            Op::Extract(low) => a[usize::from(low)..][..width].to_vec(),
            Op::ZeroExtend | Op::SignExtend => {
                a.resize(width, if node.op == Op::SignExtend { sign } else { Bit::FALSE });
                a
            }
            Op::Concat => [b, a].concat(),
            Op::FEq | Op::FLt => vec![self.compare_floats(node.op, &a, &b)],
            op => unreachable!("{op:?} is kept from circuits"),
        }
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        self.gates.choose(a, b, Bit::FALSE)
    }

    fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        self.gates.choose(a, !b, b)
    }

    fn any(&mut self, bits: &[Bit]) -> Bit {
        bits.iter().fold(Bit::FALSE, |any, &bit| self.or(any, bit))
    }

    fn bitwise(&mut self, a: &[Bit], b: &[Bit], gate: fn(&mut Self, Bit, Bit) -> Bit) -> Word {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    fn select(&mut self, condition: Bit, then: &[Bit], otherwise: &[Bit]) -> Word {
        then.iter().zip(otherwise).map(|(&a, &b)| self.gates.choose(condition, a, b)).collect()
    }

    fn equal(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        let differences = self.bitwise(a, b, Self::xor);
        !self.any(&differences)
    }

    fn majority(&mut self, a: Bit, b: Bit, c: Bit) -> Bit {
        let mut bits = [a, b, c];
        bits.sort_unstable();
        match bits {
            [Bit::FALSE, x, y] => self.and(x, y),
            [Bit::TRUE, x, y] => self.or(x, y),
            _ => {
                let differ = self.xor(a, b);
                self.gates.choose(differ, c, a)
            }
        }
    }

    fn less(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        a.iter().zip(b).fold(Bit::FALSE, |below, (&a, &b)| self.majority(!a, b, below))
    }

    fn add(&mut self, a: &[Bit], b: &[Bit], mut carry: Bit) -> Word {
        let mut sum = Vec::with_capacity(a.len());
        for (&a, &b) in a.iter().zip(b) {
            let differ = self.xor(a, b);
            sum.push(self.xor(differ, carry));
            carry = self.majority(a, b, carry);
        }
        sum
    }

    fn negate_if(&mut self, condition: Bit, a: &[Bit]) -> Word {
        let flipped: Word = a.iter().map(|&bit| self.xor(bit, condition)).collect();
        self.add(&flipped, &vec![Bit::FALSE; a.len()], condition)
    }

    fn multiply(&mut self, a: &[Bit], b: &[Bit]) -> Word {
        let mut product = vec![Bit::FALSE; a.len()];
        for (shift, &factor) in b.iter().enumerate().filter(|&(_, &factor)| factor != Bit::FALSE) {
            let partial: Word = a[..a.len() - shift].iter().map(|&bit| self.and(bit, factor)).collect();
            let sum = self.add(&product[shift..], &partial, Bit::FALSE);
            product[shift..].copy_from_slice(&sum);
        }
        product
    }

    /// Long division, whose results for a zero divisor are those of SMT-LIB.
    fn divide(&mut self, a: &[Bit], b: &[Bit]) -> (Word, Word) {
        // The remainder is no longer than a divisor that cannot be zero, nor than the dividend so far.
        let [in_a, in_b] = [a, b].map(|word| word.iter().rposition(|&bit| bit != Bit::FALSE).map_or(0, |top| top + 1));
        let length = if b.contains(&Bit::TRUE) { in_b } else { in_a.max(in_b) };
        let divisor = [&b[..length], &[Bit::FALSE]].concat();
        let mut remainder = vec![Bit::FALSE; length];
        let mut quotient = vec![Bit::FALSE; a.len()];
        for at in (0..a.len()).rev() {
            remainder.insert(0, a[at]);
            quotient[at] = !self.less(&remainder, &divisor);
            let reduced = self.add(&remainder[..length.min(in_a.saturating_sub(at))], &inverted(&divisor), Bit::TRUE);
            remainder = self.select(quotient[at], &reduced, &remainder);
            remainder.resize(length, Bit::FALSE);
        }
        remainder.resize(a.len(), Bit::FALSE);
        (quotient, remainder)
    }

    fn shift_right(&mut self, mut word: Word, count: &[Bit], fill: Bit) -> Word {
        for (stage, &bit) in count.iter().enumerate().filter(|&(_, &bit)| bit != Bit::FALSE) {
            let distance = 1 << stage.min(7);
            let shifted: Word = (0..word.len()).map(|at| *word.get(at + distance).unwrap_or(&fill)).collect();
            word = self.select(bit, &shifted, &word);
        }
        word
    }

    fn lookup(&mut self, entries: &[u64], index: &[Bit], width: u8) -> Word {
        let mut level: Vec<Word> = entries.iter().map(|&entry| constant(entry, width)).collect();
        let last = level[level.len() - 1].clone();
        for &bit in index {
            level = level.chunks(2).map(|pair| self.select(bit, pair.get(1).unwrap_or(&last), &pair[0])).collect();
        }
        level.swap_remove(0)
    }

    fn compare_floats(&mut self, op: Op, a: &[Bit], b: &[Bit]) -> Bit {
        let top = a.len() - 1;
        let infinity = constant(Term::float(f64::INFINITY, a.len() as u8).raw(), top as u8);
        let (x, y) = (&a[..top], &b[..top]);
        let nans = [self.less(&infinity, x), self.less(&infinity, y)];
        let unordered = self.any(&nans);
        let nonzero = self.any(&[x, y].concat());
        let holds = if op == Op::FEq {
            let same = self.equal(a, b);
            self.or(same, !nonzero)
        } else {
            let (smaller, larger) = (self.less(x, y), self.less(y, x));
            let if_negative = self.gates.choose(b[top], larger, nonzero);
            let if_positive = self.and(!b[top], smaller);
            self.gates.choose(a[top], if_negative, if_positive)
        };
        self.and(holds, !unordered)
    }
}
