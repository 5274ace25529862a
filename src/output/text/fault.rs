//! A fault as a diagnostic: the instruction, the calls, the object, the inputs and a command.

use std::ffi::{OsStr, OsString};

use indexmap::IndexSet;

use super::Style;
use super::closing::first_few;
use crate::ir::Function;
use crate::outcome::{Bits, FaultKind, SourceLine, Witness};
use crate::record::{Fault, Location, Object, Step, Thread};
use crate::source::{Diagnostic, Sources, counted, printable};

/// Longer inputs go to a file in the cache, and the command names that.
const LONGEST_INPUTS: usize = 160;
const LONGEST_COMMAND: usize = 4000;
const CALLS_AT_EACH_END: usize = 6;

const MOST_INPUTS: usize = 100;
const MOST_OTHERS: usize = 6;
const MOST_STEPS: usize = 24;

/// The command that found a fault, less what chose among inputs.
#[derive(Clone)]
pub struct Reproduction<'a> {
    pub words: Vec<OsString>,
    /// The user's own `--arg`s.
    pub declarations: &'a [String],
    pub function: &'a Function,
    /// Whether the entry is a test that is a starting point.
    pub is_test: bool,
}

impl Reproduction<'_> {
    fn command(&self, inputs: &Witness) -> Option<String> {
        let mut words = self.words.clone();
        let (given, values) = match self.pins(inputs) {
            Some(pins) => (None, pins),
            None => (Some(serde_json::to_string(inputs).ok()?), self.declarations.to_vec()),
        };
        words.extend(values.into_iter().flat_map(|value| ["--arg".into(), value.into()]));
        if let Some(json) = given {
            let file = (json.len() > LONGEST_INPUTS).then(|| crate::frontend::keep_inputs(&json)).flatten();
            words.extend(["--inputs".into(), file.map_or(json.into(), OsString::from)]);
        }
        let command = words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ");
        (command.len() <= LONGEST_COMMAND).then_some(command)
    }

    /// An `--arg` for each input, if they are all scalar parameters.
    fn pins(&self, inputs: &Witness) -> Option<Vec<String>> {
        let function = self.function;
        let pin = |(position, (_, temp)): (usize, &(_, crate::ir::TempId))| {
            let name = &function.temporaries[temp.0 as usize].name;
            let value = match *inputs.value(&format!("{}:{name}", function.name))? {
                Bits::Integer(bits, width) => crate::term::signed(bits, width).to_string(),
                Bits::Float(bits, _) => format!("{bits:#x}"),
                Bits::Bytes(_) => return None,
            };
            // cproc's parameters have only numbers for names.
            Some(if name.starts_with('.') { format!("{}={value}", position + 1) } else { format!("{name}={value}") })
        };
        let pins: Vec<String> = function.parameters.iter().enumerate().map(pin).collect::<Option<_>>()?;
        (pins.len() == inputs.0.len() && !self.is_test).then_some(pins)
    }
}

/// As a shell reads it. What a terminal would not show as it is gets POSIX's `$'...'`.
fn quoted(word: &OsStr) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"=-_./:,+@".contains(&byte);
    match word.to_str().filter(|text| printable(text) == *text && !text.contains(['\n', '\t'])) {
        Some(text) if !text.is_empty() && text.bytes().all(is_plain) => text.into(),
        Some(text) => format!("'{}'", text.replace('\'', r"'\''")),
        None => {
            let spell = |&byte: &u8| if is_plain(byte) { char::from(byte).into() } else { format!("\\{byte:03o}") };
            format!("$'{}'", word.as_encoded_bytes().iter().map(spell).collect::<String>())
        }
    }
}

