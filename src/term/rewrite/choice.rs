//! If-then-else and table lookups.

use crate::term::op::TableId;
use crate::term::rule::{Rewrite, rule};
use crate::term::{Op, Term, Terms, mask};

/// The longest table that is mapped through another.
const COMPOSED_ENTRIES: usize = 1024;

impl Terms {
    pub(super) fn rewrite_ite(&self, condition: Term, then: Term, otherwise: Term) -> Rewrite {
        if condition.is_constant() || then == otherwise {
            return rule("ite_decided", self.ite(condition, then, otherwise));
        }
        if let Some([positive, ..]) = self.under(Op::Not, condition) {
            return rule("ite_not", self.ite(positive, otherwise, then));
        }
        let settled = |arm: Term, side: usize| match self.under(Op::Ite, arm) {
            Some(operands) if operands[0] == condition => operands[side],
            _ => arm,
        };
        if (settled(then, 1), settled(otherwise, 2)) != (then, otherwise) {
            return rule("ite_nested", self.ite(condition, settled(then, 1), settled(otherwise, 2)));
        }
        if then.width() == 1 {
            return match (then.value(), otherwise.value()) {
                (Some(1), _) => rule("ite_then_true", self.or(condition, otherwise)),
                (Some(_), _) => rule("ite_then_false", self.and(self.not(condition), otherwise)),
                (_, Some(1)) => rule("ite_else_true", self.or(self.not(condition), then)),
                (_, Some(_)) => rule("ite_else_false", self.and(condition, then)),
                _ => None,
            };
        }
        if self.beside(Op::Eq, condition, then) == Some(otherwise) {
            return rule("ite_equal_arms", otherwise);
        }
        // A counter that one arm steps becomes a sum, which shares the counter once.
        let ((x, j), (y, k)) = (self.split_constant(then), self.split_constant(otherwise));
        let step = |condition: Term| self.zext(condition, then.width());
        let steps = |from: u64, to: u64| then.like(to.wrapping_sub(from)).is(1) && (from == 0 || !x.is_constant());
        match x == y {
            true if steps(k, j) => rule("ite_then_steps", self.add(otherwise, step(condition))),
            true if steps(j, k) => rule("ite_else_steps", self.add(then, step(self.not(condition)))),
            true if !x.is_constant() => rule("ite_offsets", self.add(x, self.ite(condition, x.like(j), x.like(k)))),
            _ => None,
        }
    }

    pub(super) fn rewrite_lookup(&self, table: TableId, index: Term, width: u8) -> Rewrite {
        let entries = self.table(table);
        let last = entries.len() as u64 - 1;
        let first = entries[0];
        let counts = |(at, &entry): (usize, &u64)| entry == first.wrapping_add(at as u64) & mask(width);
        if self.bounds(index).max <= last && entries.iter().enumerate().all(counts) {
            return rule("lookup_counting", self.plus(self.zext(index, width), first));
        }
        if let Some([inner, ..]) = self.under(Op::ZeroExtend, index) {
            return rule("lookup_extended", self.unary(Op::Lookup(table), inner, width));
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
            .then(|| rule("lookup_lookup", self.select(&inner.iter().map(through).collect::<Vec<_>>(), inner_index)))?
    }
}
