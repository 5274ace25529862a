//! `qsym combine`

use std::path::PathBuf;

use super::arguments::{Display, Format};
use super::terminal::Terminal;
use crate::error::Error;
use crate::output::text::Table;
use crate::record::Combination;
use crate::saved::load_report;
use crate::source::Sources;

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
        combination.add(&path.display().to_string(), load_report(path)?);
    }
    let (rows, report) = combination.finish();
    let table = Table::new(rows.iter().filter_map(|row| row.function.as_deref()));
    if terminal.display.format == Format::Text && !rows.is_empty() {
        terminal.print(&table.heading());
    }
    for row in &rows {
        terminal.print_row(Some(&table), row, &row.verdict.to_string());
    }
    for fault in &report.faults {
        terminal.print_fault(&Sources::default(), fault, None);
    }
    Ok(terminal.conclude(report))
}
