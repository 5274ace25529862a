//! The built-in library, through C programs whose IL and native output `scripts/build-il` records.

mod common;

use std::fs;
use std::path::Path;

use common::{qsym, qsym_on};

fn read(path: &str) -> std::io::Result<String> {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path))
}

fn prints_what_glibc_does(name: &str) {
    let path = |extension: &str| format!("tests/libc/concrete/{name}.{extension}");
    // The programs make wrong calls on purpose, to see their errors.
    let run = qsym_on(read(&path("input")).unwrap_or_default(), &["run", "--allow=bad-argument", &path("qbe")]);
    assert_eq!((run.status, &*run.stderr), (Some(0), ""));
    let expected = read(&path("expected")).unwrap();
    for (ours, native) in run.stdout.lines().zip(expected.lines()) {
        assert_eq!(ours, native);
    }
    assert_eq!(run.stdout, expected);
}

fn exported_functions(path: &str) -> Vec<String> {
    let il = read(path).unwrap();
    let definitions = il.split("export\nfunction").skip(1);
    let functions: Vec<_> = definitions.filter_map(|text| text.split(['$', '(']).nth(1)).map(Into::into).collect();
    assert!(!functions.is_empty());
    functions
}

/// `expected` starts with `verified`, or with the one kind of fault or gap.
fn assert_finding(expected: &str, words: &[&str]) {
    let run = qsym(&[&["check", "--format=json", "--initial-globals"], words].concat());
    let mut findings = run.findings();
    findings.dedup();
    let finding = match &findings[..] {
        [] => run.summary()["verdict"].as_str().unwrap().into(),
        // These tests are of the library's models, which need no proof for any size.
        [only] if only == "bound" => "verified".into(),
        findings => findings.join(" and ").replace('-', "_"),
    };
    assert!(expected.starts_with(&finding), "{words:?}: {finding}\n{}", run.stdout);
}

fn findings_are_as_named(name: &str) {
    let path = format!("tests/libc/symbolic/{name}.qbe");
    for function in exported_functions(&path) {
        assert_finding(&function, &[&path, &function]);
    }
}

fn bugs_are_found_until_mended(name: &str) {
    let path = format!("tests/libc/mended/{name}.qbe");
    for function in exported_functions(&path) {
        assert_finding(&function, &[&path, &function, "--arg", "1=0"]);
        assert_finding("verified", &[&path, &function, "--arg", "1=1"]);
    }
}

macro_rules! tests {
    ($group:ident, $check:ident: $($name:ident),+) => {
        mod $group {$(
            #[test]
            fn $name() {
                super::$check(stringify!($name));
            }
        )+}
    };
}

tests!(concrete, prints_what_glibc_does: buffers, calendar, calls, characters, control, format, maths, numbers, options, patterns, posix, scan, streams, strings, system, wide);
tests!(symbolic, findings_are_as_named: base64, chosen, control, heap, idioms, numbers, strings);
tests!(mended, bugs_are_found_until_mended: bounds, hare, inputs, lifetimes, values);

#[test]
fn a_stated_length_is_not_looked_past() {
    let function = "out_of_bounds_copy_by_a_loop";
    assert_finding("verified", &["tests/libc/mended/inputs.qbe", function, "--arg", "1=0", "--length", "15"]);
}

#[test]
fn searches_through_an_alphabet_end_as_one_path() {
    let run = qsym(&["check", "tests/libc/symbolic/base64.qbe", "verified_by_searching", "--format", "json"]);
    assert_eq!((run.status, run.summary()["paths"].as_u64()), (Some(0), Some(1)));
}

#[test]
fn limits_of_doubles_survive_cproc() {
    if !common::has_tool(&common::cproc()) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("limits.c");
    let main = r#"int main(void) { printf("%a %a %a", DBL_EPSILON, DBL_MIN, DBL_MAX); }"#;
    fs::write(&path, format!("#include <float.h>\n#include <stdio.h>\n{main}\n")).unwrap();
    let run = qsym(&["run", path.to_str().unwrap()]);
    assert_eq!(run.stdout, "0x1p-52 0x1p-1022 0x1.fffffffffffffp+1023", "{}", run.stderr);
}
