//! The command line: flags become options, and results are printed. Each command has a file.

mod arguments;
mod baseline;
mod check;
mod combine;
mod commands;
mod equiv;
mod flags;
mod handlers;
mod init;
mod list;
mod outputs;
mod passes;
mod printer;
mod project;
mod reduce;
mod replay;
mod run;
mod session;
mod signals;
mod since;
mod step;
mod streams;
mod summary;
mod survey;
mod table;
mod terminal;

pub use commands::main;
