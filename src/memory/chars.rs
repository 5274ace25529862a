//! Bytes outside any object, whose count may depend on inputs.

use super::{Background, Content};
use crate::term::{Term, Terms};

/// The first `length` of these bytes. The others mean nothing. In wide text each is a whole character.
#[derive(Debug, Clone, PartialEq)]
pub struct Chars {
    pub bytes: Vec<Term>,
    pub length: Term,
}

impl Chars {
    pub fn new(bytes: Vec<Term>) -> Chars {
        Chars { length: Term::long(bytes.len() as u64), bytes }
    }

    pub fn has(&self, terms: &Terms, index: usize) -> Term {
        terms.ult(Term::long(index as u64), self.length)
    }

    pub fn concrete(&self) -> Option<Vec<u8>> {
        self.bytes.iter().take(self.length.value()? as usize).map(|byte| Some(byte.value()? as u8)).collect()
    }

    /// The bytes, and zeros after them.
    pub fn content(&self, terms: &Terms) -> Content {
        let mut content = Content::from(Background::Zero);
        for (index, &byte) in self.bytes.iter().enumerate() {
            let size = byte.width() / 8;
            content.store(
                terms,
                index as u64 * u64::from(size),
                size,
                terms.ite(self.has(terms, index), byte, byte.like(0)).into(),
            );
        }
        content
    }
}
