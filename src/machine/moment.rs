//! A state as it was, to tell whether a loop has come back to it. Such a loop waits, and has no future that it did not have.

use super::{Frame, Machine};
use crate::effort::{Work, cost};
use crate::memory::{Memory, Value};

/// The default is a moment that no state comes back to.
#[derive(Clone, Default)]
pub struct Moment {
    frames: Vec<Frame>,
    registers: Vec<Value>,
    memory: Option<Memory>,
}

impl Moment {
    pub fn of(machine: &Machine) -> Moment {
        let state = &machine.state;
        machine.terms.spend(cost::STATE + cost::CELL * state.registers.len() as Work);
        Moment { frames: state.frames.to_vec(), registers: state.registers.clone(), memory: Some(state.memory.clone()) }
    }

    /// Whether the calls in progress are where they were, with the same values in the slots that may still be read.
    pub fn has_calls_of(&self, machine: &Machine) -> bool {
        let (frames, place) = (&machine.state.frames, |frame: &Frame| (frame.site(), frame.interrupts));
        let agrees = |(depth, frame): (usize, &Frame)| {
            let (code, base) = (machine.image.code(frame.function), frame.base as usize);
            let differs = |slot: &usize| machine.state.registers[base + slot] != self.registers[base + slot];
            let mut differing = (0..code.frame.len()).filter(differs).peekable();
            differing.peek().is_none() || {
                let live = match frames.get(depth + 1) {
                    Some(callee) if !callee.interrupts => code.live_across_call(frame.pc as usize),
                    _ => code.live_before(frame.pc as usize),
                };
                differing.all(|slot| !live[slot])
            }
        };
        frames.iter().map(place).eq(self.frames.iter().map(place)) && frames.iter().enumerate().rev().all(agrees)
    }

    /// Whether its memory is as it was, too.
    pub fn is_as(&self, machine: &Machine) -> bool {
        let is_alike = |memory: &Memory| machine.state.memory.is_alike(memory, &machine.image.globals, machine.terms);
        self.has_calls_of(machine) && self.memory.as_ref().is_some_and(is_alike)
    }
}
