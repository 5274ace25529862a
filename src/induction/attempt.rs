//! One attempt at a proof: a few ways to unfold, each with guesses of growing reach.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::candidates::{Level, guess};
use super::clauses::{Hazard, Role, System};
use super::houdini::{Invariants, Prover};
use super::query::{Fact, Query};
use super::unfolding::{Strategy, Unfolding};
use super::witness::{self, Confirmed};
use super::wording;
use crate::equiv::Pairing;
use crate::explore::{Runner, Watchdog};
use crate::interp::{Executable, Interpreter};
use crate::machine::Log;
use crate::outcome::{Assumption, FaultKind, Footprints, Witness};
use crate::record::{self, Invariant};
use crate::solver::{Limits, Solver};
use crate::term::Terms;

const QUERY_TIME: Duration = Duration::from_millis(500);
/// So many queries can time out within an attempt.
const LEAST_QUERIES: u32 = 20;
/// Shortening a proof may take this long, or as long as finding it.
const SHORTENING_TIME: Duration = Duration::from_millis(300);
const MOST_WITNESSES: usize = 6;
const PLAIN: Strategy = Strategy { rounds: 12, peeled: 0, laps: [1, 1] };
const MANY_ROUNDS: u32 = 1100;
const LAPS: [[u32; 2]; 7] = [[1, 1], [2, 1], [1, 2], [4, 1], [1, 4], [3, 1], [1, 3]];

#[derive(Default)]
pub struct Attempt {
    /// Each was met by a concrete run.
    pub faults: Vec<record::Fault>,
    pub proof: Option<Proof>,
}

/// That there is no fault but those that are known.
#[derive(Clone)]
pub struct Proof {
    pub invariants: Vec<Invariant>,
    pub assumptions: BTreeSet<Assumption>,
    pub footprints: Footprints,
    pub paths: u64,
}

struct Search<'a> {
    /// Runs the inputs that may show a fault.
    runner: Runner<'a>,
    watchdog: &'a Watchdog,
    confirmed: Vec<Confirmed>,
    stops_at_fault: bool,
    started: Instant,
}

