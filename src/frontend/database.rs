//! `compile_commands.json`, as CMake, Meson and bear write it.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;

use super::flags::{Flag, read_command};
use super::translation::read;
use crate::error::Error;

/// A file to translate.
pub struct Unit {
    pub path: PathBuf,
    /// Each entry that a database has for it.
    pub builds: Vec<Build>,
}

/// One command that compiles a file. Its words are read only if that file is wanted.
pub struct Build {
    pub directory: PathBuf,
    /// As the entry names it.
    file: PathBuf,
    words: Vec<String>,
    database: PathBuf,
}

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Build {
    pub fn flags(&self) -> Result<Vec<Flag>, Error> {
        read_command(&self.words, &self.directory, &self.file)
    }

    /// Says where an error in its flags comes from.
    pub fn blame(&self, error: Error) -> Error {
        error.followed_by(Error::new(format!("{} builds {} so", self.database.display(), self.file.display())))
    }

    /// A folder's links are followed. A file's is not, since its headers are looked for beside the link.
    fn path(&self) -> PathBuf {
        let path = self.directory.join(&self.file);
        let resolved = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        resolved().unwrap_or(path)
    }

    fn compiles_c(&self) -> bool {
        // bear also records the second stage that clang starts for itself.
        if self.words.get(1).is_some_and(|word| word == "-cc1") {
            return false;
        }
        let names_language = self.words.iter().any(|word| word.starts_with("-x") || word.starts_with("--language"));
        let flags = if names_language { self.flags().unwrap_or_default() } else { Vec::new() };
        match flags.iter().rfind(|flag| flag.name == "-x").map(Flag::value) {
            Some("c") => true,
            Some("c-header" | "assembler" | "assembler-with-cpp") => false,
            _ => self.file.extension().is_some_and(|extension| extension == "c" || extension == "i"),
        }
    }
}

/// The units that the files stand for. A C file that a database has is compiled as it says, and then
/// only such files are taken from it.
pub fn units(paths: &[PathBuf]) -> Result<Vec<Unit>, Error> {
    let is_database = |path: &&PathBuf| path.extension().is_some_and(|extension| extension == "json");
    let (databases, others): (Vec<&PathBuf>, Vec<&PathBuf>) = paths.iter().partition(is_database);
    let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut listed = IndexMap::<PathBuf, Unit>::new();
    for database in databases {
        for build in read_builds(database)? {
            let path = build.path();
            listed.entry(identity(&path)).or_insert(Unit { path, builds: Vec::new() }).builds.push(build);
        }
    }
    let count = listed.len();
    let mut named = Vec::new();
    for path in others {
        let builds = listed.shift_remove(&identity(path)).map(|unit| unit.builds).unwrap_or_default();
        named.push(Unit { path: path.clone(), builds });
    }
    Ok(if listed.len() == count { listed.into_values().chain(named).collect() } else { named })
}

fn read_builds(path: &Path) -> Result<Vec<Build>, Error> {
    let refuse = |why: String| Error::new(format!("{} is not a compilation database: {why}", path.display()));
    let bytes = read(path)?;
    crate::source::refuse_utf16(&path.to_string_lossy(), &bytes).map_err(Error::new)?;
    let text = String::from_utf8_lossy(&bytes);
    let entries: Vec<Entry> =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| refuse(error.to_string()))?;
    let mut builds = Vec::new();
    for Entry { directory, file, arguments, command } in entries {
        let words = arguments.or_else(|| shlex::split(&command?)).unwrap_or_default();
        let build = Build { directory: path.with_file_name("").join(directory), file, words, database: path.into() };
        if build.compiles_c() {
            if build.words.is_empty() {
                return Err(refuse(format!("{} has no command that can be read", build.file.display())));
            }
            builds.push(build);
        }
    }
    if builds.is_empty() { Err(Error::new(format!("{} names no C file", path.display()))) } else { Ok(builds) }
}
