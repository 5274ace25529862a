//! A row for each function of `check --all` and `equiv OLD NEW`, printed as each is done.

use indexmap::IndexSet;

use super::Style;
use crate::outcome::FaultKind;
use crate::record::Report;
use crate::source::printable;

const WIDEST_NAME: usize = 48;

pub struct Table {
    width: usize,
}

impl Table {
    pub fn new<'a>(names: impl Iterator<Item = &'a str>) -> Table {
        Table { width: names.chain(["function"]).map(str::len).max().unwrap_or(0).min(WIDEST_NAME) }
    }

    pub fn heading(&self) -> String {
        format!("{:width$}  {:10} {:>7}  findings\n", "function", "verdict", "paths", width = self.width)
    }

    /// `word` stands for the report's verdict.
    pub fn row(&self, report: &Report, word: &str, style: Style) -> String {
        let row = format!(
            "{:width$}  {} {:7}  {}",
            printable(report.function.as_deref().unwrap_or_default()),
            style.judged(&format!("{word:10}"), report.verdict),
            report.paths,
            printable(&findings(report)),
            width = self.width,
        );
        format!("{}\n", row.trim_end())
    }
}

/// The kinds of its faults, the reasons for its gaps, and how far its search is complete.
pub fn findings(report: &Report) -> String {
    let faults = report.faults.iter().map(|fault| match fault.kind {
        FaultKind::Difference => fault.message.lines().next().unwrap_or_default().to_owned(),
        kind => kind.to_string(),
    });
    let findings: IndexSet<String> = faults
        .chain(report.gaps.iter().map(|gap| match &gap.up_to {
            Some(extent) => format!("up to {extent}"),
            None => gap.reason.clone(),
        }))
        .collect();
    Vec::from_iter(findings).join(", ")
}
