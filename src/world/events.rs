//! Whether a call fails, and what else happens to a program. Each event is an input, and a bound limits how often it is taken.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::leaks::{check_handles, check_leaks};
use super::{Luck, World, transcript};
use crate::inputs::{self, InputId, InputKind, numbered};
use crate::machine::{Machine, Source};
use crate::outcome::{Assumption, Bound, Ending, OrEnd, Reason, WorldEvent};
use crate::program::Fate;
use crate::term::Term;

/// With one event of each kind allowed, so many calls at one place may fail or wait in vain. It doubles with each further one.
const FIRST_TRIES: u32 = 32;
/// The same for inputs that are taken as they are.
const MOST_GIVEN_TRIES: u32 = 1 << 16;
/// The calls in progress that tell one place from another.
const PLACE_DEPTH: usize = 4;
/// Of the events that do not happen, a fuzzer's run lists so many, for mutation to turn on.
const MOST_OFFERED: u32 = 4;

/// What the program does with the result of its call of the library, in the functions that pass it on too.
pub fn fate_of_call(machine: &Machine) -> Fate {
    let (image, mut frames) = (machine.image, machine.state.frames.iter().rev().peekable());
    while frames.next_if(|frame| image.program.function(frame.function).built_in).is_some() {}
    for frame in frames {
        match image.program.fate(image.code(frame.function), frame.pc) {
            Fate::Returned if !frame.interrupts => {}
            Fate::Returned => break,
            fate => return fate,
        }
    }
    Fate::Trusted
}

pub fn worsen_luck(machine: &mut Machine, luck: Luck) {
    if inputs::is_open_world(machine) && machine.state.get::<World>().luck < luck {
        machine.state.get_mut::<World>().luck = luck;
    }
}

/// Whether a call has failed by bad luck.
pub fn has_failed_call(machine: &Machine) -> bool {
    machine.state.get::<World>().occasions.taken[WorldEvent::Failure as usize] > 0
}

pub fn event_limit(machine: &Machine) -> u32 {
    inputs::rules_of(machine).max_events.max(inputs::scope_of(machine).events)
}

/// A hash of the innermost calls in progress.
pub fn place(machine: &Machine) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    machine
        .state
        .own_frames(machine.image)
        .take(PLACE_DEPTH)
        .for_each(|frame| (frame.function, frame.pc).hash(&mut hasher));
    hasher.finish()
}

fn tries_here(machine: &Machine) -> u32 {
    machine.state.get::<World>().occasions.tries.get(&place(machine)).copied().unwrap_or(0)
}

fn count_try(machine: &mut Machine) {
    let place = place(machine);
    *machine.state.get_mut::<World>().occasions.tries.entry(place).or_default() += 1;
}

fn try_limit(machine: &Machine) -> u32 {
    FIRST_TRIES << event_limit(machine).saturating_sub(1).min(10)
}

/// The note of the bound that keeps an event from happening here, if one does.
fn bound_on(machine: &Machine, event: WorldEvent) -> Option<Assumption> {
    let limit = event_limit(machine);
    if machine.state.get::<World>().occasions.taken[event as usize] >= limit {
        return Some(Assumption::Events(limit, event));
    }
    let is_worn = inputs::rules_of(machine).may_raise(Bound::Events) && tries_here(machine) >= try_limit(machine);
    is_worn.then(|| Assumption::Tries(try_limit(machine)))
}

/// How many inputs of this name the path has met, and the name and the value of the next.
fn next_occasion(machine: &Machine, plain: &str, width: u8) -> (u32, Arc<str>, Term) {
    let met = machine.state.get::<World>().occasions.met.get(plain).copied().unwrap_or(0);
    let name: Arc<str> = numbered(plain, met as usize, |_| false).into();
    let value = inputs::scalar_term(machine, machine.terms.intern_name(&name), width);
    (met, name, value)
}

/// Decides on the next input of this name, and gives it unless it is zero. No decision may follow.
fn occasion(machine: &mut Machine, event: WorldEvent, plain: &str, width: u8, is_bounded: bool) -> OrEnd<Option<Term>> {
    let terms = machine.terms;
    if inputs::has_any_size(machine) {
        let number = inputs::any_number(machine, plain, width);
        return Ok((!machine.decide(terms.equals(number, 0))?).then_some(number));
    }
    let ((met, name, value), taken) =
        (next_occasion(machine, plain, width), machine.state.get::<World>().occasions.taken[event as usize]);
    let is_quiet = terms.equals(value, 0);
    let bound = bound_on(machine, event).filter(|_| is_bounded);
    let happens = match (machine.source, bound) {
        (Source::Symbolic, Some(bound)) => {
            inputs::park_beyond(machine, is_quiet, Bound::Events);
            machine.note(bound);
            false
        }
        (Source::Invented(_), Some(_)) if !inputs::rules_of(machine).may_raise(Bound::Events) => false,
        _ => !machine.decide(is_quiet)?,
    };
    machine.forbid_forks();
    if machine.given().is_none() {
        count_try(machine);
    }
    let occasions = &mut machine.state.get_mut::<World>().occasions;
    occasions.met.insert(plain.into(), met + 1);
    occasions.taken[event as usize] += u32::from(happens && is_bounded);
    if happens || machine.source.is_invented() && event != WorldEvent::Failure && met < taken + MOST_OFFERED {
        let value = if happens { value } else { value.like(0) };
        inputs::register(
            machine,
            InputId::Event(name.clone()),
            terms.intern_name(&name),
            InputKind::Scalar { value, is_float: false },
        );
    }
    Ok(happens.then_some(value))
}

