//! Writing to streams. Text for the console stays as it is; a file in memory is written by the prelude.

use super::run::{Run, spell};
use super::search::read_block;
use super::{Arguments, Function, returns, unmodelled};
use crate::inputs;
use crate::ir::Class;
use crate::machine::{Intent, Machine, Passed, Returned};
use crate::memory::{Chars, Storage, Value};
use crate::outcome::{Assumption, OrEnd};
use crate::term::Term;
use crate::world::{self, Stream};

pub const EOF: Term = Term::word(u32::MAX);
/// Where `FILE` in `prelude/stream.h` has the fields that are used here.
const WRITER: u64 = 0;
const DESCRIPTOR: u64 = 8;
const BUFFER: u64 = 24;
const UNBUFFERED: u64 = 2;
const BUFSIZ: u64 = 8192;

pub fn find(name: &str) -> Option<Function> {
    Some(match name.strip_suffix("_unlocked").unwrap_or(name) {
        "puts" => puts,
        "fputs" => fputs,
        "putchar" => |machine, arguments| put_byte(machine, arguments, Sink::Console(Stream::Stdout)),
        "fputc" | "putc" | "_IO_putc" => fputc,
        "fwrite" => fwrite,
        "fflush" => fflush,
        "setvbuf" => |machine, arguments| {
            let is_unbuffered = arguments.integer(machine, 2, 32).map(|mode| machine.terms.equals(mode, UNBUFFERED))?;
            let size = arguments.integer(machine, 3, 64)?;
            set_buffer(machine, arguments, machine.terms.ite(is_unbuffered, Term::long(0), size))
        },
        "setbuf" => |machine, arguments| set_buffer(machine, arguments, Term::long(BUFSIZ)),
        "setlinebuf" | "flockfile" | "ftrylockfile" | "funlockfile" => {
            |machine, arguments| sink(machine, arguments.get(0)).and(returns(Value::ZERO))
        }
        "__qsym_is_foreign" => |machine, arguments| returns(Term::boolean(is_foreign(machine, arguments.get(0))?)),
        _ => return None,
    })
}

#[derive(Clone, Copy)]
pub enum Sink {
    Console(Stream),
    /// A stream and the function that writes to it.
    File(Value, u32),
    /// Standard input.
    Unwritable,
}

/// Whether a `FILE` belongs to the caller of the entry function, so that its fields mean nothing.
fn is_foreign(machine: &mut Machine, stream: Value) -> OrEnd<bool> {
    let place = machine.locate(stream, 1, Intent::Read)?;
    let is_foreign = machine.object(place.object).size.is_none();
    if is_foreign {
        let text = "a `FILE` that is an input reads standard input and writes standard output";
        machine.note(Assumption::Environment(text));
    }
    Ok(is_foreign)
}

pub fn sink(machine: &mut Machine, stream: Value) -> OrEnd<Sink> {
    if is_foreign(machine, stream)? {
        return Ok(Sink::Console(Stream::Stdout));
    }
    let fields = machine.locate(stream, BUFFER + 8, Intent::Read)?;
    let buffer = machine.read(fields, BUFFER, 8)?;
    machine.locate_if(machine.terms.nonzero(buffer.term(machine.terms, 64)), buffer, Term::long(1), Intent::Write)?;
    let (writer, descriptor) = (machine.read(fields, WRITER, 8)?, machine.read(fields, DESCRIPTOR, 4)?);
    let address = machine.defined(writer, 64, "a stream")?;
    if machine.decide(machine.terms.nonzero(address))? {
        let function = inputs::find_callee(machine, writer)?.and_then(|id| machine.image.function_at(id));
        return Ok(Sink::File(stream, function.ok_or_else(|| unmodelled(machine, "a `FILE` made by the program"))?));
    }
    let descriptor = machine.defined(descriptor, 32, "a stream")?;
    Ok(match machine.concretize(descriptor)? {
        1 => Sink::Console(Stream::Stdout),
        2 => Sink::Console(Stream::Stderr),
        _ => Sink::Unwritable,
    })
}

