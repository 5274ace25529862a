//! A symbolic executor for the QBE intermediate language.

mod cli;
mod error;
mod explore;
mod interp;
mod ir;
mod libc;
mod list;
mod load;
mod machine;
mod memory;
mod program;
mod query;
mod record;
mod report;
mod solver;
mod source;
mod syntax;
mod term;

#[doc(hidden)]
pub use cli::main;
