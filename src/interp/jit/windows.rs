//! A cache of where chunks lie in the host's memory, so that compiled code need not look for an object.

use crate::memory::{CHUNK, Chunk, Memory, Object, Value};
use crate::term::Term;

pub const COUNT: usize = 1024;
/// The addresses that share a window. Objects start at multiples of it more often than of a whole chunk.
pub const GRAIN: u64 = 16;

/// The chunks of a smaller object stay in the processor's cache.
const LEAST_PREFETCHED: u64 = 1 << 20;

/// A chunk of a live object.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Window {
    /// The program's pointer to its first byte.
    pub start: Value,
    /// The host's.
    pub chunk: usize,
    /// How many of its bytes lie within the object.
    pub readable: u16,
    /// The same, or none if the object is read-only or something else shares the chunk.
    pub writable: u16,
    /// The one that the object is sure to have natively.
    pub alignment: u32,
}

const CLOSED: Window = Window { start: Value::ZERO, chunk: 0, readable: 0, writable: 0, alignment: 1 };

pub struct Windows {
    table: Box<[Window; COUNT]>,
    /// Holds the place of each window that is open.
    used: Vec<u16>,
    /// The offset that was last opened, and how far it was from the one before.
    latest: (u64, u64),
}

impl Default for Windows {
    fn default() -> Windows {
        Windows { table: Box::new([CLOSED; COUNT]), used: Vec::new(), latest: (0, 0) }
    }
}

fn place(address: u64) -> usize {
    (address / GRAIN) as usize % COUNT
}

/// The places of the windows on any chunk that has one of these bytes.
fn places(address: u64, bytes: u64) -> impl Iterator<Item = usize> {
    let first = place(address.wrapping_sub(CHUNK - 1));
    let count = (bytes.saturating_add(2 * CHUNK) / GRAIN + 2).min(COUNT as u64);
    (first..first + count as usize).map(|place| place % COUNT)
}

impl Window {
    fn shows(&self, address: Value, bytes: u16) -> bool {
        self.start.origin() == address.origin() && address.bits.wrapping_sub(self.start.bits) < bytes.into()
    }
}

impl Windows {
    pub fn table(&self) -> *const Window {
        self.table.as_ptr()
    }

    /// False if it was open already, or cannot be opened.
    #[inline(always)]
    pub fn open_to_read(&mut self, memory: &mut Memory, globals: &[Object], address: Value) -> bool {
        let window = &self.table[place(address.bits)];
        !window.shows(address, window.readable)
            && self.open_unshared(memory, address).or_else(|| self.open_shared(memory, globals, address)).is_some()
    }

    /// False if it was open already, or cannot be opened.
    #[inline(always)]
    pub fn open_to_write(&mut self, memory: &mut Memory, address: Value) -> bool {
        let window = &self.table[place(address.bits)];
        !window.shows(address, window.writable) && self.open_unshared(memory, address).is_some()
    }

    fn open_shared(&mut self, memory: &Memory, globals: &[Object], address: Value) -> Option<()> {
        let object = memory.get(globals, address.concrete_object()?)?;
        let offset = object.plain_offset(address.bits, 1)?;
        self.open(address, object.content.chunk(offset)?, offset, (object.size?.value()?, object.alignment), false);
        Some(())
    }

    #[inline]
    fn open_unshared(&mut self, memory: &mut Memory, address: Value) -> Option<()> {
        let object = memory.get_unshared(address.concrete_object()?).filter(|object| !object.read_only)?;
        let (offset, size) = (object.plain_offset(address.bits, 1)?, object.size?.value()?);
        if size >= LEAST_PREFETCHED {
            self.look_ahead(object, offset);
        }
        let alignment = object.alignment;
        self.open(address, std::ptr::from_mut(object.content.unshared_chunk(offset)?), offset, (size, alignment), true);
        Some(())
    }

    #[inline(always)]
    fn look_ahead(&mut self, object: &Object, offset: u64) {
        let stride = offset.wrapping_sub(self.latest.0);
        if std::mem::replace(&mut self.latest, (offset, stride)).1 == stride {
            object.content.prefetch(offset, stride);
        }
    }

    #[inline]
    fn open(
        &mut self,
        address: Value,
        chunk: *const Chunk,
        offset: u64,
        (size, alignment): (u64, u32),
        is_writable: bool,
    ) {
        let (place, within) = (place(address.bits), offset % CHUNK);
        if self.table[place].chunk == 0 {
            self.used.push(place as u16);
        }
        let readable = (size - (offset - within)).min(CHUNK) as u16;
        let start = Value::concrete(address.bits - within, address.origin());
        let writable = if is_writable { readable } else { 0 };
        self.table[place] = Window { start, chunk: chunk.expose_provenance(), readable, writable, alignment };
    }

    /// Before a write, which copies a chunk that is shared.
    #[inline]
    pub fn close_shared(&mut self, address: u64, bytes: u64) {
        for place in places(address, bytes) {
            self.table[place].readable = self.table[place].writable;
        }
    }

    pub fn close_object(&mut self, object: &Object) {
        for place in places(object.base, object.size.and_then(Term::value).unwrap_or(0)) {
            (self.table[place].readable, self.table[place].writable) = (0, 0);
        }
    }

    /// Whether each open window shows a live chunk where it now lies, and may write only to one that nothing shares.
    pub fn are_in_place(&self, memory: &mut Memory, globals: &[Object]) -> bool {
        let mut open =
            self.used.iter().map(|&place| &self.table[usize::from(place)]).filter(|window| window.readable > 0);
        open.all(|window| {
            let mut chunk = || {
                let id = window.start.concrete_object()?;
                let offset = memory.get(globals, id)?.plain_offset(window.start.bits, window.readable.into())?;
                Some(match window.writable {
                    0 => std::ptr::from_ref(memory.get(globals, id)?.content.chunk(offset)?),
                    _ => std::ptr::from_ref(
                        memory.get_unshared(id).filter(|object| !object.read_only)?.content.unshared_chunk(offset)?,
                    ),
                })
            };
            chunk().is_some_and(|chunk| chunk.addr() == window.chunk)
        })
    }

    pub fn close_all(&mut self) {
        self.used.drain(..).for_each(|place| self.table[usize::from(place)] = CLOSED);
    }
}
