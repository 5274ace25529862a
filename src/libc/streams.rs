//! Writing to streams. Text for the console stays as it is; any other stream is written by the prelude.

use super::errno::{EIO, ENOSPC, EPIPE};
use super::outside::{call_fails, concrete};
use super::run::{Run, spell};
use super::search::read_block;
use super::{Arguments, Function, any_length, returns, unmodelled};
use crate::inputs;
use crate::ir::Class;
use crate::machine::{Buffering, Intent, Machine, Passed, Returned};
use crate::memory::{Chars, Storage, Value};
use crate::outcome::{Assumption, OrEnd};
use crate::term::Term;
use crate::world::{self, Stream, World};

pub const EOF: Term = Term::word(u32::MAX);
/// Where `FILE` in `prelude/stream.h` has the fields that are used here.
const WRITER: u64 = 0;
const DESCRIPTOR: u64 = 8;
pub const FAILED: u64 = 12;
const BUFFER: u64 = 16;

pub fn find(name: &str) -> Option<Function> {
    Some(match name.strip_suffix("_unlocked").unwrap_or(name) {
        "puts" => puts,
        "fputs" => fputs,
        "putchar" => |machine, arguments| standard_sink(machine).and_then(|sink| put_byte(machine, arguments, sink)),
        "fputc" | "putc" | "_IO_putc" => fputc,
        "fwrite" => fwrite,
        "__qsym_print" => print_block,
        "__qsym_redirect" => |machine, arguments| {
            machine.state.get_mut::<World>().stdout = Some(arguments.get(0));
            Ok(Returned::Nothing)
        },
        "__qsym_buffer_console" => |machine, arguments| {
            let mode =
                [Buffering::Full, Buffering::Lines, Buffering::None].get(concrete(machine, arguments, 0, 32)? as usize);
            world::buffer_console(machine, mode.copied()).map(|()| Returned::Nothing)
        },
        "__qsym_is_foreign" => |machine, arguments| returns(Term::boolean(is_foreign(machine, arguments.get(0))?)),
        _ => return None,
    })
}

#[derive(Clone, Copy)]
pub enum Sink {
    /// With its `FILE`, if the program has passed one.
    Console(Stream, Option<Value>),
    /// A stream and the function that writes to it.
    File(Value, u32),
    /// Standard input, or any stream if the call fails.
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
        return standard_sink(machine);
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
        1 => Sink::Console(Stream::Stdout, Some(stream)),
        2 => Sink::Console(Stream::Stderr, Some(stream)),
        _ => Sink::Unwritable,
    })
}

/// Where `printf` writes.
pub fn standard_sink(machine: &mut Machine) -> OrEnd<Sink> {
    machine.state.get::<World>().stdout.map_or(Ok(Sink::Console(Stream::Stdout, None)), |stream| sink(machine, stream))
}

/// The sink, unless the write fails. The prelude decides that for its own streams. No decision may follow.
pub fn attempt(machine: &mut Machine, sink: Sink, is_wide: bool) -> OrEnd<Sink> {
    let Sink::Console(which, stream) = sink else { return Ok(sink) };
    // glibc writes nothing to a stream that has had the other kind of character.
    if let (Some(console), Stream::Stdout) = (&mut machine.console, which) {
        return Ok(if *console.is_wide.get_or_insert(is_wide) == is_wide { sink } else { Sink::Unwritable });
    }
    if !inputs::rules_of(machine).world.is_open || !call_fails(machine, "write", &[ENOSPC, EIO, EPIPE].map(Term::word))?
    {
        return Ok(sink);
    }
    if let Some(stream) = stream {
        machine.store(stream.offset_by(machine.terms, Term::long(FAILED)), 1, Value::number(1))?;
    }
    Ok(Sink::Unwritable)
}

fn put(machine: &mut Machine, sink: Sink, runs: Vec<Run>, results: [Term; 2]) -> OrEnd<Returned> {
    let sink = attempt(machine, sink, false)?;
    write(machine, sink, runs, results)
}

/// Ends the call, with the first of `results` if the write succeeds and otherwise the second.
pub fn write(machine: &mut Machine, sink: Sink, runs: Vec<Run>, results: [Term; 2]) -> OrEnd<Returned> {
    match sink {
        Sink::Console(stream, _) => print(machine, stream, runs, true).and(returns(results[0])),
        Sink::Unwritable => returns(results[1]),
        Sink::File(stream, writer) => {
            let (terms, chars) = (machine.terms, spell(machine, &runs, u64::MAX)?);
            print(machine, Stream::File, runs, true)?;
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

fn print(machine: &mut Machine, stream: Stream, runs: Vec<Run>, is_buffered: bool) -> OrEnd<()> {
    if !world::has_reader(machine) {
        return Ok(());
    }
    for run in runs {
        let piece = run.printed(machine, stream)?;
        world::print(machine, piece, is_buffered)?;
    }
    Ok(())
}

/// In a proof, a string that goes to the console needs no bytes.
fn read_output_string(machine: &mut Machine, start: Value, sink: &Sink) -> OrEnd<Chars> {
    match !matches!(sink, Sink::File(..)) && any_length::has_any_length(machine, start, None)? {
        true => Ok(Chars { bytes: Vec::new(), length: any_length::length(machine, start, None)? }),
        false => world::read_string(machine, start, None),
    }
}

fn puts(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let sink = standard_sink(machine)?;
    let chars = read_output_string(machine, arguments.get(0), &sink)?;
    let count = machine.terms.plus(chars.length, 1);
    put(machine, sink, vec![Run::Text(chars), Run::Literal(b"\n".into())], [count, EOF])
}

fn fputs(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let sink = sink(machine, arguments.get(1))?;
    let chars = read_output_string(machine, arguments.get(0), &sink)?;
    put(machine, sink, vec![Run::Text(chars)], [Term::word(1), EOF])
}

fn put_byte(machine: &mut Machine, arguments: Arguments, sink: Sink) -> OrEnd<Returned> {
    let byte = machine.defined(arguments.get(0), 8, "what is printed")?;
    put(machine, sink, vec![Run::Text(Chars::new(vec![byte]))], [machine.terms.zext(byte, 32), EOF])
}

fn fputc(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let sink = sink(machine, arguments.get(1))?;
    put_byte(machine, arguments, sink)
}

fn fwrite(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, each, count) = (machine.terms, arguments.integer(machine, 1, 64)?, arguments.integer(machine, 2, 64)?);
    let (sink, none) = (sink(machine, arguments.get(3))?, Term::long(0));
    let read = if let Sink::File(..) = sink { read_block } else { read_output };
    let chars = read(machine, arguments.get(0), terms.mul(each, count))?;
    put(machine, sink, vec![Run::Text(chars)], [terms.ite(terms.nonzero(each), count, none), none])
}

/// As `prelude/file.h` declares it.
fn print_block(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let stream = [Stream::File, Stream::Stdout, Stream::Stderr][concrete(machine, arguments, 0, 32)? as usize];
    let count = arguments.integer(machine, 2, 64)?;
    let chars = read_output(machine, arguments.get(1), count)?;
    print(machine, stream, vec![Run::Text(chars)], false).map(|()| Returned::Nothing)
}

/// What is only written needs no bytes in a proof.
fn read_output(machine: &mut Machine, start: Value, count: Term) -> OrEnd<Chars> {
    match any_length::has_any_length(machine, start, Some(count))? {
        true => any_length::read_all(machine, start, count).map(|_| Chars { bytes: Vec::new(), length: count }),
        false => read_block(machine, start, count),
    }
}
