//! A proof by induction never rules out what some input does.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;

use crate::case::{Case, Fault, gaps, reported, write_file};
use crate::equivalence::are_alike;
use crate::il::mask;
use crate::mutate::mutate;
use crate::reference::{self, Ending};

const PLANTED: usize = 4;
const ONLY_INDUCTION: [&str; 3] = ["--induction-only", "--jobs=1", "--max-time=1500ms"];

/// Calls the entry, and aborts on each of a few inputs if the result is the one that it truly has.
fn with_planted_faults(case: &Case, planted: &[usize]) -> String {
    let ([low, high], entry) = (case.program.widths.map(mask), case.program.entry_name());
    let mut text = format!(
        "{}function $planted(w %a, l %b, l %buffer) {{\n@start\n%result =l call ${entry}(w %a, l %b, l %buffer)\n\
         %low =w and %a, {low}\n%high =l and %b, {high}\n",
        case.program
    );
    for &at in planted {
        let (Ending::Return(result), [a, b]) = (case.runs()[at].ending, case.inputs[at]) else { unreachable!() };
        let tests = format!("%x =w ceqw %low, {a}\n%y =w ceql %high, {b}\n%z =w ceql %result, {result}");
        let branch = format!("%x =w and %x, %y\n%x =w and %x, %z\njnz %x, @is{at}, @not{at}");
        writeln!(text, "{tests}\n{branch}\n@is{at}\ncall $abort(w {at})\nhlt\n@not{at}").unwrap();
    }
    text + "ret\n}\n"
}

/// Says whether there was a proof.
pub fn check_misses_no_fault(case: &Case) -> bool {
    let returning = (0..case.inputs.len()).filter(|&at| matches!(case.runs()[at].ending, Ending::Return(_)));
    let planted = Rng::with_seed(case.program.seed).choose_multiple(returning, PLANTED);
    write_file(&case.file, &with_planted_faults(case, &planted));
    let mut expected =
        case.faults((0..case.inputs.len()).filter(|at| !planted.contains(at)).map(|at| &case.runs()[at]));
    expected.extend(planted.iter().map(|at| ("abort".into(), format!("call $abort(w {at})"))));
    let run = case.qsym(&[&["check", &case.file, "planted", "--initial-globals"], &ONLY_INDUCTION[..]].concat());
    let found: BTreeSet<Fault> = run.summary()["faults"].as_array().unwrap().iter().map(reported).collect();
    assert!(found.is_subset(&expected), "{found:?} against {expected:?}");
    assert!(!gaps(&run).is_empty() || found == expected, "a proof misses {:?}", expected.difference(&found));
    gaps(&run).is_empty() && run.summary()["invariants"].is_array()
}

/// Says whether there was a proof.
pub fn equiv_misses_no_difference(case: &Case) -> bool {
    let (mutant, entry) = (mutate(&case.program, &mut Rng::with_seed(case.program.seed)), case.program.entry_name());
    let mutant = Case::new(mutant, "induction-mutant");
    let words = ["equiv", &case.file, &entry, &mutant.file, &entry, "--initial-globals"];
    let run = case.qsym(&[&words, &ONLY_INDUCTION[..]].concat());
    if run.status == Some(0) {
        let differing = case.runs().iter().zip(mutant.runs()).position(|(a, b)| !are_alike(a, b));
        assert_eq!(differing.map(|at| case.inputs[at]), None, "verified, though this input differs");
    } else if run.status == Some(1) {
        let input = case.input(&run.summary()["faults"][0]);
        let [a, b] = [case, &mutant].map(|side| reference::run(&side.program, input));
        assert!(!are_alike(&a, &b), "refuted, though they are alike on {input:x?}");
    }
    run.status == Some(0) && run.summary()["invariants"].is_array()
}
