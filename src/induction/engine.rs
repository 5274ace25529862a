//! The engine that proves. Each turn is one attempt, and one that runs out of work is made again later with more.
//! The unfoldings and the solver's answers are kept, so that it then goes on from where it was.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use super::attempt::{Attempt, add_fault};
use super::candidates::Level;
use super::clauses::System;
use super::unfolding::{Strategy, Unfolding};
use super::witness::{self, Confirmed};
use super::wording;
use crate::context::Context;
use crate::effort::{SECOND, Work};
use crate::equiv::Pairing;
use crate::explore::Runner;
use crate::interp::{Executable, Interpreter};
use crate::machine::{Checks, Goal, Log, Models, PathLimits, Recording, Settings};
use crate::outcome::{Assumption, Footprints, Reason, Witness};
use crate::record::{self, Invariant};
use crate::solver::{Limits, Solver};
use crate::term::Terms;

/// No attempt is made again with more work than this.
const MOST_WORK: Work = 5 * SECOND;
/// An attempt has four times the work of the one before, and has room for four queries that get no answer.
const GROWTH: Work = 4;
const PLAIN: Strategy = Strategy { rounds: 12, peeled: 0, laps: [1, 1] };
const MANY_ROUNDS: u32 = 1100;
const LAPS: [[u32; 2]; 7] = [[1, 1], [2, 1], [1, 2], [4, 1], [1, 4], [3, 1], [1, 3]];

/// That there is no fault but those that are known.
pub struct Proof {
    pub invariants: Vec<Invariant>,
    pub assumptions: BTreeSet<Assumption>,
    pub footprints: Footprints,
    pub paths: u64,
}

#[derive(Clone, Copy)]
struct Step {
    strategy: Strategy,
    level: Level,
    work: Work,
}

/// What is kept of an unfolding.
struct Unfolded {
    strategy: Strategy,
    /// `None` if it gave up.
    system: Option<System>,
    wants_rounds: bool,
    log: Log,
    paths: u64,
}

pub struct Induction {
    /// It keeps its locals, and seeks faults alone.
    unfolded: Arc<Executable>,
    /// The same, but with the run's goal.
    confirming: Arc<Executable>,
    stops_at_fault: bool,
    first_work: Work,
    steps: VecDeque<Step>,
    unfoldings: Vec<Unfolded>,
    /// The inputs of the faults that other engines have found, and how many of them have been run here.
    known: (Vec<Witness>, usize),
    confirmed: Vec<Confirmed>,
    pub proof: Option<Proof>,
}

/// What to try, likeliest first.
fn attempts(compares: bool) -> Vec<(Strategy, Level)> {
    use Level::{Arrays, Phases, Rounds, Variables};
    match compares {
        true => LAPS
            .into_iter()
            .flat_map(|laps| [Arrays, Rounds].map(|level| (Strategy { laps, ..PLAIN }, level)))
            .collect(),
        false => vec![
            (PLAIN, Variables),
            (PLAIN, Arrays),
            (PLAIN, Rounds),
            (Strategy { rounds: MANY_ROUNDS, ..PLAIN }, Rounds),
            (PLAIN, Phases),
            (Strategy { peeled: 2, ..PLAIN }, Rounds),
        ],
    }
}

impl Induction {
    /// Each attempt first gets `work`.
    pub fn new(context: &Context, settings: &Settings, models: &Models, stops_at_fault: bool, work: Work) -> Induction {
        let confirming = Settings {
            record: Recording { locals: true, output: settings.goal != Goal::Faults, ..Recording::default() },
            limits: PathLimits { max_decisions: usize::MAX, ..settings.limits },
            ..settings.clone()
        };
        let checks = Checks { settles_garbage: false, ..settings.checks.clone() };
        let unfolded = Settings { goal: Goal::Faults, checks, ..confirming.clone() };
        let steps = attempts(settings.goal == Goal::Endings).into_iter().map(|(strategy, level)| Step {
            strategy,
            level,
            work,
        });
        Induction {
            unfolded: context.executable(unfolded, models),
            confirming: context.executable(confirming, models),
            stops_at_fault,
            first_work: work,
            steps: steps.collect(),
            unfoldings: Vec::new(),
            known: (Vec::new(), 0),
            confirmed: Vec::new(),
            proof: None,
        }
    }

    pub fn is_over(&self) -> bool {
        self.steps.is_empty()
    }

    /// Whether its next attempt is one that it has not made before.
    pub fn is_fresh(&self) -> bool {
        self.steps.front().is_some_and(|step| step.work == self.first_work)
    }

    /// A proof may leave out these faults, which the run has found so far.
    pub fn hear_of(&mut self, faults: &[record::Fault]) {
        self.known.0 = faults.iter().map(|fault| fault.inputs.clone()).collect();
    }

