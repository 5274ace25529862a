//! The files that a compiler has read, as the line markers of its preprocessor name them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::c::Compilation;
use super::translation::read;

/// A file's number, its size, and the time of its last change, which no program can set back.
type Version = (u64, u64, i64, i64);

pub struct Inputs(Vec<(PathBuf, Option<Version>)>);

impl Inputs {
    /// The files in `scratch` are qsym's own, and are left out.
    pub fn new(preprocessed: &str, compilation: &Compilation, scratch: &Path) -> Inputs {
        let entered = preprocessed.lines().filter_map(|line| {
            let (name, flags) = line.strip_prefix("# 1 \"")?.rsplit_once('"')?;
            flags.starts_with(" 1").then_some(name)
        });
        let headers = BTreeSet::from_iter(entered).into_iter().map(|name| compilation.locate(unescape(name)));
        let paths = headers.chain([compilation.path.into()]).filter(|path| !path.starts_with(scratch));
        let with_version = |path: PathBuf| {
            let version = version(&path);
            (path, version)
        };
        Inputs(paths.map(with_version).collect())
    }

    /// A hash of their bytes, with the comments and spaces that give each token its column.
    pub fn digest(&self) -> Option<String> {
        let mut hash = Sha256::new();
        for (path, _) in self.0.iter().filter(|(_, version)| version.is_some()) {
            let bytes = read(path).ok()?;
            hash.update(bytes.len().to_le_bytes());
            hash.update(bytes);
        }
        Some(hex::encode(hash.finalize()))
    }

    pub fn are_unchanged(&self) -> bool {
        self.0.iter().all(|(path, earlier)| version(path) == *earlier)
    }
}

fn version(path: &Path) -> Option<Version> {
    let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

/// A marker writes a name as C writes a string, with three octal digits for a byte outside ASCII.
fn unescape(name: &str) -> OsString {
    let mut bytes = Vec::new();
    let mut rest = name.as_bytes();
    loop {
        let (byte, tail) = match rest {
            [] => return OsString::from_vec(bytes),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', tail @ ..] => {
                ((high & 7) << 6 | (middle & 7) << 3 | low & 7, tail)
            }
            [b'\\', b'n', tail @ ..] => (b'\n', tail),
            [b'\\', b't', tail @ ..] => (b'\t', tail),
            [b'\\', byte, tail @ ..] | [byte, tail @ ..] => (*byte, tail),
        };
        bytes.push(byte);
        rest = tail;
    }
}
