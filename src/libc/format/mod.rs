//! The `printf` family. A format becomes runs of text, whose bytes are worked out only for a buffer.

mod conversion;
mod extended;
mod float;
mod specification;
mod variadic;

use conversion::Needs;
use specification::Specification;
use variadic::{Source, Variadic};

use super::run::{self, Run, spell};
use super::streams::{self, EOF, Sink};
use super::strings::{least, overflowing_length, write_padded};
use super::{Arguments, Function, returns, unmodelled};
use crate::lang::c;
use crate::machine::{Intent, Machine, Place, Returned, VA_CURSOR};
use crate::memory::{Chars, Value};
use crate::outcome::{Ending, FaultKind, OrEnd};
use crate::term::Term;
use crate::world::{self, Stream};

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

struct Formatted {
    runs: Vec<Run>,
    length: Term,
    /// What each `%n` is to store, and where.
    counts: Vec<(Place, Term)>,
    /// The format and each string that was read, with its count of bytes.
    strings: Vec<(Value, Term)>,
}

fn store_counts(machine: &mut Machine, counts: &[(Place, Term)]) -> OrEnd<()> {
    counts.iter().try_for_each(|&(place, count)| machine.write(place, 0, count.width() / 8, count.into()))
}

/// Ends the path at a conversion that is not understood, which glibc may or may not have.
fn refuse(machine: &Machine, text: &[u8]) -> Box<Ending> {
    let is_glibcs = text.len() > 1 && text.last().is_some_and(|letter| b"mCSIwcsaA".contains(letter));
    match is_glibcs || !machine.checks(FaultKind::BadArgument) {
        true => unmodelled(machine, format!("the conversion `{}`", text.escape_ascii())),
        false => machine.fault(FaultKind::BadArgument, format!("`{}` is no conversion", text.escape_ascii())).into(),
    }
}

/// The format is the first of the arguments.
fn format(machine: &mut Machine, arguments: Arguments, passing: Passing, needs: Needs) -> OrEnd<Formatted> {
    let (terms, format) = (machine.terms, world::concrete_string(machine, arguments.get(0), "a format")?);
    let mut values = Variadic::new(match passing {
        Passing::Direct => Source::Direct(arguments.after(1)),
        Passing::List => Source::List(machine.load(arguments.get(1).offset_by(terms, Term::long(VA_CURSOR)), 8)?),
    });
    values.strings.push((arguments.get(0), Term::long(format.len() as u64 + 1)));
    let (mut runs, mut counts, mut rest) = (Vec::new(), Vec::new(), &format[..]);
    while let Some(at) = rest.iter().position(|&byte| byte == b'%') {
        runs.push(Run::Literal(rest[..at].into()));
        let specification = Specification::parse(&rest[at..]).map_err(|text| refuse(machine, text))?;
        rest = &rest[at + specification.text.len()..];
        if specification.letter != b'n' {
            runs.extend(conversion::convert(machine, &specification, &mut values, needs)?);
            continue;
        }
        if runs.iter().any(|run| matches!(run, Run::Unspelt(..))) {
            return Err(unmodelled(machine, "`%n` after a float that depends on an input"));
        }
        let holder = machine.locate(arguments.get(0), 1, Intent::Read)?.object;
        let is_safe = Term::boolean(machine.object(holder).read_only || !c::is_in_c(machine));
        let message = "`%n` is in a format that can be written, at which a fortified build aborts";
        machine.check_rule(FaultKind::BadArgument, is_safe, || message.into())?;
        values.seek(specification.position);
        let target = values.pointer(machine)?;
        let place = machine.locate(target, (specification.bits / 8).into(), Intent::Write)?;
        counts.push((place, terms.zext(run::total_length(terms, &runs), specification.bits)));
    }
    runs.push(Run::Literal(rest.into()));
    runs.retain(|run| !run.length().is(0));
    values.check_positions(machine)?;
    Ok(Formatted { length: run::total_length(terms, &runs), runs, counts, strings: values.strings })
}

fn print(machine: &mut Machine, sink: Sink, arguments: Arguments, passing: Passing) -> OrEnd<Returned> {
    let spelling = matches!(sink, Sink::File(..));
    let Formatted { runs, length, counts, .. } = format(machine, arguments, passing, Needs { spelling, reach: 0 })?;
    store_counts(machine, &counts)?;
    streams::write(machine, sink, runs, [length, EOF])
}

fn fprintf(machine: &mut Machine, arguments: Arguments, passing: Passing) -> OrEnd<Returned> {
    let sink = streams::sink(machine, arguments.get(0))?;
    print(machine, sink, arguments.after(1), passing)
}

fn sprintf(machine: &mut Machine, arguments: Arguments, passing: Passing) -> OrEnd<Returned> {
    print_into(machine, arguments.get(0), Term::long(u64::MAX), arguments.after(1), passing)
}

fn snprintf(machine: &mut Machine, arguments: Arguments, passing: Passing) -> OrEnd<Returned> {
    let size = arguments.integer(machine, 1, 64)?;
    world::check_room(machine, arguments.get(0), size)?;
    print_into(machine, arguments.get(0), size, arguments.after(2), passing)
}

fn print_into(
    machine: &mut Machine,
    target: Value,
    size: Term,
    arguments: Arguments,
    passing: Passing,
) -> OrEnd<Returned> {
    let (terms, needs) = (machine.terms, Needs { spelling: true, reach: overflowing_length(machine, target) });
    let Formatted { runs, length, counts, strings } = format(machine, arguments, passing, needs)?;
    let written = least(machine, terms.plus(length, 1), size);
    if let Some(place) = machine.locate_range(target, written, Intent::Write)? {
        strings.into_iter().try_for_each(|source| c::require_apart(machine, (target, written), source))?;
        let chars = Chars { length: terms.plus(written, u64::MAX), ..spell(machine, &runs, place.most)? };
        write_padded(machine, place, &chars, written)?;
    }
    store_counts(machine, &counts)?;
    returns(length)
}
