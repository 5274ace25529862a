//! Tests that an earlier run saved: `.ktest` files, whether ours or KLEE's, and our JSON reports.

mod json;
mod ktest;

pub use json::read_json;
pub use ktest::{read_ktest, write_ktest};

use crate::machine::{Bits, FaultKind, Witness};
use crate::record::Outcome;

/// The inputs of one run, and what else its file says about it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SavedTest {
    pub inputs: Witness,
    /// The `--arg`s of the run that saved it, without which a buffer would have no size.
    pub declarations: Vec<String>,
    pub function: Option<String>,
    pub expected: Option<Expected>,
}

/// How the run ended when it was saved.
#[derive(Debug, Clone, PartialEq)]
pub struct Expected {
    pub outcome: Outcome,
    pub result: Option<Bits>,
    pub fault: Option<FaultKind>,
}

/// The tests in a file of either format.
pub fn read_tests(bytes: &[u8]) -> Result<Vec<SavedTest>, String> {
    match ktest::is_ktest(bytes) {
        true => read_ktest(bytes).map(|test| vec![test]),
        false => read_json(bytes),
    }
}