/// What to try, likeliest first.
fn schedule(compares: bool) -> Vec<(Strategy, Level)> {
    use Level::*;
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

/// `unfolded` keeps its locals, and seeks faults alone. `confirming` is the same, but with the run's goal.
/// `known` are the inputs of the faults that have been found.
pub fn attempt(
    [unfolded, confirming]: [&Arc<Executable>; 2],
    known: &[Witness],
    stops_at_fault: bool,
    limits: &Limits,
    watchdog: &Watchdog,
) -> Attempt {
    let share = watchdog.left().map_or(QUERY_TIME, |left| QUERY_TIME.min(left / LEAST_QUERIES));
    let limits = watchdog.bound(&Limits { query_time: limits.query_time.min(share), ..limits.clone() });
    let terms = &Terms::new(unfolded.image.arena.clone());
    let runner = Runner { executable: confirming, terms, limits: limits.clone() };
    let confirmed = known.iter().filter_map(|inputs| witness::run(&runner, inputs, u64::MAX, |_| true)).collect();
    let mut search = Search { runner, watchdog, confirmed, stops_at_fault, started: Instant::now() };
    let second = confirming.image.settings.find_room::<Pairing>().map(|pairing| pairing.second);
    let unfold = |strategy| {
        let machine = Runner { executable: unfolded, terms, limits: limits.clone() }.machine();
        let mut unfolding = Unfolding::new(Interpreter::new(unfolded, machine), second, strategy);
        // A program that can only hang, or whose assumptions contradict each other, should not pass in silence.
        let is_whole = unfolding.unfold().is_ok()
            && unfolding.interpreter.machine.log.gaps.is_empty()
            && (unfolding.makes_progress
                || unfolded.image.settings.checks.accepts_hangs
                || unfolding.system.hazards.iter().any(|own| own.fault.is_some()));
        (strategy, is_whole, unfolding)
    };
    let (mut unfoldings, mut proof) = (Vec::<(Strategy, bool, Unfolding)>::new(), None);
    for (step, (strategy, level)) in schedule(second.is_some()).into_iter().enumerate() {
        let is_futile = strategy.rounds == MANY_ROUNDS && unfoldings.iter().all(|own| !own.2.wants_rounds);
        // A condition that was too hard for one unfolding is so for all.
        let is_hard = unfoldings.iter().any(|own| !own.2.interpreter.machine.log.gaps.is_empty());
        if search.is_over() || is_futile || is_hard {
            continue;
        }
        if unfoldings.iter().all(|own| own.0 != strategy) {
            unfoldings.push(unfold(strategy));
        }
        let Some((_, true, unfolding)) = unfoldings.iter().find(|own| own.0 == strategy) else { continue };
        if step > 0
            && level == Level::Arrays
            && unfolding.system.predicates.iter().all(|own| own.arrays.is_empty())
            && second.is_none()
        {
            continue;
        }
        if step == 0 {
            search.try_first_rounds(&unfolding.system);
        }
        if let Some(facts) = search.prove(&unfolding.system, level) {
            let invariants = wording::invariants(&unfolded.image, terms, &unfolding.system, &facts);
            let Log { assumptions, footprints, .. } = &unfolding.interpreter.machine.log;
            let (assumptions, footprints) = (assumptions.clone(), footprints.clone());
            proof = Some(Proof { invariants, assumptions, footprints, paths: unfolding.paths });
            break;
        }
    }
    Attempt { faults: search.confirmed.into_iter().map(|own| own.1).collect(), proof }
}

impl Search<'_> {
    fn is_over(&self) -> bool {
        self.watchdog.spent().is_some() || self.stops_at_fault && !self.confirmed.is_empty()
    }

    fn is_known(&self, hazard: &Hazard) -> bool {
        hazard.fault.is_some_and(|key| key.0 != FaultKind::Difference && self.confirmed.iter().any(|own| own.0 == key))
    }

    fn add(&mut self, found: Option<Confirmed>) {
        self.confirmed.extend(Vec::from_iter(found.filter(|new| self.confirmed.iter().all(|old| old.0 != new.0))));
    }

    /// Looks for a fault in the first round of each loop, where no invariant is needed.
    fn try_first_rounds(&mut self, system: &System) {
        let watchdog = self.watchdog.part(|left| left / 4);
        let (terms, solver) = (self.runner.terms, &mut Solver::new(watchdog.bound(&self.runner.limits)));
        let (mut prover, mut at_entry) =
            (Prover { terms, system, solver, breaches: Vec::new() }, vec![Vec::new(); system.predicates.len()]);
        for clause in system
            .clauses
            .iter()
            .filter(|clause| clause.is_entry() && system.predicates[clause.predicate].role != Role::Return)
        {
            let fact = |&(variable, value)| Fact { holds: terms.eq(variable, value), defines: Some((variable, value)) };
            at_entry[clause.predicate] = clause.binding.scalars.iter().map(fact).collect();
        }
        for hazard in system.hazards.iter().filter(|hazard| hazard.fault.is_some()).take(4 * MOST_WITNESSES) {
            if !self.is_over() && !self.is_known(hazard) && !prover.rules_out(&at_entry, hazard) {
                let Query { conditions, .. } = Query::new(terms, system, &at_entry, &hazard.premises, &[]);
                self.add(prover.try_inputs(&self.runner, &hazard.premises, &conditions, &hazard.state));
            }
        }
    }

    fn prove(&mut self, system: &System, level: Level) -> Option<Invariants> {
        if self.is_over() {
            return None;
        }
        // Guesses that are too hard must leave time for others.
        let watchdog = self.watchdog.part(|left| left / 2);
        let (terms, solver) = (self.runner.terms, &mut Solver::new(watchdog.bound(&self.runner.limits)));
        let mut prover = Prover { terms, system, solver, breaches: Vec::new() };
        let levels = if system.hazards.is_empty() { None } else { Some(level) };
        let candidates = (0..system.predicates.len())
            .map(|own| levels.map_or_else(Vec::new, |level| guess(terms, system, own, level)));
        let mut invariants = prover.infer(candidates.collect())?;
        let mut open = Vec::new();
        for hazard in &system.hazards {
            if self.is_known(hazard) || prover.rules_out(&invariants, hazard) {
                continue;
            }
            // Without the count of rounds, a model says little about the inputs.
            if level < Level::Rounds && !system.predicates.is_empty() || self.is_over() || open.len() >= MOST_WITNESSES
            {
                return None;
            }
            let Query { conditions, .. } = Query::new(terms, system, &invariants, &hazard.premises, &[]);
            let found = prover.try_inputs(&self.runner, &hazard.premises, &conditions, &hazard.state);
            self.add(found);
            open.extend((!self.is_known(hazard)).then_some(hazard));
        }
        for breach in std::mem::take(&mut prover.breaches).into_iter().rev().take(MOST_WITNESSES) {
            if open.iter().all(|hazard| self.is_known(hazard)) || self.is_over() {
                break;
            }
            let (clause, conditions) =
                (&system.clauses[breach.clause], [vec![terms.not(breach.goal)], breach.conditions]);
            let found = prover.try_inputs(&self.runner, &clause.premises, &conditions.concat(), &clause.state);
            self.add(found);
        }
        open.iter().all(|hazard| self.is_known(hazard)).then_some(())?;
        let watchdog = self.watchdog.part(|left| left.min(SHORTENING_TIME.max(self.started.elapsed())));
        let solver = &mut Solver::new(watchdog.bound(&self.runner.limits));
        let hazards = Vec::from_iter(system.hazards.iter().filter(|hazard| !self.is_known(hazard)));
        Prover { solver, ..prover }.shorten(&mut invariants, &hazards);
        Some(invariants)
    }
}
