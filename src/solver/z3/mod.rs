//! The last layer, and the only importer of Z3. No context exists until a query gets this far.
//!
//! A check is ended by a count of steps, which is the same each time for one version of Z3.

mod integers;
mod thread;
mod translate;

use integers::Integers;
use translate::Translation;
use z3::ast::Bool;
use z3::{Params, Solver, Tactic};

use self::thread::{Steps, Thread};
use super::layer::Found;
use super::limits::Meter;
use crate::effort::cost;
use crate::term::{Bounds, Op, Tape, TapeStep, Term, Terms};

/// Work allowed to the incremental solver, which is quick on easy queries and poor on hard ones.
const INCREMENTAL_WORK: u32 = 100_000;
const MOST_TRANSLATIONS: usize = 1 << 17;
/// A query with more steps of logic on bits than this is better left to circuits.
const MOST_OPAQUE: usize = 3;
const OLDER_ARITHMETIC: u32 = 2;
const MOST_INTEGERS: usize = 1500;
/// Z3 overruns its limit on terms much larger than this.
pub const MOST_NODES: usize = 60_000;

pub fn version() -> String {
    z3::full_version().trim_start_matches("Z3 ").to_owned()
}

/// Z3 as one solver uses it.
#[derive(Default)]
pub struct Z3 {
    session: Thread<Session>,
    integers_have_hung: bool,
}

#[derive(Default)]
struct Session {
    translation: Translation,
    /// A solver, and the constraint asserted in each of its scopes.
    incremental: Option<(Solver, Vec<Term>)>,
}

pub fn solve_in_new_context(terms: &Terms, tape: &Tape, meter: &Meter) -> Option<Found> {
    (tape.steps.len() <= MOST_NODES).then(|| ask(&mut Thread::default(), terms, tape, meter, Session::solve_whole))?
}

type Method = fn(&mut Session, &Terms, &Tape, &mut Steps) -> Option<Found>;

fn ask(thread: &mut Thread<Session>, terms: &Terms, tape: &Tape, meter: &Meter, solve: Method) -> Option<Found> {
    let arena = terms.arena().clone();
    let tape = tape.clone();
    meter.spend(tape.steps.len(), 4 * cost::STATE)?;
    thread.ask(u32::MAX, meter, move |session, steps| solve(session, &Terms::brief(arena), &tape, steps))
}

impl Z3 {
    pub fn solve(&mut self, terms: &Terms, tape: &Tape, meter: &Meter) -> Option<Found> {
        ask(&mut self.session, terms, tape, meter, Session::solve)
    }

    /// Each query has a new context, which keeps history out of the answer.
    pub fn solve_over_integers(&mut self, tape: &Tape, bounds: &[Bounds], most: u32, meter: &Meter) -> Option<Found> {
        let is_logic = |step: &&TapeStep| {
            let is_variable = |at: u32| !tape.steps[at as usize].term.is_constant();
            let joins_bits = matches!(step.op, Op::And | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr);
            matches!(step.op, Op::Lookup(_)) || joins_bits && step.width > 1 && is_variable(step.operands[1])
        };
        if self.integers_have_hung
            || tape.steps.len() > MOST_INTEGERS
            || tape.steps.iter().filter(is_logic).count() > MOST_OPAQUE
        {
            return None;
        }
        let tape = tape.clone();
        let bounds = bounds.to_vec();
        let mut thread = Thread::<()>::default();
        let found = thread.ask(most, meter, move |(), steps| {
            let integers = Integers::new(&tape, &bounds);
            let solver = Tactic::new("smt").solver();
            // The newer solver for arithmetic can take seconds between two steps that it counts.
            let mut params = Params::new();
            params.set_u32("arith.solver", OLDER_ARITHMETIC);
            solver.set_params(&params);
            integers.facts.iter().for_each(|fact| solver.assert(fact));
            steps.check(&solver, most, |model| {
                tape.variables.iter().map(|&at| model.eval(&integers.bits(&tape, at), true)?.as_u64()).collect()
            })
        });
        self.integers_have_hung = thread.has_hung;
        found
    }
}

impl Session {
    fn solve(&mut self, terms: &Terms, tape: &Tape, steps: &mut Steps) -> Option<Found> {
        if self.translation.len() > MOST_TRANSLATIONS {
            *self = Session::default();
        }
        // An incremental solver accepts floats, but is very slow on them.
        let plain = !Translation::needs_floats(tape) && !Translation::needs_arrays(terms, tape);
        let quick = plain.then(|| self.solve_incrementally(terms, tape, steps)).flatten();
        quick.or_else(|| self.solve_whole(terms, tape, steps))
    }

    fn solve_incrementally(&mut self, terms: &Terms, tape: &Tape, steps: &mut Steps) -> Option<Found> {
        let (solver, mut asserted) = self.incremental.take().unwrap_or_else(|| (Solver::new(), Vec::new()));
        let shared = asserted.iter().zip(tape.root_terms().rev()).take_while(|(old, new)| *old == new).count();
        solver.pop((asserted.len() - shared) as u32);
        asserted.truncate(shared);
        for root in tape.root_terms().rev().skip(shared) {
            solver.push();
            solver.assert(self.translation.condition(terms, root));
            asserted.push(root);
        }
        let found = self.check(terms, tape, &solver, steps, INCREMENTAL_WORK)?;
        self.incremental = Some((solver, asserted));
        Some(found)
    }

    fn solve_whole(&mut self, terms: &Terms, tape: &Tape, steps: &mut Steps) -> Option<Found> {
        let tactics = ["fpa2bv", "simplify", "propagate-values", "ackermannize_bv", "qfbv"];
        let solver = match Translation::needs_floats(tape) && !Translation::needs_arrays(terms, tape) {
            true => tactics.iter().fold(Tactic::new("simplify"), |all, step| all.and_then(&Tactic::new(step))).solver(),
            false => Solver::new(),
        };
        let conditions: Vec<Bool> =
            tape.root_terms().rev().map(|root| self.translation.condition(terms, root)).collect();
        for condition in self.translation.table_contents(terms, tape).iter().chain(&conditions) {
            solver.assert(condition);
        }
        self.check(terms, tape, &solver, steps, u32::MAX)
    }

    fn check(&mut self, terms: &Terms, tape: &Tape, solver: &Solver, steps: &mut Steps, most: u32) -> Option<Found> {
        steps.check(solver, most, |model| {
            let value = |variable| model.eval(&self.translation.bits(terms, variable), true)?.as_u64();
            tape.variable_terms().map(value).collect()
        })
    }
}
