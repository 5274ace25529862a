//! `qsym.toml`, baselines and the HTML page. Most of these use IL, and so need no compiler.

mod common;

use std::fs;
use std::path::Path;

use common::Run;
use common::c::{files, findings, run_in};
use serde_json::Value;
use tempfile::TempDir;

const PROGRAM: &str = "export function w $half(w %n) {\n@start\n\t%r =w div %n, 2\n\tret %r\n}
export function w $share(w %n) {\n@start\n\t%r =w udiv 9, %n\n\tret %r\n}
export function w $again(w %n) {\n@start\n\t%r =w call $share(w %n)\n\tret %r\n}\n";
const SOURCES: &str = "sources = [\"a.qbe\"]\n";

fn project(settings: &str) -> TempDir {
    files(&[("a.qbe", PROGRAM), ("qsym.toml", &format!("{SOURCES}{settings}"))])
}

fn qsym(directory: &TempDir, line: &str) -> Run {
    run_in(directory.path(), &Vec::from_iter(line.split(' ')), &[])
}

fn rows(run: &Run) -> Vec<String> {
    let rows = run.records().into_iter().filter(|record| record["type"] == "function");
    rows.map(|row| format!("{} {}", row["function"].as_str().unwrap(), row["verdict"].as_str().unwrap())).collect()
}

#[test]
fn a_fault_is_reported_once_however_many_entries_reach_it() {
    let run = qsym(&project(""), "check --format json");
    assert_eq!(rows(&run), ["half verified", "share refuted", "again refuted"]);
    assert_eq!(run.findings(), ["division-by-zero"]);
}

#[test]
fn a_flag_wins_over_a_functions_key_and_that_over_a_general_one() {
    let directory =
        project("skip = [\"half\"]\nallow = [\"division-by-zero\"]\n[function.share]\ndeny = \"division-by-zero\"\n");
    assert_eq!(rows(&qsym(&directory, "check --format json")), ["share refuted", "again verified"]);
    assert_eq!(qsym(&directory, "check --allow division-by-zero").status, Some(0));
    let declared = project("entries = [\"share\"]\nmax-time = 30\n[function.share]\narg = [\"n=1..9\"]\n");
    assert_eq!(rows(&qsym(&declared, "check --format json")), ["share verified"]);
}

#[test]
fn a_project_is_read_from_elsewhere_and_as_windows_saves_it() {
    let directory =
        files(&[("lib/a.qbe", PROGRAM), ("lib/qsym.toml", "\u{feff}sources = [\"a.qbe\"]\r\nentries = [\"half\"]")]);
    assert_eq!(rows(&qsym(&directory, "check lib/qsym.toml --format json")), ["half verified"]);
    assert!(qsym(&directory, "check").stderr.contains("qsym init"));
}

#[test]
fn a_wrong_key_or_value_is_refused_with_its_line() {
    for (settings, place, cause) in [
        ("\nmax-tim = 3", "3:1", "did you mean `max-time`"),
        ("max-time = \"soon\"", "2:12", "cannot have this value"),
        ("allow = [\"leek\"]", "2:9", "leak"),
        ("malloc-may-fail = 1", "2:19", "true or false"),
        ("length = [1, 2]", "2:10", "cannot have this value"),
        ("entries = \"half\"", "2:11", "a list of strings"),
        ("entries = [\"halv\"]", "2:12", "did you mean `half`"),
        ("cc = \"gcc\"", "2:6", "clang"),
        ("arg = [\"n=1\"]", "2:1", "no key `arg`"),
        ("[function.half]\nsources = []", "3:1", "no key `sources`"),
        ("[function.half]\narg = [\"m=1\"]", "2:11", "no parameter `m`"),
        ("function = 3", "2:12", "a table"),
        ("depth = ", "2:9", "error"),
        ("sources = []", "2:1", "duplicate"),
    ] {
        let run = qsym(&project(settings), "check");
        assert_eq!(run.status, Some(2), "{settings}");
        assert!(
            run.stderr.contains(&format!("qsym.toml:{place}")) && run.stderr.contains(cause),
            "{settings}: {}",
            run.stderr
        );
    }
}

#[test]
fn init_writes_a_project_that_works_and_replaces_none() {
    let directory = files(&[("odd \"name\".qbe", PROGRAM)]);
    assert_eq!(qsym(&directory, "init").status, Some(2));
    assert_eq!(run_in(directory.path(), &["init", "odd \"name\".qbe"], &[]).status, Some(0));
    assert_eq!(qsym(&directory, "check --format json").findings(), ["division-by-zero"]);

    let directory = files(&[("src/a.c", ""), ("src/test_a.c", "")]);
    assert_eq!(qsym(&directory, "init").status, Some(0));
    let written = fs::read_to_string(directory.path().join("qsym.toml")).unwrap();
    assert!(written.contains("sources = [\n    \"src/a.c\",\n]"), "{written}");
    assert_eq!(qsym(&directory, "init src/test_a.c").status, Some(2));
    assert_eq!(fs::read_to_string(directory.path().join("qsym.toml")).unwrap(), written);
}

