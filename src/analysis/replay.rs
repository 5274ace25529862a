//! Saved tests, run again. One that no longer ends as it did is a fault of kind `difference`.

use std::sync::Arc;

use clap::ValueEnum;

use super::budget::USUAL_EFFORT;
use super::options::{Options, UnknownCalls};
use crate::context::Context;
use crate::error::Error;
use crate::explore::Runner;
use crate::inputs::{self, Input, InputId, InputKind, InputRules, Inputs, Shape};
use crate::ir::AbiType;
use crate::machine::{Machine, Recording, Settings};
use crate::memory::Origin;
use crate::outcome::{ALWAYS_WRITTEN, Ending, FaultKind, Witness};
use crate::program::Program;
use crate::record::{Fault, Gap, Location, Outcome, Path, Recorder, Report};
use crate::saved::{Expected, GUESSES, SavedTest, TARGET, may_be_missing};
use crate::solver::Model;
use crate::source::counted;
use crate::svcomp::Property;
use crate::term::Terms;
use crate::watchdog::Watchdog;
use crate::world::{Printed, Stream, World};

/// What a run on one test's inputs did.
pub struct Replayed {
    /// `None` if an assumption ruled the inputs out.
    pub path: Option<Path>,
    pub output: Vec<u8>,
    pub report: Report,
}

/// The tests share one budget. `each` hears of each by its name.
pub fn replay(
    program: &Arc<Program>,
    entry: u32,
    tests: &[(String, SavedTest)],
    options: &Options,
    record: Recording,
    mut each: impl FnMut(&str, &Replayed),
) -> Result<Report, Error> {
    let function = &program.function(entry).ir;
    let watchdog = options.watchdog();
    let context = Context::new(program);
    let terms = context.terms();
    let limits = options.or_effort(USUAL_EFFORT).limits_within(&watchdog);
    let mut total = Report::of(function);
    for (name, test) in tests {
        let (settings, options) = saved_settings(program, entry, &terms, options, name, test)?;
        let settings = Settings { record: Recording { output: true, ..record }, ..settings };
        let executable = &context.executable(settings, &options.all_models());
        let replayed = replay_one(&Runner { executable, terms: &terms, limits: limits.clone() }, name, test, &watchdog);
        each(name, &replayed);
        total.absorb(replayed.report);
        if total.is_cut_short {
            break;
        }
    }
    total.note_front_ends(program, function);
    Ok(total)
}

/// The settings and the options under which the test was saved.
pub fn saved_settings(
    program: &Arc<Program>,
    entry: u32,
    terms: &Terms,
    given: &Options,
    name: &str,
    test: &SavedTest,
) -> Result<(Settings, Options), Error> {
    let (options, function) = (saved_options(given, name, test)?, &program.function(entry).ir);
    let mut settings = options.settings(program, entry)?;
    let mut parameters =
        (0..function.parameters.len()).map(|position| InputId::Parameter(position).plain_name(terms, function));
    let lacks_parameters = parameters.len() > 0 && !parameters.any(|name| test.inputs.has(&name));
    if lacks_parameters && (test.command.is_empty() || &*function.name == "main") {
        let mut rules = settings.room::<InputRules>().clone();
        rules.command_line = test.command_line().or(rules.command_line);
        settings = settings.with_room(rules);
    }
    Ok((settings, options))
}

/// The user's options come last, so that they win.
fn saved_options(given: &Options, name: &str, test: &SavedTest) -> Result<Options, Error> {
    let mut options = Options { args: [&test.declarations[..], &given.args].concat(), ..given.clone() };
    options.no_guesses |= !test.flags.iter().any(|flag| flag == GUESSES);
    for flag in test.flags.iter().filter(|&flag| flag != GUESSES && !flag.starts_with(TARGET)) {
        let kind = |text: &str| FaultKind::from_str(text, false).ok();
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("--allow", text) if let Some(kind) = kind(text) => options.allow.push(kind),
            ("--deny", text) if let Some(kind) = kind(text) => {
                options.deny.extend((!given.allow.contains(&kind)).then_some(kind))
            }
            ("--property", text) if let Some(property) = Property::named(text) => {
                options.property.get_or_insert(property);
            }
            ("--malloc-may-fail", "") => options.malloc_may_fail = true,
            ("--closed-world", "") => options.closed_world = true,
            ("--env", variable) => options.env.insert(0, variable.into()),
            ("--interrupt", handler) => options.interrupt_handlers.push(handler.into()),
            ("--memory", text) if let Some(range) = saved_range(text) => options.memory.push(range),
            ("--unknown-calls", "havoc") => drop(options.unknown_calls.get_or_insert(UnknownCalls::Havoc)),
            ("--stack-size", text) if let Ok(size) = text.parse() => drop(options.stack_size.get_or_insert(size)),
            ("--max-steps", text) if let Ok(steps) = text.parse() => drop(options.max_steps.get_or_insert(steps)),
            _ => return Err(Error::new(format!("{name} was saved with `{flag}`, which this qsym does not know"))),
        }
    }
    Ok(options)
}

fn saved_range(text: &str) -> Option<std::ops::Range<u64>> {
    let address = |text: &str| u64::from_str_radix(text.strip_prefix("0x")?, 16).ok();
    let (start, end) = text.split_once("..")?;
    Some(address(start)?..address(end)?)
}

