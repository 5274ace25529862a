//! The unit of copy-on-write: a few concrete bytes, with terms and origins attached on demand.

use std::mem::offset_of;

use super::value::{Shadow, is_uniform};
use super::{Origin, Value};
use crate::term::{Term, Terms, mask};

pub const CHUNK: u64 = 32;
const SIZE: usize = CHUNK as usize;

/// Compiled code takes it for three words, of which a concrete pointer uses the first.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(C)]
struct Cell {
    origin: Origin,
    /// One more than the index of the stored term that this byte is part of, or zero.
    term: u32,
    shadow: Shadow,
}

const _: () = assert!(size_of::<Cell>() == 12 && offset_of!(Cell, origin) == 0);

#[derive(Clone, Default)]
pub struct Chunk {
    /// For a cell with a term, which byte of it.
    bytes: [u8; SIZE],
    /// A bit for each byte that was written; the others come from the object's background.
    present: u32,
    /// A bit for each byte that has a cell.
    special: u32,
    /// A bit for the first byte of each concrete pointer that is known to be whole, so that one cell tells of all.
    pointers: u32,
    cells: Option<Box<[Cell; SIZE]>>,
}

/// The offset of each field of a [`Chunk`], for compiled code.
pub struct Layout {
    pub bytes: usize,
    pub present: usize,
    pub special: usize,
    pub pointers: usize,
    pub cells: usize,
}

/// The bytes `at..at + count`, which must lie in one chunk.
#[inline(always)]
fn span(at: usize, count: u8) -> u32 {
    (mask(count) << at) as u32
}

/// Where a pointer could start that has one of those bytes.
#[inline(always)]
fn overlapping(at: usize, count: u8) -> u32 {
    (mask(count + 7) << at >> 7) as u32
}

impl Chunk {
    pub const LAYOUT: Layout = Layout {
        bytes: offset_of!(Chunk, bytes),
        present: offset_of!(Chunk, present),
        special: offset_of!(Chunk, special),
        pointers: offset_of!(Chunk, pointers),
        cells: offset_of!(Chunk, cells),
    };

    #[inline(always)]
    fn bits(&self, at: usize, count: u8) -> u64 {
        let mut bytes = [0; 8];
        bytes[..count.into()].copy_from_slice(&self.bytes[at..][..count.into()]);
        u64::from_le_bytes(bytes)
    }

    pub fn present(&self) -> u32 {
        self.present
    }

    #[inline(always)]
    pub fn lacks(&self, at: usize, count: u8) -> bool {
        self.present & span(at, count) == 0
    }

    /// The value, if its bytes are all here and were stored together or are alike.
    #[inline(always)]
    pub fn load(&self, terms: &Terms, at: usize, count: u8) -> Option<Value> {
        let (span, bits) = (span(at, count), self.bits(at, count));
        if (self.special | !self.present) & span == 0 {
            return Some(Value::number(bits));
        }
        if count == 8 && self.pointers >> at & 1 == 1 {
            return Some(Value::concrete(bits, self.cells.as_ref()?[at].origin));
        }
        (self.present & span == span).then(|| self.load_cells(terms, at, count, bits))?
    }

    fn load_cells(&self, terms: &Terms, at: usize, count: u8, bits: u64) -> Option<Value> {
        let span = span(at, count);
        let cells = &self.cells.as_ref()?[at..at + usize::from(count)];
        let first = cells[0];
        if self.special & span != span
            || cells.iter().any(|&cell| cell != first)
            || count > 1 && !is_uniform(first.shadow)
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
        let span = span(at, count);
        let bits = if value.is_symbolic() { 0x0706_0504_0302_0100 } else { value.bits };
        self.bytes[at..][..count.into()].copy_from_slice(&u64::to_le_bytes(bits)[..count.into()]);
        self.present |= span;
        self.special &= !span;
        self.pointers &= !overlapping(at, count);
        if !value.is_plain() {
            let term = if value.is_symbolic() { Term::from_handle(value.bits).index() + 1 } else { 0 };
            let cell = Cell { term, origin: value.origin(), shadow: value.shadow() };
            self.special |= span;
            self.pointers |= u32::from(count == 8 && value.is_concrete()) << at;
            self.cells.get_or_insert_default()[at..at + usize::from(count)].fill(cell);
        }
    }

    /// Copies bytes as they are, unless one of them is missing from the source.
    pub fn copy_from(&mut self, at: usize, source: &Chunk, from: usize, count: u8) -> bool {
        let (wanted, length) = (span(from, count), usize::from(count));
        if source.present & wanted != wanted {
            return false;
        }
        self.bytes[at..at + length].copy_from_slice(&source.bytes[from..from + length]);
        self.present |= span(at, count);
        self.special = self.special & !span(at, count) | (source.special & wanted) >> from << at;
        self.pointers &= !overlapping(at, count);
        if let Some(cells) = source.cells.as_ref().filter(|_| source.special & wanted != 0) {
            self.cells.get_or_insert_default()[at..at + length].copy_from_slice(&cells[from..from + length]);
        }
        true
    }

    /// Takes each byte that the other has.
    pub fn cover_with(&mut self, other: &Chunk) {
        if self.present & !other.present == 0 {
            return self.clone_from(other);
        }
        (0..SIZE).for_each(|at| _ = self.copy_from(at, other, at, 1));
    }

    /// As [`Value::rewritten`] for each byte. `None` if nothing changes.
    pub fn rewritten(&self, terms: &Terms, rewrite: &mut impl FnMut(Term) -> Term) -> Option<Chunk> {
        let mut copy: Option<Chunk> = None;
        let in_pointers = self.pointers.wrapping_mul(0xff);
        for at in (0..SIZE).filter(|at| (self.special & !in_pointers) >> at & 1 == 1) {
            let cell = self.cells.as_ref()?[at];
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
        let cells = self.cells.iter().flat_map(|cells| cells.iter().enumerate());
        cells
            .filter(|(at, cell)| self.special >> at & 1 == 1 && cell.origin != Origin::NONE)
            .map(|(at, cell)| (at, cell.origin))
    }
}