/// Ends the call, with the first of `results` if the write succeeds and otherwise the second.
pub fn write(machine: &mut Machine, sink: Sink, runs: Vec<Run>, results: [Term; 2]) -> OrEnd<Returned> {
    match sink {
        Sink::Console(stream) => print(machine, stream, runs).and(returns(results[0])),
        Sink::Unwritable => returns(results[1]),
        Sink::File(stream, writer) => {
            let (terms, chars) = (machine.terms, spell(machine, &runs, u64::MAX)?);
            print(machine, Stream::File, runs)?;
            let size = Term::long(chars.bytes.len() as u64);
            let buffer = machine.allocate(Storage::Stack, size, chars.content(terms))?;
            let [success, failure] = results.map(|result| terms.zext(result, 64).into());
            let arguments = [stream, buffer, chars.length.into(), success, failure];
            let passed = arguments.map(|value| Passed { value, class: Class::Long, aggregate: None });
            machine.enter(writer, &passed, None, false)?;
            // The buffer dies with the writer's frame, not with the caller's.
            machine.state.top_mut().first_object -= 1;
            Ok(Returned::Elsewhere)
        }
    }
}

fn print(machine: &mut Machine, stream: Stream, runs: Vec<Run>) -> OrEnd<()> {
    if !world::has_reader(machine) {
        return Ok(());
    }
    for run in runs {
        let piece = run.printed(machine, stream)?;
        world::print(machine, piece)?;
    }
    Ok(())
}

fn puts(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let chars = world::read_string(machine, arguments.get(0), None)?;
    let count = machine.terms.plus(chars.length, 1);
    write(machine, Sink::Console(Stream::Stdout), vec![Run::Text(chars), Run::Literal(b"\n".into())], [count, EOF])
}

fn fputs(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (chars, sink) = (world::read_string(machine, arguments.get(0), None)?, sink(machine, arguments.get(1))?);
    write(machine, sink, vec![Run::Text(chars)], [Term::word(1), EOF])
}

fn put_byte(machine: &mut Machine, arguments: Arguments, sink: Sink) -> OrEnd<Returned> {
    let byte = machine.defined(arguments.get(0), 8, "what is printed")?;
    write(machine, sink, vec![Run::Text(Chars::new(vec![byte]))], [machine.terms.zext(byte, 32), EOF])
}

fn fputc(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let sink = sink(machine, arguments.get(1))?;
    put_byte(machine, arguments, sink)
}

fn fwrite(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, each, count) = (machine.terms, arguments.integer(machine, 1, 64)?, arguments.integer(machine, 2, 64)?);
    let chars = read_block(machine, arguments.get(0), terms.mul(each, count))?;
    let (sink, none) = (sink(machine, arguments.get(3))?, Term::long(0));
    write(machine, sink, vec![Run::Text(chars)], [terms.ite(terms.nonzero(each), count, none), none])
}

/// Nothing is buffered, but the stream keeps the buffer, which must be there whenever the stream is used.
fn set_buffer(machine: &mut Machine, arguments: Arguments, size: Term) -> OrEnd<Returned> {
    let (terms, stream, buffer) = (machine.terms, arguments.get(0), arguments.get(1));
    let address = machine.defined(buffer, 64, "a buffer")?;
    let has_buffer = machine.decide(terms.and(terms.nonzero(address), terms.nonzero(size)))?;
    machine.locate_if(Term::boolean(has_buffer), buffer, size, Intent::Write)?;
    if !is_foreign(machine, stream)? {
        machine.store(stream.offset_by(terms, Term::long(BUFFER)), 8, if has_buffer { buffer } else { Value::ZERO })?;
    }
    returns(Value::ZERO)
}

/// Nothing is buffered, so this only checks the stream.
fn fflush(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    if arguments.get(0) != Value::ZERO {
        sink(machine, arguments.get(0))?;
    }
    returns(Value::ZERO)
}
