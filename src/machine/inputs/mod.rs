//! The inputs of a path: what each is, how it is made, and its value in a witness.

mod fresh;
mod input;
mod lazy;
mod solution;
mod start;
mod walk;
mod witness;

pub use input::{Input, InputId, InputKind, Pointee, REACH, numbered};
pub use witness::{ALWAYS_WRITTEN, Assignment, Bits, Witness};
