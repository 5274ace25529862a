//! Reading C strings without a fork for each byte.

use super::{Assumption, Intent, Machine, Reason, Step};
use crate::memory::{Origin, Value};
use crate::term::Term;

/// The most bytes of a string whose end depends on inputs.
const LONGEST_SYMBOLIC: u64 = 1 << 14;

/// A string whose object has been found.
#[derive(Clone, Copy)]
pub struct Text {
    start: Value,
    /// Whether it is an input of undeclared size, which would never end.
    endless: bool,
}

impl Machine<'_> {
    /// Checks that the first byte can be read. Every C function reads at least that.
    pub fn text(&mut self, pointer: Value) -> Step<Text> {
        let place = self.locate(pointer, 1, Intent::Read)?;
        let start = pointer.with_origin(Origin::object(place.object));
        Ok(Text { start, endless: self.object(place.object).size.is_none() })
    }

    /// The byte at `index`, which C reads only where `guard` holds; `None` if that is nowhere.
    /// Unless the caller `stops_itself`, an endless string is taken to end within the stated length.
    pub fn text_byte(&mut self, text: Text, index: u64, guard: Term, stops_itself: bool) -> Step<Option<Term>> {
        let terms = self.terms;
        if !guard.is_constant() {
            let (stopped, limit) = (terms.not(guard), self.settings().max_length);
            if text.endless && !stops_itself && index > limit && self.presume(stopped, Assumption::Length(limit))? {
                return Ok(None);
            }
            if index.is_power_of_two() && index >= 32 && self.is_certain(stopped) {
                return Ok(None);
            }
            if index > LONGEST_SYMBOLIC {
                return Err(self.gap(Reason::TooComplex));
            }
        }
        let address = text.start.offset_by(terms, Term::long(index));
        let Some(place) = self.locate_if(guard, address, Term::long(1), Intent::Read)? else {
            return Ok(None);
        };
        let byte = self.read(place, 0, 1)?;
        match byte.is_defined() {
            true => Ok(Some(byte.term(terms, 8))),
            false => Ok(Some(self.defined_if(guard, byte, 8, "the content of a string")?)
                .filter(|_| !self.is_certain(terms.not(guard)))),
        }
    }

    /// The bytes that may come before the terminator or `most`, and how many do.
    pub fn read_string(&mut self, pointer: Value, most: Option<Term>) -> Step<(Vec<Term>, Term)> {
        let terms = self.terms;
        let within = |index: u64| most.map_or(Term::TRUE, |most| terms.ult(Term::long(index), most));
        if pointer.origin.as_object().is_none() && !self.decide(within(0))? {
            return Ok((Vec::new(), Term::long(0)));
        }
        let text = match most {
            Some(most) if !self.is_certain(terms.nonzero(most)) && pointer.origin.as_object().is_some() => {
                Text { start: pointer, endless: false }
            }
            _ => self.text(pointer)?,
        };
        let (mut bytes, mut ends, mut going) = (Vec::new(), Vec::new(), Term::TRUE);
        loop {
            let index = bytes.len() as u64;
            let stops_itself = most.is_some_and(|most| terms.bounds(most).max <= 256);
            let Some(byte) = self.text_byte(text, index, terms.and(going, within(index)), stops_itself)? else { break };
            let goes_on = terms.and(within(index), terms.nonzero(byte));
            going = terms.and(going, goes_on);
            if going == Term::FALSE {
                break;
            }
            bytes.push(byte);
            ends.push(goes_on);
        }
        let longest = Term::long(bytes.len() as u64);
        let length = ends
            .iter()
            .enumerate()
            .rev()
            .fold(longest, |longer, (index, &goes_on)| terms.ite(goes_on, longer, Term::long(index as u64)));
        Ok((bytes, length))
    }

    /// A string that has to be concrete, such as a format or a name; `what` says which, for a gap.
    pub fn concrete_string(&mut self, pointer: Value, what: &str) -> Step<Vec<u8>> {
        let (text, mut bytes) = (self.text(pointer)?, Vec::new());
        while let Some(byte) = self.text_byte(text, bytes.len() as u64, Term::TRUE, true)? {
            // A choice among a few literals is followed; a string that is itself an input is not.
            if self.terms.variable(byte).is_some() && self.bounds(byte).value().is_none() {
                return Err(self.gap(Reason::Unmodelled(format!("{what} that depends on an input"))));
            }
            match self.concretize(byte)? {
                0 => break,
                byte => bytes.push(byte as u8),
            }
        }
        Ok(bytes)
    }
}
