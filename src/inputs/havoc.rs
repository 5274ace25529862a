//! What code that is not there may store through the pointers that it is given.

use std::collections::BTreeSet;

use super::component::greatest_reach;
use super::fresh::given_size;
use super::objects::fresh_structure;
use super::pointers::object_of_input;
use super::rules::exported_variables;
use super::{InputId, Inputs};
use crate::machine::{Machine, Place};
use crate::memory::{Content, Offsets, Provenance, Value};
use crate::outcome::{Limit, OrEnd, Reason};
use crate::term::Term;

/// How much of an input of undeclared size is changed, beyond what has been reached.
const UNSIZED_BYTES: i64 = 256;
const MOST_BYTES: u64 = 1 << 24;

/// Follows each address that a pointer can be on a path of its own.
pub fn pin(machine: &mut Machine, pointer: Value) -> OrEnd<Value> {
    let (terms, bits) = (machine.terms, pointer.term(machine.terms, 64));
    let object = match pointer.implied_origin(terms).provenance(terms) {
        _ if pointer.is_known() || !pointer.is_defined() => None,
        Provenance::Object(_) | Provenance::Choice(_) => machine.resolve(pointer, bits)?,
        // What has not been read is as unknown as it can be.
        Provenance::Input(_) => object_of_input(machine, pointer),
        _ => None,
    };
    object.map_or(Ok(pointer), |id| Ok(Value::pointer(machine.concretize(bits)?, id)))
}

/// Puts a new input in at most `most` bytes from a concrete pointer to the end of its object.
/// Pointers there stay. False if nothing was changed. No decision may follow.
pub fn overwrite(machine: &mut Machine, pointer: Value, most: u64, name: &str) -> OrEnd<bool> {
    let (terms, Some(id)) = (machine.terms, pointer.origin().as_object()) else { return Ok(false) };
    let object = machine
        .state
        .memory
        .get(&machine.image.globals, id)
        .filter(|object| !object.read_only && object.released.is_none());
    let (Some(object), input) = (object.cloned(), InputId::Unique(name.into())) else { return Ok(false) };
    let start = pointer.bits.wrapping_sub(object.base);
    let size = match (object.size, machine.given().map(|_| given_size(machine, &input))) {
        (_, Some(None)) => return Ok(false),
        (None, Some(Some(size))) => size,
        (None, None) => {
            (greatest_reach(machine, object.base).end.max(start as i64) + UNSIZED_BYTES).abs_diff(start as i64)
        }
        (Some(size), _) => machine.bounds(size).max.saturating_sub(start),
    };
    let size = size.min(most);
    if size > MOST_BYTES {
        return Err(machine.gap(Reason::Limit(Limit::ChangedBytes)));
    }
    if size > 0 {
        let fresh = fresh_structure(machine, input, Term::long(size))?;
        let place = Place { object: id, offsets: Offsets::exactly(start), most: size };
        machine.copy_from(place, (&fresh, Offsets::exactly(0)), size, Term::long(size), size)?;
        let word = terms.target().pointer_bytes();
        for offset in kept_offsets(machine, &object.content, start, name) {
            if let Ok(held) = object.content.load(terms, offset, word) {
                machine.content_mut(id).store(terms, offset, word, held);
            }
        }
    }
    Ok(size > 0)
}

/// Where words stay when the input `name` is stored from `start` on. The second of two compared functions keeps those
/// that the first did, since a callee cannot tell a pointer from a number with the same bits.
fn kept_offsets(machine: &mut Machine, content: &Content, start: u64, name: &str) -> Vec<u64> {
    let inputs = machine.state.get::<Inputs>();
    if let Some((_, kept)) = inputs.kept_pointers.iter().find(|(input, _)| **input == *name) {
        return kept.iter().map(|offset| offset.wrapping_add(start)).collect();
    }
    let offsets = Vec::from_iter(held_pointers(machine, content).into_iter().map(|(offset, _)| offset));
    if inputs.calls.len() > 0 {
        let kept = offsets.iter().map(|offset| offset.wrapping_sub(start)).collect();
        machine.state.get_mut::<Inputs>().kept_pointers.push((name.into(), kept));
    }
    offsets
}

fn held_pointers(machine: &Machine, content: &Content) -> Vec<(u64, Value)> {
    let word = machine.target().pointer_bytes();
    let start = |offset: u64| offset - offset % u64::from(word);
    let offsets = content.pointers(machine.terms).into_iter().filter_map(|held| held.offset.value().map(start));
    let load = |offset: u64| Some((offset, content.load(machine.terms, offset, word).ok()?));
    BTreeSet::from_iter(offsets).into_iter().filter_map(load).collect()
}

/// Changes all that the pointers lead to. Each comes with whether its own target is only copied,
/// and with a name for its new input.
pub fn havoc(machine: &mut Machine, mut pending: Vec<(Value, bool, String)>) -> OrEnd<()> {
    let mut seen = BTreeSet::new();
    while let Some((pointer, is_copied, name)) = pending.pop() {
        for id in pointer.origin().candidates(machine.terms).into_iter().filter_map(|origin| origin.as_object()) {
            let Some(object) = machine.state.memory.get(&machine.image.globals, id) else { continue };
            let address = if pointer.is_known() { pointer.bits } else { object.base };
            // The C library's own objects, such as streams, stay as they are.
            let is_library = machine.image.program.symbol(id).is_some_and(|symbol| symbol.built_in);
            if !is_library && seen.insert((id, address)) {
                let name =
                    if pointer.origin().as_object().is_some() { name.clone() } else { format!("{name}|{}", id.0) };
                let inner = held_pointers(machine, &object.content);
                pending.extend(inner.into_iter().map(|(offset, held)| (held, false, format!("{name}.{offset}"))));
                if !is_copied && !exported_variables(machine).any(|own| own == id) {
                    overwrite(machine, Value::pointer(address, id), u64::MAX, &name)?;
                }
            }
        }
    }
    Ok(())
}
