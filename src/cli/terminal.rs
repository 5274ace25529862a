//! Results on standard output; progress, the closing summary and errors on standard error.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Stdout, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use clap::ColorChoice;
use indicatif::ProgressBar;

use super::arguments::{Compiler, Display, Format};
use super::signals::{Response, SignalHandler};
use super::streams;
use crate::analysis::Options;
use crate::error::Error;
use crate::explore::Progress;
use crate::frontend::CompilerFlags;
use crate::outcome::Reason;
use crate::output::text::{self, Reproduction, Style, Table};
use crate::output::{json_line, sarif};
use crate::record::{Fault, Gap, Report, Verdict};
use crate::source::{Sources, counted};
use crate::watchdog::Cutoff;

const BAD_INPUT: u8 = 2;
const FIRST_PROGRESS: Duration = Duration::from_secs(1);
const LOGGED_PROGRESS: Duration = Duration::from_secs(10);
/// What a shell reports for a process that SIGPIPE ended.
const CLOSED_PIPE: u8 = 141;

pub struct Terminal {
    pub display: Display,
    pub style: Style,
    pub error_style: Style,
    stdout: BufWriter<Stdout>,
    /// Once a write has failed, no more are tried.
    failure: Option<io::Error>,
    has_printed: bool,
    spinner: Option<ProgressBar>,
    next_log: Duration,
    interrupt: Arc<AtomicBool>,
    signals: SignalHandler,
    started: Instant,
    cutoff: Cutoff,
}

fn style(choice: ColorChoice, stream: &impl IsTerminal) -> Style {
    let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    Style(choice == ColorChoice::Always || choice == ColorChoice::Auto && stream.is_terminal() && !is_refused)
}

impl Terminal {
    pub fn new(display: Display) -> Terminal {
        // `Style` decides for each stream, where the crate would decide once for both.
        colored::control::set_override(true);
        let interrupt = Arc::<AtomicBool>::default();
        Terminal {
            style: style(display.color, &io::stdout()),
            error_style: style(display.color, &io::stderr()),
            display,
            stdout: BufWriter::with_capacity(1 << 16, io::stdout()),
            failure: None,
            has_printed: false,
            spinner: None,
            next_log: LOGGED_PROGRESS,
            signals: SignalHandler::install(interrupt.clone()),
            interrupt,
            started: Instant::now(),
            cutoff: Cutoff::default(),
        }
    }

    /// Flags whose compilers end at a signal, or once the command has taken `max_time`.
    pub fn compiler_flags(&mut self, compiler: &Compiler, max_time: Option<Duration>) -> CompilerFlags {
        self.cutoff = Cutoff::new(max_time.and_then(|time| self.started.checked_add(time)), self.interrupt.clone());
        compiler.flags(self.cutoff.clone())
    }

    /// For programs that end at a signal, or once the command has taken `max_time`. The command then goes on.
    pub fn cutoff(&self, max_time: Option<Duration>) -> Cutoff {
        self.signals.respond_with(Response::Report);
        Cutoff::new(max_time.and_then(|time| self.started.checked_add(time)), self.interrupt.clone())
    }

    /// The report of a command that was stopped while it compiled, if this one was.
    pub fn stopped_report(&self) -> Option<Report> {
        let reason = Reason::from(self.cutoff.cause()?);
        let mut gap = Gap::at(None, &reason);
        gap.message.insert_str(0, "while compiling, ");
        let mut report = Report { is_cut_short: true, ..Report::default() };
        report.add_gap(gap);
        Some(report)
    }

    /// From here on, a signal ends the process as it would any other.
    pub fn die_at_signal(&self) {
        self.signals.respond_with(Response::Die);
    }

    /// Options whose run has the time that loading has left, and ends when the output can no longer be written.
    pub fn stop_with_output(&self, options: &Options) -> Options {
        streams::raise_on_closed_output(self.interrupt.clone());
        let max_time = options.max_time.map(|time| time.saturating_sub(self.started.elapsed()));
        Options { interrupt: self.interrupt.clone(), max_time, ..options.clone() }
    }

    /// Options whose run a signal also ends, with what is known.
    pub fn interruptible(&self, options: &Options) -> Options {
        self.signals.respond_with(Response::Report);
        self.stop_with_output(options)
    }

    pub fn interrupt(&self) {
        self.interrupt.store(true, Ordering::Relaxed);
    }

