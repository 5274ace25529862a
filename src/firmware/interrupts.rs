//! A handler may run before each access to what it shares, unless it is masked. Whether it does is an input.
//!
//! What the program does between two such accesses cannot matter to a handler, so no other place need be tried.

use std::ops::Range;

use super::component::{BASEPRI, Firmware, Happening, MASKS, note_happening};
use super::rules::{FirmwareRules, Handler, firmware_rules, running_handler};
use super::waiting::{self, Arrival};
use crate::inputs;
use crate::machine::Machine;
use crate::memory::{Provenance, Value};
use crate::outcome::{Assumption, OrEnd, Reason, WorldEvent};
use crate::program::{Operation, Pause};
use crate::sequence::{Caller, Purpose};
use crate::target::Architecture;
use crate::term::Term;
use crate::world::{self, transcript};

/// The registers of a Cortex-M's interrupt controller that enable lines, disable them, and hold their priorities.
const ENABLE: Range<u64> = 0xe000_e100..0xe000_e140;
const DISABLE: Range<u64> = 0xe000_e180..0xe000_e1c0;
const PRIORITIES: Range<u64> = 0xe000_e400..0xe000_e5f0;

const UNNESTED: Assumption =
    Assumption::Environment("a handler interrupts another only where the path has given it the higher priority");
const BELOW_BASEPRI: Assumption =
    Assumption::Environment("BASEPRI masks each handler, unless the path has given it a higher priority");
const OFF_AT_RESET: Assumption = Assumption::Environment("when `main` starts, each line of the NVIC is disabled");

/// Follows a write to a register, in case it is the controller's.
pub fn write_controller(machine: &mut Machine, address: Term, value: Term) {
    let is_followed = firmware_rules(machine).is_some_and(|rules| !rules.handlers.is_empty());
    if !is_followed || machine.target().architecture != Architecture::Arm {
        return;
    }
    let known = machine.bounds(address);
    let meets = |range: &Range<u64>| known.min < range.end && range.start <= known.max;
    if ![ENABLE, DISABLE, PRIORITIES].iter().any(meets) {
        return;
    }
    let processor = &mut machine.state.get_mut::<Firmware>().processor;
    let Some((address, bits)) = known.value().zip(value.value()) else {
        // What is not known must leave a handler free to run.
        if meets(&ENABLE) {
            processor.enabled.clear();
            processor.is_doubtful = true;
        }
        processor.priorities.retain(|_, _| !meets(&PRIORITIES));
        return;
    };
    if PRIORITIES.contains(&address) {
        let lines = (address - PRIORITIES.start) as u32..;
        processor.priorities.extend(lines.zip(bits.to_le_bytes()).take(usize::from(value.width() / 8)));
    } else {
        let (enables, first) = (ENABLE.contains(&address), 8 * (address % (ENABLE.end - ENABLE.start)) as u32);
        processor.enabled.extend((0..64).filter(|bit| bits >> bit & 1 == 1).map(|bit| (first + bit, enables)));
    }
}

/// Whether a handler may use what the instruction after the pause does.
fn is_shared(machine: &mut Machine, rules: &FirmwareRules, pause: Pause, address: Value) -> OrEnd<bool> {
    let shares = |machine: &mut Machine, address: Value, writes: bool| {
        Ok(match machine.chosen_origin(address)?.provenance(machine.terms) {
            Provenance::Object(id) if machine.image.program.symbol(id).is_some() => {
                rules.shared.writes.contains(&id) || writes && rules.shared.reads.contains(&id)
            }
            // A write to a device may mask a handler.
            Provenance::None => pause != Pause::Call && (writes || !rules.ranges.is_empty()),
            _ => rules.shared.follows_pointers,
        })
    };
    match pause {
        Pause::Load | Pause::Store => shares(machine, address, pause == Pause::Store),
        Pause::Return => Ok(machine.state.frames.len() == 1),
        Pause::Halt => Ok(true),
        Pause::Round => Ok(false),
        Pause::Call => {
            let (frame, program) = (*machine.state.top(), &machine.image.program);
            let code = machine.image.code(frame.function);
            let Operation::Call(call) = code.details[frame.pc as usize + 1].operation else { return Ok(false) };
            let callee = address.origin().as_object().and_then(|id| program.symbol(id));
            match callee.filter(|callee| callee.built_in).map(|callee| &*callee.name) {
                None => return Ok(false),
                Some("__qsym_write_special" | "__qsym_wait" | "exit") => return Ok(true),
                Some(_) => {}
            }
            for argument in &code.calls[call as usize].arguments {
                // A number that is passed may look like a pointer input, and in a concrete run it does not.
                let value = machine.state.slot(argument.slot);
                if (value.origin().as_object().is_some() || inputs::is_typed_pointer(machine, value))
                    && shares(machine, value, true)?
                {
                    return Ok(true);
                }
            }
            Ok(false)
        }
    }
}

