//! Whether the arguments of `scanf` point to what its format stores. Memory has no types when the call runs, so this is
//! judged from the text, where the format is a literal.

use super::builder::{Builder, Operand, Position, Value, ZERO};
use super::item::{Clause, Item, after, unescape};
use super::types::Type;
use crate::ir::Class::Word;
use crate::ir::Rule;
use crate::target::Target;

/// The type that each conversion stores, up to the first that is not understood.
fn stored_types(mut format: &[u8], target: Target) -> Vec<Type> {
    let mut types = Vec::new();
    while let Some(at) = format.iter().position(|&byte| byte == b'%') {
        let length = format[at + 1..].iter().take_while(|byte| b"*0123456789mhlqLjzt".contains(byte)).count();
        let (modifiers, [letter, rest @ ..]) = format[at + 1..].split_at(length) else { break };
        let count = |wanted: &[u8]| modifiers.iter().filter(|byte| wanted.contains(byte)).count();
        format = rest;
        if *letter == b'[' {
            // A bracket that comes first is a member of the set.
            let members = rest.strip_prefix(b"^").unwrap_or(rest).get(1..).unwrap_or_default();
            format = members.iter().position(|&byte| byte == b']').map_or(&[], |end| &members[end + 1..]);
        }
        types.push(match letter {
            _ if *letter == b'%' || count(b"*") > 0 => continue,
            _ if *letter == b'p' || count(b"m") > 0 => Type::Pointer,
            b'c' | b's' | b'[' => Type::Integer(if count(b"l") > 0 { 32 } else { 8 }),
            _ if b"diouxXn".contains(letter) => Type::Integer(match (count(b"qLj"), count(b"lzt")) {
                (0, 0) => 32 >> count(b"h").min(2),
                (0, 1) => target.pointer_bits().into(),
                _ => 64,
            }),
            _ if b"aefgAEFG".contains(letter) => {
                Type::Float(if count(b"L") > 0 { target.facts().long_double_bits } else { 32 << count(b"l").min(1) })
            }
            _ => break,
        });
    }
    types
}

impl<'s> Builder<'_, 's> {
    /// The format is the last of the `fixed` arguments.
    pub fn check_scanned_types(&mut self, list: &[Clause<'s>], values: &[Value<'s>], fixed: Option<usize>) {
        let Some((fixed, format)) =
            fixed.and_then(|fixed| Some((fixed, self.literal(values.get(fixed.checked_sub(1)?)?)?)))
        else {
            return;
        };
        let arguments = list.iter().zip(values).enumerate().skip(fixed);
        for ((position, (argument, value)), stored) in arguments.zip(stored_types(&format, self.module.types.target)) {
            if self.pointed_type(argument, value).is_some_and(|of| of != stored && !may_hold_anything(&of, value)) {
                self.check(Rule::ScannedType, Word, &Operand::Bits(position as u64 + 1), &ZERO);
            }
        }
    }

    fn literal(&self, pointer: &Value<'s>) -> Option<Vec<u8>> {
        let (name, 0) = pointer.known_target().global? else { return None };
        let global = self.module.globals.get(name).filter(|global| global.has(&["constant"]))?;
        if let Item::Text(escaped) = global.clauses[0].last()? { Some(unescape(escaped)) } else { None }
    }

    /// The scalar that an argument points to. Before clang 15, the text says so of any pointer.
    pub fn pointed_type(&self, argument: &[Item<'s>], value: &Value<'s>) -> Option<Type> {
        let of = match argument {
            _ if let Some(Item::Group(_, stated)) = after(argument, "elementtype") => {
                self.module.types.of(stated.first()?).ok()?
            }
            [Item::Word(_), Item::Word("*"), Item::Word("*"), ..] => Type::Pointer,
            [Item::Word(_), Item::Word("*"), ..] => self.module.types.of(&argument[..1]).ok()?,
            _ => value.known_target().of?,
        };
        Some(of).filter(|of| of.parts().is_none())
    }
}

/// Bytes may, unless they are one variable or member.
fn may_hold_anything(of: &Type, pointer: &Value) -> bool {
    let target = pointer.known_target();
    let is_lone =
        target.of.as_ref() == Some(of) && !matches!(target.position, Position::Element { .. }) && target.is_in_variable;
    *of == Type::Integer(8) && !is_lone
}

#[cfg(test)]
mod tests {
    use super::*;
    use Type::{Float, Integer, Pointer};

    #[test]
    fn each_conversion_that_stores_has_its_type() {
        let wanted = [Integer(8), Integer(16), Integer(8), Float(64), Float(32), Integer(64), Pointer, Integer(32)];
        assert_eq!(stored_types(b"%hhd %% %*d %3hu %[^]%d] %lf,%g %zx %ms%n %1$d %d", Target::AMD64), wanted);
    }
}
