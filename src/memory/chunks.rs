//! The chunks of one object. They lie in a trie, which forks share well, or side by side, where compiled code can
//! index them. Which of the two it is changes no answer.

use std::sync::atomic::{AtomicBool, Ordering};

use triomphe::{Arc, HeaderSlice};

use super::chunk::Chunk;
use super::trie::Trie;

/// The chunks from the object's start. The flag says that it may have been shared since [`Chunks::unshared_row`].
type Row = HeaderSlice<AtomicBool, [Chunk]>;

/// For compiled code: how far that flag lies before the first chunk. `HeaderSlice` is laid out as in C.
pub const SHARED_FLAG_DISTANCE: usize = align_of::<Chunk>();

#[derive(Default)]
pub struct Chunks {
    /// These hide those of the row. So a write to a shared row copies one chunk, however long the row is.
    scattered: Trie<Chunk>,
    row: Option<Arc<Row>>,
}

impl Clone for Chunks {
    fn clone(&self) -> Chunks {
        self.row.iter().for_each(|row| row.header.store(true, Ordering::Relaxed));
        Chunks { scattered: self.scattered.clone(), row: self.row.clone() }
    }
}

impl Chunks {
    fn row(&self) -> &[Chunk] {
        self.row.as_ref().map_or(&[], |row| &row.slice)
    }

    /// It may be one of which no byte is written.
    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<&Chunk> {
        self.scattered.get(key).or_else(|| self.row().get(key as usize))
    }

    /// The chunk, if a write to it needs no copy.
    #[inline(always)]
    pub fn get_unshared(&mut self, key: u64) -> Option<&mut Chunk> {
        match &mut self.row {
            Some(row) if self.scattered.get(key).is_none() => Arc::get_mut(row)?.slice.get_mut(key as usize),
            _ => self.scattered.get_unshared(key),
        }
    }

    #[inline]
    pub fn get_or_insert(&mut self, key: u64) -> &mut Chunk {
        let Some(row) = self.row.as_mut().filter(|row| key < row.slice.len() as u64) else {
            return self.scattered.get_or_insert(key, Chunk::default);
        };
        if row.is_unique() && self.scattered.get(key).is_none() {
            return &mut Arc::get_mut(row).expect("it is unique").slice[key as usize];
        }
        self.scattered.get_or_insert(key, || row.slice[key as usize].clone())
    }

    /// Those with a written byte and a key in `low..=high`, in order.
    pub fn entries(&self, low: u64, high: u64) -> Vec<(u64, &Chunk)> {
        let mut found = self.scattered.entries(low, high);
        if !self.row().is_empty() {
            let keys = low..high.saturating_add(1).min(self.row().len() as u64);
            let in_row = keys.map(|key| (key, &self.row()[key as usize]));
            found.extend(in_row.filter(|&(key, _)| self.scattered.get(key).is_none()));
            found.sort_by_key(|&(key, _)| key);
        }
        found.retain(|(_, chunk)| !chunk.is_unwritten());
        found
    }

    /// The keys at which the two have different bytes, in order.
    pub fn differing(&self, other: &Chunks) -> Vec<u64> {
        let mut keys = self.scattered.differing(&other.scattered);
        if !std::ptr::eq(self.row(), other.row()) {
            keys.extend(0..self.row().len().max(other.row().len()) as u64);
            keys.sort_unstable();
            keys.dedup();
        }
        let absent = Chunk::default();
        keys.retain(|&key| !self.get(key).unwrap_or(&absent).is_like(other.get(key).unwrap_or(&absent)));
        keys
    }

    /// The first `count` chunks, if they lie side by side.
    #[inline]
    pub fn whole_row(&self, count: u64) -> Option<*const Chunk> {
        let row = self.row.as_ref().filter(|row| self.scattered.is_empty() && row.slice.len() as u64 >= count)?;
        Some(row.slice.as_ptr())
    }

    /// The same, if nothing else has them.
    #[inline]
    pub fn unshared_row(&mut self, count: u64) -> Option<&mut [Chunk]> {
        self.whole_row(count)?;
        let row = Arc::get_mut(self.row.as_mut()?)?;
        *row.header.get_mut() = false;
        Some(&mut row.slice)
    }

    /// Puts the first `count` chunks side by side, in a row of its own. `background` is the kind of an unwritten byte.
    pub fn gather(&mut self, count: u64, background: u8) {
        let chunk = |key: usize| match self.get(key as u64) {
            None => Chunk::unwritten(background),
            Some(written) => {
                let mut chunk = written.clone();
                chunk.set_background(background);
                chunk
            }
        };
        // An object that has shrunk, or that once had no size, keeps what lies outside it.
        if self.row().len() as u64 <= count
            && (self.scattered.is_empty() || self.scattered.entries(count, u64::MAX).is_empty())
        {
            let row = Arc::from_header_and_iter(AtomicBool::new(false), (0..count as usize).map(chunk));
            *self = Chunks { scattered: Trie::default(), row: Some(row) };
        }
    }
}
