//! One thread's share of a run: it takes a stack, runs it depth first for a turn, and gives it back.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::confirm::confirm;
use super::order::{Demand, Order};
use super::pool::{Finding, Pool, Stop, Task};
use super::{Needs, Plan, Runner, Shard, Watchdog};
use crate::interp::{Executable, Interpreter, check_growth};
use crate::machine::State;
use crate::merge::Merger;
use crate::outcome::{Ending, Fault, Gap, Reason};
use crate::record::Recorder;
use crate::solver::{Limits, Model};
use crate::term::Terms;
use crate::{inputs, world};

/// The instructions that a state runs before the worker looks up.
const FUEL: u64 = 1 << 14;
/// For the seed of `rand` that a fault needs, in evaluated operators. That is about a quarter of a million seeds.
const SEED_WORK: usize = 100_000_000;
const MOST_FINDINGS: usize = 512;

/// What the threads of a run have in common.
pub struct Run {
    pub executable: Arc<Executable>,
    pub plan: Plan,
    pub watchdog: Arc<Watchdog>,
    pub needs: Needs,
    pub recorder: Recorder,
    pub pool: Pool,
}

pub struct Worker<'a> {
    pub run: &'a Run,
    number: usize,
    pub runner: Runner<'a>,
    interpreter: Interpreter<'a>,
    order: Order,
    merger: Merger,
    findings: Vec<Finding>,
    paths: u64,
    /// Of its earlier turns.
    work: u64,
    /// In the top of the tree, which every shard meets, paths are dealt out in turn. This is the
    /// worker's own shard, and the one that got the last path.
    pub dealer: Option<(Shard, u32)>,
}

impl<'a> Worker<'a> {
    pub fn new(run: &'a Run, terms: &'a Terms, number: usize) -> Self {
        let Run { executable, plan, watchdog, pool, .. } = run;
        let limits = Limits { stop: pool.stopped.clone(), ..watchdog.bound(&plan.solver) };
        let runner = Runner { executable, terms, limits };
        let random = fastrand::Rng::with_seed(plan.random_seed.wrapping_add(number as u64));
        let order = Order { search: plan.search, guide: plan.guide.clone(), random };
        let (interpreter, (merger, findings)) = (Interpreter::new(executable, runner.machine()), Default::default());
        Worker { run, number, runner, interpreter, order, merger, findings, paths: 0, work: 0, dealer: None }
    }

    pub fn take_turn(&mut self, task: &mut Task, length: u64) {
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
            let machine = &self.interpreter.machine;
            if self
                .run
                .plan
                .solver
                .max_work
                .is_some_and(|limit| self.work + machine.log.work() + machine.solver.statistics().work > limit)
            {
                pool.stop(Stop::Done);
            }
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
        let idle = std::mem::replace(&mut self.interpreter.machine.state, state);
        let outcome = self.interpreter.run(FUEL);
        let (branch, machine) = (self.interpreter.forked_at, &mut self.interpreter.machine);
        match (outcome.and_then(|()| if branch.is_none() { check_growth(machine) } else { Ok(()) }), branch) {
            (Ok(()), Some(branch)) if self.run.plan.merge && Merger::is_worth_trying(machine, branch) => {
                self.merger.converge(&mut self.interpreter, branch);
                task.stack.append(&mut self.merger.released);
                for (state, ending) in std::mem::take(&mut self.merger.ended) {
                    self.interpreter.machine.state = state;
                    self.settle(*ending, task);
                }
            }
            (Ok(()), _) => {
                task.stack.append(&mut machine.forks);
                return task.stack.push(std::mem::replace(&mut machine.state, idle));
            }
            (Err(ending), _) => {
                task.stack.append(&mut machine.forks);
                self.settle(*ending, task);
            }
        }
        self.interpreter.machine.state = idle;
    }

