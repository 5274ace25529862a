//! A proof for inputs of any size is never contradicted by brute force on small ones, or by fuzzing on large ones.

mod program;
mod reference;

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::case::write_file;
use crate::common;
use program::{Kind, LETTERS, Program};

const HEADER: &str = "#include <stdlib.h>\nstruct node { unsigned value; struct node *next; };\n";
/// Brute force tries all inputs of each length until there are more than this.
const MOST_SMALL: usize = 5000;
const LARGE_INPUTS: usize = 300;
/// An item that no program tests for.
const OTHER_ITEM: u32 = 9;

/// Counts of functions.
#[derive(Debug, Default)]
pub struct Tally {
    pub proved: usize,
    pub faulty: usize,
    /// No input that was tried has a fault, and there is no proof.
    pub open: usize,
}

fn faulty_functions(program: &Program, random: &mut Rng) -> BTreeSet<usize> {
    let items = LETTERS.into_iter().chain([OTHER_ITEM]);
    let functions = 0..if program.kind == Kind::Calls { 2 } else { 1 };
    let steps = Vec::from_iter(functions.flat_map(|function| items.clone().map(move |item| (function, item))));
    let longer = |inputs: &Vec<Vec<(usize, u32)>>| {
        let all = inputs.iter().flat_map(|input| steps.iter().map(move |&step| [&input[..], &[step]].concat()));
        (inputs.len() * steps.len() <= MOST_SMALL).then(|| all.collect())
    };
    let small = std::iter::successors(Some(vec![Vec::new()]), longer).flatten();
    // Only a piece that is repeated fills a buffer.
    let mut piece = || {
        let piece = Vec::from_iter((0..random.usize(1..4)).map(|_| steps[random.usize(..steps.len())]));
        piece.repeat(random.usize(..130) >> random.u32(..6))
    };
    let large = (0..LARGE_INPUTS).map(|_| [piece(), piece(), piece(), piece()].concat());
    small.chain(large).filter_map(|input| reference::faulting(program, &input)).collect()
}

pub fn no_proof_hides_a_fault(seeds: &[u64], tally: &mut Tally) {
    let programs = Vec::from_iter(seeds.iter().map(|&seed| program::generate(seed)));
    let source: String = [HEADER.into()].into_iter().chain(programs.iter().map(Program::source)).collect();
    let file = write_file(&format!("sizes-{}.c", seeds[0]), &source);
    let effort = format!("--effort={}", seeds.len() as f64 / 8.0);
    let records = common::qsym(&["check", &file, "--all", "--induction-only", "--format=json", &effort]).records();
    for (program, &seed) in programs.iter().zip(seeds) {
        let faulty = faulty_functions(program, &mut Rng::with_seed(seed));
        for (function, name) in program.entries().iter().enumerate() {
            let row = records.iter().find(|record| record["function"] == **name).expect(name);
            match (row["verdict"] == "verified", faulty.contains(&function)) {
                (true, true) => panic!("`{name}` of {file} is verified, and has a fault"),
                (true, false) => tally.proved += 1,
                (false, true) => tally.faulty += 1,
                (false, false) => tally.open += 1,
            }
        }
    }
}
