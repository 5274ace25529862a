//! Pointer parameters with no harness.

mod common;

use common::qsym;

/// Each function of the file, with its fault kinds.
fn verdicts(file: &str) -> Vec<(String, Vec<String>)> {
    let run = qsym(&["check", "--all", file, "--format=json", "--effort=20"]);
    let row = |record: serde_json::Value| {
        assert!(record["gaps"].as_array().unwrap().iter().all(|gap| gap["reason"] == "bound"), "{record}");
        let kinds = record["faults"].as_array().unwrap().iter().map(|fault| fault["kind"].as_str().unwrap().to_owned());
        let mut kinds: Vec<String> = kinds.collect();
        kinds.dedup();
        (record["function"].as_str().unwrap().to_owned(), kinds)
    };
    run.records().into_iter().filter(|record| record["type"] == "function").map(row).collect()
}

#[test]
fn walks_that_overrun_are_found_and_their_near_misses_pass() {
    let verdicts = verdicts("tests/inputs/walks.qbe");
    assert_eq!(verdicts.len(), 14);
    for (function, kinds) in verdicts {
        let expected = if function.starts_with("bad_") { &["out-of-bounds"][..] } else { &[] };
        assert_eq!(kinds, expected, "in {function}");
    }
}

#[test]
fn the_examples_need_no_harness() {
    let row = |function: &str, kinds: &[&str]| (function.to_owned(), kinds.iter().map(|&kind| kind.into()).collect());
    assert_eq!(verdicts("examples/count.qbe"), [row("count", &[]), row("count_buggy", &["out-of-bounds"])]);
    assert_eq!(verdicts("examples/list.qbe"), [row("without", &[]), row("without_buggy", &["null-dereference"])]);
}

#[test]
fn a_witness_keeps_only_the_bytes_that_matter() {
    let run = qsym(&["check", "examples/count.qbe", "count_buggy", "--format=json"]);
    assert_eq!(run.summary()["faults"][0]["inputs"]["*count_buggy:.1"], hex::encode("\"\0"));
}

#[test]
fn a_given_length_is_not_exceeded() {
    let run = qsym(&["check", "tests/inputs/walks.qbe", "bad_copy", "--format=json", "--length=3"]);
    assert_eq!(run.findings(), [""; 0]);
}

#[test]
fn a_declared_buffer_is_not_taken_for_a_string() {
    let run = qsym(&["check", "tests/inputs/walks.qbe", "pair", "--format=json", "--arg=1=buf:4"]);
    let fault = &run.summary()["faults"][0];
    assert_eq!((&fault["kind"], &fault["object"]["size"]), (&"out-of-bounds".into(), &4.into()));
}

#[test]
fn a_stride_that_skips_the_terminator_is_found_at_any_declared_length() {
    for declaration in ["--arg=1=str:7", "--arg=1=str:8"] {
        let words = ["check", "tests/inputs/walks.qbe", "records", "--format=json", declaration];
        let inputs = qsym(&words).summary()["faults"][0]["inputs"].to_string();
        assert_eq!(qsym(&[&words[..], &["--inputs", &inputs]].concat()).findings(), ["out-of-bounds"]);
    }
}

#[test]
fn a_string_keeps_its_size_beside_a_declared_count() {
    let run = qsym(&["check", "tests/inputs/walks.qbe", "zeros", "--format=json", "--arg=1=str:8", "--arg=2=0..9"]);
    assert_eq!(run.summary()["verdict"], "verified");
}
