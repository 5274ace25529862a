//! The pointers that an object holds, for whoever looks for leaks or follows its links.

use super::{Content, Source};
use crate::memory::{CHUNK, Origin};
use crate::term::{Term, Terms};

/// A pointer in memory, which a write at a symbolic offset may have replaced.
pub struct Held {
    /// Of its first byte.
    pub offset: Term,
    pub origin: Origin,
    pub is_there: Term,
}

impl Held {
    /// Adds a condition; false if the pointer is then certainly gone.
    fn lasts_if(&mut self, terms: &Terms, condition: Term) -> bool {
        self.is_there = terms.and(self.is_there, condition);
        self.is_there != Term::FALSE
    }
}

impl Content {
    /// Each pointer that the bytes may hold.
    pub fn pointers(&self, terms: &Terms) -> Vec<Held> {
        let mut found: Vec<Held> = Vec::new();
        for layer in self.layers().collect::<Vec<_>>().into_iter().rev() {
            if let Some(patch) = layer.top_patch() {
                let covers = |offset| patch.covers(terms, offset);
                found.retain_mut(|held| held.lasts_if(terms, terms.not(covers(held.offset))));
                if let Source::Copy(source, from) = &patch.source {
                    found.extend(source.pointers(terms).into_iter().filter_map(|mut held| {
                        held.offset = terms.add(patch.start, terms.sub(held.offset, from.term));
                        held.lasts_if(terms, covers(held.offset)).then_some(held)
                    }));
                }
            }
            found.retain_mut(|held| held.lasts_if(terms, terms.not(layer.is_written(terms, held.offset))));
            let chunks = layer.chunks.entries(0, u64::MAX).into_iter();
            let mut own: Vec<_> = chunks
                .flat_map(|(key, chunk)| chunk.origins().map(move |(at, origin)| (key * CHUNK + at as u64, origin)))
                .collect();
            own.dedup_by_key(|&mut (offset, origin)| (offset / u64::from(terms.target().pointer_bytes()), origin));
            let held = |(offset, origin)| Held { offset: Term::long(offset), origin, is_there: Term::TRUE };
            found.extend(own.into_iter().map(held));
        }
        found
    }
}
