//! The chunks of one object. They lie in a trie, which forks share well, or side by side in a slab, where compiled
//! code can index them. Which of the two it is changes no answer.

use std::sync::atomic::{AtomicBool, Ordering};

use triomphe::{Arc, HeaderSlice};

use super::chunk::Chunk;
use super::trie::Trie;

/// The chunks from the object's start. The flag says that it may have been shared since [`Chunks::unshared_slab`].
type Slab = HeaderSlice<AtomicBool, [Chunk]>;

/// For compiled code: how far that flag lies before the first chunk. `HeaderSlice` is laid out as in C.
pub const SHARED_FLAG_DISTANCE: usize = align_of::<Chunk>();

#[derive(Default)]
pub struct Chunks {
    /// These hide those of the slab. So a write to a shared slab copies one chunk, however long the slab is.
    scattered: Trie<Chunk>,
    slab: Option<Arc<Slab>>,
}

impl Clone for Chunks {
    fn clone(&self) -> Chunks {
        self.slab.iter().for_each(|slab| slab.header.store(true, Ordering::Relaxed));
        Chunks { scattered: self.scattered.clone(), slab: self.slab.clone() }
    }
}

impl Chunks {
    fn slab(&self) -> &[Chunk] {
        self.slab.as_ref().map_or(&[], |slab| &slab.slice)
    }

    /// It may be one of which no byte is written.
    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<&Chunk> {
        self.scattered.get(key).or_else(|| self.slab().get(key as usize))
    }

    /// The chunk, if a write to it needs no copy.
    #[inline(always)]
    pub fn get_unshared(&mut self, key: u64) -> Option<&mut Chunk> {
        match &mut self.slab {
            Some(slab) if self.scattered.get(key).is_none() => Arc::get_mut(slab)?.slice.get_mut(key as usize),
            _ => self.scattered.get_unshared(key),
        }
    }

    #[inline]
    pub fn get_or_insert(&mut self, key: u64) -> &mut Chunk {
        let Some(slab) = self.slab.as_mut().filter(|slab| key < slab.slice.len() as u64) else {
            return self.scattered.get_or_insert(key, Chunk::default);
        };
        if slab.is_unique() && self.scattered.get(key).is_none() {
            return &mut Arc::get_mut(slab).expect("it is unique").slice[key as usize];
        }
        self.scattered.get_or_insert(key, || slab.slice[key as usize].clone())
    }

    /// Those with a written byte and a key in `low..=high`, in order.
    pub fn entries(&self, low: u64, high: u64) -> Vec<(u64, &Chunk)> {
        let mut found = self.scattered.entries(low, high);
        if !self.slab().is_empty() {
            let keys = low..high.saturating_add(1).min(self.slab().len() as u64);
            let in_slab = keys.map(|key| (key, &self.slab()[key as usize]));
            found.extend(in_slab.filter(|&(key, _)| self.scattered.get(key).is_none()));
            found.sort_by_key(|&(key, _)| key);
        }
        found.retain(|(_, chunk)| !chunk.is_unwritten());
        found
    }

    /// The keys at which the two have different bytes, in order.
    pub fn differing(&self, other: &Chunks) -> Vec<u64> {
        let mut keys = self.scattered.differing(&other.scattered);
        if !std::ptr::eq(self.slab(), other.slab()) {
            keys.extend(0..self.slab().len().max(other.slab().len()) as u64);
            keys.sort_unstable();
            keys.dedup();
        }
        let absent = Chunk::default();
        keys.retain(|&key| !self.get(key).unwrap_or(&absent).is_like(other.get(key).unwrap_or(&absent)));
        keys
    }

    /// The first `count` chunks, if they lie side by side.
    #[inline]
    pub fn whole_slab(&self, count: u64) -> Option<*const Chunk> {
        let slab = self.slab.as_ref().filter(|slab| self.scattered.is_empty() && slab.slice.len() as u64 >= count)?;
        Some(slab.slice.as_ptr())
    }

    /// The same, if nothing else has them.
    #[inline]
    pub fn unshared_slab(&mut self, count: u64) -> Option<&mut [Chunk]> {
        self.whole_slab(count)?;
        let slab = Arc::get_mut(self.slab.as_mut()?)?;
        *slab.header.get_mut() = false;
        Some(&mut slab.slice)
    }

    /// Puts the first `count` chunks side by side, in a slab of its own. `background` is the kind of an unwritten byte.
    pub fn gather(&mut self, count: u64, background: u8) {
        let chunk = |key: usize| match self.get(key as u64) {
            None => Chunk::unwritten(background),
            Some(kept) if self.scattered.get(key as u64).is_none() => kept.clone(),
            Some(written) => written.clone().over(background),
        };
        // An object that has shrunk, or that once had no size, keeps what lies outside it.
        if self.slab().len() as u64 <= count
            && (self.scattered.is_empty() || self.scattered.entries(count, u64::MAX).is_empty())
        {
            let slab = Arc::from_header_and_iter(AtomicBool::new(false), (0..count as usize).map(chunk));
            *self = Chunks { scattered: Trie::default(), slab: Some(slab) };
        }
    }
}
