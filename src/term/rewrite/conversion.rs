//! An integer that a float holds exactly is compared and converted back as an integer, which is far
//! cheaper to decide.

use crate::term::rule::{Rewrite, rule};
use crate::term::{Op, Term, Terms, sign_bit};

impl Terms {
    /// The integer, as a signed long, that was converted to this float without rounding.
    fn exact_integer(&self, float: Term) -> Option<Term> {
        let integer = match self.view(float)? {
            (Op::Xor, [magnitude, sign, _])
                if sign.is(sign_bit(float.width())) && self.under(Op::Xor, magnitude).is_none() =>
            {
                self.neg(self.exact_integer(magnitude)?)
            }
            (Op::FFromSigned, [integer, ..]) => self.sext(integer, 64),
            (Op::FFromUnsigned, [integer, ..]) if self.bounds(integer).max < sign_bit(64) => self.zext(integer, 64),
            _ => return None,
        };
        let (known, limit) = (self.bounds(integer), 1 << if float.width() == 32 { 24 } else { 53 });
        (-limit <= known.signed_min && known.signed_max <= limit).then_some(integer)
    }

    pub(super) fn rewrite_float_to_int(&self, float: Term, width: u8) -> Rewrite {
        let integer = self.exact_integer(float)?;
        let cut = self.zext(integer, width);
        rule("exact_float_to_int", self.ite(self.eq(self.sext(cut, 64), integer), cut, cut.like(sign_bit(width))))
    }

    pub(super) fn compare_exact_integers(&self, op: Op, a: Term, b: Term) -> Rewrite {
        // The cast saturates, which keeps the order against any exact integer.
        let operand = |term: Term, round: fn(f64) -> f64| match term.float_value() {
            Some(value) if value.is_nan() || op == Op::FEq && value != value.trunc() => None,
            Some(value) => Some(Term::long(round(value) as i64 as u64)),
            None => self.exact_integer(term),
        };
        let (a, b) = (operand(a, f64::floor)?, operand(b, f64::ceil)?);
        rule("compare_exact_integers", if op == Op::FEq { self.eq(a, b) } else { self.slt(a, b) })
    }
}
