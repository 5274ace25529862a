//! The fixed limits at which a path ends as a gap. docs/limits.md lists them.

use std::fmt;

use crate::memory::TooComplex;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    ObjectSize,
    ObjectCount,
    InputReach,
    ChangedBytes,
    StringLength,
    Padding,
    Precision,
    Pattern,
    SymbolicString,
    TermDepth,
    SymbolicAccess(TooComplex),
}

impl Limit {
    /// The name that scripts see.
    pub fn code(self) -> &'static str {
        if self.is_of_terms() { "too-complex" } else { "too-large" }
    }

    pub fn is_of_terms(self) -> bool {
        matches!(self, Limit::SymbolicString | Limit::TermDepth | Limit::SymbolicAccess(_))
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Limit::ObjectSize => "an object would have more than 2^40 bytes; bound its size with --arg",
            Limit::ObjectCount => "the path has made 2^30 objects",
            Limit::InputReach => "an input of undeclared size would need more than 16 MiB, or more than --length allows; declare it with --arg",
            Limit::ChangedBytes => "a function with no body could change more than 16 MiB; link its file",
            Limit::StringLength => "a string has more than 16 MiB",
            Limit::Padding => "a field would be padded with more than 16 MiB, or 4,096 bytes that an input counts; bound its width with --arg",
            Limit::Precision => "a float would be printed with more than 32,768 digits",
            Limit::Pattern => "an array of more than 4 MiB would be filled with a pattern",
            Limit::SymbolicString => "a string whose end depends on inputs could have more than 16,384 bytes; declare a shorter one with --arg",
            Limit::TermDepth => "a value is the result of more than 2^20 operations on inputs; bound the loop with --unroll",
            Limit::SymbolicAccess(TooComplex::Read) => "a read at a symbolic offset could choose among more than 128 KiB; bound the index with --arg",
            Limit::SymbolicAccess(TooComplex::Writes) => "an object has had more than 2,048 writes at symbolic offsets; bound the loop with --unroll",
        })
    }
}
