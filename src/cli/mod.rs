//! The command line: flags become options, and results are printed. Each command has a file.

mod arguments;
mod check;
mod combine;
mod commands;
mod equiv;
mod flags;
mod init;
mod interrupt;
mod list;
mod outputs;
mod passes;
mod printer;
mod project;
mod replay;
mod run;
mod summary;
mod terminal;

pub use commands::main;
