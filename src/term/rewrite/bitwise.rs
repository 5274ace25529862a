//! Logic and shifts. Conditions are one-bit terms, so these are their rules too.

use super::either_way;
use crate::term::{Op, Term, Terms, mask};

impl Terms {
    /// `And` and `Or`, whose rules mirror each other.
    pub(super) fn rewrite_lattice(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        let all = mask(a.width());
        let (dual, absorbing) = if op == Op::And { (Op::Or, 0) } else { (Op::And, all) };
        if a == b {
            return Some(a);
        }
        if let (Some((rest, inner)), true) = (self.with_constant(op, a), b.is_constant()) {
            return Some(self.binary(op, rest, self.binary(op, b, b.like(inner))));
        }
        let simpler = either_way(a, b, |a, b| {
            let (x, y) = (self.bounds(a), self.bounds(b));
            let unchanged = if op == Op::And { x.zeros | y.ones } else { x.ones | y.zeros };
            if unchanged & all == all || self.beside(dual, b, a).is_some() {
                return Some(a);
            }
            if self.complementary(a, b) {
                return Some(a.like(absorbing));
            }
            let (inner, [first, second, _]) = self.view(b)?;
            [(first, second), (second, first)].into_iter().find_map(|(near, far)| {
                if inner == op && near == a {
                    Some(b)
                } else if inner == op && self.complementary(near, a) {
                    Some(a.like(absorbing))
                } else if inner == dual && self.complementary(near, a) {
                    Some(self.binary(op, a, far))
                } else if inner == dual {
                    // (x & y) | (x & ~y) is x: the two arms of a branch, joined again.
                    let other = self.beside(dual, a, near)?;
                    self.complementary(other, far).then_some(near)
                } else {
                    None
                }
            })
        });
        simpler.or_else(|| match (a.width(), op) {
            (1, Op::And) => self.conjoin_comparisons(a, b),
            (1, _) => self.disjoin_comparisons(a, b),
            _ => self.drop_masked_operand(op, a, b),
        })
    }

    /// `(x | y) & mask` is `x & mask` when the mask clears all of `y`; so too for an aligned sum.
    fn drop_masked_operand(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        let kept = b.value().filter(|_| op == Op::And && self.is_shallow(a))?;
        let (inner @ (Op::Or | Op::Xor | Op::Add), [x, y, _]) = self.view(a)? else {
            return None;
        };
        let reach = match inner {
            Op::Add => u64::MAX.checked_shr(kept.leading_zeros())?,
            _ => kept,
        };
        either_way(x, y, |x, y| (self.bounds(y).zeros & reach == reach).then(|| self.and(x, b)))
    }

    pub(super) fn rewrite_xor(&self, a: Term, b: Term) -> Option<Term> {
        if a == b {
            return Some(a.like(0));
        }
        match b.value() {
            Some(0) => Some(a),
            Some(value) if value == mask(a.width()) => Some(self.not(a)),
            Some(value) => {
                let (rest, inner) = self.with_constant(Op::Xor, a)?;
                Some(self.xor(rest, a.like(inner ^ value)))
            }
            None => either_way(a, b, |a, b| self.beside(Op::Xor, a, b)),
        }
    }

    pub(super) fn rewrite_shift(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        let width = u64::from(a.width());
        if op == Op::AShr && self.bounds(a).signed_min >= 0 {
            return Some(self.binary(Op::LShr, a, b));
        }
        let count = b.value()?;
        if count == 0 {
            return Some(a);
        }
        if count >= width {
            return Some(match op {
                Op::AShr => self.binary(op, a, a.like(width - 1)),
                _ => a.like(0),
            });
        }
        match (op, self.view(a)?) {
            (_, (inner, [rest, more, _])) if inner == op && more.is_constant() => {
                Some(self.binary(op, rest, a.like((count + more.raw()).min(width))))
            }
            (Op::Shl, (Op::Add, [rest, addend, _])) if addend.is_constant() => {
                Some(self.plus(self.binary(op, rest, b), addend.raw() << count))
            }
            (Op::Shl, (Op::Mul, [rest, factor, _])) if factor.is_constant() => {
                Some(self.mul(rest, a.like(factor.raw() << count)))
            }
            (Op::Shl, (Op::LShr, [rest, back, _])) if back == b => Some(self.and(rest, a.like(u64::MAX << count))),
            (Op::LShr, (Op::Shl, [rest, back, _])) if back == b => {
                Some(self.and(rest, a.like(mask(a.width()) >> count)))
            }
            (Op::LShr, (Op::Mul, [x, factor, _])) if factor.is_constant() => {
                self.undo_reciprocal(x, factor.raw(), count)
            }
            // A field shifted out of an accumulator no longer depends on its neighbours.
            (Op::LShr, (Op::Or, [x, y, _])) if self.is_shallow(a) => {
                either_way(x, y, |x, y| (self.bounds(y).max >> count == 0).then(|| self.binary(op, x, b)))
            }
            _ => None,
        }
    }
}
