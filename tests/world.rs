//! The world outside as an input. Each fault must recur natively, in the reproducer that qsym writes.

mod common;

use std::fs;
use std::path::Path;

use common::c::{files, findings, run_in};
use common::{Run, has_tool, text, tool};
use tempfile::TempDir;

const CLEAN: &[&str] = &[];
const HEADERS: &str = "#include <dirent.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";

fn qsym(directory: &TempDir, line: &str) -> Run {
    run_in(directory.path(), &Vec::from_iter(line.split(' ')), &[])
}

fn program(source: &str, others: &[(&str, &str)]) -> TempDir {
    files(&[&[("f.c", &*format!("{HEADERS}{source}\n"))], others].concat())
}

fn assert_fails_natively(directory: &Path, source: &str, name: &str) {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let reproducer = paths.into_iter().find(|path| text(path).contains("fault-1")).expect(name);
    let flags = ["-w", "-fno-builtin", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"];
    let built = tool(directory, "cc", &[&flags[..], &[text(&reproducer), source, "-lm"]].concat()).unwrap();
    assert_eq!(built.status, Some(0), "{name}: {}", built.stderr);
    let native = tool(directory, "a.out", &[]).unwrap();
    assert!(native.stderr.contains("Sanitizer") || native.stderr.contains("runtime error"), "{name}: {native:#?}");
}

fn assert_findings_are_as_named(file: &str) {
    let path = format!("{}/tests/world/{file}.c", env!("CARGO_MANIFEST_DIR"));
    let source = fs::read_to_string(&path).unwrap();
    let heads = source.lines().filter(|line| line.starts_with("int ") || line.starts_with("void "));
    let names = Vec::from_iter(heads.filter_map(|line| line.split([' ', '(']).nth(1)));
    assert!(names.len() > 5);
    for name in names {
        let directory = files(&[]);
        let words = ["check", &path, name, "--initial-globals", "--effort=20", "--format=json"];
        if name.starts_with("ok") {
            assert_eq!(run_in(directory.path(), &words, &[]).findings(), CLEAN, "{name}");
            continue;
        }
        let run = run_in(directory.path(), &[&words[..], &["--max-faults=1", "--emit-tests=."]].concat(), &[]);
        let findings = run.findings();
        assert!(findings.first().is_some_and(|kind| name.starts_with(&kind.replace('-', "_"))), "{name}: {findings:?}");
        assert_fails_natively(directory.path(), &path, name);
    }
}

macro_rules! samples {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            needs_clang!();
            assert_findings_are_as_named(stringify!($name));
        }
    )*};
}

samples!(input, failures, system);

const CLEANUP: &str = "void f(void) { char *a = malloc(1), *b = malloc(1); if (!b) free(a); free(b); free(a); }";
const SETTINGS: &str = r#"int main(void) { FILE *f = fopen("etc/size", "r"); char *mode = getenv("MODE"); int size = 1;
    if (f) size = fgetc(f) - '0', fclose(f);
    printf("%d\n", mode && *mode == 'x' ? 60 / size : 0); }"#;

#[test]
fn switches_take_the_failures_away() {
    needs_clang!();
    let directory = program(CLEANUP, &[]);
    assert_eq!(findings(&directory, "f.c f"), ["double-free"]);
    for flag in ["--no-failures", "--closed-world", "--events=0"] {
        assert_eq!(findings(&directory, &format!("f.c f {flag}")), CLEAN, "{flag}");
    }
}

