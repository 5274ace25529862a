//! A report as SARIF 2.1.0. Faults are results; gaps and assumptions are the run's notifications.

use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::record::{Fault, Location, Report};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn sarif(report: &Report) -> String {
    let kinds: BTreeSet<_> = report.faults.iter().map(|fault| fault.kind).collect();
    let gaps = report.gaps.iter().map(|gap| {
        let locations: Vec<_> = gap.location.iter().map(location).collect();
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
                "rules": kinds.iter().map(|kind| json!({"id": kind})).collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": true,
                "toolExecutionNotifications": gaps.chain(assumptions).collect::<Vec<_>>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": report.faults.iter().map(result).collect::<Vec<_>>(),
            "properties": {"verdict": report.verdict, "paths": report.paths},
        }],
    });
    format!("{log:#}\n")
}

/// SARIF reads `[text](target)` as a link and braces as placeholders. It has no escape outside a link.
fn message(text: &str) -> Value {
    let text = text.replace("](", "] (");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn result(fault: &Fault) -> Value {
    let inputs = fault.shown_inputs().join(", ");
    let text = if inputs.is_empty() { fault.message.clone() } else { format!("{}, with {inputs}", fault.message) };
    let text = if fault.calls.is_empty() { text } else { format!("{text}, in these calls: {}", fault.calls.join(" ")) };
    let frames = [&fault.location].into_iter().chain(&fault.callers).map(|frame| json!({"location": location(frame)}));
    let object =
        fault.object.iter().flat_map(|object| [("allocated", &object.allocated), ("released", &object.released)]);
    let related = object.filter_map(|(what, place)| {
        let mut related = location(place.as_ref()?);
        related["message"] = message(what);
        Some(related)
    });
    let fingerprints: serde_json::Map<_, _> =
        fault.fingerprint.iter().map(|own| ("qsym/v1".into(), json!(own))).collect();
    json!({
        "partialFingerprints": fingerprints,
        "ruleId": fault.kind,
        "level": "error",
        "message": message(&text),
        "locations": [location(&fault.location)],
        "relatedLocations": related.collect::<Vec<_>>(),
        "stacks": [{"frames": frames.collect::<Vec<_>>()}],
        "properties": {"entry": fault.entry, "inputs": fault.inputs},
    })
}

/// The source line if it is known. cproc gives none, and lines of its IL mean nothing in the C file.
fn location(location: &Location) -> Value {
    let (file, line) = match (&location.source, location.file.strip_suffix(" (IL)")) {
        (Some(source), _) => (&*source.file, source.line.max(1)),
        (None, Some(file)) => (file, 1),
        (None, None) => (&*location.file, location.line),
    };
    let mut region = json!({"startLine": line});
    if let Some(column) = location.source.as_ref().and_then(|source| source.column) {
        region["startColumn"] = in_characters(file, line, column).unwrap_or(column).into();
    }
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    json!({
        "physicalLocation": {
            "artifactLocation": {"uri": format!("{scheme}{}", utf8_percent_encode(file, RESERVED))},
            "region": region,
        },
        "logicalLocations": [{"name": location.function, "kind": "function"}],
    })
}

/// Compilers count bytes. A report holds no text, so this needs the file.
fn in_characters(file: &str, line: u32, column: u32) -> Option<u32> {
    let bytes =
        Some(Path::new(file)).filter(|file| file.is_file()).and_then(|file| crate::frontend::read(file).ok())?;
    let before = bytes.split(|&byte| byte == b'\n').nth(line as usize - 1)?.get(..(column as usize).checked_sub(1)?)?;
    Some(String::from_utf8_lossy(before).trim_start_matches('\u{feff}').chars().count() as u32 + 1)
}
