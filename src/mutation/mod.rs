//! A search for deep faults by concrete runs on mutated inputs, which coverage guides.
//!
//! It is seeded and counts steps. It adds faults and coverage, and never a proof.

mod campaign;
mod corpus;
mod edits;

pub use campaign::Campaign;
