//! What a path has done to the processor and its devices.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::list::List;
use crate::machine::{Component, Machine, Moment};
use crate::memory::{Site, Value};
use crate::term::Term;
use crate::world::{World, transcript};

/// The bits of each register that keep interrupts away, and whether they do that when they are set.
pub const MASKS: [(&str, u64, bool); 5] = [
    ("primask", 1, true),
    ("faultmask", 1, true),
    ("daif", 0x80, true),
    ("mstatus", 8, false),
    ("mie", u64::MAX, false),
];
pub const BASEPRI: &str = "basepri";

/// A run keeps so many for its report.
const MOST_HAPPENINGS: usize = 1 << 12;

#[derive(Clone, Default)]
pub struct Firmware {
    pub processor: Processor,
    /// How many times a register has been read.
    pub readings: u32,
    /// By a hash of the calls in progress.
    pub visits: BTreeMap<u64, Arc<Visit>>,
    /// In a run on given inputs, what its report tells.
    pub happenings: List<Happening>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Processor {
    /// The special registers that have been read or written.
    pub special: BTreeMap<Arc<str>, Value>,
    /// Whether an exclusive load has come since the last interrupt.
    pub has_monitor: bool,
    /// The lines of Arm's interrupt controller that are known to be enabled or not, and their priorities.
    pub enabled: BTreeMap<u32, bool>,
    pub priorities: BTreeMap<u32, u8>,
    /// Whether a line has been enabled that is not known.
    pub is_doubtful: bool,
}

/// The last time that the path was at a place where it may wait.
#[derive(Clone)]
pub struct Visit {
    pub moment: Moment,
    pub processor: Processor,
    pub world: Arc<World>,
    /// The counts of the path's conditions and of its readings then.
    pub decisions: usize,
    pub readings: u32,
    /// How often it has waited here, and how often after a decision.
    pub rounds: u32,
    pub decided_rounds: u32,
    pub reading: Option<Term>,
    pub was_interrupted: bool,
}

#[derive(Clone)]
pub enum Happening {
    Read { site: Site, address: u64, value: u64 },
    Written { site: Site, address: u64, value: u64 },
    Special { name: Arc<str>, value: u64 },
    Interrupt { site: Site, handler: u32 },
}

pub fn note_happening(machine: &mut Machine, happening: Happening) {
    if transcript::keeps_transcript(machine) && machine.state.get::<Firmware>().happenings.len() < MOST_HAPPENINGS {
        machine.state.get_mut::<Firmware>().happenings.push(happening);
    }
}

impl Component for Firmware {
    /// A reading that stands still is the last one at its place, so both paths must have had the same.
    fn join(&self, other: &Firmware) -> Option<Firmware> {
        let Firmware { processor, readings, visits, happenings: _ } = self;
        let last = |(&place, visit): (&u64, &Arc<Visit>)| Some((place, visit.reading?));
        let is_alike = (processor, *readings) == (&other.processor, other.readings)
            && visits.iter().filter_map(last).eq(other.visits.iter().filter_map(last));
        let mut joined = is_alike.then(|| self.clone())?;
        // A moment that only one of the paths had says nothing of the other's future.
        for (place, visit) in &mut joined.visits {
            if other.visits.get(place).is_none_or(|theirs| !Arc::ptr_eq(visit, theirs)) {
                Arc::make_mut(visit).moment = Moment::default();
            }
        }
        Some(joined)
    }

    /// Each round has new readings.
    fn repeats(&self, head: &Firmware) -> bool {
        let Firmware { processor, readings: _, visits: _, happenings: _ } = self;
        *processor == head.processor
    }

    fn share_with(&self, earlier: &Firmware) -> Firmware {
        earlier.clone()
    }
}
