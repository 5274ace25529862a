//! qsym against brute force and native code, on generated programs. `QSYM_PROGRAMS` and `QSYM_SEED`
//! set how many are tried and the first one's seed.

mod case;
#[path = "../common/mod.rs"]
mod common;
mod concrete;
mod equivalence;
mod generate;
mod il;
mod induction;
mod merging;
mod mutate;
mod opcodes;
mod paths;
mod reference;
mod sizes;
mod summary;
mod targets;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use case::Case;
use common::{for_batches, seeds};

const BATCH: usize = 50;

fn for_programs(usual_count: u64, purpose: &str, property: fn(&Case)) {
    for_batches(&seeds(usual_count), 1, |seeds| property(&Case::new(generate::generate(seeds[0]), purpose)));
}

#[test]
fn concrete_runs_match_the_reference_and_native_code() {
    for_batches(&seeds(100), BATCH, concrete::match_the_reference);
}

#[test]
fn every_opcode_is_as_on_arm64() {
    targets::agree_on_every_opcode("arm64", "aarch64");
}

#[test]
fn every_opcode_is_as_on_rv64() {
    targets::agree_on_every_opcode("rv64", "riscv64");
}

#[test]
fn paths_cover_each_input_once() {
    for_programs(40, "paths", paths::cover_each_input_once);
}

#[test]
fn z3_alone_finds_the_same_paths() {
    for_programs(12, "z3", paths::are_the_same_with_z3_alone);
}

#[test]
fn threads_do_not_change_the_output() {
    for_programs(30, "threads", paths::are_the_same_on_two_threads);
}

#[test]
fn merged_and_unmerged_checks_find_the_faults_of_brute_force() {
    for_programs(40, "check", merging::finds_the_faults_of_brute_force);
}

#[test]
fn summaries_evaluate_to_what_each_run_does() {
    for_programs(30, "summary", summary::evaluates_to_each_run);
}

#[test]
fn equiv_agrees_with_brute_force() {
    for_programs(30, "equiv", equivalence::agrees_with_brute_force);
}

/// Most programs are beyond a proof, so this also says how many were not.
fn for_long_loops(purpose: &str, is_proved: fn(&Case) -> bool) {
    let (seeds, proofs) = (seeds(30), AtomicUsize::new(0));
    for_batches(&seeds, 1, |seeds| {
        let case = Case::new(generate::with_long_loops(seeds[0]), purpose);
        proofs.fetch_add(is_proved(&case).into(), Ordering::Relaxed);
    });
    eprintln!("{purpose}: {proofs:?} proofs by induction among {} programs", seeds.len());
    assert!(seeds.len() < 30 || proofs.into_inner() > 0, "no proof was put to the test");
}

#[test]
fn no_proof_by_induction_hides_a_fault() {
    for_long_loops("induction-check", induction::check_misses_no_fault);
}

#[test]
fn no_proof_by_induction_hides_a_difference() {
    for_long_loops("induction-equiv", induction::equiv_misses_no_difference);
}

#[test]
fn no_proof_for_any_size_hides_a_fault() {
    if !common::has_tool("clang") {
        return;
    }
    let (seeds, tally) = (seeds(40), Mutex::new(sizes::Tally::default()));
    for_batches(&seeds, 20, |seeds| {
        sizes::no_proof_hides_a_fault(seeds, &mut tally.lock().unwrap_or_else(PoisonError::into_inner))
    });
    let tally = tally.into_inner().unwrap();
    eprintln!("functions of {} programs: {tally:?}", seeds.len());
    assert!(seeds.len() < 40 || tally.proved > tally.open && tally.faulty > 0, "too few proofs were put to the test");
}

/// Z3 heeds no limit on one of this program's queries over integers.
#[test]
fn an_attempt_ends_and_agrees_with_brute_force_though_z3_is_stuck() {
    induction::equiv_misses_no_difference(&Case::new(generate::with_long_loops(4531), "stuck"));
}

#[test]
fn the_generator_uses_every_opcode() {
    let text: String = (0..600).map(|seed| generate::generate(seed).to_string()).collect();
    let computing = opcodes::OPCODES.iter().map(|opcode| format!("={} {} ", opcode.result, opcode.name));
    let loading = opcodes::LOADS.iter().map(|load| format!("={} {} ", load.class, load.name));
    let others = ["alloc4", "alloc8", "alloc16", "blit", "vastart", "vaarg", "phi", "hlt", "env ", "=:t", "call %"];
    let others = opcodes::STORES.iter().map(|store| store.name).chain(others).map(String::from);
    let unused: Vec<String> = computing.chain(loading).chain(others).filter(|word| !text.contains(word)).collect();
    assert!(unused.is_empty(), "{unused:?}");
}

#[test]
fn the_generator_makes_every_fault() {
    let programs = (0..1000).map(generate::generate);
    let runs = programs.flat_map(|program| [0, 1, 7, 255].map(|bits| reference::run(&program, [bits; 2])));
    let kinds: BTreeSet<&str> = runs.filter_map(|run| Some(run.fault()?.0)).collect();
    let expected = "abort bad-call division-by-zero division-overflow double-free invalid-free leak null-dereference \
                    out-of-bounds read-only-write uninitialized use-after-free use-after-return";
    assert_eq!(kinds, expected.split(' ').collect());
}

/// Each of these has a null pointer that is chosen in more than one way.
#[test]
fn a_null_pointer_ends_one_path_however_it_was_chosen() {
    for seed in [1848, 8100, 9042] {
        paths::cover_each_input_once(&Case::new(generate::generate(seed), "null"));
    }
}
