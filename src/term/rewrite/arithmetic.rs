//! Sums keep their constant outermost, so that offsets from one base cancel.

use super::either_way;
use crate::term::{Op, Term, Terms, mask};

impl Terms {
    /// The term as `rest + constant`.
    pub fn split_constant(&self, term: Term) -> (Term, u64) {
        match term.value() {
            Some(value) => (term.like(0), value),
            None => self.with_constant(Op::Add, term).unwrap_or((term, 0)),
        }
    }

    /// The term as `rest * factor`.
    pub fn split_factor(&self, term: Term) -> (Term, u64) {
        let shifted = || self.with_constant(Op::Shl, term).map(|(rest, count)| (rest, 1 << count));
        self.with_constant(Op::Mul, term).or_else(shifted).unwrap_or((term, 1))
    }

    pub(super) fn rewrite_add(&self, a: Term, b: Term) -> Option<Term> {
        if b.is(0) {
            return Some(a);
        }
        if a.width() == 1 {
            return Some(self.xor(a, b));
        }
        let ((x, j), (y, k)) = (self.split_constant(a), self.split_constant(b));
        if b.is_constant() {
            if let Some([minuend, subtrahend, _]) = self.under(Op::Sub, a)
                && minuend.is_constant()
            {
                return Some(self.sub(self.add(minuend, b), subtrahend));
            }
            return (j != 0).then(|| self.plus(x, j.wrapping_add(k)));
        }
        if j != 0 || k != 0 {
            return Some(self.plus(self.add(x, y), j.wrapping_add(k)));
        }
        let ((x, j), (y, k)) = (self.split_factor(a), self.split_factor(b));
        if x == y {
            return Some(self.mul(x, x.like(j.wrapping_add(k))));
        }
        either_way(a, b, |a, b| {
            if let Some((dividend, _)) = self.rounded_down(a).filter(|&(_, remainder)| remainder == b) {
                return Some(dividend);
            }
            let [minuend, subtrahend, _] = self.under(Op::Sub, a)?;
            (subtrahend == b).then_some(minuend)
        })
    }

    pub(super) fn rewrite_sub(&self, a: Term, b: Term) -> Option<Term> {
        if let Some(value) = b.value() {
            return Some(self.plus(a, value.wrapping_neg()));
        }
        let ((x, j), (y, k)) = (self.split_constant(a), self.split_constant(b));
        if k != 0 || j != 0 && !a.is_constant() {
            return Some(self.plus(self.sub(x, y), j.wrapping_sub(k)));
        }
        let ((x, j), (y, k)) = (self.split_factor(a), self.split_factor(b));
        if x == y {
            return Some(self.mul(x, x.like(j.wrapping_sub(k))));
        }
        if let Some([minuend, subtrahend, _]) = self.under(Op::Sub, b)
            && minuend == a
        {
            return Some(subtrahend);
        }
        let remainder = self.rounded_down(b).filter(|&(dividend, _)| dividend == a).map(|(_, remainder)| remainder);
        remainder.or_else(|| self.beside(Op::Add, a, b))
    }

    /// For `x / y * y`, the terms `x` and `x % y`. No solver proves their relation in good time.
    fn rounded_down(&self, product: Term) -> Option<(Term, Term)> {
        let [a, b, _] = self.under(Op::Mul, product)?;
        either_way(a, b, |quotient, factor| match self.view(quotient)? {
            (Op::UDiv, [x, y, _]) if y == factor => Some((x, self.binary(Op::URem, x, y))),
            (Op::SDiv, [x, y, _]) if y == factor => Some((x, self.binary(Op::SRem, x, y))),
            _ => None,
        })
    }

    pub(super) fn rewrite_mul(&self, a: Term, b: Term) -> Option<Term> {
        let factor = b.value()?;
        if factor.is_power_of_two() {
            return Some(self.binary(Op::Shl, a, a.like(factor.ilog2().into())));
        }
        if let Some((rest, addend)) = self.with_constant(Op::Add, a) {
            return Some(self.plus(self.mul(rest, b), addend.wrapping_mul(factor)));
        }
        let (rest, inner) = self.split_factor(a);
        (inner != 1).then(|| self.mul(rest, a.like(inner.wrapping_mul(factor))))
    }

    /// Compilers divide by a constant as `x * factor >> shift`. That is exact while the factor's
    /// excess, times `x`, stays below `2^shift`.
    pub(super) fn undo_reciprocal(&self, x: Term, factor: u64, shift: u64) -> Option<Term> {
        let (scale, most) = (1u128 << shift, u128::from(self.bounds(x).max));
        let divisor = scale.div_ceil(factor.into());
        let excess = divisor * u128::from(factor) - scale;
        let is_exact = most * u128::from(factor) <= mask(x.width()).into() && excess * most < scale;
        // Few values are quicker to try than to divide.
        (is_exact && most > u16::MAX.into()).then(|| self.binary(Op::UDiv, x, x.like(divisor as u64)))
    }

    pub(super) fn rewrite_division(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        let (dividend, divisor) = (self.bounds(a), self.bounds(b));
        let positive = dividend.signed_min >= 0 && divisor.signed_min >= 0;
        let power = b.value().filter(|value| value.is_power_of_two());
        match op {
            Op::SDiv if positive => Some(self.binary(Op::UDiv, a, b)),
            Op::SRem if positive => Some(self.binary(Op::URem, a, b)),
            Op::SDiv if b.is(1) => Some(a),
            Op::URem if dividend.max < divisor.min => Some(a),
            Op::URem => power.map(|power| self.and(a, a.like(power - 1))),
            Op::UDiv => power.map(|power| self.binary(Op::LShr, a, a.like(power.ilog2().into()))),
            _ => None,
        }
    }
}
