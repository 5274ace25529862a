//! Finds a term in a list that a walk is building, with no hashing and nothing to clear afterwards.

use std::cell::RefCell;

use super::Term;

/// Constants share so many entries, so one may be missed and listed twice.
const CONSTANTS: usize = 256;

/// For each term, its position in the last list that had it. An entry counts only if the list agrees.
pub struct Places(Vec<u32>);

thread_local!(static PLACES: RefCell<Places> = const { RefCell::new(Places(Vec::new())) });

#[inline(always)]
fn entry(term: Term) -> usize {
    match term.value() {
        Some(value) => (value ^ value >> 29 ^ u64::from(term.width()) << 2) as usize % CONSTANTS,
        None => CONSTANTS + term.index() as usize,
    }
}

impl Places {
    /// The walk must start no other.
    pub fn with<T>(walk: impl FnOnce(&mut Places) -> T) -> T {
        PLACES.with_borrow_mut(walk)
    }

    #[inline(always)]
    pub fn find<T>(&self, term: Term, list: &[T], term_of: impl Fn(&T) -> Term) -> Option<u32> {
        let position = *self.0.get(entry(term))?;
        (term_of(list.get(position as usize)?) == term).then_some(position)
    }

    #[inline(always)]
    pub fn note(&mut self, term: Term, position: u32) {
        if self.0.len() <= entry(term) {
            self.0.resize(entry(term) + 1024, u32::MAX);
        }
        self.0[entry(term)] = position;
    }
}
