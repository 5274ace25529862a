//! Picks the front end for each file by its name, and runs them side by side.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::{fs, thread};

use md5::{Digest, Md5};

use super::c::CompilerFlags;
use super::database::{self, Unit};
use super::translation::{Translation, read};
use super::{builds, hare, linker_script};
use crate::error::Error;
use crate::source::description::Description;
use crate::source::{FileId, MAX_FILE_BYTES, Sources};

fn translate_unit(unit: &Unit, flags: &CompilerFlags, suffix: &str) -> Result<(String, Translation), Error> {
    let path = &unit.path;
    let name = path.display().to_string();
    let extension = path.extension().and_then(|extension| extension.to_str());
    if matches!(extension, Some("c" | "h" | "i")) || !unit.builds.is_empty() {
        Ok((format!("{name} (IL)"), builds::translate(unit, flags, suffix)?))
    } else if matches!(extension, Some("ld" | "lds")) {
        let memory_map = Some(linker_script::read_script(&String::from_utf8_lossy(&read(path)?)));
        Ok((name, Translation { il: Vec::new(), description: Description { memory_map, ..Description::default() } }))
    } else if extension == Some("ll") {
        Ok((format!("{name} (IL)"), Translation::from_llvm(&name, &read(path)?, suffix, &[])?))
    } else {
        let name = if name == "-" { "<stdin>".into() } else { name };
        let description =
            Description { target: flags.stated_target()?, target_name: flags.target.clone(), ..Description::default() };
        Ok((name, Translation { il: read(path)?, description }))
    }
}

/// The name that a file's IL goes by, and that IL.
pub type Translated = (String, Translation);

/// Unless it `goes_on`, it ends at the first that fails.
pub fn translate_units(
    units: &[Unit],
    flags: &CompilerFlags,
    is_joined: bool,
    goes_on: bool,
) -> Vec<Result<Translated, Error>> {
    let (next, results) = (AtomicUsize::new(0), Vec::from_iter(units.iter().map(|_| OnceLock::new())));
    let work = || {
        while let at = next.fetch_add(1, Ordering::Relaxed)
            && let Some(unit) = units.get(at)
        {
            let suffix = if is_joined && at > 0 { format!(".unit{at}") } else { String::new() };
            let has_failed = results[at].get_or_init(|| translate_unit(unit, flags, &suffix)).is_err();
            if has_failed && (!goes_on || flags.cutoff.cause().is_some()) {
                next.store(units.len(), Ordering::Relaxed);
            }
        }
    };
    thread::scope(|scope| {
        let cores = if units.len() > 1 { thread::available_parallelism().map_or(1, NonZero::get) } else { 1 };
        (1..cores.min(units.len())).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

/// Translates the modules of Hare, and gives the units that the other paths stand for.
pub fn sort_paths(
    paths: &[PathBuf],
    flags: &CompilerFlags,
    is_joined: bool,
) -> Result<(Vec<Translated>, Vec<Unit>), Error> {
    let (modules, others): (Vec<&PathBuf>, Vec<&PathBuf>) = paths.iter().partition(|path| hare::is_hare(path, flags));
    let modules = Vec::from_iter(modules.into_iter().map(PathBuf::as_path));
    let modules = if modules.is_empty() { Vec::new() } else { hare::translate(&modules, flags, is_joined)? };
    Ok((modules, database::units(&Vec::from_iter(others.into_iter().cloned()))?))
}

/// With `is_joined`, no two of the files use one private name.
pub fn translate(paths: &[PathBuf], flags: &CompilerFlags, is_joined: bool) -> Result<Vec<Translated>, Error> {
    let (modules, units) = sort_paths(paths, flags, is_joined)?;
    translate_units(&units, flags, is_joined, false).into_iter().chain(modules.into_iter().map(Ok)).collect()
}

/// Adds the IL, and the source files that reports may quote.
pub fn add_translation(
    sources: &mut Sources,
    (name, Translation { il, description }): Translated,
) -> Result<FileId, Error> {
    let file = sources.add(name, il)?;
    for (name, checksum) in &description.files {
        let is_plain =
            || Path::new(name).metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_FILE_BYTES as u64);
        let bytes = (sources.original(name).is_none() && is_plain()).then(|| fs::read(name).ok()).flatten();
        if let Some(bytes) = bytes.filter(|bytes| hex::encode(Md5::digest(bytes)) == *checksum) {
            sources.add_original(name, bytes)?;
        }
    }
    sources.describe(file, Arc::new(description));
    Ok(file)
}

pub fn add_files(sources: &mut Sources, paths: &[PathBuf], flags: &CompilerFlags) -> Result<Vec<FileId>, Error> {
    translate(paths, flags, false)?.into_iter().map(|translated| add_translation(sources, translated)).collect()
}
