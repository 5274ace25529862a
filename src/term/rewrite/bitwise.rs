//! Logic and shifts. Conditions are one-bit terms, so these are their rules too.

use super::pattern::either_way;
use crate::term::rule::{Rewrite, rule};
use crate::term::{Op, Term, Terms, mask};

impl Terms {
    /// `And` and `Or`, whose rules mirror each other.
    pub(super) fn rewrite_and_or(&self, op: Op, a: Term, b: Term) -> Rewrite {
        let all = mask(a.width());
        let (dual, absorbing) = if op == Op::And { (Op::Or, 0) } else { (Op::And, all) };
        if a == b {
            return rule("logic_same", a);
        }
        if let (Some((rest, inner)), true) = (self.with_constant(op, a), b.is_constant()) {
            return rule("logic_constants", self.binary(op, rest, self.binary(op, b, b.like(inner))));
        }
        let simpler = either_way(a, b, |a, b| {
            let (x, y) = (self.bounds(a), self.bounds(b));
            let unchanged = if op == Op::And { x.zeros | y.ones } else { x.ones | y.zeros };
            if unchanged & all == all {
                return rule("logic_changes_no_bit", a);
            }
            if self.complementary(a, b) {
                return rule("logic_complement", a.like(absorbing));
            }
            let (inner, [first, second, _]) = self.view(b).filter(|&(inner, _)| inner == op || inner == dual)?;
            either_way(first, second, |near, far| match (inner == op, self.complementary(near, a)) {
                (true, _) if near == a => rule("logic_repeated", b),
                (true, true) => rule("logic_inner_complement", a.like(absorbing)),
                (false, _) if near == a || far == a => rule("logic_absorb", a),
                (false, true) => rule("logic_dual_complement", self.binary(op, a, far)),
                // (x & y) | (x & ~y) is x: the two arms of a branch, joined again.
                (false, _) if self.complementary(self.beside(dual, a, near)?, far) => rule("logic_both_arms", near),
                _ => None,
            })
        });
        simpler.or_else(|| match (a.width(), op) {
            (1, Op::And) => rule("and_intervals", self.conjoin_comparisons(a, b)?),
            (1, _) => self.disjoin_comparisons(a, b),
            _ => self.drop_masked_operand(op, a, b),
        })
    }

    /// `(x | y) & mask` is `x & mask` when the mask clears all of `y`; so too for an aligned sum.
    fn drop_masked_operand(&self, op: Op, a: Term, b: Term) -> Rewrite {
        let kept = b.value().filter(|_| op == Op::And && self.is_shallow(a))?;
        let (inner @ (Op::Or | Op::Xor | Op::Add), [x, y, _]) = self.view(a)? else { return None };
        let reach = if inner == Op::Add { u64::MAX.checked_shr(kept.leading_zeros())? } else { kept };
        let other = either_way(x, y, |x, y| (self.bounds(y).zeros & reach == reach).then_some(x))?;
        rule("and_masks_operand", self.and(other, b))
    }

    pub(super) fn rewrite_xor(&self, a: Term, b: Term) -> Rewrite {
        match (b.value(), self.with_constant(Op::Xor, a)) {
            _ if a == b => rule("xor_same", a.like(0)),
            (Some(0), _) => rule("xor_zero", a),
            (Some(value), _) if value == mask(a.width()) => rule("xor_ones", self.not(a)),
            (Some(value), Some((rest, inner))) => rule("xor_constants", self.xor(rest, a.like(inner ^ value))),
            _ => rule("xor_cancel", either_way(a, b, |a, b| self.beside(Op::Xor, a, b))?),
        }
    }

    pub(super) fn rewrite_shift(&self, op: Op, a: Term, b: Term) -> Rewrite {
        let width = u64::from(a.width());
        if op == Op::AShr && self.bounds(a).signed_min >= 0 {
            return rule("ashr_unsigned", self.binary(Op::LShr, a, b));
        }
        let count = b.value()?;
        match (op, self.view(a)?) {
            _ if count == 0 => rule("shift_zero", a),
            (Op::AShr, _) if count >= width => rule("ashr_too_far", self.binary(op, a, a.like(width - 1))),
            _ if count >= width => rule("shift_too_far", a.like(0)),
            (_, (inner, [rest, more, _])) if inner == op && more.is_constant() => {
                rule("shift_twice", self.binary(op, rest, a.like((count + more.raw()).min(width))))
            }
            (Op::Shl, (Op::Add, [rest, addend, _])) if addend.is_constant() => {
                rule("shl_sum", self.plus(self.binary(op, rest, b), addend.raw() << count))
            }
            (Op::Shl, (Op::Mul, [rest, factor, _])) if factor.is_constant() => {
                rule("shl_product", self.mul(rest, a.like(factor.raw() << count)))
            }
            (Op::Shl, (Op::LShr, [rest, back, _])) if back == b => {
                rule("shl_lshr", self.and(rest, a.like(u64::MAX << count)))
            }
            (Op::LShr, (Op::Shl, [rest, back, _])) if back == b => {
                rule("lshr_shl", self.and(rest, a.like(mask(a.width()) >> count)))
            }
            (Op::LShr, (Op::Mul, [x, factor, _])) if factor.is_constant() => {
                self.undo_reciprocal(x, factor.raw(), count)
            }
            // A field shifted out of an accumulator no longer depends on its neighbours.
            (Op::LShr, (Op::Or, [x, y, _])) if self.is_shallow(a) => {
                let field = either_way(x, y, |x, y| (self.bounds(y).max >> count == 0).then_some(x))?;
                rule("lshr_drops_operand", self.binary(op, field, b))
            }
            _ => None,
        }
    }
}
