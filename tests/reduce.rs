//! `qsym reduce`, with shell scripts as the tests.

mod common;

use std::fs;

use common::Run;
use common::c::{files, run_in, script};
use tempfile::TempDir;

const PROGRAM: &str = r#"# A comment.
type :pair = { w, w }
data $text = { b "a, b", b 0 }
export function w $f(w %a, l %p) {
@start
	%slot =l alloc4 8
	storew %a, %slot
	%sum =w copy 0
@loop
	%i =w phi @start 0, @body %next
	%more =w csltw %i, %a
	jnz %more, @body, @done
@body
	%x =w call $g(:pair %slot, l $text, ..., w %i)
	%sum =w xor %sum, %x
	%next =w add %i, 1
	jmp @loop
@done
	%rest =w urem %sum, 12345
	ret %rest
}
"#;

fn reduce(program: &str, test: &str, flags: &[&str]) -> (Run, TempDir) {
    let folder = files(&[("a.qbe", program)]);
    script(&folder, "test", test);
    let words = [&["reduce", "a.qbe"], flags, &["--", "./test"]].concat();
    let run = run_in(folder.path(), &words, &[("QSYM", env!("CARGO_BIN_EXE_qsym"))]);
    assert_eq!(fs::read_to_string(folder.path().join("a.qbe")).unwrap(), program);
    (run, folder)
}

#[test]
fn only_what_the_test_needs_is_left() {
    let reduced = |test| reduce(PROGRAM, test, &[]).0.stdout;
    assert_eq!(
        reduced("grep -q 'urem.*12345' \"$1\""),
        "function w $f() {\n@start\n\t%rest =w urem 0, 12345\n\tret 0\n}\n"
    );
    assert_eq!(reduced("grep -q '\"a, b\"' \"$1\""), "data $text = { b \"a, b\" }\n");
    let with_phi = reduced("grep -q phi \"$1\"");
    assert!(with_phi.contains(" phi ") && with_phi.lines().count() <= 8, "{with_phi}");
}

#[test]
fn the_test_sees_only_valid_il() {
    let test = "\"$QSYM\" validate \"$1\" || cp \"$1\" invalid; echo >>count; grep -q 'call.*pair' \"$1\" && grep -q phi \"$1\"";
    let (run, folder) = reduce(PROGRAM, test, &[]);
    assert_eq!(run.status, Some(0), "{run:#?}");
    assert!(fs::read(folder.path().join("count")).unwrap().len() > 20 && !folder.path().join("invalid").exists());
}

#[test]
fn a_file_as_people_save_it_gives_the_same() {
    let (test, saved) = ("grep -q xor \"$1\"", format!("\u{feff}{}", PROGRAM.replace('\n', "\r\n").trim_end()));
    assert_eq!(reduce(&saved, test, &[]).0.stdout, reduce(PROGRAM, test, &[]).0.stdout);
}

#[test]
fn a_test_that_hangs_has_failed() {
    let (run, _) =
        reduce("data $a = { b 1 }\ndata $b = { b 2 }\n", "grep -q 'b 2' \"$1\" || sleep 1000", &["--timeout=2s"]);
    assert_eq!((run.status, &*run.stdout), (Some(0), "data $b = { b 2 }\n"));
}

#[test]
fn the_file_may_stand_among_the_arguments() {
    let folder = files(&[("a.qbe", PROGRAM)]);
    let run =
        run_in(folder.path(), &["reduce", "a.qbe", "--", "sh", "-c", "grep -q \"$1\" \"$0\"", "{}", "^type"], &[]);
    assert_eq!(run.stdout, "type :pair = { }\n");
}

#[test]
fn what_cannot_be_reduced_says_why() {
    for (program, test, cause) in [
        (PROGRAM, "exit 4", "the test fails on a.qbe itself"),
        (PROGRAM, "grep -q comment \"$1\"", "has lost its comments"),
        ("function $f() {\n@start\n", "true", "a.qbe:"),
    ] {
        let (run, _) = reduce(program, test, &[]);
        assert!(run.status == Some(2) && run.stderr.contains(cause), "{run:#?}");
    }
}