#[test]
fn a_baseline_excuses_old_faults_though_lines_move_and_no_new_ones() {
    needs_clang!();
    let source = |before: &str, more: &str| {
        format!("{before}unsigned f(unsigned a, unsigned b) {{\n{before}a = 9 / a;\n{more}\nreturn a; }}")
    };
    let directory = files(&[("a.c", &source("", ""))]);
    let save = |name: &str, text: &str| fs::write(directory.path().join(name), text).unwrap();
    save("old.json", &qsym(&directory, "check a.c f --format json").stdout);
    save("a.c", &source("\r\n\r\n  ", ""));
    assert_eq!(findings(&directory, "a.c f --baseline old.json"), ["baseline"]);
    assert_eq!(qsym(&directory, "check a.c f --baseline old.json").stdout, "");

    save("next.json", &qsym(&directory, "check --all a.c --baseline old.json --format json").stdout);
    for more in ["a = 9 / b;", "a = 9 / a;"] {
        save("a.c", &source("\n", more));
        assert_eq!(findings(&directory, "a.c f --baseline next.json"), ["division-by-zero", "baseline"], "{more}");
    }
    save("cut.json", "{\"type\":\"path\"}");
    assert!(qsym(&directory, "check a.c f --baseline cut.json").stderr.contains("does not end in a summary"));
}

#[test]
fn a_report_with_no_fingerprints_is_a_baseline_too() {
    let directory = project("baseline = \"old.json\"");
    let mut summary = qsym(&directory, "check a.qbe share --format json").summary();
    summary["faults"][0].as_object_mut().unwrap().remove("fingerprint").unwrap();
    fs::write(directory.path().join("old.json"), summary.to_string()).unwrap();
    assert_eq!(qsym(&directory, "check --format json").findings(), ["baseline"]);
}

/// The functions of the faults that a baseline holds.
fn saved_functions(directory: &TempDir, name: &str) -> Vec<String> {
    let saved: Value = serde_json::from_slice(&fs::read(directory.path().join(name)).unwrap()).unwrap();
    let faults = ["faults", "known"].into_iter().flat_map(|list| saved[list].as_array()).flatten();
    let mut functions = Vec::from_iter(faults.map(|fault| fault["location"]["function"].as_str().unwrap().to_owned()));
    functions.sort();
    functions
}

/// A function of IL that divides by `divisor`.
fn dividing(name: &str, divisor: &str) -> String {
    format!("export function w ${name}(w %n) {{\n@start\n\t%r =w udiv 9, {divisor}\n\tret %r\n}}\n")
}

#[test]
fn saving_makes_a_baseline_and_forgets_only_what_is_gone() {
    let directory = project("baseline = \"known.json\"");
    let write = |functions: &[String]| fs::write(directory.path().join("a.qbe"), functions.concat()).unwrap();
    let saved = |line: &str| {
        assert!(qsym(&directory, line).stderr.contains("saved "), "{line}");
        saved_functions(&directory, "known.json")
    };
    write(&[dividing("f", "%n"), dividing("g", "%n"), dividing("h", "%n")]);
    assert!(qsym(&directory, "check").stderr.contains("--save-baseline"));
    assert_eq!(saved("check --save-baseline"), ["f", "g", "h"]);
    assert_eq!(qsym(&directory, "check").status, Some(3));
    for line in [
        "check --save-baseline",
        "check --save-baseline qsym.toml",
        "check --save-baseline --max-time=0s",
        "check --save-baseline --allow=division-by-zero",
        "check a.qbe f --arg=n=1 --save-baseline known.json",
    ] {
        assert_eq!(saved(line), ["f", "g", "h"], "{line}");
    }
    write(&[dividing("f", "%n"), dividing("g", "3"), dividing("new", "%n")]);
    assert_eq!(qsym(&directory, "check").status, Some(1));
    assert_eq!(saved("check --save-baseline"), ["f", "new"]);
}

#[test]
fn a_fault_stays_known_while_an_unfinished_entry_may_reach_it() {
    let caller = |name: &str, before: &str, argument: &str| {
        format!("export function w ${name}(w %n) {{\n@start\n{before}\n%r =w call $f(w {argument})\nret %r\n}}\n")
    };
    let directory = project("skip = [\"f\"]\nbaseline = \"known.json\"");
    let save = |first: String, second: String| {
        fs::write(directory.path().join("a.qbe"), dividing("f", "%n") + &first + &second).unwrap();
        qsym(&directory, "check --save-baseline");
        saved_functions(&directory, "known.json")
    };
    assert_eq!(save(caller("one", "", "%n"), caller("two", "", "%n")), ["f"]);
    assert_eq!(save(caller("one", "", "1"), caller("two", "call $absent()", "%n")), ["f"]);
    assert_eq!(save(caller("one", "", "1"), caller("two", "", "1")), [""; 0]);
}

