//! Advances the states of one turn, and accounts for those that end.

use std::sync::Arc;

use indexmap::IndexMap;

use super::confirm::{confirm, needs_untested_failure};
use super::fixing::Fixed;
use super::seen::Seen;
use super::{Brief, Finding, Kept, Piece, Runner, Shard, fixing};
use crate::effort::{Work, cost};
use crate::interp::{Interpreter, check_growth};
use crate::machine::{Goal, Machine, State};
use crate::memory::Site;
use crate::merge::Merger;
use crate::outcome::{Assumption, Ending, Fault, FaultKind, Gap, Reason};
use crate::solver::{Limits, Model};
use crate::term::Term;
use crate::threads::{self, Backtrack};
use crate::{inputs, world};

/// The instructions that a state runs before the worker looks up.
const FUEL: u64 = 1 << 14;
/// An assumption may soon narrow an input that has too many values, so it is looked at this often.
const MOST_VAIN_LOOKS: u32 = 32;

/// Why a whole search ends while it has paths left.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Halt {
    /// One more path than the plan allows has ended.
    Paths,
    /// It was to stop at its first fault.
    Fault,
    /// It was to fix all inputs, and they have too many values.
    Values,
}

pub struct Worker<'a> {
    brief: &'a Brief,
    /// For concrete runs, which are not cut short by the turn's limit on work.
    pub runner: Runner<'a>,
    pub interpreter: Interpreter<'a>,
    pub merger: Merger,
    pub findings: Vec<Finding>,
    pub faults: Vec<(FaultKind, Site)>,
    pub backtracks: IndexMap<(usize, Vec<usize>), Backtrack>,
    pub paths: u64,
    pub longest_path: usize,
    seen: Option<Seen>,
    faulty_paths: u64,
    pub values: i64,
    vain_looks: u32,
    paths_left: Option<u64>,
    pub halt: Option<Halt>,
    /// In the top of the tree, which every shard meets, paths are dealt out in turn. This is the
    /// worker's own shard, and the one that got the last path.
    pub dealer: Option<(Shard, u32)>,
}

