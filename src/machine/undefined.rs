//! The use of bits that were never written.

use super::{FaultKind, InputId, Machine, OrEnd, Place, Reason};
use crate::memory::{Background, Value};
use crate::term::Term;

impl Machine<'_> {
    /// What a new object holds.
    pub fn unwritten(&self) -> Background {
        if self.settings().inputs.settles_garbage { Background::Garbage } else { Background::Undefined }
    }

    /// Puts an input in the undefined bits of a value that was just loaded, for later loads to see too.
    pub(super) fn settle(&mut self, place: Place, bytes: u8, value: Value) -> OrEnd<Value> {
        let (terms, width) = (self.terms, bytes * 8);
        let (bits, undefined) = (value.term(terms, width), value.undefined(terms, width));
        if !self.decide(terms.nonzero(undefined))? {
            return Ok(Value::from(bits).with_origin(value.origin()));
        }
        let garbage = terms.and(self.fresh("unwritten", width, false), undefined);
        let settled = terms.or(terms.and(bits, terms.not(undefined)), garbage).into();
        self.write(place, 0, bytes, settled).map(|()| settled)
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
        // Garbage that was copied may be met again, and no real run can give it two values.
        if self.settings().inputs.settles_garbage && self.given.is_some() {
            return Err(self.gap(Reason::Unmodelled("a copy of memory that was never written".into())));
        }
        // Known by its step, so that running the instruction again meets the same garbage.
        let garbage = self.single_scalar(InputId::Garbage { step: self.state.steps, pc: self.state.top().pc }, 64);
        Ok(terms.xor(bits, terms.and(undefined, terms.zext(garbage, width))))
    }
}
