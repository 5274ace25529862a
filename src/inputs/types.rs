//! What the source's types say of an input, for the rules of C that a caller must keep.

use super::component::{input_named, pointee_of};
use super::fresh::input_content;
use super::objects::is_fuzzer_data;
use super::promise::{element_layout, promise_of};
use super::{End, Input, InputKind, Inputs};
use crate::harness::{LayoutId, TypeRef};
use crate::machine::{Access, Machine};
use crate::memory::{Member, ObjectId};
use crate::outcome::{Assumption, Ending, OrEnd};
use crate::source::description::Form;
use crate::term::Term;

/// A longer array in an input is not taken for a string.
const LONGEST_TERMINATED: u64 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bytes {
    Constant,
    Writable,
}

/// The type of what an input object holds.
pub fn element_type(machine: &Machine, id: ObjectId) -> Option<TypeRef> {
    match element_layout(machine, promise_of(machine, id)?)? {
        LayoutId::Type(of) => Some(of),
        _ => None,
    }
}

/// What the object holds, if it is the target of a parameter that C declares as a pointer to characters.
pub fn byte_parameter(machine: &Machine, id: ObjectId) -> Option<Bytes> {
    let is_parameter = matches!(promise_of(machine, id)?.layout, LayoutId::Parameters(_));
    let of = element_type(machine, id).filter(|_| is_parameter)?;
    let description = machine.image.program.sources.description(of.file);
    let is_bytes = matches!(description.underlying(of.id)?.form, Form::Character { .. });
    (is_bytes && description.module.is_none())
        .then(|| if description.is_constant(of.id) { Bytes::Constant } else { Bytes::Writable })
}

/// The size of a live object, unless it is an input that is as large as the code needs.
pub fn end_of(machine: &Machine, id: ObjectId) -> Option<Term> {
    machine.object(id).size.or_else(|| match pointee_of(machine, id).end {
        End::Bytes(size) => Some(size),
        End::None | End::String { .. } => None,
    })
}

/// Whether an input is bytes that may be anything, and not a value of some type.
pub fn holds_outside_bytes(machine: &Machine, input: &Input) -> bool {
    input.id.is_outside()
        || is_fuzzer_data(machine, input.name)
        || input.pointee().is_some_and(|pointee| byte_parameter(machine, pointee.object).is_some())
}

/// Whether the term is read from an input that stands for a value of some type, which may not be known.
pub fn is_from_untyped_input(machine: &Machine, term: Term) -> bool {
    let terms = machine.terms;
    let variables = terms.variables(&[term]).into_iter();
    let mut inputs = variables.filter_map(|variable| input_named(machine, terms.variable(variable)?.0));
    inputs.any(|input| !matches!(input.kind, InputKind::Scalar { .. }) && !holds_outside_bytes(machine, input))
}

/// Where the caller has put a zero in a member of a struct that it passes.
fn caller_terminates(machine: &Machine, id: ObjectId, member: Member) -> Option<Term> {
    let terms = machine.terms;
    let (input, pointee) = machine.state.get::<Inputs>().input_at(id)?;
    let size = member.size(terms).value().filter(|&size| size <= LONGEST_TERMINATED)?;
    let is_struct = !matches!(pointee.end, End::String { .. }) && !holds_outside_bytes(machine, input);
    let content = is_struct.then(|| input_content(machine, input.name))?;
    let start = member.start(terms).value()?;
    let bytes = (0..size).filter_map(|at| content.load(terms, start.wrapping_add(at), 1).ok());
    Some(terms.any(bytes.map(|byte| terms.equals(byte.term(terms, 8), 0))))
}

/// A byte that is read past a member of the caller's struct is taken for a string that has run on.
pub fn presume_terminated(machine: &mut Machine, access: Access, member: Member, stays: Term) -> OrEnd<()> {
    let Some(is_terminated) = caller_terminates(machine, access.object, member).filter(|_| access.length.is(1)) else {
        return Ok(());
    };
    let assumption = Assumption::Environment("an array in an input that is read as a string has a terminator");
    if !machine.presume(machine.terms.or(stays, is_terminated), assumption.clone())? && !machine.source.is_given() {
        machine.note(assumption);
        return Err(Box::new(Ending::Excluded));
    }
    Ok(())
}

/// Whether the term is read from bytes that come from outside the program.
pub fn is_from_outside(machine: &Machine, term: Term) -> bool {
    let variables =
        machine.terms.variables(&[term]).into_iter().filter_map(|variable| machine.terms.variable(variable));
    let mut inputs =
        variables.filter(|(_, offset)| offset.is_some()).filter_map(|(name, _)| input_named(machine, name));
    inputs.any(|input| input.id.is_outside() || is_fuzzer_data(machine, input.name))
}
