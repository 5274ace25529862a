//! The condition of each path as a script for any SMT solver.

use std::path::Path;

use super::disk::{Directory, number_in};
use crate::error::Error;
use crate::explore::EndedPath;
use crate::source::{counted, printable};

pub struct Scripts {
    directory: Directory,
    written: u64,
}

impl Scripts {
    pub fn open(path: &Path) -> Result<Scripts, Error> {
        Ok(Scripts { directory: Directory::open(path, |name| number_in(name, "path", ".smt2").is_some())?, written: 0 })
    }

    pub fn add(&mut self, number: u64, path @ EndedPath { machine, .. }: &EndedPath) -> Result<(), Error> {
        let function = &machine.image.entry().name;
        let title = format!("Path {number} of `{function}`. {}", path.record().ending());
        let script = machine.terms.to_smt_script(&machine.state.path.constraints());
        self.written += 1;
        self.directory.write(&format!("path{number:06}.smt2"), &format!("; {}\n{script}", printable(&title)), ";")
    }

    /// Says what was written.
    pub fn finish(self, is_whole: bool) -> Result<String, Error> {
        let place = self.directory.finish(is_whole)?;
        Ok(format!("wrote {} to {}", counted(self.written, "SMT-LIB script"), place.display()))
    }
}
