//! Reading a format, whose characters may come from outside the program.

use crate::inputs;
use crate::lang::c;
use crate::libc::call::unmodelled;
use crate::machine::Machine;
use crate::memory::Value;
use crate::outcome::{FaultKind, OrEnd};
use crate::term::Term;
use crate::world;

use super::wide::wide_character;

const WHAT: &str = "a format";
/// What may stand between the `%` and the letter of a conversion.
const MODIFIERS: &[u8] = b"-+ #0'123456789*$.hlqLjzZt";
const LETTERS: &[u8] = b"sdiouxXbBcpfFeEgGaAmCSIwn%";

pub struct Format {
    /// The characters, with `_` for each that is copied and is no concrete byte.
    pub skeleton: Vec<u8>,
    /// The position and the value of each of those.
    pub others: Vec<(usize, Term)>,
}

pub fn read_format(machine: &mut Machine, pointer: Value, is_wide: bool) -> OrEnd<Format> {
    let (terms, text) = (machine.terms, world::text_at(machine, pointer)?);
    world::require_fixed(machine, pointer, WHAT)?;
    let (mut format, mut is_in_conversion) = (Format { skeleton: Vec::new(), others: Vec::new() }, false);
    loop {
        let index = format.skeleton.len() as u64;
        let character = match is_wide {
            true => wide_character(machine, text, pointer, index)?,
            false => world::text_byte(machine, text, index, Term::TRUE)?.unwrap_or(Term::byte(0)),
        };
        let is = |wanted: u8| terms.equals(character, wanted.into());
        let known = if character.is_constant() || !inputs::is_from_outside(machine, character) {
            Some(world::concrete_character(machine, character, WHAT)?)
        } else if is_in_conversion
            && c::is_in_c(machine)
            && machine.checks(FaultKind::BadArgument)
            && machine.narrow(is(b'n'))?
        {
            // Whoever can put `%n` here has a fault that stands for all that other conversions could give.
            format.skeleton.push(b'n');
            return Ok(format);
        } else if world::stops_at_limit(machine, text, index + 1, terms.not(is(0)))? || machine.decide(is(0))? {
            Some(0)
        } else if !is_in_conversion {
            machine.decide(is(b'%'))?.then_some(b'%'.into())
        } else {
            Some(choose(machine, character)?)
        };
        match known {
            Some(0) => return Ok(format),
            Some(byte @ ..0x80) => format.skeleton.push(byte as u8),
            Some(byte) if !is_wide => format.skeleton.push(byte as u8),
            _ => {
                format.others.push((format.skeleton.len(), known.map_or(character, |value| character.like(value))));
                format.skeleton.push(b'_');
            }
        }
        let last = format.skeleton[index as usize];
        is_in_conversion = if is_in_conversion { MODIFIERS.contains(&last) } else { last == b'%' };
    }
}

/// Follows each meaning of a character in a conversion. One value stands for all that have none.
fn choose(machine: &mut Machine, character: Term) -> OrEnd<u64> {
    for &meant in LETTERS.iter().chain(MODIFIERS) {
        if machine.decide(machine.terms.equals(character, meant.into()))? {
            return Ok(meant.into());
        }
    }
    if !machine.checks(FaultKind::BadArgument) {
        return Err(unmodelled(machine, "a conversion that depends on an input"));
    }
    Ok(b'?'.into())
}
