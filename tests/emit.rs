//! The unit tests and reproducers that qsym writes, compiled and run natively.

mod common;

use std::fs;
use std::path::Path;

use common::{Run, qsym, text, tool};
use tempfile::{TempDir, tempdir};

const ARROW: &str = " // -> ";

fn emit(words: &[&str]) -> (TempDir, Run) {
    let directory = tempdir().unwrap();
    let run = qsym(&[words, &["-q", "--emit-tests", text(directory.path())]].concat());
    assert!(matches!(run.status, Some(0 | 1)), "{run:#?}");
    (directory, run)
}

fn build(directory: &Path, words: &[&str]) {
    let built = tool(directory, "cc", words).expect("Rust needs cc too");
    assert_eq!(built.status, Some(0), "{}", built.stderr);
}

fn run_against(directory: &Path, program: &str) -> Run {
    fs::write(directory.join("program.c"), program).unwrap();
    build(directory, &["-w", "tests.o", "program.c"]);
    tool(directory, "a.out", &[]).unwrap()
}

/// The tests must pass, and fail once any line with an arrow becomes what it points to.
fn assert_tests_notice_changes(directory: &Path, source: &str) {
    let program = fs::read_to_string(source).unwrap();
    build(directory, &["-c", "-Wall", "-Wextra", "-Werror", "tests.c"]);
    let run = run_against(directory, &program);
    assert_eq!(run.status, Some(0), "{source}: {run:#?}");
    let changes: Vec<_> = program.lines().filter_map(|line| Some((line, line.split_once(ARROW)?.1))).collect();
    assert!(!changes.is_empty());
    for (line, changed) in changes {
        let run = run_against(directory, &program.replace(line, changed));
        assert_eq!(run.status, Some(1), "{source} passes with `{changed}`");
    }
}

#[test]
fn scalar_results_are_checked() {
    for name in ["doubling", "infeasible", "mixed", "nan", "parity"] {
        let (directory, _) = emit(&[&format!("tests/emit/paths/{name}.qbe"), "test"]);
        assert_tests_notice_changes(directory.path(), &format!("tests/emit/paths/{name}.c"));
    }
}

#[test]
fn pointers_structs_and_globals_are_checked() {
    let (directory, _) = emit(&["check", "--all", "tests/emit/shapes.qbe", "--length=8", "--depth=3"]);
    assert_tests_notice_changes(directory.path(), "tests/emit/shapes.c");
}

#[test]
fn a_harness_in_main_is_given_its_inputs() {
    let (directory, _) = emit(&["tests/emit/harness.qbe", "main", "--sym-args", "0", "1", "2", "--sym-stdin=1"]);
    assert_tests_notice_changes(directory.path(), "tests/emit/harness.c");
}

#[test]
fn a_cover_is_smaller_than_all_paths() {
    let said = |which: &str| emit(&["tests/emit/paths/doubling.qbe", "test", "--tests", which]).1.stderr;
    assert!(said("all").starts_with("wrote 14 tests"));
    assert!(said("cover").starts_with("wrote 2 tests"));
}

#[test]
fn a_reproducer_crashes_where_the_tests_pass() {
    let (directory, _) = emit(&["examples/list.qbe", "without_buggy"]);
    let (directory, program) = (directory.path(), fs::canonicalize("examples/list.c").unwrap());
    for (driver, status) in [("tests.c", Some(0)), ("fault-1-null-dereference.c", None)] {
        build(directory, &[driver, text(&program)]);
        assert_eq!(tool(directory, "a.out", &[]).unwrap().status, status);
    }
}

#[test]
fn a_fault_past_the_default_length_has_a_reproducer() {
    let (directory, _) = emit(&["tests/libc/mended/inputs.qbe", "out_of_bounds_copy_after_a_loose_check", "--arg=1=0"]);
    assert!(directory.path().join("fault-1-out-of-bounds.c").exists());
}

#[test]
fn only_unchanged_files_of_an_earlier_run_are_replaced() {
    let (directory, _) = emit(&["examples/share.qbe", "share"]);
    let [tests, reproducer, notes] =
        ["tests.c", "fault-1-division-by-zero.c", "notes.txt"].map(|name| directory.path().join(name));
    let again = || qsym(&["examples/clamp.qbe", "clamp", "-q", "--emit-tests", text(directory.path())]);
    fs::write(&notes, "mine").unwrap();
    assert!(reproducer.exists());
    assert_eq!(again().status, Some(0));
    assert!(!reproducer.exists());

    let edited = fs::read_to_string(&tests).unwrap().replace("clamp_path_1", "negative");
    fs::write(&tests, &edited).unwrap();
    let refused = again();
    assert_eq!(refused.status, Some(2));
    assert!(refused.stderr.contains("tests.c is in the way"), "{refused:#?}");
    assert_eq!([tests, notes].map(|file| fs::read_to_string(file).unwrap()), [edited, "mine".into()]);
}

/// Each solver that is installed must find each path's condition satisfiable.
#[test]
fn solvers_read_the_scripts() {
    for (file, function, count) in [("harness", "main", 30), ("paths/mixed", "test", 4), ("shapes", "count", 2)] {
        let directory = tempdir().unwrap();
        qsym(&[&format!("tests/emit/{file}.qbe"), function, "-q", "--emit-smt", text(directory.path())]);
        let scripts: Vec<_> = fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().path()).collect();
        assert_eq!(scripts.len(), count);
        for (script, solver) in scripts.iter().flat_map(|script| [(script, "z3"), (script, "cvc5")]) {
            let Some(answer) = tool(directory.path(), solver, &[text(script)]) else { continue };
            assert_eq!(answer.stdout, "sat\n", "{solver} on {}", fs::read_to_string(script).unwrap());
        }
    }
}
