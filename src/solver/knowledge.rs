//! What the solver has learnt, kept for the whole run.
//!
//! A turn sees what had been handed in when it was planned, and nothing later. So what it does cannot depend on how
//! fast the turns beside it run.

use std::hash::Hash;
use std::sync::{Arc, RwLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::group::Side;
use super::rows::Rows;
use crate::term::{Term, TermMap};

/// A cache is emptied at this many entries, so that memory does not follow the paths finished.
pub const CACHE_ENTRIES: usize = 1 << 16;
pub const CACHE_ROWS: usize = 1 << 22;
pub const CORES_PER_CONDITION: usize = 32;

/// A term, and the groups that share its variables.
pub type Key = (Term, SmallVec<[u64; 2]>);

/// How many turns had been handed in when something was learnt.
type Version = u64;

/// What one solver has found out or looked up.
#[derive(Default)]
pub struct Lessons {
    pub(super) splits: FxHashMap<Key, [Side; 2]>,
    /// For a condition, sets of constraints that rule it out, newest last.
    pub(super) cores: TermMap<Vec<Box<[Term]>>>,
    /// For conditions apart from any path, values that meet them if there are such.
    pub(super) answers: FxHashMap<Vec<Term>, Option<TermMap<u64>>>,
}

/// Entries are added, and never changed or removed.
#[derive(Default)]
struct Generation {
    splits: FxHashMap<Key, (Version, [Side; 2])>,
    cores: TermMap<Vec<(Version, Box<[Term]>)>>,
    answers: FxHashMap<Vec<Term>, (Version, Option<TermMap<u64>>)>,
    entries: usize,
    rows: usize,
}

/// A clone stays as it is when the original learns more.
#[derive(Clone, Default)]
pub struct Knowledge {
    /// The newest first. When that is full the oldest is dropped, apart from what has been used again.
    generations: [Arc<RwLock<Generation>>; 2],
    version: Version,
}

pub fn rows_in(sides: &[Side; 2]) -> usize {
    let groups =
        sides.iter().filter_map(|side| if let Side::Feasible(extension) = side { extension.0.as_ref() } else { None });
    groups.flat_map(|(_, group)| &group.rows).map(Rows::len).sum()
}

impl Knowledge {
    pub fn learn(&mut self, lessons: Lessons) {
        let is_full = |newest: &Generation| newest.entries >= CACHE_ENTRIES || newest.rows >= CACHE_ROWS;
        if is_full(&self.generations[0].read().expect("no panic under this lock")) {
            self.generations = [Arc::default(), self.generations[0].clone()];
        }
        self.version += 1;
        let newest = &mut *self.generations[0].write().expect("no panic under this lock");
        for (key, sides) in lessons.splits {
            newest.splits.entry(key).or_insert_with(|| {
                newest.entries += 1;
                newest.rows += rows_in(&sides);
                (self.version, sides)
            });
        }
        for (condition, cores) in lessons.cores {
            newest.entries += cores.len();
            newest.cores.entry(condition).or_default().extend(cores.into_iter().map(|core| (self.version, core)));
        }
        for (conditions, answer) in lessons.answers {
            newest.answers.entry(conditions).or_insert_with(|| {
                newest.entries += 1;
                (self.version, answer)
            });
        }
    }

    fn find<T>(&self, mut find: impl FnMut(&Generation) -> Option<T>) -> Option<T> {
        self.generations.iter().find_map(|generation| find(&generation.read().expect("no panic under this lock")))
    }

    fn visible<K: Hash + Eq, V: Clone>(&self, entries: &FxHashMap<K, (Version, V)>, key: &K) -> Option<V> {
        entries.get(key).filter(|(version, _)| *version <= self.version).map(|(_, value)| value.clone())
    }

    pub(super) fn split(&self, key: &Key) -> Option<[Side; 2]> {
        self.find(|generation| self.visible(&generation.splits, key))
    }

    pub(super) fn answer(&self, conditions: &Vec<Term>) -> Option<Option<TermMap<u64>>> {
        self.find(|generation| self.visible(&generation.answers, conditions))
    }

    /// Whether one of the latest cores of the condition applies.
    pub(super) fn has_core(&self, condition: Term, mut applies: impl FnMut(&[Term]) -> bool) -> bool {
        let found = self.find(|generation| {
            let cores = generation.cores.get(&condition)?.iter().rev();
            let mut latest = cores.skip_while(|(version, _)| *version > self.version).take(CORES_PER_CONDITION);
            latest.any(|(_, core)| applies(core)).then_some(())
        });
        found.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clone_sees_nothing_that_is_learnt_after_it() {
        let lessons = |value: u64| {
            let mut lessons = Lessons::default();
            lessons.answers.insert(vec![Term::long(value)], None);
            lessons.cores.insert(Term::long(value), vec![Box::default()]);
            lessons
        };
        let sees = |knowledge: &Knowledge, value: u64| {
            [knowledge.answer(&vec![Term::long(value)]).is_some(), knowledge.has_core(Term::long(value), |_| true)]
        };
        let mut knowledge = Knowledge::default();
        knowledge.learn(lessons(1));
        let earlier = knowledge.clone();
        (2..2 * CACHE_ENTRIES as u64).for_each(|value| knowledge.learn(lessons(value)));
        assert_eq!([sees(&earlier, 1), sees(&earlier, 2)], [[true; 2], [false; 2]]);
        assert_eq!([sees(&knowledge, 1), sees(&knowledge, 2 * CACHE_ENTRIES as u64 - 1)], [[false; 2], [true; 2]]);
    }
}
