//! `qsym combine`

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::arguments::{Display, Format};
use super::terminal::Terminal;
use crate::error::Error;
use crate::record::{Combination, Report};
use crate::source::{Sources, refuse_utf16};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The output of `--shard I/N --format json`, for each I
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    pub display: Display,
}

pub fn combine(arguments: Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    terminal.require_format("`combine`", &[Format::Text, Format::Json, Format::Sarif])?;
    let mut combination = Combination::default();
    for path in &arguments.reports {
        combination.add(&path.display().to_string(), read_report(path)?);
    }
    let report = combination.finish();
    for fault in &report.faults {
        terminal.print_fault(&Sources::default(), fault, None);
    }
    Ok(terminal.conclude(report))
}

/// `None` if the file does not end in a summary.
pub fn read_report(path: &Path) -> Result<Option<Report>, Error> {
    let line = last_line(path).map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))?;
    Report::from_line(&line).map_err(|why| Error::new(format!("{}: {why}", path.display())))
}

/// A listing can be far larger than memory, and only its summary matters.
fn last_line(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut last = Vec::new();
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        let line = line?;
        refuse_utf16("it", &line).map_err(std::io::Error::other)?;
        last = line.rsplit(|&byte| byte == b'\r').find(|own| !own.trim_ascii().is_empty()).map_or(last, Vec::from);
    }
    Ok(last)
}
