//! From file names to a linked program, and from a name to one of its functions.

mod compile;
mod lookup;

pub use compile::{Compiler, HEADER};
pub use lookup::{find_function, nearest};

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::Error;
use crate::program::Program;
use crate::source::{FileId, MAX_FILE_BYTES, Sources};

/// All of a file, or of standard input for `-`.
pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let failed = |error: std::io::Error| Error::new(format!("cannot read {}: {error}", path.display()));
    let too_large = || Error::new(format!("{} is larger than the limit of 1 GiB", path.display()));
    let limit = MAX_FILE_BYTES as u64;
    let mut bytes = Vec::new();
    if path == Path::new("-") {
        std::io::stdin().take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    } else {
        let file = File::open(path).map_err(failed)?;
        if file.metadata().map_err(failed)?.len() > limit {
            return Err(too_large());
        }
        file.take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    }
    if bytes.len() > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

pub fn add_file(sources: &mut Sources, path: &Path, compiler: &Compiler) -> Result<FileId, Error> {
    let (name, bytes) = match path.extension() {
        Some(extension) if extension == "c" => (format!("{} (IL)", path.display()), compiler.compile(path)?),
        _ if path == Path::new("-") => ("<stdin>".into(), read(path)?),
        _ => (path.display().to_string(), read(path)?),
    };
    Ok(sources.add(name, bytes)?)
}

/// Each unit is a set of files that is linked by itself.
pub fn load(units: &[&[PathBuf]], compiler: &Compiler) -> Result<Arc<Program>, Error> {
    let mut sources = Sources::default();
    let mut add_unit = |paths: &&[PathBuf]| paths.iter().map(|path| add_file(&mut sources, path, compiler)).collect();
    let units: Vec<Vec<FileId>> = units.iter().map(&mut add_unit).collect::<Result<_, Error>>()?;
    link(sources, &units)
}

pub fn link(sources: Sources, units: &[Vec<FileId>]) -> Result<Arc<Program>, Error> {
    let linked = Program::link(sources, units, crate::libc::find_member);
    linked.map(Arc::new).map_err(|failure| Error::quoting(&failure.1, &failure.0))
}
