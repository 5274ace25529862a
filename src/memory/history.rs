//! Recent writes at symbolic offsets, so that a read can ask "was it this write's offset?" once,
//! where a selection among the cells asks it for each. Solvers find the first far easier.
//!
//! A write counts only for cells that still hold what it left, so no other change need update this.

use triomphe::Arc;

use super::{Offsets, Value};
use crate::term::{Term, Terms};

const MOST_WRITES: u32 = 64;
/// The most cells of one write that may have changed since.
const MOST_CHANGED: usize = 4;

#[derive(Clone, Default)]
pub struct History(Option<Arc<Write>>);

struct Write {
    offsets: Offsets,
    bytes: u8,
    value: Value,
    /// Each cell before the write, and after it.
    cells: Vec<[Value; 2]>,
    older: History,
    depth: u32,
}

impl History {
    pub fn push(&mut self, offsets: Offsets, bytes: u8, value: Value, cells: Vec<[Value; 2]>) {
        let older = History(self.0.take().filter(|write| write.depth < MOST_WRITES));
        let depth = older.0.as_ref().map_or(1, |write| write.depth + 1);
        let is_disjoint = offsets.stride >= bytes.into();
        self.0 = is_disjoint.then(|| Arc::new(Write { offsets, bytes, value, cells, older, depth }));
    }

    /// The one of `cells` that the offsets choose.
    pub fn read(&self, terms: &Terms, offsets: Offsets, bytes: u8, mut cells: Vec<Value>) -> Value {
        let index = offsets.short_index(terms);
        let mut hits = Vec::new();
        for write in std::iter::successors(self.0.as_ref(), |write| write.older.0.as_ref()) {
            // A write to another field of the same elements is passed over.
            if let Some(hit) = write.undo(terms, offsets, bytes, &mut cells) {
                hits.push((hit, write.value));
            }
        }
        let oldest = Value::pick(terms, bytes * 8, &cells, |entries| terms.select(entries, index));
        hits.into_iter().rev().fold(oldest, |older, (hit, value)| Value::choose(terms, bytes * 8, hit, value, older))
    }
}

impl Write {
    /// Puts back what the read's cells held before, and gives the condition for it to see this write.
    fn undo(&self, terms: &Terms, read: Offsets, bytes: u8, cells: &mut [Value]) -> Option<Term> {
        let (distance, stride) = (self.offsets.first.wrapping_sub(read.first) as i64, read.stride as i64);
        if (bytes, read.stride) != (self.bytes, self.offsets.stride) || stride <= 0 || distance % stride != 0 {
            return None;
        }
        // The write's cell `n` is the read's cell `n + shift`.
        let shift = distance / stride;
        let shared = || (shift..).zip(&self.cells).filter(|(at, _)| (0..=read.last_index as i64).contains(at));
        let changed: Vec<i64> =
            shared().filter(|(at, cell)| cells[*at as usize] != cell[1]).map(|(at, _)| at).collect();
        if changed.len() > MOST_CHANGED || 2 * changed.len() >= shared().count() {
            return None;
        }
        for (at, [before, _]) in shared().filter(|(at, _)| !changed.contains(at)) {
            cells[at as usize] = *before;
        }
        let (index, written) = (read.short_index(terms), self.offsets.short_index(terms));
        let width = index.width().max(written.width()) + u8::from(shift != 0);
        let same = terms.eq(terms.zext(index, width), terms.plus(terms.zext(written, width), shift as u64));
        let happened = match shift + self.offsets.last_index as i64 >= read.last_index as i64 {
            true => Term::TRUE,
            false => terms.ule(written, written.like(self.offsets.last_index)),
        };
        let unchanged = changed.iter().map(|&at| terms.not(terms.equals(index, at as u64)));
        Some(terms.all([same, happened].into_iter().chain(unchanged)))
    }
}

#[cfg(test)]
mod tests {
    use crate::memory::{Background, Content, Offsets, Value};
    use crate::term::{Term, Terms};

    /// Mixed writes of overlapping ranges and sizes, against an array of bytes.
    #[test]
    fn reads_see_what_plain_bytes_would() {
        for seed in 0..300 {
            let (terms, mut random) = (Terms::default(), fastrand::Rng::with_seed(seed));
            let (mut content, mut plain) = (Content::from(Background::Zero), [0u8; 64]);
            let mut chosen = crate::term::TermMap::default();
            for step in 0..12 {
                let bytes: u8 = if random.u8(..5) == 0 { 1 } else { 2 };
                let (first, last_index) = (2 * random.u64(..3), [0, 5, 7, 7, 12][random.usize(..5)]);
                let variable = terms.scalar_variable(terms.intern_name(&format!("i{step}")), 8);
                let index = random.u64(..=last_index);
                chosen.insert(variable, index);
                let offset = terms.plus(terms.mul(terms.zext(variable, 64), Term::long(2)), first);
                let offsets = Offsets::between(&terms, offset, first, first + 2 * last_index, 1);
                let cell = &mut plain[(first + 2 * index) as usize..][..bytes.into()];
                if random.bool() {
                    let value = random.u16(..);
                    cell.copy_from_slice(&value.to_le_bytes()[..bytes.into()]);
                    content.write(&terms, offsets, bytes, Value::number(value.into()).cut(&terms, bytes * 8)).unwrap();
                } else {
                    let read = content.read(&terms, offsets, bytes).unwrap().term(&terms, bytes * 8);
                    let found = terms.evaluate(read, |variable| chosen[&variable]).to_le_bytes();
                    assert_eq!(&found[..bytes.into()], cell, "seed {seed}, step {step}");
                }
            }
        }
    }
}
