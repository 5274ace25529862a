//! The questions that can be asked of a program. Each one that explores goes through [`driver`].

mod binding;
mod driver;
mod equivalence;
mod lengths;
mod options;
mod reach;
mod replay;
mod routes;
mod run;
mod summary;
mod table;

pub use driver::check;
pub use equivalence::{Pair, compare, shared_functions};
pub use options::{LONGEST_INPUT, Options, UnknownCalls};
pub use replay::{Replayed, replay};
pub use run::run;
pub use summary::{Row, Stop, Summary, TruthTable, Write, summarize};
pub use table::{check_each, compare_each};
