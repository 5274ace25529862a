//! Floats as terms, which are their bit patterns.

use super::constant::{decode, default_nan, encode, infinity, quiet_bit};
use super::{Op, Term, Terms, mask, sign_bit};
use crate::target::Family;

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

    /// A float operator, with the NaN that the target gives.
    pub fn native_arithmetic(&self, op: Op, a: Term, b: Term) -> Term {
        let (result, width) = (self.binary(op, a, b), a.width());
        let quiet = a.like(infinity(width) | quiet_bit(width));
        let nan = match self.target().facts().family {
            Family::X86 => return result,
            Family::RiscV => quiet,
            // A signalling operand comes before a quiet one.
            Family::Arm => {
                let signals = |x: Term| self.and(self.is_nan(x), self.equals(self.and(x, x.like(quiet_bit(width))), 0));
                let choices = [(signals(a), a), (signals(b), b), (self.is_nan(a), a), (self.is_nan(b), b)];
                choices.into_iter().rfold(quiet, |later, (holds, x)| self.ite(holds, self.or(x, quiet), later))
            }
        };
        self.ite(self.is_nan(result), nan, result)
    }

    pub fn native_resize(&self, x: Term, width: u8) -> Term {
        let result = self.unary(Op::FResize, x, width);
        match self.target().facts().family {
            Family::RiscV => self.ite(self.is_nan(x), result.like(infinity(width) | quiet_bit(width)), result),
            Family::X86 | Family::Arm => result,
        }
    }

    /// The whole part of a float. Other machines than x86 saturate.
    pub fn native_integer(&self, x: Term, width: u8, is_signed: bool) -> Term {
        let whole = if is_signed { self.unary(Op::FToInt, x, width) } else { self.float_to_unsigned(x, width) };
        let bits = width - u8::from(is_signed);
        let (zero, greatest) = (whole.like(0), whole.like(mask(bits)));
        let of_nan = match self.target().facts().family {
            Family::X86 => return whole,
            Family::Arm => zero,
            Family::RiscV => greatest,
        };
        let is_below = |limit: f64| self.binary(Op::FLt, x, Term::float(limit, x.width()));
        let whole = if is_signed { whole } else { self.ite(is_below(0.0), zero, whole) };
        self.ite(self.is_nan(x), of_nan, self.ite(is_below(2f64.powi(bits.into())), whole, greatest))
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
