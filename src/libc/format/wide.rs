//! Wide characters in formatted text, and the conversions between them and bytes.

use crate::libc::call::unmodelled;
use crate::libc::run::Run;
use crate::machine::Machine;
use crate::memory::{Chars, Value};
use crate::outcome::OrEnd;
use crate::term::{Op, Term, Terms};
use crate::world::{self, Text, World};

pub const WIDE_BYTES: u64 = 4;
/// The least character that takes each further byte in glibc's UTF-8.
const LONGER_FROM: [u64; 5] = [0x80, 0x800, 0x1_0000, 0x20_0000, 0x400_0000];

pub fn wide_character(machine: &mut Machine, text: Text, start: Value, index: u64) -> OrEnd<Term> {
    let value = machine.load(start.offset_by(machine.terms, Term::long(WIDE_BYTES * index)), WIDE_BYTES as u8)?;
    let character = machine.defined(value, 32, "the content of a string")?;
    let is_cut = world::stops_at_limit(machine, text, index + 1, machine.terms.nonzero(character))?;
    Ok(if is_cut { Term::word(0) } else { character })
}

/// The characters before the terminator, and at most `count`. Each length has a path.
pub fn read_wide_string(machine: &mut Machine, start: Value, count: Option<Term>) -> OrEnd<Chars> {
    let (terms, mut characters) = (machine.terms, Vec::new());
    let Some(text) = world::counted_text(machine, start, count)? else { return Ok(Chars::new(characters)) };
    while machine.decide(count.map_or(Term::TRUE, |count| terms.ult(Term::long(characters.len() as u64), count)))? {
        let character = wide_character(machine, text, start, characters.len() as u64)?;
        if machine.decide(terms.equals(character, 0))? {
            break;
        }
        characters.push(character);
    }
    Ok(Chars::new(characters))
}

fn holds_for_each(terms: &Terms, chars: &Chars, holds: impl Fn(Term) -> Term) -> Term {
    terms.all(
        chars
            .bytes
            .iter()
            .enumerate()
            .map(|(at, &character)| terms.or(terms.not(chars.has(terms, at)), holds(character))),
    )
}

pub fn is_ascii(machine: &mut Machine, chars: &Chars) -> OrEnd<bool> {
    let terms = machine.terms;
    machine.decide(holds_for_each(terms, chars, |character| terms.ult(character, character.like(0x80))))
}

fn resized(terms: &Terms, chars: &Chars, width: u8) -> Chars {
    Chars { bytes: chars.bytes.iter().map(|&character| terms.zext(character, width)).collect(), length: chars.length }
}

fn utf8(terms: &Terms, character: Term, is_there: Term) -> Run {
    let shifted = |places: u64| terms.zext(terms.binary(Op::LShr, character, Term::word(6 * places as u32)), 8);
    let byte_of = |length: u64, at: u64| match at {
        _ if length == 1 || at >= length => shifted(0),
        0 => terms.or(shifted(length - 1), Term::byte((0xff00u32 >> length) as u8)),
        _ => terms.or(terms.and(shifted(length - 1 - at), Term::byte(0x3f)), Term::byte(0x80)),
    };
    let by_length = |each: &dyn Fn(u64) -> Term| {
        (2..).zip(LONGER_FROM).fold(each(1), |shorter, (length, least)| {
            terms.ite(terms.ult(character, Term::word(least as u32)), shorter, each(length))
        })
    };
    let bytes = (0..=LONGER_FROM.len() as u64).map(|at| by_length(&|length| byte_of(length, at))).collect();
    Run::Text(Chars { bytes, length: terms.ite(is_there, by_length(&Term::long), Term::long(0)) })
}

/// The bytes of wide characters in the current locale; `None` if it has none for one of them.
pub fn encode(machine: &mut Machine, chars: &Chars) -> OrEnd<Option<Vec<Run>>> {
    let terms = machine.terms;
    if is_ascii(machine, chars)? {
        return Ok(Some(vec![Run::Text(resized(terms, chars, 8))]));
    }
    let is_valid = |character: Term| {
        terms.and(terms.sle(Term::word(0), character), terms.not(terms.between(character, 0xd800, 0xdfff)))
    };
    if !machine.state.get::<World>().is_utf8 || !machine.decide(holds_for_each(terms, chars, is_valid))? {
        return Ok(None);
    }
    Ok(Some(
        chars.bytes.iter().enumerate().map(|(at, &character)| utf8(terms, character, chars.has(terms, at))).collect(),
    ))
}

/// The bytes for a stream of wide characters, which writes `?` for one that the locale lacks.
pub fn encode_for_stream(machine: &mut Machine, runs: Vec<Run>) -> OrEnd<Vec<Run>> {
    let (terms, mut encoded) = (machine.terms, Vec::new());
    for run in runs {
        match run {
            Run::Text(chars) if chars.bytes.first().is_some_and(|first| first.width() > 8) => {
                let replaced = |&character: &Term| {
                    terms.ite(terms.ult(character, Term::word(0x80)), terms.zext(character, 8), Term::byte(b'?'))
                };
                let exact = if machine.state.get::<World>().is_utf8 { encode(machine, &chars)? } else { None };
                encoded.extend(exact.unwrap_or_else(|| {
                    vec![Run::Text(Chars { bytes: chars.bytes.iter().map(replaced).collect(), ..chars })]
                }));
            }
            other => encoded.push(other),
        }
    }
    Ok(encoded)
}

/// The wide characters of bytes in the current locale; `None` if they are no text there.
pub fn decode(machine: &mut Machine, chars: &Chars) -> OrEnd<Option<Chars>> {
    if is_ascii(machine, chars)? {
        return Ok(Some(resized(machine.terms, chars, 32)));
    }
    if !machine.state.get::<World>().is_utf8 {
        return Ok(None);
    }
    let bytes =
        chars.concrete().ok_or_else(|| unmodelled(machine, "UTF-8 that depends on an input, in a wide format,"))?;
    Ok(String::from_utf8(bytes)
        .ok()
        .map(|text| Chars::new(text.chars().map(|character| Term::word(character.into())).collect())))
}
