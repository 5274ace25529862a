//! Where an object really lies is an input, but only for a program that looks at the bits of its address.
//!
//! Pointers keep the addresses that qsym chose. The real one is greater by a shift, which is a multiple of the
//! alignment that the object is sure to have.

use super::fresh::add_scalar;
use super::input::PLACEMENT;
use super::lazy::resolve_input;
use super::pointers::object_of_input;
use super::promise::{element_size, promise_for, promise_of};
use super::types::byte_parameter;
use super::{InputId, Inputs};
use crate::harness::FUZZER_ENTRY;
use crate::machine::Machine;
use crate::memory::{ObjectId, Provenance, SHIFT_BITS, Value};
use crate::outcome::{Assumption, OrEnd, Witness};
use crate::term::Term;

const WORD: u64 = 8;
/// A fuzzer's engine gets its buffer from `malloc`.
const FUZZER_DATA: u64 = 16;

/// The live object that a value points into, which is made if the value's type says that it is a pointer.
pub fn pointed_object(machine: &mut Machine, value: Value) -> OrEnd<Option<ObjectId>> {
    let found = match value.implied_origin(machine.terms).provenance(machine.terms) {
        Provenance::Object(id) => Some(id),
        Provenance::Input(root) => match object_of_input(machine, value) {
            None if promise_for(machine, root).is_some() => resolve_input(machine, root, root)?,
            known => known,
        },
        _ => None,
    };
    Ok(found.filter(|&id| machine.state.memory.get(&machine.image.globals, id).is_some()))
}

/// What to add to an address in the object, so that the bits of `seen` are real. Decisions may follow.
pub fn shift_of(machine: &mut Machine, id: ObjectId, seen: u64) -> OrEnd<Term> {
    let (terms, base, alignment) = (machine.terms, machine.object(id).base, alignment_of(machine, id, seen));
    let input = machine.state.get::<Inputs>().input_at(id).map(|(input, _)| terms.name(input.name).clone());
    // The path has tested this pointer before it had an object, and so has chosen its bits.
    if input.is_some() && base % 16 != 0 {
        return Ok(Term::long(0));
    }
    let padding = Term::long(base.wrapping_neg() & (alignment - 1));
    // A long concrete run may look at a great many objects, and an input that the witness lacks is zero.
    let is_unshifted = |witness: &Witness| !witness.0.iter().any(|input| input.name.starts_with(PLACEMENT));
    if seen < alignment || super::rules::rules_of(machine).is_test || machine.given().is_some_and(is_unshifted) {
        return Ok(padding);
    }
    let shift = match machine.state.get::<Inputs>().shifts.iter().find(|shifted| shifted.0 == id) {
        Some(&(_, shift)) => shift,
        None => {
            let owner = input.or_else(|| machine.image.program.symbol(id).map(|symbol| symbol.name.clone()));
            let shift = add_scalar(machine, InputId::Placement(owner), SHIFT_BITS, false);
            machine.state.get_mut::<Inputs>().shifts.push((id, shift));
            machine.assume(terms.equals(terms.and(shift, shift.like(alignment - 1)), 0))?;
            shift
        }
    };
    Ok(terms.add(padding, terms.zext(shift, 64)))
}

/// How far an address in a live object lies past a multiple of `alignment`. Decisions may follow.
pub fn misalignment(machine: &mut Machine, id: ObjectId, bits: Term, alignment: u64) -> OrEnd<Term> {
    let terms = machine.terms;
    let seen = alignment - 1;
    let is_input = machine.state.get::<Inputs>().input_at(id).is_some();
    // The caller aligns what it passes, unless its type says that these are just bytes.
    let shift = match machine.state.get::<Inputs>().shifts.iter().find(|(object, _)| *object == id) {
        _ if !is_input || byte_parameter(machine, id).is_some() => shift_of(machine, id, seen)?,
        Some(&(_, shift)) => terms.and(terms.zext(shift, 64), Term::long(WORD - 1)),
        None => Term::long(0),
    };
    let address = terms.plus(machine.offset_in(id, bits), machine.object(id).base);
    Ok(terms.and(terms.add(address, shift), Term::long(seen)))
}

fn alignment_of(machine: &mut Machine, id: ObjectId, seen: u64) -> u64 {
    let is_declared = match machine.state.get::<Inputs>().input_at(id) {
        Some((_, pointee)) => pointee.size.is_some(),
        None => return machine.object(id).alignment.into(),
    };
    match () {
        _ if &*machine.image.entry().name == FUZZER_ENTRY => FUZZER_DATA,
        // A concrete run knows no types, and its witness has the shift that they allowed.
        _ if is_declared || machine.given().is_some() => 1,
        _ if promise_of(machine, id).is_some() => WORD.min(1 << element_size(machine, id).trailing_zeros()),
        _ => {
            if !seen.is_multiple_of(WORD) {
                let text = "a pointer input of unknown type is aligned to 8 bytes, unless the code tests that first";
                machine.note(Assumption::Environment(text));
            }
            WORD
        }
    }
}
