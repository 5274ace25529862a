//! A table of assignments, for a group that has few enough solutions to keep them all.

use std::sync::Arc;

use super::limits::Meter;
use crate::effort::cost;
use crate::term::{Tape, Term, Terms, mask};

/// The rows that are evaluated together, so that they stay in the processor's cache.
const BATCH: usize = 512;
const SMALL_TABLE: usize = 4096;

/// Assignments to some variables, in an order that depends only on the constraints.
#[derive(Clone)]
pub struct Rows {
    table: Arc<Table>,
    /// Which of the table's rows are solutions.
    kept: Box<[u32]>,
}

struct Table {
    /// Each column is a word, made of these variables from the lowest up.
    words: Vec<Vec<Term>>,
    cells: Cells,
}

enum Cells {
    /// One column, whose values count up from this.
    Counting(u64),
    /// One row after another.
    Listed(Vec<u64>),
}

impl Rows {
    fn of(words: Vec<Vec<Term>>, cells: Vec<u64>) -> Rows {
        let kept = (0..(cells.len() / words.len()) as u32).collect();
        Rows { table: Arc::new(Table { words, cells: Cells::Listed(cells) }), kept }
    }

    /// The values from `low` upwards of a variable, or of variables joined into a word.
    pub fn counting(parts: &[Term], low: u64, count: usize) -> Rows {
        let table = Table { words: vec![parts.to_vec()], cells: Cells::Counting(low) };
        Rows { table: Arc::new(table), kept: (0..count as u32).collect() }
    }

    pub fn len(&self) -> usize {
        self.kept.len()
    }

    #[inline(always)]
    fn cell(&self, row: u32, column: usize) -> u64 {
        match &self.table.cells {
            Cells::Counting(low) => low.wrapping_add(row.into()),
            Cells::Listed(cells) => cells[row as usize * self.table.words.len() + column],
        }
    }

    fn row(&self, row: u32) -> impl Iterator<Item = u64> {
        (0..self.table.words.len()).map(move |column| self.cell(row, column))
    }

    /// Where the last column and the other's first fit in one word, they become one. Rows of bytes stay small that way.
    pub fn product(self, other: Rows) -> Rows {
        let width = |word: &[Term]| word.iter().map(|part| part.width()).sum::<u8>();
        let (mut words, last) = (self.table.words.clone(), self.table.words.len() - 1);
        let shift = width(&words[last]);
        let joins = shift + width(&other.table.words[0]) <= 64;
        if joins {
            words[last].extend(&other.table.words[0]);
        }
        words.extend_from_slice(&other.table.words[usize::from(joins)..]);
        let mut cells = Vec::with_capacity(self.len() * other.len() * words.len());
        for &left in &self.kept {
            for &right in &other.kept {
                cells.extend(self.row(left));
                if joins && let Some(cell) = cells.last_mut() {
                    *cell = *cell & mask(shift) | other.cell(right, 0) << shift;
                }
                cells.extend(other.row(right).skip(joins.into()));
            }
        }
        Rows::of(words, cells)
    }

    /// What each row gives to the variable.
    #[inline(always)]
    fn values(&self, variable: Term) -> impl Fn(u32) -> u64 {
        let place = |(column, parts): (usize, &Vec<Term>)| {
            let below = &parts[..parts.iter().position(|&part| part == variable)?];
            Some((column, below.iter().map(|part| part.width()).sum::<u8>()))
        };
        let (column, shift) = self.table.words.iter().enumerate().find_map(place).expect("rows cover the tape");
        move |row| self.cell(row, column) >> shift & mask(variable.width())
    }

    /// The rows for each value that the variable has, least first.
    pub fn by_value(&self, variable: Term) -> Vec<(u64, Rows)> {
        let (value, mut kept) = (self.values(variable), self.kept.to_vec());
        kept.sort_by_key(|&row| value(row));
        let parts = kept.chunk_by(|&a, &b| value(a) == value(b));
        parts.map(|part| (value(part[0]), self.with_only(part.into()))).collect()
    }

    /// What the first row gives to each of the variables.
    pub fn first(&self, variables: &[Term]) -> Option<Vec<u64>> {
        let first = *self.kept.first()?;
        Some(variables.iter().map(|&variable| self.values(variable)(first)).collect())
    }

    /// The same rows in a table of their own, so that the others can be freed.
    pub fn compacted(self) -> Rows {
        match self.table.cells {
            Cells::Counting(_) => self,
            Cells::Listed(_) => {
                Rows::of(self.table.words.clone(), self.kept.iter().flat_map(|&row| self.row(row)).collect())
            }
        }
    }

    /// The rows on which all the tape's roots hold, then the rest.
    pub fn partition(&self, terms: &Terms, tape: &Tape, meter: &Meter) -> Option<[Rows; 2]> {
        let (mut sides, mut columns) = ([Vec::new(), Vec::new()], Vec::new());
        for batch in self.kept.chunks(BATCH) {
            meter.spend(batch.len() * tape.steps.len(), cost::CELL)?;
            let holds = tape.holds_on_rows(terms, batch.len(), &mut columns, |variable, cells| {
                let value = self.values(variable);
                for (cell, &row) in cells.iter_mut().zip(batch) {
                    *cell = value(row);
                }
            });
            batch.iter().zip(holds).for_each(|(&row, holds)| sides[usize::from(!holds)].push(row));
        }
        Some(sides.map(|kept| self.with_only(kept.into())))
    }

    /// A few rows must not keep a large table alive.
    fn with_only(&self, kept: Box<[u32]>) -> Rows {
        let rows = Rows { table: self.table.clone(), kept };
        match &self.table.cells {
            Cells::Listed(cells) if cells.len() > SMALL_TABLE.max(8 * rows.len() * self.table.words.len()) => {
                rows.compacted()
            }
            _ => rows,
        }
    }
}
