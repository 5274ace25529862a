//! Atomic loads, stores and fences, with every outcome that their orders allow.
//!
//! A load may give an older write than the last, and a store may go in before one. Most such outcomes are also those of
//! another schedule, so a path that stands for every schedule takes only the rest.

use std::sync::Arc;

use super::choice::{choose, happens_spuriously, note_luck, settle};
use super::clock::Clock;
use super::coherence::{Event, Use, Variable, Write};
use super::component::{Luck, has_started, is_reduced, tell, threads, threads_mut};
use super::history::{Address, Kind, Touch};
use super::loops::value_at;
use super::races::{check, record};
use super::story::Action;
use super::sync::address_of;
use crate::effort::{Work, cost};
use crate::ir::Manner;
use crate::machine::{Intent, Machine};
use crate::memory::Value;
use crate::outcome::{Ending, OrEnd, Reason};

const OLDER: &str = "older";

/// The number of the variable at the address, whose first write is what memory holds. To do it twice is harmless.
fn variable_at(machine: &mut Machine, address: Address, bytes: u8, manner: Manner) -> OrEnd<u32> {
    let known = threads(machine).history.of(address.object).map(|past| &past.atomics);
    let overlaps = |&(&offset, &(size, _)): &(&i64, &(u8, u32))| {
        offset < address.offset + i64::from(bytes) && address.offset < offset + i64::from(size)
    };
    match known.and_then(|known| known.range(address.offset - 7..address.offset + 8).find(overlaps)) {
        _ if manner.has(Manner::WIDE) => {
            return Err(machine.gap(Reason::Unmodelled("an atomic of more than 64 bits".into())));
        }
        Some((&offset, &(size, number))) if (offset, size) == (address.offset, bytes) => return Ok(number),
        Some(_) => return Err(machine.gap(Reason::Unmodelled("an atomic that is used at two sizes".into()))),
        None => {}
    }
    let value = value_at(machine, address, bytes).unwrap_or(Value::UNDEFINED);
    let first =
        Write { id: 0, value, thread: 0, step: 0, seen: Vec::new(), published: Clock::default(), is_update: false };
    let threads = threads_mut(machine);
    let number = threads.coherence.count;
    threads.coherence.count += 1;
    *threads.coherence.variable_mut(number) =
        Variable { writes: vec![Arc::new(first)], next_id: 1, ..Variable::default() };
    threads.history.of_mut(address.object).atomics.insert(address.offset, (bytes, number));
    Ok(number)
}

/// The running thread's next event. It acquires what `source` has published, if its manner says so.
fn event(machine: &Machine, manner: Manner, access: Option<Use>, source: &Clock) -> Event {
    let threads = threads(machine);
    let mut before = threads.own().clock.clone();
    before.tick(threads.running);
    let mut after = before.clone();
    if manner.has(Manner::ACQUIRE) {
        after.join(source);
    }
    Event { thread: threads.running, before, after, is_sequential: manner.has(Manner::SEQUENTIAL), access }
}

fn is_consistent(machine: &Machine, event: &Event, position: usize) -> bool {
    let coherence = &threads(machine).coherence;
    machine.terms.spend(cost::GENERAL_STEP * coherence.events.len() as Work);
    coherence.has_total_order(event, position)
}

/// Whether to try an outcome that leaves the writes from this position on for later. If the newest is among them, and
/// need not have come before the thread's step, then the schedule in which it does not has the same outcome.
fn is_worth_trying(machine: &Machine, variable: &Variable, position: usize, manner: Manner) -> bool {
    let threads = threads(machine);
    let newest = variable.writes[position..].iter().find(|write| write.id + 1 == variable.next_id);
    let could_be_later =
        |write: &Arc<Write>| !threads.trace.clock_of(threads.own().last_step).has(write.thread, write.step);
    (threads.coherence.has_weak_access || !manner.has(Manner::SEQUENTIAL))
        && !(is_reduced(machine) && newest.is_some_and(could_be_later))
}

/// Makes the event its thread's last. `record` adds its access to the history.
fn commit(machine: &mut Machine, event: Event, record: impl FnOnce(&mut Machine)) {
    threads_mut(machine).own_mut().clock.clone_from(&event.after);
    record(machine);
    // `qsym run` takes only the usual outcomes.
    let is_kept = machine.console.is_none();
    let threads = threads_mut(machine);
    threads.own_mut().clock.tick(event.thread);
    threads.coherence.has_weak_access |= event.access.is_some() && !event.is_sequential;
    if is_kept {
        threads.coherence.events.push(event);
    }
}

fn note_departure(machine: &mut Machine, answer: u32, story: &'static str) {
    settle(machine, OLDER, answer);
    if answer != 0 {
        note_luck(machine, Luck::Spurious);
        tell(machine, machine.site(), Action::Departs(story));
    }
}