impl<'a> Worker<'a> {
    pub fn new(brief: &'a Brief, runner: &Runner<'a>, mut machine: Machine<'a>, paths_left: Option<u64>) -> Self {
        machine.search = Some(Arc::new(()));
        let (Brief { plan, needs, .. }, settings) = (brief, machine.settings());
        // The others count or show each path, or look at how it came about.
        let drops_states = needs.kept != Kept::All
            && needs.listing.is_none()
            && paths_left.is_none()
            && plan.guide.is_none()
            && !plan.fixes_inputs
            && !settings.watches
            && settings.goal == Goal::Faults
            && settings.limits.unroll.is_none()
            && !inputs::rules_of(&machine).is_test;
        Worker {
            seen: drops_states.then(Seen::default),
            faulty_paths: 0,
            brief,
            runner: Runner { limits: Limits { total_work: Work::MAX, ..runner.limits.clone() }, ..*runner },
            interpreter: Interpreter::new(runner.executable, machine),
            merger: Merger::default(),
            findings: Vec::new(),
            faults: Vec::new(),
            backtracks: IndexMap::new(),
            paths: 0,
            longest_path: 0,
            values: 0,
            vain_looks: 0,
            paths_left,
            halt: None,
            dealer: None,
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.halt.is_some() || self.interpreter.machine.is_stopped()
    }

    /// Asks again the query that a piece was parked at, and keeps its state if that can go on.
    pub fn resume(&mut self, piece: &mut Piece) {
        let condition = std::mem::replace(&mut piece.condition, Term::TRUE);
        let Some(state) = piece.stack.pop_if(|_| condition != Term::TRUE) else { return };
        let machine = &mut self.interpreter.machine;
        let idle = std::mem::replace(&mut machine.state, state);
        machine.allow_forks();
        let earlier = machine.parking.parked.len();
        let outcome = machine.try_assume(condition).map_err(|ending| *ending);
        machine.parking.parked[earlier..].iter_mut().for_each(|again| again.condition = condition);
        let state = std::mem::replace(&mut machine.state, idle);
        match outcome {
            Ok(true) => piece.stack.push(state),
            Err(Ending::Gap(gap)) => drop(machine.log.gaps.insert(gap)),
            Ok(false) | Err(_) => {}
        }
    }

    /// Advances the piece's next state, unless its future is known. [`Worker::leave_piece`] must follow the last of these.
    #[inline]
    pub fn advance_unless_seen(&mut self, state: Box<State>, piece: &mut Piece) {
        let (Some(seen), machine) = (&mut self.seen, &mut self.interpreter.machine) else {
            return self.advance(state, piece);
        };
        let trouble = |worker: &Worker| {
            (worker.findings.len(), worker.interpreter.machine.parking.parked.len(), worker.faulty_paths)
        };
        match seen.visit(machine, &state, piece.stack.len(), self.paths) {
            Some(paths) => self.paths += paths,
            None => {
                let before = trouble(self);
                self.advance(state, piece);
                if trouble(self) != before || self.is_stopped() {
                    self.leave_piece();
                }
            }
        }
        let machine = &mut self.interpreter.machine;
        self.seen.iter_mut().for_each(|seen| seen.note_ends(machine, piece.stack.len(), self.paths));
    }

    pub fn leave_piece(&mut self) {
        self.seen.iter_mut().for_each(|seen| seen.abandon(&mut self.interpreter.machine));
    }

    /// Runs a state until it forks, ends or has used its fuel. What is left goes on the stack.
    #[inline]
    pub fn advance(&mut self, mut state: Box<State>, piece: &mut Piece) {
        if self.brief.plan.fixes_inputs {
            return self.enumerate(state, piece);
        }
        if !self.may_fix_inputs() {
            return self.run(state, piece, FUEL);
        }
        let machine = &mut self.interpreter.machine;
        std::mem::swap(&mut machine.state, &mut state);
        let fixed = fixing::fix_inputs(machine);
        std::mem::swap(&mut machine.state, &mut state);
        if let Some(states) = fixed {
            return piece.stack.extend(states);
        }
        let (toil, work, steps, waiting) =
            (state.toil, machine.terms.work(), machine.log.instructions, piece.stack.len());
        self.run(state, piece, FUEL);
        let machine = &self.interpreter.machine;
        fixing::charge(
            &mut piece.stack[waiting..],
            toil,
            machine.terms.work() - work,
            machine.log.instructions - steps,
        );
    }

    /// Advances a state whose inputs are all to be fixed.
    fn enumerate(&mut self, mut state: Box<State>, piece: &mut Piece) {
        let (machine, waiting) = (&mut self.interpreter.machine, piece.stack.len());
        self.values -= state.toil.values as i64;
        std::mem::swap(&mut machine.state, &mut state);
        let fixed = fixing::fix_new_inputs(machine);
        std::mem::swap(&mut machine.state, &mut state);
        match fixed {
            Fixed::Into(states) => piece.stack.extend(states),
            Fixed::Already if state.path.len() > 0 => self.run(state, piece, FUEL),
            // The sooner an input is met, the fewer terms there are to put its values into.
            Fixed::Already => self.run(state, piece, 1),
            Fixed::TooMany => {
                self.vain_looks += 1;
                self.halt = self.halt.or((self.vain_looks > MOST_VAIN_LOOKS).then_some(Halt::Values));
                self.run(state, piece, 1);
            }
        }
        self.values += piece.stack[waiting..].iter().map(|state| state.toil.values as i64).sum::<i64>();
    }

    /// Where paths may be joined, nobody counts on which ones there are. Shards must agree on the top of their tree.
    fn may_fix_inputs(&self) -> bool {
        self.brief.plan.merge && self.dealer.is_none() && self.interpreter.machine.settings().goal == Goal::Faults
    }

    #[inline]
    fn run(&mut self, mut state: Box<State>, piece: &mut Piece, fuel: u64) {
        state.discovered = false;
        self.longest_path = self.longest_path.max(state.path.len());
        let idle = std::mem::replace(&mut self.interpreter.machine.state, state);
        let outcome = self.interpreter.run(fuel);
        let branch = self.interpreter.forked_at;
        let machine = &mut self.interpreter.machine;
        match (outcome.and_then(|()| if branch.is_none() { check_growth(machine) } else { Ok(()) }), branch) {
            (Ok(()), Some(branch)) if self.brief.plan.merge && Merger::is_worth_trying(machine, branch) => {
                let may_fix = self.may_fix_inputs();
                self.merger.converge(&mut self.interpreter, branch, |machine, work| {
                    may_fix && fixing::would_pay(machine, work)
                });
                piece.stack.append(&mut self.merger.released);
                for (state, ending) in std::mem::take(&mut self.merger.ended) {
                    self.interpreter.machine.state = state;
                    self.settle(*ending, piece);
                }
            }
            (Ok(()), _) => {
                piece.stack.append(&mut machine.forks);
                return piece.stack.push(std::mem::replace(&mut machine.state, idle));
            }
            (Err(ending), _) => {
                piece.stack.append(&mut machine.forks);
                self.settle(*ending, piece);
            }
        }
        self.interpreter.machine.state = idle;
    }

    /// Accounts for the machine's state, which has ended.
    fn settle(&mut self, mut ending: Ending, piece: &mut Piece) {
        let machine = &mut self.interpreter.machine;
        for backtrack in threads::take_backtracks(machine) {
            match backtrack.is_own(machine) {
                true => piece.stack.extend(backtrack.claim()),
                false => drop(self.backtracks.entry(backtrack.key()).or_insert(backtrack)),
            }
        }
        machine.excuse(&mut ending);
        self.faulty_paths += u64::from(matches!(ending, Ending::Fault(_)));
        let is_doubtful = match &ending {
            Ending::Fault(fault) => piece.reported.iter().all(|&key| key != fault.key()),
            Ending::Gap(gap) => gap.reason == Reason::InputPointer,
            _ => false,
        };
        match &ending {
            Ending::Excluded => return,
            _ if is_doubtful && needs_untested_failure(&self.runner, machine, &ending) => {
                self.faulty_paths += 1;
                return machine.note(Assumption::UNTESTED_CALLS);
            }
            Ending::Gap(gap) => drop(machine.log.gaps.insert(gap.clone())),
            _ => {}
        }
        if !self.count_path() {
            return;
        }
        let new_fault = match &ending {
            Ending::Fault(fault) if piece.reported.iter().all(|&key| key != fault.key()) => Some(fault),
            _ => None,
        };
        let Brief { needs, recorder, .. } = self.brief;
        let machine = &mut self.interpreter.machine;
        let is_kept = needs.kept.includes(&ending);
        if !is_kept && needs.listing.is_none() && new_fault.is_none() {
            return;
        }
        world::settle_approximations(machine);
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
            machine.terms.spend(8 * cost::STATE + cost::GENERAL_STEP * machine.state.path.len() as Work);
            self.findings.push(Finding::Listing(list(recorder.record(machine, &ending, &model))));
        }
        if let Some(fault) = new_fault {
            self.report(fault, &model, piece);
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
        if self.paths_left.is_some_and(|left| self.paths >= left) {
            let machine = &mut self.interpreter.machine;
            machine.log.gaps.insert(Gap { site: machine.site(), reason: Reason::Paths });
            self.halt.get_or_insert(Halt::Paths);
            return false;
        }
        self.paths += 1;
        true
    }

    fn report(&mut self, fault: &Fault, model: &Model, piece: &mut Piece) {
        let Some(confirmed) = confirm(&self.runner, &self.interpreter.machine, fault, model) else {
            let reason =
                if self.runner.limits.stop.is_raised() { Reason::Interrupted } else { Reason::Unconfirmed(fault.kind) };
            self.interpreter.machine.log.gaps.insert(Gap { site: fault.site, reason });
            return;
        };
        piece.reported.push(fault.key());
        self.faults.push(fault.key());
        self.findings.push(Finding::Fault(Box::new(confirmed)));
        if self.brief.plan.stops_at_fault {
            self.halt.get_or_insert(Halt::Fault);
        }
    }
}
