//! Writing files so that each appears whole or not at all, and none of the user's is lost.
//!
//! A text that we may later replace ends in a seal: a comment with a hash of all before it. A file
//! with no seal, or one that no longer fits, is the user's.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::{NamedTempFile, TempDir};

use crate::error::Error;

/// Starts the name of what a run that was cut short leaves beside earlier results.
const PARTIAL: &str = "partial-";
const SEAL: &str = "qsym replaces this file only while it is unchanged: ";

pub fn cannot_write(path: &Path, error: io::Error) -> Error {
    Error::new(format!("cannot write {}: {error}", path.display()))
}

pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn draft(directory: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    let drafted = builder.prefix(".qsym-").permissions(Permissions::from_mode(0o666)).tempfile_in(directory);
    // The draft's own name would only confuse.
    let mut file = drafted.map_err(|error| io::Error::from(error.kind()))?;
    file.as_file_mut().write_all(bytes)?;
    Ok(file)
}

/// Fails if anything has the name.
pub fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    draft(parent(path), bytes)?.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
}

/// Names a file by its content, so one that is there already is this one. Also says whether it is new.
pub fn create_by_content(directory: &Path, prefix: &str, bytes: &[u8]) -> Result<(PathBuf, bool), Error> {
    let path = directory.join(format!("{prefix}{}", hex::encode(&Sha256::digest(bytes)[..20])));
    match create(&path, bytes) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(cannot_write(&path, error)),
        created => Ok((path, created.is_ok())),
    }
}

fn is_stream(path: &Path) -> bool {
    // Standard output may itself be a plain file, which must not be swapped for another.
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
    is_descriptor || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Writes a file that the user named, which may be a link, a pipe or a device.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || {
        if is_stream(path) {
            return fs::OpenOptions::new().append(true).open(path)?.write_all(bytes);
        }
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        draft(parent(&path), bytes)?.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| cannot_write(path, error))
}

/// The start of what a plain file holds.
fn beginning(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if path.is_file() && !is_stream(path) {
        fs::File::open(path)?.take(64).read_to_end(&mut bytes)?;
    }
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii().to_vec())
}

/// The name to write: the file's own, or a new one beside it if it holds an earlier result.
pub fn name_beside(path: &Path) -> Result<PathBuf, Error> {
    let reserve = || match beginning(path)?.is_empty() {
        true => Ok(path.to_owned()),
        false => {
            let prefix = format!("{}.{PARTIAL}", path.file_name().unwrap_or_default().display());
            let name = tempfile::Builder::new().prefix(&prefix).tempfile_in(parent(path))?.keep()?.1;
            Ok(path.with_file_name(name.file_name().unwrap_or_default()))
        }
    };
    reserve().map_err(|error| cannot_write(path, error))
}

/// Finds out before a long run whether [`replace`] is likely to work, and would lose nothing but a
/// file of the same kind, which starts in one of these ways.
pub fn check_replaceable(path: &Path, kind: &str, starts: &[&str]) -> Result<(), Error> {
    let held = beginning(path).map_err(|error| cannot_write(path, error))?;
    match path.is_dir() {
        true => Err(cannot_write(path, io::ErrorKind::IsADirectory.into())),
        false if is_stream(path) => Ok(()),
        false if !held.is_empty() && !starts.iter().any(|start| held.starts_with(start.as_bytes())) => {
            Err(Error::with_help(
                format!("{} is in the way: it is not {kind}", path.display()),
                "move it away, or choose another name",
            ))
        }
        false => draft(parent(path), &[]).map(drop).map_err(|error| cannot_write(path, error)),
    }
}

/// Makes the directory if need be, and gives the names in it.
pub fn open_directory(path: &Path) -> Result<BTreeSet<String>, Error> {
    let open = || {
        if path.exists() && !path.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        fs::create_dir_all(path)?;
        draft(path, &[])?;
        fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    };
    open().map_err(|error: io::Error| Error::new(format!("cannot write in {}: {error}", path.display())))
}

