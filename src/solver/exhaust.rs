//! Tries every assignment, where few bits of the inputs matter but the arithmetic on them is hard.

use std::time::Instant;

use super::search::Found;
use crate::term::{Bounds, Tape, Term, Terms};

const MOST_ROWS: u64 = 1 << 16;
const MOST_VARIABLES: usize = 16;
/// The steps that are evaluated together.
const BATCH: usize = 1 << 16;

/// A variable's range or the patterns of its demanded bits, whichever are fewer.
fn candidates(variable: Term, known: Bounds, demanded: u64, most: u64) -> Option<Vec<u64>> {
    let signed = (known.signed_max.abs_diff(known.signed_min), known.signed_min as u64);
    let (span, low) = signed.min((known.max - known.min, known.min));
    let patterns = u64::MAX.checked_shr(demanded.count_zeros()).unwrap_or(0);
    let next_pattern = |&pattern: &u64| (pattern != demanded).then(|| pattern.wrapping_sub(demanded) & demanded);
    (span.min(patterns) < most).then(|| match span <= patterns {
        true => (0..=span).map(|step| variable.like(low.wrapping_add(step)).raw()).collect(),
        false => std::iter::successors(Some(0), next_pattern).collect(),
    })
}

/// `bounds` hold for each step wherever the roots do. `work` is the most steps to evaluate.
pub fn solve(terms: &Terms, tape: &Tape, bounds: &[Bounds], work: u32, deadline: Instant) -> Option<Found> {
    if tape.variables.len() > MOST_VARIABLES {
        return None;
    }
    let roots: Vec<Term> = tape.roots.iter().map(|&root| tape.steps[root as usize].term).collect();
    let (demanded, most) = (terms.demanded_bits(&roots), MOST_ROWS.min(u64::from(work) / tape.steps.len() as u64));
    let (mut rows, mut columns) = (1, indexmap::IndexMap::new());
    for (variable, &at) in tape.variable_terms().zip(&tape.variables) {
        let values = candidates(variable, bounds[at as usize], demanded[&variable], most / rows as u64)?;
        let period = rows;
        rows *= values.len();
        columns.insert(variable, move |row: usize| values[row / period % values.len()]);
    }
    let batch = BATCH.div_ceil(tape.steps.len()).max(16);
    for first in (0..rows).step_by(batch) {
        if Instant::now() >= deadline {
            return None;
        }
        let holds = tape.holds_on_rows(terms, batch.min(rows - first), |variable, cells| {
            let column = &columns[&variable];
            (first..).zip(cells).for_each(|(row, cell)| *cell = column(row));
        });
        if let Some(found) = holds.iter().position(|&holds| holds) {
            return Some(Found::Model(columns.values().map(|column| column(first + found)).collect()));
        }
    }
    Some(Found::Contradiction)
}
