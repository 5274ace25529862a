//! What an earlier run saved: `.ktest` files, whether ours or KLEE's, our JSON reports, and a fuzzer's inputs.

mod files;
mod json;
mod klee;
mod ktest;
mod migrate;
mod raw;
mod report;
mod test;

pub use files::load;
#[cfg(fuzzing)]
pub use json::read_json;
#[cfg(fuzzing)]
pub use ktest::read_ktest;
pub use ktest::{Role, write_ktest};
pub use migrate::may_be_missing;
pub use raw::{fuzzer_bytes, fuzzer_witness, read_corpus};
pub use report::load_report;
#[cfg(fuzzing)]
pub use report::read_report;
pub use test::{Expected, FLAGS, GUESSES, SavedTest, TARGET};
