//! The unit of copy-on-write: a few bytes, each with its kind. Only terms and torn pointers need more space.

use std::mem::offset_of;

use super::value::{Shadow, is_uniform};
use super::{Origin, Value};
use crate::term::{Term, Terms, mask};

pub const CHUNK: u64 = 32;
const SIZE: usize = CHUNK as usize;
const WORD: usize = 8;

/// What a byte of a chunk is.
pub mod kind {
    pub const NUMBER: u8 = 0;
    /// Part of a known pointer that was stored as one aligned word. That word's tag says the rest.
    pub const POINTER: u8 = 2;
    pub const UNDEFINED: u8 = 4;
    /// Anything else, which its cell describes.
    pub const CELL: u8 = 8;
    /// Added to a kind, for a byte that shows the object's background. Its bits are zero.
    pub const UNWRITTEN: u8 = 1;
    /// An unwritten byte of which the chunk knows nothing.
    pub const ABSENT: u8 = CELL | UNWRITTEN;

    /// The kinds of so many bytes that are alike, as a number.
    #[inline(always)]
    pub const fn repeated(kind: u8, count: u8) -> u64 {
        u64::from_le_bytes([kind; 8]) & crate::term::mask(8 * count)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Cell {
    origin: Origin,
    /// One more than the index of the stored term that this byte is part of, or zero.
    term: u32,
    shadow: Shadow,
}

#[derive(Clone)]
#[repr(C)]
pub struct Chunk {
    /// For a cell with a term, which byte of it.
    bytes: [u8; SIZE],
    kinds: [u8; SIZE],
    tags: [u64; SIZE / WORD],
    cells: Option<Box<[Cell; SIZE]>>,
}

const _: () = assert!(offset_of!(Chunk, bytes) == 0);

impl Default for Chunk {
    fn default() -> Chunk {
        Chunk::unwritten(kind::ABSENT)
    }
}

#[inline(always)]
fn read(bytes: &[u8; SIZE], at: usize, count: u8) -> u64 {
    let mut word = [0; 8];
    word[..count.into()].copy_from_slice(&bytes[at..][..count.into()]);
    u64::from_le_bytes(word)
}

#[inline(always)]
fn write(bytes: &mut [u8; SIZE], at: usize, count: u8, bits: u64) {
    bytes[at..][..count.into()].copy_from_slice(&bits.to_le_bytes()[..count.into()]);
}

/// The bytes that a method takes must lie in one chunk.
impl Chunk {
    /// For compiled code: how far a byte's kind lies from it, and an aligned word's tag.
    pub const KINDS_OFFSET: usize = offset_of!(Chunk, kinds);
    pub const TAGS_OFFSET: usize = offset_of!(Chunk, tags);

    pub fn unwritten(kind: u8) -> Chunk {
        Chunk { bytes: [0; SIZE], kinds: [kind; SIZE], tags: [0; SIZE / WORD], cells: None }
    }

    /// Whether any byte has a kind with one of these bits.
    #[inline]
    fn has_any(&self, bits: u8) -> bool {
        self.kinds.iter().fold(0, |all, kind| all | kind) & bits != 0
    }

    #[inline]
    pub fn is_unwritten(&self) -> bool {
        self.kinds.iter().fold(kind::UNWRITTEN, |all, kind| all & kind) != 0
    }

    /// A bit for each byte that was written.
    pub fn present(&self) -> u32 {
        self.kinds.iter().rfold(0, |bits, kind| bits << 1 | u32::from(kind & kind::UNWRITTEN == 0))
    }

    #[inline(always)]
    pub fn lacks(&self, at: usize, count: u8) -> bool {
        !read(&self.kinds, at, count) & kind::repeated(kind::UNWRITTEN, count) == 0
    }

    /// The value, if its bytes are all here and were stored together or are alike.
    #[inline(always)]
    pub fn load(&self, terms: &Terms, at: usize, count: u8) -> Option<Value> {
        let (kinds, bits) = (read(&self.kinds, at, count), read(&self.bytes, at, count));
        if kinds == 0 {
            return Some(Value::number(bits));
        }
        if kinds == kind::repeated(kind::POINTER, 8) && at.is_multiple_of(WORD) {
            return Some(Value::with_tag(bits, self.tags[at / WORD]));
        }
        (kinds & kind::repeated(kind::UNWRITTEN, count) == 0).then(|| self.load_cells(terms, at, count, bits))?
    }

    /// The number, if each byte is one or is unwritten, and so counts as zero.
    pub fn load_over_zeros(&self, at: usize, count: u8) -> Option<Value> {
        let is_number = |&kind: &u8| kind == kind::NUMBER || kind & kind::UNWRITTEN != 0;
        self.kinds[at..][..count.into()].iter().all(is_number).then(|| Value::number(read(&self.bytes, at, count)))
    }

    /// For a byte that was written.
    #[inline(always)]
    fn cell(&self, at: usize) -> Cell {
        let of = |value: Value| Cell { origin: value.origin(), term: 0, shadow: value.shadow() };
        match (self.kinds[at], &self.cells) {
            (kind::CELL, Some(cells)) => cells[at],
            (kind::POINTER, _) => of(Value::with_tag(0, self.tags[at / WORD])),
            (kind::UNDEFINED, _) => of(Value::UNDEFINED),
            _ => Cell::default(),
        }
    }

    fn load_cells(&self, terms: &Terms, at: usize, count: u8, bits: u64) -> Option<Value> {
        let first = self.cell(at);
        if (at + 1..at + usize::from(count)).any(|at| self.cell(at) != first) || count > 1 && !is_uniform(first.shadow)
        {
            return None;
        }
        let value = match first.term {
            0 => Value::number(bits),
            index => {
                let low = bits & 0xff;
                if bits != (low * 0x0101_0101_0101_0101 + 0x0706_0504_0302_0100) & mask(count * 8) {
                    return None;
                }
                terms.extract(terms.unpack(index - 1), low as u8 * 8, count * 8).into()
            }
        };
        Some(value.with_origin(first.origin).with_shadow(first.shadow))
    }

    /// Stores a value that is one byte long, wholly defined or wholly undefined.
    #[inline(always)]
    pub fn store(&mut self, at: usize, count: u8, value: Value) {
        write(&mut self.bytes, at, count, if value.is_symbolic() { 0x0706_0504_0302_0100 } else { value.bits });
        let kind = if value.is_plain() {
            kind::NUMBER
        } else if value.is_known() && count == 8 && at.is_multiple_of(WORD) {
            self.tags[at / WORD] = value.tag();
            kind::POINTER
        } else if value.tag() == Value::UNDEFINED.tag() {
            kind::UNDEFINED
        } else {
            let term = if value.is_symbolic() { Term::from_handle(value.bits).index() + 1 } else { 0 };
            let cell = Cell { term, origin: value.origin(), shadow: value.shadow() };
            self.cells.get_or_insert_default()[at..at + usize::from(count)].fill(cell);
            kind::CELL
        };
        write(&mut self.kinds, at, count, kind::repeated(kind, count));
    }

    /// With a byte that is a number or is undefined.
    pub fn fill(&mut self, at: usize, count: usize, byte: Value) {
        self.bytes[at..][..count].fill(byte.bits as u8);
        self.kinds[at..][..count].fill(if byte.is_plain() { kind::NUMBER } else { kind::UNDEFINED });
    }

    pub fn store_numbers(&mut self, at: usize, bytes: &[u8]) {
        self.bytes[at..][..bytes.len()].copy_from_slice(bytes);
        self.kinds[at..][..bytes.len()].fill(kind::NUMBER);
    }

    /// The byte, if it is a number that was written.
    #[inline(always)]
    pub fn number(&self, at: usize) -> Option<u8> {
        (self.kinds[at] == kind::NUMBER).then_some(self.bytes[at])
    }

    /// Copies bytes as they are, unless one of them is missing from the source.
    #[inline]
    pub fn copy_from(&mut self, at: usize, source: &Chunk, from: usize, count: u8) -> bool {
        let (length, kinds) = (usize::from(count), &source.kinds[from..][..count.into()]);
        let met = kinds.iter().fold(0, |all, kind| all | kind);
        if met & kind::UNWRITTEN != 0 {
            return false;
        }
        self.bytes[at..][..length].copy_from_slice(&source.bytes[from..][..length]);
        self.kinds[at..][..length].copy_from_slice(kinds);
        if met & (kind::POINTER | kind::CELL) == 0 {
            return true;
        }
        for (to, (from, &kind)) in (at..).zip((from..).zip(kinds)) {
            let word = to - to % WORD;
            if kind == kind::POINTER && to % WORD == from % WORD && at <= word && word + WORD <= at + length {
                self.tags[to / WORD] = source.tags[from / WORD];
            } else if kind & (kind::POINTER | kind::CELL) != 0 {
                (self.kinds[to], self.cells.get_or_insert_default()[to]) = (kind::CELL, source.cell(from));
            }
        }
        true
    }

    /// Takes each byte that the other has.
    pub fn cover_with(&mut self, other: &Chunk) {
        if !other.has_any(kind::UNWRITTEN) {
            return self.clone_from(other);
        }
        for word in (0..SIZE).step_by(WORD) {
            if !self.copy_from(word, other, word, WORD as u8) {
                (word..word + WORD).for_each(|at| _ = self.copy_from(at, other, at, 1));
            }
        }
    }

    /// Says what its unwritten bytes show.
    pub fn over(self, background: u8) -> Chunk {
        Chunk { kinds: self.kinds.map(|kind| if kind & kind::UNWRITTEN == 0 { kind } else { background }), ..self }
    }

    /// Its kinds, with [`kind::ABSENT`] for each unwritten byte.
    #[inline]
    fn written_kinds(&self) -> [u8; SIZE] {
        self.kinds.map(|kind| if kind & kind::UNWRITTEN == 0 { kind } else { kind::ABSENT })
    }

    /// Whether the two have the same bytes, in the same form.
    pub fn is_like(&self, other: &Chunk) -> bool {
        let is_special = |&at: &usize| matches!(self.kinds[at], kind::POINTER | kind::CELL);
        self.bytes == other.bytes
            && self.written_kinds() == other.written_kinds()
            && (0..SIZE).filter(is_special).all(|at| self.cell(at) == other.cell(at))
    }

    /// Adds words that only a chunk like it has.
    pub fn describe(&self, words: &mut Vec<u64>) {
        for plane in [self.bytes, self.written_kinds()] {
            words.extend(plane.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)));
        }
        let has_pointer = |word: &usize| self.kinds[word * WORD..][..WORD].contains(&kind::POINTER);
        words.extend((0..SIZE / WORD).filter(has_pointer).map(|word| self.tags[word]));
        for at in (0..SIZE).filter(|&at| self.cells.is_some() && self.kinds[at] == kind::CELL) {
            let Cell { origin, term, shadow } = self.cell(at);
            words.extend([Value::concrete(0, origin).with_shadow(shadow).tag(), term.into()]);
        }
    }

