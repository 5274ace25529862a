//! What a newcomer types, and what code scanning reads.

mod common;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use common::c::{files, run_in};
use common::{has_tool, qsym};
use serde_json::{Value, json};

const DIVIDES: &str = "function w $inner(w %x) {\n@start\n  %y =w div 1, %x\n  ret %y\n}\n\
                       export function w $outer(w %x) {\n@start\n%y =w call $inner(w %x)\nret %y\n}\n";

#[test]
fn an_obvious_function_needs_no_name() {
    let other = "export function $other() {\n@start\nret\n}\n";
    let (two, with_main) = (format!("{DIVIDES}{other}"), format!("{DIVIDES}{}", other.replace("other", "main")));
    let folder = files(&[("one.qbe", DIVIDES), ("two.qbe", &two), ("main.qbe", &with_main)]);
    let check = |file| run_in(folder.path(), &["check", file, "--format=json"], &[]);
    assert_eq!(check("one.qbe").summary()["function"], "outer");
    assert_eq!(check("main.qbe").summary()["function"], "main");
    assert!(check("two.qbe").stderr.contains("the functions are: `outer`, `other`"));
    assert!(check("absent.qbe").stderr.contains("cannot read absent.qbe"));
}

#[test]
fn a_mistyped_command_gets_a_suggestion_unless_it_is_a_file() {
    let folder = files(&[("chek", DIVIDES)]);
    assert!(qsym(&["chek", "--all", "a.c"]).stderr.contains("did you mean `qsym check`?"));
    assert_eq!(run_in(folder.path(), &["chek", "outer"], &[]).status, Some(1));
}

#[test]
fn the_short_help_has_a_commands_usual_flags_and_the_long_one_has_all() {
    for (command, usual) in [("check", "--effort"), ("step", "--finding"), ("passes", "--generate")] {
        let (short, long) = (qsym(&[command, "-h"]).stdout, qsym(&[command, "--help"]).stdout);
        assert!(short.contains(usual) && !short.contains("--sym-args"), "{short}");
        assert!(long.contains(usual) && long.contains("--sym-args"), "{long}");
    }
}

#[test]
fn a_gap_for_a_bound_names_only_the_flag_that_states_it() {
    let length = "export function w $f(l %text) {\n@start\n%sum =w copy 0\n@loop\n%byte =w loadub %text\n\
                  %text =l add %text, 1\n%sum =w add %sum, %byte\njnz %byte, @loop, @end\n@end\n\
                  %is_magic =w ceqw %sum, 100000000\n%ok =w sub 1, %is_magic\n%result =w div 1, %ok\nret %result\n}\n";
    let run = run_in(files(&[("a.qbe", length)]).path(), &["check", "a.qbe", "--effort=1"], &[]);
    assert!(run.stderr.contains("state the bounds that you mean (--length)\n"), "{run:#?}");
}

#[test]
fn a_picture_is_drawn_or_refused() {
    let folder = files(&[("a.qbe", DIVIDES), ("mine.svg", "<svg/>")]);
    let tree = |name, environment: &[_]| run_in(folder.path(), &["a.qbe", "--tree", name], environment);
    assert!(tree("paths.png", &[]).stderr.contains("dot -Tpng"));
    assert!(tree("paths.svg", &[("PATH", "")]).stderr.contains("install Graphviz"));
    assert!(!folder.path().join("paths.png").exists() && !folder.path().join("paths.svg").exists());
    if has_tool("dot") {
        assert_eq!([tree("paths.svg", &[]).status, tree("paths.svg", &[]).status], [Some(1); 2]);
        assert!(fs::read_to_string(folder.path().join("paths.svg")).unwrap().contains("</svg>"));
        assert!(tree("mine.svg", &[]).stderr.contains("is in the way"));
    }
}

#[test]
fn a_run_can_be_traced() {
    let folder = files(&[("a.qbe", "export function w $main() {\n@start\n%x =w add 2, 3\nret %x\n}\n")]);
    let run = run_in(folder.path(), &["run", "a.qbe", "--trace"], &[]);
    assert!(run.status == Some(5) && run.stdout.is_empty() && run.stderr.contains("%x = 5"), "{run:#?}");
}

