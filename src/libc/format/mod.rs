//! The `printf` family. A format becomes runs of text, whose bytes are worked out only for a buffer.

mod conversion;
mod float;
mod run;
mod specification;
mod variadic;

pub use run::{Run, spell};

use super::streams::{self, EOF, Sink};
use super::strings::{least, overflowing_length, write_padded};
use super::{Arguments, Function, returns, unmodelled};
use crate::machine::{Intent, Machine, Returned, Step, Stream};
use crate::memory::{Chars, Value};
use crate::term::Term;
use conversion::Needs;
use specification::Specification;
use variadic::Variadic;

/// How the values after the format are passed.
#[derive(Clone, Copy)]
enum Passing {
    Direct,
    List,
}

pub fn find(name: &str) -> Option<Function> {
    const STDOUT: Sink = Sink::Console(Stream::Stdout);
    Some(match name {
        "printf" => |machine, arguments| print(machine, STDOUT, arguments, Passing::Direct),
        "vprintf" => |machine, arguments| print(machine, STDOUT, arguments, Passing::List),
        "fprintf" => |machine, arguments| fprintf(machine, arguments, Passing::Direct),
        "vfprintf" => |machine, arguments| fprintf(machine, arguments, Passing::List),
        "sprintf" => |machine, arguments| sprintf(machine, arguments, Passing::Direct),
        "vsprintf" => |machine, arguments| sprintf(machine, arguments, Passing::List),
        "snprintf" => |machine, arguments| snprintf(machine, arguments, Passing::Direct),
        "vsnprintf" => |machine, arguments| snprintf(machine, arguments, Passing::List),
        _ => return None,
    })
}

/// The text for a format, which is the first of the arguments, and its length.
fn format(machine: &mut Machine, arguments: Arguments, passing: Passing, needs: Needs) -> Step<(Vec<Run>, Term)> {
    let format = machine.concrete_string(arguments.get(0), "a format")?;
    let mut values = match passing {
        Passing::Direct => Variadic::direct(arguments.after(1)),
        Passing::List => Variadic::List(machine.load(arguments.get(1), 8)?),
    };
    let (mut runs, mut rest) = (Vec::new(), &format[..]);
    while let Some(at) = rest.iter().position(|&byte| byte == b'%') {
        runs.push(Run::Literal(rest[..at].into()));
        let specification = Specification::parse(&rest[at..])
            .map_err(|text| unmodelled(machine, format!("the conversion `{}`", text.escape_ascii())))?;
        runs.extend(conversion::convert(machine, &specification, &mut values, needs)?);
        rest = &rest[at + specification.text.len()..];
    }
    runs.push(Run::Literal(rest.into()));
    runs.retain(|run| !run.length().is(0));
    let length = run::total_length(machine.terms, &runs);
    Ok((runs, length))
}

fn print(machine: &mut Machine, sink: Sink, arguments: Arguments, passing: Passing) -> Step<Returned> {
    let spelling = matches!(sink, Sink::File(..));
    let (runs, length) = format(machine, arguments, passing, Needs { spelling, reach: 0 })?;
    streams::write(machine, sink, runs, [length, EOF])
}

fn fprintf(machine: &mut Machine, arguments: Arguments, passing: Passing) -> Step<Returned> {
    let sink = streams::sink(machine, arguments.get(0))?;
    print(machine, sink, arguments.after(1), passing)
}

fn sprintf(machine: &mut Machine, arguments: Arguments, passing: Passing) -> Step<Returned> {
    print_into(machine, arguments.get(0), Term::long(u64::MAX), arguments.after(1), passing)
}

fn snprintf(machine: &mut Machine, arguments: Arguments, passing: Passing) -> Step<Returned> {
    let size = arguments.integer(machine, 1, 64)?;
    print_into(machine, arguments.get(0), size, arguments.after(2), passing)
}

fn print_into(
    machine: &mut Machine,
    target: Value,
    size: Term,
    arguments: Arguments,
    passing: Passing,
) -> Step<Returned> {
    let (terms, needs) = (machine.terms, Needs { spelling: true, reach: overflowing_length(machine, target) });
    let (runs, length) = format(machine, arguments, passing, needs)?;
    let written = least(machine, terms.plus(length, 1), size);
    if let Some(place) = machine.locate_range(target, written, Intent::Write)? {
        let chars = Chars { length: terms.plus(written, u64::MAX), ..spell(machine, &runs, place.most)? };
        write_padded(machine, place, &chars, written)?;
    }
    returns(length)
}
