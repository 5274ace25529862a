//! Simplification of a node about to be built.
//!
//! A rule looks a fixed distance into its operands, or descends only into shallow terms, so
//! rewriting never recurses with the depth of a term.

mod arithmetic;
mod bitwise;
mod choice;
mod comparison;
mod conversion;
mod interval;
mod pattern;
mod simplify;
mod width;