fn replay_one<'a>(runner: &Runner<'a>, name: &str, test: &'a SavedTest, watchdog: &Watchdog) -> Replayed {
    let image = &runner.executable.image;
    let inputs = &test.inputs;
    let mut run = runner.run(inputs, None);
    let mut report = run.report(watchdog);
    let (machine, ending) = (&run.machine, &run.ending);
    if let Ending::Excluded = ending {
        return Replayed { path: None, output: Vec::new(), report };
    }
    let path = Path { inputs: inputs.clone(), ..Recorder::new(image).record(machine, ending, &Model::default()) };
    let location = Location::of_function(&image.program, image.entry());
    for misfit in misfits(machine, inputs) {
        let message = format!("{name} {misfit}");
        report.add_gap(Gap { up_to: None, reason: "missing-input".into(), message, location: Some(location.clone()) });
    }
    let expected = test.expected.as_ref().filter(|_| report.faults.is_empty() && report.gaps.is_empty());
    if let Some(change) = expected.and_then(|expected| change(expected, &path, &comparable(machine, ending))) {
        report.add_fault(Fault {
            kind: FaultKind::Difference,
            message: format!("{name} no longer ends as it did\n{change}"),
            entry: location.function.clone(),
            location,
            callers: Vec::new(),
            object: None,
            inputs: Witness::default(),
            source_inputs: Vec::new(),
            calls: Vec::new(),
            facts: Vec::new(),
            threads: Vec::new(),
            schedule: Vec::new(),
            requires: None,
            idle_inputs: Vec::new(),
            other_entries: Vec::new(),
            alike: Vec::new(),
            has_outside_bytes: false,
            fingerprint: None,
            trace: Vec::new(),
        });
    }
    report.faults.iter_mut().for_each(|fault| fault.inputs.clone_from(inputs));
    Replayed { path: Some(path), output: output(machine), report }
}

fn output(machine: &Machine) -> Vec<u8> {
    let pieces = machine.state.get::<World>().output.oldest_first().into_iter().flat_map(|piece| match piece {
        Printed::Bytes(Stream::Stdout | Stream::Stderr, bytes) => &bytes[..],
        _ => &[],
    });
    pieces.copied().collect()
}

/// For each byte of the result, whether another run must have it too. An address may differ.
fn comparable(machine: &Machine, ending: &Ending) -> Vec<bool> {
    match (ending, &machine.image.entry().returns) {
        (Ending::Return(Some(value)), Some(AbiType::Aggregate(aggregate)))
            if let Some(id) = value.origin().as_object() =>
        {
            let offsets = 0..aggregate.size.min(ALWAYS_WRITTEN) as i64;
            offsets.map(|at| machine.object(id).content.plain_byte(machine.terms, at).is_some()).collect()
        }
        (Ending::Return(Some(value)), _) => vec![value.origin() == Origin::NONE; 8],
        _ => vec![true],
    }
}

/// The inputs that the program asked for and the test does not have.
fn misfits(machine: &Machine, saved: &Witness) -> Vec<String> {
    // The user may have pinned a parameter that the test lacks.
    let pins = inputs::rules_of(machine)
        .bindings
        .iter()
        .filter(|binding| matches!(binding.shape, Shape::Value(_) | Shape::Text(_)));
    let pinned: Vec<_> =
        pins.map(|binding| inputs::next_name(machine, &InputId::Parameter(binding.parameter))).collect();
    let misfit = |input: &Input| {
        let name = machine.terms.name(input.name);
        let wanted = match &input.kind {
            InputKind::Scalar { value, .. } => Some(u64::from(value.width().div_ceil(8))),
            InputKind::Bytes { size } => size.value(),
            InputKind::Object(pointee) => pointee.size.and_then(|size| size.value()),
            InputKind::Supply(_) | InputKind::Reserved => return None,
        };
        let is_declared = pinned.contains(if let InputId::Pointee { holder, field: None } = &input.id {
            holder
        } else {
            &input.name
        });
        match (saved.size(name), wanted) {
            (None, _) if may_be_missing(&input.id) => None,
            (None, _) if !is_declared => Some(format!("has no value for `{name}`, so zero was used")),
            (Some(size), Some(wanted)) if size != wanted && size < ALWAYS_WRITTEN && !is_declared => {
                Some(format!("has {} for `{name}`, where the program takes {wanted}", counted(size, "byte")))
            }
            _ => None,
        }
    };
    machine.state.get::<Inputs>().list.iter().filter_map(misfit).collect()
}

/// A fault that has gone, or a gap, sets no expectation.
fn change(expected: &Expected, path: &Path, comparable: &[bool]) -> Option<String> {
    let [before, now] =
        [&expected.result, &path.result].map(|result| result.as_ref().map(|bits| bits.to_bytes()).unwrap_or_default());
    let differs = before.iter().zip(&now).zip(comparable).any(|((before, now), &counts)| counts && before != now);
    let is_same =
        expected.outcome == path.outcome && !differs && (before.len() == now.len() || expected.result.is_none());
    let saved = Path { outcome: expected.outcome, result: expected.result.clone(), ..path.clone() };
    (!is_same && !matches!(expected.outcome, Outcome::Fault | Outcome::Gap))
        .then(|| format!("saved: {}\nnow:   {}", saved.ending(), path.ending()))
}