    /// Accounts for the machine's state, which has ended.
    fn settle(&mut self, mut ending: Ending, task: &mut Task) {
        let machine = &mut self.interpreter.machine;
        machine.excuse(&mut ending);
        match &ending {
            Ending::Excluded => return,
            Ending::Gap(gap) => drop(machine.log.gaps.insert(gap.clone())),
            _ => {}
        }
        if !self.count_path() {
            return;
        }
        let new_fault = match &ending {
            Ending::Fault(fault) if task.reported.iter().all(|&key| key != fault.key()) => Some(fault),
            _ => None,
        };
        let (Run { needs, recorder, .. }, machine) = (self.run, &mut self.interpreter.machine);
        let is_kept = needs.kept.includes(&ending);
        if !is_kept && needs.listing.is_none() && new_fault.is_none() {
            return;
        }
        world::settle_seeds(machine, if new_fault.is_some() { SEED_WORK } else { SEED_WORK >> 6 });
        let model = match &ending {
            Ending::Fault(fault) => {
                let preferences = [fault.preferences.clone(), inputs::small_input_preferences(machine)].concat();
                machine.solver.preferred_model(machine.terms, &machine.state.path, &preferences)
            }
            _ => machine.solver.model(machine.terms, &machine.state.path),
        };
        if is_kept {
            self.findings.push(Finding::Path(Box::new((State::clone(&machine.state), ending.clone(), model.clone()))));
        }
        if let Some(list) = &needs.listing {
            self.findings.push(Finding::Listing(list(recorder.record(machine, &ending, &model))));
        }
        if let Some(fault) = new_fault {
            self.report(fault, &model, task);
        }
    }

    /// False for a path of another shard, or one past the limit.
    fn count_path(&mut self) -> bool {
        if let Some((shard, dealt)) = &mut self.dealer {
            *dealt = *dealt % shard.count + 1;
            if *dealt != shard.index {
                return false;
            }
        }
        let (pool, machine) = (&self.run.pool, &mut self.interpreter.machine);
        if self.run.plan.max_paths.is_some_and(|limit| pool.paths.fetch_add(1, Ordering::Relaxed) >= limit) {
            machine.log.gaps.insert(Gap { site: machine.site(), reason: Reason::Paths });
            pool.stop(Stop::Early(Reason::Paths));
            return false;
        }
        self.paths += 1;
        true
    }

    fn report(&mut self, fault: &Fault, model: &Model, task: &mut Task) {
        let Some(confirmed) = confirm(&self.runner, &self.interpreter.machine, fault, model) else {
            let reason = if self.is_stopped() { Reason::Interrupted } else { Reason::Unconfirmed(fault.kind) };
            self.interpreter.machine.log.gaps.insert(Gap { site: fault.site, reason });
            return;
        };
        task.reported.push(fault.key());
        self.findings.push(Finding::Fault(Box::new(confirmed)));
        if self.run.plan.stops_at_fault {
            self.run.pool.stop(Stop::Done);
        }
    }

    pub fn end_turn(&mut self, mut task: Task, turns: u64, busy: Duration) {
        let (pool, machine) = (&self.run.pool, &mut self.interpreter.machine);
        if let Some(reason) = self.run.watchdog.spent() {
            pool.stop(Stop::Early(reason));
        }
        let demand = Demand {
            waiting: pool.lock().waiting.len(),
            turns,
            is_hungry: pool.is_hungry.load(Ordering::Relaxed),
            is_short_of_memory: pool.is_short_of_memory.load(Ordering::Relaxed),
        };
        let pieces = self.order.cut(std::mem::take(&mut task.stack), demand);
        let mut shared = pool.lock();
        if shared.is_reported {
            return;
        }
        let mut log = std::mem::take(&mut machine.log);
        self.work += log.work();
        // A query or a confirmation that the end of the run cut off says nothing about the program.
        let blame = |gap: Gap| match (&shared.stop, &gap.reason) {
            (Some(Stop::Early(reason)), Reason::Solver | Reason::Interrupted) => {
                Some(Gap { reason: reason.clone(), ..gap })
            }
            (Some(Stop::Done), Reason::Solver | Reason::Interrupted) => None,
            _ => Some(gap),
        };
        log.gaps = log.gaps.into_iter().filter_map(blame).collect();
        shared.tally.paths += std::mem::take(&mut self.paths);
        shared.tally.busy += busy;
        shared.tally.log.absorb(log);
        shared.tally.faults.extend(task.reported.iter());
        shared.statistics.insert(self.number, (machine.solver.statistics().clone(), self.merger.outcomes.clone()));
        shared.timeline.append(task.segment, &mut self.findings);
        pool.give_back(shared, task, pieces);
    }
}
