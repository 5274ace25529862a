//! From a file in any language to IL. Nothing later knows which language that was.

mod c;
mod cproc;

pub use c::{CompilerFlags, HEADER};

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::Error;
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

/// Picks the front end by the file's name, and adds the IL that it gives.
pub fn add_file(sources: &mut Sources, path: &Path, flags: &CompilerFlags) -> Result<FileId, Error> {
    let (name, bytes) = match path.extension() {
        Some(extension) if extension == "c" => (format!("{} (IL)", path.display()), cproc::compile(path, flags)?),
        _ if path == Path::new("-") => ("<stdin>".into(), read(path)?),
        _ => (path.display().to_string(), read(path)?),
    };
    Ok(sources.add(name, bytes)?)
}
