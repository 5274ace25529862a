//! What is particular to Hare, and to the IL that harec writes.

use crate::inputs::{self, Input};
use crate::machine::{Component, Intent, Machine};
use crate::memory::{Offsets, Storage, Value};
use crate::outcome::{Assumption, OrEnd};
use crate::program::Program;
use crate::term::Term;

pub fn is_written_in_hare(program: &Program, function: u32) -> bool {
    program.sources.description(program.function(function).ir.span.file).module.is_some()
}

pub fn is_hare(machine: &Machine) -> bool {
    is_written_in_hare(&machine.image.program, machine.settings().entry)
}

/// Whether it is a slice of Hare, of a type that not all bytes are values of.
pub fn has_strict_elements(machine: &Machine, input: &Input) -> bool {
    let element = input
        .promise
        .filter(|promise| promise.size.is_some())
        .and_then(|promise| inputs::element_layout(machine, promise));
    is_hare(machine)
        && element.zip(inputs::harness_of(machine)).is_some_and(|(id, harness)| !harness.layout(id).fields.is_empty())
}

/// Before two longs are compared. No literal of Hare could show two inputs that point to one object.
pub fn keep_distinct(machine: &mut Machine, [a, b]: [Term; 2]) -> OrEnd<()> {
    if is_hare(machine)
        && a != b
        && inputs::promise_for(machine, a).is_some()
        && inputs::promise_for(machine, b).is_some()
    {
        let terms = machine.terms;
        machine.presume(terms.or(terms.not(terms.eq(a, b)), terms.equals(a, 0)), Assumption::InputObjects)?;
    }
    Ok(())
}

/// From 0.25 on, harec widens a union by copying the wider one's size from the narrower one. This does
/// such a copy, with undefined bytes for what lies past the source, and is false for any other.
pub fn widens(machine: &mut Machine, target: Value, source: Value, length: Term) -> OrEnd<bool> {
    let caller = &machine.image.program.function(machine.state.top().function).ir;
    let is_late = machine
        .image
        .program
        .sources
        .description(caller.span.file)
        .module
        .as_ref()
        .is_some_and(|release| release.is_after_0_24);
    let object = source
        .origin()
        .as_object()
        .filter(|_| is_late && source.is_concrete())
        .and_then(|id| machine.state.memory.get(&machine.image.globals, id));
    let left = object
        .filter(|object| object.storage != Storage::Heap)
        .and_then(|object| object.size?.value()?.checked_sub(source.bits.wrapping_sub(object.base)));
    let Some(left) = left.filter(|&left| left > 0 && length.value().is_some_and(|length| left < length)) else {
        return Ok(false);
    };
    let bytes = machine.aggregate_bytes(source, left)?;
    let Some(place) = machine.locate_range(target, length, Intent::Write)? else { return Ok(true) };
    machine.copy_from(place, (&bytes, Offsets::exactly(0)), place.most, length, place.most).map(|()| true)
}

/// What a `@test` function has said of itself.
#[derive(Clone, Default)]
pub struct Test {
    pub expects_abort: bool,
}

impl Component for Test {
    fn join(&self, other: &Test) -> Option<Test> {
        self.repeats(other).then(|| self.clone())
    }

    fn repeats(&self, head: &Test) -> bool {
        let Test { expects_abort } = self;
        *expects_abort == head.expects_abort
    }

    fn share_with(&self, earlier: &Test) -> Test {
        earlier.clone()
    }
}
