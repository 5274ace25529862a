//! A query as arithmetic on whole numbers, where division by a constant and long sums are easy.
//!
//! Each step becomes a number that is congruent to its bits, and is wrapped only where its range needs
//! that. A step with no such form may be any number of its width, so a model still has to be checked.

use z3::ast::{Bool, Int};

use crate::term::{Bounds, Op, Tape, mask, signed};

/// Past this, a number is wrapped at once, so that no range overflows.
const LARGEST: i128 = 1 << 100;

/// A number and its least and greatest values.
#[derive(Clone)]
struct Number(Int, i128, i128);

fn int(value: i128) -> Int {
    value.to_string().parse().expect("digits are a number")
}

impl Number {
    fn constant(value: i128) -> Number {
        Number(int(value), value, value)
    }

    fn truth(holds: &Bool) -> Number {
        Number(holds.ite(&int(1), &int(0)), 0, 1)
    }

    fn choose(condition: &Bool, a: &Number, b: &Number) -> Number {
        Number(condition.ite(&a.0, &b.0), a.1.min(b.1), a.2.max(b.2))
    }

    fn plus(&self, other: &Number) -> Number {
        Number(&self.0 + &other.0, self.1 + other.1, self.2 + other.2)
    }

    fn negated(&self) -> Number {
        Number(self.0.unary_minus(), -self.2, -self.1)
    }

    fn times(&self, other: &Number, width: u8) -> Number {
        let corners = [self.1, self.2].map(|a| [other.1, other.2].map(|b| a.saturating_mul(b))).concat();
        match (corners.iter().min(), corners.iter().max()) {
            (Some(&low), Some(&high)) if low >= -(1 << 126) && high <= 1 << 126 => {
                Number(&self.0 * &other.0, low, high)
            }
            _ => self.signed(width).times(&other.signed(width), width),
        }
    }

    fn shifted_left(&self, count: u8, width: u8) -> Number {
        self.times(&Number::constant(1 << count), width)
    }

    fn shifted_right(&self, count: u8) -> Number {
        match (self.1 >> count, self.2 >> count) {
            _ if count == 0 => self.clone(),
            (low, high) if low == high => Number::constant(low),
            (-1, 0) => Number::truth(&self.0.lt(int(0))).negated(),
            (low, high) => Number(self.0.div(int(1 << count)), low, high),
        }
    }

    /// The congruent number among the `2^width` from `least` on.
    fn wrapped(&self, least: i128, width: u8) -> Number {
        let (first, last, size) = ((self.1 - least) >> width, (self.2 - least) >> width, 1i128 << width);
        let lap = |lap: i128| if lap == 0 { self.0.clone() } else { &self.0 - int(lap * size) };
        let wrapped = match last - first {
            0 => return Number(lap(first), self.1 - first * size, self.2 - first * size),
            1..=2 => (first..last)
                .rfold(lap(last), |later, own| self.0.lt(int(least + (own + 1) * size)).ite(&lap(own), &later)),
            _ => (&self.0 - int(least)).modulo(int(size)) + int(least),
        };
        Number(wrapped, least, least + size - 1)
    }

    fn unsigned(&self, width: u8) -> Number {
        self.wrapped(0, width)
    }

    fn signed(&self, width: u8) -> Number {
        self.wrapped(-(1 << (width - 1)), width)
    }

    /// Rounds towards zero. As in SMT-LIB, dividing by zero gives -1, or 1 for a negative number, and
    /// leaves the dividend.
    fn divided(&self, by: &Number, gives_remainder: bool) -> Number {
        let (is_negative, most) = (self.0.lt(int(0)), self.2.max(-self.1));
        let part = |dividend: &Int| if gives_remainder { dividend.modulo(&by.0) } else { dividend.div(&by.0) };
        let mut result = part(&self.0);
        if self.1 < 0 {
            result = is_negative.ite(&part(&self.0.unary_minus()).unary_minus(), &result);
        }
        if by.1 > 0 {
            let most = if gives_remainder { most.min(by.2 - 1) } else { most / by.1 };
            return Number(result, if self.1 < 0 { -most } else { 0 }, most);
        }
        let by_zero = if gives_remainder { self.0.clone() } else { is_negative.ite(&int(1), &int(-1)) };
        Number(by.0.eq(int(0)).ite(&by_zero, &result), -most.max(1), most.max(1))
    }
}

pub struct Integers {
    numbers: Vec<Number>,
    /// For the steps of one bit, which Z3 does better with as conditions.
    truths: Vec<Option<Bool>>,
    pub facts: Vec<Bool>,
}

/// The lowest bit and the length of a constant that is one run of ones.
fn run_of_ones(bits: u64) -> Option<(u8, u8)> {
    let (low, length) = (bits.trailing_zeros() as u8, bits.count_ones() as u8);
    (bits != 0 && bits >> low == mask(length)).then_some((low, length))
}

