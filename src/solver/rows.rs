//! A table of assignments, for a group that has few enough solutions to keep them all.

use std::sync::Arc;

use super::limits::Timer;
use crate::term::{Tape, Term, Terms};

/// The rows that are evaluated together, so that they stay in the processor's cache.
const BATCH: usize = 512;

/// Assignments to some variables, in an order that depends only on the constraints.
#[derive(Clone)]
pub struct Rows {
    table: Arc<Table>,
    /// Which of the table's rows are solutions.
    kept: Box<[u32]>,
}

struct Table {
    variables: Vec<Term>,
    /// One row after another.
    cells: Vec<u64>,
}

impl Rows {
    fn of(variables: Vec<Term>, cells: Vec<u64>) -> Rows {
        let kept = (0..cells.len() / variables.len()).map(|row| row as u32).collect();
        Rows { table: Arc::new(Table { variables, cells }), kept }
    }

    /// The values from `low` upwards of a variable, or of variables joined into a word.
    pub fn counting(parts: &[Term], low: u64, count: usize) -> Rows {
        let mut cells = Vec::with_capacity(count * parts.len());
        for step in 0..count as u64 {
            let mut value = low.wrapping_add(step);
            for part in parts {
                cells.push(part.like(value).raw());
                value = value.checked_shr(part.width().into()).unwrap_or(0);
            }
        }
        Rows::of(parts.to_vec(), cells)
    }

    pub fn len(&self) -> usize {
        self.kept.len()
    }

    fn row(&self, row: u32) -> &[u64] {
        let width = self.table.variables.len();
        &self.table.cells[row as usize * width..][..width]
    }

    pub fn product(self, other: Rows) -> Rows {
        let mut cells = Vec::new();
        for &left in &self.kept {
            for &right in &other.kept {
                cells.extend_from_slice(self.row(left));
                cells.extend_from_slice(other.row(right));
            }
        }
        Rows::of([&self.table.variables[..], &other.table.variables[..]].concat(), cells)
    }

    fn column(&self, variable: Term) -> usize {
        self.table.variables.iter().position(|&known| known == variable).expect("rows cover the tape")
    }

    /// What the first row gives to each of the variables.
    pub fn first(&self, variables: &[Term]) -> Option<Vec<u64>> {
        let first = self.row(*self.kept.first()?);
        Some(variables.iter().map(|&variable| first[self.column(variable)]).collect())
    }

    /// The same rows in a table of their own, so that the others can be freed.
    pub fn compacted(&self) -> Rows {
        Rows::of(self.table.variables.clone(), self.kept.iter().flat_map(|&row| self.row(row)).copied().collect())
    }

    /// The rows on which all the tape's roots hold, then the rest.
    pub fn partition(&self, terms: &Terms, tape: &Tape, timer: &Timer) -> Option<[Rows; 2]> {
        let mut sides = [Vec::new(), Vec::new()];
        for batch in self.kept.chunks(BATCH) {
            timer.spend(batch.len() * tape.steps.len())?;
            let holds = tape.holds_on_rows(terms, batch.len(), |variable, cells| {
                let column = self.column(variable);
                for (cell, &row) in cells.iter_mut().zip(batch) {
                    *cell = self.row(row)[column];
                }
            });
            batch.iter().zip(holds).for_each(|(&row, holds)| sides[usize::from(!holds)].push(row));
        }
        Some(sides.map(|kept| Rows { table: self.table.clone(), kept: kept.into() }))
    }
}
