//! The use of bits that were never written.

use super::Machine;
use crate::memory::{Background, Value};
use crate::outcome::{FaultKind, OrEnd};
use crate::term::Term;

impl Machine<'_> {
    /// What a new object holds.
    pub fn unwritten(&self) -> Background {
        if self.settings().checks.settles_garbage { Background::Garbage } else { Background::Undefined }
    }

    /// The bits of a value that is about to decide something, as `role` says: "a branch", say.
    #[inline]
    pub fn defined(&mut self, value: Value, width: u8, role: &str) -> OrEnd<Term> {
        match value.is_defined() {
            true => Ok(value.term(self.terms, width)),
            false => self.defined_if(Term::TRUE, value, width, role),
        }
    }

    /// As [`Machine::defined`], for a value that matters only where `guard` holds.
    pub fn defined_if(&mut self, guard: Term, value: Value, width: u8, role: &str) -> OrEnd<Term> {
        let terms = self.terms;
        let (bits, undefined) = (value.term(terms, width), value.undefined(terms, width));
        if self.decide(terms.not(terms.and(guard, terms.nonzero(undefined))))? {
            return Ok(bits);
        }
        if self.checks(FaultKind::Uninitialized) {
            return Err(self
                .fault(FaultKind::Uninitialized, format!("{role} depends on an uninitialized value"))
                .into());
        }
        let garbage = (self.hooks.garbage)(self)?;
        Ok(terms.xor(bits, terms.and(undefined, terms.zext(garbage, width))))
    }
}
