//! Runs that would never end by themselves stop when told to, and leave earlier outputs as they were.

mod common;

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use common::c::{files, script};
use common::{Run, tool};
use tempfile::TempDir;

const FOREVER: [&str; 2] = ["--max-time=1000h", "--max-steps=18446744073709551615"];

const PROGRAM: &str = "
export function w $quick(w %a) {; @start; jnz %a, @yes, @no; @yes; ret 1; @no; ret STEP; }
export function w $main() {; @start; %n =w copy 0; @loop; %n =w add %n, STEP; jmp @loop; }
export function w $later() {; @start; %n =w copy 0; @loop; %n =w add %n, STEP; jmp @loop; }
function w $many(l %n) {; @start; @loop; %bit =w and %n, 1; jnz %bit, @odd, @even; @odd; @even
    %n =l shr %n, 1; %more =w cnel %n, 0; jnz %more, @loop, @end; @end; ret 0; }";

/// Holds `old.qbe` and `new.qbe`.
fn workspace() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    for (name, step) in [("old.qbe", "2"), ("new.qbe", "3")] {
        fs::write(directory.path().join(name), PROGRAM.replace(';', "\n").replace("STEP", step)).unwrap();
    }
    directory
}

fn qsym(directory: &Path, line: &str) -> Run {
    tool(directory, env!("CARGO_BIN_EXE_qsym"), &Vec::from_iter(line.split(' '))).unwrap()
}

