//! Inputs that are slices or strings of UTF-8.
//!
//! Validity would tie all bytes of a string into one hard condition. So a path runs on any bytes, which
//! can only add paths, and is held to valid ones when it ends.

use super::component::presume_short;
use super::promise::{longest_walk, promised_field};
use super::{End, Input, Inputs};
use crate::harness::Rule;
use crate::machine::{Machine, REACH};
use crate::memory::ObjectId;
use crate::outcome::OrEnd;
use crate::term::{NameId, Term};

/// The most bytes of one string that are held to UTF-8.
const LONGEST_CHECKED: i64 = 1100;
const MOST_LENGTHS: u64 = 128;

pub fn is_utf8(machine: &Machine, input: &Input) -> bool {
    input.promise.is_some_and(
        |promise| matches!(&promised_field(machine, promise).rule, Rule::Pointer(target) if target.is_utf8),
    )
}

/// An access that depends on a string's length would choose among hundreds of bytes, so each short
/// length gets a path of its own.
pub fn settle_text_length(machine: &mut Machine, id: ObjectId, offset: Term, length: Term) -> OrEnd<()> {
    let (input, pointee) = machine.state.get::<Inputs>().input_at(id).expect("only inputs lack a size");
    let (End::Bytes(size), true) = (pointee.end, is_utf8(machine, input)) else { return Ok(()) };
    let (terms, most) = (machine.terms, longest_walk(machine, id));
    if most <= MOST_LENGTHS
        && [offset, length].into_iter().any(|term| !term.is_constant() && machine.bounds(term).value().is_none())
        && presume_short(machine, terms.ule(size, Term::long(most)), most)?
    {
        machine.concretize(size)?;
    }
    Ok(())
}

/// Where a path has no fault, nothing is lost if this rules out too much, so it looks at fewer bytes.
pub fn assume_valid_text(machine: &mut Machine, has_fault: bool) -> OrEnd<()> {
    if machine.source.is_given() || !machine.state.get::<Inputs>().list.iter().any(|input| is_utf8(machine, input)) {
        return Ok(());
    }
    let met = machine.state.components.snapshot::<Inputs>();
    for input in met.list.iter() {
        let Some((pointee, End::Bytes(length))) =
            input.pointee().filter(|_| is_utf8(machine, input)).map(|pointee| (pointee, pointee.end))
        else {
            continue;
        };
        if let Some(witness) = machine.given() {
            // The other bytes are zeros, each of which is a whole character.
            let ((start, bytes), within) =
                (witness.bytes(machine.terms.name(input.name)), 0..machine.bounds(length).max);
            let text = (start..).zip(bytes).filter(|&(at, _)| within.contains(&(at as u64))).map(|(_, byte)| byte);
            machine.assume(if String::from_utf8(text.collect()).is_ok() { Term::TRUE } else { Term::FALSE })?;
            continue;
        }
        let far = if has_fault {
            pointee.reachable.end
        } else {
            pointee.reachable.end.min(longest_walk(machine, pointee.object) as i64)
        };
        // A character that was begun has three more bytes to end in, and a witness has zeros after those.
        let count = (pointee.reached.end.max(far) + 3).min(machine.bounds(length).max.min(REACH as u64) as i64);
        let valid = is_valid_text(machine, input.name, length, count.min(LONGEST_CHECKED), count <= LONGEST_CHECKED);
        machine.assume(valid)?;
    }
    Ok(())
}

/// Of the first `count` bytes. If they are `whole`, no character may be cut off after them.
fn is_valid_text(machine: &Machine, name: NameId, length: Term, count: i64, is_whole: bool) -> Term {
    let terms = machine.terms;
    let is = |at: i64, least: u64, most: u64| match (0..count).contains(&at) {
        true => terms
            .and(terms.ult(Term::long(at as u64), length), terms.between(terms.byte_variable(name, at), least, most)),
        false => Term::FALSE,
    };
    terms.all((0..count + i64::from(is_whole)).map(|at| {
        let must_go_on = terms.any([is(at - 1, 0xc0, 0xff), is(at - 2, 0xe0, 0xff), is(at - 3, 0xf0, 0xff)]);
        // Overlong forms, surrogates, and values past U+10FFFF.
        let pairs = [(0xe0, 0x80, 0x9f), (0xed, 0xa0, 0xbf), (0xf0, 0x80, 0x8f), (0xf4, 0x90, 0xbf)];
        let pairs = pairs.map(|(first, least, most)| terms.and(is(at - 1, first, first), is(at, least, most)));
        let is_wrong = terms.any(pairs.into_iter().chain([is(at, 0xc0, 0xc1), is(at, 0xf5, 0xff)]));
        terms.and(terms.eq(must_go_on, is(at, 0x80, 0xbf)), terms.not(is_wrong))
    }))
}