#[test]
fn a_finding_tells_what_the_world_did() {
    needs_clang!();
    let told = |source: &str, entry: &str| {
        qsym(&program(source, &[]), &format!("check f.c {entry} --format=json")).summary()["faults"][0]["source_inputs"]
            .to_string()
    };
    let failure = told(CLEANUP, "f");
    assert!(failure.contains("a failure of call 2 of `malloc` at f.c:5"), "{failure}");
    let settings = told(SETTINGS, "main");
    assert!(settings.contains(r#"$MODE = \"x\""#), "{settings}");
    assert!(settings.contains(r#"a file \"etc/size\" that holds \"0\""#), "{settings}");
}

#[test]
fn given_files_and_variables_are_no_inputs() {
    needs_clang!();
    let directory = program(SETTINGS, &[("etc/size", "4")]);
    for flags in ["--env=MODE=y", "--file=etc/size --no-failures", "--file=etc --no-failures", "--closed-world"] {
        assert_eq!(findings(&directory, &format!("f.c main {flags}")), CLEAN, "{flags}");
    }
}

#[test]
fn a_run_sees_only_what_it_is_given() {
    needs_clang!();
    let directory = program(SETTINGS, &[("etc/size", "4")]);
    assert_eq!(run_in(directory.path(), &["run", "f.c"], &[("MODE", "x")]).stdout, "0\n");
    assert_eq!(qsym(&directory, "run f.c --env=MODE=x").stdout, "60\n");
    assert_eq!(qsym(&directory, "run f.c --env=MODE=x --file=etc").stdout, "15\n");
}

#[test]
fn a_program_changes_only_its_copy_of_a_file() {
    needs_clang!();
    let source = r#"int main(void) { fclose(fopen("a", "w")); fclose(fopen("c", "w")); return remove("b"); }"#;
    let directory = program(source, &[("a", "kept"), ("b", "kept")]);
    assert_eq!(qsym(&directory, "run f.c --file=a --file=b").status, Some(0));
    let read = |name: &str| fs::read_to_string(directory.path().join(name)).ok();
    assert_eq!([read("a"), read("b"), read("c")], [Some("kept".into()), Some("kept".into()), None]);
}

#[test]
fn a_project_names_files_from_its_own_folder() {
    needs_clang!();
    let settings = "sources = [\"f.c\"]\nfile = [\"etc\"]\nenv = [\"MODE=x\"]\nno-failures = true\n";
    for (size, status) in [("4", 0), ("0", 1)] {
        let run = qsym(&program(SETTINGS, &[("etc/size", size), ("qsym.toml", settings)]), "check");
        assert_eq!(run.status, Some(status), "{run:#?}");
    }
}

#[test]
fn a_file_or_a_variable_that_cannot_be_given_is_refused() {
    needs_clang!();
    let directory = program(SETTINGS, &[]);
    for (flag, cause) in [("--file=absent", "cannot read absent"), ("--env=MODE", "expected NAME=VALUE")] {
        let run = qsym(&directory, &format!("check f.c main {flag}"));
        assert!(run.status == Some(2) && run.stderr.contains(cause), "{run:#?}");
    }
}

#[test]
fn a_format_from_outside_is_a_fault() {
    needs_clang!();
    let source = "void f(void) { char line[32]; if (fgets(line, sizeof line, stdin)) printf(line); }";
    assert_eq!(findings(&program(source, &[]), "f.c f --max-faults=1")[0], "bad-argument");
}

#[test]
fn hare_has_the_same_world() {
    if !has_tool("harec") {
        return;
    }
    let source = r#"use io; use os; use strings;
        let table: [4]u8 = [0...];
        export fn variable() u8 = table[len(os::tryenv("LEVEL", ""))];
        export fn input() u8 = { let b: [1]u8 = [0]; io::read(os::stdin_file, b): void; return table[b[0]]; };
        export fn file() u8 = {
            const f = match (os::open("level")) { case let f: io::file => yield f; case => return 0; };
            defer io::close(f): void;
            let b: [1]u8 = [0];
            io::read(f, b): void;
            return table[b[0]];
        };
        export fn demands() void = io::close(os::open("level")!)!;"#;
    let directory = files(&[("f.ha", source)]);
    for name in ["variable", "input", "file"] {
        assert_eq!(findings(&directory, &format!("f.ha {name} --max-faults=1"))[0], "out-of-bounds", "{name}");
        assert_eq!(findings(&directory, &format!("f.ha {name} --closed-world")), CLEAN, "{name}");
    }
    assert_eq!(findings(&directory, "f.ha demands --events=2 --initial-globals"), CLEAN);
}
