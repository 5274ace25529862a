//! The functions on strings as a proof has them, where a string may have any length.
//!
//! Each model allows all that the real function does, and may allow more. A string whose bytes can be listed
//! goes to the exact model.

use std::sync::Arc;

use super::call::{Arguments, Function, returns, unmodelled};
use super::number::Parsed;
use super::search::{is_member, read_block};
use super::strings::least;
use crate::lang::c;
use crate::machine::{FunctionModel, Intent, Machine, Passed, Place, Returned};
use crate::memory::{Object, ObjectId, Value};
use crate::outcome::OrEnd;
use crate::term::Term;
use crate::{inputs, world};

/// A search through at most so many bytes is followed exactly.
const SHORT_COUNT: u64 = 32;
/// The most places at which a search is asked whether it stops.
const MOST_STOPS: usize = 12;

/// The model, the positions of its strings, and that of the count which bounds them.
fn find_general(name: &str) -> Option<(Function, &'static [usize], Option<usize>)> {
    Some(match name {
        "strlen" => (|machine, arguments| returns(length(machine, arguments.get(0), None)?), &[0], None),
        "strnlen" => (strnlen, &[0], Some(1)),
        "strcpy" => (
            |machine, arguments| copy(machine, arguments.get(0), arguments.get(1)).and(returns(arguments.get(0))),
            &[1],
            None,
        ),
        "stpcpy" => (|machine, arguments| returns(copy(machine, arguments.get(0), arguments.get(1))?), &[1], None),
        "strcat" => (strcat, &[0, 1], None),
        "strncpy" => (strncpy, &[1], Some(2)),
        "strchr" => (|machine, arguments| find_byte(machine, arguments, None), &[0], None),
        "memchr" => (memchr, &[0], Some(2)),
        "strrchr" => (strrchr, &[0], None),
        "strspn" => (|machine, arguments| returns(span_of_set(machine, arguments, false)?), &[0], None),
        "strcspn" => (|machine, arguments| returns(span_of_set(machine, arguments, true)?), &[0], None),
        "strpbrk" => (strpbrk, &[0], None),
        "strstr" | "strcasestr" => (strstr, &[0, 1], None),
        "strcmp" | "strcasecmp" | "strcoll" => (|machine, arguments| compare(machine, arguments, None), &[0, 1], None),
        "strncmp" | "strncasecmp" => (strncmp, &[0, 1], Some(2)),
        "memcmp" | "bcmp" => (memcmp, &[0, 1], Some(2)),
        "atoi" | "atol" | "atoll" | "atof" => {
            (|machine, arguments| parse(machine, arguments.get(0), Value::ZERO), &[0], None)
        }
        "strtod" | "strtof" => (|machine, arguments| parse(machine, arguments.get(0), arguments.get(1)), &[0], None),
        _ if matches!(name.trim_start_matches("__isoc23_"), "strtol" | "strtoul" | "strtoll" | "strtoull") => {
            (strtol, &[0], None)
        }
        "__qsym_span" => (span_of_block, &[0], Some(1)),
        _ => return None,
    })
}

pub fn generalized(name: &str, exact: FunctionModel) -> Option<FunctionModel> {
    let (general, strings, count) = find_general(name)?;
    // Either string ends a comparison.
    let needs_all = name.starts_with("str") && name.ends_with("cmp");
    Some(Arc::new(move |machine: &mut Machine, passed: &[Passed]| {
        let arguments = Arguments(passed);
        let count = count.map(|position| arguments.integer(machine, position, 64)).transpose()?;
        let mut open = 0;
        for &position in strings {
            open += usize::from(has_any_length(machine, arguments.get(position), count)?);
        }
        if open >= if needs_all { strings.len() } else { 1 } {
            general(machine, arguments)
        } else {
            exact(machine, passed)
        }
    }))
}