#[test]
fn a_report_that_was_cut_short_keeps_the_known_faults() {
    let directory = project("");
    let save = |name: &str, line: &str| fs::write(directory.path().join(name), qsym(&directory, line).stdout).unwrap();
    save("old.json", "check --format json");
    save("new.json", "check --baseline old.json --max-time=0s --format json");
    assert_eq!(qsym(&directory, "check --baseline new.json --format json").findings(), ["baseline"]);
}

#[test]
fn saving_replaces_nothing_but_a_baseline() {
    let directory = project("");
    fs::write(directory.path().join("other.json"), "{\"mine\": 1}").unwrap();
    for (line, cause) in [
        ("check --save-baseline", "no file is named"),
        ("check --save-baseline a.qbe", "is in the way"),
        ("check --save-baseline other.json", "does not end in a summary"),
        ("check --save-baseline absent/known.json", "cannot write"),
    ] {
        let run = qsym(&directory, line);
        assert!(run.status == Some(2) && run.stderr.contains(cause), "{run:#?}");
    }
    assert_eq!(fs::read_to_string(directory.path().join("a.qbe")).unwrap(), PROGRAM);
    assert_eq!(fs::read_to_string(directory.path().join("other.json")).unwrap(), "{\"mine\": 1}");
}

#[test]
fn a_baseline_tells_files_apart_from_any_folder_and_follows_one_that_moves() {
    needs_clang!();
    let source =
        |entry: &str| format!("static int get(int n) {{\nreturn 9 / n;\n}}\nint {entry}(int n) {{ return get(n); }}");
    let directory = files(&[("util.c", &source("a")), ("lib/util.c", &source("b")), ("ci/.keep", "")]);
    let status = |folder: &str, line: &str| {
        run_in(&directory.path().join(folder), &Vec::from_iter(line.split(' ')), &[]).status.unwrap()
    };
    assert_eq!(status("", "check --all util.c --save-baseline ci/known.json"), 1);
    assert_eq!(status("", "check --all ./util.c --baseline ci/known.json"), 3);
    assert_eq!(status("", "check --all util.c lib/util.c --baseline ci/known.json"), 1);
    assert_eq!(status("lib", "check --all util.c --baseline ../ci/known.json"), 1);
    assert_eq!(status("lib", "check --all ../util.c --baseline ../ci/known.json"), 3);

    fs::rename(directory.path().join("util.c"), directory.path().join("moved.c")).unwrap();
    assert_eq!(status("", "check --all moved.c --save-baseline ci/known.json"), 3);
    assert_eq!(status("lib", "check --all util.c --save-baseline ../ci/known.json"), 1);
    assert_eq!(status("", "check --all moved.c lib/util.c --baseline ci/known.json"), 3);
}

#[test]
fn the_page_colours_lines_and_keeps_markup_as_text() {
    needs_clang!();
    let source = "/* </table><script>alert(1)</script> */\nint f(const char *s, unsigned by) {\nif (by % 2 > 1)\nreturn 7;\n\
        if (s[0] == '<' && s[1] == 'b' && s[2] == '>')\nreturn 9 / by;\nreturn 0; }\n\
        int missing(void);\nint g(void) {\nif (missing())\nreturn 1;\nreturn 2; }\n";
    let page = qsym(&files(&[("<i>.c", source)]), "check --all <i>.c --format html").stdout;
    assert!(["<script", "<b>", "<i>"].iter().all(|markup| !page.contains(markup)), "{page}");
    assert!(page.contains("&lt;script&gt;alert(1)") && page.contains("s = &quot;&lt;b&gt;"), "{page}");
    for (line, class) in [(3, "covered"), (4, "dead"), (6, "covered fault"), (11, "not-reached")] {
        assert!(page.contains(&format!("id=\"file0-{line}\" class=\"{class}\"")), "{line}: {page}");
    }
    assert!(page.contains("is true in <code>f</code><td><a href=\"#file0-5\">"), "{page}");
}

/// Users keep these files, so they are never written again.
#[test]
fn the_project_baselines_and_report_of_the_first_release_still_hold() {
    needs_clang!();
    let folder = "tests/saved/project-0.1.0";
    let check = |directory: &str, line: &str| {
        run_in(Path::new(directory), &Vec::from_iter(line.split(' ').chain(["--format=json"])), &[]).findings()
    };
    assert_eq!(check(folder, "check"), ["out-of-bounds", "signed-overflow", "division-by-zero"]);
    for baseline in ["baseline.json", "renewed.json"] {
        assert_eq!(check(folder, &format!("check --baseline {baseline}")), ["baseline"; 3]);
        assert_eq!(check(".", &format!("check {folder}/qsym.toml --baseline {folder}/{baseline}")), ["baseline"; 3]);
    }
    assert_eq!(check(folder, "check --baseline report.json"), ["signed-overflow", "division-by-zero", "baseline"]);
    assert_eq!(check(folder, "replay report.json table.c lookup -Iinclude"), ["out-of-bounds"]);
}
