//! `qsym run`

use std::ffi::OsString;
use std::io::{self, BufWriter};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::arguments::{Common, Format};
use super::terminal::Terminal;
use crate::error::Error;
use crate::machine::{Console, Ending, FaultKind, Machine, Reason, Settings};
use crate::record::{self, Report};
use crate::solver::Limits;
use crate::term::Terms;
use crate::{load, query, report};

const FUEL: u64 = 1 << 21;
const TICK: Duration = Duration::from_millis(10);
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
    #[command(flatten)]
    pub common: Common,
}

pub fn run(Arguments { files, arguments, common }: Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    terminal.require_format("`run`", &[Format::Text, Format::Json])?;
    let options = &common.options;
    let program = load::load(&[&files], &common.compiler)?;
    let argv = [files[0].clone().into_os_string()].into_iter().chain(arguments);
    let settings = Settings {
        arguments: Some(argv.map(OsString::into_encoded_bytes).collect()),
        unchecked: options.unchecked(&[FaultKind::Leak]),
        max_steps: options.max_steps.unwrap_or(u64::MAX),
        ..options.settings(&program, load::find_function(&program, 0, "main")?)?
    };
    let image = query::image(&program, settings);
    let terms = Terms::new(image.arena.clone());
    let given = options.inputs.clone().unwrap_or_default();
    let (mut stdin, mut stdout, mut stderr) = (io::stdin(), BufWriter::new(io::stdout()), io::stderr());
    let limits = Limits::default();
    let watcher = watch(options, limits.stop.clone());
    let mut machine = Machine::new(&image, &terms, limits);
    machine.given = Some(&given);
    machine.console = Some(Console { stdin: &mut stdin, stdout: &mut stdout, stderr: &mut stderr, error: None });

    let started = Instant::now();
    let ending = *run_to_end(&mut machine, watcher);
    let mut console = machine.console.take().expect("set above");
    terminal.failure = console.error.take().or_else(|| console.stdout.flush().err());
    let mut report = Report { function: Some("main".into()), paths: 1, ..Report::default() };
    report.stats.instructions = machine.executed;
    let status = match ending {
        Ending::Return(value) => value.map_or(0, |value| value.bits as u8),
        Ending::Exit(status) => status.raw() as u8,
        Ending::Fault(fault) if image.settings.checks(fault.kind) => {
            report.add_fault(record::Fault::new(&machine, fault, Default::default()));
            1
        }
        Ending::Halt | Ending::Fault(_) => HALTED,
        Ending::Gap(gap) => {
            report.add_gap(record::Gap::new(&image, &gap));
            3
        }
        Ending::Excluded => {
            report.add_gap(record::Gap::new(
                &image,
                &crate::machine::Gap { site: machine.site(), reason: Reason::Vacuous },
            ));
            3
        }
    };
    report.stats.cost = common.display.stats.then(|| {
        let seconds = started.elapsed().as_secs_f64();
        record::Cost {
            seconds,
            busy_seconds: seconds,
            peak_bytes: crate::explore::resident_bytes(),
            ..Default::default()
        }
    });
    explain(&report, &program.sources, terminal);
    Ok(status)
}

/// Raises `stop` once a budget is spent, and says which. Counting instructions would not do, since
/// a call of a model may copy megabytes.
fn watch(options: &query::Options, stop: Arc<AtomicBool>) -> JoinHandle<Reason> {
    let (started, max_time, max_memory) = (Instant::now(), options.max_time, options.plan().max_memory);
    let spent = move || match max_time.is_some_and(|limit| started.elapsed() > limit) {
        true => Some(Reason::Time),
        false => (crate::explore::resident_bytes() > max_memory).then_some(Reason::Memory),
    };
    thread::spawn(move || {
        loop {
            thread::sleep(TICK);
            if let Some(reason) = spent() {
                stop.store(true, Ordering::Relaxed);
                return reason;
            }
        }
    })
}

fn run_to_end(machine: &mut Machine, watcher: JoinHandle<Reason>) -> Box<Ending> {
    while !machine.solver.is_stopped() {
        if let Err(ending) = machine.run(FUEL) {
            return ending;
        }
        // An error here comes again at the next write or the last flush.
        machine.console.as_mut().map(|console| console.stdout.flush());
    }
    machine.gap(watcher.join().expect("the watcher does not panic"))
}

/// Standard output is the program's, so all of this goes to standard error.
fn explain(report: &Report, sources: &crate::source::Sources, terminal: &mut Terminal) {
    if terminal.failure.is_some() {
        return;
    }
    if terminal.display.format == Format::Json {
        return terminal.say(&report::json_line("summary", report));
    }
    for fault in &report.faults {
        terminal.say(&report::fault(sources, fault, None, terminal.error_style));
    }
    if !report.gaps.is_empty() || report.stats.cost.is_some() {
        terminal.say(&report::closing(report, terminal.error_style));
    }
}
