//! What the caller makes of a call that has returned. A call that has failed to make its object, or
//! has changed nothing, ends the path: another sequence has all that could follow.

use std::collections::BTreeSet;

use super::choose::{catalog, choose_destructor};
use super::{Purpose, Sequence, Step};
use crate::harness::{Product, Success};
use crate::inputs::{self, End, Inputs};
use crate::machine::{CallResult, Machine};
use crate::memory::{Background, Content, Memory, ObjectId, Origin, Storage, Value};
use crate::outcome::{Ending, OrEnd};
use crate::term::Term;
use crate::world;

/// So many bytes at the start of an object are searched for a pointer that it has kept.
const LARGEST_SEARCHED: u64 = 256;

/// Whether the path goes on whatever its calls have changed. A proof no longer has the memory to compare with.
fn keeps_every_call(machine: &Machine) -> bool {
    machine.source.is_given() || inputs::has_any_size(machine)
}

fn only_if(holds: bool) -> OrEnd<()> {
    if holds { Ok(()) } else { Err(Box::new(Ending::Excluded)) }
}

/// Changes only `sequence`, and gives new content for a held struct.
pub fn finish_step(
    machine: &mut Machine,
    sequence: &mut Sequence,
    result: &CallResult,
) -> OrEnd<Option<(usize, Content)>> {
    let (step, before) =
        (sequence.steps.last().expect("a call has returned").clone(), sequence.before.take().expect("it was saved"));
    let value = if let CallResult::Scalar(value) = result { *value } else { Value::UNDEFINED };
    sequence.results.extend(world::held_in(machine, result));
    let (mut assigns, mut content) = (None, None);
    match (step.purpose, step.makes) {
        (Purpose::Make(Product::Pointer) | Purpose::Find, Some(made)) => {
            only_if(step.purpose != Purpose::Find || keeps_every_call(machine) || !has_changed(machine, &before))?;
            hold(machine, sequence, made, value, &before)?;
            // What a search finds was there before it.
            sequence.held[made].is_owned &= step.purpose != Purpose::Find || !inputs::has_any_size(machine);
            only_if(step.purpose != Purpose::Find || !sequence.held[made].is_owned)?;
            assigns = Some(made);
        }
        (Purpose::Make(Product::Value { .. }), Some(made)) => {
            let mut bytes = Content::from(Background::Undefined);
            match (result, &machine.image.program.function(step.function).ir.returns) {
                (CallResult::Aggregate(whole), _) => bytes = whole.clone(),
                (_, abi) => bytes.store(machine.terms, 0, abi.as_ref().map_or(8, |abi| abi.class().bits() / 8), value),
            }
            (assigns, content) = (Some(made), Some((made, bytes)));
        }
        (Purpose::Make(Product::Variant { tag, offset, size }), Some(made)) => {
            let (terms, CallResult::Aggregate(whole)) = (machine.terms, result) else {
                return Err(Box::new(Ending::Excluded));
            };
            let load = |at: u64, bytes: u8| whole.load(terms, at, bytes).unwrap_or(Value::UNDEFINED);
            machine.assume(terms.equals(load(0, 4).term(terms, 32), tag.into()))?;
            let mut bytes = Content::from(Background::Undefined);
            for (at, width) in size
                .into_iter()
                .flat_map(|size| (0..size / 8).map(|word| (8 * word, 8)).chain((size & !7..size).map(|at| (at, 1))))
            {
                bytes.store(terms, at, width, load(offset + at, width));
            }
            if size.is_none() {
                hold(machine, sequence, made, load(offset, 8), &before)?;
            }
            (assigns, content) = (Some(made), size.map(|_| (made, bytes)));
        }
        (Purpose::Make(product), Some(made)) => {
            machine.assume(has_succeeded(
                machine,
                step.function,
                catalog(machine).roles(step.function).success,
                value,
            ))?;
            let block = sequence.held[made].value.origin().as_object().expect("it was allocated");
            only_if(is_live(machine, block) && (keeps_every_call(machine) || is_changed(machine, &before, block)))?;
            if let Product::Stored { .. } = product {
                let stored = machine
                    .object(block)
                    .content
                    .load(machine.terms, 0, machine.target().pointer_bytes())
                    .unwrap_or(Value::UNDEFINED);
                hold(machine, sequence, made, stored, &before)?;
            }
        }
        (Purpose::Earlier, _) => only_if(keeps_every_call(machine) || has_changed(machine, &before))?,
        (Purpose::Change | Purpose::Entry, _) if let Some(&Some(first)) = step.subjects.first() => {
            let old = sequence.held[first].value;
            if let Some(new) = successor_of(machine, sequence, &step, first, value)? {
                (sequence.held[first].value, assigns) = (new, Some(first));
            }
            let is_live = sequence.held[first].value.origin().as_object().is_some_and(|id| is_live(machine, id));
            let has_effect =
                || keeps_every_call(machine) || old != sequence.held[first].value || has_changed(machine, &before);
            match step.purpose {
                Purpose::Change => only_if(is_live && has_effect())?,
                _ if is_live => choose_destructor(machine, sequence, &step)?,
                _ => {}
            }
        }
        _ => {}
    }
    sequence.steps.last_mut().expect("a call has returned").assigns = assigns;
    Ok(content)
}

