//! The bytes of one object. Only those written take space, so an object's size costs nothing.
//!
//! An access at a symbolic offset selects among the offsets it can have while those are few. A
//! wider write becomes a patch, a store in the theory of arrays, which later reads look through.

mod pointers;
mod read;
mod rewrite;
mod write;

use std::ops::Range;

use triomphe::Arc;

use super::chunk::{CHUNK, Chunk, kind};
use super::chunks::Chunks;
use super::history::History;
use super::value::is_uniform;
use super::{Offsets, Origin, Unknown, Value};
use crate::effort::cost;
use crate::term::{NameId, Op, Term, Terms};

/// The most entries of one lookup.
pub const LONGEST_TABLE: u64 = 1 << 18;
/// The longest concrete fill that is done byte for byte.
const DIRECT_FILL: u64 = 4096;

/// An access whose term would be too large to be of use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TooComplex {
    Read,
    Writes,
}

#[derive(Clone)]
pub struct Content {
    chunks: Chunks,
    background: Background,
    history: History,
}

/// What a byte holds until it is written.
#[derive(Clone)]
pub enum Background {
    Zero,
    Undefined,
    /// Undefined too, but no load from it is quick.
    Garbage,
    Input(NameId),
    Unknown(Arc<Unknown>),
    Patched(Arc<Patch>),
}

pub struct Patch {
    start: Term,
    length: Term,
    /// No offset outside these is covered.
    reach: Range<u64>,
    source: Source,
    older: Content,
    /// How many patches a read may have to look through.
    weight: u32,
}

#[derive(Clone)]
enum Source {
    Fill(Value),
    /// Where the bytes start, and a range that holds them all.
    Copy(Content, Offsets),
}

impl Background {
    /// What each of its bytes is, if they are alike.
    fn byte(&self) -> Option<Value> {
        match self {
            Background::Zero => Some(Value::ZERO),
            Background::Undefined | Background::Garbage => Some(Value::UNDEFINED),
            _ => None,
        }
    }

    /// What a chunk may take an unwritten byte for.
    fn kind(&self) -> u8 {
        match self {
            Background::Zero => kind::NUMBER | kind::UNWRITTEN,
            Background::Undefined => kind::UNDEFINED | kind::UNWRITTEN,
            _ => kind::ABSENT,
        }
    }
}

impl From<Background> for Content {
    fn from(background: Background) -> Content {
        Content { chunks: Chunks::default(), background, history: History::default() }
    }
}

#[inline(always)]
fn locate(offset: u64) -> (u64, usize) {
    (offset / CHUNK, (offset % CHUNK) as usize)
}

#[inline(always)]
fn in_one_chunk(offset: u64, bytes: u8) -> bool {
    offset % CHUNK + u64::from(bytes) <= CHUNK
}

impl Content {
    /// The value, if it can be had without building it from bytes.
    #[inline(always)]
    pub fn load_quickly(&self, terms: &Terms, offset: u64, bytes: u8) -> Option<Value> {
        let (key, at) = Some(locate(offset)).filter(|_| in_one_chunk(offset, bytes))?;
        match (self.chunks.get(key), &self.background) {
            (Some(chunk), background) if !chunk.lacks(at, bytes) => chunk
                .load(terms, at, bytes)
                .or_else(|| matches!(background, Background::Zero).then(|| chunk.load_over_zeros(at, bytes))?),
            (_, Background::Zero) => Some(Value::ZERO),
            (_, Background::Undefined) => Some(Value::UNDEFINED),
            (_, Background::Input(name)) if bytes == 1 => Some(terms.byte_variable(*name, offset as i64).into()),
            _ => None,
        }
    }

    /// Stores a known value, if nothing need be copied or made for it.
    #[inline(always)]
    pub(super) fn store_quickly(&mut self, offset: u64, bytes: u8, value: Value) -> Option<()> {
        let (key, at) = Some(locate(offset)).filter(|_| in_one_chunk(offset, bytes))?;
        self.chunks.get_unshared(key)?.store(at, bytes, value);
        Some(())
    }

