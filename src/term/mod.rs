//! Bit-vector terms, hash-consed and simplified as they are built.
//!
//! A condition is a term of width 1 and a float is its bit pattern. The shape of a term depends
//! only on how it was built, never on which thread built it first.

mod arena;
mod bounds;
mod build;
mod constant;
mod demand;
mod float;
mod guarded;
mod handle;
mod infix;
mod nan;
mod op;
mod places;
mod rewrite;
mod rule;
mod smt;
mod tape;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;

pub use arena::{Arena, Support, Terms};
pub use bounds::Bounds;
pub use handle::{Term, TermMap, TermSet};
pub use op::{NameId, Op, Rounding, mask, sign_bit, signed};
pub use places::Places;
pub use tape::{Tape, TapeStep};
