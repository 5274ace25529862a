//! Loops that wait for a device or an interrupt.
//!
//! A path that comes back to a place with nothing changed has no new future, so it ends there. One that counts its
//! rounds is followed for a few, and then the device stands still until the count runs out.

use std::sync::Arc;

use super::component::{Firmware, Visit};
use crate::inputs;
use crate::machine::{Component, Machine, Moment, Source};
use crate::outcome::{Assumption, Bound, Ending};
use crate::term::Term;
use crate::world::{self, World};

/// With one event of each kind allowed, so many rounds of a loop that does nothing but wait may each decide anew.
const FIRST_POLLS: u32 = 4;
/// A loop that reads other registers too is likely to take data, and has this many times as many.
const BUSY_FACTOR: u32 = 8;
/// So many rounds may follow those. Each further event allows four times as many, up to a count of 16 bits.
const FIRST_ROUNDS: u32 = 1100;
/// Given inputs may repeat themselves where unknown ones did not, so they get more than any path has had.
const MOST_GIVEN_ROUNDS: u32 = 1 << 17;

const WAITS: Assumption = Assumption::Environment("a loop may wait for a device or an interrupt for ever");

/// What a path finds when it gets to a place where it may wait.
pub struct Arrival {
    pub place: u64,
    pub last: Option<Arc<Visit>>,
    /// Whether nothing has changed since.
    pub is_repeat: bool,
}

impl Arrival {
    pub fn new(machine: &Machine) -> Arrival {
        let (place, firmware) = (world::place(machine), machine.state.get::<Firmware>());
        let last = firmware.visits.get(&place).cloned();
        let is_repeat = last.as_ref().is_some_and(|last| {
            last.processor == firmware.processor
                && last.moment.is_as(machine)
                && machine.state.get::<World>().repeats(&last.world)
        });
        Arrival { place, last, is_repeat }
    }

    pub fn rounds(&self) -> u32 {
        self.last.as_ref().map_or(0, |last| last.rounds)
    }

    /// The bound on the rounds that decide anew, if the path has met it.
    pub fn spent_polls(&self, machine: &Machine) -> Option<u32> {
        let last = self.last.as_ref().filter(|_| machine.given().is_none())?;
        let is_busy = machine.state.get::<Firmware>().readings > last.readings + 1;
        let polls = FIRST_POLLS * if is_busy { BUSY_FACTOR } else { 1 };
        let limit = polls << world::event_limit(machine).saturating_sub(1).min(8);
        (last.decided_rounds >= limit).then_some(limit)
    }

    /// Whether the path has waited here for as long as any may.
    pub fn is_worn_out(&self, machine: &Machine) -> bool {
        self.rounds()
            >= match machine.source {
                Source::Given(_) => MOST_GIVEN_ROUNDS,
                _ => FIRST_ROUNDS << (2 * world::event_limit(machine).saturating_sub(1).min(3)),
            }
    }

    /// Keeps this visit for the next. `waits` says whether it counts as a round.
    pub fn note(self, machine: &mut Machine, waits: bool, reading: Option<Term>, was_interrupted: bool) {
        let (decisions, firmware) = (machine.state.path.len(), machine.state.get::<Firmware>());
        let mut visit = Visit {
            moment: Moment::of(machine),
            processor: firmware.processor.clone(),
            world: machine.state.components.snapshot(),
            decisions,
            readings: firmware.readings,
            rounds: self.rounds() + u32::from(waits),
            decided_rounds: 0,
            reading,
            was_interrupted,
        };
        if let Some(last) = &self.last {
            visit.decided_rounds = last.decided_rounds + u32::from(waits && decisions > last.decisions);
            // A decision counts for the next round that waits.
            visit.decisions = if waits { decisions } else { last.decisions };
        }
        machine.state.get_mut::<Firmware>().visits.insert(self.place, Arc::new(visit));
    }
}

/// Says that the path leaves out what more rounds could do, and parks it for when they are allowed.
pub fn cut(machine: &mut Machine, polls: u32) {
    inputs::park_beyond(machine, Term::FALSE, Bound::Events);
    machine.note(Assumption::Polls(polls));
}

/// The end of a path that waits for ever.
pub fn rest(machine: &mut Machine) -> Box<Ending> {
    machine.note(WAITS);
    Box::new(Ending::Halt)
}
