//! What the prelude makes its locks, conditions and joins of. `libc/prelude/sync.h` describes each.

use super::choice::note_luck;
use super::component::{Footprint, Luck, Next, Wait, has_started, is_reduced, threads, threads_mut};
use super::history::{Address, Kind, Touch};
use super::loops;
use super::races::{check, record};
use super::scheduler::{arrive, is_granted, pass, reverse_wait};
use super::story::Action;
use crate::inputs::Inputs;
use crate::machine::{Access, Intent, Machine};
use crate::memory::Storage;
use crate::memory::Value;
use crate::outcome::{FaultKind, OrEnd, Reason};
use crate::term::Term;

/// A thread waits while the word has the value.
#[derive(Clone, Copy)]
pub struct Guard {
    pub word: Value,
    pub value: u32,
    pub is_timed: bool,
}

pub fn address_of(machine: &mut Machine, pointer: Value, bytes: u8, intent: Intent) -> OrEnd<Address> {
    let place = machine.locate(pointer, bytes.into(), intent)?;
    let offset = place.offsets.concrete().map_or_else(|| machine.concretize(place.offsets.term), Ok)?;
    Ok(Address { object: place.object, offset: offset as i64 })
}

fn channel_at(machine: &mut Machine, pointer: Value) -> OrEnd<Address> {
    address_of(machine, pointer, 1, Intent::Read)
}

/// The same pointer with a known offset, on a path for each, so that the scheduler can read what it points to.
pub fn pin(machine: &mut Machine, pointer: Value) -> OrEnd<Value> {
    if !machine.settings().watches || pointer.is_known() {
        return Ok(pointer);
    }
    let Address { object, offset } = channel_at(machine, pointer)?;
    let own = machine.object(object);
    Ok(if own.size.is_some() { Value::pointer(own.base.wrapping_add(offset as u64), object) } else { pointer })
}

/// The call of the library's that the program has made.
fn call_at(machine: &Machine, address: Option<Address>) -> Action {
    let program = &machine.image.program;
    let own = machine.state.frames.iter().rev().map(|frame| program.function(frame.function));
    let outermost = own
        .take_while(|function| function.built_in)
        .last()
        .filter(|_| machine.state.own_frames(machine.image).next().is_some());
    outermost.map_or(Action::GoesOn, |function| Action::Calls(function.symbol, address))
}

/// A point for a step on the channel. Gives whether the wait has ended before its time-out, or `None` if the call must
/// be made again.
pub fn take_turn(machine: &mut Machine, pointer: Value, guard: Option<Guard>) -> OrEnd<Option<bool>> {
    if !has_started(machine) {
        return guard.map_or(Ok(true), |guard| wait_alone(machine, guard)).map(Some);
    }
    let channel = channel_at(machine, pointer)?;
    let wait = match guard {
        Some(Guard { word, value, is_timed }) => {
            Wait::While { channel, word: channel_at(machine, word)?, value, is_timed }
        }
        None => Wait::Nothing,
    };
    let is_blocked =
        guard.map_or(Ok(false), |guard| known_word(machine, guard.word).map(|word| word == guard.value))?;
    let touch = Touch::at(channel, 1, Intent::Write, Kind::Lock);
    if !is_granted(machine) {
        let footprint = Footprint::Memory { object: channel.object, span: touch.span, writes: true };
        return arrive(machine, Next::new(footprint, wait, call_at(machine, Some(channel)))).map(|()| None);
    }
    // Whoever made the lock may have published that through the lock alone.
    let mut clock = threads(machine).own().clock.clone();
    threads(machine).history.channel(channel).into_iter().for_each(|own| clock.join(&own.clock));
    check(machine, &touch, Some(&clock))?;
    pass(machine);
    if is_blocked {
        note_luck(machine, Luck::TimedOut);
    }
    if is_reduced(machine) {
        reverse_wait(machine, threads(machine).running);
    }
    use_channel(machine, channel, wait != Wait::Nothing);
    Ok(Some(!is_blocked))
}

/// Paths that were joined before the first thread started may have left a choice there, which the scheduler cannot read.
fn known_word(machine: &mut Machine, pointer: Value) -> OrEnd<u32> {
    let word = machine.load(pointer, 4)?;
    let bits = machine.defined(word, 32, "the state of a lock")?;
    let known = machine.concretize(bits)?;
    if !word.is_plain() {
        machine.store(pointer, 4, Value::number(known))?;
        machine.allow_forks();
    }
    Ok(known as u32)
}

