//! A whole function as expressions over its inputs: its paths are explored, then joined.

mod case;
mod cells;
mod collect;
mod join;
mod table;
mod tree;

pub use collect::summarize;
pub use join::{Stop, Summary, Write};
pub use table::{Row, TruthTable};