/// The handlers that nothing masks.
fn ready_handlers<'r>(machine: &mut Machine, rules: &'r FirmwareRules) -> OrEnd<Vec<&'r Handler>> {
    let (terms, firmware) = (machine.terms, machine.state.components.snapshot::<Firmware>());
    let processor = &firmware.processor;
    let bits_of = |name: &str| processor.special.get(name).map(|value| value.term(terms, 64));
    for (name, bits, masks_when_set) in MASKS {
        if let Some(value) = bits_of(name)
            && machine.decide(terms.nonzero(terms.and(value, Term::long(bits))))? == masks_when_set
        {
            return Ok(Vec::new());
        }
    }
    let priority = |handler: &Handler| processor.priorities.get(&handler.line?).copied();
    let (running, mut ready) = (running_handler(machine), Vec::new());
    for handler in &rules.handlers {
        let is_enabled = handler.line.and_then(|line| processor.enabled.get(&line).copied());
        if is_enabled.is_none() && handler.line.is_some() && rules.starts_disabled && !processor.is_doubtful {
            machine.note(OFF_AT_RESET);
            continue;
        }
        if let Some(running) = running {
            machine.log.assumptions.extend((running.function != handler.function).then_some(UNNESTED));
            if priority(handler).zip(priority(running)).is_none_or(|(own, other)| own >= other) {
                continue;
            }
        }
        let threshold = bits_of(BASEPRI).unwrap_or(Term::long(0));
        let is_above = priority(handler).map_or(Term::FALSE, |own| terms.ult(Term::long(own.into()), threshold));
        if !machine.decide(terms.or(terms.equals(threshold, 0), is_above))? {
            machine.note(BELOW_BASEPRI);
        } else if is_enabled != Some(false) {
            ready.push(handler);
        }
    }
    Ok(ready)
}

/// True if a handler has been entered, after which the pause comes again. `address` is what the next instruction uses.
pub fn offer_interrupt(machine: &mut Machine, pause: Pause, address: Value) -> OrEnd<bool> {
    let Some(rules) = firmware_rules(machine).filter(|rules| !rules.handlers.is_empty()) else { return Ok(false) };
    if !inputs::is_open_world(machine) || !is_shared(machine, rules, pause, address)? {
        return Ok(false);
    }
    if inputs::has_any_size(machine) {
        return Err(machine.gap(Reason::Unmodelled("an interrupt, in a proof,".into())));
    }
    let (ready, arrival) = (ready_handlers(machine, rules)?, Arrival::new(machine));
    let was_interrupted = arrival.last.as_ref().is_some_and(|last| last.was_interrupted);
    // A loop that reads a device as well has no need of one.
    let has_read = arrival.last.as_ref().is_some_and(|last| last.readings != machine.state.get::<Firmware>().readings);
    // Only an interrupt can end any other such loop, so one comes, and does not count against the bound.
    let waits = arrival.is_repeat && !machine.source.is_given();
    if waits && (was_interrupted || has_read || ready.is_empty() || machine.given().is_some()) {
        return Err(waiting::rest(machine));
    }
    if arrival.is_repeat {
        let spent = arrival.spent_polls(machine).or(arrival.is_worn_out(machine).then_some(arrival.rounds()));
        if let Some(rounds) = spent {
            waiting::cut(machine, rounds);
            return Err(waiting::rest(machine));
        }
    }
    // An earlier call must not move the interrupts of the entry's own.
    let step = machine.state.get::<Caller>().sequence.as_ref().and_then(|sequence| sequence.steps.last());
    let phase = if step.is_some_and(|step| step.purpose == Purpose::Earlier) { "@earlier" } else { "" };
    let chosen =
        if ready.is_empty() { None } else { world::choose(machine, WorldEvent::Interrupt, phase, ready.len(), waits)? };
    let is_repeat = arrival.is_repeat;
    arrival.note(machine, is_repeat, None, chosen.is_some());
    let Some(handler) = chosen.map(|position| ready[position]) else { return Ok(false) };
    note_happening(machine, Happening::Interrupt { site: machine.site(), handler: handler.function });
    transcript::write_transcript(machine, |transcript| transcript.obstacle = Some("needs an interrupt".into()));
    let processor = &mut machine.state.get_mut::<Firmware>().processor;
    processor.has_monitor = false;
    // It has come, so these were clear, though the path may not have looked.
    processor.special.extend(["primask", "faultmask"].map(|name| (name.into(), Value::ZERO)));
    machine.enter(handler.function, &[], None, true).map(|()| true)
}
