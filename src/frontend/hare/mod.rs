//! Hare goes through harec, with all the modules that it imports. Each module is a file of IL.

mod describe;
mod harec;
mod modules;
mod source;
mod symbols;
mod tokens;
mod translate;
mod types;
mod variables;

pub use modules::STAND_IN;
pub use translate::{STREAMS, is_hare, translate};
