//! Unfolds a program whose inputs have any size, and whose heap has any shape, into a finite graph.
//!
//! The program is cut at the heads of loops, between the calls of a sequence, and where a callee gets a contract. At a cut,
//! [`survey`] finds the pointers, [`folding`] hides the long runs of a linked structure, and [`picture`] parts what is left
//! into an outline and numbers. States with one outline share a node, whose [`template`] has a variable for each
//! number on which they differ. The interpreter runs each template on to the next cuts.
//!
//! A term on which all arrivals agree stays in the template. Whichever node made it then lies on every way there, so
//! that node's invariant may be used too.

mod building;
mod callees;
mod contract;
mod folding;
mod grammar;
mod guesses;
mod kinship;
mod measures;
mod picture;
mod restoring;
mod stretch;
mod survey;
mod system;
mod template;
mod withheld;

pub use building::Graph;
pub use guesses::guess;
pub use system::Traits;
