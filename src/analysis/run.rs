//! One run of `main` as a native program would have it, with a console and every check but leaks.

use std::sync::Arc;

use super::options::Options;
use crate::context::Context;
use crate::error::Error;
use crate::explore::Runner;
use crate::inputs::{CommandLine, InputRules};
use crate::load::find_function;
use crate::machine::{Console, Machine, Recording};
use crate::outcome::{Ending, FaultKind};
use crate::program::Program;
use crate::record::Report;
use crate::watchdog::Watchdog;
use crate::world;

/// Gets the path with all its steps.
pub type Tracing<'a> = &'a mut dyn FnMut(&Machine, &Ending);

/// Also gives the program's exit status, if it returned or exited.
pub fn run(
    program: &Arc<Program>,
    argv: Vec<Vec<u8>>,
    options: &Options,
    watchdog: &Watchdog,
    console: &mut Console,
    trace: Option<Tracing>,
) -> Result<(Report, Option<u8>), Error> {
    let options = &Options { closed_world: true, ..options.clone() };
    let mut settings = options.settings(program, find_function(program, 0, "main")?)?;
    let command_line = Some(CommandLine::Fixed(argv, Vec::new()));
    let rules = InputRules { command_line, harness: None, ..settings.room::<InputRules>().clone() };
    settings = settings.with_room(rules);
    settings.checks.allowed = options.allowed(&[FaultKind::Leak]);
    settings.limits.max_steps = options.max_steps.unwrap_or(u64::MAX);
    let is_traced = trace.is_some();
    settings.record = Recording { locals: is_traced, events: is_traced, steps: is_traced, ..settings.record };
    let context = Context::new(program);
    let executable = &context.executable(settings, &options.all_models());
    let inputs = options.inputs.clone().unwrap_or_default();
    let terms = &context.terms();
    let mut run = Runner { executable, terms, limits: options.limits_within(watchdog) }.run(&inputs, Some(console));
    // What was printed before a fault helps to understand it, though a native run would lose it.
    drop(world::buffer_console(&mut run.machine, None));
    let mut report = run.report(watchdog);
    trace.into_iter().for_each(|trace| trace(&run.machine, &run.ending));
    report.note_front_ends(program, executable.image.entry());
    // One run proves nothing of others, so it needs no assumptions, and the user has its inputs.
    let mut report = Report { paths: 1, assumptions: Vec::new(), ..report };
    report.faults.iter_mut().for_each(|fault| (fault.inputs, fault.source_inputs) = Default::default());
    let status = match run.ending {
        Ending::Return(value) => Some(value.map_or(0, |value| value.bits as u8)),
        Ending::Exit(status) => Some(status.raw() as u8),
        _ => None,
    };
    Ok((report, status))
}