    #[inline]
    pub(super) fn whole_slab(&self, count: u64) -> Option<*const Chunk> {
        self.chunks.whole_slab(count)
    }

    #[inline]
    pub(super) fn unshared_slab(&mut self, count: u64) -> Option<&mut [Chunk]> {
        self.chunks.unshared_slab(count)
    }

    /// Puts the bytes of an object of this size side by side, where compiled code can use them.
    pub fn gather(&mut self, size: u64) {
        self.chunks.gather(size.div_ceil(CHUNK), self.background.kind());
    }

    /// Makes every byte unwritten, and keeps a slab that nothing shares for the next writes.
    #[inline]
    pub fn clear(&mut self, background: Background) {
        let Some(slab) = self.chunks.unshared_slab(0) else { return *self = background.into() };
        slab.fill_with(|| Chunk::unwritten(background.kind()));
        (self.background, self.history) = (background, History::default());
    }

    /// The bytes from an offset on, as far as they are numbers that were written.
    #[inline]
    pub fn numbers(&self, offset: u64) -> impl Iterator<Item = u8> {
        let ((mut key, mut at), mut chunk) = (locate(offset), self.chunks.get(offset / CHUNK));
        std::iter::from_fn(move || {
            if at == CHUNK as usize {
                (key, at, chunk) = (key + 1, 0, self.chunks.get(key + 1));
            }
            at += 1;
            chunk?.number(at - 1)
        })
    }

    /// A byte that any native run has too: one that is defined, and no part of an address.
    pub fn plain_byte(&self, terms: &Terms, offset: i64) -> Option<u8> {
        let byte = self.load(terms, offset as u64, 1).ok()?;
        (byte.is_defined() && byte.origin() == Origin::NONE)
            .then(|| byte.term(terms, 8).value())?
            .map(|bits| bits as u8)
    }

    pub fn load(&self, terms: &Terms, offset: u64, bytes: u8) -> Result<Value, TooComplex> {
        match self.load_quickly(terms, offset, bytes) {
            Some(value) => Ok(value),
            None => self.read_bytewise(terms, Offsets::exactly(offset), bytes, &mut Default::default()),
        }
    }

    pub fn store(&mut self, terms: &Terms, offset: u64, bytes: u8, value: Value) {
        let value = value.cut(terms, bytes * 8);
        if bytes == 1 || in_one_chunk(offset, bytes) && is_uniform(value.shadow()) {
            let (key, at) = locate(offset);
            return self.chunks.get_or_insert(key).store(at, bytes, value);
        }
        for index in 0..bytes {
            self.store(terms, offset.wrapping_add(index.into()), 1, value.byte(terms, bytes, index));
        }
    }

