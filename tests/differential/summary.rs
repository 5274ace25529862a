//! A summary gives, for each input, the ending and the memory of a concrete run.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::case::{Case, gaps};
use crate::common::bits;
use crate::il::{BUFFER_BYTES, Input};
use crate::reference::{Ending, Run};

/// Binding an input rebuilds each expression, which is slow.
const MOST_BOUND: usize = 10;

fn input_names(case: &Case) -> [String; 2] {
    let parameters = &case.program.functions[case.program.entry()].parameters;
    [0, 1].map(|at| format!("{}:t{}", case.program.entry_name(), parameters[at].1.0))
}

/// The reference's view of memory, after the writes in a row of the table.
fn memory(case: &Case, row: &Value) -> Vec<Option<u8>> {
    let mut memory: Vec<Option<u8>> = case.program.data[0].bytes.iter().copied().map(Some).collect();
    let buffer = memory.len();
    memory.resize(buffer + BUFFER_BYTES as usize, None);
    for (place, value) in row["writes"].as_object().into_iter().flatten() {
        let (object, range) = place.trim_end_matches(']').split_once('[').unwrap();
        let offset: usize = range.split("..").next().unwrap().parse().unwrap();
        let start = offset + if object.starts_with('$') { 0 } else { buffer };
        let length = (value.as_str().unwrap().len() - "0x".len()) / 2;
        memory[start..][..length].copy_from_slice(&bits(value).to_le_bytes().map(Some)[..length]);
    }
    memory
}

fn assert_row(case: &Case, row: &Value, input: Input, run: &Run) {
    let found = (row["outcome"].as_str().unwrap(), row["fault"].as_str(), row.get("result").map(bits));
    assert_eq!(found, run.outcome(), "on {input:x?}");
    if found.0 == "return" {
        assert_eq!(memory(case, row), run.memory, "on {input:x?}");
    }
}

fn check_table(case: &Case) {
    let run = case.qsym(&["summary", &case.file, &case.program.entry_name(), "--table", "--jobs=1"]);
    assert_eq!(gaps(&run), [""; 0]);
    let names = input_names(case);
    let key = |row: &Value| names.each_ref().map(|name| row["inputs"].get(name).map_or(0, bits));
    let rows = run.records().into_iter().filter(|record| record["type"] == "row");
    let rows: HashMap<Input, Value> = rows.map(|row| (key(&row), row)).collect();
    // The table leaves out the bits that do not matter.
    let masks = rows.keys().fold([0; 2], |masks, key| [masks[0] | key[0], masks[1] | key[1]]);
    for (&input, run) in case.inputs.iter().zip(case.runs()) {
        assert_row(case, &rows[&[input[0] & masks[0], input[1] & masks[1]]], input, run);
    }
}

fn check_expressions(case: &Case) {
    let mut options = qsym::Options::default();
    (options.args, options.jobs, options.max_paths) = (case.declarations(), Some(1), Some(300));
    options.solver_timeout = Some(std::time::Duration::from_secs(1));
    let summary = qsym::Program::load([&case.file]).unwrap().summarize(&case.program.entry_name(), &options).unwrap();
    let names = input_names(case);
    for (&input, run) in case.inputs.iter().zip(case.runs()).take(MOST_BOUND) {
        let value = |expression: &qsym::Expression| {
            expression.evaluate(&[(&names[0], input[0]), (&names[1], input[1])]).unwrap()
        };
        if value(&summary.domain) == 0 {
            assert!(!summary.report.gaps.is_empty(), "nothing excuses leaving out {input:x?}");
            continue;
        }
        let stops = summary.stops.iter().filter(|stop| value(&stop.condition) == 1);
        let found: Vec<Value> =
            stops.map(|stop| json!([stop.outcome, stop.fault, stop.status.as_ref().map(value)])).collect();
        match (run.ending, run.fault()) {
            (Ending::Return(result), None) => {
                assert_eq!((summary.result.as_ref().map(value), found), (Some(result), Vec::new()), "on {input:x?}")
            }
            _ => assert_eq!(found, [json!(run.outcome())], "on {input:x?}"),
        }
    }
}

pub fn evaluates_to_each_run(case: &Case) {
    if case.is_enumerated() { check_table(case) } else { check_expressions(case) }
}
