//! If-then-else and table lookups.

use crate::term::{Op, Term, Terms, mask};

/// The longest table that is mapped through another.
const COMPOSED_ENTRIES: usize = 1024;

impl Terms {
    pub(super) fn rewrite_ite(&self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        if let Some(value) = condition.value() {
            return Some(if value == 0 { otherwise } else { then });
        }
        if then == otherwise {
            return Some(then);
        }
        if let Some([positive, ..]) = self.under(Op::Not, condition) {
            return Some(self.ite(positive, otherwise, then));
        }
        let settled = |arm: Term, side: usize| match self.under(Op::Ite, arm) {
            Some(operands) if operands[0] == condition => operands[side],
            _ => arm,
        };
        if (settled(then, 1), settled(otherwise, 2)) != (then, otherwise) {
            return Some(self.ite(condition, settled(then, 1), settled(otherwise, 2)));
        }
        if then.width() == 1 {
            return match (then.value(), otherwise.value()) {
                (Some(1), _) => Some(self.or(condition, otherwise)),
                (Some(_), _) => Some(self.and(self.not(condition), otherwise)),
                (_, Some(1)) => Some(self.or(self.not(condition), then)),
                (_, Some(_)) => Some(self.and(condition, then)),
                _ => None,
            };
        }
        // A counter that one arm steps becomes a sum, which shares the counter once.
        let ((x, j), (y, k)) = (self.split_constant(then), self.split_constant(otherwise));
        let step = |condition: Term| self.zext(condition, then.width());
        if x != y {
            None
        } else if then.like(j.wrapping_sub(k)).is(1) && (k == 0 || !x.is_constant()) {
            Some(self.add(otherwise, step(condition)))
        } else if then.like(k.wrapping_sub(j)).is(1) && (j == 0 || !x.is_constant()) {
            Some(self.add(then, step(self.not(condition))))
        } else {
            (!x.is_constant()).then(|| self.add(x, self.ite(condition, x.like(j), x.like(k))))
        }
    }

    pub(super) fn rewrite_lookup(&self, entries: &[u64], index: Term, width: u8) -> Option<Term> {
        let last = entries.len() as u64 - 1;
        let first = entries[0];
        let counts = |(at, &entry): (usize, &u64)| entry == first.wrapping_add(at as u64) & mask(width);
        if self.bounds(index).max <= last && entries.iter().enumerate().all(counts) {
            return Some(self.plus(self.zext(index, width), first));
        }
        if let Some([inner, ..]) = self.under(Op::ZeroExtend, index) {
            return Some(self.unary(Op::Lookup(self.intern_table(entries)), inner, width));
        }
        // A decoding table read at an encoding table's entry is one table, often the identity.
        let mut steps = Vec::new();
        let mut at = index;
        let (inner, inner_index) = loop {
            match self.view(at)? {
                (Op::Lookup(inner), [inner_index, ..]) => break (self.table(inner), inner_index),
                (_, [next, b, c]) if steps.len() < 6 && b.is_constant() && c.is_constant() => {
                    steps.push(self.node(at));
                    at = next;
                }
                _ => return None,
            }
        };
        let through = |&entry: &u64| {
            let at = steps.iter().rev().fold(entry, |value, node| {
                let [a, b, c] = node.operands;
                self.apply(node.op, node.width, a.width(), [value, b.raw(), c.raw()])
            });
            Term::constant(entries[at.min(last) as usize], width)
        };
        (inner.len() <= COMPOSED_ENTRIES && self.is_shallow(index))
            .then(|| self.select(&inner.iter().map(through).collect::<Vec<_>>(), inner_index))
    }
}
