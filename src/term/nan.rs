//! Float terms for a comparison in which any NaN equals any other. Only the bits of a NaN keep
//! `x * y` apart from `y * x`, and no solver proves that in good time.

use super::rule::named;
use super::{Op, Term, TermMap, TermSet, Terms, sign_bit};

impl Terms {
    /// Whether the term is plainly the result of float arithmetic.
    pub fn is_float_result(&self, term: Term) -> bool {
        let is_result =
            |node: Term| self.view(node).is_some_and(|(op, _)| op.is_float_arithmetic() && op != Op::FToInt);
        self.float_nodes(term).into_iter().any(is_result)
    }

    /// A term with the same value, except that a NaN may be another NaN.
    pub fn up_to_nan(&self, root: Term) -> Term {
        let mut normal = TermMap::default();
        for term in self.float_nodes(root) {
            let Some((op, mut operands)) = self.view(term) else { continue };
            for at in self.float_operands(term) {
                operands[at] = *normal.get(&operands[at]).unwrap_or(&operands[at]);
            }
            let rebuilt = match op {
                Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => self.normal_arithmetic(op, operands[0], operands[1]),
                _ if self.float_operands(term).is_empty() => term,
                _ => self.build(op, term.width(), operands),
            };
            normal.insert(term, rebuilt);
        }
        *normal.get(&root).unwrap_or(&root)
    }

    /// Which operands are floats whose NaN bits can change only the NaN bits of the result.
    fn float_operands(&self, term: Term) -> std::ops::Range<usize> {
        match self.view(term) {
            Some((Op::FAdd | Op::FSub | Op::FMul | Op::FDiv, _)) => 0..2,
            Some((Op::FSqrt | Op::FRound(_) | Op::FResize, _)) => 0..1,
            Some((Op::Xor, [_, flipped, _])) if flipped.is(sign_bit(term.width())) => 0..1,
            Some((Op::Ite, _)) => 1..3,
            _ => 0..0,
        }
    }

    /// The root and the floats that it is made of, each after its operands.
    fn float_nodes(&self, root: Term) -> Vec<Term> {
        let mut floats = TermSet::from_iter([root]);
        let mut order = self.postorder(&[root], |_| false);
        for &term in order.iter().rev() {
            if floats.contains(&term) {
                floats.extend(self.float_operands(term).map(|at| self.node(term).operands[at]));
            }
        }
        order.retain(|term| floats.contains(term));
        order
    }

    fn normal_arithmetic(&self, op: Op, a: Term, b: Term) -> Term {
        let is_first = |a: Term, b: Term| b.is_constant() || !a.is_constant() && self.rank(a) <= self.rank(b);
        match (op, b.float_value()) {
            (Op::FSub, _) => named("nan_sub", self.normal_arithmetic(Op::FAdd, a, self.float_negate(b))),
            (Op::FAdd | Op::FMul, _) if !is_first(a, b) => named("nan_commute", self.normal_arithmetic(op, b, a)),
            (Op::FMul, Some(1.0)) => named("nan_mul_one", a),
            (Op::FMul, Some(2.0)) => named("nan_mul_two", self.binary(Op::FAdd, a, a)),
            (Op::FDiv, Some(divisor)) if has_exact_inverse(divisor) => {
                named("nan_div_power", self.normal_arithmetic(Op::FMul, a, Term::float(1.0 / divisor, a.width())))
            }
            _ => self.binary(op, a, b),
        }
    }
}

/// A power of two whose inverse even a single holds.
fn has_exact_inverse(value: f64) -> bool {
    value.to_bits() << 12 == 0 && (1e-30..1e30).contains(&value.abs())
}
