//! The questions that can be asked of a program. Each one that explores goes through [`driver`].

mod binding;
mod budget;
mod driver;
mod equivalence;
mod given;
mod options;
mod passes;

mod reach;
mod replay;
mod routes;
mod run;
mod summary;
mod table;

pub use driver::check;
pub use equivalence::{Pair, compare, shared_functions};
pub use options::{LONGEST_INPUT, Options, UnknownCalls};
pub use passes::{Doubt, validate_passes};

pub use given::GivenFiles;
pub use replay::{Replayed, replay};
pub use run::run;
pub use summary::{Row, Stop, Summary, TruthTable, Write, summarize};
pub use table::{Entry, check_each, compare_each, is_in_shard};
