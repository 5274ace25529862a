//! Tests that an earlier run saved: `.ktest` files, whether ours or KLEE's, and our JSON reports.

mod files;
mod json;
mod klee;
mod ktest;
mod test;

pub use files::load;
#[cfg(fuzzing)]
pub use json::read_json;
#[cfg(fuzzing)]
pub use ktest::read_ktest;
pub use ktest::write_ktest;
pub use test::{Expected, FLAGS, SavedTest};
