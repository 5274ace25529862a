//! Ranges and known bits that constraints give to the terms inside them.

use smallvec::SmallVec;

use crate::effort::{Work, cost};
use crate::term::{Bounds, Op, Places, Tape, Term, Terms, mask, signed};

/// How far below a constraint a range is pushed.
const REACH: u32 = 10;

/// Bounds for every step where the constraints hold, which come newest first; `None` if some term has no value.
pub fn of_steps(terms: &Terms, constraints: impl Iterator<Item = Term>, tape: &Tape) -> Option<Vec<Bounds>> {
    let constraints = SmallVec::<[Term; 32]>::from_iter(constraints);
    terms.spend(3 * cost::NODE * (constraints.len() + tape.steps.len()) as Work);
    Places::with(|places| {
        let mut facts = Facts { known: Vec::with_capacity(2 * constraints.len()), places, contradictory: false };
        // Oldest first, so that `x != 0` after `x != 1` keeps shrinking a range.
        for &constraint in constraints.iter().rev() {
            facts.narrow(terms, constraint, Bounds::exactly(1, 1), REACH);
        }
        facts.propagate(terms, tape)
    })
}

pub fn of_term(terms: &Terms, constraints: impl Iterator<Item = Term>, term: Term) -> Bounds {
    let tape = Tape::new(terms, &[term]);
    of_steps(terms, constraints, &tape).map_or_else(|| terms.bounds(term), |all| all[tape.roots[0] as usize])
}

struct Facts<'p> {
    known: Vec<(Term, Bounds)>,
    places: &'p mut Places,
    /// Whether some term was left with no possible value.
    contradictory: bool,
}

impl Facts<'_> {
    #[inline(always)]
    fn learnt(&self, term: Term) -> Option<Bounds> {
        self.places.find(term, &self.known, |fact| fact.0).map(|at| self.known[at as usize].1)
    }

    /// What is known of the term itself, without looking at its operands again.
    #[inline(always)]
    fn direct(&self, terms: &Terms, term: Term) -> Bounds {
        self.learnt(term).unwrap_or_else(|| terms.bounds(term))
    }

    fn narrow(&mut self, terms: &Terms, term: Term, bounds: Bounds, reach: u32) {
        let width = term.width();
        if bounds == Bounds::any(width) {
            return;
        }
        let before = self.direct(terms, term);
        let now = before.meet(bounds, width);
        self.contradictory |= now.is_empty();
        let Some((op, [a, b, _])) = terms.view(term).filter(|_| now != before && !now.is_empty()) else { return };
        self.places.note(term, self.known.len() as u32);
        self.known.push((term, now));
        if reach == 0 {
            return;
        }
        let any = Bounds::any(a.width());
        let (x, y) = (self.direct(terms, a), self.direct(terms, b));
        let mut tell = |operand: Term, bounds: Bounds| self.narrow(terms, operand, bounds, reach - 1);
        let inverse = |op: Op, to: u8, other: Bounds| terms.derive_bounds(op, to, width, [now, other, other]);
        match (op, now.value()) {
            (Op::Not, _) => tell(a, inverse(Op::Not, width, now)),
            (Op::And, _) => {
                tell(a, Bounds { ones: now.ones, zeros: now.zeros & y.ones, ..any });
                tell(b, Bounds { ones: now.ones, ..any });
            }
            (Op::Or, _) => [a, b].into_iter().for_each(|operand| tell(operand, Bounds { zeros: now.zeros, ..any })),
            (Op::Eq, Some(1)) => {
                tell(a, y);
                tell(b, x);
            }
            (Op::Eq, Some(_)) if b.is_constant() => tell(a, without(x, b)),
            (Op::ULt, Some(1)) => {
                tell(a, Bounds { max: y.max.saturating_sub(1), ..any });
                tell(b, Bounds { min: x.min.saturating_add(1), ..any });
            }
            (Op::ULt, Some(_)) => {
                tell(a, Bounds { min: y.min, ..any });
                tell(b, Bounds { max: x.max, ..any });
            }
            (Op::SLt, Some(1)) => {
                tell(a, Bounds { signed_max: y.signed_max.saturating_sub(1), ..any });
                tell(b, Bounds { signed_min: x.signed_min.saturating_add(1), ..any });
            }
            (Op::SLt, Some(_)) => {
                tell(a, Bounds { signed_min: y.signed_min, ..any });
                tell(b, Bounds { signed_max: x.signed_max, ..any });
            }
            (Op::Add, _) if b.is_constant() => tell(a, inverse(Op::Sub, width, y)),
            (Op::ZeroExtend | Op::SignExtend, _) => tell(a, inverse(Op::Extract(0), a.width(), now)),
            (Op::LShr, _) if let Some(count) = b.value().filter(|&count| count < width.into()) => {
                let bits = Bounds { zeros: now.zeros << count, ones: now.ones << count, ..any };
                let has_range = now.max < mask(width) >> count;
                tell(
                    a,
                    if has_range {
                        Bounds { min: now.min << count, max: ((now.max + 1) << count) - 1, ..bits }
                    } else {
                        bits
                    },
                );
            }
            (Op::Concat, _) => {
                tell(a, inverse(Op::Extract(b.width()), a.width(), now));
                tell(b, inverse(Op::Extract(0), b.width(), now));
            }
            _ => {}
        }
    }

    fn propagate(&self, terms: &Terms, tape: &Tape) -> Option<Vec<Bounds>> {
        let mut all: Vec<Bounds> = Vec::with_capacity(tape.steps.len());
        let mut is_narrowed: Vec<bool> = Vec::with_capacity(tape.steps.len());
        for step in &tape.steps {
            let (own, [a, b, c]) = (terms.bounds(step.term), step.operands.map(|operand| operand as usize));
            let mut bounds = self.learnt(step.term).unwrap_or(own);
            if [a, b, c][..step.op.arity()].iter().any(|&operand| is_narrowed[operand]) {
                let derived = terms.derive_bounds(step.op, step.width, step.from, [all[a], all[b], all[c]]);
                bounds = bounds.meet(derived, step.width);
            }
            if bounds.is_empty() {
                return None;
            }
            all.push(bounds);
            is_narrowed.push(bounds != own);
        }
        (!self.contradictory).then_some(all)
    }
}

/// The bounds less one constant, which matters only at an end of a range.
fn without(mut bounds: Bounds, constant: Term) -> Bounds {
    let (value, as_signed) = (constant.raw(), signed(constant.raw(), constant.width()));
    bounds.min = bounds.min.saturating_add(u64::from(bounds.min == value));
    bounds.max = bounds.max.saturating_sub(u64::from(bounds.max == value));
    bounds.signed_min = bounds.signed_min.saturating_add(i64::from(bounds.signed_min == as_signed));
    bounds.signed_max = bounds.signed_max.saturating_sub(i64::from(bounds.signed_max == as_signed));
    bounds
}
