//! Proofs for loops and recursions of any length.
//!
//! [`unfold`] runs the program once, with unknown values for all that each loop changes, and writes down
//! as clauses what must hold. [`candidates`] guesses invariants, and [`houdini`] keeps those that the
//! solver shows to be inductive. A bad guess can only lose a proof, and a fault counts only once a
//! concrete run has had it.

mod any_size;
mod arrays;
mod attempt;
mod candidates;
mod clauses;
mod engine;
mod graph;
mod houdini;
mod names;
mod pair;
mod query;
mod recursion;
mod relations;
mod shape;
mod termination;
mod unfold;
mod unfolding;
mod walk;
mod witness;
mod wording;

pub use engine::{Induction, Proof};
