//! When paths meet. The states of one fork advance in the order of the code, the hindmost first,
//! so they come together where their arms join, in this function or a caller.
//!
//! Nothing here depends on timing or on other paths, so results do not vary with the threads.

use std::cmp::Ordering;

use crate::machine::{Ending, Machine, State, States};
use crate::memory::Site;

const MOST_MEMBERS: usize = 24;
/// The most blocks that are run while another state waits.
const PATIENCE: u32 = 20_000;
/// The most states that are kept waiting by others that never merge.
const MOST_RELEASED: usize = 32;

struct Member {
    state: Box<State>,
    /// For a state that has just gone round a loop, the end of that loop, where it waits.
    lapped: Option<u32>,
}

impl Member {
    /// Positions are doubled, so that a loop's end falls between two instructions.
    fn position(&self) -> impl Iterator<Item = (u32, u32)> {
        let top = self.state.frames.len().wrapping_sub(1);
        self.state.frames.iter().enumerate().map(move |(depth, frame)| match self.lapped {
            Some(end) if depth == top => (frame.function, (2 * end).saturating_sub(1)),
            _ => (frame.function, 2 * frame.pc),
        })
    }

    fn compare(&self, other: &Member) -> Ordering {
        // All but the innermost few frames are the same.
        let shared = self.state.frames.len().min(other.state.frames.len()).saturating_sub(16);
        self.position().skip(shared).cmp(other.position().skip(shared))
    }
}

#[derive(Default)]
pub struct Cohort {
    members: Vec<Member>,
    /// States that go on alone; the last is to run first.
    pub released: States,
    released_at_merge: usize,
    pub ended: Vec<(Box<State>, Box<Ending>)>,
}

impl Machine<'_> {
    /// Whether a fork at this `jnz` is worth merging again.
    pub fn is_mergeable(&self, branch: Site) -> bool {
        self.settings().merge && !self.parting_sides(&self.state, branch).contains(&true)
    }

    /// The sides of a `jnz` that go their own way. Each way out of a loop has its own count of
    /// iterations, which would become symbolic. That pays only in a search through a fixed range,
    /// such as a decoder's through its alphabet.
    fn parting_sides(&self, state: &State, branch: Site) -> [bool; 2] {
        let code = self.image.code(branch.function);
        let block = code.block_at(branch.pc);
        let is_search = |header: crate::ir::BlockId| {
            let header = &code.blocks[header.0 as usize];
            let is_concrete = |&slot: &u32| state.slot(slot).is_concrete();
            !header.has_effects && header.guards.iter().any(|guard| guard.iter().all(is_concrete))
        };
        block.exits.map(|exits| exits && !block.in_loop.is_some_and(is_search))
    }

    /// Advances the current state and the copy that `branch` just made, until they are one again or
    /// have parted. The current state is left meaningless.
    pub fn converge(&mut self, branch: Site, cohort: &mut Cohort) {
        let mut spare = Box::new(State::new(self.image));
        std::mem::swap(&mut self.state, &mut spare);
        cohort.released_at_merge = 0;
        self.admit(cohort, spare, (0, branch));
        for _ in 0..PATIENCE {
            let members = &mut cohort.members;
            let is_fruitless = cohort.released.len() > cohort.released_at_merge + MOST_RELEASED;
            if !(2..=MOST_MEMBERS).contains(&members.len()) || is_fruitless || self.solver.is_stopped() {
                break;
            }
            let hindmost = (0..members.len()).min_by(|&a, &b| members[a].compare(&members[b]));
            let idle = std::mem::replace(&mut self.state, members.remove(hindmost.expect("there are members")).state);
            let before = (self.state.frames.len(), self.state.top().site());
            let outcome = self.run(0);
            let state = std::mem::replace(&mut self.state, idle);
            match outcome {
                Ok(()) => self.admit(cohort, state, before),
                Err(ending) => {
                    cohort.released.append(&mut self.forks);
                    cohort.ended.push((state, ending));
                }
            }
        }
        cohort.released.extend(cohort.members.drain(..).rev().map(|member| member.state));
    }

    /// Takes in a state that has just left a block at `from`, and any copy that its `jnz` made.
    fn admit(&mut self, cohort: &mut Cohort, state: Box<State>, (depth, from): (usize, Site)) {
        let branch = self.forked_at.take();
        let copy = branch.and_then(|_| self.forks.pop());
        cohort.released.append(&mut self.forks);
        let exits = branch.map_or([false; 2], |branch| self.parting_sides(&state, branch));
        for (state, exits) in [Some(state), copy].into_iter().flatten().zip(exits) {
            let top = state.top();
            let went_back =
                (branch.is_some() || state.frames.len() == depth) && top.function == from.function && top.pc <= from.pc;
            let lapped = went_back.then(|| self.image.code(top.function).block_at(top.pc).loop_end);
            match exits {
                true => cohort.released.push(state),
                false => self.join(cohort, Member { state, lapped }),
            }
        }
    }

    fn join(&mut self, cohort: &mut Cohort, mut member: Member) {
        let top = member.state.top().site();
        let is_here = |other: &Member| other.state.top().site() == top && other.compare(&member) == Ordering::Equal;
        let Some(at) = cohort.members.iter().rposition(is_here) else {
            return cohort.members.push(member);
        };
        let waiting = &cohort.members[at].state;
        match self.merge(waiting, &member.state) {
            Some(merged) => {
                cohort.members.remove(at);
                cohort.released_at_merge = cohort.released.len();
                member.state = merged;
                self.join(cohort, member);
            }
            // Just after a call, dead values may be all that differs; the next block will tell.
            None if self.image.code(top.function).block_at(top.pc).start != top.pc => cohort.members.push(member),
            None => cohort.released.push(member.state),
        }
    }
}
