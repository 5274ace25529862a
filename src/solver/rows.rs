//! Exact answers for small domains: a group keeps all its solutions, and a condition filters them.

use std::sync::Arc;

use super::facts::Facts;
use super::group::{Group, Slice};
use crate::term::{Op, Tape, Term, Terms};

/// The rows that are evaluated together, so that they stay in the processor's cache.
const BATCH: usize = 512;

/// The most rows to hold, and the most evaluation steps to spend on them.
#[derive(Clone, Copy)]
pub struct Allowance {
    rows: usize,
    work: usize,
}

impl Allowance {
    /// Quicker than any other layer.
    pub const SMALL: Allowance = Allowance { rows: 1 << 12, work: 1 << 17 };
    /// Quicker than a circuit that divides.
    pub const LARGE: Allowance = Allowance { rows: 1 << 18, work: 1 << 24 };
}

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
    fn counting(parts: &[Term], low: u64, count: usize) -> Rows {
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

    fn product(self, other: Rows) -> Rows {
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

    /// The rows on which all the tape's roots hold, then the rest.
    fn partition(&self, terms: &Terms, tape: &Tape) -> [Rows; 2] {
        let mut sides = [Vec::new(), Vec::new()];
        for batch in self.kept.chunks(BATCH) {
            let holds = tape.holds_on_rows(terms, batch.len(), |variable, cells| {
                let column = self.column(variable);
                for (cell, &row) in cells.iter_mut().zip(batch) {
                    *cell = self.row(row)[column];
                }
            });
            batch.iter().zip(holds).for_each(|(&row, holds)| sides[usize::from(!holds)].push(row));
        }
        sides.map(|kept| Rows { table: self.table.clone(), kept: kept.into() })
    }
}

/// The variables that make up a word, lowest first, if it is nothing but distinct variables.
fn parts(terms: &Terms, word: Term) -> Option<Vec<Term>> {
    match terms.view(word)? {
        (Op::Variable(_), _) => Some(vec![word]),
        (Op::Concat, [high, low, _]) => {
            let (low, high) = (parts(terms, low)?, parts(terms, high)?);
            high.iter().all(|part| !low.contains(part)).then(|| [low, high].concat())
        }
        _ => None,
    }
}

/// Every solution of a group whose words all have narrow ranges.
fn from_ranges(terms: &Terms, group: &Group, most: usize, work: usize) -> Option<Rows> {
    let only_orders_unknowns = |&constraint: &Term| {
        let comparison = terms.under(Op::Not, constraint).map_or(constraint, |[inner, ..]| inner);
        let is_wide = |operand: Term| !operand.is_constant() && terms.bounds(operand).max > 1 << 20;
        matches!(terms.view(comparison), Some((Op::Eq | Op::ULt | Op::SLt, [a, b, _])) if is_wide(a) && is_wide(b))
    };
    if group.variables.len() > 16 || group.constraints.len() > 64 || group.constraints.iter().all(only_orders_unknowns)
    {
        return None;
    }
    let facts = Facts::learn(terms, group.constraints.iter().copied());
    let tape = Tape::new(terms, &group.constraints.iter().copied().collect::<Vec<_>>());
    let (mut ranges, mut covered, mut size) = (Vec::new(), Vec::new(), 1usize);
    // Backwards, so that a word is met before its bytes.
    for step in tape.steps.iter().rev() {
        let Some(parts) = parts(terms, step.term).filter(|parts| parts.iter().all(|part| !covered.contains(part)))
        else {
            continue;
        };
        let known = facts.direct(terms, step.term);
        let unsigned = (known.max - known.min, known.min);
        let signed = (known.signed_max.abs_diff(known.signed_min), known.signed_min as u64);
        let (span, low) = unsigned.min(signed);
        if span < most as u64 {
            size *= span as usize + 1;
            covered.extend(&parts);
            ranges.push((parts, low, span as usize + 1));
        }
        if size > most || size * tape.steps.len() > work || span >= most as u64 && step.op != Op::Concat {
            return None;
        }
    }
    let candidates = ranges.iter().map(|(parts, low, count)| Rows::counting(parts, *low, *count));
    let [solutions, _] = candidates.reduce(Rows::product)?.partition(terms, &tape);
    // The other candidates would live as long as these.
    let cells = solutions.kept.iter().flat_map(|&row| solutions.row(row)).copied().collect();
    Some(Rows::of(solutions.table.variables.clone(), cells))
}

/// The groups on which the condition holds and fails, if the slice has few enough solutions.
pub fn split(terms: &Terms, slice: &Slice, tape: &Tape, allowed: Allowance) -> Option<[Option<Group>; 2]> {
    let condition = tape.steps[tape.roots[0] as usize].term;
    // Rows that were worth making are worth keeping up.
    let held = slice.iter().filter_map(|group| group.rows.as_ref()).map(Rows::len).max().unwrap_or(0);
    let held = if held > Allowance::SMALL.rows || tape.multiplies() { held } else { 0 };
    let mut room =
        allowed.rows.min(allowed.work / tape.steps.len()).max(held.min(Allowance::LARGE.work / tape.steps.len()));
    let is_free = |variable: &Term| slice.iter().all(|group| group.position(variable.index()).is_none());
    let free: Vec<Term> = tape.variable_terms().filter(is_free).collect();
    room = room.checked_shr(free.iter().map(|variable| u32::from(variable.width())).sum())?;
    let mut factors = Vec::new();
    for group in slice {
        let rows = match &group.rows {
            Some(rows) => rows.clone(),
            None => from_ranges(terms, group, room, allowed.work)?,
        };
        room /= rows.kept.len();
        factors.push(rows);
    }
    if room == 0 {
        return None;
    }
    factors.extend(free.iter().map(|&variable| Rows::counting(&[variable], 0, 1 << variable.width())));
    let sides = factors.into_iter().reduce(Rows::product)?.partition(terms, tape);
    let joined = Group::join(terms, slice, condition);
    let mut constraints = [condition, terms.not(condition)].into_iter();
    Some(sides.map(|rows| {
        let constraint = constraints.next()?;
        let first = rows.row(*rows.kept.first()?);
        let values = joined.variables.iter().map(|&variable| first[rows.column(variable)]).collect();
        let group = joined.with(terms, constraint, Some(values), true);
        Some(Group::with_rows(group, rows))
    }))
}

impl Group {
    fn with_rows(mut self, rows: Rows) -> Group {
        self.rows = Some(rows);
        self.repeatable = true;
        self
    }
}
