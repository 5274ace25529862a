//! `errno`, which lives in `prelude/errno.c`.

use super::{Arguments, Function, each_value, returns};
use crate::machine::{Machine, Returned};
use crate::memory::{Background, Content, ObjectId, Storage, Value};
use crate::outcome::OrEnd;
use crate::program::{Definition, Symbol};
use crate::term::Term;

pub const ENOMEM: u32 = 12;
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
    let program = &machine.image.program;
    let unit = program.symbols[program.function(machine.state.top().function).symbol.0 as usize].unit;
    let is_errno = |symbol: &Symbol| {
        symbol.built_in
            && symbol.unit == unit
            && matches!(symbol.definition, Definition::Data(_))
            && &*symbol.name == "errno"
    };
    // A program that does not link it cannot read it.
    let Some(at) = program.symbols.iter().rposition(is_errno) else { return Ok(()) };
    let place = machine.start_of(Value::pointer(program.symbols[at].address, ObjectId(at as u32)), 4);
    let new = Value::choose(machine.terms, 32, condition, Term::word(code).into(), machine.read(place, 0, 4)?);
    machine.write(place, 0, 4, new)
}

fn strerror(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let code = arguments.integer(machine, 0, 32)?;
    let code = each_value(machine, code, || "`strerror` of a code that depends on an input".into())? as i32;
    let text = std::io::Error::from_raw_os_error(code).to_string();
    let text = text.trim_end_matches(&format!(" (os error {code})"));
    let mut content = Content::from(Background::Zero);
    content.store_bytes(0, text.as_bytes());
    let message = machine.allocate(Storage::Library, Term::long(text.len() as u64 + 1), content)?;
    machine.state.memory.get_mut(&machine.image.globals, machine.start_of(message, 0).object).read_only = true;
    returns(message)
}
