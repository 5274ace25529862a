//! SV-COMP takes memory that was never written to hold any value, which is the same each time that it is read.

use crate::inputs;
use crate::machine::{Machine, Place};
use crate::memory::Value;
use crate::outcome::{OrEnd, Reason};

/// Puts an input in the undefined bits of a value that was just loaded, for later loads to see too.
pub fn settle_garbage(machine: &mut Machine, place: Place, bytes: u8, value: Value) -> OrEnd<Value> {
    let (terms, width) = (machine.terms, bytes * 8);
    let (bits, undefined) = (value.term(terms, width), value.undefined(terms, width));
    if !machine.decide(terms.nonzero(undefined))? {
        return Ok(Value::from(bits).with_origin(value.origin()));
    }
    let garbage = terms.and(inputs::fresh(machine, "unwritten", width, false), undefined);
    let settled = terms.or(terms.and(bits, terms.not(undefined)), garbage).into();
    machine.write(place, 0, bytes, settled).map(|()| settled)
}

/// Garbage that was copied may be met again, and no real run can give it two values.
pub fn refuse_copied_garbage(machine: &Machine) -> OrEnd<()> {
    match machine.settings().checks.settles_garbage && machine.given().is_some() {
        true => Err(machine.gap(Reason::Unmodelled("a copy of memory that was never written".into()))),
        false => Ok(()),
    }
}
