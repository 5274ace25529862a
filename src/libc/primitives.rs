//! What the prelude needs and C cannot say. `prelude/prelude.h` describes each.

use super::process::message;
use super::{Arguments, Function, heap, returns, unmodelled};
use crate::machine::{Assumption, Intent, Machine, OrEnd, Returned};
use crate::memory::{Background, Storage};
use crate::term::Term;

const PAGE: u64 = 4096;

pub fn find(name: &str) -> Option<Function> {
    Some(match name.strip_prefix("__qsym_")? {
        "assuming" => assuming,
        "unmodelled" => refuse,
        "input" => input,
        "reserve" => reserve,
        "map" => map,
        "protect" => protect,
        "release" => heap::free,
        "standard_input" => standard_input,
        _ => return None,
    })
}

fn assuming(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let text = message(machine, arguments.get(0))?;
    machine.note(Assumption::Declared(text));
    Ok(Returned::Nothing)
}

fn refuse(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let what = message(machine, arguments.get(0))?;
    Err(unmodelled(machine, what))
}

fn input(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let name = message(machine, arguments.get(0))?;
    returns(machine.fresh(&name, 32, false))
}

fn reserve(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let size = arguments.integer(machine, 0, 64)?;
    returns(machine.allocate(Storage::Input, size, Background::Zero.into())?)
}

fn map(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let size = arguments.integer(machine, 0, 64)?;
    match machine.heap_has_room(size)? {
        true => returns(machine.allocate_aligned(Storage::Input, size, PAGE, Background::Zero.into())?),
        false => returns(Term::long(0)),
    }
}

fn protect(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (place, writes) = (machine.locate(arguments.get(0), 1, Intent::Read)?, arguments.integer(machine, 1, 32)?);
    let read_only = !machine.decide(machine.terms.nonzero(writes))?;
    machine.state.memory.get_mut(&machine.image.globals, place.object).read_only = read_only;
    Ok(Returned::Nothing)
}

fn standard_input(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let place = machine.locate(arguments.get(0), 8, Intent::Write)?;
    let (bytes, size) = machine.standard_input()?;
    machine.write(place, 0, 8, Term::long(size).into())?;
    returns(bytes)
}
