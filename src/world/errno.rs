//! Where `errno` lives, which is in `libc/prelude/errno.c`.

use crate::machine::{Machine, Place};
use crate::memory::{ObjectId, Value};
use crate::program::{Definition, Symbol};

/// `None` for a program that does not link it, and so cannot read it.
pub fn errno_place(machine: &Machine) -> Option<Place> {
    let program = &machine.image.program;
    let unit = program.unit_of(machine.state.top().function);
    let is_errno = |symbol: &Symbol| {
        symbol.built_in
            && symbol.unit == unit
            && matches!(symbol.definition, Definition::Data(_))
            && &*symbol.name == "errno"
    };
    let at = program.symbols.iter().rposition(is_errno)?;
    Some(machine.start_of(Value::pointer(program.symbols[at].address, ObjectId(at as u32)), 4))
}

pub fn errno(machine: &Machine) -> Value {
    errno_place(machine).and_then(|place| machine.read(place, 0, 4).ok()).unwrap_or(Value::ZERO)
}

/// The host's text stands for the target's.
pub fn errno_text(code: i32) -> String {
    std::io::Error::from_raw_os_error(code).to_string().trim_end_matches(&format!(" (os error {code})")).into()
}
