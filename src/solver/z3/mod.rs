//! The last layer, and the only importer of Z3. No context exists until a query gets this far.
//!
//! A check is ended by limits and never by an interrupt, after which Z3 can answer wrongly.

mod integers;
mod translate;

use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use z3::ast::Bool;
use z3::{Model, Params, SatResult, Solver, Tactic};

use super::layer::Found;
use super::limits::Timer;
use crate::term::{Bounds, Op, Tape, TapeStep, Term, Terms};
use integers::Integers;
use translate::Translation;

/// Work allowed to the incremental solver, which is quick on easy queries and poor on hard ones.
const INCREMENTAL_WORK: u32 = 100_000;
const MOST_TRANSLATIONS: usize = 1 << 17;
/// A query with more steps of logic on bits than this is better left to circuits.
const MOST_OPAQUE: usize = 3;
const MOST_INTEGERS: usize = 1500;
const INTEGER_TIME: Duration = Duration::from_secs(2);
const GRACE: Duration = Duration::from_millis(200);
const STACK_BYTES: usize = 16 << 20;
/// Z3 overruns its time limit on terms much larger than this.
pub const MOST_NODES: usize = 60_000;

pub fn version() -> String {
    z3::full_version().trim_start_matches("Z3 ").to_owned()
}

#[derive(Default)]
pub struct Session {
    translation: Translation,
    /// A solver, and the constraint asserted in each of its scopes.
    incremental: Option<(Solver, Vec<Term>)>,
}

pub fn solve_in_new_context(terms: &Terms, tape: &Tape, timer: &Timer) -> Option<Found> {
    // The crate keeps its handles from leaving a context by asking for a closure that is `Sync`.
    let (arena, timer) = (terms.arena().clone(), Mutex::new(timer.clone()));
    let solve = move || Session::default().solve_whole(&Terms::new(arena), tape, &timer.into_inner().ok()?);
    (tape.steps.len() <= MOST_NODES).then(|| z3::with_z3_config(&z3::Config::new(), solve))?
}

/// On some products Z3 heeds neither of its limits. So each query has a thread that can be left behind,
/// after which `is_stuck` turns the layer off. The thread's own context keeps history out of the answer.
pub fn solve_over_integers(
    tape: &Tape,
    bounds: &[Bounds],
    work: u32,
    timer: &Timer,
    is_stuck: &mut bool,
) -> Option<Found> {
    let is_logic = |step: &&TapeStep| {
        let is_variable = |at: u32| !tape.steps[at as usize].term.is_constant();
        let joins_bits = matches!(step.op, Op::And | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr);
        matches!(step.op, Op::Lookup(_)) || joins_bits && step.width > 1 && is_variable(step.operands[1])
    };
    if *is_stuck || tape.steps.len() > MOST_INTEGERS || tape.steps.iter().filter(is_logic).count() > MOST_OPAQUE {
        return None;
    }
    let (left, tape, bounds) = (timer.left()?.min(INTEGER_TIME), tape.clone(), bounds.to_vec());
    let solve = move || {
        let (integers, solver) = (Integers::new(&tape, &bounds), Tactic::new("smt").solver());
        integers.facts.iter().for_each(|fact| solver.assert(fact));
        check(&solver, left, work, |model| {
            tape.variables.iter().map(|&at| model.eval(&integers.bits(&tape, at), true)?.as_u64()).collect()
        })
    };
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().stack_size(STACK_BYTES).spawn(move || drop(sender.send(solve()))).ok()?;
    let answer = receiver.recv_timeout(left + GRACE);
    *is_stuck = answer.is_err();
    answer.ok()?
}

fn check(solver: &Solver, left: Duration, work: u32, read: impl FnOnce(Model) -> Option<Vec<u64>>) -> Option<Found> {
    let mut params = Params::new();
    params.set_u32("timeout", left.as_millis().clamp(1, u128::from(u32::MAX - 1)) as u32);
    params.set_u32("rlimit", work);
    params.set_bool("ctrl_c", false);
    solver.set_params(&params);
    match solver.check() {
        SatResult::Unsat => Some(Found::Contradiction),
        SatResult::Unknown => None,
        SatResult::Sat => read(solver.get_model()?).map(Found::Model),
    }
}

impl Session {
    pub fn solve(&mut self, terms: &Terms, tape: &Tape, timer: &Timer) -> Option<Found> {
        if self.translation.len() > MOST_TRANSLATIONS {
            *self = Session::default();
        }
        // An incremental solver accepts floats, but is very slow on them.
        let plain = !Translation::needs_floats(tape) && !Translation::needs_arrays(terms, tape);
        let quick = plain.then(|| self.solve_incrementally(terms, tape, timer)).flatten();
        quick.or_else(|| self.solve_whole(terms, tape, timer))
    }

    fn solve_incrementally(&mut self, terms: &Terms, tape: &Tape, timer: &Timer) -> Option<Found> {
        let (solver, mut asserted) = self.incremental.take().unwrap_or_else(|| (Solver::new(), Vec::new()));
        let shared = asserted.iter().zip(tape.root_terms().rev()).take_while(|(old, new)| *old == new).count();
        solver.pop((asserted.len() - shared) as u32);
        asserted.truncate(shared);
        for root in tape.root_terms().rev().skip(shared) {
            solver.push();
            solver.assert(self.translation.condition(terms, root));
            asserted.push(root);
        }
        let found = self.check(terms, tape, &solver, timer, INCREMENTAL_WORK)?;
        self.incremental = Some((solver, asserted));
        Some(found)
    }

    fn solve_whole(&mut self, terms: &Terms, tape: &Tape, timer: &Timer) -> Option<Found> {
        let steps = ["fpa2bv", "simplify", "propagate-values", "ackermannize_bv", "qfbv"];
        let solver = match Translation::needs_floats(tape) && !Translation::needs_arrays(terms, tape) {
            true => steps.iter().fold(Tactic::new("simplify"), |all, step| all.and_then(&Tactic::new(step))).solver(),
            false => Solver::new(),
        };
        let conditions: Vec<Bool> =
            tape.root_terms().rev().map(|root| self.translation.condition(terms, root)).collect();
        for condition in self.translation.table_contents(terms, tape).iter().chain(&conditions) {
            solver.assert(condition);
        }
        self.check(terms, tape, &solver, timer, 0)
    }

    fn check(&mut self, terms: &Terms, tape: &Tape, solver: &Solver, timer: &Timer, work: u32) -> Option<Found> {
        check(solver, timer.left()?, work, |model| {
            let value = |variable| model.eval(&self.translation.bits(terms, variable), true)?.as_u64();
            tape.variable_terms().map(value).collect()
        })
    }
}
