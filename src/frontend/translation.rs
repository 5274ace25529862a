//! What a front end gives for one file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::llvm;
use crate::error::Error;
use crate::source::description::Description;
use crate::source::{Diagnostic, MAX_FILE_BYTES, Sources};

#[derive(Clone, Default)]
pub struct Translation {
    pub il: Vec<u8>,
    pub description: Description,
}

impl Translation {
    /// `suffix` goes after each private name, for files whose IL is printed as one. `doubts` are the
    /// lines on which the compiler has worked out a constant that breaks a rule.
    pub fn from_llvm(name: &str, text: &[u8], suffix: &str, doubts: &[(String, u32)]) -> Result<Translation, Error> {
        match llvm::translate(String::from_utf8_lossy(text).trim_start_matches('\u{feff}'), suffix, doubts) {
            Ok((il, description)) => Ok(Translation { il: il.into(), description }),
            Err((why, line)) => {
                let mut sources = Sources::default();
                sources.add_original(name, text.into())?;
                let span = sources.original_span(name, line as u32, None);
                Err(Error::quoting(
                    &sources,
                    &span.into_iter().fold(Diagnostic::new(why), |diagnostic, span| diagnostic.at(span, "")),
                ))
            }
        }
    }

    /// Adds reasons why the IL may not mean what the source does.
    pub fn add_doubts(&mut self, doubts: impl IntoIterator<Item = String>) {
        for doubt in doubts {
            match &mut self.description.doubt {
                None => self.description.doubt = Some(doubt),
                Some(earlier) if earlier.contains(&doubt) => {}
                Some(earlier) => *earlier += &format!("; also, {doubt}"),
            }
        }
    }

    /// Whether the two differ in nothing but their doubts and the names of their files.
    pub fn is_same_program(&self, other: &Translation) -> bool {
        let essence = |translation: &Translation| {
            let lines = translation.il.split_inclusive(|&byte| byte == b'\n');
            let code = Vec::from_iter(lines.filter(|line| !line.starts_with(b"dbgfile ")).flatten().copied());
            let description = Description { doubt: None, files: Default::default(), ..translation.description.clone() };
            (code, format!("{description:?}"))
        };
        essence(self) == essence(other)
    }
}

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
