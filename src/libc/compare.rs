//! Ordering strings and blocks. As in glibc, the result is the difference of the first unequal bytes.

use super::characters::lower;
use super::{Arguments, Function, returns};
use crate::effort::cost;
use crate::machine::{Comparison, Intent, Machine, Returned};
use crate::memory::Value;
use crate::outcome::OrEnd;
use crate::term::Term;
use crate::world;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operands {
    Blocks,
    Strings,
    CaselessStrings,
}

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "memcmp" | "bcmp" | "__memcmpeq" => |machine, arguments| counted(machine, arguments, Operands::Blocks),
        "strncmp" => |machine, arguments| counted(machine, arguments, Operands::Strings),
        "strncasecmp" => |machine, arguments| counted(machine, arguments, Operands::CaselessStrings),
        "strcmp" | "strcoll" => |machine, arguments| whole(machine, arguments, Operands::Strings),
        "strcasecmp" => |machine, arguments| whole(machine, arguments, Operands::CaselessStrings),
        _ => return None,
    })
}

fn whole(machine: &mut Machine, arguments: Arguments, operands: Operands) -> OrEnd<Returned> {
    returns(difference(machine, [arguments.get(0), arguments.get(1)], None, operands)?)
}

fn counted(machine: &mut Machine, arguments: Arguments, operands: Operands) -> OrEnd<Returned> {
    let count = arguments.integer(machine, 2, 64)?;
    returns(difference(machine, [arguments.get(0), arguments.get(1)], Some(count), operands)?)
}

/// Bytes after the first difference need not be defined, but a block must have them all.
pub fn difference(machine: &mut Machine, pointers: [Value; 2], count: Option<Term>, operands: Operands) -> OrEnd<Term> {
    let terms = machine.terms;
    if let (Operands::Blocks, Some(count)) = (operands, count) {
        for pointer in pointers {
            machine.locate_range(pointer, count, Intent::Read)?;
        }
    }
    let (Some(a), Some(b)) =
        (world::counted_text(machine, pointers[0], count)?, world::counted_text(machine, pointers[1], count)?)
    else {
        return Ok(Term::word(0));
    };
    log_difference(machine, pointers, count.and_then(Term::value).unwrap_or(u64::MAX), operands);
    let is_fixed_block = operands == Operands::Blocks && count.is_some_and(Term::is_constant);
    let texts =
        if a.is_endless() && b.is_endless() && !is_fixed_block { [a, b] } else { [a.unlimited(), b.unlimited()] };
    let (mut stops, mut going) = (Vec::new(), Term::TRUE);
    let (mut alike, certain) = (0, count.map_or(usize::MAX, |count| terms.bounds(count).min as usize));
    for (x, y) in world::plain_bytes(machine, a).zip(world::plain_bytes(machine, b)).take(certain) {
        terms.spend(cost::CELL);
        let [x, y] =
            [x, y].map(|byte| if operands == Operands::CaselessStrings { byte.to_ascii_lowercase() } else { byte });
        if x != y || x == 0 && operands != Operands::Blocks {
            return Ok(Term::word(u32::from(x).wrapping_sub(y.into())));
        }
        alike += 1;
    }
    for index in alike..count.map_or(u64::MAX, |count| machine.bounds(count).max) {
        let within = count.map_or(Term::TRUE, |count| terms.ult(Term::long(index), count));
        going = terms.and(going, within);
        let Some(x) = world::text_byte(machine, texts[0], index, going)? else { break };
        let Some(y) = world::text_byte(machine, texts[1], index, going)? else { break };
        let [x, y] = [x, y].map(|byte| if operands == Operands::CaselessStrings { lower(terms, byte) } else { byte });
        // Of two equal bytes, a constant one settles whether the strings end.
        let ends = terms.equals(if x.is_constant() { x } else { y }, 0);
        let goes_on =
            terms.and(terms.eq(x, y), if operands == Operands::Blocks { Term::TRUE } else { terms.not(ends) });
        if terms.and(within, goes_on) != Term::TRUE {
            stops.push((within, goes_on, terms.sub(terms.zext(x, 32), terms.zext(y, 32))));
        }
        going = terms.and(going, goes_on);
    }
    Ok(stops.iter().rfold(Term::word(0), |later, &(within, goes_on, difference)| {
        terms.ite(within, terms.ite(goes_on, later, difference), Term::word(0))
    }))
}

/// Keeps up to eight bytes of each operand, from the first in which they differ.
fn log_difference(machine: &mut Machine, pointers: [Value; 2], count: u64, operands: Operands) -> Option<()> {
    machine.comparisons.as_ref()?;
    let pair = |index: u64| {
        let [a, b] = pointers.map(|pointer| {
            let object = machine.state.memory.get(&machine.image.globals, pointer.origin().as_object()?)?;
            object.content.plain_byte(machine.terms, object.plain_offset(pointer.bits.wrapping_add(index), 1)? as i64)
        });
        a.zip(b)
    };
    let is_end = |&(a, b): &(u8, u8)| a == 0 && b == 0 && operands != Operands::Blocks;
    let differing = (0..count).map_while(pair).take_while(|own| !is_end(own)).skip_while(|(a, b)| a == b);
    let (a, b): (Vec<u8>, Vec<u8>) = differing.take(8).unzip();
    let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
    let comparison = Comparison { operands: [number(&a), number(&b)], bytes: a.len() as u8, is_of_numbers: false };
    machine.comparisons.as_mut().filter(|_| !a.is_empty()).map(|log| log.push(comparison))
}
