//! Copying and filling, each checked over its whole range at once.

use super::{Arguments, Function, returns};
use crate::machine::{Intent, Machine, Returned, Step};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "memcpy" | "memmove" => memmove,
        "memset" => memset,
        _ => return None,
    })
}

fn memmove(machine: &mut Machine, arguments: Arguments) -> Step<Returned> {
    let length = arguments.integer(machine, 2, 64)?;
    machine.copy(arguments.get(0), arguments.get(1), length)?;
    returns(arguments.get(0))
}

fn memset(machine: &mut Machine, arguments: Arguments) -> Step<Returned> {
    let length = arguments.integer(machine, 2, 64)?;
    if let Some(place) = machine.locate_range(arguments.get(0), length, Intent::Write)? {
        machine.fill(place, length, arguments.get(1))?;
    }
    returns(arguments.get(0))
}
