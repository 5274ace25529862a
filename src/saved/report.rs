//! Reads back the summary of a JSON report, and the rows of its table.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde::Deserialize;

use crate::error::Error;
use crate::record::{FORMAT_VERSION, Report, SavedReport};
use crate::source::refuse_utf16;

#[derive(Deserialize)]
struct Head {
    r#type: String,
    version: Option<u64>,
}

pub fn load_report(path: &Path) -> Result<SavedReport, Error> {
    let file = File::open(path).map_err(|error| error.to_string());
    file.and_then(|file| read_report(BufReader::new(file)))
        .map_err(|why| Error::new(format!("cannot read {}: {why}", path.display())))
}

/// A listing can be far larger than memory, so it is read by lines and its paths are dropped.
pub fn read_report(reader: impl BufRead) -> Result<SavedReport, String> {
    let mut saved = SavedReport::default();
    for line in reader.split(b'\n') {
        let line = line.map_err(|error| error.to_string())?;
        refuse_utf16("it", &line)?;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        for record in line.split(|&byte| byte == b'\r').filter(|record| !record.trim_ascii().is_empty()) {
            saved.summary = None;
            match serde_json::from_slice::<Head>(record) {
                Ok(head) if head.r#type == "function" => saved.rows.push(read_record(&head, record)?),
                Ok(head) if head.r#type == "summary" => saved.summary = Some(read_record(&head, record)?),
                _ => {}
            }
        }
    }
    Ok(saved)
}

fn read_record(head: &Head, record: &[u8]) -> Result<Report, String> {
    match head.version {
        Some(version) if version > FORMAT_VERSION.into() => {
            Err(format!("the report has version {version}, which needs a newer qsym"))
        }
        _ => serde_json::from_slice(record).map_err(|error| format!("the {} is damaged: {error}", head.r#type)),
    }
}
