//! What a run finds, as plain data. These types are also the JSON format, so fields are only added.

mod baseline;
mod bits;
mod changed;
mod combination;
mod coverage;
mod described;
mod fault;
mod fingerprint;
mod happenings;
pub mod hare;
mod location;
mod notation;
mod objects;
mod path;
mod readable;
mod report;
mod stats;
mod story;
mod threads;
mod typed;
mod variables;

pub use baseline::{Baseline, is_deleted, is_linked};
pub use bits::literal;
pub use combination::{Combination, SavedReport};
pub use coverage::{FunctionCoverage, Spot, Tally};
pub use described::describe;
pub use fault::{Fault, Turn};
pub use location::{Gap, Location};
pub use notation::Notation;
pub use objects::Object;
pub use path::{Outcome, Path, Recorder};
pub use readable::{readable, readable_inputs};
pub use report::{FORMAT_VERSION, Invariant, Report, ShardStamp, Verdict};
pub use stats::{Cost, FuzzingCost, Stats};
pub use threads::{Step, Thread};
pub use variables::Variables;
