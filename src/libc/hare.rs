//! The runtime calls that harec emits. A `str` is its data, length and capacity.

use super::compare::{Operands, difference};
use super::search::read_block;
use super::{Arguments, Function, each_value, heap, memory, returns};
use crate::lang::hare::{self, Test};
use crate::machine::{Intent, Machine, Returned};
use crate::memory::{Background, Content, Offsets, Value};
use crate::outcome::{Fault, FaultKind, Limit, OrEnd, Reason, SourceLine};
use crate::term::Term;
use crate::{inputs, world};

/// By the number that harec 0.24 passes to `rt.abort_fixed`.
const REASONS: [(FaultKind, &str); 8] = [
    (FaultKind::OutOfBounds, "slice or array access out of bounds"),
    (FaultKind::Assertion, "type assertion failed"),
    (FaultKind::Abort, "out of memory"),
    (FaultKind::OutOfBounds, "static insert/append exceeds slice capacity"),
    (FaultKind::Abort, "execution reached unreachable code"),
    (FaultKind::OutOfBounds, "slice allocation capacity smaller than initializer"),
    (FaultKind::Assertion, "assertion failed"),
    (FaultKind::Assertion, "error occurred"),
];
/// The most bytes over which an element of unequal bytes is repeated.
const LONGEST_PATTERN: u64 = 1 << 22;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "rt.abort" => abort,
        "rt.abort_fixed" => |machine, arguments| abort_fixed(machine, arguments, &[0, 1, 2, 3, 4, 5, 6, 7]),
        "qsym.abort_fixed" => |machine, arguments| abort_fixed(machine, arguments, &[0, 1, 4, 5, 6, 7]),
        "rt.fini" => {
            |machine, _| Ok(if world::run_exit_handler(machine)? { Returned::Elsewhere } else { Returned::Nothing })
        }
        "qsym.command_line" => command_line,
        "qsym.expect_abort" => expect_abort,
        "qsym.skip" => |machine, arguments| {
            message(machine, arguments.get(0)).and_then(|why| Err(machine.gap(Reason::Skipped(why))))
        },
        "rt.memcpy" => memcpy,
        "rt.memmove" => memory::memmove,
        "rt.memset" => memory::memset,
        "rt.strcmp" => strcmp,
        "rt.malloc" => malloc,
        "rt.realloc" => realloc,
        "rt.free" => heap::free,
        _ => return None,
    })
}

fn data_and_length(machine: &mut Machine, string: Value) -> OrEnd<(Value, Term)> {
    let place = machine.locate(string, 16, Intent::Read)?;
    let length = machine.read(place, 8, 8)?;
    Ok((machine.read(place, 0, 8)?, machine.defined(length, 64, "the length of a string")?))
}

/// A string for a report. The concrete run that confirms a fault has what a symbolic one lacks.
fn message(machine: &mut Machine, string: Value) -> OrEnd<String> {
    let (data, length) = data_and_length(machine, string)?;
    let bytes = read_block(machine, data, length)?.concrete();
    Ok(bytes.map_or_else(|| "the program aborts".into(), |bytes| String::from_utf8_lossy(&bytes).into_owned()))
}

fn fail(machine: &mut Machine, arguments: Arguments, kind: FaultKind, text: &str) -> OrEnd<Returned> {
    let file = message(machine, arguments.get(0))?;
    let (line, column) = (arguments.integer(machine, 1, 32)?.value(), arguments.integer(machine, 2, 32)?.value());
    let source = line.map(|line| SourceLine { file, line: line as u32, column: column.map(|column| column as u32) });
    Err(Fault { source, ..machine.fault(kind, text) }.into())
}

fn abort(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let text = message(machine, arguments.get(3))?;
    fail(machine, arguments, FaultKind::Assertion, &text)
}

/// `known` has the positions in [`REASONS`] of those that this release of harec has.
fn abort_fixed(machine: &mut Machine, arguments: Arguments, known: &[usize]) -> OrEnd<Returned> {
    let number = arguments.integer(machine, 3, 64)?;
    let reason = known.get(machine.concretize(number)? as usize).map(|&position| &REASONS[position]);
    let (kind, text) = reason.copied().unwrap_or((FaultKind::Abort, "the runtime aborts"));
    fail(machine, arguments, kind, text)
}

/// Stores `argc`, `argv` and `envp` at the three addresses.
fn command_line(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let places = (0..3).map(|at| machine.locate(arguments.get(at), 8, Intent::Write)).collect::<OrEnd<Vec<_>>>()?;
    for (place, value) in places.into_iter().zip(inputs::process_arguments(machine)?) {
        machine.write(place, 0, 8, value)?;
    }
    Ok(Returned::Nothing)
}

fn expect_abort(machine: &mut Machine, _: Arguments) -> OrEnd<Returned> {
    machine.state.get_mut::<Test>().expects_abort = true;
    Ok(Returned::Nothing)
}

/// Copies upwards a byte at a time, which harec relies on to repeat an element through an array.
fn memcpy(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, length) = (machine.terms, arguments.integer(machine, 2, 64)?);
    if hare::widens(machine, arguments.get(0), arguments.get(1), length)? {
        return Ok(Returned::Nothing);
    }
    let source = machine.locate_range(arguments.get(1), length, Intent::Read)?;
    let (Some(target), Some(source)) = (machine.locate_range(arguments.get(0), length, Intent::Write)?, source) else {
        return Ok(Returned::Nothing);
    };
    let distance = terms.sub(target.offsets.term, source.offsets.term);
    let overlaps = terms.and(terms.nonzero(distance), terms.ult(distance, length));
    if target.object != source.object || !machine.decide(overlaps)? {
        return machine.copy_between(target, source, length).map(|()| Returned::Nothing);
    }
    let period = each_value(machine, distance, || "a copy onto itself at a distance that depends on an input".into())?;
    let element = (0..period).map(|at| machine.read(source, at, 1)).collect::<OrEnd<Vec<_>>>()?;
    if element.iter().all(|&byte| byte == element[0]) {
        return machine.fill(target, length, element[0]).map(|()| Returned::Nothing);
    }
    if target.most > LONGEST_PATTERN {
        return Err(machine.gap(Reason::Limit(Limit::Pattern)));
    }
    let mut repeated = Content::from(Background::Undefined);
    (0..target.most).zip(element.iter().cycle()).for_each(|(at, &byte)| repeated.store(terms, at, 1, byte));
    machine.copy_from(target, (&repeated, Offsets::exactly(0)), target.most, length, target.most)?;
    Ok(Returned::Nothing)
}

/// True for equal strings.
fn strcmp(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let terms = machine.terms;
    let (a, length) = data_and_length(machine, arguments.get(0))?;
    let (b, other_length) = data_and_length(machine, arguments.get(1))?;
    let same_length = terms.eq(length, other_length);
    let count = terms.ite(same_length, if length.is_constant() { length } else { other_length }, Term::long(0));
    let difference = difference(machine, [a, b], Some(count), Operands::Blocks)?;
    returns(terms.zext(terms.and(same_length, terms.equals(difference, 0)), 32))
}

fn malloc(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let size = arguments.integer(machine, 0, 64)?;
    match machine.decide(machine.terms.nonzero(size))? {
        true => heap::malloc(machine, arguments),
        false => returns(Value::ZERO),
    }
}

fn realloc(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let size = arguments.integer(machine, 1, 64)?;
    match machine.decide(machine.terms.nonzero(size))? {
        true => heap::realloc(machine, arguments),
        false => heap::free(machine, arguments).and(returns(Value::ZERO)),
    }
}
