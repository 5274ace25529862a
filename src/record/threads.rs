//! The threads that have a part in a fault, and the schedule that leads to it.

use serde::{Deserialize, Serialize};

use super::Location;
use super::objects::Object;
use crate::machine::Machine;
use crate::memory::ObjectId;
use crate::source::printable;
use crate::threads::{Action, Address, Move, Party, Threads, has_started};

/// Of a longer schedule, only the end is kept.
const MOST_STEPS: usize = 400;
const MOST_FRAMES: usize = 32;

/// A thread at one side of a race, or one that waits in a deadlock.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Thread {
    /// From 1, in the order in which they were started.
    pub number: usize,
    pub action: String,
    /// Innermost first.
    pub stack: Vec<Location>,
    pub holds: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    pub thread: usize,
    pub action: String,
    pub location: Location,
}

fn object_name(machine: &Machine, id: ObjectId) -> String {
    match Object::new(machine, id) {
        Some(Object { name: Some(name), .. }) => format!("`{}`", printable(&name)),
        Some(Object { allocated: Some(allocated), .. }) => format!("the object from {}", allocated.place()),
        _ => "memory".into(),
    }
}

/// `None` for a channel of the library's own.
fn lock_name(machine: &Machine, Address { object, offset }: Address) -> Option<String> {
    let (program, own) = (&machine.image.program, Object::new(machine, object)?);
    let is_built_in = program.symbol(object).is_some_and(|symbol| symbol.built_in);
    (!is_built_in && own.storage != "library" && (own.name.is_some() || own.storage != "stack")).then_some(())?;
    Some(if offset == 0 {
        object_name(machine, object)
    } else {
        format!("byte {offset} of {}", object_name(machine, object))
    })
}

fn action_text(machine: &Machine, action: Action) -> String {
    let name = |id: Option<ObjectId>| id.map_or("memory".into(), |id| object_name(machine, id));
    match action {
        Action::Starts | Action::GoesOn => "goes on".into(),
        Action::Reads(id) => format!("reads {}", name(id)),
        Action::Writes(id) => format!("writes {}", name(id)),
        Action::Calls(function, lock) => {
            let on = lock.and_then(|lock| lock_name(machine, lock)).map(|name| format!(" on {name}"));
            format!(
                "calls `{}`{}",
                printable(&machine.image.program.symbols[function.0 as usize].name),
                on.unwrap_or_default()
            )
        }
        Action::Spins => "waits in a loop".into(),
        Action::Departs(story) => story.into(),
    }
}

pub fn parties(machine: &Machine) -> Vec<Thread> {
    let party = |Party { thread, action, whereabouts }: &Party| Thread {
        number: thread + 1,
        action: action_text(machine, *action),
        stack: whereabouts.stack.iter().take(MOST_FRAMES).map(|&site| Location::new(machine.image, site)).collect(),
        holds: whereabouts.held.iter().filter_map(|&lock| lock_name(machine, lock)).collect(),
    };
    machine.state.get::<Threads>().parties.iter().map(party).collect()
}

/// Its last step is the fault itself, unless that is a deadlock.
pub fn schedule(machine: &Machine, fault: Option<&Location>) -> Vec<Step> {
    let threads = machine.state.get::<Threads>();
    let mut moves = threads.schedule.oldest_first();
    // One call may take several steps in a row.
    moves.dedup_by(|next, last| {
        (next.thread, next.site) == (last.thread, last.site) && matches!(next.action, Action::Calls(..))
    });
    let step = |&&Move { thread, site, action }: &&Move| Step {
        thread: thread + 1,
        action: action_text(machine, action),
        location: Location::new(machine.image, site),
    };
    let last = fault.filter(|_| has_started(machine));
    let last = last.map(|location| Step {
        thread: threads.running + 1,
        action: "has the fault".into(),
        location: location.clone(),
    });
    moves[moves.len().saturating_sub(MOST_STEPS)..].iter().map(step).chain(last).collect()
}
