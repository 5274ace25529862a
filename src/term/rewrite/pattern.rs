//! Tests on the shape of a term, which the rules share.

use crate::term::{Op, Term, Terms};

/// The deepest term that a rule may rebuild from the leaves.
const SHALLOW: u32 = 10;

impl Terms {
    /// The term's operands, if its operator is `op`.
    pub fn under(&self, op: Op, term: Term) -> Option<[Term; 3]> {
        self.view(term).and_then(|(found, operands)| (found == op).then_some(operands))
    }

    /// The operands of `op`, if the second is a constant.
    pub fn with_constant(&self, op: Op, term: Term) -> Option<(Term, u64)> {
        let [first, second, _] = self.under(op, term)?;
        Some((first, second.value()?))
    }

    /// The other operand, if the term is `op` and one of its two operands is `known`.
    pub(super) fn beside(&self, op: Op, term: Term, known: Term) -> Option<Term> {
        let [first, second, _] = self.under(op, term)?;
        either_way(first, second, |one, other| (one == known).then_some(other))
    }

    pub(super) fn is_shallow(&self, term: Term) -> bool {
        self.depth(term) <= SHALLOW
    }

    pub(super) fn complementary(&self, a: Term, b: Term) -> bool {
        let negates = |a: Term, b: Term| self.under(Op::Not, a).is_some_and(|[inner, ..]| inner == b);
        negates(a, b) || negates(b, a)
    }
}

/// Tries a rule with its two operands in each order.
pub fn either_way<T>(a: Term, b: Term, rule: impl Fn(Term, Term) -> Option<T>) -> Option<T> {
    rule(a, b).or_else(|| rule(b, a))
}
