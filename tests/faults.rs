//! Each kind of fault: its report, a near miss, and the command that shows it again.

mod common;

use common::{qsym, qsym_on};

const KINDS: &str = "tests/faults/kinds.qbe";

#[test]
fn each_kind_is_found_and_its_near_miss_is_verified() {
    let run = qsym(&["check", "--all", KINDS, "--format=json", "--max-time=10m"]);
    let rows: Vec<_> = run.records().into_iter().filter(|record| record["type"] == "function").collect();
    assert_eq!(rows.len(), 28);
    for row in rows {
        let name = row["function"].as_str().unwrap();
        if name.ends_with("_ok") {
            assert_eq!(row["verdict"], "verified", "{row}");
        } else {
            let kinds: Vec<_> = row["faults"].as_array().unwrap().iter().map(|fault| fault["kind"].clone()).collect();
            assert_eq!(kinds, [name.replace('_', "-").replace("aborts", "abort")]);
        }
    }
}

#[test]
fn reports() {
    insta::assert_snapshot!(qsym(&["check", "--all", KINDS, "--max-time=10m"]).transcript());
}

#[test]
fn the_printed_command_shows_the_fault_on_its_only_path() {
    let report = qsym(&["check", "--all", KINDS, "--max-time=10m"]).stdout;
    let commands: Vec<_> = report.lines().filter_map(|line| Some(line.split_once("see it again: qsym ")?.1)).collect();
    assert_eq!(commands.len(), 14);
    for command in commands {
        let summary = qsym(&command.split(' ').chain(["--format=json"]).collect::<Vec<_>>()).summary();
        assert_eq!((&summary["verdict"], &summary["paths"]), (&"refuted".into(), &1.into()), "{command}");
    }
}

#[test]
fn an_allowed_kind_is_an_assumption() {
    let run = qsym(&["check", KINDS, "division_by_zero", "--allow=division-by-zero"]);
    assert_eq!(run.status, Some(0));
    assert!(run.stderr.contains("assumed: `division-by-zero` is not counted"), "{run:?}");
}

#[test]
fn halting_is_a_fault_only_when_denied() {
    let findings =
        |flags: &[&str]| qsym(&[&["check", "examples/branch.qbe", "main", "--format=json"], flags].concat()).findings();
    assert_eq!(findings(&[]), [""; 0]);
    assert_eq!(findings(&["--deny=halt"]), ["halt", "halt"]);
}

#[test]
fn an_allocation_fails_only_when_asked() {
    let run = qsym(&["check", KINDS, "use_after_free_ok", "--malloc-may-fail", "--format=json"]);
    assert_eq!(run.findings(), ["null-dereference"]);
}

#[test]
fn an_unknown_call_is_a_gap_or_any_value() {
    let il = "function w $f() {\n@start\n%d =w call $sensor()\n%r =w udiv 1, %d\nret %r\n}";
    let findings = |how: &str| qsym_on(il, &["check", "-", "f", "--format=json", "--unknown-calls", how]).findings();
    assert_eq!(findings("gap"), ["unknown-function"]);
    assert_eq!(findings("havoc"), ["division-by-zero"]);
}

#[test]
fn sarif_has_the_source_line_of_a_dbgloc() {
    let il = "dbgfile \"a b.c\"\nfunction w $f(w %x) {\n@start\ndbgloc 7, 3\n%r =w udiv 1, %x\nret %r\n}";
    let log: serde_json::Value =
        serde_json::from_str(&qsym_on(il, &["check", "-", "f", "--format=sarif"]).stdout).unwrap();
    let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!((&place["artifactLocation"]["uri"], &place["region"]["startLine"]), (&"a%20b.c".into(), &7.into()));
}
