//! Comparisons shed whatever does not change their answer, and become as narrow as they can.

use super::pattern::either_way;
use crate::term::rule::{Rewrite, rule};
use crate::term::{Op, Term, Terms, mask};

impl Terms {
    pub(super) fn rewrite_eq(&self, a: Term, b: Term) -> Rewrite {
        if let Some(value) = b.value() {
            return self.rewrite_eq_constant(a, value);
        }
        let ((x, j), (y, k)) = (self.split_constant(a), self.split_constant(b));
        let narrowed = |extension| self.narrowed(extension, a, b);
        match either_way(a, b, |a, b| self.beside(Op::Add, a, b)) {
            _ if x == y => rule("eq_same_base", Term::boolean(j == k)),
            _ if j == k && j != 0 => rule("eq_same_offset", self.eq(x, y)),
            Some(addend) => rule("eq_addend", self.equals(addend, 0)),
            None => {
                let (x, y) = narrowed(Op::ZeroExtend).or_else(|| narrowed(Op::SignExtend))?;
                rule("eq_extended", self.eq(x, y))
            }
        }
    }

    fn rewrite_eq_constant(&self, a: Term, value: u64) -> Rewrite {
        if a.width() == 1 {
            return rule("eq_bit", if value == 1 { a } else { self.not(a) });
        }
        let (op, [x, y, z]) = self.view(a)?;
        // A chain of invertible steps may be as long as a loop, so stop before the next one.
        let inverts = |op| matches!(op, Op::Add | Op::Xor | Op::Not | Op::Sub | Op::ZeroExtend | Op::SignExtend);
        match (op, y.value()) {
            (Op::ZeroExtend | Op::SignExtend, _) => {
                let (x, y) = self.narrowed(op, a, a.like(value))?;
                rule("eq_extended_constant", self.eq(x, y))
            }
            (Op::Sub | Op::Xor, None) if value == 0 => rule("eq_no_difference", self.eq(x, y)),
            (Op::Ite, _)
                if y.is_constant() && z.is_constant() || self.is_shallow(a) && (y.is_constant() || z.is_constant()) =>
            {
                rule("eq_ite", self.ite(x, self.equals(y, value), self.equals(z, value)))
            }
            _ if !self.is_shallow(x) && inverts(self.node(x).op) => None,
            (Op::Add, Some(addend)) => rule("eq_sum", self.equals(x, value.wrapping_sub(addend))),
            (Op::Xor, Some(flipped)) => rule("eq_xor", self.equals(x, value ^ flipped)),
            (Op::Not, _) => rule("eq_not", self.equals(x, !value)),
            _ => None,
        }
    }

    pub(super) fn rewrite_less(&self, op: Op, a: Term, b: Term) -> Rewrite {
        let is_natural = |term: Term| self.bounds(term).signed_min >= 0;
        let extension = if op == Op::SLt { Op::SignExtend } else { Op::ZeroExtend };
        match op {
            _ if a == b => rule("less_same", Term::FALSE),
            Op::SLt if is_natural(a) && is_natural(b) => rule("slt_unsigned", self.ult(a, b)),
            _ if let Some((x, y)) = self.narrowed(extension, a, b) => rule("less_extended", self.binary(op, x, y)),
            Op::SLt => None,
            _ if a.is(0) => rule("ult_zero", self.nonzero(b)),
            _ if b.is(1) => rule("ult_one", self.equals(a, 0)),
            _ => self.rewrite_unsigned_less(a, b),
        }
    }

    fn rewrite_unsigned_less(&self, a: Term, b: Term) -> Rewrite {
        // C tests a product for overflow as `limit / x < y`, and the code then goes on to multiply.
        if let Some([limit, factor, _]) = self.under(Op::UDiv, a)
            && limit.is_constant()
            && self.bounds(factor).max.checked_mul(self.bounds(b).max).is_some()
        {
            let product = self.mul(self.zext(factor, 64), self.zext(b, 64));
            return rule("ult_quotient", self.ult(self.zext(limit, 64), product));
        }
        // Pointers into one object compare as their offsets do, if neither sum can wrap.
        let ((p, j), (q, k)) = (self.split_constant(a), self.split_constant(b));
        let fits = |rest: Term, addend: u64| self.bounds(rest).max <= mask(a.width()) - addend;
        let common = j.min(k);
        (common != 0 && fits(p, j) && fits(q, k))
            .then(|| rule("ult_offsets", self.ult(self.plus(p, j - common), self.plus(q, k - common))))?
    }

    /// The operands without `extension`, if each is so extended or is a constant that fits.
    fn narrowed(&self, extension: Op, a: Term, b: Term) -> Option<(Term, Term)> {
        let inner = |term| self.under(extension, term).map(|[inner, ..]| inner);
        let width = inner(a).into_iter().chain(inner(b)).map(Term::width).max()?;
        let narrow = |term: Term| match term.value() {
            None => inner(term).map(|_| self.extract(term, 0, width)),
            Some(value) => (extension.apply(term.width(), width, value & mask(width), 0, 0) == value)
                .then(|| Term::constant(value, width)),
        };
        Some((narrow(a)?, narrow(b)?))
    }

    /// C compares singles as doubles; doing it on the singles needs no float theory.
    pub(super) fn rewrite_float_comparison(&self, op: Op, a: Term, b: Term) -> Rewrite {
        let single = |term: Term| match term.float_value() {
            Some(value) => (f64::from(value as f32) == value).then(|| Term::float(value, 32)),
            None => self.under(Op::FResize, term).map(|[inner, ..]| inner),
        };
        (a.width() == 64).then(|| rule("compare_singles", self.binary(op, single(a)?, single(b)?)))?
    }
}
