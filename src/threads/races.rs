//! Each access is held against those that other threads have made, and then added to them.

use std::sync::Arc;

use super::clock::Clock;
use super::component::{Threads, has_started, is_reduced, threads, threads_mut, whereabouts};
use super::history::{Address, Kind, Record, Touch};
use super::loops::{note_change, value_at};
use super::rules::thread_rules;
use super::story::{Action, Party};
use crate::effort::{Work, cost};
use crate::ir::Manner;
use crate::machine::{Access, Machine};
use crate::memory::{ObjectId, Storage};
use crate::outcome::{Assumption, FaultKind, OrEnd};
use crate::program::Operation;
use crate::term::Term;
use crate::world::transcript;

/// The kernel calls this for each access that it has found to be in bounds.
pub fn watch(machine: &mut Machine, access: Access) -> OrEnd<()> {
    let Some(&top) = machine.state.frames.last().filter(|_| has_started(machine)) else { return Ok(()) };
    let (rules, program) = (thread_rules(machine), &machine.image.program);
    let (object, detail) = (machine.object(access.object), machine.image.detail(top.site()));
    if rules.unwatched[top.function as usize]
        || detail.manner.has(Manner::ATOMIC)
        || object.read_only
        || rules.errno == Some(access.object)
    {
        return Ok(());
    }
    let is_librarys =
        object.storage == Storage::Library || program.symbol(access.object).is_some_and(|own| own.built_in);
    let kind = if is_librarys && program.function(top.function).built_in { Kind::Library } else { Kind::Plain };
    let touch = Touch::new(machine.terms, access, kind);
    let is_idle = match detail.operation {
        Operation::Store { bytes } if access.offset.is_constant() => {
            let stored = machine.state.slot(machine.image.code(top.function).instructions[top.pc as usize].first);
            let old = value_at(machine, Address { object: access.object, offset: touch.span.start }, bytes);
            old.map(|old| old.cut(machine.terms, 8 * bytes)) == Some(stored.cut(machine.terms, 8 * bytes))
        }
        _ => false,
    };
    check(machine, &touch, None)?;
    let changes = touch.writes() && !is_idle;
    record(machine, touch, changes);
    Ok(())
}

fn action_of(touch: &Touch) -> Action {
    if touch.writes() { Action::Writes(Some(touch.access.object)) } else { Action::Reads(Some(touch.access.object)) }
}

/// Requires that the access has no race. `clock` is the running thread's, if the access itself changes that.
pub fn check(machine: &mut Machine, touch: &Touch, clock: Option<&Clock>) -> OrEnd<()> {
    let (terms, threads) = (machine.terms, threads(machine));
    let clock = clock.unwrap_or(&threads.own().clock);
    let is_unordered = |other: &&Record| {
        let kinds = [touch.kind, other.touch.kind];
        !clock.has(other.thread, other.moment)
            && (touch.writes() || other.touch.writes())
            && kinds.contains(&Kind::Plain)
            && !kinds.contains(&Kind::Library)
    };
    let earlier = threads.history.of(touch.access.object).into_iter().flat_map(|past| past.meeting(&touch.span));
    let mut rivals = earlier.filter(is_unordered);
    if !machine.checks(FaultKind::DataRace) {
        let has_race = rivals.next().is_some();
        drop(rivals);
        machine.log.assumptions.extend(has_race.then_some(Assumption::Allowed(FaultKind::DataRace)));
        return Ok(());
    }
    for rival in Vec::from_iter(rivals.cloned()) {
        if machine.decide(touch.meets(terms, &rival.touch))? {
            let running = machine.state.get::<Threads>().running;
            let own = Party { thread: running, action: action_of(touch), whereabouts: whereabouts(machine, running) };
            let party = |whereabouts| Party { thread: rival.thread, action: action_of(&rival.touch), whereabouts };
            let other = rival.whereabouts.as_deref().cloned().map(party);
            threads_mut(machine).parties = [own].into_iter().chain(other).collect();
            let [own, other] = [touch, &rival.touch].map(|touch| match touch.kind {
                Kind::Lock => "use of a lock".into(),
                Kind::Atomic => format!("atomic {}", touch.access.intent.describe(touch.access.length)),
                _ => touch.access.intent.describe(touch.access.length),
            });
            let message = format!("this {own} is not ordered with another thread's {other}");
            return Err(machine.fault(FaultKind::DataRace, message).about(touch.access.object).into());
        }
    }
    Ok(())
}

/// Adds the access to the history and to its step. To do it twice is harmless, so decisions may follow.
pub fn record(machine: &mut Machine, touch: Touch, changes: bool) {
    if changes && touch.kind != Kind::Lock {
        note_change(machine, &touch);
    }
    let is_ordering = is_reduced(machine) && (touch.kind != Kind::Plain || !machine.checks(FaultKind::DataRace));
    let (terms, running) = (machine.terms, threads(machine).running);
    let whereabouts = transcript::keeps_transcript(machine).then(|| Arc::new(whereabouts(machine, running)));
    let threads = threads_mut(machine);
    terms.spend(2 * cost::GENERAL_STEP + cost::ITEM * threads.all.len() as Work);
    if is_ordering {
        // A channel lists the steps on a lock by itself.
        let conflicts = |other: &&Record| {
            other.thread != running
                && (touch.writes() || other.touch.writes())
                && (touch.kind, other.touch.kind) != (Kind::Lock, Kind::Lock)
        };
        let earlier = threads.history.of(touch.access.object).into_iter().flat_map(|past| past.meeting(&touch.span));
        threads.trace.conflicts.extend(earlier.filter(conflicts).map(|other| other.step));
        threads.asleep.retain(|&sleeper| !threads.all[sleeper].next.footprint.conflicts_with(&touch));
    }
    if touch.kind == Kind::Library {
        let own = Arc::make_mut(&mut threads.all[running]);
        let guard = threads.history.channel_mut(Address { object: touch.access.object, offset: -1 });
        own.clock.join(&guard.clock);
        if touch.writes() {
            guard.clock.clone_from(&own.clock);
            own.clock.tick(running);
        }
    }
    threads.history.time += 1;
    let (time, moment, step) = (threads.history.time, threads.own().clock.get(running), threads.trace.current());
    let past = threads.history.of_mut(touch.access.object);
    if touch.writes() && touch.kind == Kind::Plain && touch.access.guard != Term::FALSE {
        past.atomics.retain(|&offset, &mut (bytes, _)| !touch.may_meet(&(offset..offset + i64::from(bytes))));
    }
    past.add(Record {
        touch,
        thread: running,
        moment,
        step,
        time,
        changed_at: if changes { time } else { 0 },
        whereabouts,
    });
}

/// The kernel calls this when an object's life ends. The schedules in which another thread's use comes later have a fault.
pub fn note_death(machine: &mut Machine, object: ObjectId) {
    if !has_started(machine) {
        return;
    }
    let is_programs = machine.object(object).storage == Storage::Stack
        && machine.state.frames.last().is_some_and(|top| !machine.image.program.function(top.function).built_in);
    let is_ordering = is_reduced(machine) && is_programs;
    let threads = threads_mut(machine);
    if is_ordering {
        let users = threads.history.of(object).into_iter().flat_map(|past| past.all());
        threads.trace.conflicts.extend(users.filter(|own| own.thread != threads.running).map(|own| own.step));
        // No footprint says which plain accesses a step will make.
        threads.asleep.clear();
    }
    if threads.history.of(object).is_some() {
        threads.history.forget(object);
    }
}
