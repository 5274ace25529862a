//! Float operators on bit patterns, with the NaN results of SSE spelt out, as Rust and SMT-LIB
//! both leave them open.

use super::op::{Op, Rounding, mask, sign_bit, signed};
use super::{Term, Terms};

fn fraction_bits(width: u8) -> u8 {
    if width == 32 { 23 } else { 52 }
}

fn infinity(width: u8) -> u64 {
    mask(width - 1) & !mask(fraction_bits(width))
}

fn quiet_bit(width: u8) -> u64 {
    sign_bit(fraction_bits(width))
}

fn default_nan(width: u8) -> u64 {
    sign_bit(width) | infinity(width) | quiet_bit(width)
}

fn is_nan(bits: u64, width: u8) -> bool {
    bits & mask(width - 1) > infinity(width)
}

fn decode(bits: u64, width: u8) -> f64 {
    match width {
        32 => f64::from(f32::from_bits(bits as u32)),
        _ => f64::from_bits(bits),
    }
}

fn encode(value: f64, width: u8) -> u64 {
    match width {
        32 => u64::from((value as f32).to_bits()),
        _ => value.to_bits(),
    }
}

/// Singles are computed as doubles and rounded again, which is exact for these operators because
/// a double has more than twice a single's precision.
#[inline]
pub(super) fn apply(op: Op, width: u8, from: u8, a: u64, b: u64) -> u64 {
    match (op, width) {
        (Op::FFromSigned, 32) => return u64::from((signed(a, from) as f32).to_bits()),
        (Op::FFromSigned, _) => return (signed(a, from) as f64).to_bits(),
        (Op::FFromUnsigned, 32) => return u64::from((a as f32).to_bits()),
        (Op::FFromUnsigned, _) => return (a as f64).to_bits(),
        _ => {}
    }
    let (x, y) = (decode(a, from), decode(b, from));
    let result = match op {
        Op::FEq => return u64::from(x == y),
        Op::FLt => return u64::from(x < y),
        Op::FToInt if x.trunc().abs() < sign_bit(width) as f64 => return x as i64 as u64,
        Op::FToInt => return sign_bit(width),
        Op::FResize if x.is_nan() => return resize_nan(a, width),
        Op::FResize => x,
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul => x * y,
        Op::FDiv => x / y,
        Op::FSqrt => x.sqrt(),
        Op::FRound(Rounding::Down) => x.floor(),
        Op::FRound(Rounding::Up) => x.ceil(),
        Op::FRound(Rounding::TowardZero) => x.trunc(),
        Op::FRound(Rounding::NearestEven) => x.round_ties_even(),
        Op::FRound(Rounding::NearestAway) => x.round(),
        _ => unreachable!("{op:?} is not a float operator"),
    };
    if !result.is_nan() {
        encode(result, width)
    } else if is_nan(a, width) {
        a | quiet_bit(width)
    } else if op.arity() == 2 && is_nan(b, width) {
        b | quiet_bit(width)
    } else {
        default_nan(width)
    }
}

fn resize_nan(bits: u64, width: u8) -> u64 {
    let (sign, fraction) = match width {
        32 => (bits >> 63, (bits & mask(52)) >> 29),
        _ => (bits >> 31, (bits & mask(23)) << 29),
    };
    sign << (width - 1) | infinity(width) | quiet_bit(width) | fraction
}

impl Term {
    pub fn float(value: f64, width: u8) -> Term {
        Term::constant(encode(value, width), width)
    }

    pub fn float_value(self) -> Option<f64> {
        Some(decode(self.value()?, self.width()))
    }
}

impl Terms {
    pub fn float_abs(&self, x: Term) -> Term {
        self.and(x, x.like(mask(x.width() - 1)))
    }

    pub fn float_negate(&self, x: Term) -> Term {
        self.xor(x, x.like(sign_bit(x.width())))
    }

    pub fn is_nan(&self, x: Term) -> Term {
        self.ult(x.like(infinity(x.width())), self.float_abs(x))
    }

    /// The bits that the float operator `op` gives when its result is a NaN.
    pub fn nan_result(&self, op: Op, width: u8, operands: &[Term]) -> Term {
        let quiet = Term::constant(infinity(width) | quiet_bit(width), width);
        if op == Op::FResize {
            let x = operands[0];
            let fraction = match width {
                32 => self.extract(x, 29, 23),
                _ => self.concat(self.extract(x, 0, 23), Term::constant(0, 29)),
            };
            let sign = self.extract(x, x.width() - 1, 1);
            return self.or(self.concat(sign, self.zext(fraction, width - 1)), quiet);
        }
        let otherwise = Term::constant(default_nan(width), width);
        operands.iter().rev().fold(otherwise, |later, &x| self.ite(self.is_nan(x), self.or(x, quiet), later))
    }

    /// QBE's amd64 sequences for `stoui` and `dtoui`, which fix the results out of range.
    pub fn float_to_unsigned(&self, x: Term, width: u8) -> Term {
        let low = self.unary(Op::FToInt, x, 64);
        if width == 32 {
            return self.extract(low, 0, 32);
        }
        let rest = self.binary(Op::FSub, x, Term::float(2f64.powi(63), x.width()));
        let high = self.unary(Op::FToInt, rest, 64);
        let overflowed = self.binary(Op::AShr, low, Term::long(63));
        self.or(low, self.and(high, overflowed))
    }
}
