//! What the prelude needs and C cannot say. `prelude/prelude.h` describes each.

use super::process::message;
use super::{Arguments, Function, returns, unmodelled};
use crate::inputs::{self, Inputs};
use crate::machine::{Intent, Machine, Returned};
use crate::memory::{Background, Storage};
use crate::outcome::{Assumption, FaultKind, OrEnd, Reason};
use crate::term::Term;
use crate::world::{self, Handle, World};

const PAGE: u64 = 4096;

pub fn find(name: &str) -> Option<Function> {
    Some(match name.strip_prefix("__qsym_")? {
        "assuming" => assuming,
        "unmodelled" => refuse,
        "input" => input,
        "reserve" => reserve,
        "map" => map,
        "protect" => protect,
        "release" => release,
        "misuse" => misuse,
        "unheld" => unheld,
        "deadlock" => deadlock,
        "room" => room,
        "is_set" => |_, arguments| returns(Term::word(arguments.get(0).is_defined().into())),
        "use" => |machine, arguments| arguments.integer(machine, 0, 64).map(|_| Returned::Nothing),
        "is_input" => is_input,
        "is_alive" => |machine, arguments| returns(Term::word(machine.live_target(arguments.get(0))?.is_some().into())),
        "is_result_used" => is_result_used,
        "opened" => opened,
        "closed" => closed,
        "each" => each,
        "assume" => |machine, arguments| {
            condition(machine, arguments).and_then(|holds| machine.assume(holds)).map(|()| Returned::Nothing)
        },
        "is_certain" => |machine, arguments| {
            let holds = condition(machine, arguments)?;
            returns(Term::word(holds.value().map_or_else(|| machine.is_certain(holds), |value| value == 1).into()))
        },
        "architecture" => |machine, _| returns(Term::word(machine.target().architecture as u32)),
        "word_size" => |machine, _| returns(Term::long(machine.target().pointer_bytes().into())),
        "load_word" => |machine, arguments| returns(machine.load_pointer(arguments.get(0))?),
        "store_word" => |machine, arguments| {
            machine
                .store(arguments.get(0), machine.target().pointer_bytes(), arguments.get(1))
                .map(|()| Returned::Nothing)
        },
        "is_symbolic" => |_, arguments| returns(Term::word(arguments.get(0).is_symbolic().into())),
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

fn misuse(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let what = message(machine, arguments.get(0))?;
    machine.check_rule(FaultKind::BadArgument, Term::FALSE, || what).map(|()| Returned::Nothing)
}

/// In a table, the entry's caller may well have taken a lock that is a global.
fn unheld(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let lock = machine.locate(arguments.get(1), 1, Intent::Read)?.object;
    let is_shared = machine.object(lock).storage == Storage::Global && machine.settings().checks.trusts_assertions;
    if is_shared && machine.checks(FaultKind::BadArgument) {
        return Err(machine.gap(Reason::Precondition(FaultKind::BadArgument, "a lock that nobody has taken".into())));
    }
    misuse(machine, arguments)
}

pub fn deadlock(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let what = message(machine, arguments.get(0))?;
    Err(machine.fault(FaultKind::Deadlock, what).into())
}

fn room(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let size = arguments.integer(machine, 1, 64)?;
    world::check_room(machine, arguments.get(0), size).map(|()| Returned::Nothing)
}

fn is_input(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let object = machine.locate(arguments.get(0), 1, Intent::Read)?.object;
    returns(Term::word(machine.state.get::<Inputs>().input_at(object).is_some().into()))
}

fn is_result_used(machine: &mut Machine, _: Arguments) -> OrEnd<Returned> {
    let caller = machine.state.own_frames(machine.image).next();
    returns(Term::word(caller.is_some_and(|&frame| machine.is_result_used(frame)).into()))
}

fn opened(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let stream = machine.chosen_origin(arguments.get(1))?.as_object();
    let handle = Handle { descriptor: forget_handle(machine, arguments)?, stream, opened: machine.site() };
    machine.state.get_mut::<World>().handles.push(handle);
    Ok(Returned::Nothing)
}

fn closed(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    forget_handle(machine, arguments).map(|_| Returned::Nothing)
}

/// Gives the descriptor, which is the first argument.
fn forget_handle(machine: &mut Machine, arguments: Arguments) -> OrEnd<u32> {
    let descriptor = arguments.integer(machine, 0, 32)?;
    let descriptor = machine.concretize(descriptor)? as u32;
    machine.state.get_mut::<World>().handles.retain(|handle| handle.descriptor != descriptor);
    Ok(descriptor)
}

fn release(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let block = machine.locate(arguments.get(0), 1, Intent::Read)?.object;
    machine.release(block);
    Ok(Returned::Nothing)
}

fn input(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let name = message(machine, arguments.get(0))?;
    world::transcript::answer(machine);
    // A test runs as under `qsym run`.
    returns(if inputs::rules_of(machine).is_test { Term::word(0) } else { inputs::fresh(machine, &name, 32, false) })
}

fn reserve(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let size = arguments.integer(machine, 0, 64)?;
    returns(machine.allocate(Storage::Library, size, Background::Zero.into())?)
}

fn map(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let size = arguments.integer(machine, 0, 64)?;
    match world::heap_has_room(machine, size)? {
        true => returns(machine.allocate_aligned(Storage::Library, size, PAGE, Background::Zero.into())?),
        false => returns(Term::long(0)),
    }
}

fn protect(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (place, writes) = (machine.locate(arguments.get(0), 1, Intent::Read)?, arguments.integer(machine, 1, 32)?);
    let read_only = !machine.decide(machine.terms.nonzero(writes))?;
    machine.state.memory.get_mut(&machine.image.globals, place.object).read_only = read_only;
    Ok(Returned::Nothing)
}

fn each(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let number = arguments.integer(machine, 0, 64)?;
    if number.is_constant() || inputs::has_any_size(machine) {
        return returns(number);
    }
    let bounds = machine.bounds(number);
    returns(Term::long(inputs::each_of(machine, number, bounds.min, bounds.max)?))
}

fn condition(machine: &mut Machine, arguments: Arguments) -> OrEnd<Term> {
    Ok(machine.terms.nonzero(arguments.integer(machine, 0, 8)?))
}
