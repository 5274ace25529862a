//! The condition of each path as a script for any SMT solver.

use std::path::Path;

use super::Finding;
use super::files::{Directory, number_in};
use crate::error::Error;
use crate::report::{self, counted};
use crate::source::printable;

pub struct Scripts {
    directory: Directory,
    written: u64,
}

impl Scripts {
    pub fn open(path: &Path) -> Result<Scripts, Error> {
        Ok(Scripts { directory: Directory::open(path, |name| number_in(name, "path", ".smt2").is_some())?, written: 0 })
    }

    pub fn add(&mut self, finding @ Finding { number, machine, .. }: &Finding) -> Result<(), Error> {
        let function = &machine.image.program.function(machine.settings().entry).ir.name;
        let title = format!("Path {number} of `{function}`. {}", report::ending(&finding.path()).0);
        let script = machine.terms.to_smt_script(&machine.state.path.constraints());
        self.written += 1;
        self.directory.write(&format!("path{number:06}.smt2"), &format!("; {}\n{script}", printable(&title)), ";")
    }

    /// Says what was written.
    pub fn finish(self) -> Result<String, Error> {
        self.directory.remove_stale()?;
        Ok(format!("wrote {} to {}", counted(self.written, "SMT-LIB script"), self.directory.path.display()))
    }
}
