//! The ways in which one stage of a run may explore: in view of the observer, on trial, or on given inputs.

use std::sync::Arc;
use std::time::Duration;

use fixedbitset::FixedBitSet;

use super::options::{MAX_BRANCHES, Options};
use super::relay::Relay;
use crate::explore::{Explored, Observer, Plan, Runner, Watchdog, explore, safe_threads, show};
use crate::inputs::InputRules;
use crate::interp::Executable;
use crate::machine::{Image, Recording};
use crate::outcome::{Reason, Witness};
use crate::record::{Gap, Report};
use crate::solver::Limits;
use crate::term::Terms;

/// In the units of [`Limits::max_work`].
pub const TRIAL_WORK: u64 = 400_000;
/// The effort of each query in a trial is bounded by a count, so this is never what ends one.
const QUERY_TIME: Duration = Duration::from_secs(60);

/// With its watchdogs, a pause takes the address space of so many workers.
const THREADS: usize = 4;

/// Most runs that end at all have ended by now.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Stages<'a> {
    /// It has the user's own settings.
    pub base: &'a Arc<Executable>,
    pub options: &'a Options,
    pub plan: Plan,
    pub watchdog: Arc<Watchdog>,
    pub observer: Relay<'a>,
}

/// A run that no observer has heard of.
pub struct Trial {
    pub executable: Arc<Executable>,
    pub found: Explored,
    /// Whether its work sufficed for all paths.
    pub is_whole: bool,
}

impl<'a> Stages<'a> {
    pub fn image(&self) -> &'a Image {
        &self.base.image
    }

    pub fn nothing_found(&self) -> Explored {
        Explored { report: Report::of(self.image().entry()), ..Explored::default() }
    }

    /// Whether paths must be dealt out, counted, steered or drawn across the whole run.
    pub fn needs_one_tree(&self) -> bool {
        self.plan.shard.is_some()
            || self.plan.max_paths.is_some()
            || !self.plan.seeds.is_empty()
            || self.options.is_one_tree
    }

    /// Whether paths may be taken in any order and left out, with no listing the worse for it.
    pub fn may_pause(&self) -> bool {
        self.plan.merge
            && self.observer.needs().listing.is_none()
            && !self.needs_one_tree()
            && safe_threads() >= THREADS
    }

    /// How long exploring goes on before its first pause.
    pub fn patience(&self) -> Duration {
        self.watchdog.left().map_or(PATIENCE, |left| PATIENCE.min(left / 10))
    }

    pub fn explore_base(&mut self) -> Explored {
        explore(self.base, self.plan.clone(), &self.watchdog, &mut self.observer)
    }

    /// Explores a part of the inputs, and adds the marks that it covers.
    pub fn explore(
        &mut self,
        inputs: InputRules,
        plan: Plan,
        watchdog: &Arc<Watchdog>,
        covered: &mut FixedBitSet,
    ) -> Explored {
        let settings = self.image().settings.clone().with_room(inputs);
        let executable = self.options.executable(&self.image().program, settings);
        let found = explore(&executable, plan, watchdog, &mut self.observer);
        executable.image.covered().for_each(|mark| covered.grow_and_insert(mark as usize));
        self.observer.end(&executable.image, false);
        self.observer.carry_over();
        found
    }

    /// Each round has half of the time that is left, so that one which cannot finish starves no other.
    pub fn explore_in_rounds(&mut self, rounds: Vec<InputRules>, covered: &mut FixedBitSet) -> Explored {
        let (mut total, count) = (self.nothing_found(), rounds.len());
        for (round, inputs) in (1..).zip(rounds) {
            let watchdog = self.watchdog.part(|left| if round == count { left } else { left / 2 });
            total.absorb(self.explore(inputs, self.plan.clone(), &watchdog, covered));
            if total.cut_by.as_ref().is_some_and(|reason| *reason != Reason::Time) {
                break;
            }
        }
        total
    }

    /// One thread and a count of work, so that the same paths are picked each time.
    pub fn bounded_plan(&self, max_work: u64) -> Plan {
        let solver = Limits {
            query_time: QUERY_TIME,
            hurried: true,
            max_work: Some(max_work),
            z3_only: false,
            ..self.plan.solver.clone()
        };
        Plan { jobs: 1, merge: true, solver, ..Plan::default() }
    }

    /// Nothing that it finds depends on how the run is shown.
    pub fn try_out(&self, inputs: InputRules, plan: Plan, watchdog: &Arc<Watchdog>) -> Trial {
        let (mut settings, max_work) = (self.image().settings.clone().with_room(inputs), plan.solver.max_work);
        settings.record = Recording { output: settings.record.output, ..Recording::default() };
        settings.limits.max_decisions = MAX_BRANCHES;
        let executable = self.options.executable(&self.image().program, settings);
        let found = explore(&executable, plan, watchdog, &mut ());
        Trial { is_whole: found.cut_by.is_none() && max_work.is_none_or(|most| found.work <= most), executable, found }
    }

    /// Takes from a trial its cost, its faults, and a gap if the watchdog stopped it.
    pub fn adopt(&mut self, trial: &Explored, total: &mut Explored) {
        let mut taken = self.nothing_found();
        taken.report.stats.cost.clone_from(&trial.report.stats.cost);
        for fault in
            trial.report.faults.iter().filter(|fault| !total.report.faults.iter().any(|known| known.is_same(fault)))
        {
            // Running it again gives this path all that the others get, such as a reproducer.
            let shown = self.show(&fault.inputs).faults.pop().filter(|again| again.is_same(fault));
            let trace = shown.map(|again| again.trace).unwrap_or_default();
            taken
                .report
                .add_fault(crate::record::Fault { trace, ..fault.clone() })
                .into_iter()
                .for_each(|new| self.observer.fault(new));
            taken.report.paths += 1;
        }
        taken.cut_by = trial.cut_by.clone().filter(|reason| *reason != Reason::Paths);
        if let Some(reason) = &taken.cut_by {
            taken.report.add_gap(Gap::at_entry(self.image(), reason.clone()));
            taken.report.is_cut_short = true;
        }
        total.absorb(taken);
    }

    /// Runs the inputs, and tells the observer of their path.
    pub fn show(&mut self, inputs: &Witness) -> Report {
        let (terms, limits) = (&Terms::new(self.image().arena.clone()), self.watchdog.bound_outputs(&self.plan.solver));
        show(&Runner { executable: self.base, terms, limits }, inputs, &mut self.observer, &self.watchdog)
    }

    /// As [`Stages::show`], and also tells of a fault.
    pub fn follow(&mut self, inputs: &Witness) -> Report {
        let report = self.show(inputs);
        report.faults.iter().for_each(|fault| self.observer.fault(fault));
        report
    }
}