    pub fn store_bytes(&mut self, mut offset: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (key, at) = locate(offset);
            let (run, rest) = bytes.split_at(bytes.len().min(CHUNK as usize - at));
            self.chunks.get_or_insert(key).store_numbers(at, run);
            (offset, bytes) = (offset.wrapping_add(run.len() as u64), rest);
        }
    }

    fn layers(&self) -> impl Iterator<Item = &Content> {
        std::iter::successors(Some(self), |layer| layer.top_patch().map(|patch| &patch.older))
    }

    /// The unknown array that all its writes lie on top of.
    pub fn unknown(&self) -> Option<&Unknown> {
        match &self.layers().last()?.background {
            Background::Unknown(array) => Some(array),
            _ => None,
        }
    }

    /// Whether it is still all background.
    pub fn is_unwritten(&self) -> bool {
        self.top_patch().is_none() && self.chunks.entries(0, u64::MAX).is_empty()
    }

    /// About how many bytes were written at known offsets.
    pub fn written_size(&self) -> u64 {
        self.chunks.entries(0, u64::MAX).len() as u64 * CHUNK
    }

    /// Whether it is plain that every byte is defined.
    pub fn is_defined(&self) -> bool {
        matches!(self.background, Background::Zero | Background::Input(_))
            && self.chunks.entries(0, u64::MAX).is_empty()
    }

    /// The offset of each aligned word of which a byte was written at a known offset.
    pub fn written_words(&self) -> Vec<u64> {
        let chunks = self.layers().flat_map(|layer| layer.chunks.entries(0, u64::MAX));
        let words = chunks.flat_map(|(key, chunk)| {
            (0..CHUNK).step_by(4).filter(move |&at| !chunk.lacks(at as usize, 4)).map(move |at| key * CHUNK + at)
        });
        words.collect()
    }

    /// The start and the length of each write at a symbolic offset, newest first.
    pub fn patches(&self) -> impl Iterator<Item = (Term, Term)> {
        self.layers().filter_map(Content::top_patch).map(|patch| (patch.start, patch.length))
    }

    /// For each write at a symbolic offset, the offsets that it may cover.
    pub fn patch_reaches(&self) -> impl Iterator<Item = Range<u64>> {
        self.layers().filter_map(Content::top_patch).map(|patch| patch.reach.clone())
    }

    /// The input whose bytes it has where nothing was written.
    pub fn input(&self) -> Option<NameId> {
        if let Background::Input(name) = self.layers().last()?.background { Some(name) } else { None }
    }

    pub fn has_background_of(&self, other: &Content) -> bool {
        match (&self.background, &other.background) {
            (Background::Zero, Background::Zero) | (Background::Undefined, Background::Undefined) => true,
            (Background::Garbage, Background::Garbage) => true,
            (Background::Input(a), Background::Input(b)) => a == b,
            (Background::Unknown(a), Background::Unknown(b)) => Arc::ptr_eq(a, b),
            (Background::Patched(a), Background::Patched(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// The bytes of the chunks on which the two disagree; `None` if they may do so anywhere.
    pub fn differing(&self, other: &Content) -> Option<impl Iterator<Item = std::ops::RangeInclusive<u64>> + use<>> {
        let bytes = |key: u64| key * CHUNK..=key * CHUNK + (CHUNK - 1);
        self.has_background_of(other).then(|| self.chunks.differing(&other.chunks).into_iter().map(bytes))
    }

    /// Adds words for how it differs from a content with the same background, or else for all of it.
    pub(super) fn describe_changes(&self, other: Option<&Content>, terms: &Terms, words: &mut Vec<u64>) -> Option<()> {
        if other.is_none() {
            words.push(match self.background {
                Background::Zero => 0,
                Background::Undefined => 1,
                Background::Garbage => 2,
                Background::Input(name) => 3 + u64::from(name.0),
                Background::Unknown(_) | Background::Patched(_) => return None,
            });
        }
        for key in self.chunks.differing(other.map_or(&Chunks::default(), |other| &other.chunks)) {
            terms.spend(2 * cost::NODE);
            words.push(key);
            self.chunks.get(key).unwrap_or(&Chunk::default()).describe(words);
        }
        Some(())
    }

    fn top_patch(&self) -> Option<&Patch> {
        match &self.background {
            Background::Patched(patch) => Some(patch),
            _ => None,
        }
    }

    /// Whether the byte was written since the newest patch.
    pub fn is_written(&self, terms: &Terms, offset: Term) -> Term {
        let known = terms.bounds(offset);
        terms.any(self.chunks.entries(known.min / CHUNK, known.max / CHUNK).into_iter().map(|(key, chunk)| {
            let at = terms.sub(offset, Term::long(key * CHUNK));
            let is_present = terms.binary(Op::LShr, Term::long(chunk.present().into()), at);
            terms.and(terms.ult(at, Term::long(CHUNK)), terms.extract(is_present, 0, 1))
        }))
    }
}
