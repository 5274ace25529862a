//! The flags of a C build, read as gcc reads them. No word that a user wrote reaches a compiler unless
//! `table` lists it, so none can make the compiler write a file or load a plugin.

mod command;
mod dialect;
mod flag;
mod table;
mod target;
mod words;

pub use command::{VARIABLES, read_command, read_variable};
pub use dialect::{Dialect, Overflow};
pub use flag::Flag;
pub use table::Effect;
pub use target::named_target;
pub use words::{read_flags, rebase_flags};
