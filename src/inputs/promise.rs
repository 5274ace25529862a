//! What the type of a pointer input promises of its target.

use super::component::{input_named, scope_of};
use super::fresh::input_content;
use super::rules::{harness_of, rules_of};
use super::{End, InputId, InputKind, Inputs, Promise};
use crate::harness::{Cell, Extent, Field, LayoutId, Rule};
use crate::machine::Machine;
use crate::memory::{ObjectId, Value};
use crate::outcome::Assumption;
use crate::term::{NameId, Term, Terms};

/// The input that a pointer is, or is read from, and its offset there.
pub fn source(terms: &Terms, word: Term) -> Option<(NameId, Option<i64>)> {
    let word = terms.as_pointer(word);
    let in_buffer = || terms.input_word(word).map(|(name, offset)| (name, Some(offset)));
    terms.variable(word).or_else(in_buffer).filter(|_| word.width() == terms.target().pointer_bits())
}

pub fn promise_for(machine: &mut Machine, pointer: Term) -> Option<Promise> {
    source(machine.terms, pointer).and_then(|(holder, field)| promised(machine, holder, field))
}

/// Reads a number among some parameters or members.
pub type Reader<'r> = &'r dyn Fn(Cell) -> Term;

pub fn promised_field<'a>(machine: &Machine<'a>, promise: Promise) -> &'a Field {
    &harness_of(machine).expect("it made the promise").layout(promise.layout).fields[promise.field]
}

pub fn promise_of(machine: &Machine, id: ObjectId) -> Option<Promise> {
    harness_of(machine).and(machine.state.get::<Inputs>().input_at(id))?.0.promise
}

pub fn element_layout(machine: &Machine, promise: Promise) -> Option<LayoutId> {
    match &promised_field(machine, promise).rule {
        Rule::Pointer(target) => target.element.map(LayoutId::Type),
        Rule::Copy(of) => Some(LayoutId::Type(*of)),
        _ => None,
    }
}

pub fn element_size(machine: &Machine, id: ObjectId) -> u64 {
    let element = promise_of(machine, id).and_then(|promise| element_layout(machine, promise));
    element.zip(harness_of(machine)).map_or(1, |(element, harness)| harness.layout(element).size.max(1))
}

pub fn longest_walk(machine: &Machine, id: ObjectId) -> u64 {
    promise_of(machine, id).map_or(rules_of(machine).max_length, |promise| promise.length).max(scope_of(machine).length)
}

pub fn is_writable_text(machine: &mut Machine, pointer: Value) -> bool {
    let promise = match pointer.origin().as_object() {
        Some(id) => promise_of(machine, id),
        None => promise_for(machine, pointer.term(machine.terms, 64)),
    };
    promise.is_some_and(
        |promise| matches!(&promised_field(machine, promise).rule, Rule::Pointer(target) if target.is_writable_text),
    )
}

pub fn note_guess(machine: &mut Machine, id: ObjectId) {
    promise_of(machine, id).into_iter().for_each(|promise| note_field(machine, promised_field(machine, promise)));
}

pub fn note_field(machine: &mut Machine, field: &Field) {
    if !field.guess.is_empty()
        && !machine
            .log
            .assumptions
            .iter()
            .any(|assumption| matches!(assumption, Assumption::Guess(text) if *text == field.guess))
    {
        machine.note(Assumption::Guess(field.guess.clone()));
    }
}

pub fn note_made_up(machine: &mut Machine) {
    machine.log.assumptions.extend(machine.state.get::<Inputs>().trusted.clone().map(Assumption::MadeUp));
}

pub fn trust(machine: &mut Machine, what: impl FnOnce() -> String) {
    if machine.state.get::<Inputs>().trusted.is_none() {
        machine.state.get_mut::<Inputs>().trusted = Some(what().into());
    }
}

/// Notes that the path uses an input which may be of a type that only the program can make.
pub fn use_input(machine: &mut Machine, id: ObjectId) -> bool {
    let Some((promise, harness)) = promise_of(machine, id).zip(harness_of(machine)) else { return false };
    let pointed_to = if let Rule::Pointer(target) = &promised_field(machine, promise).rule {
        target.maintained.as_ref()
    } else {
        None
    };
    let kind = pointed_to.or_else(|| harness.layout(element_layout(machine, promise)?).maintained.as_ref());
    kind.inspect(|kind| trust(machine, || format!("a made-up `{kind}`"))).is_some()
}

pub fn widened(machine: &Machine, read: Reader, cell: Cell) -> Term {
    if cell.is_signed { machine.terms.sext(read(cell), 64) } else { machine.terms.zext(read(cell), 64) }
}

