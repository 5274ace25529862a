//! Measuring, copying and joining strings. A length is one term, however many it may be.

use super::{Arguments, Function, returns};
use crate::lang::c;
use crate::machine::{Intent, Machine, Place, Returned};
use crate::memory::{Chars, Offsets, Value};
use crate::outcome::OrEnd;
use crate::term::Term;
use crate::world;

/// An input of undeclared size is made long enough to overflow a target of up to this many bytes.
const LARGEST_OVERFLOWED: u64 = 1024;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "strlen" => |machine, arguments| returns(world::read_string(machine, arguments.get(0), None)?.length),
        "strnlen" => strnlen,
        "strcpy" => |machine, arguments| append(machine, arguments, arguments.get(0), None).and(target(arguments)),
        "stpcpy" | "__stpcpy" => |machine, arguments| returns(append(machine, arguments, arguments.get(0), None)?),
        "strncpy" => |machine, arguments| stpncpy(machine, arguments).and(target(arguments)),
        "stpncpy" | "__stpncpy" => stpncpy,
        "strcat" => |machine, arguments| concatenate(machine, arguments, None),
        "strncat" => strncat,
        "strlcpy" => strlcpy,
        _ => return None,
    })
}

fn target(arguments: Arguments) -> OrEnd<Returned> {
    returns(arguments.get(0))
}

pub fn least(machine: &Machine, a: Term, b: Term) -> Term {
    machine.terms.ite(machine.terms.ult(b, a), b, a)
}

/// How long an input has to be to overflow the target; zero if that is unknown or out of reach.
pub fn overflowing_length(machine: &Machine, target: Value) -> u64 {
    let object = target.origin().as_object().and_then(|id| machine.state.memory.get(&machine.image.globals, id));
    object.and_then(|object| object.size?.value()).filter(|&size| size <= LARGEST_OVERFLOWED).unwrap_or(0)
}

/// Writes the bytes to a checked range, and zeros after them up to `size`.
pub fn write_padded(machine: &mut Machine, place: Place, chars: &Chars, size: Term) -> OrEnd<()> {
    let content = chars.content(machine.terms);
    machine.copy_from(place, (&content, Offsets::exactly(0)), place.most, size, place.most)
}

fn store_padded(machine: &mut Machine, target: Value, (source, chars): (Value, &Chars), size: Term) -> OrEnd<()> {
    let Some(place) = machine.locate_range(target, size, Intent::Write)? else { return Ok(()) };
    c::require_apart(machine, (target, size), (source, least(machine, machine.terms.plus(chars.length, 1), size)))?;
    write_padded(machine, place, chars, size)
}

fn strnlen(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let count = arguments.integer(machine, 1, 64)?;
    returns(world::read_string(machine, arguments.get(0), Some(count))?.length)
}

/// Copies the second argument to `end` and terminates it; gives the terminator's address.
fn append(machine: &mut Machine, arguments: Arguments, end: Value, count: Option<Term>) -> OrEnd<Value> {
    let chars = world::read_long_string(machine, arguments.get(1), count, overflowing_length(machine, end))?;
    store_padded(machine, end, (arguments.get(1), &chars), machine.terms.plus(chars.length, 1))?;
    Ok(end.offset_by(machine.terms, chars.length))
}

fn stpncpy(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (target, size) = (arguments.get(0), arguments.integer(machine, 2, 64)?);
    let chars = world::read_long_string(machine, arguments.get(1), Some(size), overflowing_length(machine, target))?;
    store_padded(machine, target, (arguments.get(1), &chars), size)?;
    returns(target.offset_by(machine.terms, chars.length))
}

fn concatenate(machine: &mut Machine, arguments: Arguments, count: Option<Term>) -> OrEnd<Returned> {
    let length = world::read_string(machine, arguments.get(0), None)?.length;
    // The source may not lie in what is already there, though that is only read.
    let first = count.map_or(Term::long(1), |count| least(machine, count, Term::long(1)));
    c::require_apart(machine, (arguments.get(0), length), (arguments.get(1), first))?;
    append(machine, arguments, arguments.get(0).offset_by(machine.terms, length), count)?;
    target(arguments)
}

fn strncat(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let count = arguments.integer(machine, 2, 64)?;
    concatenate(machine, arguments, Some(count))
}

fn strlcpy(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, target, size) = (machine.terms, arguments.get(0), arguments.integer(machine, 2, 64)?);
    world::check_room(machine, target, size)?;
    let Chars { bytes, length } =
        world::read_long_string(machine, arguments.get(1), None, overflowing_length(machine, target))?;
    let written = least(machine, terms.plus(length, 1), size);
    store_padded(
        machine,
        target,
        (arguments.get(1), &Chars { bytes, length: terms.plus(written, u64::MAX) }),
        written,
    )?;
    returns(length)
}
