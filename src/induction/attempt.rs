//! One attempt at a proof, from one unfolding and guesses of one reach.

use super::candidates::{Level, guess};
use super::clauses::{Hazard, Role, System};
use super::houdini::{Inference, Invariants, Prover};
use super::query::{Fact, Query};
use super::termination::Termination;
use super::witness::Confirmed;
use crate::effort::Work;
use crate::explore::Runner;
use crate::machine::Goal;
use crate::outcome::{FaultKind, Gap};
use crate::solver::Solver;

const MOST_WITNESSES: usize = 6;

pub struct Attempt<'a> {
    /// Runs the inputs that may show a fault.
    pub runner: Runner<'a>,
    pub solver: &'a mut Solver,
    pub confirmed: &'a mut Vec<Confirmed>,
    pub stops_at_fault: bool,
}

pub fn is_known(confirmed: &[Confirmed], hazard: &Hazard) -> bool {
    hazard.fault.is_some_and(|key| key.0 != FaultKind::Difference && confirmed.iter().any(|(known, _)| *known == key))
}

/// Whether a proof must show that the program ends. Two functions are compared only as far as both go.
fn must_end(runner: &Runner) -> bool {
    let settings = &runner.executable.image.settings;
    !settings.checks.accepts_hangs && settings.goal == Goal::Faults
}

pub fn add_fault(confirmed: &mut Vec<Confirmed>, found: Option<Confirmed>) {
    let new = found.filter(|(key, _)| confirmed.iter().all(|(known, _)| known != key));
    confirmed.extend(new);
}

impl Attempt<'_> {
    /// Lets the solver do so much more work, within the runner's own limit.
    pub fn allow(&mut self, work: Work) {
        self.solver.limits_mut().total_work =
            self.runner.terms.work().saturating_add(work).min(self.runner.limits.total_work);
    }

    /// Looks for a fault in the first round of each loop, where no invariant is needed.
    pub fn try_first_rounds(&mut self, system: &System) {
        let Attempt { runner, solver, confirmed, stops_at_fault } = self;
        let terms = runner.terms;
        let mut prover = Prover { terms, system, solver, breaches: Vec::new() };
        let mut at_entry = vec![Vec::new(); system.predicates.len()];
        for clause in system
            .clauses
            .iter()
            .filter(|clause| clause.is_entry() && system.predicates[clause.predicate].role != Role::Return)
        {
            let fact = |&(variable, value)| Fact { holds: terms.eq(variable, value), defines: Some((variable, value)) };
            at_entry[clause.predicate] = clause.binding.scalars.iter().map(fact).collect();
        }
        for hazard in system.hazards.iter().filter(|hazard| hazard.fault.is_some()).take(4 * MOST_WITNESSES) {
            if *stops_at_fault && !confirmed.is_empty() || prover.solver.limits().are_spent(terms) {
                return;
            }
            if !is_known(confirmed, hazard) && !prover.rules_out(&at_entry, hazard) {
                let Query { conditions, .. } = Query::new(terms, system, &at_entry, &hazard.premises, &[]);
                add_fault(confirmed, prover.try_inputs(runner, &hazard.premises, &conditions, &hazard.state));
            }
        }
    }

    /// Invariants that rule out every hazard but the faults that are known.
    pub fn prove(&mut self, system: &System, level: Level) -> Option<Invariants> {
        let Attempt { runner, solver, confirmed, stops_at_fault } = self;
        let terms = runner.terms;
        let is_over =
            |confirmed: &[Confirmed]| *stops_at_fault && !confirmed.is_empty() || runner.limits.are_spent(terms);
        if is_over(confirmed) {
            return None;
        }
        let mut prover = Prover { terms, system, solver, breaches: Vec::new() };
        let is_needless = system.hazards.is_empty() && !must_end(runner);
        let guesses = |predicate| if is_needless { Vec::new() } else { guess(terms, system, predicate, level) };
        let invariants = prover.infer(&mut Inference::new(
            terms,
            system,
            (0..system.predicates.len()).map(guesses).collect(),
            false,
        ))?;
        let mut open = Vec::new();
        for hazard in &system.hazards {
            if is_known(confirmed, hazard) || prover.rules_out(&invariants, hazard) {
                continue;
            }
            // Without the count of rounds, a model says little about the inputs.
            if level < Level::Rounds && !system.predicates.is_empty()
                || is_over(confirmed)
                || open.len() >= MOST_WITNESSES
            {
                return None;
            }
            let Query { conditions, .. } = Query::new(terms, system, &invariants, &hazard.premises, &[]);
            add_fault(confirmed, prover.try_inputs(runner, &hazard.premises, &conditions, &hazard.state));
            open.extend((!is_known(confirmed, hazard)).then_some(hazard));
        }
        for breach in std::mem::take(&mut prover.breaches).into_iter().rev().take(MOST_WITNESSES) {
            if open.iter().all(|hazard| is_known(confirmed, hazard)) || is_over(confirmed) {
                break;
            }
            let clause = &system.clauses[breach.clause];
            let conditions = [vec![terms.not(breach.goal)], breach.conditions].concat();
            add_fault(confirmed, prover.try_inputs(runner, &clause.premises, &conditions, &clause.state));
        }
        open.iter().all(|hazard| is_known(confirmed, hazard)).then_some(invariants)
    }

    /// Shows that the program ends, and leaves out the facts that the whole proof can do without. Gives what it could not show.
    pub fn finish(&mut self, system: &System, invariants: &mut Invariants, work: Work) -> Vec<Gap> {
        let settings = &self.runner.executable.image.settings;
        self.allow(work / 2);
        Prover { terms: self.runner.terms, system, solver: self.solver, breaches: Vec::new() }.drop_implied(invariants);
        self.allow(2 * work);
        let mut prover = Prover { terms: self.runner.terms, system, solver: self.solver, breaches: Vec::new() };
        let mut termination = Termination { prover: &mut prover, invariants, needs: Vec::new() };
        let gaps = if must_end(&self.runner) { termination.gaps(settings.limits.stack_size) } else { Vec::new() };
        let needs = termination.needs;
        self.allow(work / 2);
        let hazards =
            Vec::from_iter(system.hazards.iter().filter(|hazard| !is_known(self.confirmed, hazard)).chain(&needs));
        Prover { terms: self.runner.terms, system, solver: self.solver, breaches: Vec::new() }
            .shorten(invariants, &hazards);
        gaps
    }
}
