//! `qsym FILE FUNCTION`, and the options that every command shares.

mod common;

use common::{bits, command, qsym, qsym_on};

#[test]
fn text() {
    insta::assert_snapshot!(qsym(&["examples/branch.qbe", "main"]).transcript());
}

#[test]
fn json() {
    insta::assert_snapshot!(qsym(&["examples/share.qbe", "$share", "--format=json"]).transcript());
}

#[test]
fn mistakes_are_explained() {
    let cases = ["shar", "share --arg cont=1", "share --arg 2=5..1", "share --arg count=1+", "share --format=smt"];
    let explain = |words: &str| {
        let run = qsym(&["examples/share.qbe"].into_iter().chain(words.split(' ')).collect::<Vec<_>>());
        assert_eq!((run.status, &*run.stdout), (Some(2), ""));
        format!("# {words}\n{}", run.stderr)
    };
    insta::assert_snapshot!(cases.map(explain).concat());
}

#[test]
fn colour_is_only_on_request_in_a_pipe() {
    let is_coloured =
        |flag: &str| command().args(["examples/branch.qbe", "main", flag]).output().unwrap().stdout.contains(&0x1b);
    assert_eq!(["--color=auto", "--color=always", "--color=never"].map(is_coloured), [false, true, false]);
}

#[test]
fn a_pinned_parameter_leaves_one_path() {
    let paths = qsym(&["examples/share.qbe", "share", "--format=json", "--arg=total=12", "--arg=2=4"]).paths();
    assert_eq!(paths.iter().map(|path| bits(&path["result"])).collect::<Vec<_>>(), [4]);
}

#[test]
fn an_endless_loop_does_not_hide_a_fault() {
    let il =
        "function w $f(w %x) {\n@start\njnz %x, @spin, @divide\n@spin\njmp @spin\n@divide\n%r =w udiv 1, %x\nret %r\n}";
    let run = qsym_on(il, &["-", "f", "--format=json", "--max-steps=100000"]);
    assert_eq!(run.findings(), ["division-by-zero", "max-steps"]);
}

#[test]
fn merging_leaves_one_path_of_256_independent_branches() {
    let run = qsym(&["check", "tests/scaled/flags.qbe", "main", "--format=json"]);
    assert_eq!((run.status, &run.summary()["paths"]), (Some(0), &1.into()));
}
