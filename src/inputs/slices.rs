//! Inputs that are slices: a pointer and a count of elements.

use super::Inputs;
use super::lazy::resolve_input;
use super::promise::{element_layout, member_reader};
use super::rules::harness_of;
use crate::harness::{Cell, Extent, Rule};
use crate::machine::Machine;
use crate::memory::Value;
use crate::outcome::{OrEnd, Reason};
use crate::term::{NameId, Term};

const LENGTH: Cell = Cell { offset: 8, bytes: 8, is_signed: false };

/// Gives a slice that is an argument from `least` to `most` elements, all of which a loop may walk.
pub fn bound_slice(machine: &mut Machine, slice: Value, least: u64, most: u64) -> OrEnd<NameId> {
    let inputs = &mut machine.state.get_mut::<Inputs>().list;
    let input = inputs
        .iter_mut()
        .find(|input| input.pointee().is_some_and(|pointee| Some(pointee.object) == slice.origin().as_object()))
        .expect("it is an input");
    input.promise.iter_mut().for_each(|promise| promise.length = most);
    let name = input.name;
    let length = member_reader(machine, name, 0)(LENGTH);
    machine.assume(machine.terms.between(length, least, most)).map(|()| name)
}

pub fn fix_slice(machine: &mut Machine, slice: Value, bytes: &[u8]) -> OrEnd<()> {
    let name = bound_slice(machine, slice, bytes.len() as u64, bytes.len() as u64)?;
    if machine.given().is_some() || bytes.is_empty() {
        return Ok(());
    }
    let (terms, data) = (machine.terms, member_reader(machine, name, 0)(Cell { offset: 0, ..LENGTH }));
    let id = resolve_input(machine, data, data)?.ok_or_else(|| machine.gap(Reason::InputPointer))?;
    let name = machine.state.get::<Inputs>().input_at(id).expect("it was just made").0.name;
    (0..)
        .zip(bytes)
        .try_for_each(|(at, &byte)| machine.assume(terms.equals(terms.byte_variable(name, at), byte.into())))
}

/// Conditions that keep short the slices in the inputs, whether or not any element was used.
pub fn short_slices(machine: &Machine) -> Vec<Term> {
    let mut lengths = Vec::new();
    for (input, pointee) in
        machine.state.get::<Inputs>().list.iter().filter_map(|input| Some(input).zip(input.pointee()))
    {
        let Some((id, harness)) =
            input.promise.and_then(|promise| element_layout(machine, promise)).zip(harness_of(machine))
        else {
            continue;
        };
        let layout = harness.layout(id);
        for start in (0..64).filter(|index| pointee.described >> index & 1 == 1).map(|index| index * layout.size) {
            let count = |rule: &Rule| match rule {
                Rule::Pointer(target)
                    if let Extent::Counted { count, .. } = target.extent
                        && count.bytes == 8 =>
                {
                    Some(count)
                }
                Rule::AtMost(capacity) if capacity.bytes == 8 => Some(*capacity),
                _ => None,
            };
            lengths.extend(layout.fields.iter().filter_map(|field| count(&field.rule)).map(member_reader(
                machine,
                input.name,
                start as i64,
            )));
        }
    }
    lengths
        .into_iter()
        .flat_map(|length| [0, 4, 16, 256, 4096, 1 << 16].map(|most| machine.terms.between(length, 0, most)))
        .collect()
}
