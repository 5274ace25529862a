//! A verdict depends on the program, and not on which command asks for it or on what inputs are called.

mod common;

use std::collections::BTreeSet;
use std::fs;
use std::ops::ControlFlow;

use common::{qsym, qsym_on, text};
use qsym::{Options, Program};
use serde_json::{Value, json};

/// The verdict, and each fault's kind and line. Only `check` gets past qsym's own bounds, so those do not count.
fn outcome(report: &Value) -> (String, BTreeSet<String>) {
    let place = |fault: &Value| format!("{} at line {}", fault["kind"], fault["location"]["line"]);
    let is_bounded = report["verdict"] == "incomplete"
        && report["gaps"].as_array().unwrap().iter().all(|gap| gap["reason"] == "bound");
    (
        if is_bounded { "verified" } else { report["verdict"].as_str().unwrap() }.into(),
        report["faults"].as_array().unwrap().iter().map(place).collect(),
    )
}

fn summary(words: &[&str]) -> Value {
    qsym(&[words, &["--format=json", "--quiet"]].concat()).summary()
}

fn in_shards(count: u32, words: &[&str]) -> Value {
    let directory = tempfile::tempdir().unwrap();
    let part = |index: u32| {
        let path = directory.path().join(index.to_string());
        fs::write(&path, summary(&[words, &[&format!("--shard={index}/{count}")]].concat()).to_string()).unwrap();
        text(&path).to_owned()
    };
    let parts: Vec<String> = (1..=count).map(part).collect();
    summary(&[vec!["combine"], parts.iter().map(String::as_str).collect()].concat())
}

/// Asks through every command and method, and gives the one outcome.
#[track_caller]
fn agreed(file: &str, function: &str, declarations: &[&str], is_bounded: bool) -> (String, BTreeSet<String>) {
    let (program, mut options) = (Program::load([file]).unwrap(), Options::default());
    options.length = is_bounded.then_some(8);
    let stated = is_bounded.then_some("--length=8");

    options.args = declarations.iter().map(|&declaration| declaration.into()).collect();
    let words = [
        vec![file, function],
        Vec::from_iter(stated),
        declarations.iter().flat_map(|&declaration| ["--arg", declaration]).collect(),
    ]
    .concat();
    let check = |more: &[&'static str]| [&["check"], &words[..], more].concat();
    let wanted = outcome(&summary(&check(&["--jobs=1"])));
    for (way, report) in [
        ("--jobs 3", summary(&check(&["--jobs=3"]))),
        ("--search bfs", summary(&check(&["--search=bfs"]))),
        ("a listing", summary(&words)),
        ("one shard", in_shards(1, &check(&[]))),
        ("three shards", in_shards(3, &check(&[]))),
        ("summary", summary(&[&["summary"], &words[..]].concat())),
        ("Program::check", json!(program.check(function, &options).unwrap())),
        ("Program::explore", json!(program.explore(function, &options, |_| ControlFlow::Continue(())).unwrap())),
        ("Program::summarize", json!(program.summarize(function, &options).unwrap().report)),
    ] {
        assert_eq!(outcome(&report), wanted, "`{function}` through {way}");
    }
    wanted
}

/// Gives how many functions have each verdict.
fn agree_with_table(file: &str) -> [usize; 2] {
    let mut rows = qsym(&["check", "--all", file, "--effort=14", "--format=json"]).records();
    rows.retain(|record| record["type"] == "function");
    for row in &rows {
        let function = row["function"].as_str().unwrap();
        // With no fault to stop it, each way would raise its bound for as long as it may.
        assert_eq!(
            outcome(row),
            agreed(file, function, &[], row["verdict"] != "refuted"),
            "`{function}` through --all"
        );
    }
    ["verified", "refuted"].map(|verdict| rows.iter().filter(|row| outcome(row).0 == verdict).count())
}

#[test]
fn every_way_to_ask_agrees_on_each_kind_of_fault() {
    let [verified, refuted] = agree_with_table("tests/faults/kinds.qbe");
    assert!(verified > 0 && refuted > 10, "{verified} and {refuted}");
}

#[test]
fn every_way_to_ask_agrees_on_faults_at_other_lengths() {
    assert_eq!(agree_with_table("tests/inputs/walks.qbe"), [9, 5]);
    assert_eq!(agreed("tests/inputs/walks.qbe", "bad_escape", &["1=str:2"], false).0, "refuted");
    assert_eq!(agreed("tests/inputs/walks.qbe", "escape", &["1=str:2"], false).0, "verified");
}

#[test]
fn the_examples_hold_with_each_answer_checked_against_z3() {
    let mut files: Vec<_> = fs::read_dir("examples").unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "qbe"));
    assert!(files.len() >= 10);
    for file in &files {
        for function in Program::load([file]).unwrap().functions() {
            let words = ["check", text(file), function, "--max-paths=8", "--length=4", "--max-branches=24"];
            assert_eq!(summary(&[&words[..], &["--cross-check"]].concat()), summary(&words), "{file:?} {function}");
        }
    }
}

