//! What two compared functions cannot assume of the program around them: that its globals are as they
//! began, that its pointers are valid and apart, or that its functions leave memory alone.

use std::ops::Range;
use std::sync::Arc;

use super::component::{pointee_mut, pointee_of};
use super::havoc::{havoc, overwrite};
use super::objects::renew_input;
use super::rules::{exported_variables, own_variables, surroundings_of};
use super::{InputId, Inputs, Surroundings, UnknownCall};
use crate::machine::{Intent, Machine, Passed};
use crate::memory::{ObjectId, Storage, Value};
use crate::outcome::{Footprint, OrEnd};
use crate::term::{NameId, Term};

fn overwrite_global(machine: &mut Machine, id: ObjectId, suffix: &str) -> OrEnd<()> {
    let symbol = &machine.image.program.symbols[id.0 as usize];
    overwrite(machine, Value::pointer(symbol.address, id), u64::MAX, &format!("${}{suffix}", symbol.name)).map(drop)
}

/// No decision may follow.
pub fn make_variables_unknown(machine: &mut Machine) -> OrEnd<()> {
    let is_fresh = surroundings_of(machine).is_none_or(|surroundings| surroundings.is_fresh);
    own_variables(machine).filter(|_| !is_fresh).try_for_each(|id| overwrite_global(machine, id, ""))
}

fn parameter_position(machine: &Machine, name: NameId) -> Option<usize> {
    machine.state.get::<Inputs>().list.iter().find_map(|input| match input.id {
        InputId::Parameter(position) if input.name == name => Some(position),
        _ => None,
    })
}

/// Notes an access to an input of undeclared size.
pub fn note_footprint(machine: &mut Machine, id: ObjectId, offsets: Range<i64>, length: Term, intent: Intent) {
    if surroundings_of(machine).is_none() {
        return;
    }
    let needed = pointee_of(machine, id).needed.clone();
    if machine.state.frames[0].function == machine.settings().entry
        && (offsets.start < needed.start || offsets.end > needed.end)
    {
        pointee_mut(machine, id).needed = needed.start.min(offsets.start)..needed.end.max(offsets.end);
    }
    if let Some(InputId::Pointee { holder, field: None }) =
        machine.state.get::<Inputs>().input_at(id).map(|found| &found.0.id)
        && let Some(parameter) = parameter_position(machine, *holder)
    {
        let alignment = 1 << length.value().map_or(0, |length| length.trailing_zeros().min(3));
        Footprint { offsets, alignment, is_written: intent == Intent::Write }
            .add_to(&mut machine.log.footprints, parameter);
    }
}

/// Follows each way in which a pointer input needs no object of its own, and says whether this is one.
pub fn shares_object(machine: &mut Machine, root: Term, holder: NameId) -> OrEnd<bool> {
    let (terms, Some(Surroundings { footprints, .. })) = (machine.terms, surroundings_of(machine)) else {
        return Ok(false);
    };
    let footprint = terms.variable(root).and_then(|_| footprints.get(&parameter_position(machine, holder)?));
    let Some(footprint) = footprint else { return Ok(false) };
    if machine.bounds(root).value().is_some() {
        return Ok(true);
    }
    for id in exported_variables(machine) {
        let object = &machine.image.globals[id.0 as usize];
        let last =
            object.size.map_or(0, |size| size.raw() as i64) - footprint.offsets.start - footprint.alignment as i64;
        let inside = terms.between(
            root,
            object.base.wrapping_add_signed(-footprint.offsets.start),
            object.base.wrapping_add_signed(last),
        );
        let is_aligned = terms.equals(terms.and(root, Term::long(footprint.alignment - 1)), 0);
        if last >= -footprint.offsets.start && machine.decide(terms.and(inside, is_aligned))? {
            return Ok(true);
        }
    }
    for (&position, other) in footprints {
        let pointer = machine.state.get::<Inputs>().arguments[position].term(terms, 64);
        let Some(address) = machine.bounds(pointer).value().filter(|&address| address >= machine.space().inputs_start)
        else {
            continue;
        };
        for distance in footprint.distances(other) {
            if machine.decide(terms.equals(root, address.wrapping_add_signed(distance)))? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Records the call, which may change all that other code can reach. No decision may follow.
pub fn call_outside(machine: &mut Machine, name: Arc<str>, arguments: Vec<Passed>) -> OrEnd<()> {
    let memory = machine.state.memory.clone();
    let earlier = machine.state.get::<Inputs>().calls.oldest_first().into_iter().flat_map(|call| &call.arguments);
    let calls = machine.state.get::<Inputs>().calls.len() + 1;
    let is_local = |value: &Value| {
        let object = value.origin().as_object().and_then(|id| memory.get(&machine.image.globals, id));
        object.is_some_and(|object| !matches!(object.storage, Storage::Input | Storage::Library))
    };
    let kept =
        earlier.filter(|&&(.., is_copy)| !is_copy).map(|entry| entry.1).enumerate().filter(|entry| is_local(&entry.1));
    let kept =
        Vec::from_iter(kept.map(|(at, value)| (value, false, format!("argument {} after call {calls}", at + 1))));
    let arguments =
        arguments.iter().map(|argument| (argument.class, argument.value, argument.aggregate.is_some())).collect();
    machine.state.get_mut::<Inputs>().calls.push(UnknownCall { name, arguments, memory });
    havoc(machine, kept)?;
    for id in exported_variables(machine) {
        overwrite_global(machine, id, &format!(" after call {calls}"))?;
    }
    let inputs =
        machine.state.get::<Inputs>().list.iter().filter_map(|input| Some((input.name, input.pointee()?.object)));
    Vec::from_iter(inputs).into_iter().try_for_each(|(name, id)| renew_input(machine, name, id))
}