/// Whether a string has too many possible ends to list.
pub fn has_any_length(machine: &mut Machine, start: Value, count: Option<Term>) -> OrEnd<bool> {
    if !inputs::has_any_size(machine) || count.is_some_and(|count| machine.bounds(count).max <= SHORT_COUNT) {
        return Ok(false);
    }
    let is_read = count.map_or(Term::TRUE, |count| machine.terms.nonzero(count));
    let Some(place) = machine.locate_if(is_read, start, Term::long(1), Intent::Read)? else { return Ok(false) };
    let Object { size, content, .. } = machine.object(place.object);
    let is_listed =
        content.unknown().is_none() && content.patches().next().is_none() && place.offsets.concrete().is_some();
    Ok(size.and_then(Term::value).is_none_or(|size| size > SHORT_COUNT && !is_listed))
}

/// A number that is the same for one purpose and one string, however often the instruction runs.
fn open_number(machine: &mut Machine, purpose: &str, start: Value) -> Term {
    let rank = machine.terms.rank(start.term(machine.terms, 64));
    inputs::any_number(machine, &format!("{purpose}\0{rank:x}"), 64)
}

/// The byte at an offset, which means nothing unless that is in the object.
fn byte_at(machine: &mut Machine, id: ObjectId, offset: Term) -> OrEnd<Value> {
    let (low, high) = match inputs::end_of(machine, id) {
        Some(end) => (0, machine.bounds(end).max.min(machine.space().largest_object) as i64 - 1),
        None => (-(machine.space().largest_object as i64), 2 * machine.space().largest_object as i64),
    };
    match machine.offsets(offset, low, high) {
        Some(offsets) => machine.read(Place { object: id, offsets, most: 1 }, 0, 1),
        None => Ok(Value::ZERO),
    }
}

/// Checks that so many bytes are there and defined. Gives their object and their offset, unless there are none.
pub fn read_all(machine: &mut Machine, start: Value, count: Term) -> OrEnd<Option<(ObjectId, Term)>> {
    let terms = machine.terms;
    let Some(place) = machine.locate_range(start, count, Intent::Read)? else { return Ok(None) };
    let (offset, any) = (machine.offset_in(place.object, start.term(terms, 64)), open_number(machine, "index", start));
    let byte = byte_at(machine, place.object, terms.add(offset, any))?;
    machine.defined_if(terms.ult(any, count), byte, 8, "the content of a string")?;
    Ok(Some((place.object, offset)))
}

/// The offsets at which a string is likeliest to end.
fn likely_ends(machine: &Machine, id: ObjectId, start: Value) -> Vec<Term> {
    let (terms, content) = (machine.terms, &machine.object(id).content);
    let member_end = start.member(terms).map(|member| terms.add(member.start(terms), member.size(terms)));
    let patch_ends = content.patches().map(|(start, length)| terms.add(start, length));
    let ends = inputs::end_of(machine, id)
        .into_iter()
        .chain(member_end)
        .chain(patch_ends)
        .map(|end| terms.plus(end, u64::MAX));
    let written = content.written_words().into_iter().flat_map(|word| word..word + 4);
    let zeros = written.filter(|&at| content.plain_byte(terms, at as i64) == Some(0)).map(Term::long);
    ends.chain(content.unknown().and_then(|array| array.terminator)).chain(zeros).take(MOST_STOPS).collect()
}

/// How many bytes come before the first that stops a search, and at most `count`.
///
/// That number is held only below the stops that can be named. If there is none, it may lie past the object.
fn span(machine: &mut Machine, start: Value, count: Option<Term>, stops: impl Fn(Term) -> Term) -> OrEnd<Term> {
    let terms = machine.terms;
    let most = count.unwrap_or(Term::long(u64::MAX));
    let Some(Place { object: id, .. }) = machine.locate_if(terms.nonzero(most), start, Term::long(1), Intent::Read)?
    else {
        return Ok(Term::long(0));
    };
    let (first, found) = (machine.offset_in(id, start.term(terms, 64)), open_number(machine, "span", start));
    let end = inputs::end_of(machine, id);
    let longest =
        Term::long(if end.is_some() { machine.space().largest_object } else { machine.space().largest_object - 1 });
    let mut facts = vec![terms.ule(found, most), terms.ule(found, longest)];
    for offset in [first].into_iter().chain(likely_ends(machine, id, start)) {
        let is_ahead = terms.and(terms.sle(first, offset), terms.slt(offset, end.unwrap_or(longest)));
        let is_stop = stops(byte_at(machine, id, offset)?.term(terms, 8));
        facts.push(terms.or(terms.not(terms.and(is_ahead, is_stop)), terms.ule(found, terms.sub(offset, first))));
    }
    facts.into_iter().try_for_each(|fact| machine.assume(fact))?;
    read_all(machine, start, least(machine, terms.plus(found, 1), most))?;
    let last = byte_at(machine, id, terms.add(first, found))?.term(terms, 8);
    machine.assume(terms.or(terms.eq(found, most), stops(last)))?;
    Ok(found)
}

