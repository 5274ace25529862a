//! Saved tests: writing them, running them again, and starting from them.

mod common;

use std::fs;

use common::{Run, qsym, qsym_on, text, tool};
use serde_json::Value;
use tempfile::tempdir;

const HARNESS: &str = "tests/emit/harness.qbe";

fn endings(run: &Run) -> Vec<[Value; 3]> {
    run.paths().into_iter().map(|path| ["outcome", "result", "blocks"].map(|key| path[key].clone())).collect()
}

/// A `.ktest` file as KLEE lays it out.
fn klee_test(name: &str, bytes: &[u8]) -> Vec<u8> {
    let string = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
    [&b"KTEST\0\0\0\x03\0\0\0\x01"[..], &string(b"a.bc"), &[0; 11], &[1], &string(name.as_bytes()), &string(bytes)]
        .concat()
}

#[test]
fn each_saved_path_is_taken_again() {
    let shapes = ["scale", "count", "fill", "leave"].map(|function| ["tests/emit/shapes.qbe", function]);
    for program in [[HARNESS, "main"], ["examples/share.qbe", "share"]].iter().chain(&shapes) {
        let scratch = tempdir().unwrap();
        let [corpus, report] = ["corpus", "paths.json"].map(|name| scratch.path().join(name));
        let listed = qsym(&[&program[..], &["--format=json", "--emit-ktest", text(&corpus)]].concat());
        fs::write(&report, &listed.stdout).unwrap();
        for saved in [corpus, report] {
            let replayed = qsym(&[&["replay", text(&saved), "--format=json"], &program[..]].concat());
            assert_eq!(endings(&replayed), endings(&listed), "{program:?}");
            assert_eq!(replayed.status, Some((listed.status == Some(1)).into()), "{program:?}");
        }
    }
}

#[test]
fn a_changed_result_is_a_difference() {
    let (report, program) =
        (tempfile::NamedTempFile::new().unwrap(), fs::read_to_string("examples/clamp.qbe").unwrap());
    fs::write(&report, qsym(&["examples/clamp.qbe", "clamp", "--format=json"]).stdout).unwrap();
    let replay = |program: &str| qsym_on(program, &["replay", text(report.path()), "-", "clamp", "--format=json"]);
    assert_eq!(replay(&program).status, Some(0));
    assert_eq!(replay(&program.replace("ret 100", "ret 99")).findings(), ["difference"]);
}

#[test]
fn a_test_in_klees_layout_is_replayed_or_its_misfit_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let replay = |test: &[u8]| {
        fs::write(&file, test).unwrap();
        qsym(&["replay", text(file.path()), "examples/harness.qbe", "main", "--format=json"])
    };
    let test = klee_test("value", &20_000u32.to_le_bytes());
    assert_eq!(replay(&test).paths()[0]["result"], "0x00000003");
    assert_eq!(replay(&klee_test("other", &[0; 4])).findings(), ["missing-input"]);
    let cut = replay(&test[..test.len() - 1]);
    assert_eq!(cut.status, Some(2));
    assert!(cut.stderr.contains("the file ends within an object's bytes"), "{cut:#?}");
}

#[test]
fn a_seed_is_followed_first_and_the_rest_after() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, klee_test("value", &20_000u32.to_le_bytes())).unwrap();
    let words = ["examples/harness.qbe", "main", "--format=json", "--jobs=1", "--seed", text(file.path())];
    assert_eq!(qsym(&[&words[..], &["--max-paths=1"]].concat()).paths()[0]["result"], "0x00000003");
    assert_eq!(qsym(&words).paths().len(), 5);
}

#[test]
fn a_corpus_gains_only_new_tests() {
    let corpus = tempdir().unwrap();
    fs::write(corpus.path().join("test000001.ktest"), "mine").unwrap();
    let save = || qsym(&[HARNESS, "main", "-q", "--emit-ktest", text(corpus.path())]).stderr;
    assert!(save().starts_with("wrote 30 .ktest files"));
    assert!(save().starts_with("wrote 0 .ktest files"));
    assert_eq!(fs::read_to_string(corpus.path().join("test000001.ktest")).unwrap(), "mine");
    if let Some(read) = tool(corpus.path(), "ktest-tool", &["test000002.ktest"]) {
        assert!(read.stdout.contains("name: 'a \"key\" */ "), "{read:#?}");
    }
}

/// Users keep these files, so they are never written again.
#[test]
fn files_of_each_released_format_still_open() {
    for (saved, paths) in [("tests/saved/version1.json", 3), ("tests/saved/version1.ktest", 1)] {
        let run = qsym(&["replay", saved, "examples/share.qbe", "share", "--format=json"]);
        assert_eq!((run.findings(), run.paths().len()), (vec!["division-by-zero".to_owned()], paths));
    }
    let combined = qsym(&["combine", "tests/saved/version1-shard.json", "--format=json"]);
    assert_eq!(combined.findings(), ["division-by-zero"]);
}
