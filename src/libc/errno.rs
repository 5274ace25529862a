//! `errno`, which lives in `prelude/errno.c`.

use super::{Arguments, Function, each_value, returns};
use crate::machine::{Machine, Returned};
use crate::memory::{Background, Content, Storage, Value};
use crate::outcome::OrEnd;
use crate::term::Term;
use crate::world;

pub const ENOMEM: u32 = 12;
pub const ENOSPC: u32 = 28;
pub const EIO: u32 = 5;
pub const EPIPE: u32 = 32;
pub const EILSEQ: u32 = 84;
pub const EINVAL: u32 = 22;
pub const EDOM: u32 = 33;
pub const ERANGE: u32 = 34;

pub fn find(name: &str) -> Option<Function> {
    (name == "strerror").then_some(strerror)
}

/// Sets `errno` where the condition holds. This changes the state, so no decision may follow.
pub fn set_if(machine: &mut Machine, condition: Term, code: u32) -> OrEnd<()> {
    if condition == Term::FALSE {
        return Ok(());
    }
    let Some(place) = world::errno_place(machine) else { return Ok(()) };
    let new = Value::choose(machine.terms, 32, condition, Term::word(code).into(), machine.read(place, 0, 4)?);
    machine.write(place, 0, 4, new)
}

fn strerror(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let code = arguments.integer(machine, 0, 32)?;
    let text = error_text(machine, code)?;
    let mut content = Content::from(Background::Zero);
    content.store_bytes(0, text.as_bytes());
    let message = machine.allocate(Storage::Library, Term::long(text.len() as u64 + 1), content)?;
    machine.state.memory.get_mut(&machine.image.globals, machine.start_of(message, 0).object).read_only = true;
    returns(message)
}

pub fn error_text(machine: &mut Machine, code: Term) -> OrEnd<String> {
    let code = each_value(machine, code, || "`strerror` of a code that depends on an input".into())?;
    Ok(world::errno_text(code as i32))
}
