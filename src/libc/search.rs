//! Searching strings and blocks. A search forks once, on whether it finds anything, so that its
//! result is either null or a pointer into one object. Where it finds it stays a term.

use super::characters::lower;
use super::{Arguments, Function, returns};
use crate::machine::{Intent, Machine, Returned};
use crate::memory::{Chars, Value};
use crate::outcome::OrEnd;
use crate::term::{Term, Terms};
use crate::world;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "memchr" => memchr,
        "memrchr" => memrchr,
        "strchr" | "index" => strchr,
        "strchrnul" => strchrnul,
        "strrchr" | "rindex" => strrchr,
        "strspn" => strspn,
        "strcspn" => |machine, arguments| returns(before_member(machine, arguments)?.1),
        "strpbrk" => strpbrk,
        "strstr" => |machine, arguments| strstr(machine, arguments, |_, byte| byte),
        "strcasestr" => |machine, arguments| strstr(machine, arguments, lower),
        "memmem" => memmem,
        "__qsym_span" => span,
        _ => return None,
    })
}

/// Whether something is found, and at which index.
type Finding = (Term, Term);

fn pointer_to(machine: &mut Machine, start: Value, (found, index): Finding) -> OrEnd<Returned> {
    returns(if machine.decide(found)? { start.offset_by(machine.terms, index) } else { Value::ZERO })
}

/// The first wanted byte of a block of `count` bytes, or of a string. Nothing after it is read.
fn first(machine: &mut Machine, start: Value, count: Option<Term>, is_wanted: impl Fn(Term) -> Term) -> OrEnd<Finding> {
    let (terms, mut found) = (machine.terms, Term::FALSE);
    let Some(text) = world::counted_text(machine, start, count)? else {
        return Ok((found, Term::long(0)));
    };
    let before = world::read_while(machine, text, count, |is_read, byte| {
        let wanted = is_wanted(byte);
        found = terms.or(found, terms.and(is_read, wanted));
        terms.and(terms.not(wanted), if count.is_some() { Term::TRUE } else { terms.nonzero(byte) })
    })?;
    Ok((found, before.length))
}

/// The last of some candidates that holds.
fn last(terms: &Terms, candidates: impl Iterator<Item = (Term, Term)>) -> Finding {
    let candidates = candidates.filter(|&(holds, _)| holds != Term::FALSE);
    candidates
        .reduce(|(found, earlier), (holds, index)| (terms.or(found, holds), terms.ite(holds, index, earlier)))
        .unwrap_or((Term::FALSE, Term::long(0)))
}

fn occurrences<'a>(terms: &'a Terms, chars: &'a Chars, wanted: Term) -> impl Iterator<Item = (Term, Term)> + 'a {
    let each = chars.bytes.iter().enumerate();
    each.map(move |(index, &byte)| {
        (terms.and(chars.has(terms, index), terms.eq(byte, wanted)), Term::long(index as u64))
    })
}

/// Every byte of a block, all of which must be defined.
pub fn read_block(machine: &mut Machine, start: Value, count: Term) -> OrEnd<Chars> {
    machine.locate_range(start, count, Intent::Read)?;
    let Some(text) = world::counted_text(machine, start, Some(count))? else {
        return Ok(Chars::new(Vec::new()));
    };
    Ok(Chars { length: count, ..world::read_while(machine, text, Some(count), |_, _| Term::TRUE)? })
}

fn memchr(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, wanted, count) = (machine.terms, arguments.integer(machine, 1, 8)?, arguments.integer(machine, 2, 64)?);
    let finding = first(machine, arguments.get(0), Some(count), |byte| terms.eq(byte, wanted))?;
    pointer_to(machine, arguments.get(0), finding)
}

fn memrchr(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, wanted, count) = (machine.terms, arguments.integer(machine, 1, 8)?, arguments.integer(machine, 2, 64)?);
    let block = read_block(machine, arguments.get(0), count)?;
    pointer_to(machine, arguments.get(0), last(terms, occurrences(terms, &block, wanted)))
}

