//! Files made from paths: unit tests in C, `.ktest` files, SMT-LIB scripts, coverage and graphs.

mod artifacts;
mod corpus;
mod crashes;
mod disk;
mod dot;
mod graph;
mod lcov;
mod picture;
mod samples;
mod scripts;
mod suite;
mod tree;

pub use artifacts::{Artifacts, Destinations};
pub use disk::{check_replaceable, create, parent, replace};
pub use suite::Selection;
