//! Decides which engine runs next, on which entry and at which bound.
//!
//! Work is done in turns. A turn is given all that it needs when it is planned, and its results are handed in at a
//! place in the order that is fixed then too. So a run does the same however many threads take its turns, and however
//! fast they are.

mod audience;
mod course;
mod crew;
mod deepening;
mod job;
mod policy;
mod question;
mod remedy;
mod row;
mod scheduler;
mod search;
mod tally;

pub use question::{Budget, Question};
pub use scheduler::answer;
