//! Bytes of which nothing is known, such as those of an array that a loop has written.
//!
//! Each offset term that is read gives a variable of its own. Two terms may have one value, so whoever
//! needs their elements to be equal must say so.

use std::sync::{Arc, Mutex};

use super::Value;
use crate::term::{Term, TermMap, Terms};

pub struct Unknown {
    pub name: String,
    /// The size of an element: 1, 2, 4 or 8.
    pub bytes: u8,
    pub may_be_undefined: bool,
    pub reads: Reads,
}

/// What each variable that a read made stands for.
#[derive(Clone, Default)]
pub struct Reads(Arc<Mutex<TermMap<Read>>>);

#[derive(Clone)]
pub struct Read {
    /// The array's name.
    pub array: String,
    pub offset: Term,
    /// Whether the variable is the mask of the element's undefined bits.
    pub is_mask: bool,
}

impl Reads {
    pub fn get(&self, variable: Term) -> Option<Read> {
        self.0.lock().expect("no panic under this lock").get(&variable).cloned()
    }

    pub fn variable(&self, terms: &Terms, read: Read, width: u8) -> Term {
        let name = format!("{}[{:x}]{}", read.array, read.offset.raw(), if read.is_mask { "?" } else { "" });
        let name = if read.offset.is_constant() { name + "!" } else { name };
        let variable = terms.scalar_variable(terms.intern_name(&name), width);
        self.0.lock().expect("no panic under this lock").insert(variable, read);
        variable
    }
}

impl Unknown {
    /// The offset is a multiple of the element's size.
    pub fn element(&self, terms: &Terms, offset: Term) -> Value {
        let part =
            |is_mask| self.reads.variable(terms, Read { array: self.name.clone(), offset, is_mask }, self.bytes * 8);
        let value = Value::from(part(false));
        if self.may_be_undefined { value.with_undefined(terms, part(true)) } else { value }
    }

    pub(super) fn byte(&self, terms: &Terms, offset: Term) -> Value {
        let within = u64::from(self.bytes) - 1;
        let element = self.element(terms, terms.and(offset, Term::long(!within)));
        let bytes = Vec::from_iter((0..self.bytes).map(|index| element.byte(terms, self.bytes, index)));
        Value::pick(terms, 8, &bytes, |entries| terms.select(entries, terms.and(offset, Term::long(within))))
    }
}
