//! Runs the driver, and keeps of each path what the join needs.

use std::sync::Arc;

use super::case::Case;
use super::join::{Summary, join};
use crate::analysis::driver::check;
use crate::analysis::options::Options;
use crate::error::Error;
use crate::explore::{EndedPath, Kept, Needs, Observer, Progress};
use crate::interp::Executable;
use crate::program::Program;

/// Every path is kept until the end, and an expression of more would be of no use.
const MAX_PATHS: u64 = 20_000;

struct Cases<F> {
    executable: Option<Arc<Executable>>,
    cases: Vec<Case>,
    has_fixed_inputs: bool,
    progress: F,
}

impl<F: FnMut(Progress)> Observer for Cases<F> {
    fn needs(&self) -> Needs {
        Needs { kept: Kept::All, ..Needs::default() }
    }

    fn begin(&mut self, executable: &Arc<Executable>) {
        self.executable = Some(executable.clone());
    }

    fn path(&mut self, path: &mut EndedPath) {
        // The path to a fault at another length lies outside the inputs that are summarised.
        if self.has_fixed_inputs || path.machine.given().is_none() {
            self.cases.extend(Case::new(path.machine, path.ending));
        }
    }

    fn progress(&mut self, progress: Progress) {
        (self.progress)(progress);
    }
}

pub fn summarize(
    program: &Arc<Program>,
    entry: u32,
    options: &Options,
    progress: impl FnMut(Progress),
) -> Result<Summary, Error> {
    let options = Options {
        max_paths: options.max_paths.or(Some(MAX_PATHS)),
        no_guesses: true,
        wants_paths: true,
        is_listing: true,
        is_summary: true,
        ..options.clone()
    };
    let mut found = Cases { executable: None, cases: Vec::new(), has_fixed_inputs: options.inputs.is_some(), progress };
    let report = check(program, entry, &options, &mut found)?;
    Ok(join(&found.executable.expect("the run has begun").image, &found.cases, report))
}
