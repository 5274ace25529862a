//! `qsym replay`

use std::path::PathBuf;
use std::sync::Arc;

use clap::ValueEnum;
use colored::Color;

use super::arguments::{Common, Format, Locals};
use super::terminal::Terminal;
use crate::error::Error;
use crate::explore::{News, Plan, Visitor, explore};
use crate::ir::AbiType;
use crate::machine::{
    Assignment, Ending, FaultKind, Image, InputKind, Machine, Printed, Settings, Shape, Stream, Witness,
};
use crate::memory::Origin;
use crate::program::Program;
use crate::query::{self, Options, UnknownCalls};
use crate::record::{Fault, Gap, Location, Outcome, Path, Recorder, Report};
use crate::report::{self, counted};
use crate::saved::{self, Expected, SavedTest};
use crate::source::printable;

/// A saved buffer may lack the zeros that follow this many bytes.
const ALWAYS_SAVED: u64 = 1 << 16;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// A .ktest file, a directory of them, or the output of --format json
    #[arg(value_name = "TEST", conflicts_with_all = ["inputs", "shard"])]
    test: PathBuf,
    /// The files to link, then the function to run
    #[arg(required = true, value_name = "FILE... FUNCTION")]
    words: Vec<PathBuf>,
    /// Run only the Nth test in TEST
    #[arg(long, value_name = "N")]
    path: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    pub common: Common,
}

/// What a run on a test's inputs did.
struct Replayed {
    path: Path,
    /// For each byte of the result, whether another run must have it too.
    comparable: Vec<bool>,
    output: Vec<u8>,
    /// The inputs that the program asked for and the test does not have.
    misfits: Vec<String>,
}

pub fn replay(Arguments { test, words, path, common }: Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    terminal.require_format("`replay`", &[Format::Text, Format::Json, Format::Sarif])?;
    let mut tests = saved::load(&test)?;
    let (program, entry) = common.load_function(&words)?;
    let function = program.function(entry).ir.name.to_string();
    if let Some(number) = path.map(usize::from) {
        let error = || Error::new(format!("{} holds only {}", test.display(), counted(tests.len() as u64, "test")));
        tests = vec![tests.get(number - 1).cloned().ok_or_else(error)?];
    }
    let other = tests[0].1.function.clone().unwrap_or_default();
    tests.retain(|(_, test)| test.function.as_ref().is_none_or(|saved| *saved == function));
    if tests.is_empty() {
        return Err(Error::new(format!("{} was saved for `{other}`, not for `{function}`", test.display())));
    }
    let mut total = Report { function: Some(function), ..Report::default() };
    total.assumptions.push(format!("the inputs are those of {}", test.display()));
    for (name, test) in &tests {
        let options = saved_options(&common.options, name, test)?;
        let report = replay_one(name, test, &image(&program, entry, test, &options, terminal)?, &options, terminal);
        let is_interrupted = report.gaps.iter().any(|gap| gap.reason == crate::machine::Reason::Interrupted.code());
        total.absorb(report);
        if is_interrupted || terminal.failure.is_some() {
            break;
        }
    }
    Ok(terminal.conclude(total))
}

/// The user's options come last, so that they win.
fn saved_options(own: &Options, name: &str, test: &SavedTest) -> Result<Options, Error> {
    let mut options = Options { args: [&test.declarations[..], &own.args].concat(), ..own.clone() };
    for flag in &test.flags {
        let kind = |text: &str| FaultKind::from_str(text, false).ok();
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("--allow", text) if let Some(kind) = kind(text) => options.allow.push(kind),
            ("--deny", text) if let Some(kind) = kind(text) => {
                options.deny.extend((!own.allow.contains(&kind)).then_some(kind))
            }
            ("--malloc-may-fail", "") => options.malloc_may_fail = true,
            ("--unknown-calls", "havoc") => drop(options.unknown_calls.get_or_insert(UnknownCalls::Havoc)),
            ("--max-steps", text) if let Ok(steps) = text.parse() => drop(options.max_steps.get_or_insert(steps)),
            _ => return Err(Error::new(format!("{name} was saved with `{flag}`, which this qsym does not know"))),
        }
    }
    Ok(options)
}

fn image(
    program: &Arc<Program>,
    entry: u32,
    test: &SavedTest,
    options: &Options,
    terminal: &Terminal,
) -> Result<Arc<Image>, Error> {
    let (display, settings) = (&terminal.display, options.settings(program, entry)?);
    let function = &program.function(entry).ir;
    let is_parameter =
        |input: &Assignment| input.name.strip_prefix(&*function.name).is_some_and(|rest| rest.starts_with(':'));
    let takes_command_line = test.command.is_empty() || &*function.name == "main";
    let lacks_parameters = !function.parameters.is_empty() && !test.inputs.0.iter().any(is_parameter);
    let settings = Settings {
        arguments: test.arguments().filter(|_| takes_command_line && lacks_parameters),
        keep_locals: display.locals == Locals::All,
        record_blocks: display.format == Format::Json,
        record_output: true,
        ..settings
    };
    Ok(query::image(program, settings))
}

