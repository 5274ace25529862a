//! What every C compiler is given: the user's flags, and the headers of a harness.

use std::fs;
use std::path::PathBuf;

pub const HEADER: &str = include_str!("include/qsym.h");
const KLEE_HEADER: &str = include_str!("include/klee/klee.h");

#[derive(Debug, Clone, Default)]
pub struct CompilerFlags {
    pub includes: Vec<PathBuf>,
    pub defines: Vec<String>,
}

impl CompilerFlags {
    /// As they would be typed.
    pub fn words(&self) -> Vec<String> {
        let includes = self.includes.iter().map(|directory| format!("-I{}", directory.display()));
        includes.chain(self.defines.iter().map(|definition| format!("-D{definition}"))).collect()
    }
}

pub fn write_headers() -> std::io::Result<tempfile::TempDir> {
    let directory = tempfile::tempdir()?;
    fs::write(directory.path().join("qsym.h"), HEADER)?;
    fs::create_dir(directory.path().join("klee"))?;
    fs::write(directory.path().join("klee/klee.h"), KLEE_HEADER)?;
    Ok(directory)
}
