//! `qsym step` on scripted sessions, and the variables that it and a listing show.

mod common;

use common::c::{files, run_in};
use common::{has_tool, qsym_on};
use tempfile::TempDir;

const C: &str = "#include <stdio.h>
struct point { int x, y; unsigned flag : 1; };
int calls;
static int twice(int n) {
    calls++;
    return 2 * n;
}
int f(const struct point *p, unsigned n) {
    char name[4] = \"ab\";
    struct point q = {p->y, -1, 1};
    int table[3] = {0}, *at = table + 1;
    int sum = twice(q.x & 255);
    printf(\"%s\\n\", name);
    if (n > 2)
        sum += at[n & 3];
    return sum;
}
";

const HARE: &str = "export fn f(x: int, name: str) int = {
	let total = x + 1, small: u8 = 200;
	let table: [2]int = [7, x];
	const (a, b) = (x, 2.5);
	for (let item .. table) total += item;
	if (b < 1.0 || small < 2) total += a;
	let at = &table: *[*]int;
	return at[x] + total;
};
";

fn session(folder: &TempDir, words: &str, commands: &str) -> String {
    let mut command = common::command();
    command.current_dir(folder.path()).env("QSYM_CC", "clang").arg("step").args(words.split(' '));
    let run = common::run(command, commands.replace("; ", "\n").as_bytes());
    assert_eq!(run.status, Some(0), "{run:#?}");
    run.stdout
}

/// What the last of the commands prints.
fn answer(folder: &TempDir, words: &str, commands: &str) -> String {
    let text = session(folder, words, commands);
    text.rsplit("(qsym) ").next().unwrap().split_once('\n').unwrap().1.trim().into()
}

#[test]
fn each_side_can_be_taken_and_undone() {
    let commands = "continue\ntake upper\nc\ntake 2\ns 2\nprint %y\ncondition\nback 3\ntake true\nmodel\nc\nc\nback 99\nstpe\ntake x\nquit\nstep\n";
    insta::assert_snapshot!(qsym_on(commands, &["step", "examples/clamp.qbe"]).stdout);
}

#[test]
fn a_fault_is_a_way_that_can_be_chosen() {
    let run = qsym_on("\u{feff}c\r\ntake split\r\nc\r\ntake fault", &["step", "examples/share.qbe"]);
    assert!(run.stdout.contains("error[division-by-zero]") && run.stdout.contains("share:count = 1"), "{run:#?}");
}

#[test]
fn a_loop_with_no_end_gives_the_prompt_back() {
    let folder = files(&[("a.qbe", "function $f() {\n@start\n@again\n%x =w copy 1\njmp @again\n}\n")]);
    assert!(answer(&folder, "a.qbe", "continue").contains("still running"));
}

#[test]
fn c_is_shown_by_its_lines_and_variables() {
    if !has_tool("clang") {
        return;
    }
    let folder = files(&[("a.c", C)]);
    let ask = |commands| answer(&folder, "a.c f", commands);
    assert_eq!(ask("continue 12; print q"), "q = {.x = p->y, .y = -1, .flag = 1}");
    assert_eq!(ask("continue 12; print at"), "at = &table + 4");
    assert_eq!(ask("continue 12; print name"), "name = \"ab\"");
    assert_eq!(ask("continue 12; print sum"), "sum = undefined");
    assert!(ask("continue 5; where").ends_with("a.c:12 in f:  int sum = twice(q.x & 255);"));
    assert_eq!(ask("continue 12; next; print calls"), "calls = 1");
    assert!(ask("continue 13; step").starts_with("prints \"ab\\n\""));
    assert_eq!(ask("continue; take false; condition"), "n <=u 2");
}

#[test]
fn a_finding_is_followed_to_its_fault_and_back() {
    if !has_tool("clang") {
        return;
    }
    let folder = files(&[("a.c", C)]);
    let report = run_in(folder.path(), &["check", "a.c", "f", "--arg=n=3", "--format=json"], &[]).stdout;
    std::fs::write(folder.path().join("report.json"), report).unwrap();
    let text = session(&folder, "a.c f --finding report.json", "continue; back; print n");
    assert!(text.contains("error[out-of-bounds]") && !text.contains("take 1"), "{text}");
    assert!(text.ends_with("a.c:15 in f:  sum += at[n & 3];\n(qsym) print n\n    n = 3\n"), "{text}");
}

#[test]
fn threads_take_their_usual_schedule() {
    let source = "#include <pthread.h>\nstatic int n;\nstatic void *work(void *p) { n = 7; return p; }\n\
                  int f(void) { pthread_t t; pthread_create(&t, 0, work, 0); pthread_join(t, 0); return n; }";
    if has_tool("clang") {
        assert!(answer(&files(&[("a.c", source)]), "a.c f", "continue").ends_with("The path returns 7."));
    }
}

#[test]
fn a_listing_of_c_has_the_notation_of_c() {
    if has_tool("clang") {
        let listing = common::qsym(&["examples/average.c", "--arg=count=1"]).stdout;
        assert!(listing.contains("\tsum = scores[0]\n") && !listing.contains("#x"), "{listing}");
    }
}

#[test]
fn hare_has_the_names_of_its_source() {
    if !has_tool("harec") {
        return;
    }
    let folder = files(&[("a.ha", HARE)]);
    let locals = answer(&folder, "a.ha f --arg=x=1", "continue 8; locals");
    for line in ["total = 10", "small = 200", "table = {7, 1}", "a = 1", "b = 2.5", "at = &table"] {
        assert!(locals.lines().any(|own| own.trim() == line), "{line} is not in\n{locals}");
    }
    let report = run_in(folder.path(), &["a.ha", "f", "--arg=name=str:0"], &[]).stdout;
    assert!(report.contains("the stack object `table` of 8 bytes") && !report.contains("binding"), "{report}");
}