impl Integers {
    /// `bounds` hold for each step in any solution.
    pub fn new(tape: &Tape, bounds: &[Bounds]) -> Integers {
        let mut own = Integers { numbers: Vec::new(), truths: Vec::new(), facts: Vec::new() };
        for (at, step) in tape.steps.iter().enumerate() {
            let truth = own.condition(tape, at);
            let number = truth
                .as_ref()
                .map(Number::truth)
                .or_else(|| own.number(tape, at))
                .unwrap_or_else(|| own.any(tape, at, bounds[at]));
            let is_large = number.1 < -LARGEST || number.2 > LARGEST;
            own.numbers.push(if is_large { number.signed(step.width) } else { number });
            own.truths.push(truth);
        }
        let roots = Vec::from_iter(tape.roots.iter().map(|&root| own.holds(root)));
        own.facts.extend(roots);
        own
    }

    pub fn bits(&self, tape: &Tape, at: u32) -> Int {
        self.numbers[at as usize].unsigned(tape.steps[at as usize].width).0
    }

    fn holds(&self, at: u32) -> Bool {
        self.truths[at as usize].clone().unwrap_or_else(|| self.numbers[at as usize].unsigned(1).0.eq(int(1)))
    }

    /// Takes the shorter of the two ranges, or else the one that the query reads it in.
    fn any(&mut self, tape: &Tape, at: usize, bounds: Bounds) -> Number {
        let (plain, with_sign) = (bounds.unsigned_range(), bounds.signed_range());
        let reads_sign = |op| matches!(op, Op::SLt | Op::SignExtend | Op::SDiv | Op::SRem | Op::AShr);
        let is_signed = match (with_sign.1 - with_sign.0).cmp(&(plain.1 - plain.0)) {
            std::cmp::Ordering::Equal => {
                tape.steps.iter().any(|step| reads_sign(step.op) && step.from == tape.steps[at].width)
            }
            order => order.is_lt(),
        };
        let ((low, high), value) = (if is_signed { with_sign } else { plain }, Int::new_const(at as u32));
        self.facts.extend([value.ge(int(low)), value.le(int(high))]);
        Number(value, low, high)
    }

    fn condition(&self, tape: &Tape, at: usize) -> Option<Bool> {
        let step = Some(&tape.steps[at]).filter(|step| step.width == 1)?;
        let (number, holds) = (|n: usize| &self.numbers[step.operands[n] as usize], |n| self.holds(step.operands[n]));
        Some(match step.op {
            Op::Not => holds(0).not(),
            Op::And => holds(0) & holds(1),
            Op::Or => holds(0) | holds(1),
            Op::Xor => holds(0).xor(holds(1)),
            Op::Ite => holds(0).ite(&holds(1), &holds(2)),
            Op::Eq if step.from == 1 => holds(0).iff(holds(1)),
            Op::Eq => number(0).plus(&number(1).negated()).signed(step.from).0.eq(int(0)),
            Op::ULt => number(0).unsigned(step.from).0.lt(number(1).unsigned(step.from).0),
            Op::SLt => number(0).signed(step.from).0.lt(number(1).signed(step.from).0),
            _ => return None,
        })
    }

    fn number(&self, tape: &Tape, at: usize) -> Option<Number> {
        let (step, width) = (&tape.steps[at], tape.steps[at].width);
        if let Some(value) = step.term.value() {
            return Some(Number::constant(signed(value, width).into()));
        }
        let (a, b) = (self.numbers.get(step.operands[0] as usize)?, &self.numbers[step.operands[1] as usize]);
        let second = tape.steps[step.operands[1] as usize].term;
        let count = second.value().filter(|&count| count < width.into()).map(|count| count as u8);
        let masked = || {
            let ones = |(low, length): (u8, u8)| a.shifted_right(low).unsigned(length).shifted_left(low, width);
            let others = || Some(a.plus(&ones(run_of_ones(!second.value()? & mask(width))?).negated()));
            let reaches_top = |&(low, length): &(u8, u8)| low + length == width && low > 0;
            run_of_ones(second.value()?).filter(|run| !reaches_top(run)).map(ones).or_else(others)
        };
        Some(match step.op {
            Op::Add => a.plus(b),
            Op::Sub => a.plus(&b.negated()),
            Op::Not => a.negated().plus(&Number::constant(-1)),
            Op::Mul => a.times(b, width),
            Op::UDiv | Op::URem => a.unsigned(width).divided(&b.unsigned(width), step.op == Op::URem),
            Op::SDiv | Op::SRem => a.signed(width).divided(&b.signed(width), step.op == Op::SRem),
            Op::Shl => a.shifted_left(count?, width),
            Op::LShr => a.unsigned(width).shifted_right(count?),
            Op::AShr => a.signed(width).shifted_right(count?),
            Op::And => masked()?,
            Op::Or => masked()?.negated().plus(a).plus(b),
            Op::Xor => masked()?.shifted_left(1, width).negated().plus(a).plus(b),
            Op::Ite => Number::choose(&self.holds(step.operands[0]), b, &self.numbers[step.operands[2] as usize]),
            Op::Extract(low) => a.shifted_right(low),
            Op::ZeroExtend => a.unsigned(step.from),
            Op::SignExtend => a.signed(step.from),
            Op::Concat => a.shifted_left(second.width(), width).plus(&b.unsigned(second.width())),
            _ => return None,
        })
    }
}
