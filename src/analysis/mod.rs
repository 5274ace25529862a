//! The questions that can be asked of a program. Each one that explores goes through [`driver`].

mod binding;
mod budget;
mod deep;
mod driver;
mod equivalence;
mod fuzzer;
mod lengths;
mod options;
mod overlaps;
mod passes;
mod proof;

mod reach;
mod relay;
mod replay;
mod routes;
mod run;
mod sequences;
mod stage;
mod summary;
mod table;

pub use budget::{Entry, check_each};
pub use driver::check;
pub use equivalence::{Pair, compare, shared_functions};
pub use options::{LONGEST_INPUT, Options, UnknownCalls};
pub use passes::{Doubt, validate_passes};

pub use replay::{Replayed, replay};
pub use run::run;
pub use summary::{Row, Stop, Summary, TruthTable, Write, summarize};
pub use table::compare_each;
