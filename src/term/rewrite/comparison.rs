//! Comparisons shed whatever does not change their answer, and become as narrow as they can.

use super::either_way;
use crate::term::{Op, Term, Terms, mask, signed};

impl Terms {
    pub(super) fn rewrite_eq(&self, a: Term, b: Term) -> Option<Term> {
        if let Some(value) = b.value() {
            return self.rewrite_eq_constant(a, value);
        }
        let ((x, j), (y, k)) = (self.split_constant(a), self.split_constant(b));
        if x == y {
            return Some(Term::boolean(j == k));
        }
        if j == k && j != 0 {
            return Some(self.eq(x, y));
        }
        let cancelled = either_way(a, b, |a, b| Some(self.equals(self.beside(Op::Add, a, b)?, 0)));
        cancelled.or_else(|| {
            let narrowed = |extension| self.narrowed(extension, a, b);
            let (x, y) = narrowed(Op::ZeroExtend).or_else(|| narrowed(Op::SignExtend))?;
            Some(self.eq(x, y))
        })
    }

    fn rewrite_eq_constant(&self, a: Term, value: u64) -> Option<Term> {
        if a.width() == 1 {
            return Some(if value == 1 { a } else { self.not(a) });
        }
        let (op, [x, y, z]) = self.view(a)?;
        let inner = match (op, y.value()) {
            (Op::ZeroExtend | Op::SignExtend, _) => {
                let (x, y) = self.narrowed(op, a, a.like(value))?;
                return Some(self.eq(x, y));
            }
            (Op::Sub | Op::Xor, None) if value == 0 => return Some(self.eq(x, y)),
            (Op::Ite, _)
                if y.is_constant() && z.is_constant() || self.is_shallow(a) && (y.is_constant() || z.is_constant()) =>
            {
                return Some(self.ite(x, self.equals(y, value), self.equals(z, value)));
            }
            (Op::Add, Some(addend)) => value.wrapping_sub(addend),
            (Op::Xor, Some(flipped)) => value ^ flipped,
            (Op::Not, _) => !value,
            _ => return None,
        };
        self.is_shallow(x).then(|| self.equals(x, inner)).or_else(|| {
            // A chain of invertible steps may be as long as a loop, so stop before the next one.
            let ends =
                !matches!(self.view(x)?.0, Op::Add | Op::Xor | Op::Not | Op::Sub | Op::ZeroExtend | Op::SignExtend);
            ends.then(|| self.equals(x, inner))
        })
    }

    pub(super) fn rewrite_less(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        if a == b {
            return Some(Term::FALSE);
        }
        let (x, y) = (self.bounds(a), self.bounds(b));
        if op == Op::SLt && x.signed_min >= 0 && y.signed_min >= 0 {
            return Some(self.ult(a, b));
        }
        let extension = if op == Op::SLt { Op::SignExtend } else { Op::ZeroExtend };
        if let Some((x, y)) = self.narrowed(extension, a, b) {
            return Some(self.binary(op, x, y));
        }
        if op == Op::SLt {
            return None;
        }
        if a.is(0) {
            return Some(self.nonzero(b));
        }
        if b.is(1) {
            return Some(self.equals(a, 0));
        }
        // C tests a product for overflow as `limit / x < y`, and the code then goes on to multiply.
        if let Some([limit, factor, _]) = self.under(Op::UDiv, a)
            && limit.is_constant()
            && self.bounds(factor).max.checked_mul(y.max).is_some()
        {
            return Some(self.ult(self.zext(limit, 64), self.mul(self.zext(factor, 64), self.zext(b, 64))));
        }
        // Pointers into one object compare as their offsets do, if neither sum can wrap.
        let ((p, j), (q, k)) = (self.split_constant(a), self.split_constant(b));
        let fits = |rest: Term, addend: u64| self.bounds(rest).max <= mask(a.width()) - addend;
        let common = j.min(k);
        (common != 0 && fits(p, j) && fits(q, k)).then(|| self.ult(self.plus(p, j - common), self.plus(q, k - common)))
    }

    /// The operands without `extension`, if each is so extended or is a constant that fits.
    fn narrowed(&self, extension: Op, a: Term, b: Term) -> Option<(Term, Term)> {
        let inner = |term| self.under(extension, term).map(|[inner, ..]| inner);
        let width = inner(a).into_iter().chain(inner(b)).map(Term::width).max()?;
        let narrow = |term: Term| match term.value() {
            None => inner(term).map(|_| self.extract(term, 0, width)),
            Some(value) => {
                let fits = match extension {
                    Op::ZeroExtend => value <= mask(width),
                    _ => signed(value, width) == signed(value, term.width()),
                };
                fits.then(|| Term::constant(value, width))
            }
        };
        Some((narrow(a)?, narrow(b)?))
    }

    /// C compares singles as doubles; doing it on the singles needs no float theory.
    pub(super) fn rewrite_float_comparison(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        let single = |term: Term| match term.float_value() {
            Some(value) => (f64::from(value as f32) == value).then(|| Term::float(value, 32)),
            None => self.under(Op::FResize, term).map(|[inner, ..]| inner),
        };
        match a.width() {
            64 => Some(self.binary(op, single(a)?, single(b)?)),
            _ => None,
        }
    }
}