fn start(directory: &Path, line: &str) -> Child {
    let mut command = common::command();
    command.current_dir(directory).args(line.split(' ')).args(FOREVER);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

/// The plain files, without those in folders.
fn contents(directory: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    files.map(|path| (path.file_name().unwrap().display().to_string(), fs::read(path).unwrap())).collect()
}

fn send(signal: &str, child: &Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
}

#[test]
fn a_signal_ends_a_table_and_not_just_its_row() {
    let directory = workspace();
    let table = "check --all old.qbe --format=json";
    for (signal, line) in [("INT", table), ("TERM", table), ("INT", "equiv old.qbe new.qbe --format=json")] {
        let mut child = start(directory.path(), line);
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert!(lines.next().unwrap().contains(r#""function":"quick""#));
        send(signal, &child);
        let rest: Vec<String> = lines.collect();
        assert!(rest.len() <= 3 && rest.iter().all(|line| line.contains(r#""reason":"interrupted""#)), "{rest:#?}");
        assert!(matches!(child.wait().unwrap().code(), Some(1 | 3)));
    }
}

/// Starts a command whose compilers never end. Each leaves a file behind, and has a child that holds the
/// pipe `alive` open.
fn start_compiling(line: &str) -> (TempDir, Child) {
    let directory = files(&[("a.c", "int main(void) { return 0; }"), ("a.ha", ""), ("tmp/.keep", "")]);
    script(&directory, "stuck", "[ \"$1\" = -v ] || touch \"$TMPDIR/left\"; sleep 1000 >alive & wait");
    assert_eq!(tool(directory.path(), "mkfifo", &["alive"]).unwrap().status, Some(0));
    let mut command = common::command();
    command.current_dir(directory.path()).args(line.split(' ')).stdout(Stdio::piped()).stderr(Stdio::null());
    command
        .envs(["CLANG", "CPROC", "HAREC"].map(|name| (name, "./stuck")))
        .env("TMPDIR", "tmp")
        .env("QSYM_CC", "clang");
    let child = command.spawn().unwrap();
    (directory, child)
}

#[test]
fn a_signal_ends_the_compiler_and_leaves_nothing_behind() {
    for (signal, line, killed_by) in [
        ("INT", "check a.c main --format=json", None),
        ("TERM", "check --all a.c --cc=cproc --format=sarif", None),
        ("TERM", "check a.ha main --format=json", None),
        ("INT", "run a.c", Some(2)),
        ("TERM", "translate a.c", Some(15)),
    ] {
        let (directory, child) = start_compiling(line);
        let mut alive = fs::File::open(directory.path().join("alive")).unwrap();
        send(signal, &child);
        let output = child.wait_with_output().unwrap();
        // The pipe ends only once the compiler's child is gone too.
        std::io::copy(&mut alive, &mut std::io::sink()).unwrap();
        assert_eq!(output.status.signal(), killed_by, "{line}");
        if killed_by.is_none() {
            assert_eq!(output.status.code(), Some(3), "{line}");
            assert!(String::from_utf8_lossy(&output.stdout).contains("while compiling, the run was interrupted"));
        }
        assert_eq!(fs::read_dir(directory.path().join("tmp")).unwrap().count(), 1, "{line}");
    }
}

#[test]
fn time_runs_out_for_a_compiler() {
    for line in ["check a.c main", "check --all a.c", "run a.c", "summary a.c main", "equiv a.c a.c", "passes a.c"] {
        let (directory, mut child) = start_compiling(&format!("{line} --max-time=100ms"));
        assert_eq!(child.wait().unwrap().code(), Some(3), "{line}");
        assert_eq!(fs::read_dir(directory.path().join("tmp")).unwrap().count(), 1, "{line}");
    }
}

#[test]
fn a_closed_pipe_ends_a_command_that_prints_nothing() {
    let directory = workspace();
    fs::write(
        directory.path().join("saved.json"),
        qsym(directory.path(), "old.qbe main --max-steps=9 --format=json").stdout,
    )
    .unwrap();
    for line in [
        "old.qbe main",
        "check old.qbe main",
        "check --all old.qbe",
        "summary old.qbe main",
        "equiv old.qbe new.qbe",
        "equiv old.qbe main new.qbe main",
        "replay saved.json old.qbe main",
        "run old.qbe",
    ] {
        let mut child = start(directory.path(), line);
        drop(child.stdout.take());
        assert_eq!(child.wait().unwrap().code(), Some(141), "{line}");
    }
}

#[test]
fn time_runs_out_for_a_program_that_waits_for_input() {
    let directory = workspace();
    let reader = "export function w $main() {\n@start\n%c =w call $getchar()\nret %c\n}";
    fs::write(directory.path().join("reader.qbe"), reader).unwrap();
    let mut command = common::command();
    command.current_dir(directory.path()).args(["run", "reader.qbe", "--max-time=50ms"]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let _open = child.stdin.take();
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[test]
fn a_run_that_is_cut_short_replaces_nothing() {
    let directory = workspace();
    let (root, out) = (directory.path(), directory.path().join("out"));
    let outputs = "--emit-smt out --emit-tests out --lcov out/lcov.info --graph out/graph.dot --tree out/tree.dot";
    assert_eq!(qsym(root, &format!("old.qbe quick {outputs}")).status, Some(0));
    let before = contents(&out);
    assert_eq!(before.len(), 7);

    let mut child = start(root, &format!("old.qbe many {outputs}"));
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(141));
    assert_eq!((contents(&out), fs::read_dir(&out).unwrap().count()), (before.clone(), 7));

    for budget in ["--max-time=200ms", "--max-paths=1"] {
        let run = qsym(root, &format!("old.qbe many -q {budget} {outputs}"));
        assert_eq!((run.status, run.stderr.matches("partial-").count()), (Some(3), 5), "{run:#?}");
        let now = contents(&out);
        assert!(before.iter().all(|(name, bytes)| now[name] == *bytes));
    }

    assert_eq!(qsym(root, &format!("old.qbe quick --arg=a=1 {outputs}")).status, Some(0));
    let now = contents(&out);
    assert!(
        !now.contains_key("path000002.smt2")
            && now["tests.c"] != before["tests.c"]
            && now["tree.dot"] != before["tree.dot"]
    );
}

#[test]
fn an_output_never_replaces_a_file_of_another_kind() {
    let directory = workspace();
    assert_eq!(qsym(directory.path(), "old.qbe quick --graph graph.dot").status, Some(0));
    let before = contents(directory.path());
    for output in ["--graph new.qbe", "--tree new.qbe", "--lcov new.qbe", "--tree graph.dot", "--lcov graph.dot"] {
        let run = qsym(directory.path(), &format!("old.qbe quick {output}"));
        assert!(run.status == Some(2) && run.stderr.contains("is in the way"), "{run:#?}");
    }
    assert_eq!(contents(directory.path()), before);
}
