//! Separate objects, and pointers that remember which one they came from.
//!
//! This module states what memory holds; the machine decides whether an access is allowed.

mod changes;
mod chars;
mod chunk;
mod chunks;
mod content;
mod history;
mod member;
mod offsets;
mod space;
mod trie;
mod unknown;
mod value;
mod viewing;
mod windows;

use std::ops::Range;

use triomphe::Arc;

pub use chars::Chars;
pub use chunk::{CHUNK, Chunk, kind};
pub use chunks::SHARED_FLAG_DISTANCE;
pub use content::{Background, Content, LONGEST_TABLE, TooComplex};
pub use member::Member;
pub use offsets::Offsets;
pub use space::{AddressSpace, GLOBALS_START, RED_ZONE, SHIFT_BITS};
pub use trie::Trie;
pub use unknown::{Read, Reads, Unknown};
pub use value::{ObjectId, Origin, Provenance, Value};
pub use windows::{MEMBER_WINDOWS, OBJECT_WINDOWS, Window, Windows};

use crate::term::{Term, Terms};
use windows::Lent;

/// An instruction: a function's number and a position in its lowered code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
pub struct Site {
    pub function: u32,
    pub pc: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Global,
    Stack,
    Heap,
    /// What a pointer input points to, or another object that the caller owns.
    Input,
    /// The C library's own, such as a stream or a mapping, which the program may not free.
    Library,
}

#[derive(Clone)]
pub struct Object {
    pub base: u64,
    /// `None` for an input of undeclared size, which grows to fit its accesses.
    pub size: Option<Term>,
    pub storage: Storage,
    /// The one that it would be sure to have natively.
    pub alignment: u32,
    pub read_only: bool,
    /// Whether it stands for several cases, of which one must be chosen before it is used. Its size is then zero.
    pub is_withheld: bool,
    pub allocated: Site,
    /// Where it was freed, or its function returned.
    pub released: Option<Site>,
    pub content: Content,
}

impl Object {
    /// The offset of a concrete access that is plainly allowed.
    #[inline(always)]
    pub fn plain_offset(&self, address: u64, bytes: u64) -> Option<u64> {
        let offset = address.wrapping_sub(self.base);
        let size = self.size?.value()?;
        (offset < size && bytes <= size - offset && self.released.is_none()).then_some(offset)
    }

    /// The same for a known pointer, which may have to stay in a member.
    #[inline(always)]
    pub fn plain_offset_of(&self, terms: &Terms, pointer: Value, bytes: u64) -> Option<u64> {
        let offset = self.plain_offset(pointer.bits, bytes)?;
        pointer.member(terms).is_none_or(|member| member.plainly_holds(offset, bytes)).then_some(offset)
    }

    /// The offsets from a known pointer on that it may plainly use.
    #[inline]
    pub fn plain_range(&self, terms: &Terms, pointer: Value) -> Option<Range<u64>> {
        let end = pointer.member(terms).map_or(Some(u64::MAX), |member| Some(member.known_range()?.end))?;
        Some(self.plain_offset_of(terms, pointer, 1)?..self.size?.value()?.min(end))
    }
}

const MOST_OBJECTS: u32 = 1 << 30;

#[derive(Clone)]
pub struct Memory {
    /// Objects made on this path, and the globals it has written, by number.
    objects: Trie<Object>,
    next_id: u32,
    /// The addresses that the next objects get.
    free_stack: Range<u64>,
    free_heap: Range<u64>,
    pub live_heap_blocks: u32,
    lent: Lent,
}

impl Memory {
    pub fn new(globals: usize, space: &AddressSpace) -> Memory {
        Memory {
            objects: Trie::default(),
            next_id: globals as u32,
            free_stack: space.stack.clone(),
            free_heap: space.heap.clone(),
            live_heap_blocks: 0,
            lent: Lent::default(),
        }
    }

    /// The object, unless it is dead and forgotten; `globals` are their initial values.
    #[inline(always)]
    pub fn get<'a>(&'a self, globals: &'a [Object], id: ObjectId) -> Option<&'a Object> {
        self.objects.get(id.0.into()).or_else(|| globals.get(id.0 as usize))
    }

    /// False for a global that is as it started, or an object that is forgotten.
    pub fn has_changed(&self, id: ObjectId) -> bool {
        self.objects.get(id.0.into()).is_some()
    }

    /// Stores a known value, if that is plainly allowed and nothing need be copied or made for it.
    #[inline(always)]
    pub fn store_quickly(&mut self, terms: &Terms, address: Value, bytes: u8, value: Value) -> Option<()> {
        let object = self.objects.get_unshared(address.known_object()?.0.into()).filter(|object| !object.read_only)?;
        let offset = object.plain_offset_of(terms, address, bytes.into())?;
        object.content.store_quickly(offset, bytes, value)
    }

