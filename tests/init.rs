//! `qsym init` on the trees that people have, and `--since` on their changes.

mod common;

use std::fs;

use common::c::{files, run_in};
use common::{Run, has_tool, tool};
use tempfile::TempDir;

fn qsym(directory: &TempDir, line: &str) -> Run {
    run_in(directory.path(), &Vec::from_iter(line.split(' ')), &[])
}

/// Each as its name and its verdict.
fn rows(run: &Run) -> Vec<String> {
    let rows = run.records().into_iter().filter(|record| record["type"] == "function");
    rows.map(|row| format!("{} {}", row["function"].as_str().unwrap(), row["verdict"].as_str().unwrap())).collect()
}

fn rows_after_init(tree: &[(&str, &str)]) -> Vec<String> {
    let directory = files(tree);
    let init = qsym(&directory, "init");
    assert_eq!(init.status, Some(0), "{init:#?}");
    rows(&qsym(&directory, "check --format=json --effort=4"))
}

#[test]
fn a_library_is_checked_through_its_public_header_and_its_tests() {
    needs_clang!();
    let tree = [
        ("include/gauge/gauge.h", "int gauge_read(unsigned char raw);"),
        ("src/core/scale.h", "int scale(int raw, int unit);"),
        ("src/core/scale.c", "#include \"scale.h\"\nint scale(int raw, int unit) { return raw / unit; }"),
        (
            "src/gauge.c",
            "#include <gauge/gauge.h>\n#include \"scale.h\"\nint gauge_read(unsigned char raw) { return scale(raw, 4); }",
        ),
        ("src/board.c", "#include <absent/board.h>\n"),
        ("tests/read.c", "#include <gauge/gauge.h>\nint main(void) { return gauge_read(1); }"),
        ("bench/speed.c", "int main(void) { for (;;); }"),
    ];
    assert_eq!(rows_after_init(&tree), ["gauge_read verified", "tests/read.c verified", "src/board.c incomplete"]);
}

#[test]
fn programs_are_told_apart_and_their_helpers_have_no_rows() {
    needs_clang!();
    let program = |divisor: &str| {
        format!("#include \"util.h\"\nint count;\nint main(int argc, char **argv) {{ return share({divisor}); }}")
    };
    let tree = [
        ("util.h", "int share(int);"),
        ("util.c", "#include \"util.h\"\nint share(int n) { return 6 / n; }"),
        ("safe.c", &*program("2")),
        ("unsafe.c", &program("argc - 1")),
    ];
    assert_eq!(rows_after_init(&tree), ["safe.c verified", "unsafe.c refuted"]);
}

#[test]
fn a_library_may_be_one_header() {
    needs_clang!();
    let header = "int half(int);\n#ifdef HALF_IMPLEMENTATION\nint half(int n) { return 2 / (n - 1); }\n#endif\n";
    assert_eq!(rows_after_init(&[("half.h", header)]), ["half refuted"]);
    let inline = "static inline int half(int n) { return n / 2; }\n";
    assert_eq!(rows_after_init(&[("half.h", inline)]), ["half verified"]);
}

#[test]
fn a_name_that_two_files_export_leaves_out_only_the_second() {
    needs_clang!();
    let tree = [("linux.c", "int now(void) { return 1; }"), ("other.c", "int now(void) { return 2; }")];
    assert_eq!(rows_after_init(&tree), ["now verified", "other.c incomplete"]);
}

#[test]
fn a_database_gives_the_flags_and_one_that_is_missing_is_asked_for() {
    needs_clang!();
    let tree = [
        ("CMakeLists.txt", ""),
        ("a.c", "int f(void) { return 1 / UNIT; }"),
        ("test_a.c", "int f(void); int main(void) { return f() * UNIT; }"),
    ];
    assert!(qsym(&files(&tree), "init").stderr.contains("cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"));
    let entry = |file: &str| format!(r#"{{"directory": "..", "file": "{file}", "command": "cc -DUNIT=1 -c {file}"}}"#);
    let database = format!("[{}, {}]", entry("a.c"), entry("test_a.c"));
    let built = [&tree[..], &[("out/compile_commands.json", &*database)]].concat();
    assert_eq!(rows_after_init(&built), ["f verified", "test_a.c verified"]);
}

#[test]
fn a_project_in_hare_names_no_c_compiler() {
    for (file, names_one) in [("a.c", true), ("a.ha", false)] {
        let directory = files(&[(file, "")]);
        assert_eq!(qsym(&directory, "init").status, Some(0));
        assert_eq!(fs::read_to_string(directory.path().join("qsym.toml")).unwrap().contains("cc = "), names_one);
    }
}

#[test]
fn since_checks_what_a_change_can_affect() {
    needs_clang!();
    if !has_tool("git") {
        return;
    }
    let source = "#include \"a.h\"\nstatic int unit = 1;\nstatic int half(int n)\n{\n\treturn n / 2;\n}\n\
                  int f(int n) { return half(n); }\nint g(void) { return 1 / unit; }\n";
    let directory = files(&[("a.c", source), ("a.h", "#define A 1\n"), ("b.c", "int h(void) { return 0; }\n")]);
    let commit = ["-c", "user.name=a", "-c", "user.email=a@example.invalid", "commit", "-qm", "first"];
    for words in [&["init", "-q"][..], &["add", "."], &commit] {
        assert_eq!(tool(directory.path(), "git", words).unwrap().status, Some(0));
    }
    let after = |file: &str, from: &str, to: &str| {
        let path = directory.path().join(file);
        let before = fs::read_to_string(&path).unwrap();
        fs::write(&path, before.replace(from, to)).unwrap();
        let run = qsym(&directory, "check --all a.c b.c --since=HEAD --format=json");
        fs::write(&path, before).unwrap();
        rows(&run)
    };
    assert_eq!(after("a.c", "", ""), [""; 0]);
    assert_eq!(after("a.c", "n / 2", "2 / n"), ["f refuted"]);
    assert_eq!(after("a.c", "unit = 1", "unit = 0"), ["f verified", "g refuted"]);
    assert_eq!(after("a.h", "1", "2"), ["f verified", "g verified", "h verified"]);
    let unknown = qsym(&directory, "check --all a.c --since=--output=x");
    assert!(unknown.status == Some(2) && unknown.stderr.contains("knows no"), "{unknown:#?}");
}