/// With no other thread, what is not free now never will be. But the entry's caller may have threads,
/// which could reach all but a local.
fn wait_alone(machine: &mut Machine, Guard { word, value, is_timed }: Guard) -> OrEnd<bool> {
    if known_word(machine, word)? != value {
        return Ok(true);
    }
    if is_timed {
        return Ok(false);
    }
    let has_object =
        machine.state.get::<Inputs>().list.iter().any(|input| input.pointee().is_some_and(|own| own.size.is_none()));
    let is_local = word.known_object().is_some_and(|id| machine.object(id).storage == Storage::Stack);
    if (machine.settings().checks.trusts_assertions || has_object) && !is_local && machine.checks(FaultKind::Deadlock) {
        return Err(machine.gap(Reason::Precondition(FaultKind::Deadlock, "a call with no other thread".into())));
    }
    Err(machine.fault(FaultKind::Deadlock, "this waits for another thread, and there is none").into())
}

fn use_channel(machine: &mut Machine, channel: Address, has_waited: bool) {
    if is_reduced(machine) {
        let threads = threads_mut(machine);
        let (current, steps) = (threads.trace.current(), &mut threads.history.channel_mut(channel).steps);
        match steps.iter().next().copied() {
            Some(last) if last == current => return,
            last if has_waited => threads.trace.enabler = last,
            last => threads.trace.conflicts.extend(last),
        }
        steps.push(current);
    }
    record(machine, Touch::at(channel, 1, Intent::Write, Kind::Lock), true);
}

pub fn rouse(machine: &mut Machine, pointer: Value) -> OrEnd<()> {
    if has_started(machine) {
        let channel = channel_at(machine, pointer)?;
        use_channel(machine, channel, false);
        loops::note_progress(machine);
    }
    Ok(())
}

pub fn note_progress(machine: &mut Machine) {
    if has_started(machine) {
        loops::note_progress(machine);
    }
}

pub fn look_at(machine: &mut Machine, pointer: Value) -> OrEnd<()> {
    if has_started(machine) {
        let channel = channel_at(machine, pointer)?;
        record(machine, Touch::at(channel, 1, Intent::Read, Kind::Lock), false);
    }
    Ok(())
}

pub fn touch(machine: &mut Machine, pointer: Value, length: Term) -> OrEnd<()> {
    if has_started(machine) {
        let Address { object, offset } = channel_at(machine, pointer)?;
        let access =
            Access { object, guard: Term::TRUE, offset: Term::long(offset as u64), length, intent: Intent::Write };
        let touch = Touch::new(machine.terms, access, Kind::Plain);
        check(machine, &touch, None)?;
        record(machine, touch, true);
    }
    Ok(())
}

pub fn publish(machine: &mut Machine, pointer: Value) -> OrEnd<()> {
    if has_started(machine) {
        let (channel, threads) = (channel_at(machine, pointer)?, threads_mut(machine));
        let running = threads.running;
        threads.history.channel_mut(channel).clock.join(&threads.all[running].clock);
        threads.own_mut().clock.tick(running);
    }
    Ok(())
}

pub fn inherit(machine: &mut Machine, pointer: Value) -> OrEnd<()> {
    if has_started(machine) {
        let (channel, threads) = (channel_at(machine, pointer)?, threads_mut(machine));
        let published = threads.history.channel(channel).map(|own| own.clock.clone());
        threads.own_mut().clock.join(&published.unwrap_or_default());
    }
    Ok(())
}

/// Gives whether the thread had held it.
pub fn hold(machine: &mut Machine, pointer: Value, holds: bool) -> OrEnd<bool> {
    if !machine.settings().watches {
        return Ok(true);
    }
    let (lock, held) = (channel_at(machine, pointer)?, &mut threads_mut(machine).own_mut().held);
    let position = held.iter().rposition(|&own| own == lock);
    match position {
        _ if holds => held.push(lock),
        Some(position) => drop(held.remove(position)),
        None => {}
    }
    Ok(position.is_some())
}

/// A point that takes no channel. False if the call must be made again.
fn wait_for(machine: &mut Machine, next: Next) -> OrEnd<bool> {
    if !is_granted(machine) {
        return arrive(machine, next).map(|()| false);
    }
    pass(machine);
    Ok(true)
}

/// False if the call must be made again.
pub fn await_change(machine: &mut Machine) -> OrEnd<bool> {
    let footprint = if machine.checks(FaultKind::DataRace) { Footprint::Library } else { Footprint::Anything };
    let wait = Wait::Change { since: threads(machine).own().step_began };
    wait_for(machine, Next::new(footprint, wait, call_at(machine, None)))
}

/// False if the call must be made again.
pub fn give_up(machine: &mut Machine) -> OrEnd<bool> {
    wait_for(machine, Next::new(Footprint::Nothing, Wait::Redundant, Action::GoesOn))
}
