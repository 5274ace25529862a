//! Unit tests in C or Hare for the paths that end well, and a reproducer for each fault.

mod callbacks;
mod calls;
mod case;
mod cells;
mod declarations;
mod hare;
mod harness;
mod literal;
mod members;
mod objects;
mod prototype;
mod selection;
mod source;
mod values;
mod world;

pub use selection::{Selection, Suite};