    /// As [`Value::rewritten`] for each byte. `None` if nothing changes.
    pub fn rewritten(&self, terms: &Terms, rewrite: &mut impl FnMut(Term) -> Term) -> Option<Chunk> {
        let (cells, mut copy) = (self.cells.as_ref()?, None);
        for at in (0..SIZE).filter(|&at| self.kinds[at] == kind::CELL) {
            let cell = cells[at];
            let (old, index) = match cell.term {
                0 => (Value::number(self.bytes[at].into()), 0),
                term => (terms.unpack(term - 1).into(), self.bytes[at]),
            };
            let old = Value::with_origin(old, cell.origin).with_shadow(cell.shadow);
            let new = old.rewritten(terms, rewrite);
            if new != old {
                let copy = copy.get_or_insert_with(|| self.clone());
                copy.store(at, 1, if new.is_symbolic() { new } else { new.shifted_down(8 * index) });
                if new.is_symbolic() {
                    copy.bytes[at] = index;
                }
            }
        }
        copy
    }

    /// The origin of each byte that has one.
    pub fn origins(&self) -> impl Iterator<Item = (usize, Origin)> {
        let count = if self.cells.is_some() || self.has_any(kind::POINTER) { SIZE } else { 0 };
        (0..count).map(|at| (at, self.cell(at).origin)).filter(|&(_, origin)| origin != Origin::NONE)
    }
}
