//! The last layer, and the only importer of Z3. No context exists until a query gets this far.
//!
//! A check is ended by limits and never by an interrupt, after which Z3 can answer wrongly.

mod translate;

use std::time::Instant;

use z3::ast::Bool;
use z3::{Params, SatResult, Solver, Tactic};

use super::search::Found;
use crate::term::{Tape, Term, Terms};
use translate::Translation;

/// Work allowed to the incremental solver, which is quick on easy queries and poor on hard ones.
const INCREMENTAL_WORK: u32 = 100_000;
const MOST_TRANSLATIONS: usize = 1 << 17;

pub fn version() -> String {
    z3::full_version().trim_start_matches("Z3 ").to_owned()
}

#[derive(Default)]
pub struct Session {
    translation: Translation,
    /// A solver, and the constraint asserted in each of its scopes.
    incremental: Option<(Solver, Vec<Term>)>,
}

pub fn solve_in_new_context(terms: &Terms, tape: &Tape, deadline: Instant) -> Option<Found> {
    let arena = terms.arena().clone();
    z3::with_z3_config(&z3::Config::new(), move || Session::default().solve_whole(&Terms::new(arena), tape, deadline))
}

fn roots(tape: &Tape) -> impl DoubleEndedIterator<Item = Term> {
    tape.roots.iter().map(|&root| tape.steps[root as usize].term)
}

impl Session {
    pub fn solve(&mut self, terms: &Terms, tape: &Tape, deadline: Instant) -> Option<Found> {
        if self.translation.len() > MOST_TRANSLATIONS {
            *self = Session::default();
        }
        // An incremental solver accepts floats, but is very slow on them.
        let plain = !Translation::needs_floats(tape) && !Translation::needs_arrays(terms, tape);
        let quick = plain.then(|| self.solve_incrementally(terms, tape, deadline)).flatten();
        quick.or_else(|| self.solve_whole(terms, tape, deadline))
    }

    fn solve_incrementally(&mut self, terms: &Terms, tape: &Tape, deadline: Instant) -> Option<Found> {
        let (solver, mut asserted) = self.incremental.take().unwrap_or_else(|| (Solver::new(), Vec::new()));
        let shared = asserted.iter().zip(roots(tape).rev()).take_while(|(old, new)| *old == new).count();
        solver.pop((asserted.len() - shared) as u32);
        asserted.truncate(shared);
        for root in roots(tape).rev().skip(shared) {
            solver.push();
            solver.assert(self.translation.condition(terms, root));
            asserted.push(root);
        }
        let found = self.check(terms, tape, &solver, deadline, INCREMENTAL_WORK)?;
        self.incremental = Some((solver, asserted));
        Some(found)
    }

    fn solve_whole(&mut self, terms: &Terms, tape: &Tape, deadline: Instant) -> Option<Found> {
        let solver = match Translation::needs_floats(tape) && !Translation::needs_arrays(terms, tape) {
            true => {
                let steps = ["fpa2bv", "simplify", "propagate-values", "ackermannize_bv", "qfbv"];
                let first = Tactic::new("simplify");
                steps.iter().fold(first, |all, step| all.and_then(&Tactic::new(step))).solver()
            }
            false => Solver::new(),
        };
        let conditions: Vec<Bool> = roots(tape).rev().map(|root| self.translation.condition(terms, root)).collect();
        for condition in self.translation.table_contents(terms, tape).iter().chain(&conditions) {
            solver.assert(condition);
        }
        self.check(terms, tape, &solver, deadline, 0)
    }

    fn check(&mut self, terms: &Terms, tape: &Tape, solver: &Solver, deadline: Instant, work: u32) -> Option<Found> {
        let left = deadline.checked_duration_since(Instant::now())?;
        let mut params = Params::new();
        params.set_u32("timeout", left.as_millis().clamp(1, u128::from(u32::MAX - 1)) as u32);
        params.set_u32("rlimit", work);
        params.set_bool("ctrl_c", false);
        solver.set_params(&params);
        match solver.check() {
            SatResult::Unsat => Some(Found::Contradiction),
            SatResult::Unknown => None,
            SatResult::Sat => {
                let model = solver.get_model()?;
                let value = |variable| model.eval(&self.translation.bits(terms, variable), true)?.as_u64();
                tape.variable_terms().map(value).collect::<Option<_>>().map(Found::Model)
            }
        }
    }
}
