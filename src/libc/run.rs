//! Pieces of text whose lengths are known as terms before their bytes are.

use crate::machine::Machine;
use crate::memory::Chars;
use crate::outcome::{Limit, OrEnd, Reason};
use crate::term::{Op, Term, Terms};
use crate::world::{Printed, Stream};

const LONGEST_PADDING: u64 = 1 << 24;
const LONGEST_SYMBOLIC_PADDING: u64 = 1 << 12;

pub enum Run {
    Literal(Vec<u8>),
    Text(Chars),
    /// A byte, and how many of it.
    Repeated(u8, Term),
    Digits {
        number: Term,
        radix: u64,
        upper: bool,
        count: Term,
    },
    /// A conversion and its values, for text that is only ever printed and whose length nobody reads.
    Unspelt(String, Vec<Term>),
}

pub fn total_length(terms: &Terms, runs: &[Run]) -> Term {
    runs.iter().fold(Term::long(0), |total, run| terms.add(total, run.length()))
}

impl Run {
    pub fn length(&self) -> Term {
        match self {
            Run::Literal(bytes) => Term::long(bytes.len() as u64),
            Run::Text(Chars { length, .. }) | Run::Repeated(_, length) | Run::Digits { count: length, .. } => *length,
            Run::Unspelt(..) => Term::long(1),
        }
    }

    pub fn printed(self, machine: &mut Machine, stream: Stream) -> OrEnd<Printed> {
        let chars = match self {
            Run::Literal(bytes) => return Ok(Printed::Bytes(stream, bytes)),
            Run::Unspelt(conversion, values) => return Ok(Printed::Formatted(stream, conversion, values)),
            Run::Repeated(byte, count) if !count.is_constant() => {
                return Ok(Printed::Formatted(stream, format!("`{}` repeated", char::from(byte)), vec![count]));
            }
            Run::Digits { number, radix, upper, .. } if !number.is_constant() => {
                let name = format!("digits in base {radix}{}", if upper { ", in capitals" } else { "" });
                return Ok(Printed::Formatted(stream, name, vec![machine.terms.zext(number, 64)]));
            }
            _ => self.chars(machine, u64::MAX)?,
        };
        Ok(chars
            .concrete()
            .map_or(Printed::Text(stream, chars.bytes, chars.length), |bytes| Printed::Bytes(stream, bytes)))
    }

    /// Its bytes, though no more than `most` of them.
    fn chars(&self, machine: &mut Machine, most: u64) -> OrEnd<Chars> {
        let (terms, length) = (machine.terms, self.length());
        let most = machine.bounds(length).max.min(most);
        let bytes = match *self {
            Run::Literal(ref bytes) => bytes.iter().take(most as usize).map(|&byte| Term::byte(byte)).collect(),
            Run::Text(ref chars) => chars.bytes.iter().take(most as usize).copied().collect(),
            Run::Repeated(..)
                if most > if length.is_constant() { LONGEST_PADDING } else { LONGEST_SYMBOLIC_PADDING } =>
            {
                return Err(machine.gap(Reason::Limit(Limit::Padding)));
            }
            Run::Repeated(byte, _) => vec![Term::byte(byte); most as usize],
            Run::Digits { number, radix, upper, count } => {
                let digits = digits(terms, number, radix, upper, machine.bounds(count).max);
                let last = terms.zext(terms.plus(count, u64::MAX), 6);
                let at = |place: Term| match place.value() {
                    Some(place) => digits[place as usize],
                    None => terms.select(&digits, place),
                };
                (0..most).map(|index| at(terms.sub(last, last.like(index)))).collect()
            }
            Run::Unspelt(..) => unreachable!("text for a buffer is always spelt"),
        };
        Ok(Chars { bytes, length })
    }
}

/// The least significant first. Dividing step by step keeps each quotient narrower than the last.
fn digits(terms: &Terms, mut number: Term, radix: u64, upper: bool, count: u64) -> Vec<Term> {
    let next = |_| {
        let digit = terms.zext(terms.binary(Op::URem, number, number.like(radix)), 8);
        number = terms.binary(Op::UDiv, number, number.like(radix));
        let is_decimal = if radix <= 10 { Term::TRUE } else { terms.ult(digit, Term::byte(10)) };
        terms.add(digit, terms.ite(is_decimal, Term::byte(b'0'), Term::byte(if upper { b'A' } else { b'a' } - 10)))
    };
    (0..count).map(next).collect()
}

/// The runs joined, though no more than `most` bytes of them.
pub fn spell(machine: &mut Machine, runs: &[Run], most: u64) -> OrEnd<Chars> {
    spell_as(machine, runs, most, 8)
}

/// The same, with characters of this width.
pub fn spell_as(machine: &mut Machine, runs: &[Run], most: u64, width: u8) -> OrEnd<Chars> {
    let (terms, mut whole) = (machine.terms, Chars::new(Vec::new()));
    for run in runs {
        let (mut next, starts) = (run.chars(machine, most)?, machine.bounds(whole.length));
        next.bytes.iter_mut().for_each(|character| *character = terms.zext(*character, width));
        let (first, last) = (starts.min.min(most), starts.max.min(most).min(whole.bytes.len() as u64));
        let moved = shift(terms, next.bytes, terms.sub(whole.length, Term::long(first)), last.saturating_sub(first));
        for (index, byte) in (first as usize..).zip(moved).take((most - first).try_into().unwrap_or(usize::MAX)) {
            let is_earlier = whole.has(terms, index);
            match whole.bytes.get_mut(index) {
                Some(earlier) => *earlier = terms.ite(is_earlier, *earlier, byte),
                None => whole.bytes.push(byte),
            }
        }
        whole.length = terms.add(whole.length, next.length);
    }
    Ok(whole)
}

/// Moves bytes up by a distance of at most `most`, one bit of the distance at a time. What is left
/// outside them means nothing.
fn shift(terms: &Terms, mut bytes: Vec<Term>, distance: Term, most: u64) -> Vec<Term> {
    let end = bytes.len() + most as usize;
    for bit in 0..most.checked_ilog2().filter(|_| !bytes.is_empty()).map_or(0, |top| top as u8 + 1) {
        let (step, is_set) = (1 << bit, terms.extract(distance, bit, 1));
        let pick = |index: usize| match (index.checked_sub(step).map(|from| bytes[from]), bytes.get(index)) {
            (Some(moved), Some(&unmoved)) => terms.ite(is_set, moved, unmoved),
            (moved, unmoved) => moved.or(unmoved.copied()).unwrap_or(bytes[0].like(0)),
        };
        bytes = (0..end.min(bytes.len() + step)).map(pick).collect();
    }
    bytes
}
