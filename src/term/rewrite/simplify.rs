//! Sends a node to the rules for its operator.

use crate::term::rule::{Rewritten, named, rule};
use crate::term::{Op, Term, Terms};

impl Terms {
    pub(in crate::term) fn simplify(&self, op: Op, width: u8, mut operands: [Term; 3]) -> Term {
        let [a, b, _] = operands;
        if op.commutes() && (a.is_constant() || !b.is_constant() && self.rank(a) > self.rank(b)) {
            operands.swap(0, 1);
        }
        let known = operands.map(|operand| self.bounds(operand));
        let bounds = self.derive_bounds(op, width, operands[0].width(), known);
        if let Some(value) = bounds.value() {
            return named("one_possible_value", Term::constant(value, width));
        }
        let [a, b, c] = operands;
        let rewritten = match op {
            Op::Add => self.rewrite_add(a, b),
            Op::Sub => self.rewrite_sub(a, b),
            Op::Mul => self.rewrite_mul(a, b),
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem => self.rewrite_division(op, a, b),
            Op::Not => self.under(Op::Not, a).and_then(|[inner, ..]| rule("not_not", inner)),
            Op::And | Op::Or => self.rewrite_and_or(op, a, b),
            Op::Xor => self.rewrite_xor(a, b),
            Op::Shl | Op::LShr | Op::AShr => self.rewrite_shift(op, a, b),
            Op::Eq => self.rewrite_eq(a, b),
            Op::ULt | Op::SLt => self.rewrite_less(op, a, b),
            Op::Ite => self.rewrite_ite(a, b, c),
            Op::Lookup(table) => self.rewrite_lookup(table, a, width),
            Op::Extract(low) => self.rewrite_extract(a, low, width),
            Op::ZeroExtend | Op::SignExtend => self.rewrite_extend(op, a, width),
            Op::Concat => self.rewrite_concat(a, b),
            Op::FEq | Op::FLt => {
                self.compare_exact_integers(op, a, b).or_else(|| self.rewrite_float_comparison(op, a, b))
            }
            Op::FToInt => self.rewrite_float_to_int(a, width),
            _ => None,
        };
        rewritten.map_or_else(|| self.intern(op, width, operands, bounds), Rewritten::term)
    }
}
