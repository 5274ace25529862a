//! Runs every path of a function on several threads, within budgets, to a verdict.
//!
//! Findings reach the caller in depth-first order, whatever the search and the number of threads.
//! Whatever is not explored leaves a gap.

mod collector;
mod concrete;
mod confirm;
mod observer;
mod order;
mod plan;
mod pool;
mod room;
mod seed;
mod shard;
mod timeline;
mod watchdog;
mod worker;

pub use collector::{explore, show};
pub use concrete::{ConcreteRun, Runner};
pub use observer::{EndedPath, Kept, Needs, Observer, Progress};
pub use order::{Guide, Search};
pub use plan::{Explored, Findings, Interlude, Plan, Shard};
pub use room::{safe_bytes, safe_threads, share_one_heap_if_capped};
pub use watchdog::Watchdog;
