//! The engine that runs mutated inputs concretely, guided by coverage. It adds faults and coverage, and never a proof.
//!
//! A mutant is a witness like any other, so it reaches the program through the code that makes inputs for exploring.

mod corpus;
mod doubt;
mod edits;
mod fuzzer;
mod genome;
mod stretching;
mod turn;

pub use fuzzer::Fuzzer;
pub use turn::{Harvest, Turn};
