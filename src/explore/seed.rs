//! The first turn of a run with seeds, which follows their paths to the end and sets the rest aside.

use super::Piece;
use super::worker::Worker;
use crate::inputs::{Input, Inputs, SIZE};
use crate::outcome::Witness;
use crate::term::{Term, Terms};

/// Leaves on the stack every state that turned off a seed's path, the latest to do so on top.
pub fn follow(seeds: &[Witness], worker: &mut Worker, piece: &mut Piece) {
    // A concrete run tells which of a saved test's inputs the program reads, and as what.
    let read: Vec<Witness> = seeds.iter().map(|seed| worker.runner.run(seed, None).inputs()).collect();
    let (terms, seeds) = (worker.runner.terms, Vec::from_iter(&read));
    let mut guided: Vec<_> = piece.stack.drain(..).map(|state| (state, seeds.clone())).collect();
    let mut aside = Vec::new();
    while let Some((state, seeds)) = guided.pop() {
        if seeds.is_empty() || worker.is_stopped() {
            aside.push(state);
            continue;
        }
        let before = state.path.clone();
        worker.advance(state, piece);
        for state in piece.stack.drain(..) {
            let mut added = state.path.constraints_since(&before.common(&state.path));
            // A seed's objects may lie at other addresses than the path gives them.
            for pointee in state.get::<Inputs>().list.iter().filter_map(Input::pointee) {
                added.retain(|&constraint| {
                    pointee.pointer.is_none_or(|pointer| constraint != terms.equals(pointer, pointee.base))
                });
            }
            let added = terms.all(added);
            let followers: Vec<_> = seeds.iter().copied().filter(|seed| satisfies(terms, seed, added)).collect();
            match followers.is_empty() {
                true => aside.push(state),
                false => guided.push((state, followers)),
            }
        }
    }
    piece.stack = aside;
}

fn satisfies(terms: &Terms, seed: &Witness, condition: Term) -> bool {
    let value = |variable: Term| match terms.variable(variable) {
        Some((name, None))
            if let Some(size) = terms.name(name).strip_suffix(SIZE).and_then(|bytes| seed.size(bytes)) =>
        {
            size
        }
        Some((name, None)) => seed.number(terms.name(name)) & crate::term::mask(variable.width()),
        Some((name, Some(offset))) => {
            let (start, bytes) = seed.bytes(terms.name(name));
            let at = offset.checked_sub(start).and_then(|at| usize::try_from(at).ok());
            at.and_then(|at| bytes.get(at)).map_or(0, |&byte| byte.into())
        }
        None => 0,
    };
    terms.evaluate(condition, value) == 1
}
