//! A datasheet rules out many values of a register, and qsym reads none.

use crate::inputs::{self, InputId, InputKind, Inputs};
use crate::machine::Machine;
use crate::outcome::{Fault, FaultKind};

/// Whether an access is out of bounds by a number that a device gave, such as the count of a transfer. A single byte
/// is data from outside, which may be anything.
pub fn trusts_register(machine: &Machine, fault: &Fault) -> bool {
    if fault.kind != FaultKind::OutOfBounds || !inputs::rules_of(machine).needs_evidence || machine.source.is_given() {
        return false;
    }
    let terms = machine.terms;
    let place = terms.all(fault.preferences.iter().copied());
    let variables = terms.variables(&[place]);
    machine.state.get::<Inputs>().list.iter().any(|input| match (&input.id, &input.kind) {
        // A fuzzer's run cannot tell, so exploring is asked.
        (InputId::Reading(_), _) if machine.source.is_invented() => true,
        (InputId::Reading(_), &InputKind::Scalar { value, .. }) if variables.contains(&value) => {
            terms.replace(place, value, terms.and(value, value.like(0xff))) != place
        }
        _ => false,
    })
}
