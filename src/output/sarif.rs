//! A report as SARIF 2.1.0, with what GitHub's code scanning requires. Faults are results; gaps and assumptions are
//! the run's notifications.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use crate::outcome::FaultKind;
use crate::record::{Fault, Location, Report};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
/// GitHub shows no more steps of one flow.
const MOST_STEPS: usize = 1000;

pub fn sarif(report: &Report) -> String {
    let writer = Writer { root: repository_root() };
    let kinds: BTreeSet<_> = report.faults.iter().map(|fault| fault.kind).collect();
    let gaps = report.gaps.iter().map(|gap| {
        let locations: Vec<_> = gap.location.iter().map(|place| writer.location(place)).collect();
        json!({"level": "warning", "descriptor": {"id": gap.reason}, "message": message(&gap.message), "locations": locations})
    });
    let assumptions = report.assumptions.iter().map(|text| json!({"level": "note", "message": message(text)}));
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "qsym",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": kinds.into_iter().map(rule).collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": true,
                "toolExecutionNotifications": gaps.chain(assumptions).collect::<Vec<_>>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": report.faults.iter().map(|fault| writer.result(fault)).collect::<Vec<_>>(),
            "properties": {"verdict": report.verdict, "paths": report.paths},
        }],
    });
    format!("{log:#}\n")
}

/// In a worktree or a submodule, `.git` is a file.
fn repository_root() -> Option<PathBuf> {
    let current = Path::new(".").canonicalize().ok()?;
    current.ancestors().find(|folder| folder.join(".git").exists()).map(PathBuf::from)
}

fn rule(kind: FaultKind) -> Value {
    let what = match kind {
        FaultKind::Difference => "Two runs that should behave alike do not".into(),
        FaultKind::Reached => "The target can be reached".into(),
        _ => kind.to_possible_value().and_then(|own| own.get_help().map(ToString::to_string)).unwrap_or_default(),
    };
    let help = format!(
        "Run the function on the inputs in the message to see the fault. If no caller passes those, say so with `requires` \
         in qsym.toml. `qsym check --save-baseline` accepts the faults that are known, and `--allow {kind}` turns the check off."
    );
    json!({
        "id": kind,
        "name": kind,
        "shortDescription": message(&what),
        "fullDescription": message(&format!("{what}. qsym has found inputs for this, and has confirmed it by a run on them.")),
        "help": message(&help),
        "defaultConfiguration": {"level": "error"},
        "properties": {"problem.severity": "error", "tags": ["correctness"]},
    })
}

