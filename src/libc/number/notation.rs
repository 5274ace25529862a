//! The syntax of `strtod`. It forks on where the point and the exponent are, but not on the digits.

use super::digits::{digit_value, is_space};
use crate::libc::call::unmodelled;
use crate::libc::characters::{is_between, lower};
use crate::machine::Machine;
use crate::memory::Value;
use crate::outcome::OrEnd;
use crate::term::Term;
use crate::world::{self, Text};

#[derive(Clone, Copy)]
pub enum Symbol {
    /// In lower case.
    Fixed(u8),
    Digit {
        value: Term,
        radix: u64,
    },
}

pub struct Notation {
    pub negative: Term,
    /// The number without its sign; empty if there is none.
    pub symbols: Vec<Symbol>,
    pub matched: u64,
    pub passed: u64,
}

struct Scanner<'m, 'a> {
    machine: &'m mut Machine<'a>,
    text: Option<Text>,
    count: Option<Term>,
    notation: Notation,
    /// How many of the symbols make a whole number.
    complete: usize,
}

impl Scanner<'_, '_> {
    /// Passes the next byte if it is wanted.
    fn take(&mut self, is_wanted: impl FnOnce(Term) -> Term) -> OrEnd<Option<Term>> {
        let (terms, index) = (self.machine.terms, self.notation.passed);
        let within = self.count.map_or(Term::TRUE, |count| terms.ult(Term::long(index), count));
        let Some(text) = self.text else { return Ok(None) };
        let Some(byte) = world::text_byte(self.machine, text, index, within)? else { return Ok(None) };
        let wanted = terms.and(within, is_wanted(byte));
        if world::stops_at_limit(self.machine, text, index + 1, wanted)? || !self.machine.decide(wanted)? {
            return Ok(None);
        }
        self.notation.passed += 1;
        Ok(Some(byte))
    }

    /// Passes as much of the word as is there, in either case; true if that is all of it.
    fn word(&mut self, word: &[u8]) -> OrEnd<bool> {
        let terms = self.machine.terms;
        for &letter in word {
            if self.take(|byte| terms.equals(lower(terms, byte), letter.into()))?.is_none() {
                return Ok(false);
            }
            self.notation.symbols.push(Symbol::Fixed(letter));
        }
        Ok(true)
    }

    fn is_scanf(&self) -> bool {
        self.count.is_some()
    }

    /// Where `strtod` backs up to a shorter number, glibc's `scanf` finds none.
    fn refuse_for_scanf(&mut self) {
        if self.is_scanf() {
            (self.complete, self.notation.matched) = (0, 0);
        }
    }

    fn accept(&mut self) {
        (self.complete, self.notation.matched) = (self.notation.symbols.len(), self.notation.passed);
    }

    /// True if there are any.
    fn digits(&mut self, radix: u64) -> OrEnd<bool> {
        let (terms, before) = (self.machine.terms, self.notation.passed);
        while let Some(byte) = self.take(|byte| terms.ult(digit_value(terms, byte, radix), Term::byte(radix as u8)))? {
            self.notation.symbols.push(Symbol::Digit { value: digit_value(terms, byte, radix), radix });
            self.accept();
        }
        Ok(self.notation.passed > before)
    }

    fn finite(&mut self) -> OrEnd<()> {
        let (terms, mut radix) = (self.machine.terms, 10);
        let first = self.take(|byte| is_between(terms, byte, b'0', b'9'))?;
        if let Some(byte) = first {
            self.notation.symbols.push(Symbol::Digit { value: digit_value(terms, byte, radix), radix });
            self.accept();
            let is_x = |next| terms.and(terms.equals(byte, b'0'.into()), terms.equals(lower(terms, next), b'x'.into()));
            if self.take(is_x)?.is_some() {
                (self.notation.symbols, radix) = (b"0x".map(Symbol::Fixed).into(), 16);
            }
        }
        let mut has_digits = self.digits(radix)? || first.is_some() && radix == 10;
        if self.word(b".")? {
            has_digits.then(|| self.accept());
            has_digits |= self.digits(radix)?;
        } else if !has_digits {
            self.refuse_for_scanf();
        }
        if has_digits && self.word(if radix == 16 { b"p" } else { b"e" })? {
            if !self.word(b"-")? {
                self.word(b"+")?;
            }
            self.digits(10)?;
        }
        Ok(())
    }

    fn infinity(&mut self) -> OrEnd<()> {
        for part in [&b"nf"[..], b"inity"] {
            if !self.word(part)? {
                break;
            }
            self.accept();
        }
        if self.notation.passed > self.notation.matched {
            self.refuse_for_scanf();
        }
        Ok(())
    }

    fn not_a_number(&mut self) -> OrEnd<()> {
        let terms = self.machine.terms;
        if !self.word(b"an")? {
            return Ok(());
        }
        self.accept();
        if self.is_scanf() || !self.word(b"(")? {
            return Ok(());
        }
        let is_part =
            |byte| terms.or(terms.ult(digit_value(terms, byte, 36), Term::byte(36)), terms.equals(byte, b'_'.into()));
        let payload = std::iter::from_fn(|| self.take(is_part).transpose()).collect::<OrEnd<Vec<_>>>()?;
        if self.take(|byte| terms.equals(byte, b')'.into()))?.is_some() {
            let payload = payload.iter().map(|byte| byte.value().map(|byte| byte as u8)).collect::<Option<Vec<_>>>();
            let payload =
                payload.ok_or_else(|| unmodelled(self.machine, "the payload of a NaN that is read from an input"))?;
            self.notation.symbols.extend(payload.into_iter().chain([b')']).map(Symbol::Fixed));
            self.accept();
        }
        Ok(())
    }
}

/// Only `scanf` gives a `count`, the most bytes to read.
pub fn scan(machine: &mut Machine, start: Value, count: Option<Term>) -> OrEnd<Notation> {
    let (terms, text) = (machine.terms, world::counted_text(machine, start, count)?);
    let notation = Notation { negative: Term::FALSE, symbols: Vec::new(), matched: 0, passed: 0 };
    let mut scanner = Scanner { machine, text, count, notation, complete: 0 };
    while scanner.take(|byte| is_space(terms, byte))?.is_some() {}
    let sign = scanner.take(|byte| terms.or(terms.equals(byte, b'-'.into()), terms.equals(byte, b'+'.into())))?;
    if scanner.word(b"i")? {
        scanner.infinity()?;
    } else if scanner.word(b"n")? {
        scanner.not_a_number()?;
    } else {
        scanner.finite()?;
    }
    let Scanner { mut notation, complete, .. } = scanner;
    notation.symbols.truncate(complete);
    notation.negative = sign.filter(|_| complete > 0).map_or(Term::FALSE, |sign| terms.equals(sign, b'-'.into()));
    Ok(notation)
}