pub fn fault(sources: &Sources, fault: &Fault, reproduction: Option<&Reproduction>, style: Style) -> String {
    let (title, details) = fault.message.split_once('\n').unwrap_or((&fault.message, ""));
    let mut diagnostic = Diagnostic::new(title).code(fault.kind.to_string());
    if fault.kind == FaultKind::Reached {
        diagnostic = diagnostic.success();
    }
    if fault.kind == FaultKind::Difference {
        diagnostic = diagnostic.note(details);
    } else {
        diagnostic =
            mark(sources, diagnostic, &fault.location, &format!("in `{}`", fault.location.function), Diagnostic::at);
        // A leak is blamed on its allocation, which is not worth quoting twice.
        diagnostic = fault
            .object
            .iter()
            .filter(|_| fault.kind != FaultKind::Leak)
            .fold(diagnostic, |diagnostic, object| describe_object(sources, diagnostic, object, fault.kind));
    }
    diagnostic = fault
        .threads
        .iter()
        .take(MOST_OTHERS)
        .fold(diagnostic, |diagnostic, thread| diagnostic.note(thread_text(thread)));
    if let Some(more @ 1..) = fault.threads.len().checked_sub(MOST_OTHERS) {
        diagnostic = diagnostic.note(format!("--format json lists {} more", counted(more as u64, "thread")));
    }
    if !fault.callers.is_empty() && fault.threads.is_empty() {
        let call = |caller: &Location| format!("called from `{}` at {}", caller.function, place(caller));
        diagnostic = diagnostic.note(fault.callers.iter().map(call).collect::<Vec<_>>().join("\n"));
    }
    if !fault.calls.is_empty() {
        let mut calls = fault.calls.clone();
        if let Some(more @ 2..) = calls.len().checked_sub(2 * CALLS_AT_EACH_END) {
            calls.splice(
                CALLS_AT_EACH_END..CALLS_AT_EACH_END + more,
                [format!("/* {more} more calls, which --format json lists */")],
            );
        }
        diagnostic = diagnostic.note(format!("in these calls:\n    {}", calls.join("\n    ")));
    }
    let inputs = first_few(fault.shown_inputs(), MOST_INPUTS, "inputs");
    if !inputs.is_empty() {
        diagnostic = diagnostic.note(format!("with {}", inputs.join("\n     ")));
    }
    if !fault.schedule.is_empty() {
        diagnostic = diagnostic.note(schedule_text(&fault.schedule));
    }
    diagnostic = fault.facts.iter().fold(diagnostic, |diagnostic, fact| diagnostic.note(fact));
    if !fault.alike.is_empty() {
        let places =
            fault.alike.iter().map(|other| format!("`{}` at {}", other.kind, other.location.place())).collect();
        diagnostic =
            diagnostic.note(format!("the same cause gives {}", first_few(places, MOST_OTHERS, "faults").join(", ")));
    }
    let others = fault.alike.iter().flat_map(|other| other.other_entries.iter().chain([&other.entry]));
    let entries = IndexSet::<&String>::from_iter([&fault.entry].into_iter().chain(&fault.other_entries).chain(others));
    if entries.len() > 1 {
        let names = entries.into_iter().map(|entry| format!("`{entry}`")).collect();
        diagnostic =
            diagnostic.note(format!("it is reached from {}", first_few(names, MOST_OTHERS, "entries").join(", ")));
    }
    if let Some(expression) = &fault.requires {
        let table = format!("[function.{}]", fault.entry);
        diagnostic = diagnostic.help(format!(
            "if callers may not pass this, add to qsym.toml:\n    {table}\n    requires = [{expression:?}]"
        ));
    }
    if let Some(reproduction) = reproduction {
        diagnostic = diagnostic.help(match reproduction.command(&fault.inputs) {
            Some(command) => format!("to see it again: {command}"),
            None => "to see it again, save the output of --format json and pass it to `qsym replay`".into(),
        });
    }
    sources.render(&diagnostic, style.0) + "\n"
}

fn thread_text(Thread { number, action, stack, holds }: &Thread) -> String {
    let holding = if holds.is_empty() { "no lock".into() } else { holds.join(", ") };
    let frames = stack.iter().map(|frame| format!("\n    in `{}` at {}", frame.function, place(frame)));
    format!("thread {number} {action}, and holds {holding}") + &frames.collect::<String>()
}

fn schedule_text(schedule: &[Step]) -> String {
    let (earlier, last) = schedule.split_at(schedule.len().saturating_sub(MOST_STEPS));
    let line = |step: &Step| format!("\n    thread {} {} at {}", step.thread, step.action, step.location.place());
    let start = if earlier.is_empty() {
        "in this schedule:"
    } else {
        "in a schedule that ends so, and that --format json lists:"
    };
    start.to_owned() + &last.iter().map(line).collect::<String>()
}

fn place(location: &Location) -> String {
    match &location.source {
        Some(source) if !location.is_translated() => format!("{source} ({location})"),
        _ => location.place(),
    }
}

/// A report that was read from a file has no text to quote.
fn mark(
    sources: &Sources,
    diagnostic: Diagnostic,
    location: &Location,
    label: &str,
    quote: fn(Diagnostic, crate::source::Span, String) -> Diagnostic,
) -> Diagnostic {
    match (location.span, &location.source) {
        (_, Some(SourceLine { file, line, column })) if location.is_translated() => {
            match sources.original_span(file, *line, *column) {
                Some(span) => quote(diagnostic, span, label.into()),
                None => diagnostic.note(format!("{label} at {}", location.place())),
            }
        }
        (Some(span), Some(source)) => quote(diagnostic, span, format!("{label}, from {source}")),
        (Some(span), None) => quote(diagnostic, span, label.into()),
        (None, _) => diagnostic.note(format!("{label} at {}", place(location))),
    }
}

fn describe_object(sources: &Sources, mut diagnostic: Diagnostic, object: &Object, kind: FaultKind) -> Diagnostic {
    let name = object.name.as_ref().map(|name| format!(" `{name}`")).unwrap_or_default();
    let size = object.size.map(|size| format!(" of {}", counted(size, "byte"))).unwrap_or_default();
    let described = format!("the {} object{name}{size}", object.storage);
    diagnostic = match &object.allocated {
        Some(allocated) => {
            mark(sources, diagnostic, allocated, &format!("{described} was allocated"), Diagnostic::also)
        }
        None => diagnostic.note(format!("this concerns {described}")),
    };
    let ended = match kind {
        FaultKind::UseAfterScope => "its block ended",
        _ if object.storage == "stack" => "its function returned",
        _ => "it was freed",
    };
    object
        .released
        .iter()
        .fold(diagnostic, |diagnostic, released| mark(sources, diagnostic, released, ended, Diagnostic::also))
}
