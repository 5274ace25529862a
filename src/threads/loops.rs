//! A loop whose round has changed nothing is waiting for another thread.
//!
//! Such a round can be left out of any schedule. So a path that stands for every schedule goes no further with that
//! thread, and it is the reversal of what the round has read that lets the loop end.

use super::component::{Luck, Round, Wait, threads, threads_mut};
use super::history::{Address, Touch};
use crate::inputs::Inputs;
use crate::machine::Machine;
use crate::memory::Value;
use crate::world::World;

/// A round that writes more places of its own locals is taken to get somewhere.
const MOST_OVERWRITTEN: usize = 16;

pub fn value_at(machine: &Machine, Address { object, offset }: Address, bytes: u8) -> Option<Value> {
    let object = machine.state.memory.get(&machine.image.globals, object)?;
    object.content.load(machine.terms, offset as u64, bytes).ok()
}

/// Comes at the head of a loop, and says whether the thread now waits.
pub fn begin_round(machine: &mut Machine) -> Wait {
    let (state, threads) = (&machine.state, threads(machine));
    let (frame, depth) = (*state.top(), state.frames.len());
    let (code, own) = (machine.image.code(frame.function), threads.own());
    let live = code.usage().live[code.details[frame.pc as usize].block.0 as usize].ones();
    let events = state.get::<World>().occasions.met.values().sum::<u32>();
    let round = Round {
        depth,
        serial: frame.serial,
        site: frame.site(),
        live: live.map(|slot| state.slot(slot as u32)).collect(),
        held: own.held.clone(),
        news: state.get::<Inputs>().list.len() - threads.inputs + events as usize,
        first_object: state.memory.next_number(),
        since: threads.history.time,
        overwritten: Vec::new(),
        luck: Luck::Plain,
    };
    let is_here = |other: &Round| (other.depth, other.serial, other.site) == (depth, frame.serial, frame.site());
    let is_idle = |last: &&Round| {
        (&last.live, &last.held, last.news) == (&round.live, &round.held, round.news)
            && last.overwritten.iter().all(|&(address, bytes, old)| value_at(machine, address, bytes) == Some(old))
    };
    let last = own.rounds.iter().find(|last| is_here(last)).filter(is_idle);
    let wait = last.map_or(Wait::Nothing, |last| Wait::Round { since: last.since, luck: last.luck });
    let is_live = |other: &Round| state.frames.get(other.depth - 1).is_some_and(|frame| frame.serial == other.serial);
    let kept = own.rounds.iter().filter(|other| is_live(other) && !is_here(other)).cloned().chain([round]).collect();
    threads_mut(machine).own_mut().rounds = kept;
    wait
}

/// The running thread has done something that a further round would not do alike.
pub fn note_progress(machine: &mut Machine) {
    if !threads(machine).own().rounds.is_empty() {
        threads_mut(machine).own_mut().rounds.clear();
    }
}

/// Comes before a write that may change memory. One to a local that no other thread has used may yet be undone.
pub fn note_change(machine: &mut Machine, touch: &Touch) {
    let (threads, object) = (threads(machine), touch.access.object);
    if threads.own().rounds.is_empty() {
        return;
    }
    let is_shared =
        || threads.history.of(object).is_some_and(|past| past.all().any(|own| own.thread != threads.running));
    if !machine.state.stack_objects.contains(&object) || is_shared() {
        return note_progress(machine);
    }
    let address = Address { object, offset: touch.span.start };
    let bytes =
        touch.access.offset.value().and(touch.access.length.value()).filter(|bytes| matches!(bytes, 1 | 2 | 4 | 8));
    let old = bytes.and_then(|bytes| Some((address, bytes as u8, value_at(machine, address, bytes as u8)?)));
    threads_mut(machine).own_mut().rounds.retain_mut(|round| match old {
        _ if object.0 >= round.first_object => true,
        Some(old) if round.overwritten.iter().any(|known| (known.0, known.1) == (old.0, old.1)) => true,
        Some(old) if round.overwritten.len() < MOST_OVERWRITTEN => {
            round.overwritten.push(old);
            true
        }
        _ => false,
    });
}