pub fn load_atomically(machine: &mut Machine, pointer: Value, bytes: u8, manner: Manner) -> OrEnd<Value> {
    let latest = machine.load(pointer, bytes)?;
    if !has_started(machine) {
        return Ok(latest);
    }
    let address = address_of(machine, pointer, bytes, Intent::Read)?;
    let number = variable_at(machine, address, bytes, manner)?;
    let event_at = |machine: &Machine, position: usize| {
        let write = &threads(machine).coherence.variable(number).writes[position];
        event(machine, manner, Some(Use { variable: number, write: write.id, writes: false }), &write.published)
    };
    let last = threads(machine).coherence.variable(number).writes.len() - 1;
    let answer = choose(machine, OLDER, |machine| {
        let (own, variable) = (threads(machine).own(), threads(machine).coherence.variable(number));
        let must_write = manner.has(Manner::UPDATES) && !manner.has(Manner::COMPARES);
        let is_option = |&position: &usize| {
            (!must_write || variable.is_gap_before(position + 1))
                && is_worth_trying(machine, variable, position + 1, manner)
                && is_consistent(machine, &event_at(machine, position), position)
        };
        (variable.floor(&own.clock)..last).filter(is_option).map(|position| (last - position) as u32).collect()
    });
    let (position, touch) = (last - answer as usize, Touch::at(address, bytes, Intent::Read, Kind::Atomic));
    let event = event_at(machine, position);
    check(machine, &touch, Some(&event.after))?;
    note_departure(machine, answer, "reads an older value, as its memory order allows");
    let threads = threads_mut(machine);
    let variable = threads.coherence.variable_mut(number);
    variable.has_stale_read |= answer != 0;
    if variable.writes[position].seen.iter().all(|&(thread, _)| thread != event.thread) {
        Arc::make_mut(&mut variable.writes[position]).seen.push((event.thread, event.moment()));
    }
    let write = variable.writes[position].clone();
    let own = threads.own_mut();
    own.source = write.id;
    own.unacquired.join(&write.published);
    commit(machine, event, |machine| record(machine, touch, false));
    Ok(if answer == 0 { latest } else { write.value })
}

/// One that is [indivisible](Manner::INDIVISIBLE) updates what the thread has just loaded.
pub fn store_atomically(machine: &mut Machine, pointer: Value, bytes: u8, value: Value, manner: Manner) -> OrEnd<()> {
    if !has_started(machine) {
        return machine.store(pointer, bytes, value);
    }
    let (address, value) = (address_of(machine, pointer, bytes, Intent::Write)?, value.cut(machine.terms, 8 * bytes));
    let (place, is_update) = (machine.locate(pointer, bytes.into(), Intent::Write)?, manner.has(Manner::INDIVISIBLE));
    let number = variable_at(machine, address, bytes, manner)?;
    let (own, variable) = (threads(machine).own(), threads(machine).coherence.variable(number));
    let (end, id, source) = (variable.writes.len(), variable.next_id, is_update.then(|| variable.position(own.source)));
    let mut published = source.map(|source| variable.writes[source].published.clone()).unwrap_or_default();
    let event = event(machine, manner, Some(Use { variable: number, write: id, writes: true }), &published);
    let is_free = |machine: &Machine, position: usize| {
        threads(machine).coherence.variable(number).is_gap_before(position) && is_consistent(machine, &event, position)
    };
    let answer = choose(machine, OLDER, |machine| {
        let (own, variable) = (threads(machine).own(), threads(machine).coherence.variable(number));
        let is_option = |&position: &usize| {
            !is_update
                && (variable.has_stale_read || is_worth_trying(machine, variable, position, manner))
                && is_free(machine, position)
        };
        (variable.floor(&own.clock) + 1..end).filter(is_option).map(|position| (end - position) as u32).collect()
    });
    let position = source.map_or(end - answer as usize, |source| source + 1);
    // An exchange that has read this write can only have failed.
    if is_update && position < end && !is_free(machine, position) {
        return Err(Box::new(Ending::Excluded));
    }
    let touch = Touch::at(address, bytes, Intent::Write, Kind::Atomic);
    check(machine, &touch, Some(&event.after))?;
    note_departure(machine, answer, "has its write overwritten by an earlier one, as its memory order allows");
    let changes = value_at(machine, address, bytes).map(|old| old.cut(machine.terms, 8 * bytes)) != Some(value);
    let keeps_older = machine.console.is_none();
    let threads = threads_mut(machine);
    published.join(&threads.own().fenced);
    let (thread, step, variable) = (threads.running, threads.trace.current(), threads.coherence.variable_mut(number));
    if manner.has(Manner::RELEASE) {
        variable.released_by.insert(thread, event.after.clone());
    }
    variable.released_by.get(&thread).into_iter().for_each(|released| published.join(released));
    let seen = vec![(thread, event.moment())];
    variable.writes.insert(position, Arc::new(Write { id, value, thread, step, seen, published, is_update }));
    variable.writes.drain(..if keeps_older { 0 } else { position });
    variable.next_id += 1;
    commit(machine, event, |machine| record(machine, touch, changes));
    if position == end { machine.write(place, 0, bytes, value) } else { Ok(()) }
}

pub fn fence(machine: &mut Machine, manner: Manner) {
    if has_started(machine) {
        let event = event(machine, manner, None, &threads(machine).own().unacquired);
        if manner.has(Manner::RELEASE) {
            threads_mut(machine).own_mut().fenced.clone_from(&event.after);
        }
        commit(machine, event, |_| {});
    }
}

/// Whether a weak exchange fails though its values are equal.
pub fn fails_spuriously(machine: &mut Machine, are_equal: Value) -> OrEnd<bool> {
    Ok(has_started(machine)
        && machine.decide(machine.terms.nonzero(are_equal.term(machine.terms, 32)))?
        && happens_spuriously(machine, false, "has its weak exchange fail for no reason"))
}
