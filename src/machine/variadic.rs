//! The arguments after `...`. They are all in one object, in order, and the class of each lies past its end.

use super::{Machine, Passed};
use crate::ir::Class;
use crate::memory::{Background, Content, Storage, Value};
use crate::outcome::{FaultKind, OrEnd};
use crate::term::Term;

/// Where a `va_list` holds the address of the next argument in memory. All of them are there.
pub const VA_CURSOR: u64 = 8;

impl Machine<'_> {
    /// Surplus arguments as `vaarg` reads them: eight bytes each, in order.
    pub fn argument_area<'p>(&mut self, arguments: impl Iterator<Item = &'p Passed>) -> OrEnd<(Content, u64)> {
        let terms = self.terms;
        let (mut area, mut size) = (Content::from(Background::Undefined), 0u64);
        let mut classes = Vec::new();
        for argument in arguments {
            let bytes = argument.aggregate.map(|(size, _)| self.aggregate_bytes(argument.value, size)).transpose()?;
            let (length, align) = argument.aggregate.unwrap_or((8, 8));
            size = size.next_multiple_of(align.clamp(8, 16));
            classes.extend(bytes.is_none().then_some((size, argument.class)));
            for at in (0..length).step_by(8) {
                let value = match &bytes {
                    Some(bytes) => bytes.load(terms, at, 8).map_err(|error| self.gap(error.into()))?,
                    None => argument.value.rearranged(terms, argument.class.bits(), |bits| terms.zext(bits, 64)),
                };
                area.store(terms, size, 8, value);
                size += 8;
            }
        }
        for (offset, class) in classes {
            area.store_bytes(size + offset / 8, &[class.letter() as u8]);
        }
        Ok((area, size))
    }

    /// The class of the scalar that was passed at a `va_list`'s cursor.
    pub fn variadic_class(&self, cursor: Value) -> Option<Class> {
        let area = self.state.memory.get(&self.image.globals, cursor.known_object()?)?;
        let offset = area.plain_offset(cursor.bits, 8).filter(|_| area.storage == Storage::Stack)?;
        let letter = area.content.plain_byte(self.terms, (area.size?.value()? + offset / 8) as i64)?;
        Class::with_letter(letter.into())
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
