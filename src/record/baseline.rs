//! Tells a fault that an earlier report holds from a new one, though lines have moved.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use super::{Fault, Location};
use crate::program::Program;

/// Ends the name of the IL that a front end has made of a file.
const TRANSLATED: &str = " (IL)";

/// Each fault's file is named as this run would name it.
#[derive(Debug, Default)]
pub struct Baseline(Vec<Fault>);

impl Baseline {
    /// Takes in saved faults, the names of whose files start from one of these folders.
    pub fn add(&mut self, faults: Vec<Fault>, starts: &[PathBuf], program: &Program) {
        let with_alike = |mut fault: Fault| std::mem::take(&mut fault.alike).into_iter().chain([fault]);
        for mut fault in faults.into_iter().flat_map(with_alike) {
            if let Some(file) = current_name(&fault.location, starts, program) {
                set_file(&mut fault.location, file);
            }
            if fault.fingerprint.is_none() || !self.holds(&fault) {
                self.0.push(fault);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn holds(&self, fault: &Fault) -> bool {
        self.0.iter().any(|known| stands_for(known, fault))
    }

    /// The faults that are not among those which a run has met again.
    pub fn missing_from<'a>(&'a self, met: &'a [Fault]) -> impl Iterator<Item = &'a Fault> {
        self.0.iter().filter(|known| !met.iter().any(|fault| stands_for(known, fault)))
    }
}

/// Whether the program has the function of a known fault, from the same file.
pub fn is_linked(location: &Location, program: &Program) -> bool {
    files_defining(&location.function, program).into_iter().any(|name| identity(name) == identity(file(location)))
}

/// Whether the file of a known fault is gone, or is in the program and has lost that function.
pub fn is_deleted(location: &Location, program: &Program) -> bool {
    let path = identity(file(location));
    let names =
        BTreeSet::from_iter(program.functions.iter().map(|function| program.sources.name(function.ir.span.file)));
    let has_file = names.into_iter().any(|name| identity(name.trim_end_matches(TRANSLATED)) == path);
    !is_linked(location, program) && (has_file || !path.exists())
}

/// Where a fault has no fingerprint, its kind and its function must do.
fn stands_for(known: &Fault, fault: &Fault) -> bool {
    let is_alike = match &known.fingerprint {
        Some(_) => known.fingerprint == fault.fingerprint,
        None => (known.kind, &known.location.function) == (fault.kind, &fault.location.function),
    };
    is_alike && identity(file(&known.location)) == identity(file(&fault.location))
}

/// The file that the user wrote.
fn file(location: &Location) -> &str {
    match &location.source {
        Some(source) if location.is_translated() => &source.file,
        _ => location.file.trim_end_matches(TRANSLATED),
    }
}

fn set_file(location: &mut Location, name: String) {
    match (location.file.ends_with(TRANSLATED), &mut location.source) {
        (true, Some(source)) => source.file = name,
        (true, None) => location.file = name + TRANSLATED,
        (false, _) => location.file = name,
    }
}

/// The same for each way to spell a file's name.
fn identity(name: impl AsRef<Path>) -> PathBuf {
    name.as_ref().canonicalize().unwrap_or_else(|_| name.as_ref().into())
}

fn files_defining<'a>(function: &str, program: &'a Program) -> BTreeSet<&'a str> {
    let named = program.functions.iter().map(|function| &function.ir).filter(|ir| &*ir.name == function);
    let file = |ir: &'a crate::ir::Function| {
        let name = program.sources.name(ir.span.file);
        name.strip_suffix(TRANSLATED).map_or(name, |source| ir.debug_file.as_deref().unwrap_or(source))
    };
    named.map(file).collect()
}

/// Finds the file of a fault that was saved in another folder or checkout, or before the file was moved.
fn current_name(location: &Location, starts: &[PathBuf], program: &Program) -> Option<String> {
    let saved = Path::new(file(location));
    let candidates = files_defining(&location.function, program);
    let existing = Vec::from_iter(starts.iter().filter_map(|start| start.join(saved).canonicalize().ok()));
    if let Some(name) = existing.iter().find_map(|path| candidates.iter().find(|name| identity(name) == *path)) {
        return Some((*name).into());
    }
    // The file is there, and is no part of this run. A whole path, though, may lead into another checkout.
    if let Some(path) = existing.first().filter(|_| saved.is_relative()) {
        return Some(pathdiff::diff_paths(path, env::current_dir().ok()?)?.display().to_string());
    }
    let shared_ending = |name: &&str| {
        let path = identity(name);
        path.components().rev().zip(saved.components().rev()).take_while(|(left, right)| left == right).count()
    };
    let longest = candidates.iter().map(shared_ending).max().filter(|&count| count > 0 || existing.is_empty())?;
    match Vec::from_iter(candidates.into_iter().filter(|name| shared_ending(name) == longest))[..] {
        [only] => Some(only.into()),
        _ => None,
    }
}
