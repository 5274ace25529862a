//! `qsym summary`. Its agreement with concrete runs is tested in `differential`.

mod common;

use common::{bits, qsym};

const SHAPES: &str = "tests/summary/shapes.qbe";

fn summary(file: &str, words: &str) -> common::Run {
    qsym(&["summary", file].into_iter().chain(words.split(' ')).collect::<Vec<_>>())
}

#[test]
fn a_bound_parameter_collapses_the_result() {
    for (words, expected) in [
        ("mux", "(a & b) | (~a & c)\n"),
        ("mux --arg a=-1", "b\n"),
        ("mux --arg a=0", "c\n"),
        ("mux --arg a=b", "b | c\n"),
        ("step --arg n=3", "r + 3\n"),
    ] {
        let run = summary("examples/mux.qbe", words);
        assert_eq!((&*run.stdout, run.status), (expected, Some(0)));
    }
}

#[test]
fn results_writes_and_stops() {
    let cases = ["clamp", "share", "swap", "maybe", "make", "boxed", "scale", "leave", "length --length=2", "put"];
    insta::assert_snapshot!(cases.map(|words| format!("# {words}\n{}", summary(SHAPES, words).stdout)).concat());
}

#[test]
fn an_unrolled_loop_is_a_gap_and_narrows_the_domain() {
    let run = summary("examples/mux.qbe", "step --unroll=2 --arg r=0 --arg n=-1..5 --table --format=json");
    let rows = run.records().into_iter().filter(|record| record["type"] == "row");
    let rows: Vec<_> = rows.map(|row| (bits(&row["inputs"]["step:n"]) as i32, bits(&row["result"]))).collect();
    assert_eq!((rows, run.findings()), (vec![(-1, 0), (0, 0), (1, 1), (2, 2)], vec!["unroll".to_owned()]));
}

#[test]
fn tables() {
    let cases = ["parity --table", "share --table --arg 1=0..1 --arg 2=-1..1", "clamp --table"];
    insta::assert_snapshot!(
        cases.map(|words| format!("# {words}\n{}\n", summary(SHAPES, words).transcript())).concat()
    );
}

/// Z3 reads the definitions, and finds them equal to ones written by hand.
#[test]
fn smt_defines_the_function() {
    let script = summary(SHAPES, "share --format=smt").stdout;
    let fault = script.lines().nth(1).unwrap().split('|').nth(1).unwrap();
    let claim = |expected: &str| {
        let solver = z3::Solver::new();
        solver.from_string(format!(
            "{script}(declare-const t (_ BitVec 32)) (declare-const c (_ BitVec 32))
             (assert (not (and (= (|$share| t c) (ite (bvsgt t #x00000000) {expected} #x00000000))
                               (= (|{fault}| t c) (and (bvsgt t #x00000000) (= c #x00000000))))))"
        ));
        solver.check()
    };
    assert_eq!([claim("(bvsdiv t c)"), claim("(bvudiv t c)")], [z3::SatResult::Unsat, z3::SatResult::Sat]);
}

#[test]
fn json_has_each_expression_and_then_the_verdict() {
    let run = summary(SHAPES, "maybe --format=json");
    let roles: Vec<_> = run.records().iter().filter_map(|record| Some(record["role"].as_str()?.to_owned())).collect();
    assert_eq!(roles, ["write", "write", "domain"]);
    assert_eq!((&run.records()[0]["object"], &run.records()[0]["text"]), (&"$last".into(), &"arg2 + 1".into()));
    assert_eq!(run.summary()["verdict"], "verified");
}