/// Line endings do not count, since version control may convert them.
fn digest(text: &[u8]) -> String {
    let kept: Vec<u8> = text.iter().copied().filter(|&byte| byte != b'\r').collect();
    hex::encode(&Sha256::digest(kept)[..8])
}

fn is_sealed(path: &Path) -> bool {
    let is_plain_file = path.symlink_metadata().is_ok_and(|found| found.is_file());
    let Some(bytes) = is_plain_file.then(|| fs::read(path).ok()).flatten() else {
        return false;
    };
    let bytes = bytes.trim_ascii_end();
    let (text, last_line) = bytes.split_at(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1));
    last_line.splitn(2, |&byte| byte == b' ').nth(1) == Some(format!("{SEAL}{}", digest(text)).as_bytes())
}

fn refuse(path: &Path) -> Error {
    Error::with_help(
        format!("{} is in the way: qsym did not write it, or it has been edited since", path.display()),
        "move it away, or choose another directory",
    )
}

/// Writes text that ends in a newline, unless a file of the user's has the name. `comment` starts a
/// comment in the text's language.
pub fn write_sealed(path: &Path, text: &[u8], comment: &str) -> Result<(), Error> {
    let bytes = [text, format!("{comment} {SEAL}{}\n", digest(text)).as_bytes()].concat();
    match is_sealed(path) {
        true => replace(path, &bytes),
        false => create(path, &bytes).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => refuse(path),
            _ => cannot_write(path, error),
        }),
    }
}

/// A directory in which the sealed files of a whole run take the place of an earlier run's.
pub struct Directory {
    path: PathBuf,
    earlier: BTreeSet<String>,
    /// Where the new files wait, if there are earlier ones.
    staging: Option<TempDir>,
}

impl Directory {
    /// Refuses if a file of the user's has a name that the run may write.
    pub fn open(path: &Path, may_write: impl Fn(&str) -> bool) -> Result<Directory, Error> {
        let mut earlier = open_directory(path)?;
        earlier.retain(|name| may_write(name));
        if let Some(file) = earlier.iter().map(|name| path.join(name)).find(|file| !is_sealed(file)) {
            return Err(refuse(&file));
        }
        let stage =
            || tempfile::Builder::new().prefix(PARTIAL).permissions(Permissions::from_mode(0o777)).tempdir_in(path);
        let staging = (!earlier.is_empty()).then(stage).transpose().map_err(|error| cannot_write(path, error))?;
        Ok(Directory { path: path.to_owned(), earlier, staging })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&mut self, name: &str, text: &str, comment: &str) -> Result<(), Error> {
        write_sealed(&self.staging.as_ref().map_or(&*self.path, TempDir::path).join(name), text.as_bytes(), comment)
    }

    /// Gives the directory that the new files are in.
    pub fn finish(mut self, is_whole: bool) -> Result<PathBuf, Error> {
        let Some(staging) = self.staging else { return Ok(self.path) };
        if !is_whole {
            return Ok(self.path.join(staging.keep().file_name().unwrap_or_default()));
        }
        for name in open_directory(staging.path())? {
            let file = self.path.join(&name);
            if file.symlink_metadata().is_ok() && !is_sealed(&file) {
                return Err(refuse(&file));
            }
            fs::rename(staging.path().join(&name), &file).map_err(|error| cannot_write(&file, error))?;
            self.earlier.remove(&name);
        }
        for file in self.earlier.iter().map(|name| self.path.join(name)).filter(|file| is_sealed(file)) {
            fs::remove_file(&file).map_err(|error| Error::new(format!("cannot remove {}: {error}", file.display())))?;
        }
        Ok(self.path)
    }
}

/// The number in a name such as `path000012.smt2`.
pub fn number_in(name: &str, prefix: &str, suffix: &str) -> Option<u64> {
    name.strip_prefix(prefix)?.strip_suffix(suffix)?.parse().ok()
}
