//! Writing to the program's standard streams, and reading from them.

use super::{Printed, Stream, World};
use crate::inputs::{self, InputId};
use crate::machine::Machine;
use crate::memory::{Background, Content, Storage, Value};
use crate::outcome::{Assumption, Ending, OrEnd, Reason};
use crate::source::counted;
use crate::term::Term;

fn console_failed(machine: &mut Machine, error: std::io::Error) -> Box<Ending> {
    machine.console.iter_mut().for_each(|console| console.error = Some(error.kind().into()));
    machine.gap(Reason::Interrupted)
}

/// Whether anything shows or keeps what is printed.
pub fn has_reader(machine: &Machine) -> bool {
    machine.console.is_some() || machine.settings().record.output
}

/// An error here comes again at the next write or the last flush.
pub fn flush_console(machine: &mut Machine) {
    machine.console.as_mut().map(|console| console.stdout.flush());
}

/// This changes the state, so no decision may follow. Concrete output must be `Printed::Bytes`.
pub fn print(machine: &mut Machine, piece: Printed) -> OrEnd<()> {
    machine.forbid_forks();
    let written = match (&mut machine.console, &piece) {
        (Some(console), Printed::Bytes(Stream::Stdout, bytes)) => console.stdout.write_all(bytes),
        (Some(console), Printed::Bytes(Stream::Stderr, bytes)) => {
            console.stdout.flush().and_then(|()| console.stderr.write_all(bytes))
        }
        _ => Ok(()),
    };
    if machine.settings().record.output {
        machine.state.get_mut::<World>().output.push(piece);
    }
    written.map_err(|error| console_failed(machine, error))
}

/// A new object with all of standard input, and its size. No decision may follow.
pub fn standard_input(machine: &mut Machine) -> OrEnd<(Value, u64)> {
    let mut bytes = Vec::new();
    if let Some(console) = &mut machine.console {
        let read = console.stdout.flush().and_then(|()| console.stdin.read_to_end(&mut bytes));
        read.map_err(|error| console_failed(machine, error))?;
    } else if let Some(size) = inputs::rules_of(machine).symbolic_stdin.or(inputs::given_size(machine, &InputId::Stdin))
    {
        machine.note(Assumption::Declared(format!("standard input has {} (--sym-stdin)", counted(size, "byte"))));
        let content = inputs::fresh_bytes(machine, InputId::Stdin, Term::long(size));
        return Ok((machine.allocate(Storage::Library, Term::long(size), content)?, size));
    } else {
        machine.note(Assumption::Environment("standard input is empty (--sym-stdin)"));
        inputs::reserve_name(machine, InputId::Stdin);
    }
    let mut content = Content::from(Background::Zero);
    content.store_bytes(0, &bytes);
    let size = bytes.len() as u64;
    Ok((machine.allocate(Storage::Library, Term::long(size), content)?, size))
}
