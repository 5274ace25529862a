//! The questions that can be asked of a program. Each one that explores goes through [`driver`].

mod binding;
mod budget;
mod driver;
mod equivalence;
mod generated;
mod given;
mod options;
mod passes;
mod reach;
mod replay;
mod routes;
mod run;
mod stepping;
mod summary;
mod table;

pub use driver::check;
pub use equivalence::{Pair, compare, shared_functions};
pub use generated::{Reduced, Sample, validate_generated};
pub use given::GivenFiles;
pub use options::{LONGEST_INPUT, Options, UnknownCalls};
pub use passes::{Doubt, Validated, validate_file};
pub use replay::{Replayed, replay};
pub use run::{Tracing, run};
pub use stepping::Stage;
pub use summary::{Row, Stop, Summary, TruthTable, Write, summarize};
pub use table::{Entry, check_each, compare_each, is_in_shard};
