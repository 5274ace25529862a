//! From a picture back to a state that the interpreter can run.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::grammar::{Grammar, kind_of};
use super::picture::{Holder, Original, Owner, Part, Picture, Sketch};
use super::survey::{Root, View};
use super::template;
use super::withheld::{self, Folds, Run, beyond_proof};
use crate::inputs::{self, End, Inputs, Promise};
use crate::list::List;
use crate::machine::Machine;
use crate::memory::{Background, Member, Storage, Value};
use crate::outcome::OrEnd;
use crate::sequence::Caller;
use crate::solver::PathCondition;
use crate::term::Term;
use crate::world::World;

/// The value of a pointer, where `starts` has that of each object's first byte.
pub fn pointer_value(machine: &Machine, picture: &Picture, starts: &[Value], holder: Holder) -> Value {
    let terms = machine.terms;
    let start = match picture.outline.pointers[&holder] {
        Owner::Global(id) => Value::pointer(machine.image.globals[id.0 as usize].base, id),
        Owner::Object(at) => starts[at],
    };
    let part = |part: Part| picture.term(terms, part).expect("a pointer has all its parts");
    start.offset_by(terms, part(Part::Offset(holder))).with_member(terms, Member(part(Part::Member(holder))))
}

/// A pointer to the first byte of each object of a picture that was made of the machine's state.
pub fn starts(machine: &Machine, picture: &Picture) -> Vec<Value> {
    let start = |(original, sketch): (&Original, &Sketch)| match (*original, sketch) {
        (Original::Open(root, _), _) => root.into(),
        (Original::Object(id), Sketch::Dead) => Value::pointer(0, id),
        (Original::Object(id), _) => Value::pointer(machine.object(id).base, id),
    };
    picture.originals.iter().zip(&picture.outline.sketches).map(start).collect()
}

fn set_root(machine: &mut Machine, first_frame: usize, root: Root, value: Value) {
    let state = &mut *machine.state;
    match root {
        Root::Register { depth, slot } => {
            state.registers[(state.frames[first_frame + depth].base + slot) as usize] = value
        }
        Root::Pinned(at) => state.get_mut::<Folds>().pinned[at] = value,
        Root::Argument(at) => state.get_mut::<Inputs>().arguments[at] = value,
        Root::CommandLine(at) => state.get_mut::<Inputs>().command_line[at] = value,
        Root::Held(at) => {
            let sequence = Arc::make_mut(state.get_mut::<Caller>().sequence.as_mut().expect("it holds the value"));
            *sequence.values_mut().nth(at).expect("it was surveyed") = value;
        }
        Root::Result | Root::Local(_) | Root::Stream(_) => {}
    }
}

/// Drops the registers, the objects and the draws that the picture does not have.
fn clear(machine: &mut Machine, picture: &Picture) {
    let (image, state) = (machine.image, &mut *machine.state);
    for frame in &state.frames {
        let fresh = &image.code(frame.function).frame;
        state.registers[frame.base as usize..][..fresh.len()].copy_from_slice(fresh);
    }
    state.get_mut::<Inputs>().arguments.fill(Value::ZERO);
    let world = state.get_mut::<World>();
    (world.draws, world.approximations) = (List::default(), List::default());
    let kept = BTreeSet::from_iter(
        (0..picture.originals.len())
            .filter_map(|at| picture.object_of(Owner::Object(at)))
            .chain(state.stack_objects.clone()),
    );
    for id in Vec::from_iter(state.memory.touched().into_iter().map(|(id, _)| id)) {
        if id.0 as usize >= image.globals.len() && !kept.contains(&id) {
            state.memory.forget(id);
        }
    }
    let blocks = state
        .memory
        .touched()
        .into_iter()
        .filter(|(_, object)| object.storage == Storage::Heap && object.released.is_none());
    state.memory.live_heap_blocks = blocks.count() as u32;
}

