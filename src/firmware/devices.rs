//! A `volatile` access to a fixed address is a device's register. Each read is a new input, and a write is only shown.

use super::component::{Firmware, Happening, note_happening};
use super::fixed::{FixedAddress, fixed_address, require_stated};
use super::interrupts::write_controller;
use super::rules::firmware_rules;
use super::waiting::{self, Arrival};
use crate::inputs::{self, InputId, InputKind, Inputs};
use crate::machine::{Intent, Machine};
use crate::memory::{ObjectId, Value};
use crate::outcome::{Assumption, FaultKind, OrEnd};
use crate::source::description::{Description, Form, TypeId};
use crate::term::Term;
use crate::world::transcript;

/// No device has a register among the members of a null pointer.
const NULL_PAGE: u64 = 4096;
/// A fuzzer's run lists so many readings that its inputs lack, for mutation to work on.
const MOST_OFFERED: u32 = 256;
const DEEPEST_BLOCK: usize = 4;

/// The value that a `volatile` load gives, if it is of a register.
pub fn read_register(machine: &mut Machine, address: Value, bytes: u8) -> OrEnd<Option<Value>> {
    if !is_register(machine, address, bytes, Intent::Read)? {
        return Ok(None);
    }
    let value = reading(machine, 8 * bytes)?;
    note_happening(machine, Happening::Read { site: machine.site(), address: address.bits, value: value.raw() });
    Ok(Some(value.into()))
}

/// Makes a `volatile` store if it is to a register, and says whether it was.
pub fn write_register(machine: &mut Machine, address: Value, bytes: u8, value: Value) -> OrEnd<bool> {
    if !is_register(machine, address, bytes, Intent::Write)? {
        return Ok(false);
    }
    let bits = machine.defined(value, 8 * bytes, "what is written to a register")?;
    write_controller(machine, address.term(machine.terms, 64), bits);
    note_happening(machine, Happening::Written { site: machine.site(), address: address.bits, value: bits.raw() });
    // A block that a device has been told of is no leak.
    inputs::hand_over(machine, value, "a device takes over the blocks whose addresses it is given").map(|()| true)
}

fn is_register(machine: &mut Machine, address: Value, bytes: u8, intent: Intent) -> OrEnd<bool> {
    let (terms, Some(_)) = (machine.terms, firmware_rules(machine).filter(|rules| rules.has_devices)) else {
        return Ok(false);
    };
    if !machine.decide(terms.equals(address.undefined(terms, 64), 0))? {
        return Ok(false);
    }
    let Some(FixedAddress { bits, has_base }) = fixed_address(machine, address)? else {
        let object = machine.locate(address, bytes.into(), intent)?.object;
        return Ok(is_register_block(machine, object));
    };
    let is_null = terms.ult(bits, Term::long(NULL_PAGE));
    // Nothing is known of a device's size, so an index cannot be said to leave it.
    if has_base && !firmware_rules(machine).is_some_and(|rules| rules.is_exhaustive) && !is_null.is_constant() {
        machine
            .presume(terms.not(is_null), Assumption::Environment("an index into a device's registers stays there"))?;
    }
    if machine.decide(is_null)? {
        return Ok(false);
    }
    require_stated(machine, bits, bytes.into(), intent)?;
    let past = terms.and(bits, Term::long(u64::from(bytes) - 1));
    let message = || format!("a register of {bytes} bytes must be aligned to that many");
    machine.check_rule(FaultKind::Misaligned, terms.equals(past, 0), message).map(|()| true)
}

/// Whether it is what a pointer input points to, and nothing in its type speaks against a device.
fn is_register_block(machine: &Machine, id: ObjectId) -> bool {
    if machine.state.get::<Inputs>().input_at(id).is_none_or(|(_, pointee)| pointee.size.is_some()) {
        return false;
    }
    let Some(of) = inputs::element_type(machine, id) else { return true };
    let description = machine.image.program.sources.description(of.file);
    // A pointer to `volatile` bytes is as likely to be a buffer that an interrupt fills.
    description.underlying(of.id).is_some_and(|own| own.size > 1) && is_all_volatile(description, of.id, 0)
}

fn is_all_volatile(description: &Description, of: TypeId, depth: usize) -> bool {
    let is_filler =
        |name: &str| ["reserved", "rsvd", "pad", "unused"].iter().any(|word| name.to_lowercase().contains(word));
    match description.underlying(of).map(|own| &own.form) {
        _ if depth > DEEPEST_BLOCK => false,
        Some(Form::Pointer(_)) | None => false,
        _ if description.chain(of).any(|(_, own)| own.is_volatile) => true,
        Some(&Form::Array(Some(element), _)) => is_all_volatile(description, element, depth + 1),
        Some(Form::Record { members, .. }) => {
            members.iter().all(|member| is_filler(&member.name) || is_all_volatile(description, member.of, depth + 1))
        }
        Some(_) => false,
    }
}

/// What a device answers at this place. One that the inputs lack answers as it last did there. No decision may follow.
pub fn reading(machine: &mut Machine, width: u8) -> OrEnd<Term> {
    read_anew(machine, width, false)
}

/// Whether a new reading is zero. Each answer gets a path, since a loop on two joined paths would never be seen to repeat.
pub fn reads_zero(machine: &mut Machine) -> OrEnd<Term> {
    let value = read_anew(machine, 8, true)?;
    Ok(machine.terms.equals(value, 0))
}

fn read_anew(machine: &mut Machine, width: u8, is_flag: bool) -> OrEnd<Term> {
    let terms = machine.terms;
    if inputs::has_any_size(machine) {
        machine.forbid_forks();
        return Ok(inputs::any_number(machine, "register", width));
    }
    let (arrival, count) = (Arrival::new(machine), machine.state.get::<Firmware>().readings);
    let name = terms.intern_name(&format!("register:{}", count + 1));
    let last = arrival.last.as_ref().and_then(|last| last.reading).map(|last| terms.zext(last, width));
    let spent = arrival.spent_polls(machine);
    let is_new = match machine.given() {
        Some(witness) => witness.has(terms.name(name)),
        None => spent.is_none(),
    };
    if arrival.is_repeat && !machine.source.is_given() {
        return Err(waiting::rest(machine));
    }
    spent.into_iter().for_each(|polls| waiting::cut(machine, polls));
    if !is_new && arrival.is_worn_out(machine) {
        return Err(waiting::rest(machine));
    }
    let value =
        if is_new { inputs::scalar_term(machine, name, width) } else { last.unwrap_or(Term::constant(0, width)) };
    let result = if is_flag { value.like((!machine.decide(terms.equals(value, 0))?).into()) } else { value };
    machine.forbid_forks();
    if is_new || machine.source.is_invented() && count < MOST_OFFERED {
        let id = InputId::Reading(terms.name(name).clone());
        inputs::register(machine, id, name, InputKind::Scalar { value, is_float: false });
    }
    arrival.note(machine, true, Some(value), false);
    machine.state.get_mut::<Firmware>().readings += 1;
    transcript::write_transcript(machine, |transcript| transcript.obstacle = Some("reads a device's register".into()));
    Ok(result)
}
