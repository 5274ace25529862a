//! Bytes of which nothing is known, such as those of an array that a loop has written.
//!
//! Each offset term that is read gives a variable of its own. Two terms may have one value, so whoever
//! needs their elements to be equal must say so.

use std::fmt;
use std::sync::{Arc, Mutex};

use super::{ObjectId, Origin, Value};
use crate::term::{Term, TermMap, Terms};

pub struct Unknown {
    pub name: String,
    /// The size of an element: 1, 2, 4 or 8.
    pub bytes: u8,
    pub may_be_undefined: bool,
    /// For a string, the offset of its one zero.
    pub terminator: Option<Term>,
    /// For an array of pointers, the object that each points into unless it is null.
    pub target: Option<ObjectId>,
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

impl fmt::Debug for Reads {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("Reads")
    }
}

impl Reads {
    pub fn get(&self, variable: Term) -> Option<Read> {
        self.0.lock().expect("no panic under this lock").get(&variable).cloned()
    }

    pub fn variable(&self, terms: &Terms, read: Read, width: u8) -> Term {
        let marks = [if read.is_mask { "?" } else { "" }, if read.offset.is_constant() { "!" } else { "" }].concat();
        let mut name = format!("{}[{:x}]{marks}", read.array, terms.rank(read.offset));
        let mut reads = self.0.lock().expect("no panic under this lock");
        // Two offsets may have one rank.
        loop {
            let variable = terms.scalar_variable(terms.intern_name(&name), width);
            if reads.entry(variable).or_insert_with(|| read.clone()).offset == read.offset {
                return variable;
            }
            name.push('\'');
        }
    }
}

impl Unknown {
    pub fn new(name: String, bytes: u8, reads: &Reads) -> Unknown {
        Unknown { name, bytes, may_be_undefined: false, terminator: None, target: None, reads: reads.clone() }
    }

    /// The offset is a multiple of the element's size.
    pub fn element(&self, terms: &Terms, offset: Term) -> Value {
        let part =
            |is_mask| self.reads.variable(terms, Read { array: self.name.clone(), offset, is_mask }, self.bytes * 8);
        let bits = part(false);
        let value = match (self.terminator, self.target) {
            (Some(end), _) => terms
                .ite(terms.eq(offset, end), bits.like(0), terms.ite(terms.equals(bits, 0), bits.like(1), bits))
                .into(),
            (_, Some(target)) => {
                let origins = [Origin::NONE, Origin::object(target)].map(|origin| origin.to_term(terms));
                Value::from(bits).with_origin(Origin::from_term(terms.ite(
                    terms.equals(bits, 0),
                    origins[0],
                    origins[1],
                )))
            }
            (None, None) => Value::from(bits),
        };
        if self.may_be_undefined { value.with_undefined(terms, part(true)) } else { value }
    }

    pub(super) fn byte(&self, terms: &Terms, offset: Term) -> Value {
        let within = u64::from(self.bytes) - 1;
        let element = self.element(terms, terms.and(offset, Term::long(!within)));
        let bytes = Vec::from_iter((0..self.bytes).map(|index| element.byte(terms, self.bytes, index)));
        Value::pick(terms, 8, &bytes, |entries| terms.select(entries, terms.and(offset, Term::long(within))))
    }
}
