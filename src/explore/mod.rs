//! The engine that follows both sides of every feasible branch, a turn at a time, and the one way to run given inputs.
//!
//! Findings come out in depth-first order, whatever the search and however the turns fall.

mod concrete;
mod confirm;
mod fixing;
mod frontier;
mod observer;
mod order;
mod plan;
mod requirement;
mod seed;
mod seen;
mod shard;
mod simplify;
mod stepper;
mod timeline;
mod turn;
mod worker;

pub use concrete::{ConcreteRun, Runner};
pub use frontier::{Finding, Frontier, Loan, Piece};
pub use observer::{EndedPath, Kept, Needs, Observer, Progress};
pub use order::{Guide, Search};
pub use plan::{Brief, Plan, Shard};
pub use simplify::simplified;
pub use stepper::{Stepper, Stop, conditions_since, is_stepped_through};
pub use turn::{Explored, Opening, Turn};
pub use worker::Halt;
