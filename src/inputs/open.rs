//! The pointer inputs of a concrete run that have no objects, although their types say that they could.

use std::sync::Arc;

use super::fresh::next_name;
use super::promise::{element_at, element_size, is_present, longest_walk, member_reader, promised_field};
use super::rules::harness_of;
use super::{InputId, Inputs};
use crate::harness::{Extent, Field, Rule};
use crate::machine::Machine;
use crate::term::Term;

pub struct OpenPointer {
    /// The input that is the pointer, or that holds it at `field`.
    pub holder: Arc<str>,
    pub field: Option<i64>,
    /// The name that its object would have.
    pub target: Arc<str>,
}

fn may_have_object(field: &Field) -> bool {
    match &field.rule {
        Rule::Pointer(target) => !matches!(target.extent, Extent::EndOf(_)),
        rule => matches!(rule, Rule::Callback(_)),
    }
}

/// Only the elements that the run has looked at are searched.
pub fn open_pointers(machine: &Machine) -> Vec<OpenPointer> {
    let Some(harness) = harness_of(machine) else { return Vec::new() };
    let inputs = &machine.state.get::<Inputs>().list;
    let mut pointers = Vec::new();
    for (input, promise) in inputs.iter().filter_map(|input| Some((input, input.promise?))) {
        let Some(pointee) = input.pointee() else {
            pointers.extend(may_have_object(promised_field(machine, promise)).then_some((input.name, None)));
            continue;
        };
        let size = element_size(machine, pointee.object) as i64;
        let described = (0..64).filter(|index| pointee.described >> index & 1 == 1);
        // Past those, it is not known which elements were used.
        let reached = (pointee.reached.end + size - 1) / size;
        let later = 64..reached.min(longest_walk(machine, pointee.object) as i64 + 2);
        let has_pointers = |&(layout, _): &(_, i64)| harness.layout(layout).fields.iter().any(may_have_object);
        let elements = described.chain(later).filter_map(|index| element_at(machine, promise, index * size));
        for (layout, start) in elements.take_while(has_pointers) {
            let read = member_reader(machine, input.name, start);
            let fields = harness.layout(layout).fields.iter();
            let present =
                fields.filter(|field| may_have_object(field) && is_present(machine, field, &read) == Term::TRUE);
            pointers.extend(present.map(|field| (input.name, Some(start + field.at.offset as i64))));
        }
    }
    let open = |(holder, field)| {
        let id = InputId::Pointee { holder, field };
        let name = |name| machine.terms.name(name).clone();
        inputs.iter().all(|input| input.id != id).then(|| OpenPointer {
            holder: name(holder),
            field,
            target: name(next_name(machine, &id)),
        })
    };
    pointers.into_iter().filter_map(open).collect()
}
