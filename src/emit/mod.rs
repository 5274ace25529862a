//! Files made from paths: unit tests in C, `.ktest` files, SMT-LIB scripts, coverage and graphs.

mod corpus;
mod dot;
pub mod files;
mod graph;
mod lcov;
mod scripts;
mod suite;
mod tree;

pub use corpus::Corpus;
pub use graph::graph;
pub use lcov::lcov;
pub use scripts::Scripts;
pub use suite::{Selection, Suite, plain_byte};
pub use tree::Tree;

use crate::machine::{Ending, Machine};
use crate::record::{Path, Recorder};
use crate::solver::Model;

/// A path that has ended, whose state is the machine's.
pub struct Finding<'a, 'm> {
    /// Its place in the listing, from 1.
    pub number: u64,
    pub machine: &'a mut Machine<'m>,
    pub ending: &'a Ending,
    pub model: &'a Model,
    pub recorder: &'a Recorder,
}

impl Finding<'_, '_> {
    fn path(&self) -> Path {
        self.recorder.record(self.machine, self.ending, self.model)
    }
}