    pub fn note_write(&mut self, written: io::Result<()>) {
        if let Err(failure) = written {
            self.failure.get_or_insert(failure);
            self.interrupt();
        }
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// False if a write has failed, or the run was cut short and its pipe is closed.
    pub fn has_reader(&mut self, report: &Report) -> bool {
        self.flush();
        if report.is_cut_short && streams::is_output_closed() {
            self.note_write(Err(ErrorKind::BrokenPipe.into()));
        }
        self.failure.is_none()
    }

    pub fn require_format(&self, command: &str, formats: &[Format]) -> Result<(), Error> {
        let name = format!("{:?}", self.display.format).to_lowercase();
        match formats.contains(&self.display.format) {
            true => Ok(()),
            false => Err(Error::new(format!("{command} has no --format {name}"))),
        }
    }

    pub fn print(&mut self, text: &str) {
        self.clear_progress();
        self.has_printed = true;
        if self.failure.is_none() {
            let written = self.stdout.write_all(text.as_bytes());
            self.note_write(written);
        }
    }

    /// In text, a blank line parts it from what came before.
    pub fn print_record(&mut self, text: &str) {
        if self.has_printed && self.display.format == Format::Text {
            self.print("\n");
        }
        self.print(text);
    }

    pub fn flush(&mut self) {
        if self.failure.is_none() {
            let written = self.stdout.flush();
            self.note_write(written);
        }
    }

    /// Writes to standard error, whose failure there is no way to report.
    pub fn say(&mut self, text: &str) {
        self.clear_progress();
        self.flush();
        io::stderr().write_all(text.as_bytes()).ok();
    }

    fn clear_progress(&mut self) {
        if let Some(spinner) = self.spinner.take() {
            spinner.finish_and_clear();
        }
    }

    pub fn show_progress(&mut self, Progress { paths, faults, instructions, rows }: Progress) {
        self.show_status(|| {
            let counts =
                [counted(paths, "path"), counted(faults as u64, "fault"), counted(instructions, "instruction")];
            let rows = rows.map(|(done, count)| format!("{done} of {count} functions done, ")).unwrap_or_default();
            format!("{rows}{}", counts.join(", "))
        });
    }

    /// Shows how far a long command is: at once on a terminal, and now and then in a log.
    pub fn show_status(&mut self, status: impl Fn() -> String) {
        let elapsed = self.started.elapsed();
        let line = || format!("{} s: {}", elapsed.as_secs(), status());
        self.flush();
        if elapsed >= FIRST_PROGRESS && io::stderr().is_terminal() {
            self.spinner.get_or_insert_with(ProgressBar::new_spinner).set_message(line());
        } else if elapsed >= self.next_log {
            self.next_log += LOGGED_PROGRESS;
            self.say(&(line() + "\n"));
        }
    }

    /// `word` stands for the row's verdict.
    pub fn print_row(&mut self, table: Option<&Table>, row: &Report, word: &str) {
        let mut row = row.clone();
        self.trim(&mut row);
        match (self.display.format, table) {
            (Format::Text, Some(table)) => self.print(&table.row(&row, word, self.style)),
            (Format::Json, _) => self.print(&json_line("function", &row)),
            _ => {}
        }
    }

    /// Other formats have their faults in the summary.
    pub fn print_fault(&mut self, sources: &Sources, fault: &Fault, reproduction: Option<&Reproduction>) {
        if self.display.format == Format::Text {
            self.print_record(&text::fault(sources, fault, reproduction, self.style));
        }
    }

    /// Drops the times unless they were asked for, so that output is repeatable.
    pub fn trim(&self, report: &mut Report) {
        report.stats.cost.take_if(|_| !self.display.stats);
    }

    /// Prints the summary and gives the exit status.
    pub fn conclude(&mut self, mut report: Report) -> u8 {
        self.trim(&mut report);
        match self.display.format {
            Format::Json => self.print(&json_line("summary", &report)),
            Format::Sarif => self.print(&sarif(&report)),
            Format::Text | Format::Html | Format::Smt => {}
        }
        if self.has_reader(&report) && self.display.format != Format::Json {
            self.say(&text::closing(&report, self.error_style));
        }
        match report.verdict {
            Verdict::Verified => 0,
            Verdict::Refuted => 1,
            Verdict::Incomplete => 3,
        }
    }

    pub fn close(mut self, status: Result<u8, Error>) -> u8 {
        let status = status.or_else(|error| self.stopped_report().map(|report| self.conclude(report)).ok_or(error));
        self.flush();
        let error = match (status, &self.failure) {
            (_, Some(failure)) if failure.kind() == ErrorKind::BrokenPipe => return CLOSED_PIPE,
            (_, Some(failure)) => Error::new(format!("cannot write the output: {failure}")),
            (Err(error), None) => error,
            (Ok(status), None) => return status,
        };
        self.say(&format!("{}\n", error.text(self.error_style.0)));
        BAD_INPUT
    }
}
