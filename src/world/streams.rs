//! Writing to the program's standard streams, and reading from them.

use super::{Printed, Stream, World};
use crate::inputs::{self, InputId, Supplied};
use crate::machine::{Buffering, Machine};
use crate::memory::{Background, Content, Storage};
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

/// Writes what the stream of standard output holds, and from then on buffers it in another way if one is given.
pub fn buffer_console(machine: &mut Machine, buffering: Option<Buffering>) -> OrEnd<()> {
    let Some(console) = &mut machine.console else { return Ok(()) };
    console.buffering = buffering.unwrap_or(console.buffering);
    console.release(console.held.len()).map_err(|error| console_failed(machine, error))
}

/// This changes the state, so no decision may follow. Concrete output must be `Printed::Bytes`.
pub fn print(machine: &mut Machine, piece: Printed, is_buffered: bool) -> OrEnd<()> {
    machine.forbid_forks();
    let written = match (&mut machine.console, &piece) {
        (Some(console), Printed::Bytes(Stream::Stdout, bytes)) if is_buffered => console.hold(bytes),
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

/// No decision may follow.
pub fn standard_input(machine: &mut Machine) -> OrEnd<Supplied> {
    let (size, content) = if let Some(console) = &mut machine.console {
        let mut bytes = Vec::new();
        let shown = if console.buffering == Buffering::Full { Ok(()) } else { console.release(console.held.len()) };
        let read = shown.and_then(|()| console.stdout.flush()).and_then(|()| console.stdin.read_to_end(&mut bytes));
        read.map_err(|error| console_failed(machine, error))?;
        let mut content = Content::from(Background::Zero);
        content.store_bytes(0, &bytes);
        (bytes.len() as u64, content)
    } else if let Some(size) = inputs::rules_of(machine).symbolic_stdin {
        machine.note(Assumption::Declared(format!("standard input has {} (--sym-stdin)", counted(size, "byte"))));
        (size, inputs::fresh_bytes(machine, InputId::Stdin, Term::long(size)))
    } else {
        return inputs::supply(machine, InputId::Stdin);
    };
    let bytes = machine.allocate(Storage::Library, Term::long(size), content)?;
    Ok(Supplied { bytes, size: Term::long(size), is_partial: false })
}