pub fn length(machine: &mut Machine, start: Value, count: Option<Term>) -> OrEnd<Term> {
    let terms = machine.terms;
    if !has_any_length(machine, start, count)? {
        return Ok(world::read_string(machine, start, count)?.length);
    }
    // A string that is as the caller passed it has one zero.
    let id = machine.resolve(start, start.term(terms, 64))?;
    let untouched =
        id.filter(|&id| count.is_none() && start.member(terms).is_none() && machine.object(id).content.is_unwritten());
    match untouched.and_then(|id| Some((id, machine.object(id).content.unknown()?.terminator?))) {
        Some((id, end)) => Ok(terms.sub(end, machine.offset_in(id, start.term(terms, 64)))),
        None => span(machine, start, count, |byte| terms.equals(byte, 0)),
    }
}

fn strnlen(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let count = arguments.integer(machine, 1, 64)?;
    returns(length(machine, arguments.get(0), Some(count))?)
}

/// Gives the address of the copy's terminator.
fn copy(machine: &mut Machine, target: Value, source: Value) -> OrEnd<Value> {
    let length = length(machine, source, None)?;
    let size = machine.terms.plus(length, 1);
    let from = machine.locate_range(source, size, Intent::Read)?;
    if let Some((to, from)) = machine.locate_range(target, size, Intent::Write)?.zip(from) {
        c::require_apart(machine, (target, size), (source, size))?;
        machine.copy_between(to, from, size)?;
    }
    Ok(target.offset_by(machine.terms, length))
}

fn strcat(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (target, source) = (arguments.get(0), arguments.get(1));
    let length = length(machine, target, None)?;
    c::require_apart(machine, (target, length), (source, Term::long(1)))?;
    copy(machine, target.offset_by(machine.terms, length), source).and(returns(target))
}

fn strncpy(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (target, source, size) = (arguments.get(0), arguments.get(1), arguments.integer(machine, 2, 64)?);
    let length = length(machine, source, Some(size))?;
    let from = machine.locate_range(source, length, Intent::Read)?;
    if let Some(to) = machine.locate_range(target, size, Intent::Write)? {
        c::require_apart(machine, (target, size), (source, least(machine, machine.terms.plus(length, 1), size)))?;
        machine.fill(to, size, Value::ZERO)?;
        from.map_or(Ok(()), |from| machine.copy_between(to, from, length))?;
    }
    returns(target)
}

/// The place that a search has stopped at, if it has a byte that is wanted.
fn found_at(
    machine: &mut Machine,
    start: Value,
    index: Term,
    is_read: Term,
    is_wanted: impl Fn(Term) -> Term,
) -> OrEnd<Returned> {
    let place = start.offset_by(machine.terms, index);
    let is_found = machine.decide(is_read)? && {
        let byte = machine.load(place, 1)?.term(machine.terms, 8);
        machine.decide(is_wanted(byte))?
    };
    returns(if is_found { place } else { Value::ZERO })
}

fn find_byte(machine: &mut Machine, arguments: Arguments, count: Option<Term>) -> OrEnd<Returned> {
    let (terms, wanted) = (machine.terms, arguments.integer(machine, 1, 8)?);
    let ends = |byte: Term| if count.is_some() { Term::FALSE } else { terms.equals(byte, 0) };
    let index = span(machine, arguments.get(0), count, |byte| terms.or(terms.eq(byte, wanted), ends(byte)))?;
    found_at(machine, arguments.get(0), index, count.map_or(Term::TRUE, |count| terms.ult(index, count)), |byte| {
        terms.eq(byte, wanted)
    })
}

