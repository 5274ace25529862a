//! Numbers from text: `strtol`, `strtod` and their kin.

mod digits;
mod float;
mod integer;
mod notation;

use std::sync::Arc;

pub use digits::Parsed;
use integer::Syntax;

use super::errno::{self, EINVAL, ERANGE};
use super::{Arguments, Function, each_value, returns};
use crate::machine::variadic;
use crate::machine::{FunctionModel, Intent, Machine, Passed, Returned};
use crate::memory::Value;
use crate::outcome::OrEnd;
use crate::term::Term;

/// `strtol` and its kin.
pub fn find_integer_reader(name: &str) -> Option<FunctionModel> {
    let plain = name.strip_prefix("__isoc23_");
    let (takes_binary, result) = (plain.is_some(), plain.unwrap_or(name).strip_prefix("strto")?);
    let (signed, is_long) = match result {
        "l" | "ul" => (result == "l", true),
        "ll" | "q" | "imax" => (true, false),
        "ull" | "uq" | "umax" => (false, false),
        _ => return None,
    };
    Some(Arc::new(move |machine: &mut Machine, passed: &[Passed]| {
        let (arguments, width) = (Arguments(passed), if is_long { machine.target().pointer_bits() } else { 64 });
        let Some(base) = base(machine, arguments)? else {
            return errno::set_if(machine, Term::TRUE, EINVAL).and(returns(Value::ZERO));
        };
        let parsed = integer::parse(machine, arguments.get(0), None, Syntax { base, signed, takes_binary, width })?;
        finish(machine, arguments.get(0), arguments.get(1), parsed)
    }))
}

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "atoi" | "atol" => |machine, arguments| atol(machine, arguments, machine.target().pointer_bits()),
        "atoll" => |machine, arguments| atol(machine, arguments, 64),
        "atof" => atof,
        "strtod" => |machine, arguments| strtod(machine, arguments, 64),
        "strtof" => |machine, arguments| strtod(machine, arguments, 32),
        "__qsym_scan_integer" => scan_integer,
        "__qsym_scan_float" => scan_float,
        _ => return None,
    })
}

/// Stores the number's end through `end`, unless that is null.
pub fn finish(machine: &mut Machine, start: Value, end: Value, parsed: Parsed) -> OrEnd<Returned> {
    let terms = machine.terms;
    let address = machine.defined(end, 64, "an address")?;
    // An input is null only where the program tests it, so this must not.
    let is_wanted = end.implied_origin(terms).is_input() && !machine.is_certain(terms.equals(address, 0));
    if is_wanted || machine.decide(terms.nonzero(address))? {
        // The library's own cells are longs.
        let end_bytes = variadic::convention_of(machine, machine.state.top().function).pointer_bytes;
        machine.store(end, end_bytes, start.offset_by(terms, parsed.matched))?;
    }
    errno::set_if(machine, parsed.out_of_range, ERANGE)?;
    returns(parsed.value)
}

fn atol(machine: &mut Machine, arguments: Arguments, width: u8) -> OrEnd<Returned> {
    let parsed =
        integer::parse(machine, arguments.get(0), None, Syntax { base: 10, signed: true, takes_binary: false, width })?;
    finish(machine, arguments.get(0), Value::ZERO, parsed)
}

fn atof(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let parsed = float::parse(machine, arguments.get(0), None, 64)?;
    finish(machine, arguments.get(0), Value::ZERO, parsed)
}

/// `None` for one that C does not allow.
fn base(machine: &mut Machine, arguments: Arguments) -> OrEnd<Option<u64>> {
    let (terms, base) = (machine.terms, arguments.integer(machine, 2, 32)?);
    match machine.decide(terms.or(terms.equals(base, 0), terms.between(base, 2, 36)))? {
        true => each_value(machine, base, || "a base that depends on an input".into()).map(Some),
        false => Ok(None),
    }
}

fn strtod(machine: &mut Machine, arguments: Arguments, width: u8) -> OrEnd<Returned> {
    let parsed = float::parse(machine, arguments.get(0), None, width)?;
    finish(machine, arguments.get(0), arguments.get(1), parsed)
}

/// Fills a `struct number` of `prelude/scan.c`.
fn report(machine: &mut Machine, target: Value, parsed: Parsed) -> OrEnd<Returned> {
    let place = machine.locate(target, 24, Intent::Write)?;
    for (offset, field) in [(0, parsed.value), (8, parsed.matched), (16, parsed.passed)] {
        machine.write(place, offset, 8, field.into())?;
    }
    errno::set_if(machine, parsed.out_of_range, ERANGE)?;
    Ok(Returned::Nothing)
}

fn flag(machine: &mut Machine, arguments: Arguments, position: usize) -> OrEnd<bool> {
    let flag = arguments.integer(machine, position, 32)?;
    machine.decide(machine.terms.nonzero(flag))
}

fn scan_integer(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (count, base) = (arguments.integer(machine, 1, 64)?, base(machine, arguments)?.unwrap_or_default());
    let syntax =
        Syntax { base, signed: flag(machine, arguments, 3)?, takes_binary: flag(machine, arguments, 4)?, width: 64 };
    let parsed = integer::parse(machine, arguments.get(0), Some(count), syntax)?;
    report(machine, arguments.get(5), parsed)
}

fn scan_float(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (count, width) = (arguments.integer(machine, 1, 64)?, if flag(machine, arguments, 2)? { 64 } else { 32 });
    let parsed = float::parse(machine, arguments.get(0), Some(count), width)?;
    report(machine, arguments.get(3), parsed)
}
