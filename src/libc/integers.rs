//! Integer arithmetic and byte order, without a branch.

use super::{Arguments, Function, returns};
use crate::lang::c;
use crate::machine::{Machine, Returned};
use crate::outcome::{FaultKind, OrEnd};
use crate::term::{Term, Terms, sign_bit};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "abs" => |machine, arguments| abs(machine, arguments, 32),
        "labs" | "llabs" | "imaxabs" => |machine, arguments| abs(machine, arguments, 64),
        "ffs" => |machine, arguments| apply(machine, arguments, 32, first_set),
        "ffsl" | "ffsll" => |machine, arguments| apply(machine, arguments, 64, first_set),
        "htons" | "ntohs" => |machine, arguments| apply(machine, arguments, 16, swapped),
        "htonl" | "ntohl" => |machine, arguments| apply(machine, arguments, 32, swapped),
        _ => return None,
    })
}

fn apply(
    machine: &mut Machine,
    arguments: Arguments,
    width: u8,
    operation: fn(&Terms, Term) -> Term,
) -> OrEnd<Returned> {
    let operand = arguments.integer(machine, 0, width)?;
    returns(operation(machine.terms, operand))
}

fn abs(machine: &mut Machine, arguments: Arguments, width: u8) -> OrEnd<Returned> {
    let (terms, number) = (machine.terms, arguments.integer(machine, 0, width)?);
    let fits = terms.not(terms.equals(number, sign_bit(width)));
    if c::is_in_c(machine) && !machine.passes_over(FaultKind::SignedOverflow, fits) {
        let message = format!("the magnitude of the least integer of {width} bits does not fit in it");
        machine.require(fits, |machine| machine.fault(FaultKind::SignedOverflow, message))?;
    }
    returns(magnitude(terms, number))
}

pub fn magnitude(terms: &Terms, number: Term) -> Term {
    terms.ite(terms.slt(number, number.like(0)), terms.neg(number), number)
}

fn first_set(terms: &Terms, number: Term) -> Term {
    let position = |higher, bit: u8| terms.ite(terms.extract(number, bit, 1), Term::word(u32::from(bit) + 1), higher);
    (0..number.width()).rfold(Term::word(0), position)
}

fn swapped(terms: &Terms, number: Term) -> Term {
    let bytes = (0..number.width() / 8).map(|index| terms.extract(number, index * 8, 8));
    bytes.reduce(|high, low| terms.concat(high, low)).expect("a number has a byte")
}