#[test]
fn the_command_that_shows_a_fault_again_is_short_and_takes_any_file_name() {
    let program =
        "export function w $f(l %p) {\n@start\n%q =l add %p, 900\n%x =w loadw %q\n%y =w div 1, %x\nret %y\n}\n";
    let folder = files(&[]);
    let run = |mut command: Command| {
        let binary = std::path::Path::new(env!("CARGO_BIN_EXE_qsym")).parent().unwrap().display();
        let path = format!("{binary}:{}", std::env::var("PATH").unwrap());
        command.current_dir(folder.path()).env("QSYM_CACHE", "cache").env("PATH", path);
        common::run(command, b"")
    };
    for name in
        [&b"it's a.qbe"[..], b"-a.qbe", b"two\nlines.qbe", b"\xe9t\xe9.qbe", b"\x1b[2J.qbe"].map(OsStr::from_bytes)
    {
        fs::write(folder.path().join(name), program).unwrap();
        let mut first = common::command();
        first.args(["check", "--"]).arg(name);
        let report = run(first).stdout;
        let line = report.split_once("to see it again: ").unwrap().1.trim_end();
        let mut again = Command::new("bash");
        again.args(["-c", line]);
        assert!(line.len() < 80 && run(again).stderr.ends_with("refuted: 1 path, 1 fault\n"), "{report}");
    }
}

#[test]
fn a_project_stands_for_its_files_and_options() {
    let project = "sources = [\"a.qbe\"]\n[function.outer]\narg = [\"x=0..9\"]\n";
    let folder = files(&[("a.qbe", DIVIDES), ("qsym.toml", project)]);
    let qsym = |line: &str| run_in(folder.path(), &Vec::from_iter(line.split(' ')), &[]);
    assert!(qsym("check").stdout.ends_with("to see it again: qsym check qsym.toml outer --arg x=0\n"));
    assert!(qsym("check qsym.toml outer --arg x=0").stderr.ends_with("refuted: 1 path, 1 fault\n"));
    assert!(qsym("check qsym.toml outer").stderr.contains("--arg x=0..9"));
    fs::write(folder.path().join("report"), qsym("check --format=json").stdout).unwrap();
    assert!(qsym("step qsym.toml --finding report").stdout.starts_with("a.qbe:8 in outer@start"));
}

#[test]
fn a_fault_of_a_projects_program_is_shown_again_with_its_library() {
    if !has_tool("clang") {
        return;
    }
    let entry = |file| json!({"directory": ".", "file": file, "arguments": ["cc", "-c", file]});
    let folder = files(&[
        ("compile_commands.json", &json!(["library.c", "a.c", "b.c"].map(entry)).to_string()),
        ("qsym.toml", "sources = [\"compile_commands.json\"]\nprograms = [\"a.c\", \"b.c\"]\n"),
        ("library.c", "int zero(void) { return 0; }"),
        ("a.c", "int zero(void); int main(void) { return 1 / zero(); }"),
        ("b.c", "int main(void) { return 0; }"),
    ]);
    let report = run_in(folder.path(), &["check"], &[]).stdout;
    let line = report.split_once("to see it again: qsym ").unwrap().1.trim_end();
    let again = run_in(folder.path(), &Vec::from_iter(line.split(' ')), &[]);
    assert!(again.stderr.ends_with("refuted: 1 path, 1 fault\n"), "{line}\n{again:#?}");
}

#[test]
fn sarif_has_what_code_scanning_requires() {
    let folder = files(&[(".git", ""), ("src/a b.qbe", DIVIDES), ("build/empty", "")]);
    let run = run_in(&folder.path().join("build"), &["check", "../src/a b.qbe", "--format=sarif"], &[]);
    let log: Value = serde_json::from_str(&run.stdout).unwrap();
    let (rule, result) = (&log["runs"][0]["tool"]["driver"]["rules"][0], &log["runs"][0]["results"][0]);
    assert_eq!(rule["shortDescription"]["text"], "An integer is divided by zero");
    assert!(rule["fullDescription"]["text"].is_string() && rule["help"]["text"].is_string());
    let region = json!({"startLine": 3, "startColumn": 3, "endLine": 3, "endColumn": 18});
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "src/a%20b.qbe"}, "region": region})
    );
    let steps = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    let texts = Vec::from_iter(steps.iter().map(|step| &step["location"]["message"]["text"]));
    assert_eq!(texts, ["calls `inner`", "the divisor is zero"]);
}
