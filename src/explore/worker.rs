//! One thread's share of a run: it takes a stack, runs it depth first for a turn, and gives it back.

use std::sync::atomic::Ordering;
use std::time::Instant;

use super::order::{Demand, Order};
use super::pool::{Stop, Tally, Task};
use super::shard::Dealer;
use super::{Finding, Run, Stack, confirm, seed};
use crate::interp::Cohort;
use crate::machine::{Assumption, Ending, Fault, Gap, Machine, Reason, State};
use crate::solver::Model;
use crate::term::Terms;

/// The instructions that a state runs before the worker looks up.
const FUEL: u64 = 1 << 14;
/// Turns are counted in advances. They start short, to reach all of the program early.
const FIRST_TURN: u64 = 256;
const LONGEST_TURN: u64 = 1 << 15;
const MOST_FINDINGS: usize = 512;

pub struct Worker<'a, T> {
    pub run: &'a Run<T>,
    number: usize,
    pub machine: Machine<'a>,
    order: Order,
    cohort: Cohort,
    findings: Vec<Finding<T>>,
    tally: Tally,
    pub dealer: Option<Dealer>,
}

impl<'a, T> Worker<'a, T> {
    pub fn new(run: &'a Run<T>, terms: &'a Terms, number: usize) -> Self {
        let plan = &run.plan;
        let mut machine = Machine::new(&run.image, terms, run.limits.clone());
        machine.given = plan.given.as_ref();
        let random = fastrand::Rng::with_seed(plan.random_seed.wrapping_add(number as u64));
        let order = Order { search: plan.search, guide: plan.guide.clone(), random };
        let (cohort, findings, tally) = Default::default();
        Worker { run, number, machine, order, cohort, findings, tally, dealer: None }
    }

    pub fn work(mut self) {
        let mut turns = 0;
        while let Some(mut task) = self.run.pool.take(turns) {
            let started = Instant::now();
            let is_first = turns == 0 && !self.run.has_begun.swap(true, Ordering::Relaxed);
            match self.run.plan.shard {
                Some(shard) if is_first => shard.deal(&mut self, &mut task),
                _ if is_first && !self.run.plan.seeds.is_empty() => seed::follow(&mut self, &mut task),
                _ => self.take_turn(&mut task, LONGEST_TURN.min(FIRST_TURN << (turns / 16).min(16))),
            }
            self.tally.busy += started.elapsed();
            self.end_turn(task, turns);
            turns += 1;
        }
    }

