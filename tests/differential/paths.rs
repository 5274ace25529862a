//! A listing has one path for each way through the program, and a model that goes that way.

use std::collections::HashSet;

use serde_json::Value;

use crate::case::{Case, gaps, reported};
use crate::common::{Run, bits};
use crate::reference::{self, Route};

/// A wide program may have too many paths or too hard a query. Nothing else excuses a gap.
const BUDGETS: [&str; 2] = ["--max-paths=300", "--solver-timeout=2s"];
const EXCUSED: [&str; 2] = ["max-paths", "solver-unknown"];

fn list(case: &Case, options: &[&str]) -> Run {
    let budgets: &[&str] = if case.is_enumerated() { &[] } else { &BUDGETS };
    case.qsym(&[&[&case.file, &case.program.entry_name(), "--locals=none"], budgets, options].concat())
}

fn is_complete(case: &Case, listing: &Run) -> bool {
    let gaps = gaps(listing);
    let is_excused = |reason: &String| !case.is_enumerated() && EXCUSED.contains(&reason.as_str());
    assert!(gaps.iter().all(is_excused), "gaps: {gaps:?}");
    gaps.is_empty()
}

/// Checks the path against the reference's run on its model.
fn route(case: &Case, path: &Value) -> Route {
    let run = reference::run(&case.program, case.input(path));
    let found = (path["outcome"].as_str().unwrap(), path["fault"].as_str(), path.get("result").map(bits));
    assert_eq!(found, run.outcome(), "the model ends otherwise: {}", path["inputs"]);
    assert_eq!(path["blocks"], Value::from(case.labels(&run)), "the model goes another way: {}", path["inputs"]);
    run.route
}

fn routes(case: &Case, listing: &Run) -> HashSet<Route> {
    let mut routes = HashSet::new();
    for path in listing.paths() {
        assert!(routes.insert(route(case, &path)), "two paths hold the input {}", path["inputs"]);
    }
    routes
}

pub fn cover_each_input_once(case: &Case) {
    let listing = list(case, &["--jobs=1"]);
    let (is_complete, routes) = (is_complete(case, &listing), routes(case, &listing));
    for (input, run) in case.inputs.iter().zip(case.runs()).filter(|_| is_complete) {
        assert!(routes.contains(&run.route), "no path holds the input {input:x?}");
    }
    for fault in listing.summary()["faults"].as_array().unwrap() {
        let expected = reference::run(&case.program, case.input(fault)).fault().map(|fault| case.describe(fault));
        assert_eq!(Some(reported(fault)), expected, "on {}", fault["inputs"]);
    }
    let paths = listing.paths();
    if let Some(path) = paths.get(case.program.seed as usize % paths.len().max(1)) {
        let replayed = list(case, &["--jobs=1", "--inputs", &path["inputs"].to_string()]);
        assert_eq!(replayed.paths(), std::slice::from_ref(path), "a concrete run on the model differs");
    }
}

pub fn are_the_same_with_z3_alone(case: &Case) {
    // Z3 is slow on floats and on division.
    let alone = list(case, &["--jobs=1", "--z3-only", "--max-time=2s"]);
    let (found, usual) = (routes(case, &alone), list(case, &["--jobs=1"]));
    if is_complete(case, &usual) {
        let expected = routes(case, &usual);
        assert!(found.is_subset(&expected), "only Z3 finds a path");
        assert!(found == expected || !gaps(&alone).is_empty(), "Z3 misses a path");
    }
}

pub fn are_the_same_on_two_threads(case: &Case) {
    let one = list(case, &["--jobs=1"]);
    if is_complete(case, &one) {
        assert!(one.stdout == list(case, &["--jobs=2"]).stdout, "the output depends on the threads");
    }
}
