//! Input files, places in them, and messages that point at those places.

pub mod description;
mod diagnostic;
mod render;
mod span;
#[cfg(test)]
mod tests;

pub use diagnostic::Diagnostic;
pub use span::{FileId, Span};

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use description::Description;

/// Keeps every offset within a `u32`.
pub const MAX_FILE_BYTES: usize = 1 << 30;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Both numbers start at 1, and the column counts bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<File>,
    /// The source files of translated IL, by the names that `dbgfile` gives them.
    originals: BTreeMap<String, FileId>,
}

#[derive(Debug)]
struct File {
    name: String,
    bytes: Vec<u8>,
    line_starts: OnceLock<Vec<u32>>,
    description: Arc<Description>,
}

impl Sources {
    /// Drops a leading byte order mark, so that it shifts no column. If lines end in CR alone, they get LF.
    pub fn add(&mut self, name: String, mut bytes: Vec<u8>) -> Result<FileId, Diagnostic> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(Diagnostic::new(format!("{name} is larger than the limit of 1 GiB")));
        }
        refuse_utf16(&name, &bytes).map_err(Diagnostic::new)?;
        if !bytes.trim_ascii_end().contains(&b'\n') && bytes.trim_ascii_end().contains(&b'\r') {
            bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        let id = FileId(self.files.len() as u32);
        self.files.push(File { name, bytes, line_starts: OnceLock::new(), description: Arc::default() });
        Ok(id)
    }

    /// Empty for IL that was given as IL.
    pub fn description(&self, file: FileId) -> &Arc<Description> {
        &self.file(file).description
    }

    pub fn describe(&mut self, file: FileId, description: Arc<Description>) {
        self.files[file.0 as usize].description = description;
    }

    pub fn descriptions(&self) -> impl Iterator<Item = &Description> {
        self.files.iter().map(|file| &*file.description)
    }

    pub fn add_original(&mut self, name: &str, bytes: Vec<u8>) -> Result<(), Diagnostic> {
        let file = self.add(name.into(), bytes)?;
        self.originals.insert(name.into(), file);
        Ok(())
    }

    pub fn original(&self, name: &str) -> Option<FileId> {
        self.originals.get(name).copied()
    }

    /// The word or the operator at a place in a source file. With no column, it is the whole line.
    pub fn original_span(&self, name: &str, line: u32, column: Option<u32>) -> Option<Span> {
        let id = self.original(name)?;
        let file = Some(self.file(id)).filter(|file| (1..=file.line_starts().len()).contains(&(line as usize)))?;
        let (range, is_word) = (file.line(line), |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_');
        let indent = range.len() - file.bytes[range.clone()].trim_ascii_start().len();
        let start = range.end.min(range.start + column.map_or(indent, |column| column as usize - 1));
        let rest = &file.bytes[start..range.end];
        let operator = || rest.iter().take(3).take_while(|&byte| *byte == rest[0] || *byte == b'=').count();
        let length = match rest.iter().take_while(is_word).count() {
            _ if column.is_none() => rest.len(),
            0 => operator(),
            word => word,
        };
        Some(Span { file: id, start: start as u32, end: (start + length) as u32 })
    }

    pub fn name(&self, file: FileId) -> &str {
        &self.file(file).name
    }

    pub fn bytes(&self, file: FileId) -> &[u8] {
        &self.file(file).bytes
    }

    pub fn contents(&self) -> impl Iterator<Item = &[u8]> {
        self.files.iter().map(|file| &file.bytes[..])
    }

    /// Where the span starts.
    pub fn position(&self, span: Span) -> Position {
        let starts = self.file(span.file).line_starts();
        let line = starts.partition_point(|&start| start <= span.start);
        Position { line: line as u32, column: span.start - starts[line - 1] + 1 }
    }

    /// Empty past the end of the file.
    pub fn line(&self, file: FileId, number: u32) -> &[u8] {
        let own = self.file(file);
        if (1..=own.line_starts().len()).contains(&(number as usize)) { &own.bytes[own.line(number)] } else { &[] }
    }

    /// The spanned text, safe to print.
    pub fn text(&self, span: Span) -> String {
        decode(&self.bytes(span.file)[span.start as usize..span.end as usize])
    }

    fn file(&self, file: FileId) -> &File {
        &self.files[file.0 as usize]
    }
}

impl File {
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_newlines = (1..).zip(&self.bytes).filter(|&(_, &byte)| byte == b'\n');
            std::iter::once(0).chain(after_newlines.map(|(offset, _)| offset)).collect()
        })
    }

    /// The bytes of a line, without its line ending.
    fn line(&self, number: u32) -> Range<usize> {
        let starts = self.line_starts();
        let start = starts[number as usize - 1] as usize;
        let end = starts.get(number as usize).map_or(self.bytes.len(), |&next| next as usize - 1);
        start..end - usize::from(self.bytes[start..end].ends_with(b"\r"))
    }
}

/// PowerShell saves redirected output so. It has a byte order mark, or ASCII characters that alternate with zeros.
pub fn refuse_utf16(name: &str, bytes: &[u8]) -> Result<(), String> {
    match bytes {
        [0xff, 0xfe, ..]
        | [0xfe, 0xff, ..]
        | [b'\t'..=b'~', 0, b'\t'..=b'~', 0, ..]
        | [0, b'\t'..=b'~', 0, b'\t'..=b'~', ..] => Err(format!("{name} is encoded as UTF-16; save it as UTF-8")),
        _ => Ok(()),
    }
}

fn decode(bytes: &[u8]) -> String {
    printable(&String::from_utf8_lossy(bytes)).into_owned()
}

/// Escapes whatever could steer a terminal, start a new line or reorder text. Tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers =
        |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if steers(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

/// "1 path", "2 paths".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