fn memchr(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let count = arguments.integer(machine, 2, 64)?;
    find_byte(machine, arguments, Some(count))
}

fn strrchr(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, start, wanted) = (machine.terms, arguments.get(0), arguments.integer(machine, 1, 8)?);
    let (length, index) = (length(machine, start, None)?, open_number(machine, "place", start));
    machine.assume(terms.and(terms.ule(index, length), terms.or(terms.nonzero(wanted), terms.eq(index, length))))?;
    found_at(machine, start, index, Term::TRUE, |byte| terms.eq(byte, wanted))
}

/// The bytes before the first that is in the set, or else before the first that is not.
fn span_of_set(machine: &mut Machine, arguments: Arguments, stops_at_member: bool) -> OrEnd<Term> {
    let (terms, set) = (machine.terms, world::read_string(machine, arguments.get(1), None)?);
    let stops = |byte: Term| {
        terms.or(terms.equals(byte, 0), terms.eq(is_member(terms, &set, byte), Term::boolean(stops_at_member)))
    };
    span(machine, arguments.get(0), None, stops)
}

fn span_of_block(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, count, members) =
        (machine.terms, arguments.integer(machine, 1, 64)?, arguments.integer(machine, 3, 64)?);
    let (set, outside) = (read_block(machine, arguments.get(2), members)?, arguments.integer(machine, 4, 1)?);
    returns(span(machine, arguments.get(0), Some(count), |byte| terms.eq(is_member(terms, &set, byte), outside))?)
}

fn strpbrk(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, index) = (machine.terms, span_of_set(machine, arguments, true)?);
    found_at(machine, arguments.get(0), index, Term::TRUE, |byte| terms.nonzero(byte))
}

fn strstr(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, start) = (machine.terms, arguments.get(0));
    let (whole, part) = (length(machine, start, None)?, length(machine, arguments.get(1), None)?);
    let index = open_number(machine, "place", start);
    let fits = terms.and(terms.ule(part, whole), terms.ule(index, terms.sub(whole, part)));
    returns(if machine.decide(fits)? { start.offset_by(terms, index) } else { Value::ZERO })
}

/// Any order of two strings or blocks, which may be equal only where `may_be_equal` holds.
fn any_order(machine: &mut Machine, may_be_equal: Term) -> OrEnd<Returned> {
    let (terms, order) = (machine.terms, inputs::any_number(machine, "order", 32));
    machine.assume(
        terms.and(terms.between(order, 255u64.wrapping_neg(), 255), terms.or(may_be_equal, terms.nonzero(order))),
    )?;
    returns(order)
}

fn compare(machine: &mut Machine, arguments: Arguments, count: Option<Term>) -> OrEnd<Returned> {
    let lengths = [length(machine, arguments.get(0), count)?, length(machine, arguments.get(1), count)?];
    any_order(machine, machine.terms.eq(lengths[0], lengths[1]))
}

fn strncmp(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let count = arguments.integer(machine, 2, 64)?;
    compare(machine, arguments, Some(count))
}

fn memcmp(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let count = arguments.integer(machine, 2, 64)?;
    read_all(machine, arguments.get(0), count)?;
    read_all(machine, arguments.get(1), count)?;
    any_order(machine, Term::TRUE)
}

/// Any number, which ends anywhere in the string.
fn parse(machine: &mut Machine, start: Value, end: Value) -> OrEnd<Returned> {
    let (terms, length) = (machine.terms, length(machine, start, None)?);
    let matched = open_number(machine, "place", start);
    machine.assume(terms.ule(matched, length))?;
    let (value, out_of_range) =
        (inputs::any_number(machine, "number", 64), inputs::any_number(machine, "is out of range", 8));
    super::number::finish(
        machine,
        start,
        end,
        Parsed { value, matched, passed: matched, out_of_range: terms.nonzero(out_of_range) },
    )
}

fn strtol(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    match arguments.integer(machine, 2, 32)?.value() {
        Some(0 | 2..=36) => parse(machine, arguments.get(0), arguments.get(1)),
        _ => Err(unmodelled(machine, "a number of any length in an unknown base")),
    }
}