fn first_in_string(machine: &mut Machine, arguments: Arguments) -> OrEnd<Finding> {
    let (terms, wanted) = (machine.terms, arguments.integer(machine, 1, 8)?);
    first(machine, arguments.get(0), None, |byte| terms.eq(byte, wanted))
}

fn strchr(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let finding = first_in_string(machine, arguments)?;
    pointer_to(machine, arguments.get(0), finding)
}

fn strchrnul(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (_, index) = first_in_string(machine, arguments)?;
    returns(arguments.get(0).offset_by(machine.terms, index))
}

fn strrchr(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, wanted) = (machine.terms, arguments.integer(machine, 1, 8)?);
    let chars = world::read_string(machine, arguments.get(0), None)?;
    let terminator = (terms.equals(wanted, 0), chars.length);
    pointer_to(machine, arguments.get(0), last(terms, occurrences(terms, &chars, wanted).chain([terminator])))
}

pub fn is_member(terms: &Terms, set: &Chars, byte: Term) -> Term {
    terms.any(occurrences(terms, set, byte).map(|(holds, _)| holds))
}

fn strspn(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, set) = (machine.terms, world::read_string(machine, arguments.get(1), None)?);
    returns(first(machine, arguments.get(0), None, |byte| terms.not(is_member(terms, &set, byte)))?.1)
}

fn before_member(machine: &mut Machine, arguments: Arguments) -> OrEnd<Finding> {
    let (terms, set) = (machine.terms, world::read_string(machine, arguments.get(1), None)?);
    first(machine, arguments.get(0), None, |byte| is_member(terms, &set, byte))
}

fn strpbrk(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let finding = before_member(machine, arguments)?;
    pointer_to(machine, arguments.get(0), finding)
}

/// `strspn` or `strcspn` for blocks, as `prelude/prelude.h` declares it.
fn span(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, count, members) =
        (machine.terms, arguments.integer(machine, 1, 64)?, arguments.integer(machine, 3, 64)?);
    let (set, outside) = (read_block(machine, arguments.get(2), members)?, arguments.integer(machine, 4, 1)?);
    returns(first(machine, arguments.get(0), Some(count), |byte| terms.eq(is_member(terms, &set, byte), outside))?.1)
}

fn first_match(terms: &Terms, haystack: &Chars, needle: &Chars) -> Finding {
    let matches_at = |start: usize| {
        let mut holds = terms.ule(terms.plus(needle.length, start as u64), haystack.length);
        for (index, (&wanted, &byte)) in needle.bytes.iter().zip(&haystack.bytes[start..]).enumerate() {
            holds = terms.and(holds, terms.or(terms.not(needle.has(terms, index)), terms.eq(byte, wanted)));
            if holds == Term::FALSE {
                break;
            }
        }
        (holds, Term::long(start as u64))
    };
    last(terms, (0..=haystack.bytes.len()).rev().map(matches_at))
}

fn strstr(machine: &mut Machine, arguments: Arguments, fold: fn(&Terms, Term) -> Term) -> OrEnd<Returned> {
    let terms = machine.terms;
    let mut needle = world::read_string(machine, arguments.get(1), None)?;
    let mut haystack = world::read_long_string(machine, arguments.get(0), None, needle.bytes.len() as u64)?;
    haystack.bytes.iter_mut().chain(&mut needle.bytes).for_each(|byte| *byte = fold(terms, *byte));
    pointer_to(machine, arguments.get(0), first_match(terms, &haystack, &needle))
}

fn memmem(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let counts = [arguments.integer(machine, 1, 64)?, arguments.integer(machine, 3, 64)?];
    let haystack = read_block(machine, arguments.get(0), counts[0])?;
    let needle = read_block(machine, arguments.get(2), counts[1])?;
    pointer_to(machine, arguments.get(0), first_match(machine.terms, &haystack, &needle))
}
