//! The special registers, and the monitor of exclusive loads. Translated assembly calls these.

use super::component::{BASEPRI, Firmware, Happening, MASKS, note_happening};
use super::devices::reading;
use super::devices::reads_zero;
use super::rules::running_handler;
use super::waiting::{self, Arrival};
use crate::inputs::{self, InputId};
use crate::machine::Machine;
use crate::memory::Value;
use crate::outcome::{OrEnd, Reason};
use crate::term::Term;

/// These hold what is written to them, as the masks do. Any other may change by itself, as a counter does.
const STEADY: [&str; 14] = [
    BASEPRI, "control", "msp", "psp", "msplim", "psplim", "mtvec", "mscratch", "mepc", "mhartid", "misa", "medeleg",
    "mideleg", "sstatus",
];
/// A write to one of these may mask interrupts or round floats in ways that qsym does not follow.
const UNFOLLOWED: [&str; 6] = ["cpsr", "fpcr", "fcsr", "frm", "spsr", "satp"];
/// Where a handler finds `mstatus`, whose bit for interrupts is put back when it returns.
const HANDLERS_STATUS: &str = "mstatus in a handler";

fn key<'n>(machine: &Machine, name: &'n str) -> &'n str {
    if name == "mstatus" && running_handler(machine).is_some() { HANDLERS_STATUS } else { name }
}

/// The bits that the register has.
fn width_of(machine: &Machine, name: &str) -> u8 {
    match name {
        "primask" | "faultmask" => 1,
        BASEPRI => 8,
        "ipsr" => 9,
        _ => machine.target().pointer_bits(),
    }
}

/// No decision may follow.
pub fn read_special(machine: &mut Machine, name: &str) -> OrEnd<Value> {
    let (terms, width, key) = (machine.terms, width_of(machine, name), key(machine, name));
    let is_steady = STEADY.contains(&name) || MASKS.iter().any(|(mask, ..)| *mask == name) || name == "ipsr";
    if !is_steady || inputs::has_any_size(machine) {
        return Ok(terms.zext(terms.zext(reading(machine, machine.target().pointer_bits())?, width), 64).into());
    }
    if name == "ipsr" {
        match running_handler(machine) {
            // Arm numbers the processor's own exceptions first, of which the timer's is the last.
            Some(handler) => return Ok(Value::number(handler.line.map_or(15, |line| u64::from(line) + 16))),
            None if &*machine.image.entry().name == "main" => return Ok(Value::ZERO),
            None => {}
        }
    }
    if let Some(&known) = machine.state.get::<Firmware>().processor.special.get(key) {
        return Ok(known);
    }
    // The entry's caller may have left it in any state.
    machine.forbid_forks();
    let first = inputs::single_scalar(
        machine,
        InputId::Reading(format!("register:{key}").into()),
        machine.target().pointer_bits(),
    );
    let first = terms.zext(terms.zext(first, width), 64);
    let first = if key == HANDLERS_STATUS { terms.and(first, Term::long(!8)) } else { first };
    note_happening(machine, Happening::Special { name: name.into(), value: first.raw() });
    machine.state.get_mut::<Firmware>().processor.special.insert(key.into(), first.into());
    Ok(first.into())
}

pub fn write_special(machine: &mut Machine, name: &str, value: Value) -> OrEnd<()> {
    if UNFOLLOWED.iter().any(|own| name.starts_with(own)) {
        return Err(machine.gap(Reason::Unmodelled(format!("a write to `{name}`"))));
    }
    let (terms, width) = (machine.terms, width_of(machine, name));
    let bits = machine.defined(value, width, "what is written to a special register")?;
    if !inputs::has_any_size(machine) {
        let (key, kept) = (key(machine, name), Value::from(terms.zext(bits, 64)));
        let kept = value.origin().as_object().map_or(kept, |_| kept.with_origin(value.origin()));
        machine.state.get_mut::<Firmware>().processor.special.insert(key.into(), kept);
    }
    Ok(())
}

/// An exclusive load claims it, and `clrex` gives it up.
pub fn claim_monitor(machine: &mut Machine, claims: bool) {
    machine.state.get_mut::<Firmware>().processor.has_monitor = claims && !inputs::has_any_size(machine);
}

/// Whether an exclusive store succeeds. It may always fail, since not every interrupt is known. No decision may follow.
pub fn is_store_exclusive(machine: &mut Machine) -> OrEnd<Term> {
    let has_monitor = machine.state.get::<Firmware>().processor.has_monitor || inputs::has_any_size(machine);
    let succeeds = if has_monitor { reads_zero(machine)? } else { Term::FALSE };
    claim_monitor(machine, false);
    Ok(succeeds)
}

/// `wfi`. It may end for an interrupt that has no handler here, so the path goes on unless it has been here before.
pub fn wait(machine: &mut Machine) -> OrEnd<()> {
    // Where there are handlers, the pause before this has looked already.
    if inputs::has_any_size(machine) || machine.settings().pauses {
        return Ok(());
    }
    let arrival = Arrival::new(machine);
    if arrival.is_repeat && (!machine.source.is_given() || arrival.is_worn_out(machine)) {
        return Err(waiting::rest(machine));
    }
    arrival.note(machine, true, None, false);
    Ok(())
}