    pub fn unshare_root(&mut self) {
        self.objects.unshare_root();
    }

    #[inline]
    pub fn get_mut(&mut self, globals: &[Object], id: ObjectId) -> &mut Object {
        self.lent.close(id);
        self.objects.get_or_insert(id.0.into(), || globals[id.0 as usize].clone())
    }

    /// Lets `copy` change the content of one object while it reads that of another, or what the same one held before.
    #[inline]
    pub fn copy_with<T>(
        &mut self,
        globals: &[Object],
        [target, source]: [ObjectId; 2],
        copy: impl FnOnce(&mut Content, &Content) -> T,
    ) -> T {
        let content = &mut self.get_mut(globals, target).content;
        if target == source {
            let before = content.clone();
            return copy(content, &before);
        }
        let mut content = std::mem::replace(content, Background::Zero.into());
        let result = copy(&mut content, &self.get(globals, source).expect("a checked object is live").content);
        self.get_mut(globals, target).content = content;
        result
    }

    /// An address for a new object of at most `size` bytes on the stack or the heap. The addresses of dead objects are
    /// used again only once all others have been. `None` if the live ones leave no room.
    #[inline]
    pub fn reserve(&mut self, terms: &Terms, storage: Storage, size: Term, alignment: u64) -> Option<u64> {
        let space = AddressSpace::of(terms.target());
        let room = |size: Term| {
            let most = if size.is_constant() { space.most_reserved } else { space.most_reserved_unknown };
            (terms.bounds(size).max.min(most) + RED_ZONE).next_multiple_of(16)
        };
        let (is_stack, needed) = (storage == Storage::Stack, room(size));
        let alignment = if is_stack { 1 } else { alignment };
        let fits = |free: &Range<u64>| free.start + alignment + needed <= free.end;
        let mut free = if is_stack { self.free_stack.clone() } else { self.free_heap.clone() };
        if !fits(&free) {
            let kept = self.touched().into_iter().map(|(_, object)| object).filter(|object| object.released.is_none());
            let taken = kept.filter_map(|object| Some(object.base..object.base + room(object.size?))).collect();
            free = Some(space::largest_hole(if is_stack { &space.stack } else { &space.heap }, taken)).filter(fits)?;
        }
        let base = if is_stack { free.start } else { free.start.next_multiple_of(alignment) };
        *if is_stack { &mut self.free_stack } else { &mut self.free_heap } = base + needed..free.end;
        Some(base)
    }

    /// That of the next object.
    pub fn next_number(&self) -> u32 {
        self.next_id
    }

    /// `None` when the path has used every number.
    pub fn add(&mut self, object: Object) -> Option<ObjectId> {
        let id = Some(ObjectId(self.next_id)).filter(|id| id.0 < MOST_OBJECTS)?;
        self.next_id += 1;
        self.restore(id, object);
        Some(id)
    }

    pub fn restore(&mut self, id: ObjectId, object: Object) {
        self.lent.close(id);
        self.live_heap_blocks += u32::from(object.storage == Storage::Heap && object.released.is_none());
        self.objects.set(id.0.into(), Some(Arc::new(object)));
    }

    pub fn forget(&mut self, id: ObjectId) {
        self.lent.close(id);
        self.objects.remove_before(id.0.into(), self.next_id.into());
    }

    /// Memory as it was at the start, whose new objects are distinct from this one's.
    pub fn emptied(&self) -> Memory {
        Memory { objects: Trie::default(), live_heap_blocks: 0, lent: Lent::default(), ..self.clone() }
    }

    /// The objects made or written on this path, in order.
    pub fn touched(&self) -> Vec<(ObjectId, &Object)> {
        self.objects.entries(0, u64::MAX).into_iter().map(|(id, object)| (ObjectId(id as u32), object)).collect()
    }

    /// The globals that this path has written, of which there are `count`.
    pub fn changed_globals(&self, count: usize) -> impl Iterator<Item = (ObjectId, &Object)> {
        let entries = self.objects.entries(0, count as u64).into_iter();
        entries.filter(move |&(id, _)| id < count as u64).map(|(id, object)| (ObjectId(id as u32), object))
    }

    /// The objects that the two memories may not agree on.
    pub fn differing(&self, other: &Memory) -> Vec<ObjectId> {
        self.objects.differing(&other.objects).into_iter().map(|id| ObjectId(id as u32)).collect()
    }

    /// Steps over the numbers and addresses that the other memory has used.
    pub fn skip_past(&mut self, other: &Memory) {
        self.next_id = self.next_id.max(other.next_id);
        for (own, other) in [(&mut self.free_stack, &other.free_stack), (&mut self.free_heap, &other.free_heap)] {
            *own = own.start.max(other.start)..own.end.min(other.end);
        }
    }
}