/// Zero if the event does not happen, and otherwise a number from 1 to `most`. No decision may follow.
pub fn happens(machine: &mut Machine, event: WorldEvent, most: Term) -> OrEnd<Term> {
    if !inputs::is_open_world(machine) {
        inputs::note_closed_world(machine);
        return Ok(most.like(0));
    }
    let is_mishap = matches!(event, WorldEvent::ShortCount | WorldEvent::Delay | WorldEvent::Signal);
    if inputs::surroundings_of(machine).is_some() && !is_mishap {
        return Err(machine.gap(Reason::Unmodelled(format!("a comparison on any {}", event.noun()))));
    }
    if is_mishap && !has_failures(machine) {
        return Ok(most.like(0));
    }
    let name = format!("{}{}", event.noun(), WorldEvent::HAPPENS);
    let Some(value) = occasion(machine, event, &name, most.width(), true)? else { return Ok(most.like(0)) };
    if event == WorldEvent::Signal {
        worsen_luck(machine, Luck::Signalled);
    }
    match machine.given() {
        Some(_) => Ok(most.like(value.raw().min(most.raw()))),
        None => machine.assume(machine.terms.ule(value, most)).map(|()| value),
    }
}

/// Which of so many events of one kind happens, if any does. One that `must` is not counted against the bound. No
/// decision may follow. Each `phase` of a run numbers its own occasions.
pub fn choose(machine: &mut Machine, event: WorldEvent, phase: &str, count: usize, must: bool) -> OrEnd<Option<usize>> {
    let (plain, last) = (format!("{}{phase}{}", event.noun(), WorldEvent::HAPPENS), count.min(u8::MAX.into()) as u64);
    let (_, _, value) = next_occasion(machine, &plain, 8);
    let mut chosen = value.raw().min(last);
    if machine.given().is_none() && (must || bound_on(machine, event).is_none()) {
        machine.assume(machine.terms.between(value, must.into(), last))?;
        chosen = inputs::each_of(machine, value, must.into(), last)?;
    }
    Ok(occasion(machine, event, &plain, 8, !must)?.map(|_| chosen as usize - 1))
}

fn has_failures(machine: &mut Machine) -> bool {
    let world = &inputs::rules_of(machine).world;
    if world.is_open && !world.has_failures {
        machine.note(Assumption::Environment("no call fails by bad luck, is cut short or is interrupted"));
    }
    inputs::note_closed_world(machine);
    world.has_failures && inputs::is_open_world(machine)
}

/// The input that makes the program's call fail, on a path where it does. No decision may follow.
pub fn fails(machine: &mut Machine, call: &str) -> OrEnd<Option<Term>> {
    let is_allocation = call == "malloc";
    let is_forced = is_allocation && inputs::rules_of(machine).world.malloc_may_fail;
    if !is_forced {
        if !has_failures(machine) {
            return Ok(None);
        }
        // To abort at once for want of memory is no fault, so that path is not worth following.
        let least = if is_allocation { Fate::Tested } else { Fate::Demanded };
        if fate_of_call(machine) < least {
            machine.log.assumptions.extend(is_allocation.then_some(Assumption::UNTESTED_CALLS));
            return Ok(None);
        }
    }
    let failure = occasion(machine, WorldEvent::Failure, &format!("{call}{}", WorldEvent::FAILS), 8, !is_forced)?;
    if failure.is_some() {
        worsen_luck(machine, if is_forced { Luck::Good } else { Luck::Failed });
        transcript::answer(machine);
        transcript::note(machine, |exchange| exchange.failure = Some(call.into()));
    }
    Ok(failure)
}

/// A call has come back with nothing new. A program that goes on asking would do so for ever.
pub fn idle(machine: &mut Machine) -> OrEnd<()> {
    if !inputs::is_open_world(machine) || inputs::has_any_size(machine) {
        return Ok(());
    }
    let limit = if machine.source.is_given() { MOST_GIVEN_TRIES } else { 2 * try_limit(machine) };
    if tries_here(machine) < limit {
        count_try(machine);
        return Ok(());
    }
    inputs::park_beyond(machine, Term::FALSE, Bound::Events);
    machine.note(Assumption::Tries(try_limit(machine)));
    wait_for_ever(machine).map(drop)
}

/// Ends a path on which nothing more comes from outside. What it has lost by then is a leak.
pub fn wait_for_ever(machine: &mut Machine) -> OrEnd<std::convert::Infallible> {
    if !inputs::is_open_world(machine) {
        return Err(machine.gap(Reason::Unmodelled("waiting for a peer or a signal in a closed world".into())));
    }
    transcript::note(machine, |exchange| exchange.waits = true);
    let roots = machine.state.registers.clone();
    check_handles(machine, &roots, true)?;
    check_leaks(machine, roots, true)?;
    machine.state.get_mut::<World>().is_waiting = true;
    Err(Box::new(Ending::Excluded))
}
