//! `equiv` tells a program from its mutant exactly when some input does.

use fastrand::Rng;

use crate::case::{Case, gaps};
use crate::mutate::mutate;
use crate::reference::{self, Ending};

const MUTANTS: usize = 2;

pub fn are_alike(a: &reference::Run, b: &reference::Run) -> bool {
    a.output == b.output
        && match (a.ending, b.ending) {
            (Ending::Fault(first, _), Ending::Fault(second, _)) => first == second,
            (Ending::Return(first), Ending::Return(second)) => first == second && a.memory == b.memory,
            (first, second) => first == second,
        }
}

pub fn agrees_with_brute_force(case: &Case) {
    let (mut random, entry) = (Rng::with_seed(case.program.seed), case.program.entry_name());
    for _ in 0..MUTANTS {
        let mutant = Case::new(mutate(&case.program, &mut random), "mutant");
        let budgets: &[&str] = if case.is_enumerated() { &[] } else { &["--max-paths=300", "--solver-timeout=1s"] };
        let run = case.qsym(
            &[&["equiv", &case.file, &entry, &mutant.file, &entry, "--jobs=1", "--initial-globals"], budgets].concat(),
        );
        let differing = case.runs().iter().zip(mutant.runs()).position(|(a, b)| !are_alike(a, b));
        match run.status {
            Some(0) => assert_eq!(differing.map(|at| case.inputs[at]), None, "verified, though this input differs"),
            Some(1) => {
                let input = case.input(&run.summary()["faults"][0]);
                let [a, b] = [case, &mutant].map(|side| reference::run(&side.program, input));
                assert!(!are_alike(&a, &b), "refuted, though they are alike on {input:x?}");
            }
            _ => assert!(!case.is_enumerated(), "gaps: {:?}", gaps(&run)),
        }
    }
}
