//! An access before it is checked, and the place that it has afterwards.

use crate::memory::{ObjectId, Offsets};
use crate::source::counted;
use crate::term::Term;

/// An access that has yet to be checked against the end of its object.
#[derive(Clone, Copy)]
pub struct Access {
    pub object: ObjectId,
    /// The access happens only where this holds.
    pub guard: Term,
    pub offset: Term,
    pub length: Term,
    pub intent: Intent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Read,
    Write,
}

/// Where an access was found to be allowed.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub object: ObjectId,
    pub offsets: Offsets,
    /// A bound on the length that was checked.
    pub most: u64,
}

impl Intent {
    pub fn describe(self, length: Term) -> String {
        let verb = if self == Intent::Read { "read" } else { "write" };
        match length.value() {
            Some(length) => format!("{verb} of {}", counted(length, "byte")),
            None => verb.into(),
        }
    }
}
