//! Finds a seed for which `rand` really gives numbers that take the path.

use super::World;
use crate::machine::Machine;
use crate::term::{Tape, Term, TermMap};

/// Of the seeds that pass the test by evaluation, so many are put to the solver.
const MOST_QUERIES: usize = 16;
const WORDS: usize = 31;
const DISCARDED: usize = 310;

/// What `prelude/random.c` gives.
fn sequence(seed: u32, count: usize) -> Vec<u32> {
    let next = |&word: &i64| Some((word * 16807).rem_euclid(i32::MAX.into()));
    let start = std::iter::successors(Some(i64::from(seed.max(1) as i32)), next).take(WORDS);
    let mut words = Vec::from_iter(start.map(|word| word as u32));
    let step = |back: usize| {
        let front = (back + 3) % WORDS;
        words[front] = words[front].wrapping_add(words[back % WORDS]);
        words[front] >> 1
    };
    Vec::from_iter((0..DISCARDED + count).map(step)).split_off(DISCARDED)
}

/// Narrows the path to real sequences, as far as it finds them within so much work.
pub fn settle_seeds(machine: &mut Machine, work: usize) {
    let (terms, draws) = (machine.terms, machine.state.get::<World>().draws.clone());
    for seed in indexmap::IndexSet::<Term>::from_iter(draws.oldest_first().into_iter().map(|draw| draw.seed)) {
        let model = machine.solver.model(terms, &machine.state.path);
        let drawn = draws.iter().filter(|draw| draw.seed == seed);
        let drawn = TermMap::from_iter(drawn.map(|draw| (draw.value, (draw.index, model.evaluate(terms, draw.index)))));
        let count = drawn.values().map(|&(_, index)| index as usize + 1).max().unwrap_or(0);
        let tape = Tape::new(terms, &machine.state.path.constraints());
        let first = model.evaluate(terms, seed) as u32;
        let tries = work / (tape.steps.len() + DISCARDED + count);
        let candidates =
            (0..tries as u32).map(|step| first.wrapping_add(step)).map(|seed| (seed, sequence(seed, count)));
        let passing = candidates.filter(|(_, numbers)| {
            let value_of = |variable| {
                drawn.get(&variable).map_or_else(|| model.value(variable), |&(_, index)| numbers[index as usize].into())
            };
            tape.holds(&tape.evaluate(terms, value_of))
        });
        for (candidate, numbers) in passing.take(MOST_QUERIES) {
            let mut equalities = Vec::from_iter(drawn.iter().flat_map(|(&value, &(term, index))| {
                [terms.equals(term, index), terms.equals(value, numbers[index as usize].into())]
            }));
            equalities.sort_by_key(|&equality| terms.rank(equality));
            let condition = terms.and(terms.equals(seed, candidate.into()), terms.all(equalities));
            if machine.solver.assume(terms, &mut machine.state.path, condition) == Some(true) {
                break;
            }
        }
    }
}
