//! The built-in library, through C programs whose IL and native output `scripts/build-prelude` records.

mod common;

use std::fs;
use std::path::Path;

use common::{qsym, qsym_on};

fn read(path: &str) -> std::io::Result<String> {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path))
}

fn prints_what_glibc_does(name: &str) {
    let path = |extension: &str| format!("tests/libc/concrete/{name}.{extension}");
    let run = qsym_on(read(&path("input")).unwrap_or_default(), &["run", &path("qbe")]);
    assert_eq!((run.status, &*run.stderr), (Some(0), ""));
    let expected = read(&path("expected")).unwrap();
    for (ours, native) in run.stdout.lines().zip(expected.lines()) {
        assert_eq!(ours, native);
    }
    assert_eq!(run.stdout, expected);
}

/// Each function's name starts with `verified`, or with its one kind of fault or gap.
fn findings_are_as_named(name: &str) {
    let path = format!("tests/libc/symbolic/{name}.qbe");
    let il = read(&path).unwrap();
    let definitions = il.split("\nexport\nfunction").skip(1);
    let functions: Vec<_> = definitions.filter_map(|definition| definition.split(['$', '(']).nth(1)).collect();
    assert!(!functions.is_empty());
    for function in functions {
        let run = qsym(&["check", &path, function, "--format", "json"]);
        let finding = match &run.findings()[..] {
            [] => run.summary()["verdict"].as_str().unwrap().into(),
            findings => findings.join(" and ").replace('-', "_"),
        };
        assert!(function.starts_with(&finding), "{function}: {finding}\n{}", run.stdout);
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

tests!(concrete, prints_what_glibc_does: characters, control, format, maths, numbers, options, scan, streams, strings);
tests!(symbolic, findings_are_as_named: control, heap, numbers, strings);

#[test]
fn limits_of_doubles_survive_cproc() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("limits.c");
    let main = r#"int main(void) { printf("%a %a %a", DBL_EPSILON, DBL_MIN, DBL_MAX); }"#;
    fs::write(&path, format!("#include <float.h>\n#include <stdio.h>\n{main}\n")).unwrap();
    let run = qsym(&["run", path.to_str().unwrap()]);
    if !run.stderr.contains("was not found to compile it") {
        assert_eq!(run.stdout, "0x1p-52 0x1p-1022 0x1.fffffffffffffp+1023", "{}", run.stderr);
    }
}
