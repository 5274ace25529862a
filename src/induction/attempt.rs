//! One attempt at a proof: a few ways to unfold, each with guesses of growing reach.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::candidates::{Level, guess};
use super::clauses::{Hazard, Role, System};
use super::houdini::{Invariants, Prover};
use super::query::{Fact, Query};
use super::unfold::{Strategy, Unfolding};
use super::witness::{self, Confirmed};
use super::wording;
use crate::explore::{Runner, Watchdog};
use crate::interp::{Executable, Interpreter};
use crate::machine::{Assumption, FaultKind, Footprints, Goal, Log, Witness};
use crate::record::{self, Invariant};
use crate::solver::{Limits, Solver};
use crate::term::Terms;

const QUERY_TIME: Duration = Duration::from_millis(500);
/// Shortening a proof may take this long, or twice as long as finding it.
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

/// `unfolded` keeps its locals, and seeks faults alone. `confirming` is the same, but with the run's goal.
/// `known` are the inputs of the faults that have been found.
pub fn attempt(
    [unfolded, confirming]: [&Arc<Executable>; 2],
    known: &[Witness],
    stops_at_fault: bool,
    limits: &Limits,
    watchdog: &Watchdog,
) -> Attempt {
    let limits = watchdog.bound(&Limits { query_time: limits.query_time.min(QUERY_TIME), ..limits.clone() });
    let terms = &Terms::new(unfolded.image.arena.clone());
    let runner = Runner { executable: confirming, terms, limits: limits.clone() };
    let confirmed = known.iter().filter_map(|inputs| witness::run(&runner, inputs, u64::MAX)).collect();
    let mut search = Search { runner, watchdog, confirmed, stops_at_fault, started: Instant::now() };
    let second = if let Goal::Difference(second) = confirming.image.settings.goal { Some(second) } else { None };
    let unfold = |strategy| {
        let machine = Runner { executable: unfolded, terms, limits: limits.clone() }.machine();
        let mut unfolding = Unfolding::new(Interpreter::new(unfolded, machine), second, strategy);
        // With no path at all, the assumptions contradict each other, which exploring will say.
        let is_whole = unfolding.unfold().is_ok() && unfolding.paths + unfolding.system.hazards.len() as u64 > 0;
        (is_whole, unfolding)
    };
    let mut unfoldings: Vec<(bool, Unfolding)> = Vec::new();
    let strategies = match second {
        Some(_) => Vec::from(LAPS.map(|laps| Strategy { laps, ..PLAIN })),
        None => vec![PLAIN, Strategy { rounds: MANY_ROUNDS, ..PLAIN }, Strategy { peeled: 2, ..PLAIN }],
    };
    let order: &[(usize, Level)] = match second {
        Some(_) => &Vec::from_iter((0..LAPS.len()).flat_map(|at| [(at, Level::Variables), (at, Level::Rounds)])),
        None => {
            &[(0, Level::Variables), (0, Level::Rounds), (1, Level::Rounds), (0, Level::Phases), (2, Level::Rounds)]
        }
    };
    let mut proof = None;
    for &(at, level) in order {
        if search.is_over() {
            break;
        }
        if at == unfoldings.len() {
            let is_futile = second.is_none() && at == 1 && !unfoldings[0].1.wants_rounds;
            let strategy = strategies[at];
            unfoldings.push(if is_futile {
                (false, Unfolding::new(Interpreter::new(unfolded, search.runner.machine()), second, strategy))
            } else {
                unfold(strategy)
            });
        }
        if std::env::var("QD").is_ok() {
            let u = &unfoldings[at];
            eprintln!(
                "{:?} strategy {at} {level:?} whole={} blocks={} preds={} clauses={} hazards={} gaps={:?}",
                search.started.elapsed(),
                u.0,
                u.1.blocks,
                u.1.system.predicates.len(),
                u.1.system.clauses.len(),
                u.1.system.hazards.len(),
                u.1.interpreter.machine.log.gaps
            );
        } // DEBUG
        let (true, unfolding) = &unfoldings[at] else { continue };
        if (at, level) == order[0] {
            search.try_first_rounds(&unfolding.system);
        }
        if let Some(facts) = search.prove(&unfolding.system, level) {
            let invariants = wording::invariants(&unfolded.image, terms, &unfolding.system, &facts);
            let Log { assumptions, footprints, .. } = &unfolding.interpreter.machine.log;
            proof = Some(Proof {
                invariants,
                assumptions: assumptions.clone(),
                footprints: footprints.clone(),
                paths: unfolding.paths,
            });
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
        if std::env::var("QD").is_ok() {
            eprintln!("{:?} inferred {:?}", self.started.elapsed(), prover.solver.statistics().layers);
            if std::env::var("QD").unwrap() == "2" {
                for i in wording::invariants(&self.runner.executable.image, terms, system, &invariants) {
                    eprintln!("  {} {}: {}", i.kind, i.location.place(), i.holds.join("; "));
                }
            }
        } // DEBUG
        let mut open = Vec::new();
        for hazard in &system.hazards {
            if self.is_known(hazard) || prover.rules_out(&invariants, hazard) {
                continue;
            }
            if std::env::var("QD").is_ok() {
                eprintln!(
                    "{:?} open {:?} {}",
                    self.started.elapsed(),
                    hazard.fault,
                    record::Location::new(
                        &self.runner.executable.image,
                        hazard.state.site(&self.runner.executable.image)
                    )
                    .place()
                );
            } // DEBUG
            // Without the count of rounds, a model says little about the inputs.
            if level == Level::Variables && !system.predicates.is_empty()
                || self.is_over()
                || open.len() >= MOST_WITNESSES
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