/// SARIF reads `[text](target)` as a link and braces as placeholders. It has no escape outside a link.
fn message(text: &str) -> Value {
    let text = text.replace("](", "] (");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

struct Writer {
    root: Option<PathBuf>,
}

impl Writer {
    fn result(&self, fault: &Fault) -> Value {
        let inputs = fault.shown_inputs().join(", ");
        let text = if inputs.is_empty() { fault.message.clone() } else { format!("{}, with {inputs}", fault.message) };
        let text =
            if fault.calls.is_empty() { text } else { format!("{text}, in these calls: {}", fault.calls.join(" ")) };
        let frames =
            [&fault.location].into_iter().chain(&fault.callers).map(|frame| json!({"location": self.location(frame)}));
        let related = object_history(fault).map(|(place, what)| self.explained(place, what));
        let fingerprints: serde_json::Map<_, _> =
            fault.fingerprint.iter().map(|own| ("qsym/v1".into(), json!(own))).collect();
        json!({
            "partialFingerprints": fingerprints,
            "ruleId": fault.kind,
            "level": "error",
            "message": message(&text),
            "locations": [self.location(&fault.location)],
            "relatedLocations": related.collect::<Vec<_>>(),
            "codeFlows": [{"threadFlows": self.thread_flows(fault)}],
            "stacks": [{"frames": frames.collect::<Vec<_>>()}],
            "properties": {"entry": fault.entry, "inputs": fault.inputs},
        })
    }

    /// The steps of each thread, or with no threads the story of the object and the calls that lead to the fault.
    fn thread_flows(&self, fault: &Fault) -> Vec<Value> {
        let mut steps =
            Vec::from_iter(fault.schedule.iter().map(|step| (step.thread, &step.location, step.action.clone())));
        if steps.is_empty() {
            steps.extend(object_history(fault).map(|(place, what)| (0, place, format!("the object is {what}"))));
            let callees = [&fault.location].into_iter().chain(&fault.callers);
            let calls = Vec::from_iter(fault.callers.iter().zip(callees));
            steps.extend(
                calls.into_iter().rev().map(|(call, callee)| (0, call, format!("calls `{}`", callee.function))),
            );
            steps.push((0, &fault.location, fault.message.clone()));
        }
        let mut flows = BTreeMap::<_, Vec<Value>>::new();
        for (order, (thread, place, what)) in steps.iter().enumerate().skip(steps.len().saturating_sub(MOST_STEPS)) {
            flows
                .entry(thread)
                .or_default()
                .push(json!({"location": self.explained(place, what), "executionOrder": order}));
        }
        flows.into_iter().map(|(thread, steps)| json!({"id": format!("thread {thread}"), "locations": steps})).collect()
    }

    fn explained(&self, place: &Location, what: &str) -> Value {
        let mut location = self.location(place);
        location["message"] = message(what);
        location
    }

    /// The source line if it is known. cproc gives none, and lines of its IL mean nothing in the C file.
    fn location(&self, location: &Location) -> Value {
        let (file, line, column) = match (&location.source, location.file.strip_suffix(" (IL)")) {
            (Some(source), _) => (&*source.file, source.line.max(1), source.column),
            (None, Some(file)) => (file, 1, None),
            (None, None) => (&*location.file, location.line, None),
        };
        json!({
            "physicalLocation": {"artifactLocation": {"uri": self.uri(Path::new(file))}, "region": region(file, line, column)},
            "logicalLocations": [{"name": location.function, "kind": "function"}],
        })
    }

    /// From the repository's root, if there is one and the file lies in it.
    fn uri(&self, file: &Path) -> String {
        let whole = file.canonicalize().ok().filter(|_| self.root.is_some());
        let inside = whole.as_deref().zip(self.root.as_ref()).and_then(|(whole, root)| whole.strip_prefix(root).ok());
        let path = inside.or(whole.as_deref()).unwrap_or(file);
        let scheme = if path.is_absolute() { "file://" } else { "" };
        format!("{scheme}{}", percent_encode(path.as_os_str().as_encoded_bytes(), RESERVED))
    }
}

fn object_history(fault: &Fault) -> impl Iterator<Item = (&Location, &'static str)> {
    let events =
        fault.object.iter().flat_map(|object| [(&object.allocated, "allocated"), (&object.released, "released")]);
    events.filter_map(|(place, what)| Some((place.as_ref()?, what)))
}

/// The word at the column, or else the line. Compilers count bytes, and a report holds no text, so this needs the file.
fn region(file: &str, line: u32, column: Option<u32>) -> Value {
    let bytes = Some(Path::new(file)).filter(|file| file.is_file()).and_then(|file| crate::frontend::read(file).ok());
    let text = bytes.as_ref().and_then(|bytes| bytes.split(|&byte| byte == b'\n').nth(line as usize - 1));
    let text = text.unwrap_or_default().trim_ascii_end();
    let indent = text.len() - text.trim_ascii_start().len();
    let start = column.map_or(indent, |column| (column as usize).saturating_sub(1));
    let word = text.iter().skip(start).take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    let end = if column.is_some() { start + word } else { text.len() };
    let in_characters = |offset: usize| match text.get(..offset) {
        Some(before) => String::from_utf8_lossy(before).trim_start_matches('\u{feff}').chars().count() + 1,
        None => offset + 1,
    };
    let (start, end) = (in_characters(start), in_characters(end));
    json!({"startLine": line, "startColumn": start, "endLine": line, "endColumn": end.max(start + 1)})
}
