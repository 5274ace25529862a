//! Saved tests on disk: one file of either format, or a directory of `.ktest` files.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::SavedTest;
use super::json::read_json;
use super::ktest::{is_ktest, read_ktest};
use super::migrate::migrate;
use crate::error::Error;

/// At least one test, each with a name for messages.
pub fn load(path: &Path) -> Result<Vec<(String, SavedTest)>, Error> {
    let files = match path.is_dir() {
        true => ktests_in(path).map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))?,
        false => vec![path.to_owned()],
    };
    let mut named = Vec::new();
    for file in files {
        let (bytes, name) = (crate::frontend::read(&file)?, file.display());
        let tests = if is_ktest(&bytes) { read_ktest(&bytes).map(|test| vec![test]) } else { read_json(&bytes) };
        let tests = tests.map_err(|why| Error::new(format!("cannot read a test from {name}: {why}")))?;
        let is_alone = tests.len() == 1;
        let name = |number: usize| if is_alone { name.to_string() } else { format!("test {number} of {name}") };
        named.extend((1..).map(name).zip(tests.into_iter().map(migrate)));
    }
    match named.is_empty() {
        true => Err(Error::with_help(
            format!("{} holds no test", path.display()),
            "--emit-ktest saves tests, and so does --format json without -q",
        )),
        false => Ok(named),
    }
}

fn ktests_in(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files: Vec<PathBuf> = fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "ktest"));
    files.sort();
    Ok(files)
}
