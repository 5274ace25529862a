//! The input of each fault of a fuzzer's entry, in a file that libFuzzer and AFL++ replay.

use std::path::{Path, PathBuf};

use super::disk;
use crate::error::Error;
use crate::harness::FUZZER_ENTRY;
use crate::load::find_function;
use crate::program::Program;
use crate::record::Fault;
use crate::saved::fuzzer_bytes;

pub struct Crashes {
    directory: PathBuf,
    entry: u32,
    pub lines: Vec<String>,
}

impl Crashes {
    pub fn open(directory: &Path, program: &Program) -> Result<Crashes, Error> {
        let missing = || {
            Error::with_help(
                format!("--emit-inputs needs `{FUZZER_ENTRY}`"),
                "--emit-tests saves the inputs of any function",
            )
        };
        let entry = find_function(program, 0, FUZZER_ENTRY).map_err(|_| missing())?;
        disk::open_directory(directory)?;
        Ok(Crashes { directory: directory.to_owned(), entry, lines: Vec::new() })
    }

    pub fn add(&mut self, program: &Program, fault: &Fault) -> Result<(), Error> {
        if fault.entry == FUZZER_ENTRY {
            let bytes = fuzzer_bytes(&program.function(self.entry).ir, &fault.inputs);
            let (path, _) = disk::create_by_content(&self.directory, "crash-", &bytes)?;
            let (kind, place) = (&fault.kind, fault.location.place());
            self.lines.push(format!("wrote the input of the `{kind}` at {place} to {}", path.display()));
        }
        Ok(())
    }
}
