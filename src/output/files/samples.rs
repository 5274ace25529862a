//! Inputs that together reach all the code that a run reached, for a fuzzer or a later run to start from.

use std::path::{Path, PathBuf};

use super::corpus::Corpus;
use super::disk;
use crate::error::Error;
use crate::explore::Runner;
use crate::harness::FUZZER_ENTRY;
use crate::outcome::{Ending, Witness};
use crate::saved::fuzzer_bytes;
use crate::solver::Model;
use crate::source::counted;

const LONGEST_RUN: u64 = 1 << 24;

pub struct Samples {
    directory: PathBuf,
    tests: Corpus,
    /// How many are new, once a fuzzer's entry has had one.
    raw_files: Option<u64>,
}

impl Samples {
    pub fn open(directory: &Path, options: Vec<String>) -> Result<Samples, Error> {
        Ok(Samples { directory: directory.to_owned(), tests: Corpus::open(directory, options)?, raw_files: None })
    }

    pub fn add(&mut self, runner: &Runner, inputs: &Witness) -> Result<(), Error> {
        let entry = runner.executable.image.entry();
        if &*entry.name == FUZZER_ENTRY {
            let (_, is_new) = disk::create_by_content(&self.directory, "", &fuzzer_bytes(entry, inputs))?;
            *self.raw_files.get_or_insert(0) += u64::from(is_new);
            return Ok(());
        }
        // The path had not ended, and a test needs all the inputs that it goes on to read.
        let run = runner.run_for(inputs, LONGEST_RUN);
        match run.ending {
            Ending::Excluded => Ok(()),
            _ => self.tests.add(&run.machine, &Model::default()),
        }
    }

    /// Says what was written.
    pub fn finish(self) -> String {
        match self.raw_files {
            Some(count) => format!("wrote {} to {}", counted(count, "input"), self.directory.display()),
            None => self.tests.finish(),
        }
    }
}