/// Makes the machine's state, which is the one that was first pictured, into that of a picture with the same outline.
pub fn restore(
    machine: &mut Machine,
    grammar: &Grammar,
    picture: &Picture,
    view: View,
    constraints: &[Term],
    epoch: usize,
) -> OrEnd<()> {
    let terms = machine.terms;
    let earlier = machine.state.components.snapshot::<Inputs>();
    let mut starts = starts(machine, picture);
    clear(machine, picture);
    machine.state.path = PathCondition::default();
    constraints.iter().try_for_each(|&constraint| machine.assume(constraint))?;
    inputs::begin_epoch(machine, epoch);
    let folds = machine.state.get_mut::<Folds>();
    (folds.runs, folds.trees) = Default::default();
    for (&part, value) in &picture.numbers {
        if let Part::Size(_) | Part::Hidden(_) | Part::Count(_) = part {
            machine.assume(terms.between(
                value.term(terms, 64),
                matches!(part, Part::Count(_)).into(),
                machine.space().largest_object,
            ))?;
        }
    }
    for (at, (&original, sketch)) in picture.originals.iter().zip(&picture.outline.sketches).enumerate() {
        let size = picture.term(terms, Part::Size(at));
        match (original, sketch) {
            (Original::Open(_, promise), &Sketch::Open { is_nonnull, .. }) => {
                let name = template::show(machine.image, picture, Err(Owner::Object(at)));
                starts[at] = inputs::new_pointer(
                    machine,
                    &name,
                    promise.map(|promise| Promise { size, ..promise }),
                    is_nonnull,
                )?
                .into();
            }
            (Original::Object(id), Sketch::Object(outward)) => {
                let object = machine.state.memory.get_mut(&machine.image.globals, id);
                object.size = object.size.and(size);
                object.content = Background::Undefined.into();
                if let Some((input, pointee)) = earlier.input_at(id) {
                    inputs::keep_object(
                        machine,
                        input,
                        size.filter(|_| pointee.size.is_none()).map_or(End::None, End::Bytes),
                    );
                }
                let tree = outward.tree.zip(picture.term(terms, Part::Count(at)));
                machine.state.get_mut::<Folds>().trees.extend(tree.map(|tree| (id, tree)));
            }
            // A dead input is no longer listed, so it needs a size.
            (Original::Object(id), _) if machine.state.memory.has_changed(id) => {
                machine.state.memory.get_mut(&machine.image.globals, id).size.get_or_insert(Term::long(0));
            }
            _ => {}
        }
    }
    for (&owner, data) in &picture.data {
        *machine.content_mut(picture.object_of(owner).expect("it has bytes")) = data.clone();
    }
    let first_frame = view.first_frame(&machine.state);
    for (&part, &value) in &picture.numbers {
        if let Part::Number(root) = part {
            set_root(machine, first_frame, root, value);
        }
    }
    for &holder in picture.outline.pointers.keys() {
        let value = pointer_value(machine, picture, &starts, holder);
        match holder {
            Holder::Root(root) => set_root(machine, first_frame, root, value),
            Holder::Word(owner, offset) => {
                let id = picture.object_of(owner).expect("it has bytes");
                machine.content_mut(id).store(terms, offset, 8, value);
                add_run(machine, grammar, picture, owner, offset)?;
            }
        }
    }
    if view == View::Call {
        machine.state.get_mut::<Folds>().pinned = starts;
    }
    withheld::withhold(machine);
    Ok(())
}

/// Notes the run that follows a pointer, if there may be one.
fn add_run(machine: &mut Machine, grammar: &Grammar, picture: &Picture, owner: Owner, offset: u64) -> OrEnd<()> {
    let (terms, holder, id) =
        (machine.terms, Holder::Word(owner, offset), picture.object_of(owner).expect("it has bytes"));
    let Some(hidden) = picture.term(terms, Part::Hidden(holder)).filter(|hidden| !hidden.is(0)) else { return Ok(()) };
    let lost = |machine: &Machine| beyond_proof(machine, "a list whose links have moved");
    let chain = grammar.chain(kind_of(machine, id).0, offset).ok_or_else(|| lost(machine))?;
    let back = |[_, distance]: [u64; 2]| {
        let (target, entry) = (picture.outline.pointers[&holder], picture.term(terms, Part::Offset(holder))?.value()?);
        let offset = entry.wrapping_add(distance);
        (picture.outline.pointers.get(&Holder::Word(target, offset)) == Some(&owner))
            .then_some((picture.object_of(target)?, offset))
    };
    let back = grammar.distances(chain).map(|distances| back(distances).ok_or_else(|| lost(machine))).transpose()?;
    machine.state.get_mut::<Folds>().runs.insert((id, offset), Run { hidden, back });
    Ok(())
}
