//! Numbers and strings from the world outside. In a closed world each has its usual value.

use std::sync::Arc;

use super::component::pointees;
use super::conventions::{fixed_string, lent_string};
use super::fresh::{next_name, register, scalar_term};
use super::rules::is_open_world;
use super::{InputId, InputKind};
use crate::machine::Machine;
use crate::memory::Value;
use crate::outcome::{Assumption, OrEnd};
use crate::term::Term;

/// The addresses of these strings lie apart from those of other inputs, which a concrete run makes in another order.
const FIRST_STRING: usize = 1024;

pub fn note_closed_world(machine: &mut Machine) {
    if !super::rules::rules_of(machine).world.is_open {
        machine
            .note(Assumption::Environment("the world outside holds only what is given, and no call fails by bad luck"));
    }
}

/// No decision may follow.
pub fn outside_number(machine: &mut Machine, name: Arc<str>, usual: u32, is_told: bool) -> Term {
    if !is_open_world(machine) {
        note_closed_world(machine);
        return Term::word(usual);
    }
    machine.forbid_forks();
    let id = InputId::Outside { name, usual, is_told };
    let name = next_name(machine, &id);
    let is_missing = machine.given().is_some_and(|witness| !witness.has(machine.terms.name(name)));
    let value = if is_missing { Term::word(usual) } else { scalar_term(machine, name, 32) };
    register(machine, id, name, InputKind::Scalar { value, is_float: false });
    value
}

/// No decision may follow.
pub fn outside_string(machine: &mut Machine, name: Arc<str>, usual: &[u8], is_told: bool) -> OrEnd<Value> {
    let id = InputId::OutsideString { name, is_told };
    let is_missing = machine.given().is_some_and(|witness| !witness.has(machine.terms.name(next_name(machine, &id))));
    if !is_open_world(machine) || is_missing && !usual.is_empty() {
        note_closed_world(machine);
        super::fresh::reserve_name(machine, id);
        return fixed_string(machine, usual);
    }
    machine.forbid_forks();
    let first = machine.space().input_address(FIRST_STRING);
    let is_string = |base: u64| (first..machine.space().input_address(2 * FIRST_STRING)).contains(&base);
    let earlier = pointees(machine).filter(|pointee| is_string(pointee.base)).count();
    lent_string(machine, id, FIRST_STRING + earlier)
}
