//! Exact answers for small domains. [`split`] filters all the solutions of some groups, and
//! [`solve`] tries every assignment where few bits matter but the arithmetic on them is hard.

use rustc_hash::FxHashMap;

use super::group::{Group, Slice};
use super::layer::Found;
use super::limits::Meter;
use super::ranges;
use super::rows::Rows;
use crate::effort::cost;
use crate::term::{Bounds, Op, Support, Tape, Term, Terms};

const MOST_ROWS: u64 = 1 << 16;
const MOST_LISTED: usize = 4;
const MOST_VARIABLES: usize = 16;
/// The steps that are evaluated together.
const BATCH: usize = 1 << 16;

/// The most rows to hold, and the most evaluation steps to spend on them.
#[derive(Clone, Copy)]
pub struct Budget {
    rows: usize,
    work: usize,
}

impl Budget {
    /// Quicker than any other layer.
    pub const SMALL: Budget = Budget { rows: 1 << 12, work: 1 << 17 };
    /// Quicker than a circuit that divides.
    pub const LARGE: Budget = Budget { rows: 1 << 18, work: 1 << 24 };
    /// Quicker than a circuit that divides what it has divided, that works on floats, or that holds a large table.
    pub const HUGE: Budget = Budget { rows: 1 << 22, work: 1 << 29 };
}

/// A variable's range or the patterns of its demanded bits, whichever are fewer.
fn candidates(variable: Term, known: Bounds, demanded: u64, most: u64) -> Option<Vec<u64>> {
    let (span, low) = known.shortest_range();
    let patterns = u64::MAX.checked_shr(demanded.count_zeros()).unwrap_or(0);
    let next_pattern = |&pattern: &u64| (pattern != demanded).then(|| pattern.wrapping_sub(demanded) & demanded);
    (span.min(patterns) < most).then(|| match span <= patterns {
        true => (0..=span).map(|step| variable.like(low.wrapping_add(step)).raw()).collect(),
        false => std::iter::successors(Some(0), next_pattern).collect(),
    })
}

