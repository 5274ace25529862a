//! The inputs of a path: what each is, how it is made, and its value in a witness.

mod bound;
mod callback;
mod conventions;
mod fresh;
mod input;
mod lazy;
mod placement;
mod promise;
mod slices;
mod solution;
mod start;
mod types;
mod walk;
mod witness;

pub use input::{Bound, FIRST_CHOICE, Input, InputId, InputKind, Pointee, Promise, REACH, numbered};
pub use witness::{ALWAYS_WRITTEN, Assignment, Bits, Witness};