/// A `;` ends a line.
fn check(program: &str, options: &[&str]) -> common::Run {
    qsym_on(program.replace(';', "\n"), &[&["check", "-", "f"], options].concat())
}

/// Makes a byte under each name, and aborts if they are 1, 2, 3 and so on.
fn harness(names: &[&str], first: &str) -> String {
    let (mut data, mut body) = (String::new(), String::new());
    for (number, name) in (1..).zip(names) {
        data += &format!("data $name{number} = {{ b \"{name}\", b 0 }};");
        body += &format!(
            "call $qsym_make_symbolic(l %at, l 1, l $name{number}); %byte =w loadub %at
             %differs =w cnew %byte, {number}; jnz %differs, @end, @next{number}; @next{number};"
        );
    }
    format!("{data} function $f() {{; @start; %at =l alloc4 1; {first}; {body} call $abort(); @end; ret; }}")
}

#[test]
fn inputs_whose_names_look_alike_stay_apart() {
    let reading = "%c =w call $getchar(); %is_other =w cnew %c, 9; jnz %is_other, @end, @read; @read";
    for (names, first) in [
        (&["x", "x", "x#2"][..], ""),
        (&["x#2", "x", "x", "x"], ""),
        (&["stdin", "stdin"], ""),
        (&["stdin", "stdin#2"], reading),
        (&["malloc:fails", "garbage@1.1", "n_args"], ""),
    ] {
        let (program, directory) = (harness(names, first), tempfile::tempdir().unwrap());
        let run = check(&program, &["--format=json", "--sym-stdin=1", "--emit-ktest", text(directory.path())]);
        assert_eq!(run.findings(), ["abort"], "{names:?}");
        let inputs = run.summary()["faults"][0]["inputs"].as_object().unwrap().len();
        assert_eq!(inputs, names.len() + usize::from(!first.is_empty()), "{names:?}");
        let replayed =
            qsym_on(program.replace(';', "\n"), &["replay", text(directory.path()), "-", "f", "--format=json"]);
        assert_eq!(replayed.findings(), ["abort"], "{names:?}");
    }
}

#[test]
fn two_structs_that_hold_pointers_are_read_in_either_order() {
    for [first, second] in [["a", "b"], ["b", "a"]] {
        let program = format!(
            "type :box = {{ l }}; function $f(:box %a, :box %b) {{; @start
             %p =l loadl %{first}; %x =w loadw %p; %q =l loadl %{second}; %y =w loadw %q
             %is_one =w ceqw %x, 1; %is_two =w ceqw %y, 2; %both =w and %is_one, %is_two
             jnz %both, @bad, @end; @bad; call $abort(); @end; ret; }}"
        );
        assert_eq!(check(&program, &["--format=json"]).findings(), ["abort"], "{first} first");
    }
}

const HALTING: &str = "function $f(w %a) {; @start; jnz %a, @stop, @end; @stop; hlt; @end; ret; }";

#[test]
fn a_verified_run_says_that_it_met_hlt() {
    let says_so = |options: &[&str]| {
        let run = check(HALTING, options);
        assert_eq!(run.status, Some(0));
        run.stderr.contains("a path reaches `hlt`")
    };
    assert!(says_so(&[]));
    assert!(!says_so(&["--arg=a=0"]));
}

#[test]
fn a_target_that_is_reached_reads_as_a_success() {
    let run = check(HALTING, &["--reach=@end"]);
    assert_eq!(run.status, Some(1));
    assert!(run.stdout.starts_with("found[reached]") && run.stderr.contains("\nreached: "), "{run:#?}");
    assert!(
        ["error", "refuted", "1 fault"].iter().all(|word| !run.transcript().replace("--- stderr", "").contains(word)),
        "{run:#?}"
    );
    assert_eq!(check(HALTING, &["--reach=@end", "--format=json"]).summary()["verdict"], "refuted");
}
