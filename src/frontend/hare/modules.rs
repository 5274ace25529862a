//! Finds a module's files and its imports, as hare-module(5) says.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::source::Source;
use crate::error::Error;
use crate::frontend::translation::read;
use crate::source::description::Role;

/// A module with no name is compiled under this one, so that its types can be asked about.
pub const UNNAMED: &str = "qsym_root";
pub const STAND_IN: &str = "qsym_streams";
const DEEPEST_IMPORT: usize = 256;
const DEEPEST_FOLDER: usize = 16;

pub struct Module {
    pub name: String,
    pub role: Role,
    pub sources: Vec<Source>,
    pub imports: BTreeSet<String>,
}

pub struct Finder {
    /// The working directory comes first.
    pub roots: Vec<PathBuf>,
    pub tags: BTreeSet<String>,
    /// Whether the root's tests are wanted.
    pub tests: bool,
}

/// Each tag of `+a-b`, with whether it is wanted.
pub fn tag_list(text: &str) -> Vec<(bool, &str)> {
    let starts = text.match_indices(['+', '-']);
    starts.map(|(at, sign)| (sign == "+", text[at + 1..].split(['+', '-']).next().unwrap_or_default())).collect()
}

pub fn is_module_name(name: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|first: char| !first.is_ascii_digit())
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    name.split("::").all(is_word)
}

impl Module {
    pub fn new(name: &str, role: Role, sources: Vec<Source>) -> Module {
        Module { name: name.into(), role, imports: sources.iter().flat_map(Source::imports).collect(), sources }
    }

    pub fn of_text(name: &str, role: Role, text: &str) -> Module {
        Module::new(name, role, vec![Source { name: format!("<{name}>"), text: text.into() }])
    }
}

/// harec itself takes neither a byte order mark nor CR.
fn load(path: &Path) -> Result<Source, Error> {
    let name = path.strip_prefix(".").unwrap_or(path).display().to_string();
    let text = String::from_utf8(read(path)?).map_err(|_| Error::new(format!("{name} is not UTF-8")))?;
    Ok(Source { name, text: text.trim_start_matches('\u{feff}').replace("\r\n", "\n") })
}

impl Finder {
    /// The module's folder, and whether that is in the user's project.
    pub fn locate(&self, name: &str) -> Option<(PathBuf, Role)> {
        let is_module = |folder: &Path| {
            folder.join("README").is_file() || self.files(folder, true).is_ok_and(|files| !files.is_empty())
        };
        let folders = self.roots.iter().map(|root| root.join(name.replace("::", "/")));
        let (position, folder) = folders.enumerate().find(|(_, folder)| is_module(folder))?;
        Some((folder, if position == 0 { Role::Imported } else { Role::Library }))
    }

    /// Of the files with one name, the one with most tags counts.
    fn files(&self, folder: &Path, is_root: bool) -> Result<Vec<PathBuf>, Error> {
        let is_set = |tag: &str| self.tags.contains(tag) || tag == "test" && self.tests && is_root;
        let (mut pending, mut found) =
            (vec![(folder.to_owned(), 0, 0)], BTreeMap::<String, Vec<(usize, PathBuf)>>::new());
        while let Some((folder, inherited, depth)) = pending.pop() {
            let entries =
                folder.read_dir().map_err(|error| Error::new(format!("cannot read {}: {error}", folder.display())))?;
            for path in entries.flatten().map(|entry| entry.path()) {
                let whole = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                let stem = whole.strip_suffix(".ha").filter(|_| path.is_file() && !whole.starts_with('.'));
                let (tags, name) = (
                    tag_list(stem.unwrap_or(&whole)),
                    stem.unwrap_or(&whole).split(['+', '-']).next().unwrap_or_default(),
                );
                match stem {
                    _ if !tags.iter().all(|&(is_wanted, tag)| is_set(tag) == is_wanted) => {}
                    // Files that are named by tags alone do not stand for each other.
                    Some(stem) => found
                        .entry(if name.is_empty() { stem } else { name }.into())
                        .or_default()
                        .push((inherited + tags.len(), path)),
                    None if name.is_empty() && path.is_dir() && depth < DEEPEST_FOLDER => {
                        pending.push((path, inherited + tags.len(), depth + 1))
                    }
                    None => {}
                }
            }
        }
        let best = |mut rivals: Vec<(usize, PathBuf)>| {
            rivals.sort();
            match &rivals[..] {
                [.., (count, first), (most, second)] if count == most => {
                    Err(Error::new(format!("{} and {} both fit the build tags", first.display(), second.display())))
                }
                _ => Ok(rivals.swap_remove(rivals.len() - 1).1),
            }
        };
        found.into_values().map(best).collect()
    }

