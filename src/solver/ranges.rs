//! Ranges and known bits that constraints give to the terms inside them.

use crate::term::{Bounds, Op, Tape, Term, TermMap, Terms, mask, signed};

/// How far below a constraint a range is pushed.
const REACH: u32 = 10;

#[derive(Default)]
pub struct Facts {
    known: TermMap<Bounds>,
    /// Whether some term was left with no possible value.
    contradictory: bool,
}

impl Facts {
    pub fn learn(terms: &Terms, constraints: impl Iterator<Item = Term>) -> Facts {
        let constraints: Vec<Term> = constraints.collect();
        let mut facts = Facts::default();
        facts.known.reserve(4 * constraints.len());
        // Oldest first, so that `x != 0` after `x != 1` keeps shrinking a range.
        for &constraint in constraints.iter().rev() {
            facts.narrow(terms, constraint, Bounds::exactly(1, 1), REACH);
        }
        facts
    }

    /// What is known of the term itself, without looking at its operands again.
    pub fn direct(&self, terms: &Terms, term: Term) -> Bounds {
        self.known.get(&term).copied().unwrap_or_else(|| terms.bounds(term))
    }

    fn narrow(&mut self, terms: &Terms, term: Term, bounds: Bounds, reach: u32) {
        let width = term.width();
        let before = self.direct(terms, term);
        let now = before.meet(bounds, width);
        self.contradictory |= now.is_empty();
        let Some((op, [a, b, _])) = terms.view(term).filter(|_| now != before && !now.is_empty()) else { return };
        self.known.insert(term, now);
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
            (Op::LShr, _) if b.is_constant() && now.max < mask(width) >> b.raw() => {
                tell(a, Bounds { min: now.min << b.raw(), max: ((now.max + 1) << b.raw()) - 1, ..any });
            }
            (Op::Concat, _) => {
                tell(a, inverse(Op::Extract(b.width()), a.width(), now));
                tell(b, inverse(Op::Extract(0), b.width(), now));
            }
            _ => {}
        }
    }

    /// Bounds for every step; `None` if some term has no possible value.
    pub fn propagate(&self, terms: &Terms, tape: &Tape) -> Option<Vec<Bounds>> {
        let mut all: Vec<Bounds> = Vec::with_capacity(tape.steps.len());
        for step in &tape.steps {
            let mut bounds = self.direct(terms, step.term);
            if step.op.arity() > 0 {
                let operands = step.operands.map(|operand| all[operand as usize]);
                bounds = bounds.meet(terms.derive_bounds(step.op, step.width, step.from, operands), step.width);
            }
            if bounds.is_empty() {
                return None;
            }
            all.push(bounds);
        }
        (!self.contradictory).then_some(all)
    }

    pub fn bounds(&self, terms: &Terms, term: Term) -> Bounds {
        let tape = Tape::new(terms, &[term]);
        let all = self.propagate(terms, &tape);
        all.map_or_else(|| terms.bounds(term), |all| all[tape.roots[0] as usize])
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
