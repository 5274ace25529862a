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

impl Machine<'_> {
    /// How a function expects its arguments to lie. The built-in library was compiled for amd64.
    pub fn convention_of(&self, function: u32) -> &'static Facts {
        if self.image.program.function(function).built_in { Target::AMD64 } else { self.target() }.facts()
    }

    /// Surplus arguments as `vaarg` reads them, and their size.
    pub fn argument_area<'p>(
        &mut self,
        convention: &Facts,
        arguments: impl Iterator<Item = &'p Passed>,
    ) -> OrEnd<(Content, u64)> {
        let (terms, word) = (self.terms, convention.pointer_bytes);
        let (mut area, mut size) = (Content::from(Background::Undefined), 0u64);
        let mut letters = Vec::new();
        for argument in arguments {
            let bytes = argument.aggregate.map(|(size, _)| self.aggregate_bytes(argument.value, size)).transpose()?;
            let step = if bytes.is_some() { word } else { word.max(argument.class.bits() / 8) };
            let (length, align) = argument.aggregate.unwrap_or((step.into(), step.into()));
            size = size.next_multiple_of(align.clamp(word.into(), convention.argument_alignment));
            letters.push((size, if bytes.is_some() { AGGREGATE } else { argument.class.letter() as u8 }));
            for at in (0..length).step_by(step.into()) {
                let value = match &bytes {
                    Some(bytes) => bytes.load(terms, at, step).map_err(|error| self.gap(error.into()))?,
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
    pub fn start_list(&mut self, convention: &Facts, list: Value, cursor: Value) -> OrEnd<()> {
        let (layout, word) = (convention.list, convention.pointer_bytes);
        let end = layout.exhausted.map_or(0, |(offset, _)| offset + 8).max(layout.cursor + u64::from(word));
        let place = self.locate(list, end, Intent::Write)?;
        layout
            .exhausted
            .into_iter()
            .try_for_each(|(offset, bits)| self.write(place, offset, 8, Value::number(bits)))?;
        self.write(place, layout.cursor, word, cursor)
    }

    /// `vaarg`.
    pub fn next_argument(&mut self, list: Value, class: Class) -> OrEnd<Value> {
        let (terms, convention) = (self.terms, self.convention_of(self.state.top().function));
        let (offset, word) = (convention.list.cursor, convention.pointer_bytes);
        let place = self.locate(list, offset + u64::from(word), Intent::Write)?;
        let cursor = self.read(place, offset, word)?;
        // The library reads a pointer as a long, and is passed it as the target passes one.
        let is_widened = class == Class::Long && word > self.target().pointer_bytes();
        self.check_variadic(cursor, if is_widened { Class::Word } else { class }, false)?;
        let value = self.load(cursor, class.bits() / 8)?;
        let step = word.max(class.bits() / 8);
        self.write(place, offset, word, cursor.offset_by(terms, Term::long(step.into())))?;
        Ok(value)
    }

    fn letter_at(&self, cursor: Value) -> Option<u8> {
        let area = self.state.memory.get(&self.image.globals, cursor.known_object()?)?;
        let offset = area.plain_offset(cursor.bits, GRAIN).filter(|_| area.storage == Storage::Stack)?;
        area.content.plain_byte(self.terms, (area.size?.value()? + offset / GRAIN) as i64)
    }

    /// The class of the scalar that was passed at a `va_list`'s cursor.
    pub fn variadic_class(&self, cursor: Value) -> Option<Class> {
        Class::with_letter(self.letter_at(cursor)?.into())
    }

    /// The arguments from a cursor on.
    pub fn remaining_arguments(&mut self, cursor: Value) -> OrEnd<Vec<Passed>> {
        let area = cursor.known_object().and_then(|id| self.state.memory.get(&self.image.globals, id));
        let Some(end) = area.and_then(|area| Some(area.base + area.size?.value()?)) else {
            return Err(self.gap(Reason::Unmodelled("a `va_list` that no call has made".into())));
        };
        let mut arguments = Vec::new();
        for distance in (0..end.saturating_sub(cursor.bits)).step_by(GRAIN as usize) {
            let address = cursor.offset_by(self.terms, Term::long(distance));
            if self.letter_at(address) == Some(AGGREGATE) {
                return Err(self.gap(Reason::Unmodelled("a `long double` or a struct in a `va_list`".into())));
            }
            if let Some(class) = self.variadic_class(address) {
                arguments.push(Passed { value: self.load(address, class.bits() / 8)?, class, aggregate: None });
            }
        }
        Ok(arguments)
    }

    /// A source language may ask for the very class. IL may also take a word from a long, as any of its operands may.
    pub fn check_variadic(&mut self, cursor: Value, wanted: Class, is_exact: bool) -> OrEnd<()> {
        let Some(passed) = self.variadic_class(cursor) else { return Ok(()) };
        let fits = if is_exact { passed == wanted } else { passed.serves_for(wanted) };
        let message =
            || format!("a variadic argument is read as a {}, and was passed as a {}", wanted.name(), passed.name());
        self.check_rule(FaultKind::BadCall, Term::boolean(fits), message)
    }
}
