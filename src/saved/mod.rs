//! Tests that an earlier run saved: `.ktest` files, whether ours or KLEE's, our JSON reports, and a fuzzer's inputs.

mod files;
mod json;
mod klee;
mod ktest;
mod raw;
mod test;

pub use files::load;
#[cfg(fuzzing)]
pub use json::read_json;
#[cfg(fuzzing)]
pub use ktest::read_ktest;
pub use ktest::{Role, write_ktest};
pub use raw::{fuzzer_bytes, fuzzer_witness, read_corpus};
pub use test::{Expected, FLAGS, GUESSES, SavedTest};
