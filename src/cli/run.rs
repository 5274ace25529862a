//! `qsym run`

use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Read};
use std::path::PathBuf;
use std::sync::Arc;

use super::arguments::{Common, Format};
use super::outputs::MAX_TRACED_STEPS;
use super::streams;
use super::terminal::Terminal;
use crate::error::Error;
use crate::machine::{Buffering, Console, Machine};
use crate::outcome::Ending;
use crate::output::text::{TraceStep, Tracer};
use crate::output::{json_line, text};
use crate::record::{Report, Verdict};
use crate::source::Sources;
use crate::watchdog::Watchdog;
use crate::{analysis, load};

/// What a shell reports for a process that `hlt` ended natively, with SIGILL.
const HALTED: u8 = 132;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The files to link
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The program's arguments
    #[arg(last = true, value_name = "ARG")]
    arguments: Vec<OsString>,
    /// When the program has ended, show each step and what it changed on standard error
    #[arg(long, help_heading = "Output")]
    trace: bool,
    #[command(flatten)]
    pub common: Common,
}

pub fn run(Arguments { files, arguments, trace, mut common }: Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    terminal.require_format("`run`", &[Format::Text, Format::Json])?;
    common.options.max_steps = common.options.max_steps.or(trace.then_some(MAX_TRACED_STEPS));
    let program = load::load(&[&files], &terminal.compiler_flags(&common.compiler, common.options.max_time));
    terminal.die_at_signal();
    if let Some(report) = terminal.stopped_report() {
        explain(&report, &Sources::default(), terminal);
        return Ok(3);
    }
    let program = program?;
    let argv = [files[0].clone().into_os_string()].into_iter().chain(arguments).map(OsString::into_encoded_bytes);
    let options = terminal.stop_with_output(&common.options);
    let watchdog = options.watchdog();
    let (stdin, stdout) = (Box::new(Input(watchdog.clone())), Box::new(BufWriter::new(io::stdout())));
    let buffering = if io::stdout().is_terminal() { Buffering::Lines } else { Buffering::Full };
    let mut console = Console {
        stdin,
        stdout,
        stderr: Box::new(io::stderr()),
        error: None,
        held: Vec::new(),
        buffering,
        is_wide: None,
    };
    let mut steps = Vec::new();
    let mut record = |machine: &Machine, ending: &Ending| steps = Tracer::default().trace(machine, ending);
    let trace = trace.then_some::<analysis::Tracing>(&mut record);
    let (mut report, status) = analysis::run(&program, argv.collect(), &options, &watchdog, &mut console, trace)?;
    terminal.note_write(
        console.error.take().filter(|_| watchdog.alarm().is_none()).map_or_else(|| console.stdout.flush(), Err),
    );
    terminal.trim(&mut report);
    if terminal.has_reader(&report) {
        match terminal.display.format {
            _ if steps.is_empty() => {}
            Format::Json => steps.iter().for_each(|step| terminal.say(&json_line("step", step))),
            _ => terminal.say(&TraceStep::table(&steps, 1, terminal.error_style)),
        }
        explain(&report, &program.sources, terminal);
    }
    Ok(match report.verdict {
        Verdict::Verified => status.unwrap_or(HALTED),
        Verdict::Refuted => 1,
        Verdict::Incomplete => 3,
    })
}

/// Standard input, which is not waited for once the run must stop.
struct Input(Arc<Watchdog>);

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.0.alarm().is_none() {
            if streams::is_input_ready() {
                return io::stdin().read(buffer);
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }
}

/// Standard output is the program's, so all of this goes to standard error.
fn explain(report: &Report, sources: &Sources, terminal: &mut Terminal) {
    if terminal.display.format == Format::Json {
        return terminal.say(&json_line("summary", report));
    }
    for fault in &report.faults {
        terminal.say(&text::fault(sources, fault, None, terminal.error_style));
    }
    if !report.gaps.is_empty() || report.stats.cost.is_some() {
        terminal.say(&text::closing(report, terminal.error_style));
    }
}
