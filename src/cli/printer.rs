//! Hears of a run, prints what the user asked to see of it, and passes its paths on to the files.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::arguments::{Format, Locals};
use super::baseline::Renewal;
use super::terminal::Terminal;
use crate::error::Error;
use crate::explore::{EndedPath, Kept, Needs, Observer, Progress, Runner};
use crate::interp::Executable;
use crate::machine::{Image, Recording};
use crate::memory::Site;
use crate::outcome::{Ending, FaultKind, Witness};
use crate::output::files::Artifacts;
use crate::output::text::{self, Explainer, Explanation, Reproduction, Table, TraceStep, Tracer};
use crate::output::{html, json_line};
use crate::program::Program;
use crate::record::{Fault, Path, Report};
use crate::source::printable;

/// What is shown besides faults and the verdict.
#[derive(Clone, Copy, Default)]
pub struct Shown {
    pub paths: bool,
    pub trace: bool,
    pub explanations: bool,
    pub coverage: bool,
}

pub struct Printer<'a> {
    pub terminal: &'a mut Terminal,
    program: &'a Program,
    shown: Shown,
    artifacts: Artifacts,
    pub renewal: Renewal,
    /// With it, each fault is printed as it comes.
    pub reproduction: Option<Reproduction<'a>>,
    table: Option<Table>,
    /// Those of the table, for a page.
    rows: Vec<Report>,
    tracer: Tracer,
    traced_faults: FxHashSet<(FaultKind, Site)>,
    explainer: Explainer,
    paths: u64,
    failure: Option<Error>,
}

impl<'a> Printer<'a> {
    pub fn new(
        terminal: &'a mut Terminal,
        program: &'a Program,
        shown: Shown,
        artifacts: Artifacts,
        renewal: Renewal,
    ) -> Printer<'a> {
        let (reproduction, table, rows, tracer, traced_faults, explainer, paths, failure) = Default::default();
        Printer {
            terminal,
            program,
            shown,
            artifacts,
            renewal,
            reproduction,
            table,
            rows,
            tracer,
            traced_faults,
            explainer,
            paths,
            failure,
        }
    }

    /// Starts a table with a row for each of these functions.
    pub fn begin_table(&mut self, functions: impl Iterator<Item = u32>) {
        let names = Vec::from_iter(functions.map(|number| self.program.title(number)));
        self.renewal.expect(names.iter().copied());
        let table = self.table.insert(Table::new(names.into_iter()));
        if self.terminal.display.format == Format::Text {
            self.terminal.print(&table.heading());
        }
    }

    /// Writes what needed all the paths, and adds coverage and the known faults to the report.
    pub fn finish(mut self, report: &mut Report) -> Result<(), Error> {
        self.failure.take().map_or(Ok(()), Err)?;
        if let Some(line) = self.renewal.finish(report, self.program)? {
            self.terminal.say(&format!("{}\n", printable(&line)));
        }
        if self.shown.explanations {
            self.print_explanations(self.explainer.explain_constants(self.program, &self.artifacts.coverage));
        }
        if self.shown.coverage {
            report.coverage = self.artifacts.coverage.records();
        }
        if self.terminal.display.format == Format::Html {
            self.terminal.print(&html(report, &self.rows, &self.artifacts.coverage));
        }
        if self.terminal.has_reader(report) || !report.is_cut_short {
            for line in self.artifacts.finish(!report.is_cut_short)? {
                self.terminal.say(&format!("{}\n", printable(&line)));
            }
        }
        Ok(())
    }

    /// The first failure ends the run.
    fn write(&mut self, write: impl FnOnce(&mut Artifacts) -> Result<(), Error>) {
        if self.failure.is_none()
            && let Err(failure) = write(&mut self.artifacts)
        {
            self.failure = Some(failure);
            self.terminal.interrupt();
        }
    }

    fn print_explanations(&mut self, explanations: Vec<Explanation>) {
        for explanation in explanations {
            self.terminal.print_record(&match self.terminal.display.format {
                Format::Json => json_line("ruled-out", &explanation),
                _ => explanation.text(self.terminal.style),
            });
        }
    }
}

impl Observer for Printer<'_> {
    fn needs(&self) -> Needs {
        let (Shown { paths, trace, explanations, .. }, files) = (self.shown, &self.artifacts.destinations);
        let (format, locals, style) = (self.terminal.display.format, self.terminal.display.locals, self.terminal.style);
        let record = Recording {
            locals: paths && locals == Locals::All || trace,
            events: paths && format == Format::Text || trace || explanations || files.tree.is_some(),
            blocks: paths && format == Format::Json || files.tests.is_some() || format == Format::Html,
            steps: trace,
            cores: explanations,
            output: false,
            discoveries: files.samples.is_some(),
        };
        let list = move |mut path: Path| {
            path.locals.take_if(|_| locals == Locals::None);
            if format == Format::Json { json_line("path", &path) } else { text::path(&path, style) }
        };
        let kept = match files.kept() {
            _ if trace || explanations => Kept::All,
            Kept::None if format == Format::Html => Kept::Unfinished,
            kept => kept,
        };
        Needs { record, kept, listing: if paths { Some(Arc::new(list)) } else { None } }
    }

    fn begin(&mut self, executable: &Arc<Executable>) {
        self.artifacts.begin(&executable.image);
    }

    fn path(&mut self, path: &mut EndedPath) {
        self.paths += 1;
        let is_new_fault = matches!(path.ending, Ending::Fault(fault) if self.traced_faults.insert(fault.key()));
        if self.shown.trace && (self.shown.paths || is_new_fault) {
            let steps = self.tracer.trace(path.machine, path.ending);
            match self.terminal.display.format {
                Format::Json => steps.iter().for_each(|step| self.terminal.print(&json_line("step", step))),
                _ => self.terminal.print_record(&TraceStep::table(&steps, self.paths, self.terminal.style)),
            }
        }
        if self.shown.explanations {
            let explanations = self.explainer.explain(path.machine);
            self.print_explanations(explanations);
        }
        let number = self.paths;
        self.write(|artifacts| artifacts.add(number, path));
    }

    fn listed(&mut self, text: &str) {
        self.terminal.print_record(text);
    }

    fn fault(&mut self, fault: &Fault) {
        self.write(|artifacts| artifacts.add_fault(fault));
        if let Some(reproduction) = &self.reproduction {
            self.terminal.print_fault(&self.program.sources, fault, Some(reproduction));
        }
    }

    fn discovery(&mut self, runner: &Runner, inputs: &Witness) {
        self.write(|artifacts| artifacts.add_discovery(runner, inputs));
    }

    fn progress(&mut self, progress: Progress) {
        self.terminal.show_progress(progress);
    }

    fn end(&mut self, image: &Image, covered: &FixedBitSet, is_exhaustive: bool) {
        self.artifacts.coverage.add_run(image, covered, is_exhaustive);
    }

    fn row(&mut self, report: &Report, word: &str) {
        self.renewal.note(report);
        self.terminal.print_row(self.table.as_ref(), report, word);
        if self.terminal.display.format == Format::Html {
            let mut report = report.clone();
            self.terminal.trim(&mut report);
            self.rows.push(report);
        }
    }
}
