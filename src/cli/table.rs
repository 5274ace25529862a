//! A run over many functions: a row as each is done, then their faults and one verdict.

use std::time::Duration;

use super::arguments::Format;
use super::terminal::Terminal;
use crate::explore::Plan;
use crate::query::Options;
use crate::record::Report;
use crate::report::{Reproduction, Table, json_line};
use crate::source::Sources;

const TIME_PER_FUNCTION: Duration = Duration::from_secs(10);

pub struct Rows<'a> {
    pub terminal: &'a mut Terminal,
    table: Table,
    pub total: Report,
    /// One for each of the total's faults.
    reproductions: Vec<Reproduction<'a>>,
}

impl<'a> Rows<'a> {
    pub fn new<'n>(terminal: &'a mut Terminal, names: impl Iterator<Item = &'n str>) -> Rows<'a> {
        let table = Table::new(names);
        if terminal.display.format == Format::Text {
            terminal.print(&table.heading());
        }
        Rows { terminal, table, total: Report::default(), reproductions: Vec::new() }
    }

    pub fn plan(&mut self, options: &Options) -> Plan {
        Plan { max_time: options.max_time.or(Some(TIME_PER_FUNCTION)), ..self.terminal.plan(options) }
    }

    pub fn add(&mut self, word: &str, mut report: Report, reproduction: Reproduction<'a>) {
        self.terminal.trim(&mut report);
        match self.terminal.display.format {
            Format::Text => self.terminal.print(&self.table.row(&report, word, self.terminal.style)),
            Format::Json => self.terminal.print(&json_line("function", &report)),
            Format::Sarif | Format::Smt => {}
        }
        self.total.absorb(report);
        self.reproductions.resize(self.total.faults.len(), reproduction);
    }

    pub fn conclude(self, sources: &Sources) -> u8 {
        for (fault, reproduction) in self.total.faults.iter().zip(&self.reproductions) {
            self.terminal.print_fault(sources, fault, Some(reproduction));
        }
        self.terminal.conclude(self.total)
    }
}
