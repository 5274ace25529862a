//! Folds the loads and stores that `simpl` makes of a `blit` back into one, which spares most proofs a solver.
//!
//! A `blit` is judged as if it read all before it wrote. Only within one slot may its two sides overlap,
//! so there the loads and stores stay, and their order is judged too.

use std::collections::HashMap;

use super::line::Line;

/// Two additions, a load and a store.
const LINES_PER_PIECE: usize = 4;

struct Piece<'a> {
    sides: [&'a str; 2],
    start: u64,
    end: u64,
}

fn piece(lines: &[Line]) -> Option<Piece<'_>> {
    let [from, load, to, store] = lines else { return None };
    let size = match (&*load.class, &*load.mnemonic, &*store.mnemonic) {
        ("l", "load", "storel") => 8,
        ("w", "load", "storew") => 4,
        ("w", "loaduh", "storeh") => 2,
        ("w", "loadub", "storeb") => 1,
        _ => return None,
    };
    let ([source, offset], [target, same_offset]) = (&from.operands[..], &to.operands[..]) else { return None };
    let is_copy = [from, to].iter().all(|own| own.mnemonic == "add" && own.class == "l")
        && [from, load, to].iter().all(|own| own.result.starts_with("%blt."))
        && offset == same_offset
        && load.operands == [&*from.result]
        && store.operands == [&*load.result, &to.result];
    let start = u64::from(offset.parse::<u32>().ok()?);
    is_copy.then_some(Piece { sides: [source, target], start, end: start + size })
}

/// The pieces at the start of these lines, if they copy upwards from offset 0 and leave no hole.
fn upward_copy(lines: &[Line]) -> Option<(Piece<'_>, usize)> {
    let mut pieces = lines.chunks(LINES_PER_PIECE).map_while(piece);
    let (mut whole, mut count) = (pieces.next().filter(|own| own.start == 0)?, 1);
    while let Some(next) = pieces.next().filter(|own| own.sides == whole.sides && own.start == whole.end) {
        (whole.end, count) = (next.end, count + 1);
    }
    Some((whole, count * LINES_PER_PIECE))
}

pub fn fold_blits(lines: &[Line], given: &[Line]) -> Vec<Line> {
    let temporaries = given.iter().filter(|line| line.result.starts_with('%'));
    let definitions: HashMap<&str, &Line> = temporaries.map(|line| (&*line.result, line)).collect();
    let slot = |pointer: &str| {
        let base = |line: &&Line| {
            let mut variables = line.operands.iter().filter(|own| own.parse::<i64>().is_err());
            let only = variables.next().filter(|_| variables.next().is_none())?;
            definitions.get(&**only).copied().filter(|_| matches!(&*line.mnemonic, "add" | "sub" | "copy"))
        };
        // Bounded, since unreachable code may define a temporary by itself.
        let root = std::iter::successors(definitions.get(pointer).copied(), base).take(given.len()).last()?;
        root.mnemonic.starts_with("alloc").then_some(&root.result)
    };
    let (mut folded, mut rest) = (Vec::new(), lines);
    while let Some(first) = rest.first() {
        let copy = upward_copy(rest);
        match copy.filter(|(own, _)| slot(own.sides[0]).is_none_or(|source| Some(source) != slot(own.sides[1]))) {
            Some((Piece { sides: [source, target], end, .. }, count)) => {
                folded
                    .extend([format!("blit0 {source}, {target}"), format!("blit1 {end}")].map(|own| Line::parse(&own)));
                rest = &rest[count..];
            }
            None => {
                folded.push(first.clone());
                rest = &rest[1..];
            }
        }
    }
    folded
}
