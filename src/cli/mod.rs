//! The command line: flags become options, and results are printed. Each command has a file.

mod arguments;
mod check;
mod combine;
mod commands;
mod equiv;
mod flags;
mod interrupt;
mod list;
mod outputs;
mod printer;
mod replay;
mod run;
mod summary;
mod terminal;

pub use commands::main;
