//! Simplification of a node about to be built.
//!
//! A rule looks a fixed distance into its operands, or descends only into shallow terms, so
//! rewriting never recurses with the depth of a term.

mod arithmetic;
mod bitwise;
mod choice;
mod comparison;
mod conversion;
mod interval;
mod width;

use super::{Op, Term, Terms};

/// The deepest term that a rule may rebuild from the leaves.
const SHALLOW: u32 = 10;

impl Terms {
    pub(super) fn simplify(&self, op: Op, width: u8, mut operands: [Term; 3]) -> Term {
        let [a, b, _] = operands;
        if op.commutes() && (a.is_constant() || !b.is_constant() && self.rank(a) > self.rank(b)) {
            operands.swap(0, 1);
        }
        let known = operands.map(|operand| self.bounds(operand));
        let bounds = self.derive_bounds(op, width, &operands, known);
        if let Some(value) = bounds.value() {
            return Term::constant(value, width);
        }
        let [a, b, c] = operands;
        let rewritten = match op {
            Op::Add => self.rewrite_add(a, b),
            Op::Sub => self.rewrite_sub(a, b),
            Op::Mul => self.rewrite_mul(a, b),
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem => self.rewrite_division(op, a, b),
            Op::Not => self.under(Op::Not, a).map(|[inner, ..]| inner),
            Op::And | Op::Or => self.rewrite_lattice(op, a, b),
            Op::Xor => self.rewrite_xor(a, b),
            Op::Shl | Op::LShr | Op::AShr => self.rewrite_shift(op, a, b),
            Op::Eq => self.rewrite_eq(a, b),
            Op::ULt | Op::SLt => self.rewrite_less(op, a, b),
            Op::Ite => self.rewrite_ite(a, b, c),
            Op::Lookup(table) => self.rewrite_lookup(self.table(table), a, width),
            Op::Extract(low) => self.rewrite_extract(a, low, width),
            Op::ZeroExtend | Op::SignExtend => self.rewrite_extend(op, a, width),
            Op::Concat => self.rewrite_concat(a, b),
            Op::FEq | Op::FLt => {
                self.compare_exact_integers(op, a, b).or_else(|| self.rewrite_float_comparison(op, a, b))
            }
            Op::FToInt => self.rewrite_float_to_int(a, width),
            _ => None,
        };
        rewritten.unwrap_or_else(|| self.intern(op, width, operands, bounds))
    }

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
    fn beside(&self, op: Op, term: Term, known: Term) -> Option<Term> {
        match self.under(op, term)? {
            [first, other, _] if first == known => Some(other),
            [other, second, _] if second == known => Some(other),
            _ => None,
        }
    }

    fn is_shallow(&self, term: Term) -> bool {
        self.depth(term) <= SHALLOW
    }

    fn complementary(&self, a: Term, b: Term) -> bool {
        let negates = |a: Term, b: Term| self.under(Op::Not, a).is_some_and(|[inner, ..]| inner == b);
        negates(a, b) || negates(b, a)
    }
}

/// Tries a rule with its two operands in each order.
fn either_way<T>(a: Term, b: Term, rule: impl Fn(Term, Term) -> Option<T>) -> Option<T> {
    rule(a, b).or_else(|| rule(b, a))
}
