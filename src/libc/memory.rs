//! Copying and filling, each checked over its whole range at once.

use super::{Arguments, Function, returns};
use crate::lang::c;
use crate::machine::{Intent, Machine, Returned};
use crate::memory::Value;
use crate::outcome::OrEnd;
use crate::term::Term;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "memcpy" => |machine, arguments| mempcpy(machine, arguments).and(returns(arguments.get(0))),
        "memmove" => memmove,
        "mempcpy" | "__mempcpy" => mempcpy,
        "bcopy" => bcopy,
        "memset" => memset,
        "bzero" | "explicit_bzero" => bzero,
        _ => return None,
    })
}

pub fn memmove(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let length = arguments.integer(machine, 2, 64)?;
    machine.copy(arguments.get(0), arguments.get(1), length)?;
    returns(arguments.get(0))
}

fn mempcpy(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let length = arguments.integer(machine, 2, 64)?;
    let source = machine.locate_range(arguments.get(1), length, Intent::Read)?;
    if let (Some(target), Some(source)) = (machine.locate_range(arguments.get(0), length, Intent::Write)?, source) {
        c::require_apart(machine, (arguments.get(0), length), (arguments.get(1), length))?;
        machine.copy_between(target, source, length)?;
    }
    returns(arguments.get(0).offset_by(machine.terms, length))
}

fn bcopy(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let length = arguments.integer(machine, 2, 64)?;
    machine.copy(arguments.get(1), arguments.get(0), length)?;
    Ok(Returned::Nothing)
}

fn fill(machine: &mut Machine, target: Value, byte: Value, length: Term) -> OrEnd<Returned> {
    if let Some(place) = machine.locate_range(target, length, Intent::Write)? {
        machine.fill(place, length, byte)?;
    }
    returns(target)
}

pub fn memset(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let length = arguments.integer(machine, 2, 64)?;
    fill(machine, arguments.get(0), arguments.get(1), length)
}

fn bzero(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let length = arguments.integer(machine, 1, 64)?;
    fill(machine, arguments.get(0), Value::ZERO, length)
}
