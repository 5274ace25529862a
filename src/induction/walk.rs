//! Runs a state along all its paths to the next loop headers, and joins the paths where they meet.

use std::collections::BTreeMap;

use super::clauses::{Hazard, Premises};
use super::unfolding::{Position, Stop, Thread, Unfolding, position};
use crate::inputs::{Input, InputId, InputKind, Inputs};
use crate::machine::{Image, Machine, State, States};
use crate::merge::join;
use crate::outcome::Ending;

/// For a whole unfolding. Past these, the solver would not get through the clauses either.
const MOST_BLOCKS: u64 = 200_000;
const MOST_CLAUSES: usize = 2_000;
const MOST_WAITING: usize = 512;

pub fn is_at_header(image: &Image, state: &State) -> bool {
    let block = image.code(state.top().function).block_at(state.top().pc);
    block.loop_end > 0 && block.start == state.top().pc
}

/// Whether the world, the caller or a linked input has given the path anything new, after so many inputs.
pub fn has_news(state: &State, known: usize) -> bool {
    let is_news = |input: &Input| {
        input.id.is_choice() || matches!(input.id, InputId::Named(_) | InputId::Result(_) | InputId::Pointee { .. })
    };
    state.get::<Inputs>().list.iter().skip(known).any(is_news)
}

/// Gives both states the numbers that either has asked for. One that is never used does no harm.
fn share_inputs(a: &mut State, b: &mut State) {
    let lists = [&a.get::<Inputs>().list, &b.get::<Inputs>().list];
    let shared = lists[0].iter().zip(lists[1].iter()).take_while(|(x, y)| x == y).count();
    let [first, second] = lists.map(|list| list.range(shared..list.len()));
    let mut all = lists[0].clone();
    let new = second.clone().filter(|input| first.clone().all(|other| other.name != input.name));
    new.for_each(|input| all.push(input.clone()));
    let is_number = |kind: &InputKind| matches!(kind, InputKind::Scalar { .. });
    let is_shared = |input| all.iter().any(|other| other == input);
    if first.len() + second.len() > 0 && first.chain(second).all(|input| is_number(&input.kind) && is_shared(input)) {
        a.get_mut::<Inputs>().list.clone_from(&all);
        b.get_mut::<Inputs>().list = all;
    }
}

/// Adds a state to those at its place, or with `joins` to one of them if it can. `None` if there are then too many.
pub fn gather(machine: &mut Machine, here: &mut States, mut state: Box<State>, joins: bool) -> Option<()> {
    for other in here.iter_mut().rev().take(if joins { 4 } else { 0 }) {
        share_inputs(other, &mut state);
        if let Ok(joined) = join(machine, other, &state, false) {
            *other = joined;
            return Some(());
        }
    }
    here.push(state);
    (here.len() <= MOST_WAITING).then_some(())
}

impl Unfolding<'_> {
    pub fn premises(&self, state: &State) -> Premises {
        Premises { context: self.context.clone(), constraints: state.path.constraints() }
    }

    /// Takes at least one step.
    pub fn advance(&mut self, start: Box<State>) -> Result<Vec<Thread>, Stop> {
        let mut pending = BTreeMap::from([(position(&start), vec![start])]);
        let (mut arrived, mut ended) = (BTreeMap::new(), Vec::new());
        while let Some((_, states)) = pending.pop_first() {
            for state in states {
                for (state, has_moved) in self.step(state, &mut ended)? {
                    let has_arrived = has_moved && is_at_header(self.interpreter.machine.image, &state);
                    self.gather(if has_arrived { &mut arrived } else { &mut pending }, state)?;
                }
            }
        }
        Ok(arrived.into_values().flatten().map(|state| Thread { state, ending: None }).chain(ended).collect())
    }

    pub fn gather(&mut self, all: &mut BTreeMap<Position, States>, state: Box<State>) -> Result<(), Stop> {
        let here = all.entry(position(&state)).or_default();
        // Before its first loop, each way through a compared function may need its own alignment.
        let joins = !state.frames.is_empty() && (self.second.is_none() || !self.context.is_empty());
        gather(&mut self.interpreter.machine, here, state, joins).ok_or(Stop::GiveUp)
    }

    /// Runs one block. A state that has not moved is a copy that must run its instruction again.
    fn step(&mut self, state: Box<State>, ended: &mut Vec<Thread>) -> Result<Vec<(Box<State>, bool)>, Stop> {
        let (depth, caller) = (state.frames.len(), state.frames.iter().rev().nth(1).copied());
        let idle = std::mem::replace(&mut self.interpreter.machine.state, state);
        let mut outcome = self.interpreter.run(0);
        let machine = &mut self.interpreter.machine;
        if let (Err(ending), None) = (&mut outcome, self.second) {
            machine.excuse(ending);
        }
        let mut state = std::mem::replace(&mut machine.state, idle);
        let mut next = Vec::from_iter(machine.forks.drain(..).map(|fork| (fork, false)));
        next.last_mut().into_iter().for_each(|newest| newest.1 = self.interpreter.forked_at.is_some());
        state.path = machine.wider_path.take().unwrap_or(state.path);
        self.blocks += 1;
        if machine.is_stopped()
            || !machine.log.gaps.is_empty()
            || machine.log.assumptions.iter().any(|assumption| assumption.bound().is_some())
            || self.blocks > MOST_BLOCKS
            || self.system.clauses.len() + self.system.hazards.len() > MOST_CLAUSES
        {
            return Err(Stop::GiveUp);
        }
        match outcome.map_err(|ending| *ending) {
            Ok(()) if state.frames.len() > depth.max(1) => next.push((self.enter(state)?, true)),
            Ok(()) if self.is_outside_recursion(&state) => self.leave(state, caller.filter(|_| depth > 1))?,
            Ok(()) => next.push((state, true)),
            Err(Ending::Excluded) => {}
            Err(Ending::Gap(_)) => {
                self.system.hazards.push(Hazard { premises: self.premises(&state), fault: None, state })
            }
            Err(Ending::Fault(fault)) if self.second.is_none() => {
                self.system.hazards.push(Hazard { premises: self.premises(&state), fault: Some(fault.key()), state })
            }
            Err(ending) => ended.push(Thread { state, ending: Some(ending) }),
        }
        Ok(next)
    }
}
