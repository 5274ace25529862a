//! Numbers from text: `strtol`, `strtod` and their kin.

mod digits;
mod float;
mod integer;
mod notation;

pub use digits::Parsed;
use integer::Syntax;

use super::errno::{self, EINVAL, ERANGE};
use super::{Arguments, Function, each_value, returns};
use crate::machine::{Intent, Machine, Returned};
use crate::memory::Value;
use crate::outcome::OrEnd;
use crate::term::Term;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "atoi" | "atol" | "atoll" => atol,
        "atof" => atof,
        "strtol" | "strtoll" | "strtoq" | "strtoimax" => |machine, arguments| strtol(machine, arguments, true, false),
        "strtoul" | "strtoull" | "strtouq" | "strtoumax" => {
            |machine, arguments| strtol(machine, arguments, false, false)
        }
        "__isoc23_strtol" | "__isoc23_strtoll" | "__isoc23_strtoimax" => {
            |machine, arguments| strtol(machine, arguments, true, true)
        }
        "__isoc23_strtoul" | "__isoc23_strtoull" | "__isoc23_strtoumax" => {
            |machine, arguments| strtol(machine, arguments, false, true)
        }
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
        machine.store(end, 8, start.offset_by(terms, parsed.matched))?;
    }
    errno::set_if(machine, parsed.out_of_range, ERANGE)?;
    returns(parsed.value)
}

fn atol(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let parsed =
        integer::parse(machine, arguments.get(0), None, Syntax { base: 10, signed: true, takes_binary: false })?;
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

fn strtol(machine: &mut Machine, arguments: Arguments, signed: bool, takes_binary: bool) -> OrEnd<Returned> {
    let Some(base) = base(machine, arguments)? else {
        return errno::set_if(machine, Term::TRUE, EINVAL).and(returns(Value::ZERO));
    };
    let parsed = integer::parse(machine, arguments.get(0), None, Syntax { base, signed, takes_binary })?;
    finish(machine, arguments.get(0), arguments.get(1), parsed)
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
    let syntax = Syntax { base, signed: flag(machine, arguments, 3)?, takes_binary: flag(machine, arguments, 4)? };
    let parsed = integer::parse(machine, arguments.get(0), Some(count), syntax)?;
    report(machine, arguments.get(5), parsed)
}

fn scan_float(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (count, width) = (arguments.integer(machine, 1, 64)?, if flag(machine, arguments, 2)? { 64 } else { 32 });
    let parsed = float::parse(machine, arguments.get(0), Some(count), width)?;
    report(machine, arguments.get(3), parsed)
}
