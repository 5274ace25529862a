//! When paths meet. The states of one fork advance in the order of the code, the hindmost first,
//! so they come together where their arms join, in this function or a caller.
//!
//! Nothing here depends on timing, so results do not vary with the threads.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::join::join;
use super::policy::{Refusal, parting_sides};
use crate::effort::{MILLISECOND, SECOND, Work, cost};
use crate::interp::Interpreter;
use crate::machine::{Frame, Machine, State, States};
use crate::memory::Site;
use crate::outcome::Ending;
use crate::threads;

const MOST_MEMBERS: usize = 24;
/// The most blocks that are run while another state waits.
const PATIENCE: u32 = 20_000;
/// And the most work, since a turn cannot end meanwhile. Hard queries count for only a part of it, until
/// together they have had as much as one may.
const MOST_WORK: Work = SECOND / 4;
const FIRST_DOUBT: Work = MILLISECOND;
/// The most states that are kept waiting by others that never merge.
const MOST_RELEASED: usize = 32;

struct Member {
    state: Box<State>,
    /// For a state that has just gone round a loop, the end of that loop, where it waits.
    lapped: Option<u32>,
}

impl Member {
    /// Positions are doubled, so that a loop's end falls between two instructions.
    fn position(&self, frames: &[Frame], depth: usize) -> (u32, u32) {
        match self.lapped {
            Some(end) if depth + 1 == frames.len() => (frames[depth].function, (2 * end).saturating_sub(1)),
            _ => (frames[depth].function, 2 * frames[depth].pc),
        }
    }

    fn compare(&self, other: &Member) -> Ordering {
        let (own, theirs) = (&self.state.frames[..], &other.state.frames[..]);
        let shared = own.len().min(theirs.len());
        // All but the innermost few frames are the same.
        for depth in shared.saturating_sub(16)..shared {
            let order = self.position(own, depth).cmp(&other.position(theirs, depth));
            if order.is_ne() {
                return order;
            }
        }
        own.len().cmp(&theirs.len())
    }
}

#[derive(Default)]
pub struct Merger {
    members: Vec<Member>,
    /// States that go on alone; the last is to run first.
    pub released: States,
    released_at_merge: usize,
    pub ended: Vec<(Box<State>, Box<Ending>)>,
    /// How many meetings ended in a join, under `None`, and in each refusal.
    pub outcomes: BTreeMap<Option<Refusal>, u64>,
}

impl Merger {
    /// Whether the fork that this `jnz` has just made is worth merging again.
    pub fn is_worth_trying(machine: &Machine, branch: Site) -> bool {
        !threads::has_started(machine) && !parting_sides(machine, &machine.state, branch).contains(&true)
    }

    /// Advances the current state and the copy that `branch` just made, until they are one again or
    /// have parted. The current state is left meaningless.
    ///
    /// Each time that the work has doubled, `has_better_way` is shown one of the states and its share of that work.
    pub fn converge(
        &mut self,
        interpreter: &mut Interpreter,
        branch: Site,
        has_better_way: impl Fn(&mut Machine, Work) -> bool,
    ) {
        let spare = Box::new(State::new(interpreter.machine.image));
        let state = std::mem::replace(&mut interpreter.machine.state, spare);
        self.released_at_merge = 0;
        self.admit(interpreter, state, (0, branch));
        let mut work_left = MOST_WORK;
        let machine = &interpreter.machine;
        let end_of_work = machine.terms.work().saturating_add(machine.solver.limits().query_work.max(MOST_WORK / 4));
        let (began, mut next_doubt) = (machine.terms.work(), FIRST_DOUBT);
        for _ in 0..PATIENCE {
            let (members, machine) = (&mut self.members, &mut interpreter.machine);
            let has_work = work_left > 0 && machine.terms.work() < end_of_work;
            let is_fruitless = self.released.len() > self.released_at_merge + MOST_RELEASED || !has_work;
            machine.terms.spend(cost::TERM * members.len() as Work);
            if !(2..=MOST_MEMBERS).contains(&members.len()) || is_fruitless || machine.is_stopped() {
                break;
            }
            let hindmost =
                (0..members.len()).min_by(|&a, &b| members[a].compare(&members[b])).expect("there are members");
            if machine.terms.work() - began > next_doubt {
                next_doubt = 2 * (machine.terms.work() - began);
                std::mem::swap(&mut machine.state, &mut members[hindmost].state);
                let gives_up = has_better_way(machine, next_doubt / 2 / (members.len() + self.released.len()) as Work);
                std::mem::swap(&mut machine.state, &mut members[hindmost].state);
                if gives_up {
                    break;
                }
            }
            let idle = std::mem::replace(&mut machine.state, members.remove(hindmost).state);
            let before = (machine.state.frames.len(), machine.state.top().site());
            let work_before = machine.terms.work();
            let outcome = interpreter.run(0);
            work_left = work_left.saturating_sub((interpreter.machine.terms.work() - work_before).min(MOST_WORK / 16));
            let state = std::mem::replace(&mut interpreter.machine.state, idle);
            match outcome {
                Ok(()) => self.admit(interpreter, state, before),
                Err(ending) => {
                    self.released.append(&mut interpreter.machine.forks);
                    self.ended.push((state, ending));
                }
            }
        }
        self.released.extend(self.members.drain(..).rev().map(|member| member.state));
    }

    /// Takes in a state that has just left a block at `from`, and any copy that its `jnz` made.
    fn admit(&mut self, interpreter: &mut Interpreter, state: Box<State>, (depth, from): (usize, Site)) {
        let (branch, machine) = (interpreter.forked_at.take(), &mut interpreter.machine);
        let copy = branch.and_then(|_| machine.forks.pop());
        self.released.append(&mut machine.forks);
        let exits = branch.map_or([false; 2], |branch| parting_sides(machine, &state, branch));
        for (state, exits) in [Some(state), copy].into_iter().flatten().zip(exits) {
            let top = state.top();
            let went_back =
                (branch.is_some() || state.frames.len() == depth) && top.function == from.function && top.pc <= from.pc;
            let lapped = went_back.then(|| machine.image.code(top.function).block_at(top.pc).loop_end);
            match exits {
                true => self.released.push(state),
                false => self.meet(machine, Member { state, lapped }),
            }
        }
    }

    fn meet(&mut self, machine: &mut Machine, mut member: Member) {
        let top = member.state.top().site();
        let is_here = |other: &Member| other.state.top().site() == top && other.compare(&member) == Ordering::Equal;
        let Some(at) = self.members.iter().rposition(is_here) else {
            return self.members.push(member);
        };
        let joined = join(machine, &self.members[at].state, &member.state, true);
        *self.outcomes.entry(joined.as_ref().err().copied()).or_default() += 1;
        match joined {
            Ok(merged) => {
                self.members.remove(at);
                self.released_at_merge = self.released.len();
                member.state = merged;
                self.meet(machine, member);
            }
            // Just after a call, dead values may be all that differs; the next block will tell.
            Err(_) if machine.image.code(top.function).block_at(top.pc).start != top.pc => self.members.push(member),
            Err(_) => self.released.push(member.state),
        }
    }
}
