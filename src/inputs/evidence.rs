//! What qsym has guessed or made up may steer the search. A fault that needs it and has no other source does not refute.

use super::component::{input_named, pointee_mut};
use super::promise::{element_at, promised_field, trust};
use super::rules::{harness_of, rules_of};
use super::types::{byte_parameter, element_type, holds_outside_bytes};
use super::{End, Input, InputId, Inputs};
use crate::harness::{Basis, Extent, Field, LayoutId, Rule};
use crate::machine::{Access, Intent, Machine};
use crate::memory::ObjectId;
use crate::outcome::{FaultKind, Gap, Reason};
use crate::source::description::{Description, Form, TypeId};
use crate::term::Term;

/// Comes with each access to an input that is as large as the code needs. This is harmless to repeat.
pub fn note_evidence(machine: &mut Machine, Access { object: id, offset, length, intent, .. }: Access) {
    let Some((input, pointee)) =
        machine.state.get::<Inputs>().input_at(id).filter(|(input, _)| input.promise.is_some())
    else {
        return;
    };
    let (terms, name, has_end) = (machine.terms, input.name, pointee.end != End::None);
    let below = |byte: u64| u64::MAX.checked_shl(byte.min(256) as u32 / 4).map_or(u64::MAX, |above| !above);
    let words = offset
        .value()
        .zip(length.value())
        .map_or(0, |(start, length)| below(start.saturating_add(length).saturating_add(3)) & !below(start));
    let is_callers = words == 0 || pointee.written_words & words != words;
    match intent {
        Intent::Write if is_callers => pointee_mut(machine, id).written_words |= words,
        Intent::Read if pointee.read_words & words != words => pointee_mut(machine, id).read_words |= words,
        _ => {}
    }
    let is_own_byte = |variable: Term| terms.variable(variable).is_some_and(|(owner, _)| owner == name);
    if !has_end
        && !offset.is_constant()
        && byte_parameter(machine, id).is_some()
        && terms.variables(&[offset]).into_iter().any(is_own_byte)
    {
        let what = "too short a buffer, whose size is unknown and whose own bytes index it,";
        machine
            .log
            .gaps
            .insert(Gap { site: machine.site(), reason: Reason::Precondition(FaultKind::OutOfBounds, what.into()) });
    }
    let is_unstated =
        rules_of(machine).needs_evidence && machine.image.program.requirement_of(machine.settings().entry).is_none();
    if let Some(of) = element_type(machine, id).filter(|_| is_unstated && intent == Intent::Read)
        && let description = machine.image.program.sources.description(of.file)
        && description.underlying(of.id).is_some_and(|own| matches!(own.form, Form::Record { .. }))
        && is_callers
        && !offset.value().is_some_and(|offset| is_in_bit_field(description, of.id, offset))
    {
        let kind =
            description.chain(of.id).map(|(_, own)| &*own.name).find(|name| !name.is_empty()).unwrap_or("struct");
        trust(machine, || format!("a made-up `{kind}`"));
    }
}

/// To store a bit-field, a compiler first loads its neighbours.
fn is_in_bit_field(description: &Description, of: TypeId, offset: u64) -> bool {
    let Some(Form::Record { members, .. }) = description.underlying(of).map(|own| &own.form) else { return false };
    members.iter().any(|member| {
        let size = description.underlying(member.of).map_or(0, |own| own.size);
        match offset.checked_sub(member.bit_offset / 8).filter(|&within| within < size) {
            Some(within) if member.bit_width.is_none() => is_in_bit_field(description, member.of, within),
            within => within.is_some(),
        }
    })
}

/// The guess that gives an input object its end, and what that rests on.
fn guess_about<'a>(machine: &Machine<'a>, id: ObjectId) -> Option<(&'a Field, Basis)> {
    let (input, _) =
        machine.state.get::<Inputs>().input_at(id).filter(|(_, own)| own.end != End::None && own.size.is_none())?;
    let promise = input.promise.filter(|_| harness_of(machine).is_some())?;
    let field = promised_field(machine, promise);
    let has_read_count = || {
        let (Rule::Pointer(target), &InputId::Pointee { holder, field: Some(offset) }) = (&field.rule, &input.id)
        else {
            return None;
        };
        let (Extent::Counted { count, .. }, holder) = (target.extent, input_named(machine, holder)?) else {
            return None;
        };
        let start = element_at(machine, holder.promise?, offset)?.1 as u64;
        // A struct that is passed by value, or that lies far into an array, keeps no such record.
        let word = (start + count.offset) / 4;
        Some(holder.pointee().is_none_or(|own| own.size.is_some() || word >= 64 || own.read_words >> word & 1 == 1))
    };
    let is_member = matches!(promise.layout, LayoutId::Type(_));
    let basis = if field.basis == Basis::Name && is_member && has_read_count() == Some(true) {
        Basis::Code
    } else {
        field.basis
    };
    Some((field, basis)).filter(|_| !field.guess.is_empty())
}

/// The guess that an access past the object needs, if nothing but a name speaks for it.
pub fn bare_guess(machine: &Machine, id: ObjectId) -> Option<String> {
    let (field, _) = guess_about(machine, id).filter(|&(_, basis)| basis == Basis::Name)?;
    Some(format!("the guess that {}, which the code does not show,", field.guess))
}

/// What is known of where the object ends, and from where.
pub fn fact_about(machine: &Machine, id: ObjectId) -> Option<String> {
    let (field, basis) = guess_about(machine, id)?;
    Some(format!(
        "{}, {}",
        field.guess,
        if basis == Basis::Type { "as its type says" } else { "as the code's own use of it shows" }
    ))
}

/// Whether the input is bytes that whoever feeds the program may choose.
pub fn holds_bytes(machine: &Machine, input: &Input) -> bool {
    holds_outside_bytes(machine, input)
        || matches!((&input.id, &input.kind), (InputId::Change(_), super::InputKind::Bytes { .. }))
}
