//! The debug mode in which Z3 is asked again what another layer has answered.

use rustc_hash::FxHashSet;

use super::layer::Found;
use super::limits::Limits;
use super::{Layer, z3};
use crate::term::{Bounds, Tape, Term, Terms};

pub struct CrossCheck {
    limits: Limits,
    /// The same claim about the same terms is put to Z3 once.
    asked: FxHashSet<(Vec<Term>, bool)>,
}

impl CrossCheck {
    pub fn new(limits: Limits) -> CrossCheck {
        CrossCheck { limits, asked: FxHashSet::default() }
    }

    #[cold]
    pub fn expect(&mut self, terms: &Terms, layer: Layer, query: impl Iterator<Item = Term>, satisfiable: bool) {
        let query: Vec<Term> = query.collect();
        // A run is to do the same with this check as without it.
        let uncounted = &Terms::brief(terms.arena().clone());
        if self.asked.insert((query.clone(), satisfiable))
            && let Some(found) =
                z3::solve_in_new_context(uncounted, &Tape::new(uncounted, &query), &self.limits.meter(uncounted))
            && matches!(found, Found::Model(_)) != satisfiable
        {
            let (name, claim) = (Layer::ALL[layer as usize].1, if satisfiable { "sat" } else { "unsat" });
            panic!("the layer `{name}` answered {claim}, and Z3 disagrees:\n{}", terms.to_smt_script(&query));
        }
    }

    pub fn expect_bounds(&mut self, terms: &Terms, given: impl Iterator<Item = Term>, term: Term, known: Bounds) {
        let within = terms.all([
            terms.equals(terms.and(term, term.like(known.zeros | known.ones)), known.ones),
            terms.between(term, known.min, known.max),
            terms.between(term, known.signed_min as u64, known.signed_max as u64),
        ]);
        self.expect(terms, Layer::Ranges, given.chain([terms.not(within)]), false);
    }
}