/// A caller may pass any count. One that is kept in a struct has been checked already.
pub fn may_be_negative(layout: LayoutId) -> bool {
    matches!(layout, LayoutId::Parameters(_))
}

pub fn make_promise(
    machine: &Machine,
    layout: LayoutId,
    position: usize,
    read: Reader,
    length: u64,
) -> Option<Promise> {
    let (terms, promise) = (machine.terms, Promise { layout, field: position, size: None, length });
    let (field, number) = (promised_field(machine, promise), |cell| widened(machine, read, cell));
    let size = match &field.rule {
        Rule::Pointer(target) => match target.extent {
            Extent::Bytes(size) => Some(Term::long(size)),
            Extent::Counted { count, factor, unit } => {
                // A buffer is empty if its count is negative.
                let elements = |cell: Cell| match cell.is_signed && may_be_negative(layout) {
                    true => terms
                        .zext(terms.ite(terms.slt(read(cell), read(cell).like(0)), read(cell).like(0), read(cell)), 64),
                    false => number(cell),
                };
                Some(terms.mul(elements(count), factor.map_or(Term::long(unit), elements)))
            }
            Extent::Until { end, .. } => Some(terms.sub(number(end), number(field.at))),
            Extent::Unknown | Extent::String { .. } | Extent::EndOf(_) => None,
        },
        Rule::Copy(_) | Rule::Callback(_) => None,
        _ => return None,
    };
    Some(Promise { size, ..promise })
}

pub fn is_present(machine: &Machine, field: &Field, read: Reader) -> Term {
    machine.terms.all(field.tags.iter().map(|&(cell, tag)| machine.terms.equals(read(cell), tag)))
}

/// The type of the element at an offset, and its start. What follows a lone struct may be anything.
pub fn element_at(machine: &Machine, promise: Promise, offset: i64) -> Option<(LayoutId, i64)> {
    let id = element_layout(machine, promise)?;
    let layout = Some(harness_of(machine)?.layout(id)).filter(|layout| layout.size > 0 && offset >= 0)?;
    let (start, is_struct) = (offset - offset % layout.size as i64, !layout.fields.first()?.name.is_empty());
    (start == 0 || promise.size.is_some() || !is_struct).then_some((id, start))
}

pub fn member_reader<'a>(machine: &Machine<'a>, holder: NameId, start: i64) -> impl Fn(Cell) -> Term + use<'a> {
    let (terms, content) = (machine.terms, input_content(machine, holder));
    move |cell| {
        let value = content.load(terms, cell.offset.wrapping_add(start as u64), cell.bytes);
        value.unwrap_or(Value::ZERO).term(terms, 8 * cell.bytes)
    }
}

/// What the type of a pointer input says of its target.
fn promised(machine: &mut Machine, holder: NameId, field: Option<i64>) -> Option<Promise> {
    let outer = input_named(machine, holder)?.promise?;
    let Some(offset) = field else { return Some(outer) };
    let (id, start) = element_at(machine, outer, offset)?;
    let (fields, read) = (&harness_of(machine)?.layout(id).fields, member_reader(machine, holder, start));
    fields.iter().enumerate().filter(|(_, field)| field.at.offset as i64 == offset - start).find_map(
        |(position, field)| {
            // Code looks at a union's tag before it uses a variant, so any model has the right one.
            let is_present = is_present(machine, field, &read);
            let is_meant = is_present == Term::TRUE
                || machine.solver.any_value(machine.terms, &machine.state.path, is_present) == 1;
            make_promise(machine, id, position, &read, outer.length).filter(|_| is_meant)
        },
    )
}

/// Passes each promise on to the objects among the inputs from `first` on.
pub fn keep_promises(machine: &mut Machine, first: usize) {
    for at in first..machine.state.get::<Inputs>().list.len() {
        let input = &machine.state.get::<Inputs>().list[at];
        let promise = match input.id {
            InputId::Pointee { holder, field } => promised(machine, holder, field),
            _ => input.promise,
        };
        let Some(promise) = promise else { continue };
        let bound = match (&promised_field(machine, promise).rule, promise.size) {
            (_, Some(size)) => End::Bytes(size),
            (Rule::Pointer(target), _) if let Extent::String { is_writable } = target.extent => {
                End::String { is_writable }
            }
            _ => End::None,
        };
        let input = &mut machine.state.get_mut::<Inputs>().list[at];
        if let InputKind::Object(pointee) = &mut input.kind {
            (input.promise, pointee.end) = (Some(promise), bound);
        }
    }
}