    /// Each was met by a concrete run.
    pub fn faults(&self) -> impl Iterator<Item = &record::Fault> {
        self.confirmed.iter().map(|(_, fault)| fault)
    }

    fn second(&self) -> Option<u32> {
        self.confirming.image.settings.find_room::<Pairing>().map(|pairing| pairing.second)
    }

    /// Makes the next attempt. The solver is the turn's own.
    pub fn advance(&mut self, terms: &Terms, solver: &mut Solver) {
        let Some(step) = self.steps.pop_front() else { return };
        // A witness may need a long run, so the turn as a whole gets more than its queries do.
        let limits = Limits {
            query_work: solver.limits().query_work.min(step.work / GROWTH),
            total_work: solver.limits().total_work.min(terms.work() + GROWTH * step.work),
            ..solver.limits().clone()
        };
        solver.limits_mut().query_work = limits.query_work;
        let again = |step: Step| Some(Step { work: GROWTH * step.work, ..step }).filter(|step| step.work <= MOST_WORK);
        let is_first = self.unfoldings.is_empty();
        if step.strategy.rounds == MANY_ROUNDS && self.unfoldings.iter().all(|unfolded| !unfolded.wants_rounds) {
            return;
        }
        if self.unfoldings.iter().all(|unfolded| unfolded.strategy != step.strategy) {
            let unfolded = self.unfold(
                step.strategy,
                terms,
                Limits { total_work: limits.total_work.min(terms.work() + step.work), ..limits.clone() },
            );
            let gaps = &unfolded.log.gaps;
            if gaps.iter().any(|gap| !matches!(gap.reason, Reason::Solver | Reason::Interrupted)) {
                return self.steps.clear();
            }
            if !gaps.is_empty() {
                // What was too hard for one unfolding is so for all.
                return self.steps = [step].into_iter().chain(self.steps.drain(..)).filter_map(again).collect();
            }
            if unfolded.system.is_none() && terms.work() + (GROWTH - 1) * step.work > limits.total_work {
                return self.steps.extend(again(step));
            }
            self.unfoldings.push(unfolded);
        }
        if self.attempt(step, is_first, terms, limits, solver) {
            self.steps.extend(again(step));
        }
        if self.proof.is_some() || self.stops_at_fault && !self.confirmed.is_empty() {
            self.steps.clear();
        }
    }

    fn unfold(&self, strategy: Strategy, terms: &Terms, limits: Limits) -> Unfolded {
        let machine = Runner { executable: &self.unfolded, terms, limits }.machine();
        let mut unfolding = Unfolding::new(Interpreter::new(&self.unfolded, machine), self.second(), strategy);
        // A program that can only hang, or whose assumptions contradict each other, should not pass in silence.
        let is_whole = unfolding.unfold().is_ok()
            && unfolding.interpreter.machine.log.gaps.is_empty()
            && (unfolding.makes_progress
                || self.unfolded.image.settings.checks.accepts_hangs
                || unfolding.system.hazards.iter().any(|hazard| hazard.fault.is_some()));
        let Unfolding { system, wants_rounds, paths, interpreter, .. } = unfolding;
        Unfolded { strategy, system: is_whole.then_some(system), wants_rounds, log: interpreter.machine.log, paths }
    }

    /// Says whether more work might have made it succeed.
    fn attempt(&mut self, step: Step, is_first: bool, terms: &Terms, limits: Limits, solver: &mut Solver) -> bool {
        let compares = self.second().is_some();
        let unfolded = self.unfoldings.iter().find(|unfolded| unfolded.strategy == step.strategy);
        let Some(Unfolded { system: Some(system), log, paths, .. }) = unfolded else { return false };
        if step.level == Level::Arrays
            && !compares
            && system.predicates.iter().all(|predicate| predicate.arrays.is_empty())
        {
            return false;
        }
        let runner = Runner { executable: &self.confirming, terms, limits };
        let (known, tried) = &mut self.known;
        for inputs in &known[std::mem::replace(tried, known.len())..] {
            add_fault(&mut self.confirmed, witness::run(&runner, inputs, u64::MAX, |_| true));
        }
        let mut attempt =
            Attempt { runner, solver, confirmed: &mut self.confirmed, stops_at_fault: self.stops_at_fault };
        if is_first {
            attempt.allow(step.work / 2);
            attempt.try_first_rounds(system);
        }
        attempt.allow(step.work);
        let Some(mut facts) = attempt.prove(system, step.level) else {
            return attempt.solver.has_given_up() || attempt.solver.limits().are_spent(terms);
        };
        attempt.allow(step.work / 2);
        attempt.shorten(system, &mut facts);
        self.proof = Some(Proof {
            invariants: wording::invariants(&self.unfolded.image, terms, system, &facts),
            assumptions: log.assumptions.clone(),
            footprints: log.footprints.clone(),
            paths: *paths,
        });
        false
    }
}