/// `bounds` hold for each step wherever the roots do. `work` is the most steps to evaluate.
pub fn solve(terms: &Terms, tape: &Tape, bounds: &[Bounds], work: u32, meter: &Meter) -> Option<Found> {
    if tape.variables.len() > MOST_VARIABLES {
        return None;
    }
    let roots: Vec<Term> = tape.root_terms().collect();
    let (demanded, most) = (terms.demanded_bits(&roots), MOST_ROWS.min(u64::from(work) / tape.steps.len() as u64));
    let (mut rows, mut columns) = (1, indexmap::IndexMap::new());
    for (variable, &at) in tape.variable_terms().zip(&tape.variables) {
        let values = candidates(variable, bounds[at as usize], demanded[&variable], most / rows as u64)?;
        let period = rows;
        rows *= values.len();
        columns.insert(variable, move |row: usize| values[row / period % values.len()]);
    }
    let batch = BATCH.div_ceil(tape.steps.len()).max(16);
    let mut scratch = Vec::new();
    for first in (0..rows).step_by(batch) {
        meter.spend(batch * tape.steps.len(), cost::CELL)?;
        let holds = tape.holds_on_rows(terms, batch.min(rows - first), &mut scratch, |variable, cells| {
            let column = &columns[&variable];
            (first..).zip(cells).for_each(|(row, cell)| *cell = column(row));
        });
        if let Some(found) = holds.iter().position(|&holds| holds) {
            return Some(Found::Model(columns.values().map(|column| column(first + found)).collect()));
        }
    }
    Some(Found::Contradiction)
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

/// The solutions of the latest groups that took long to list. A condition that cannot fail makes no new group to keep them in.
#[derive(Default)]
pub struct Listed(FxHashMap<(u64, usize), (usize, Rows)>);

impl Listed {
    fn rows(&mut self, terms: &Terms, group: &Group, most: usize, work: usize, meter: &Meter) -> Option<Rows> {
        // Whether a group gets rows must not depend on whether it had them before.
        if let Some((_, rows)) = self.0.get(&(group.id, work)).filter(|(candidates, _)| *candidates <= most) {
            return Some(rows.clone());
        }
        let (candidates, rows) = from_ranges(terms, group, most, work, meter)?;
        if work > Budget::SMALL.work {
            if self.0.len() == MOST_LISTED {
                self.0.clear();
            }
            self.0.insert((group.id, work), (candidates, rows.clone()));
        }
        Some(rows)
    }
}

/// Every solution of a group whose words all have narrow ranges, after the count of the rows that were tried.
fn from_ranges(terms: &Terms, group: &Group, most: usize, work: usize, meter: &Meter) -> Option<(usize, Rows)> {
    let only_orders_unknowns = |&constraint: &Term| {
        let comparison = terms.under(Op::Not, constraint).map_or(constraint, |[inner, ..]| inner);
        let is_wide = |operand: Term| !operand.is_constant() && terms.bounds(operand).max > 1 << 20;
        matches!(terms.view(comparison), Some((Op::Eq | Op::ULt | Op::SLt, [a, b, _])) if is_wide(a) && is_wide(b))
    };
    let is_too_much = |&(rows, steps): &(usize, usize)| rows > most || steps > work;
    if group.variables.len() > MOST_VARIABLES
        || group.constraints.len() > 64
        || group.constraints.iter().all(only_orders_unknowns)
    {
        return None;
    }
    // A hard query repays sifting each byte by itself first, which leaves ten of a digit where its range has more.
    let sifts = work > Budget::SMALL.work;
    if !sifts && group.extent.get().is_some_and(is_too_much) {
        return None;
    }
    // Which thread is first to ask for a group's extent depends on timing, so finding it is not counted.
    let uncounted = &Terms::brief(terms.arena().clone());
    let tape = Tape::new(uncounted, &group.constraints.iter().copied().collect::<Vec<_>>());
    let bounds = ranges::of_steps(uncounted, tape.root_terms(), &tape)?;
    let (mut ranges, mut covered, mut size) = (Vec::new(), Vec::new(), 1usize);
    // Backwards, so that a word is met before its bytes.
    for (step, known) in tape.steps.iter().zip(&bounds).rev() {
        let Some(parts) = parts(terms, step.term).filter(|parts| parts.iter().all(|part| !covered.contains(part)))
        else {
            continue;
        };
        let (span, low) = known.shortest_range();
        if span < Budget::HUGE.rows as u64 {
            size = size.saturating_mul(span as usize + 1);
            covered.extend(&parts);
            ranges.push((parts, low, span as usize + 1));
        } else if step.op != Op::Concat {
            size = usize::MAX;
        }
    }
    let has_too_many = |size: usize| is_too_much(&(size, size.saturating_mul(tape.steps.len())));
    let mut candidates = Vec::new();
    if is_too_much(group.extent.get_or_init(|| (size, size.saturating_mul(tape.steps.len())))) {
        (sifts && covered.len() == group.variables.len()).then_some(())?;
        size = 1;
        for (parts, low, count) in &ranges {
            candidates.push(sifted(terms, group, Rows::counting(parts, *low, *count), parts, meter)?);
            size = Some(size.saturating_mul(candidates.last()?.len())).filter(|&size| !has_too_many(size))?;
        }
    } else {
        candidates.extend(ranges.iter().map(|(parts, low, count)| Rows::counting(parts, *low, *count)));
    }
    // Joining two comparisons can leave a variable of the group in no constraint.
    let candidates = candidates.into_iter().reduce(Rows::product).filter(|_| covered.len() == group.variables.len())?;
    let [solutions, _] = candidates.partition(terms, &tape, meter)?;
    Some((size, solutions.compacted()))
}

/// Those of a byte's values that the constraints on it alone allow. The rows of a wider word stay as they are.
fn sifted(terms: &Terms, group: &Group, rows: Rows, parts: &[Term], meter: &Meter) -> Option<Rows> {
    let ([byte], ..=256) = (parts, rows.len()) else { return Some(rows) };
    // A group that only carries a model has `true` among its constraints.
    let is_own =
        |&constraint: &Term| !constraint.is_constant() && terms.node(constraint).support == Support::One(byte.index());
    let own = Vec::from_iter(group.constraints.iter().copied().filter(is_own));
    let [solutions, _] = rows.partition(terms, &Tape::new(terms, &own), meter)?;
    Some(solutions)
}

/// The groups on which the condition holds and fails, if the slice has few enough solutions.
pub fn split(
    terms: &Terms,
    slice: &Slice,
    tape: &Tape,
    budget: Budget,
    listed: &mut Listed,
    meter: &Meter,
) -> Option<[Option<Group>; 2]> {
    let condition = tape.steps[tape.roots[0] as usize].term;
    // Rows that were worth making are worth keeping up.
    let held = slice.iter().filter_map(|group| group.rows.as_ref()).map(Rows::len).max().unwrap_or(0);
    let held = if held > Budget::SMALL.rows || tape.multiplies() { held } else { 0 };
    let mut room = budget.rows.min(budget.work / tape.steps.len()).max(held.min(Budget::HUGE.work / tape.steps.len()));
    let is_free = |variable: &Term| slice.iter().all(|group| group.position(variable.index()).is_none());
    let free: Vec<Term> = tape.variable_terms().filter(is_free).collect();
    room = room.checked_shr(free.iter().map(|variable| u32::from(variable.width())).sum())?;
    let mut factors = Vec::new();
    for group in slice {
        let rows = match &group.rows {
            Some(rows) => rows.clone(),
            None => listed.rows(terms, group, room, budget.work, meter)?,
        };
        room /= rows.len();
        factors.push(rows);
    }
    if room == 0 {
        return None;
    }
    factors.extend(free.iter().map(|&variable| Rows::counting(&[variable], 0, 1 << variable.width())));
    let sides = factors.into_iter().reduce(Rows::product)?.partition(terms, tape, meter)?;
    let joined = Group::join(slice, tape);
    let mut constraints = [condition, terms.not(condition)].into_iter();
    Some(sides.map(|rows| {
        let constraint = constraints.next()?;
        let group = joined.with(terms, constraint, Some(rows.first(&joined.variables)?), true);
        Some(Group { rows: Some(rows), repeatable: true, ..group })
    }))
}
