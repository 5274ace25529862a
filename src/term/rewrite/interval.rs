//! Two comparisons of one term with constants often say no more than one does.

use crate::term::rule::{Rewrite, rule};
use crate::term::{Op, Term, Terms, mask, sign_bit};

/// The values of `of` from `first` upwards to `last`, round past zero if need be.
#[derive(Clone, Copy)]
struct Interval {
    of: Term,
    first: u64,
    last: u64,
}

impl Interval {
    /// How far a value lies after `first`.
    fn position(self, value: u64) -> u64 {
        value.wrapping_sub(self.first) & mask(self.of.width())
    }

    /// `None` unless the values in both are one interval.
    fn meet(self, other: Interval) -> Option<Interval> {
        let [end, from, to] = [self.last, other.first, other.last].map(|value| self.position(value));
        let first = if from <= end { other.first } else { self.first };
        let last = if to < end { other.last } else { self.last };
        ((from <= end) == (from <= to)).then_some(Interval { first, last, ..self })
    }
}

impl Terms {
    /// One comparison that holds exactly where both conditions do, if there is a plain one.
    pub fn conjoin_comparisons(&self, a: Term, b: Term) -> Option<Term> {
        let (x, y) = self.interval(a).zip(self.interval(b)).filter(|(x, y)| x.of == y.of)?;
        let Interval { of, first, last } = x.meet(y).or_else(|| y.meet(x))?;
        let (all, sign) = (mask(of.width()), sign_bit(of.width()));
        Some(match (first, last) {
            ends if ends == (x.first, x.last) => a,
            ends if ends == (y.first, y.last) => b,
            _ if first == last => self.equals(of, first),
            _ if first == 0 => self.ule(of, of.like(last)),
            _ if last == all => self.ule(of.like(first), of),
            _ if first == sign => self.sle(of, of.like(last)),
            _ if last == sign - 1 => self.sle(of.like(first), of),
            _ => return None,
        })
    }

    pub(super) fn disjoin_comparisons(&self, a: Term, b: Term) -> Rewrite {
        self.interval(a).zip(self.interval(b)).filter(|(x, y)| x.of == y.of)?;
        rule("or_intervals", self.not(self.conjoin_comparisons(self.not(a), self.not(b))?))
    }

    /// Where a comparison holds. That is never nowhere or everywhere, as it would then be a constant.
    fn interval(&self, condition: Term) -> Option<Interval> {
        let negated = self.under(Op::Not, condition).map(|[inner, ..]| inner);
        let (op, [a, b, _]) = self.view(negated.unwrap_or(condition))?;
        let least = if op == Op::SLt { sign_bit(a.width()) } else { 0 };
        // From `first`, up to but without `end`.
        let (of, first, end) = match op {
            Op::Eq => (a, b.value()?, b.raw().wrapping_add(1)),
            Op::ULt | Op::SLt if a.is_constant() => (b, a.raw().wrapping_add(1), least),
            Op::ULt | Op::SLt => (a, least, b.value()?),
            _ => return None,
        };
        let (first, end) = if negated.is_some() { (end, first) } else { (first, end) };
        Some(Interval { of, first: first & mask(of.width()), last: end.wrapping_sub(1) & mask(of.width()) })
    }
}
