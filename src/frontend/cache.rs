//! Translations kept from earlier runs, by a hash of all that they were made from, and the long inputs of
//! findings. Both can be done without, so whatever goes wrong here is a miss.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::process::variable;
use crate::watchdog;

const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 60 * 60);
const EXTENSION: &str = "translation";
const INPUTS: &str = "inputs";

pub struct Entry(PathBuf);

/// What changes when a program is replaced.
pub fn stamp(program: &Path) -> Option<(PathBuf, u64, SystemTime)> {
    let found = program.metadata().ok()?;
    Some((program.into(), found.len(), found.modified().ok()?))
}

fn directory() -> Option<PathBuf> {
    let shared = || variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    match variable("QSYM_CACHE") {
        Some(chosen) => (chosen != "off").then(|| chosen.into()),
        None => Some(shared()?.join("qsym")),
    }
}

pub fn is_on() -> bool {
    directory().is_some()
}

/// Gives the file that now holds them.
pub fn keep_inputs(json: &str) -> Option<PathBuf> {
    let directory = directory()?;
    let file = directory.join(hex::encode(&Sha256::digest(json)[..6])).with_extension(INPUTS);
    fs::create_dir_all(&directory).ok()?;
    let mut draft = tempfile::NamedTempFile::new_in(directory).ok()?;
    draft.write_all(json.as_bytes()).ok()?;
    draft.persist(&file).ok().map(|_| file)
}

impl Entry {
    /// `key` gives the text that the translation depends on.
    pub fn new(key: impl FnOnce() -> Option<String>) -> Option<Entry> {
        let (directory, translator) = (directory()?, stamp(&env::current_exe().ok()?)?);
        let hash = Sha256::new_with_prefix(format!("{translator:?}")).chain_update(key()?).finalize();
        Some(Entry(directory.join(hex::encode(hash)).with_extension(EXTENSION)))
    }

    /// The file holds a hash of the rest, a description on one line, and the IL.
    pub fn load<T: DeserializeOwned>(&self) -> Option<(T, Vec<u8>)> {
        let bytes = fs::read(&self.0).ok()?;
        let (_, rest) = bytes.split_at_checked(32).filter(|(hash, rest)| **hash == Sha256::digest(rest)[..])?;
        let (description, il) = rest.split_at(rest.iter().position(|&byte| byte == b'\n')?);
        Some((serde_json::from_slice(description).ok()?, il[1..].into()))
    }

    pub fn store(&self, description: &impl Serialize, il: &[u8]) {
        let write = || -> std::io::Result<()> {
            let (directory, rest) =
                (self.0.parent().unwrap_or(&self.0), [&serde_json::to_vec(description)?[..], b"\n", il].concat());
            fs::create_dir_all(directory)?;
            let mut draft = tempfile::NamedTempFile::new_in(directory)?;
            draft.write_all(&Sha256::digest(&rest)).and_then(|()| draft.write_all(&rest))?;
            draft.persist(&self.0)?;
            // One new entry in 64 clears out the old ones.
            let is_old = |path: &PathBuf| stamp(path).is_some_and(|(.., made)| watchdog::is_older_than(made, KEPT_FOR));
            let entries = directory
                .read_dir()?
                .take(if fastrand::u8(..64) == 0 { usize::MAX } else { 0 })
                .flatten()
                .map(|entry| entry.path());
            entries
                .filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION || extension == INPUTS))
                .filter(is_old)
                .try_for_each(fs::remove_file)
        };
        write().ok();
    }
}
