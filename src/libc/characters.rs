//! Changes of case, as arithmetic. The classes are tables, in `prelude/ctype.c`.

use super::{Arguments, Function, returns};
use crate::machine::{Machine, Returned};
use crate::outcome::OrEnd;
use crate::term::{Term, Terms};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "tolower" | "_tolower" => |machine, arguments| convert(machine, arguments, lower),
        "toupper" | "_toupper" => |machine, arguments| convert(machine, arguments, upper),
        _ => return None,
    })
}

pub fn is_between(terms: &Terms, character: Term, low: u8, high: u8) -> Term {
    terms.between(character, low.into(), high.into())
}

pub fn lower(terms: &Terms, character: Term) -> Term {
    terms.ite(is_between(terms, character, b'A', b'Z'), terms.plus(character, 32), character)
}

fn upper(terms: &Terms, character: Term) -> Term {
    terms.ite(is_between(terms, character, b'a', b'z'), terms.sub(character, character.like(32)), character)
}

/// glibc takes a negative `char` other than `EOF` for the unsigned one.
fn convert(machine: &mut Machine, arguments: Arguments, change: fn(&Terms, Term) -> Term) -> OrEnd<Returned> {
    let (terms, character) = (machine.terms, arguments.integer(machine, 0, 32)?);
    let is_negative_char = terms.between(character, 128u64.wrapping_neg(), 2u64.wrapping_neg());
    returns(terms.ite(is_negative_char, terms.plus(character, 256), change(terms, character)))
}
