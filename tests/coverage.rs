//! What was reached, what is dead and why, and the ways to a target.

mod common;

use std::fs;

use common::{qsym, qsym_on, text, tool};
use serde_json::Value;
use tempfile::tempdir;

const CLAMP: [&str; 2] = ["examples/clamp.qbe", "clamp"];
const ODD_NAME: &str = "a\\\"b<&>\u{e9}|{";
const WITH_LINES: &str = "dbgfile \"sign.c\"
export function w $sign(w %x) {
@start\ndbgloc 1\njnz %x, @again, @zero
@again\ndbgloc 2\njnz %x, @one, @never
@never\ndbgloc 3\nret 2
@one\ndbgloc 4\nret 1
@zero\ndbgloc 5\nret 0
}";

fn missing_blocks(flags: &[&str]) -> [Vec<Value>; 2] {
    let summary = qsym(&[&CLAMP[..], &["-q", "--coverage", "--format=json", "--jobs=1"], flags].concat()).summary();
    let labels = |spots: &Value| spots.as_array().unwrap().iter().map(|spot| spot["block"].clone()).collect();
    ["dead", "not_reached"].map(|key| labels(&summary["coverage"][0]["blocks"][key]))
}

#[test]
fn only_a_complete_run_calls_a_block_dead() {
    assert_eq!(missing_blocks(&[]), [vec!["panic"], vec![]]);
    for flags in ["--max-paths=1", "--shard=1/2"] {
        let [dead, not_reached] = missing_blocks(&[flags]);
        assert!(dead.is_empty() && not_reached.contains(&"panic".into()), "{flags}");
    }
}

#[test]
fn lcov_goes_by_source_line_where_there_is_one() {
    let scratch = tempdir().unwrap();
    let file = scratch.path().join("sign.info");
    qsym_on(WITH_LINES, &["-", "sign", "-q", "--lcov", text(&file)]);
    let written = fs::read_to_string(file).unwrap();
    let lines = |key: &str| written.lines().filter_map(|line| line.strip_prefix(key)).collect::<Vec<_>>();
    assert!(lines("SF:")[0].ends_with("sign.c"));
    assert_eq!(lines("DA:"), ["1,1", "2,1", "3,0", "4,1", "5,1"]);
    assert_eq!((lines("BRF:"), lines("BRH:")), (vec!["4"], vec!["3"]));
}

#[test]
fn odd_names_stay_text_in_graphs_and_tracefiles() {
    let scratch = tempdir().unwrap();
    let program = format!(
        "function w $\"{ODD_NAME}\"(w %x) {{\n@start\njnz %x, @a, @b\n@a\nret 1\n@b\nret 0\n}}\n\
         function w $f(w %x) {{\n@start\n%r =w call $\"{ODD_NAME}\"(w %x)\nret %r\n}}"
    );
    let [graph, tree, lcov] = ["graph.dot", "tree.dot", "f.info"].map(|name| scratch.path().join(name));
    let run =
        qsym_on(program, &["-", "f", "-q", "--graph", text(&graph), "--tree", text(&tree), "--lcov", text(&lcov)]);
    assert_eq!(run.status, Some(0), "{run:#?}");
    for file in [graph, tree] {
        assert!(fs::read_to_string(&file).unwrap().contains("\\\"b<&amp;>"));
        if let Some(drawn) = tool(scratch.path(), "dot", &["-Tsvg", text(&file)]) {
            assert!(drawn.stderr.is_empty() && drawn.stdout.contains("a\\&quot;b&lt;&amp;&gt;\u{e9}|{"), "{drawn:#?}");
        }
    }
    if let Some(pages) = tool(scratch.path(), "genhtml", &["f.info", "--branch-coverage", "-o", "html"]) {
        assert!(pages.status == Some(0) && pages.stdout.contains("(2 of 2 functions)"), "{pages:#?}");
    }
}

#[test]
fn an_input_file_is_never_an_output() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, WITH_LINES).unwrap();
    assert_eq!(qsym(&[text(file.path()), "sign", "--graph", text(file.path())]).status, Some(2));
    assert_eq!(fs::read_to_string(&file).unwrap(), WITH_LINES);
}

#[test]
fn the_maze_is_solved() {
    let run = qsym(&["examples/maze.qbe", "walk", "--reach=@escaped", "--format=json"]);
    let moves = hex::decode(run.summary()["faults"][0]["inputs"]["*walk:.1"].as_str().unwrap()).unwrap();
    assert_eq!(moves, b"ddrruurrrrddllddrrrruuuurrdd");
}

#[test]
fn a_target_is_reached_proved_dead_or_left_open() {
    let reach = |flags: &[&str]| qsym(&[&CLAMP[..], &["--format=json"], flags].concat());
    assert_eq!(reach(&["--reach=clamp@hundred"]).findings(), ["reached"]);
    for dead in ["--reach=@panic", "--reach=abort"] {
        assert_eq!(reach(&[dead]).status, Some(0));
    }
    assert_eq!(reach(&["--reach=@panic", "--max-branches=1"]).status, Some(3));
    assert!(reach(&["--reach=@panik"]).stderr.contains("panic"));
}

#[test]
fn an_explanation_leaves_out_what_does_not_matter() {
    let program = "function w $f(w %x, w %y) {
        @start\n%small =w cultw %x, 5\njnz %small, @second, @out
        @second\n%other =w ceqw %x, %y\njnz %other, @third, @out
        @third\n%large =w cugtw %x, 9\njnz %large, @never, @out
        @never\nhlt
        @out\nret 0\n}";
    let records = qsym_on(program, &["-", "f", "-q", "--explain", "--format=json"]).records();
    let [explanation, _summary] = &records[..] else { panic!("{records:#?}") };
    let [reason] = &explanation["contradicted_by"].as_array().unwrap()[..] else { panic!("{explanation}") };
    assert_eq!((&explanation["to"], &reason["location"]["block"]), (&"@never".into(), &"start".into()));
}

#[test]
fn a_trace_shows_temporaries_memory_and_conditions() {
    let program = "data $total = { w 7 }
        function w $add(w %x) {
        @start\n%old =w loadw $total\n%new =w add %old, %x\nstorew %new, $total\njnz %new, @share, @none
        @share\n%each =w udiv 60, %x\nret %each
        @none\nret 0\n}";
    insta::assert_snapshot!(qsym_on(program, &["-", "add", "--trace", "--locals=none"]).transcript());
}

#[test]
fn a_line_that_faults_before_its_branch_lists_no_branch() {
    let il = "dbgfile \"f.c\"\nexport function w $f() {\n@start\ndbgloc 1\n%x =w div 1, 0\njnz %x, @a, @b\n@a\nret 1\n@b\nret 0\n}\n";
    let folder = tempdir().unwrap();
    let file = folder.path().join("f.info");
    qsym_on(il, &["check", "-", "f", "--lcov", text(&file)]);
    let tracefile = fs::read_to_string(file).unwrap();
    assert!(tracefile.contains("\nDA:1,1\n") && !tracefile.contains("BRDA"), "{tracefile}");
}
