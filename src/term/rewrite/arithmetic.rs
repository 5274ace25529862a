//! Sums keep their constant outermost, so that offsets from one base cancel.

use super::pattern::either_way;
use crate::term::rule::{Rewrite, rule};
use crate::term::{Op, Term, Terms, mask};

impl Terms {
    /// The term as `rest + constant`.
    pub fn split_constant(&self, term: Term) -> (Term, u64) {
        let whole = term.value().map(|value| (term.like(0), value));
        whole.or_else(|| self.with_constant(Op::Add, term)).unwrap_or((term, 0))
    }

    /// The term as `rest * factor`.
    pub fn split_factor(&self, term: Term) -> (Term, u64) {
        let shifted = || self.with_constant(Op::Shl, term).map(|(rest, count)| (rest, 1 << count));
        self.with_constant(Op::Mul, term).or_else(shifted).unwrap_or((term, 1))
    }

    pub(super) fn rewrite_add(&self, a: Term, b: Term) -> Rewrite {
        let ((x, j), (y, k)) = (self.split_constant(a), self.split_constant(b));
        match (b.value(), self.under(Op::Sub, a)) {
            (Some(0), _) => rule("add_zero", a),
            _ if a.width() == 1 => rule("add_bits", self.xor(a, b)),
            (Some(_), Some([minuend, subtrahend, _])) if minuend.is_constant() => {
                rule("add_to_minuend", self.sub(self.add(minuend, b), subtrahend))
            }
            (Some(_), _) if j == 0 => None,
            (Some(_), _) => rule("add_constants", self.plus(x, j.wrapping_add(k))),
            _ if j != 0 || k != 0 => rule("add_lift_constant", self.plus(self.add(x, y), j.wrapping_add(k))),
            _ => match (self.split_factor(a), self.split_factor(b)) {
                ((x, j), (y, k)) if x == y => rule("add_multiples", self.mul(x, x.like(j.wrapping_add(k)))),
                _ => either_way(a, b, |a, b| match (self.rounded_down(a), self.under(Op::Sub, a)) {
                    (Some((dividend, remainder)), _) if remainder == b => rule("add_remainder", dividend),
                    (_, Some([minuend, subtrahend, _])) if subtrahend == b => rule("add_subtrahend", minuend),
                    _ => None,
                }),
            },
        }
    }

    pub(super) fn rewrite_sub(&self, a: Term, b: Term) -> Rewrite {
        if let Some(value) = b.value() {
            return rule("sub_constant", self.plus(a, value.wrapping_neg()));
        }
        let ((x, j), (y, k)) = (self.split_constant(a), self.split_constant(b));
        if k != 0 || j != 0 && !a.is_constant() {
            return rule("sub_lift_constant", self.plus(self.sub(x, y), j.wrapping_sub(k)));
        }
        let ((x, j), (y, k)) = (self.split_factor(a), self.split_factor(b));
        match (self.under(Op::Sub, b), self.rounded_down(b)) {
            _ if x == y => rule("sub_multiples", self.mul(x, x.like(j.wrapping_sub(k)))),
            (Some([minuend, subtrahend, _]), _) if minuend == a => rule("sub_difference", subtrahend),
            (_, Some((dividend, remainder))) if dividend == a => rule("sub_rounded_down", remainder),
            _ => rule("sub_addend", self.beside(Op::Add, a, b)?),
        }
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

    pub(super) fn rewrite_mul(&self, a: Term, b: Term) -> Rewrite {
        let factor = b.value()?;
        if factor.is_power_of_two() {
            return rule("mul_power", self.binary(Op::Shl, a, a.like(factor.ilog2().into())));
        }
        if let Some((rest, addend)) = self.with_constant(Op::Add, a) {
            return rule("mul_sum", self.plus(self.mul(rest, b), addend.wrapping_mul(factor)));
        }
        let (rest, inner) = self.split_factor(a);
        (inner != 1).then(|| rule("mul_constants", self.mul(rest, a.like(inner.wrapping_mul(factor)))))?
    }

    /// Compilers divide by a constant as `x * factor >> shift`. That is exact while the factor's
    /// excess, times `x`, stays below `2^shift`.
    pub(super) fn undo_reciprocal(&self, x: Term, factor: u64, shift: u64) -> Rewrite {
        let (scale, most) = (1u128 << shift, u128::from(self.bounds(x).max));
        let divisor = scale.div_ceil(factor.into());
        let excess = divisor * u128::from(factor) - scale;
        let is_exact = most * u128::from(factor) <= mask(x.width()).into() && excess * most < scale;
        // Few values are quicker to try than to divide.
        (is_exact && most > u16::MAX.into())
            .then(|| rule("reciprocal", self.binary(Op::UDiv, x, x.like(divisor as u64))))?
    }

    pub(super) fn rewrite_division(&self, op: Op, a: Term, b: Term) -> Rewrite {
        let (dividend, divisor) = (self.bounds(a), self.bounds(b));
        let positive = dividend.signed_min >= 0 && divisor.signed_min >= 0;
        let power = b.value().filter(|value| value.is_power_of_two());
        match op {
            Op::SDiv if positive => rule("sdiv_unsigned", self.binary(Op::UDiv, a, b)),
            Op::SRem if positive => rule("srem_unsigned", self.binary(Op::URem, a, b)),
            Op::SDiv if b.is(1) => rule("sdiv_one", a),
            Op::URem if dividend.max < divisor.min => rule("urem_small", a),
            Op::URem => rule("urem_power", self.and(a, a.like(power? - 1))),
            Op::UDiv => rule("udiv_power", self.binary(Op::LShr, a, a.like(power?.ilog2().into()))),
            _ => None,
        }
    }
}
