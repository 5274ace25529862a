//! Dynamic partial-order reduction, with source sets and sleep sets.
//!
//! A path first takes one schedule. Where a step depends on an earlier one of another thread, and nothing else orders
//! the two, the search must also go back to before the earlier one, and run a thread that leads to the later.

use std::sync::{Arc, Mutex};

use super::clock::{Clock, ThreadId};
use crate::machine::State;

/// A point at which more than one thread could have gone on.
pub struct Node {
    /// It has no trace, or dropping one node would drop all the earlier ones within it.
    pub state: Box<State>,
    pub candidates: Vec<ThreadId>,
    /// Those that have been run from here, or that sleep because an earlier node has run them.
    pub covered: Mutex<Vec<ThreadId>>,
    /// That of the turn which made it.
    pub owner: Arc<()>,
}

pub struct Step {
    pub thread: ThreadId,
    /// The steps that it depends on, itself among them.
    pub clock: Clock,
    pub node: Option<Arc<Node>>,
}

/// One of these threads must be run in the place of a step.
#[derive(Clone, PartialEq)]
pub struct Reversal {
    pub step: u32,
    pub initials: Vec<ThreadId>,
}

/// Steps count from 1.
#[derive(Clone, Default)]
pub struct Trace {
    pub steps: Vec<Arc<Step>>,
    pub reversals: Vec<Reversal>,
    /// The rest is of the step that is under way.
    pub node: Option<Arc<Node>>,
    pub conflicts: Vec<u32>,
    /// The step that has let it go on, which therefore cannot come after it.
    pub enabler: Option<u32>,
}

impl Trace {
    pub fn current(&self) -> u32 {
        self.steps.len() as u32 + 1
    }

    pub fn step(&self, number: u32) -> &Step {
        &self.steps[number as usize - 1]
    }

    /// That of a step, where 0 stands for none.
    pub fn clock_of(&self, number: u32) -> Clock {
        if number == 0 { Clock::default() } else { self.step(number).clock.clone() }
    }

    /// Ends the step that is under way. `previous` is its thread's last, or the one that started the thread.
    pub fn close(&mut self, thread: ThreadId, previous: u32) {
        let (before, mut conflicts) = (self.clock_of(previous), std::mem::take(&mut self.conflicts));
        let mut clock = before.clone();
        let enabler = self.enabler.take().unwrap_or(0);
        clock.join(&self.clock_of(enabler));
        conflicts.sort_unstable_by(|first, second| second.cmp(first));
        conflicts.retain(|&number| {
            let other = self.step(number);
            let is_race = !clock.has(other.thread, number);
            clock.join(&other.clock);
            is_race
        });
        for &race in &conflicts {
            let mut needs = before.clone();
            conflicts.iter().filter(|&&other| other != race).for_each(|&other| needs.join(&self.step(other).clock));
            self.reverse(race, thread, &needs);
        }
        clock.set(thread, self.current());
        self.steps.push(Arc::new(Step { thread, clock, node: self.node.take() }));
    }

    /// Asks for a schedule in which the thread's next step comes before that one. It `needs` those steps even so.
    pub fn reverse(&mut self, number: u32, thread: ThreadId, needs: &Clock) {
        let Step { thread: rival, node: Some(node), .. } = self.step(number) else { return };
        let could_be_first = |own: ThreadId, clock: &Clock| {
            !clock.has(*rival, number) && clock.iter().all(|(other, step)| other == own || step <= number)
        };
        let later =
            || self.steps[number as usize..].iter().map(|step| (step.thread, &step.clock)).chain([(thread, needs)]);
        let mut is_open = vec![false; node.candidates.last().map_or(0, |last| last + 1)];
        node.candidates.iter().for_each(|&own| is_open[own] = own != *rival);
        let firsts = later().filter(|&(own, _)| is_open.get_mut(own).is_some_and(std::mem::take));
        let mut initials =
            Vec::from_iter(firsts.filter(|&(own, clock)| could_be_first(own, clock)).map(|(own, _)| own));
        // One that the step depends on gets there soonest.
        initials.sort_by_key(|&own| own != thread && needs.get(own) <= number);
        if !initials.is_empty() {
            self.reversals.push(Reversal { step: number, initials });
        }
    }
}