    fn sources(&self, folder: &Path, is_root: bool) -> Result<Vec<Source>, Error> {
        self.files(folder, is_root)?.iter().map(|file| load(file)).collect()
    }

    /// From some files, a folder, or a name. A folder has the name that would import it, unless it is a program.
    pub fn root(&self, paths: &[&Path]) -> Result<Module, Error> {
        let folder = match paths {
            [folder] if folder.is_dir() => folder.to_path_buf(),
            [name]
                if let Some((folder, _)) =
                    name.to_str().filter(|name| is_module_name(name)).and_then(|name| self.locate(name)) =>
            {
                folder
            }
            _ if paths.iter().all(|path| path.extension().is_some_and(|own| own == "ha")) => {
                return Ok(Module::new(
                    UNNAMED,
                    Role::Root,
                    paths.iter().map(|path| load(path)).collect::<Result<_, _>>()?,
                ));
            }
            [name] => return Err(self.missing(&name.to_string_lossy(), "")),
            _ => {
                return Err(Error::with_help(
                    "only one module of Hare can be named",
                    "qsym finds those that it imports",
                ));
            }
        };
        let (sources, whole) = (self.sources(&folder, true)?, folder.canonicalize().unwrap_or(folder.clone()));
        if sources.is_empty() {
            return Err(Error::new(format!(
                "{} is a folder, and has no .ha file that fits the build tags",
                folder.display()
            )));
        }
        let names = self
            .roots
            .iter()
            .filter_map(|root| Some(whole.strip_prefix(root.canonicalize().ok()?).ok()?.to_str()?.replace('/', "::")));
        let is_its = |name: &String| {
            is_module_name(name)
                && self.locate(name).is_some_and(|(found, _)| found.canonicalize().is_ok_and(|own| own == whole))
        };
        let name = names.filter(is_its).min_by_key(String::len).filter(|_| !sources.iter().any(Source::has_main));
        Ok(Module::new(name.as_deref().unwrap_or(UNNAMED), Role::Root, sources))
    }

    fn missing(&self, name: &str, importer: &str) -> Error {
        let places = Vec::from_iter(self.roots.iter().map(|root| root.display().to_string())).join(", ");
        Error::with_help(
            format!("found no module `{name}`{importer}"),
            format!("qsym looked in {places}; HAREPATH names other folders"),
        )
    }

    /// Adds what the module imports, and then the module. `importers` are those that wait for it.
    pub fn gather(&self, module: Module, importers: &mut Vec<String>, all: &mut Vec<Module>) -> Result<(), Error> {
        importers.push(module.name.clone());
        for name in &module.imports {
            let importer =
                module.sources.iter().find(|source| source.imports().contains(name)).map_or("", |source| &source.name);
            if importers.contains(name) || importers.len() > DEEPEST_IMPORT {
                return Err(Error::new(format!(
                    "{importer} imports `{name}`, which makes a circle or is over {DEEPEST_IMPORT} imports deep"
                )));
            }
            let imported = match self.locate(name) {
                _ if all.iter().any(|known| known.name == *name) => continue,
                // The real one is also the program that runs tests.
                _ if name == "test" && self.tests => Module::of_text(name, Role::Library, include_str!("test.ha")),
                Some((folder, role)) => Module::new(name, role, self.sources(&folder, false)?),
                None => return Err(self.missing(name, &format!(", which {importer} imports"))),
            };
            self.gather(imported, importers, all)?;
        }
        importers.pop();
        all.push(module);
        Ok(())
    }
}