fn is_live(machine: &Machine, id: ObjectId) -> bool {
    machine.death(id, Term::long(0)).is_none()
}

/// Where a function's result says that it has worked.
pub fn has_succeeded(machine: &Machine, function: u32, success: Success, value: Value) -> Term {
    let (terms, Some(abi)) = (machine.terms, &machine.image.program.function(function).ir.returns) else {
        return Term::TRUE;
    };
    let bits = || value.term(terms, abi.class().bits());
    match success {
        // Nothing tells the caller whether a call that met a failure has done its work.
        Success::Any => {
            Term::boolean(machine.source.is_given() || machine.state.get::<world::World>().luck != world::Luck::Failed)
        }
        Success::Zero => terms.equals(bits(), 0),
        Success::NotZero => terms.nonzero(bits()),
        Success::NotNegative => terms.sle(bits().like(0), bits()),
    }
}

/// The live object that a result points into.
fn pointed_at(machine: &mut Machine, pointer: Value) -> OrEnd<Option<ObjectId>> {
    let bits = pointer.term(machine.terms, 64);
    if !pointer.is_defined() || !machine.decide(machine.terms.nonzero(bits))? {
        return Ok(None);
    }
    Ok(machine.resolve(pointer, bits)?.filter(|&id| is_live(machine, id)))
}

fn hold(machine: &mut Machine, sequence: &mut Sequence, made: usize, pointer: Value, before: &Memory) -> OrEnd<()> {
    let id = pointed_at(machine, pointer)?.ok_or(Ending::Excluded)?;
    // A function that hands back what it was given has made nothing, unless it was given room.
    only_if(
        machine.state.get::<Inputs>().input_at(id).is_none_or(|(_, pointee)| matches!(pointee.end, End::Bytes(_))),
    )?;
    // One that takes over the caller's text has terms that no type states, so the others must do.
    let has_rivals = catalog(machine).maintained(&sequence.held[made].subject.kind).makers.len() > 1;
    only_if(!has_rivals || machine.source.is_given() || !keeps_text(machine, id))?;
    let held = &mut sequence.held[made];
    held.value = pointer.with_origin(Origin::object(id));
    held.is_owned = machine.object(id).storage == Storage::Heap && before.get(&machine.image.globals, id).is_none();
    Ok(())
}

/// The result, if it takes the place of the first subject: that has moved, or has got a new head.
fn successor_of(
    machine: &mut Machine,
    sequence: &Sequence,
    step: &Step,
    first: usize,
    result: Value,
) -> OrEnd<Option<Value>> {
    let held = &sequence.held[first];
    if catalog(machine).roles(step.function).returned.as_ref() != Some(&held.subject.kind) || held.block.is_some() {
        return Ok(None);
    }
    let (Some(old), Some(new)) = (held.value.origin().as_object(), pointed_at(machine, result)?) else {
        return Ok(None);
    };
    let succeeds = !is_live(machine, old) || old == new || leads_to(machine, new, old) && !leads_to(machine, old, new);
    Ok(succeeds.then(|| result.with_origin(Origin::object(new))))
}

fn keeps_text(machine: &mut Machine, id: ObjectId) -> bool {
    let (terms, object) = (machine.terms, machine.object(id));
    let size = object.size.and_then(Term::value).unwrap_or(0).min(LARGEST_SEARCHED);
    let word = machine.target().pointer_bytes();
    let starts = (0..size / u64::from(word)).map(|at| at * u64::from(word));
    let words = Vec::from_iter(starts.filter_map(|at| object.content.load(terms, at, word).ok()));
    words.into_iter().any(|word| inputs::is_writable_text(machine, word))
}

fn leads_to(machine: &Machine, from: ObjectId, to: ObjectId) -> bool {
    let (mut pending, mut seen) = (vec![from], BTreeSet::new());
    while let Some(id) = pending.pop() {
        if seen.insert(id) && is_live(machine, id) {
            let held = machine.object(id).content.pointers(machine.terms);
            pending.extend(
                held.iter().flat_map(|held| held.origin.candidates(machine.terms)).filter_map(Origin::as_object),
            );
        }
    }
    seen.contains(&to)
}

fn is_changed(machine: &Machine, before: &Memory, id: ObjectId) -> bool {
    let globals = &machine.image.globals;
    let Some(old) = before.get(globals, id).filter(|old| old.released.is_none()) else { return false };
    let Some(new) = machine.state.memory.get(globals, id).filter(|new| new.released.is_none()) else { return true };
    let differs = |at: u64| old.content.load(machine.terms, at, 1).ok() != new.content.load(machine.terms, at, 1).ok();
    old.content.differing(&new.content).is_none_or(|chunks| chunks.flatten().any(differs))
}

/// Whether any of the program's memory that was there before is different.
fn has_changed(machine: &Machine, before: &Memory) -> bool {
    let is_own = |&id: &ObjectId| machine.image.program.symbol(id).is_none_or(|symbol| !symbol.built_in);
    before.differing(&machine.state.memory).into_iter().filter(is_own).any(|id| is_changed(machine, before, id))
}