    fn take_turn(&mut self, task: &mut Task, length: u64) {
        let pool = &self.run.pool;
        let (epoch, faults) = (pool.epoch.load(Ordering::Relaxed), task.reported.len());
        let ends_at_fork = self.order.ranks_states() && !pool.is_short_of_memory.load(Ordering::Relaxed);
        let mut inherited = if self.run.plan.jobs > 1 && !ends_at_fork { task.stack.len() } else { 0 };
        for _ in 0..length {
            let Some(mut state) = task.stack.pop() else { break };
            if task.stack.len() < inherited {
                inherited = task.stack.len();
                state.unshare_roots();
            }
            self.advance(state, task);
            let can_share = task.stack.len() > 1 && (ends_at_fork || pool.is_hungry.load(Ordering::Relaxed));
            // A fault is handed in at once, in case the next query never returns.
            let has_news = self.findings.len() >= MOST_FINDINGS || task.reported.len() > faults;
            if can_share || has_news || self.is_stopped() || pool.epoch.load(Ordering::Relaxed) != epoch {
                break;
            }
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.run.pool.stopped.load(Ordering::Relaxed)
    }

    /// Runs a state until it forks, ends or has used its fuel. What is left goes on the stack.
    #[inline]
    pub fn advance(&mut self, mut state: Box<State>, task: &mut Task) {
        state.discovered = false;
        let (machine, stack): (_, &mut Stack) = (&mut self.machine, &mut task.stack);
        let idle = std::mem::replace(&mut machine.state, state);
        let outcome = match machine.run(FUEL) {
            Ok(()) if machine.forked_at.is_none() => machine.check_growth(),
            outcome => outcome,
        };
        match (outcome, machine.forked_at) {
            (Ok(()), Some(branch)) if machine.is_mergeable(branch) => {
                machine.converge(branch, &mut self.cohort);
                stack.append(&mut self.cohort.released);
                for (state, ending) in std::mem::take(&mut self.cohort.ended) {
                    self.machine.state = state;
                    self.settle(*ending, task);
                }
                self.machine.state = idle;
            }
            (Ok(()), _) => {
                stack.append(&mut machine.forks);
                stack.push(std::mem::replace(&mut machine.state, idle));
            }
            (Err(ending), _) => {
                stack.append(&mut machine.forks);
                self.settle(*ending, task);
                self.machine.state = idle;
            }
        }
    }

    /// Accounts for the machine's state, which has ended.
    fn settle(&mut self, mut ending: Ending, task: &mut Task) {
        match &ending {
            Ending::Excluded => return,
            Ending::Gap(gap) => drop(self.machine.gaps.insert(gap.clone())),
            Ending::Fault(fault) if !self.machine.settings().checks(fault.kind) => {
                self.machine.assumptions.insert(Assumption::Allowed(fault.kind));
                ending = Ending::Halt;
            }
            _ => {}
        }
        if self.dealer.as_mut().is_some_and(|dealer| !dealer.keeps_next()) || !self.count_path() {
            return;
        }
        let new_fault = match &ending {
            Ending::Fault(fault) if task.reported.iter().all(|&key| key != (fault.kind, fault.site)) => Some(fault),
            _ => None,
        };
        if self.run.visitor.is_none() && new_fault.is_none() {
            return;
        }
        let model = self.model(&ending);
        if let Some(visitor) = &self.run.visitor {
            self.findings.push(Finding::Path(visitor(&mut self.machine, &ending, &model)));
        }
        if let Some(fault) = new_fault {
            self.report(fault, &model, task);
        }
    }

    /// False for a path past the limit.
    fn count_path(&mut self) -> bool {
        let pool = &self.run.pool;
        if self.run.plan.max_paths.is_some_and(|limit| pool.paths.fetch_add(1, Ordering::Relaxed) >= limit) {
            self.tally.gaps.insert(Gap { site: self.machine.site(), reason: Reason::Paths });
            pool.stop(Stop::Early(Reason::Paths));
            return false;
        }
        self.tally.paths += 1;
        true
    }

    fn model(&mut self, ending: &Ending) -> Model {
        let machine = &mut self.machine;
        match ending {
            Ending::Fault(fault) => {
                let preferences = [fault.preferences.clone(), machine.small_input_preferences()].concat();
                machine.solver.preferred_model(machine.terms, &machine.state.path, &preferences)
            }
            _ => machine.solver.model(machine.terms, &machine.state.path),
        }
    }

    fn report(&mut self, fault: &Fault, model: &Model, task: &mut Task) {
        let Some(confirmed) = confirm::confirm(&self.machine, model) else {
            self.tally.gaps.insert(Gap { site: fault.site, reason: Reason::Unconfirmed(fault.kind) });
            return;
        };
        task.reported.push((fault.kind, fault.site));
        self.tally.faults.insert((fault.kind, fault.site));
        self.findings.push(Finding::Fault(Box::new(confirmed)));
        if self.run.plan.stops_at_fault {
            self.run.pool.stop(Stop::Found);
        }
    }

    fn end_turn(&mut self, mut task: Task, turns: u64) {
        let pool = &self.run.pool;
        if self.run.limits.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            pool.stop(Stop::Early(Reason::Time));
        }
        let demand = Demand {
            waiting: pool.lock().waiting.len(),
            turns,
            is_hungry: pool.is_hungry.load(Ordering::Relaxed),
            is_short_of_memory: pool.is_short_of_memory.load(Ordering::Relaxed),
        };
        let pieces = self.order.cut(&self.machine, std::mem::take(&mut task.stack), demand);
        let mut shared = pool.lock();
        if shared.is_reported {
            return;
        }
        let mut own = std::mem::take(&mut self.tally);
        for mut gap in std::mem::take(&mut self.machine.gaps) {
            // A query that the end of the run cut off says nothing about the solver.
            match (&shared.stop, &gap.reason) {
                (Some(Stop::Early(reason)), Reason::Solver) => gap.reason = reason.clone(),
                (Some(Stop::Found), Reason::Solver) => continue,
                _ => {}
            }
            own.gaps.insert(gap);
        }
        let total = &mut shared.tally;
        total.paths += own.paths;
        total.instructions += std::mem::take(&mut self.machine.executed);
        total.busy += own.busy;
        total.gaps.extend(own.gaps);
        total.faults.extend(own.faults);
        total.assumptions.extend(std::mem::take(&mut self.machine.assumptions));
        shared.statistics.insert(self.number, self.machine.solver.statistics().clone());
        shared.timeline.append(task.segment, &mut self.findings);
        pool.give_back(shared, task, pieces);
    }
}
