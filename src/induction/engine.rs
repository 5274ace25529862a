//! The engine that proves. Each turn is one attempt, and one that runs out of work is made again later with more.
//! The unfoldings and the solver's answers are kept, so that it then goes on from where it was.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use super::any_size::{self, Built, Outcome};
use super::attempt::{Attempt, add_fault};
use super::candidates::Level;
use super::clauses::System;
use super::houdini::Invariants;
use super::unfolding::{Strategy, Unfolding};
use super::witness::{self, Confirmed};
use super::wording;
use crate::context::Context;
use crate::effort::{SECOND, Work};
use crate::equiv::Pairing;
use crate::explore::Runner;
use crate::inputs::Scope;
use crate::interp::{Executable, Interpreter};
use crate::machine::{Checks, Goal, Image, Log, Models, PathLimits, Recording, Settings, Source};
use crate::outcome::{Assumption, Footprints, Gap, Reason, Witness};
use crate::record::{self, Invariant};
use crate::solver::{Limits, Solver};
use crate::term::Terms;

/// No attempt is made again with more work than this.
const MOST_WORK: Work = 5 * SECOND;
/// A graph has many queries, and few that the quick layers leave are worth waiting for.
const GRAPH_QUERY: Work = SECOND / 25;
/// An attempt that can be taken up again is made in turns of at most this much.
const MOST_SLICE: Work = 2 * SECOND;
/// An attempt has four times the work of the one before, and has room for four queries that get no answer.
const GROWTH: Work = 4;
const PLAIN: Strategy = Strategy { rounds: 12, peeled: 0, laps: [1, 1] };
const MANY_ROUNDS: u32 = 1100;
const LAPS: [[u32; 2]; 7] = [[1, 1], [2, 1], [1, 2], [4, 1], [1, 4], [3, 1], [1, 3]];

/// That there is no fault but those that are known.
#[derive(Clone)]
pub struct Proof {
    /// The loops and the recursions that were not shown to end. Each has its place in the source already, since the
    /// prover numbers the instructions in its own way.
    pub gaps: Vec<record::Gap>,
    pub invariants: Vec<Invariant>,
    pub assumptions: BTreeSet<Assumption>,
    pub footprints: Footprints,
    pub paths: u64,
}

#[derive(Clone, Copy)]
struct Step {
    /// `None` for a graph, whose inputs have any size.
    strategy: Option<Strategy>,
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
    /// The same as the first, but with inputs of any size.
    any_size: Arc<Executable>,
    has_sequence: bool,
    graph: Option<Built>,
    stops_at_fault: bool,
    first_work: Work,
    steps: VecDeque<Step>,
    unfoldings: Vec<Unfolded>,
    /// The inputs of the faults that other engines have found, and how many of them have been run here.
    known: (Vec<Witness>, usize),
    confirmed: Vec<Confirmed>,
    pub proof: Option<Proof>,
    /// The lengths of input at which a fault may first be possible.
    pub aims: Vec<u64>,
}

/// What to try, likeliest first. Only a graph has sequences and sizes, and only a tree has two functions.
fn attempts(goal: &Goal, scope: Scope) -> Vec<(Option<Strategy>, Level)> {
    use Level::{Arrays, Phases, Rounds, Variables};
    if *goal == Goal::Endings {
        return LAPS
            .into_iter()
            .flat_map(|laps| [Arrays, Rounds].map(|level| (Some(Strategy { laps, ..PLAIN }), level)))
            .collect();
    }
    let mut all = vec![
        (Some(PLAIN), Variables),
        (Some(PLAIN), Arrays),
        (Some(PLAIN), Rounds),
        (None, Variables),
        (Some(Strategy { rounds: MANY_ROUNDS, ..PLAIN }), Rounds),
        (Some(PLAIN), Phases),
        (Some(Strategy { peeled: 2, ..PLAIN }), Rounds),
        (None, Arrays),
        (None, Phases),
    ];
    all.retain(|(strategy, _)| strategy.is_none() || scope == Scope::default());
    all
}

impl Step {
    /// With more work, unless it has had the most.
    fn again(self) -> Option<Step> {
        Some(Step { work: GROWTH * self.work, ..self }).filter(|step| step.work <= MOST_WORK)
    }
}

impl Proof {
    fn new(
        image: &Image,
        terms: &Terms,
        system: &System,
        facts: &Invariants,
        log: &Log,
        paths: u64,
        gaps: Vec<Gap>,
    ) -> Proof {
        let invariants = wording::invariants(image, terms, system, facts);
        let gaps = gaps.iter().map(|gap| record::Gap::new(image, gap)).collect();
        Proof { gaps, invariants, assumptions: log.assumptions.clone(), footprints: log.footprints.clone(), paths }
    }
}

