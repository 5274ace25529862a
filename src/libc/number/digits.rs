//! What reading an integer and reading a float have in common.

use crate::libc::characters::{is_between, lower};
use crate::term::{Term, Terms};

pub struct Parsed {
    pub value: Term,
    /// The bytes up to the number's end; zero if there is no number.
    pub matched: Term,
    /// The bytes that were passed in the hope of one, which `scanf` cannot give back.
    pub passed: Term,
    pub out_of_range: Term,
}

pub fn is_space(terms: &Terms, byte: Term) -> Term {
    terms.or(terms.equals(byte, b' '.into()), is_between(terms, byte, b'\t', b'\r'))
}

/// At least `radix` for a byte that is not a digit.
pub fn digit_value(terms: &Terms, byte: Term, radix: u64) -> Term {
    let decimal = terms.sub(byte, Term::byte(b'0'));
    if radix <= 10 {
        return decimal;
    }
    let letter = lower(terms, byte);
    let other =
        terms.ite(is_between(terms, letter, b'a', b'z'), terms.sub(letter, Term::byte(b'a' - 10)), Term::byte(255));
    terms.ite(is_between(terms, byte, b'0', b'9'), decimal, other)
}