fn replay_one(name: &str, test: &SavedTest, image: &Arc<Image>, options: &Options, terminal: &mut Terminal) -> Report {
    let (program, recorder) = (&image.program, Recorder::new(image));
    let visitor: Visitor<Replayed> = Box::new(move |machine, ending, model| {
        let mut path = recorder.record(machine, ending, model);
        path.inputs = machine.given.cloned().unwrap_or_default();
        Replayed {
            comparable: comparable(machine, ending),
            output: output(machine),
            misfits: misfits(machine, &path.inputs),
            path,
        }
    });
    let plan = Plan { jobs: 1, shard: None, given: Some(test.inputs.clone()), ..terminal.plan(options) };
    let mut replayed = None;
    let mut report = explore(image, plan, Some(visitor), |news| match news {
        News::Path(path) => {
            replayed = Some(path);
            std::ops::ControlFlow::Continue(())
        }
        news => terminal.hear(news, None),
    });
    if let Some(replayed) = replayed {
        print(name, &replayed, terminal);
        let location = Location::of_function(program, &program.function(image.settings.entry).ir);
        for misfit in &replayed.misfits {
            let message = format!("{name} {misfit}");
            report.add_gap(Gap { reason: "missing-input".into(), message, location: Some(location.clone()) });
        }
        let is_sound = report.faults.is_empty() && report.gaps.is_empty();
        if let Some(change) =
            test.expected.as_ref().filter(|_| is_sound).and_then(|expected| change(expected, &replayed))
        {
            report.add_fault(Fault {
                kind: FaultKind::Difference,
                message: format!("{name} no longer ends as it did\n{change}"),
                entry: location.function.clone(),
                location,
                callers: Vec::new(),
                object: None,
                inputs: test.inputs.clone(),
            });
        }
    }
    for fault in &mut report.faults {
        fault.inputs.clone_from(&test.inputs);
        terminal.print_fault(&program.sources, fault, None);
    }
    report
}

fn print(name: &str, Replayed { path, output, .. }: &Replayed, terminal: &mut Terminal) {
    let style = terminal.style;
    match terminal.display.format {
        _ if terminal.display.quiet => {}
        Format::Json => terminal.print(&report::json_line("path", path)),
        Format::Text => {
            let mut text =
                format!("{} {}\n{}", style.paint("[replay]", Color::Cyan), printable(name), report::path(path, style));
            if !output.is_empty() {
                text += &format!("{}\n", style.paint("Output:", Color::Blue));
                text.extend(String::from_utf8_lossy(output).lines().map(|line| format!("\t{}\n", printable(line))));
            }
            terminal.print_record(&text);
        }
        Format::Sarif | Format::Smt => {}
    }
}

fn output(machine: &Machine) -> Vec<u8> {
    let pieces = machine.state.world.output.oldest_first().into_iter().flat_map(|piece| match piece {
        Printed::Bytes(Stream::Stdout | Stream::Stderr, bytes) => &bytes[..],
        _ => &[],
    });
    pieces.copied().collect()
}

/// Addresses and undefined bytes may differ from run to run.
fn comparable(machine: &Machine, ending: &Ending) -> Vec<bool> {
    match (ending, &machine.image.program.function(machine.settings().entry).ir.returns) {
        (Ending::Return(Some(value)), Some(AbiType::Aggregate(aggregate)))
            if let Some(id) = value.origin.as_object() =>
        {
            let offsets = 0..aggregate.size.min(ALWAYS_SAVED) as i64;
            offsets
                .map(|at| crate::emit::plain_byte(machine.terms, &machine.object(id).content, at).is_some())
                .collect()
        }
        (Ending::Return(Some(value)), _) => vec![value.origin == Origin::NONE; 8],
        _ => vec![true],
    }
}

fn misfits(machine: &Machine, saved: &Witness) -> Vec<String> {
    let function = &machine.image.program.function(machine.settings().entry).ir;
    let misfit = |input: &crate::machine::Input| {
        let name = machine.terms.name(input.name);
        let wanted = match &input.kind {
            InputKind::Scalar { value, .. } => Some(u64::from(value.width().div_ceil(8))),
            InputKind::Bytes { size } => size.value(),
            InputKind::Object(pointee) => pointee.size.and_then(|size| size.value()),
        };
        // The user may have pinned a parameter that the test lacks.
        let is_declared = machine.settings().bindings.iter().any(|binding| {
            let parameter = &function.temporaries[function.parameters[binding.parameter].1.0 as usize].name;
            matches!(binding.shape, Shape::Value(_) | Shape::Text(_))
                && name.trim_start_matches('*') == format!("{}:{parameter}", function.name)
        });
        match (saved.size(name), wanted) {
            (None, _) if !is_declared => Some(format!("has no value for `{name}`, so zero was used")),
            (Some(size), Some(wanted)) if size != wanted && size < ALWAYS_SAVED && !is_declared => {
                Some(format!("has {} for `{name}`, where the program takes {wanted}", counted(size, "byte")))
            }
            _ => None,
        }
    };
    machine.state.world.inputs.iter().filter_map(misfit).collect()
}

/// A fault that has gone, or a gap, sets no expectation.
fn change(expected: &Expected, Replayed { path, comparable, .. }: &Replayed) -> Option<String> {
    let [before, now] =
        [&expected.result, &path.result].map(|result| result.as_ref().map(|bits| bits.to_bytes()).unwrap_or_default());
    let differs = before.iter().zip(&now).zip(comparable).any(|((before, now), &counts)| counts && before != now);
    let is_same =
        expected.outcome == path.outcome && !differs && (before.len() == now.len() || expected.result.is_none());
    let saved = Path { outcome: expected.outcome, result: expected.result.clone(), ..path.clone() };
    (!is_same && !matches!(expected.outcome, Outcome::Fault | Outcome::Gap))
        .then(|| format!("saved: {}\nnow:   {}", report::ending(&saved).0, report::ending(path).0))
}