impl Induction {
    /// Each attempt first gets `work`.
    pub fn new(
        context: &Context,
        settings: &Settings,
        models: &Models,
        scope: Scope,
        stops_at_fault: bool,
        work: Work,
    ) -> Induction {
        let confirming = Settings {
            record: Recording { locals: true, output: settings.goal != Goal::Faults, ..Recording::default() },
            limits: PathLimits { max_decisions: usize::MAX, ..settings.limits },
            ..settings.clone()
        };
        let checks = Checks { settles_garbage: false, ..settings.checks.clone() };
        let unfolded = Settings { goal: Goal::Faults, checks, ..confirming.clone() };
        let steps = attempts(&settings.goal, scope).into_iter().map(|(strategy, level)| Step { strategy, level, work });
        Induction {
            any_size: any_size::executable(context, unfolded.clone(), models),
            has_sequence: scope.calls.is_some(),
            graph: None,
            aims: Vec::new(),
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

    /// Whether its next attempt is one that it has not made before, or is the first on a graph that it has built.
    pub fn is_fresh(&self) -> bool {
        self.steps.front().is_some_and(|step| {
            step.work == self.first_work
                || self.graph.is_some() && (step.strategy, step.level) == (None, Level::Variables)
        })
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
        match step.strategy {
            Some(strategy) => self.advance_tree(step, strategy, terms, limits, solver),
            None => self.advance_graph(step, terms, limits, solver),
        }
        if self.proof.as_ref().is_some_and(|proof| proof.gaps.is_empty())
            || self.stops_at_fault && !self.confirmed.is_empty()
        {
            self.steps.clear();
        }
    }

    /// Takes the steps of a tree, or those of the graph, out of the queue.
    fn take_steps(&mut self, of_tree: bool) -> VecDeque<Step> {
        let (taken, rest) = self.steps.drain(..).partition(|step| step.strategy.is_some() == of_tree);
        self.steps = rest;
        taken
    }

    fn advance_tree(&mut self, step: Step, strategy: Strategy, terms: &Terms, limits: Limits, solver: &mut Solver) {
        let is_first = self.unfoldings.is_empty();
        if strategy.rounds == MANY_ROUNDS && self.unfoldings.iter().all(|unfolded| !unfolded.wants_rounds) {
            return;
        }
        if self.unfoldings.iter().all(|unfolded| unfolded.strategy != strategy) {
            let unfolded = self.unfold(
                strategy,
                terms,
                Limits { total_work: limits.total_work.min(terms.work() + step.work), ..limits.clone() },
            );
            let gaps = &unfolded.log.gaps;
            if gaps.iter().any(|gap| !matches!(gap.reason, Reason::Solver | Reason::Interrupted)) {
                return self.steps.clear();
            }
            if unfolded.log.assumptions.iter().any(|assumption| assumption.bound().is_some()) {
                self.take_steps(true);
                return;
            }
            if !gaps.is_empty() {
                // What was too hard for one unfolding is so for all.
                let harder = [step].into_iter().chain(self.take_steps(true)).filter_map(Step::again);
                return self.steps.extend(harder);
            }
            if unfolded.system.is_none() && terms.work() + (GROWTH - 1) * step.work > limits.total_work {
                return self.steps.extend(step.again());
            }
            self.unfoldings.push(unfolded);
        }
        if self.attempt(step, is_first, terms, limits, solver) {
            self.steps.extend(step.again());
        }
    }

    fn advance_graph(&mut self, step: Step, terms: &Terms, limits: Limits, solver: &mut Solver) {
        if self.graph.is_none() {
            let limits = Limits { total_work: limits.total_work.min(terms.work() + step.work), ..limits.clone() };
            match any_size::build(&Runner { executable: &self.any_size, terms, limits }, self.has_sequence) {
                Ok(built) => self.graph = Some(built),
                Err(needs_work) => {
                    let harder = [step].into_iter().chain(self.take_steps(false)).filter_map(Step::again);
                    return self.steps.extend(harder.filter(|_| needs_work));
                }
            }
        }
        let runner = Runner { executable: &self.confirming, terms, limits };
        confirm_known(&runner, &mut self.known, &mut self.confirmed);
        let built = self.graph.as_mut().expect("it was just built");
        let mut attempt =
            Attempt { runner, solver, confirmed: &mut self.confirmed, stops_at_fault: self.stops_at_fault };
        attempt.solver.limits_mut().query_work =
            attempt.runner.limits.query_work.min(GRAPH_QUERY * (1 + step.level as Work));
        attempt.allow(step.work);
        match built.prove(&mut attempt, step.level) {
            Outcome::Proved(mut facts) => {
                let gaps = attempt.finish(&built.system, &mut facts, step.work);
                if !gaps.is_empty() && attempt.solver.has_given_up() {
                    self.steps.extend(step.again());
                }
                self.proof =
                    Some(Proof::new(&self.any_size.image, terms, &built.system, &facts, &built.log, built.paths, gaps));
            }
            // It goes on from where it was, so it keeps its place in the queue.
            Outcome::Unfinished => {
                self.steps.push_front(Step { work: MOST_SLICE.min(2 * step.work).max(step.work), ..step })
            }
            Outcome::Failed(aims) => self.aims.extend(aims),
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
        let unfolded = self.unfoldings.iter().find(|unfolded| Some(unfolded.strategy) == step.strategy);
        let Some(Unfolded { system: Some(system), log, paths, .. }) = unfolded else { return false };
        if step.level == Level::Arrays
            && !compares
            && system.predicates.iter().all(|predicate| predicate.arrays.is_empty())
        {
            return false;
        }
        let runner = Runner { executable: &self.confirming, terms, limits };
        confirm_known(&runner, &mut self.known, &mut self.confirmed);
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
        let gaps = attempt.finish(system, &mut facts, step.work);
        let needs_work = !gaps.is_empty() && attempt.solver.has_given_up();
        self.proof = Some(Proof::new(&self.unfolded.image, terms, system, &facts, log, *paths, gaps));
        needs_work
    }
}

/// Runs the inputs of the faults that other engines have found since the last time.
fn confirm_known(runner: &Runner, (known, tried): &mut (Vec<Witness>, usize), confirmed: &mut Vec<Confirmed>) {
    for inputs in &known[std::mem::replace(tried, known.len())..] {
        add_fault(confirmed, witness::run(runner, Source::Given(inputs), u64::MAX, |_| true));
    }
}
