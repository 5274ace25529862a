//! The files of the host that the user copies into the program's world.

use std::path::{Path, PathBuf};

use crate::inputs::GivenEntry;

const MOST_BYTES: u64 = 64 << 20;
const MOST_FILES: usize = 2000;

/// A file, or a folder with all that it holds. It is read once, so the program never reaches the host.
#[derive(Debug, Clone)]
pub struct GivenFiles {
    pub path: PathBuf,
    /// A directory comes before what it holds.
    pub entries: Vec<GivenEntry>,
}

impl GivenFiles {
    /// The program knows each file by its path from `folder`.
    pub fn read(path: &Path, folder: &Path) -> Result<GivenFiles, String> {
        let (mut entries, mut pending, mut total) = (Vec::new(), vec![path.to_owned()], 0);
        while let Some(own) = pending.pop() {
            let on_host = folder.join(&own);
            let unreadable = |error: std::io::Error| format!("cannot read {}: {error}", on_host.display());
            let status = on_host.metadata().map_err(unreadable)?;
            total += if status.is_file() { status.len() } else { 0 };
            if total > MOST_BYTES || entries.len() + pending.len() >= MOST_FILES {
                return Err(format!("{} has more than 64 MiB, or more than {MOST_FILES} files", path.display()));
            }
            let bytes = if status.is_dir() {
                let names = on_host.read_dir().and_then(|all| all.map(|entry| Ok(entry?.file_name())).collect());
                let mut names: Vec<_> = names.map_err(unreadable)?;
                names.sort();
                pending.extend(names.iter().rev().map(|name| own.join(name)));
                None
            } else if status.is_file() {
                Some(std::fs::read(&on_host).map_err(unreadable)?.into())
            } else {
                return Err(format!("{} is neither a file nor a folder", on_host.display()));
            };
            entries.push((own.into_os_string().into_encoded_bytes(), bytes));
        }
        Ok(GivenFiles { path: folder.join(path), entries })
    }
}
