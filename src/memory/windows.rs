//! A cache of where objects lie in the host's memory, so that compiled code need not look for them.
//!
//! A [`Memory`](super::Memory) holds its windows while they are in use, and closes those on any object that it hands
//! out to be changed. So an open window always shows a slab of chunks that is in its place.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{ObjectId, Value};

/// The windows on whole objects, by the low bits of the object's number. Those on members follow them.
pub const OBJECT_WINDOWS: usize = 1024;
/// By the low bits of the sum of the two halves of a pointer's tag.
pub const MEMBER_WINDOWS: usize = 256;

const COUNTED_OBJECTS: usize = 64;
/// So many chunks can be gathered in the time that an access takes without a window.
const CHUNKS_PER_MISS: u64 = 16;

/// The addresses that a pointer with one tag may use. No address is negative.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Window {
    pub tag: u64,
    pub start: u64,
    pub end_of_reads: u64,
    /// Zero if the object is read-only, or if something else shares it.
    pub end_of_writes: u64,
    /// The address of the object, which is a multiple of eight, and that of its first chunk on the host.
    pub base: u64,
    pub slab: usize,
    /// The one that the object is sure to have natively.
    pub alignment: u32,
    /// Whether a window on one of the object's members may be open.
    pub has_members: bool,
    is_listed: bool,
}

impl Window {
    /// No pointer has this tag.
    pub(super) const CLOSED: Window = Window {
        tag: u64::MAX,
        start: 0,
        end_of_reads: 0,
        end_of_writes: 0,
        base: 0,
        slab: 0,
        alignment: 1,
        has_members: false,
        is_listed: false,
    };
}

pub struct Windows {
    table: Vec<Window>,
    /// The places of the windows that may be open, on objects and on members.
    listed: [Vec<u16>; 2],
    /// For some objects, how many accesses have found their chunks scattered.
    misses: [(ObjectId, u32); COUNTED_OBJECTS],
}

impl Default for Windows {
    fn default() -> Windows {
        let table = vec![Window::CLOSED; OBJECT_WINDOWS + MEMBER_WINDOWS];
        Windows { table, listed: Default::default(), misses: [Default::default(); COUNTED_OBJECTS] }
    }
}

fn place(tag: u64) -> usize {
    match tag >> 32 {
        0 => tag as usize % OBJECT_WINDOWS,
        high => OBJECT_WINDOWS + tag.wrapping_add(high) as usize % MEMBER_WINDOWS,
    }
}

fn tag_of(id: ObjectId) -> u64 {
    Value::pointer(0, id).tag()
}

impl Windows {
    pub fn table(&self) -> *const Window {
        self.table.as_ptr()
    }

    #[inline]
    pub(super) fn get(&self, tag: u64) -> Option<&Window> {
        Some(&self.table[place(tag)]).filter(|window| window.tag == tag)
    }

    /// Counts a miss. True once those of this object have taken as long as it takes to gather its chunks.
    #[inline]
    pub(super) fn is_worth_gathering(&mut self, id: ObjectId, chunks: u64) -> bool {
        if chunks <= CHUNKS_PER_MISS {
            return true;
        }
        let (owner, misses) = &mut self.misses[id.0 as usize % COUNTED_OBJECTS];
        *misses = if std::mem::replace(owner, id) == id { *misses + 1 } else { 1 };
        let is_due = u64::from(*misses) * CHUNKS_PER_MISS >= chunks;
        if is_due {
            *misses = 0;
        }
        is_due
    }

    /// Opens one on a whole object, and another on a member of it.
    #[inline]
    pub(super) fn open(&mut self, whole: Window, member: Option<Window>) {
        let old = self.table[place(whole.tag)];
        let is_same = (old.tag, old.slab, old.end_of_writes) == (whole.tag, whole.slab, whole.end_of_writes);
        if old.has_members && !is_same {
            self.close_members(old.tag);
        }
        self.set(Window { has_members: old.has_members && is_same || member.is_some(), ..whole });
        member.into_iter().for_each(|member| self.set(member));
    }

    #[inline]
    fn set(&mut self, window: Window) {
        let place = place(window.tag);
        if !self.table[place].is_listed {
            self.listed[usize::from(place >= OBJECT_WINDOWS)].push(place as u16);
        }
        self.table[place] = Window { is_listed: true, ..window };
    }

    #[inline]
    pub(super) fn close(&mut self, id: ObjectId) {
        let window = &mut self.table[place(tag_of(id))];
        if window.tag == tag_of(id) {
            window.tag = Window::CLOSED.tag;
            if std::mem::take(&mut window.has_members) {
                self.close_members(tag_of(id));
            }
        }
    }

    fn close_members(&mut self, object_tag: u64) {
        self.listed[1].retain(|&place| {
            let window = &mut self.table[usize::from(place)];
            if window.tag as u32 == object_tag as u32 {
                *window = Window::CLOSED;
            }
            window.is_listed
        });
    }

    pub(super) fn close_all(&mut self) {
        for listed in &mut self.listed {
            listed.drain(..).for_each(|place| self.table[usize::from(place)] = Window::CLOSED);
        }
    }

    pub(super) fn open_ones(&self) -> impl Iterator<Item = &Window> {
        let listed = self.listed.iter().flatten().map(|&place| &self.table[usize::from(place)]);
        listed.filter(|window| window.tag != Window::CLOSED.tag)
    }
}

/// The windows that a memory has been lent. A copy has none.
#[derive(Default)]
pub(super) struct Lent {
    pub windows: Option<Box<Windows>>,
    /// Whether the memory has been copied, so that a write through a window would reach the copy too.
    pub was_copied: AtomicBool,
}

impl Clone for Lent {
    fn clone(&self) -> Lent {
        if self.windows.is_some() {
            self.was_copied.store(true, Ordering::Relaxed);
        }
        Lent::default()
    }
}

impl Lent {
    #[inline(always)]
    pub fn close(&mut self, id: ObjectId) {
        if let Some(windows) = &mut self.windows {
            windows.close(id);
        }
    }
}
