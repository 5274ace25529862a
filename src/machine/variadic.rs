//! The arguments after `...`. They are all in one object, in order, and the class of each lies past its end.

use super::{Intent, Machine, Passed};
use crate::ir::Class;
use crate::memory::{Background, Content, Storage, Value};
use crate::outcome::{FaultKind, OrEnd, Reason};
use crate::target::{Facts, Target};
use crate::term::Term;

/// Each argument starts at a multiple of this, and has a byte for its class.
const GRAIN: u64 = 4;
const AGGREGATE: u8 = b':';

/// How a function expects its arguments to lie. The built-in library was compiled for amd64.
pub fn convention_of(machine: &Machine, function: u32) -> &'static Facts {
    if machine.image.program.function(function).built_in { Target::AMD64 } else { machine.target() }.facts()
}

/// Surplus arguments as `vaarg` reads them, and their size.
pub fn argument_area<'p>(
    machine: &mut Machine,
    convention: &Facts,
    arguments: impl Iterator<Item = &'p Passed>,
) -> OrEnd<(Content, u64)> {
    let (terms, word) = (machine.terms, convention.pointer_bytes);
    let (mut area, mut size) = (Content::from(Background::Undefined), 0u64);
    let mut letters = Vec::new();
    for argument in arguments {
        let bytes = argument.aggregate.map(|(size, _)| machine.aggregate_bytes(argument.value, size)).transpose()?;
        let step = if bytes.is_some() { word } else { word.max(argument.class.bits() / 8) };
        let (length, align) = argument.aggregate.unwrap_or((step.into(), step.into()));
        size = size.next_multiple_of(align.clamp(word.into(), convention.argument_alignment));
        letters.push((size, if bytes.is_some() { AGGREGATE } else { argument.class.letter() as u8 }));
        for at in (0..length).step_by(step.into()) {
            let value = match &bytes {
                Some(bytes) => bytes.load(terms, at, step).map_err(|error| machine.gap(error.into()))?,
                None => argument.value.rearranged(terms, argument.class.bits(), |bits| terms.zext(bits, 8 * step)),
            };
            area.store(terms, size, step, value);
            size += u64::from(step);
        }
    }
    for (offset, letter) in letters {
        area.store_bytes(size + offset / GRAIN, &[letter]);
    }
    Ok((area, size))
}

/// `vastart`.
pub fn start_list(machine: &mut Machine, convention: &Facts, list: Value, cursor: Value) -> OrEnd<()> {
    let (layout, word) = (convention.list, convention.pointer_bytes);
    let end = layout.exhausted.map_or(0, |(offset, _)| offset + 8).max(layout.cursor + u64::from(word));
    let place = machine.locate(list, end, Intent::Write)?;
    layout.exhausted.into_iter().try_for_each(|(offset, bits)| machine.write(place, offset, 8, Value::number(bits)))?;
    machine.write(place, layout.cursor, word, cursor)
}

/// `vaarg`.
pub fn next_argument(machine: &mut Machine, list: Value, class: Class) -> OrEnd<Value> {
    let (terms, convention) = (machine.terms, convention_of(machine, machine.state.top().function));
    let (offset, word) = (convention.list.cursor, convention.pointer_bytes);
    let place = machine.locate(list, offset + u64::from(word), Intent::Write)?;
    let cursor = machine.read(place, offset, word)?;
    // The library reads a pointer as a long, and is passed it as the target passes one.
    let is_widened = class == Class::Long && word > machine.target().pointer_bytes();
    check_variadic(machine, cursor, if is_widened { Class::Word } else { class }, false)?;
    let value = machine.load(cursor, class.bits() / 8)?;
    let step = word.max(class.bits() / 8);
    machine.write(place, offset, word, cursor.offset_by(terms, Term::long(step.into())))?;
    Ok(value)
}

fn letter_at(machine: &Machine, cursor: Value) -> Option<u8> {
    let area = machine.state.memory.get(&machine.image.globals, cursor.known_object()?)?;
    let offset = area.plain_offset(cursor.bits, GRAIN).filter(|_| area.storage == Storage::Stack)?;
    area.content.plain_byte(machine.terms, (area.size?.value()? + offset / GRAIN) as i64)
}

/// The class of the scalar that was passed at a `va_list`'s cursor.
pub fn variadic_class(machine: &Machine, cursor: Value) -> Option<Class> {
    Class::with_letter(letter_at(machine, cursor)?.into())
}

/// The arguments from a cursor on.
pub fn remaining_arguments(machine: &mut Machine, cursor: Value) -> OrEnd<Vec<Passed>> {
    let area = cursor.known_object().and_then(|id| machine.state.memory.get(&machine.image.globals, id));
    let Some(end) = area.and_then(|area| Some(area.base + area.size?.value()?)) else {
        return Err(machine.gap(Reason::Unmodelled("a `va_list` that no call has made".into())));
    };
    let mut arguments = Vec::new();
    for distance in (0..end.saturating_sub(cursor.bits)).step_by(GRAIN as usize) {
        let address = cursor.offset_by(machine.terms, Term::long(distance));
        if letter_at(machine, address) == Some(AGGREGATE) {
            return Err(machine.gap(Reason::Unmodelled("a `long double` or a struct in a `va_list`".into())));
        }
        if let Some(class) = variadic_class(machine, address) {
            arguments.push(Passed { value: machine.load(address, class.bits() / 8)?, class, aggregate: None });
        }
    }
    Ok(arguments)
}

/// A source language may ask for the very class. IL may also take a word from a long, as any of its operands may.
pub fn check_variadic(machine: &mut Machine, cursor: Value, wanted: Class, is_exact: bool) -> OrEnd<()> {
    let Some(passed) = variadic_class(machine, cursor) else { return Ok(()) };
    let fits = if is_exact { passed == wanted } else { passed.serves_for(wanted) };
    let message =
        || format!("a variadic argument is read as a {}, and was passed as a {}", wanted.name(), passed.name());
    machine.check_rule(FaultKind::BadCall, Term::boolean(fits), message)
}
