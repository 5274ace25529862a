//! What a program prints.

use crate::term::Term;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
    /// Any file in memory, whose writes are recorded only to be compared.
    File,
}

/// A piece of output. Printing never constrains an input, so a piece may stay symbolic.
#[derive(Debug, Clone, PartialEq)]
pub enum Printed {
    Bytes(Stream, Vec<u8>),
    /// The first so many of these bytes.
    Text(Stream, Vec<Term>, Term),
    /// A conversion such as `%5d` of these values.
    Formatted(Stream, String, Vec<Term>),
}
