//! `strtol` as an automaton whose state is terms, so that it never forks.

use super::digits::{Parsed, digit_value, is_space};
use crate::libc::characters::lower;
use crate::machine::Machine;
use crate::memory::Value;
use crate::outcome::OrEnd;
use crate::term::{Term, Terms, mask, sign_bit};
use crate::world;

/// A string of undeclared size may be long enough for any decimal long, and one more digit.
const LONGEST_DECIMAL: u64 = 21;

#[derive(Clone, Copy)]
pub struct Syntax {
    /// Zero is settled by the prefix.
    pub base: u64,
    pub signed: bool,
    /// Whether `0b` is a prefix, as it is from C23 on.
    pub takes_binary: bool,
    /// Of the result.
    pub width: u8,
}

/// What is known after some bytes, provided that all of them were accepted.
struct Reader {
    base: u64,
    takes_binary: bool,
    index: u64,
    only_spaces: Term,
    after_sign: Term,
    after_first_zero: Term,
    /// Whether a prefix has made the base 16, 2 or 8.
    hexadecimal: Term,
    binary: Term,
    octal: Term,
    negative: Term,
    magnitude: Term,
    overflowed: Term,
    matched: Term,
}

impl Reader {
    /// Chooses by the base in force.
    fn by_radix(&self, terms: &Terms, each: impl Fn(u64) -> Term) -> Term {
        match self.base {
            0 => [(self.octal, 8), (self.binary, 2), (self.hexadecimal, 16)]
                .into_iter()
                .fold(each(10), |other, (holds, radix)| terms.ite(holds, each(radix), other)),
            base => each(base),
        }
    }

    /// Takes a byte where `is_read` holds, and says whether to go on.
    fn accept(&mut self, terms: &Terms, is_read: Term, byte: Term) -> Term {
        let is = |wanted: u8| terms.equals(byte, wanted.into());
        let digit = digit_value(terms, byte, if self.base == 0 { 16 } else { self.base });
        let is_digit = self.by_radix(terms, |radix| terms.ult(digit, digit.like(radix)));
        let (adds, digit) = (terms.and(is_read, is_digit), terms.zext(digit, 64));
        let scaled = self.by_radix(terms, |radix| terms.mul(self.magnitude, Term::long(radix)));
        let sum = terms.add(scaled, digit);
        if terms.bounds(self.magnitude).max > u64::MAX >> 8 {
            let too_large = self.by_radix(terms, |radix| terms.ult(Term::long(u64::MAX / radix), self.magnitude));
            self.overflowed = terms.or(self.overflowed, terms.and(adds, terms.or(too_large, terms.ult(sum, digit))));
        }
        self.index += 1;
        self.magnitude = terms.ite(adds, sum, self.magnitude);
        self.matched = terms.ite(adds, Term::long(self.index), self.matched);
        self.negative = terms.or(self.negative, terms.all([is_read, self.only_spaces, is(b'-')]));

        let is_prefix = |letter: u8, radix| match self.base == 0 || self.base == radix {
            true => terms.and(self.after_first_zero, terms.equals(lower(terms, byte), letter.into())),
            false => Term::FALSE,
        };
        let (is_x, is_b) = (is_prefix(b'x', 16), if self.takes_binary { is_prefix(b'b', 2) } else { Term::FALSE });
        self.after_first_zero = terms.and(terms.or(self.only_spaces, self.after_sign), is(b'0'));
        self.hexadecimal = terms.or(self.hexadecimal, is_x);
        self.binary = terms.or(self.binary, is_b);
        self.octal = terms.or(self.octal, self.after_first_zero);
        self.after_sign = terms.and(self.only_spaces, terms.or(is(b'-'), is(b'+')));
        self.only_spaces = terms.and(self.only_spaces, is_space(terms, byte));
        terms.any([is_digit, is_x, is_b, self.after_sign, self.only_spaces])
    }
}

/// Reads at most `count` bytes.
pub fn parse(machine: &mut Machine, start: Value, count: Option<Term>, syntax: Syntax) -> OrEnd<Parsed> {
    let Syntax { base, signed, takes_binary, width } = syntax;
    let (terms, zero) = (machine.terms, Term::long(0));
    let mut reader = Reader {
        base,
        takes_binary,
        index: 0,
        only_spaces: Term::TRUE,
        after_sign: Term::FALSE,
        after_first_zero: Term::FALSE,
        hexadecimal: Term::FALSE,
        binary: Term::FALSE,
        octal: Term::FALSE,
        negative: Term::FALSE,
        magnitude: zero,
        overflowed: Term::FALSE,
        matched: zero,
    };
    let mut passed = zero;
    if let Some(text) = world::counted_text(machine, start, count)? {
        let accept = |is_read, byte| reader.accept(terms, is_read, byte);
        passed = world::read_while(machine, text.reaching(LONGEST_DECIMAL), count, accept)?.length;
    }
    let Reader { negative, magnitude, matched, .. } = reader;
    let limit =
        if signed { terms.plus(terms.zext(negative, 64), sign_bit(width) - 1) } else { Term::long(mask(width)) };
    let out_of_range = terms.or(reader.overflowed, terms.ult(limit, magnitude));
    let value = terms.ite(out_of_range, limit, terms.ite(negative, terms.neg(magnitude), magnitude));
    Ok(Parsed { value, matched, passed, out_of_range })
}
