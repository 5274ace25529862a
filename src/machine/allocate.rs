//! The birth and death of objects. A size stays symbolic.

use super::Machine;
use crate::effort::cost;
use crate::memory::{Background, Content, Object, ObjectId, SHIFT_BITS, Storage, Value};
use crate::outcome::{Assumption, Limit, OrEnd, Reason};
use crate::term::Term;

pub const MALLOC_ALIGNMENT: u64 = 16;
/// Dead objects with higher numbers are forgotten, so that a long run stays small.
const REMEMBERED: u32 = 1 << 18;

/// A concrete run never forks, so its small objects start in the form that compiled code needs.
const LARGEST_EARLY_SLAB: u64 = 2048;

impl Machine<'_> {
    /// Narrows the path to sizes that can be allocated; false if there are none.
    pub fn size_fits(&mut self, size: Term) -> OrEnd<bool> {
        let fits = self.terms.ule(size, Term::long(self.space().largest_object));
        if fits == Term::TRUE { Ok(true) } else { self.presume(fits, Assumption::AllocationFits) }
    }

    /// A stack object lives until the current frame returns.
    pub fn allocate(&mut self, storage: Storage, size: Term, content: Content) -> OrEnd<Value> {
        self.allocate_aligned(storage, size, MALLOC_ALIGNMENT, content)
    }

    pub fn allocate_aligned(
        &mut self,
        storage: Storage,
        size: Term,
        alignment: u64,
        mut content: Content,
    ) -> OrEnd<Value> {
        if let Some(size) = size.value().filter(|&size| size <= LARGEST_EARLY_SLAB && self.given().is_some()) {
            content.gather(size);
        }
        self.mutated = true;
        self.terms.spend(cost::GENERAL_STEP);
        let base = self.state.memory.reserve(self.terms, storage, size, alignment);
        let base = base.ok_or_else(|| self.gap(Reason::Limit(Limit::ObjectCount)))?;
        let object = Object {
            base,
            size: Some(size),
            storage,
            alignment: alignment.min(1 << SHIFT_BITS) as u32,
            read_only: false,
            is_withheld: false,
            allocated: self.site(),
            released: None,
            content,
        };
        let id = self.state.memory.add(object).ok_or_else(|| self.gap(Reason::Limit(Limit::ObjectCount)))?;
        if storage == Storage::Stack {
            self.state.stack_objects.push(id);
        }
        Ok(Value::pointer(base, id))
    }

    /// Memory at an address of the program's choosing, as a device's registers are.
    pub fn allocate_at(&mut self, base: u64, size: u64, content: Content) -> OrEnd<()> {
        let end = base.saturating_add(size);
        let meets = |object: &Object| {
            object.base < end && base < object.base + object.size.and_then(Term::value).unwrap_or(0).max(1)
        };
        let made = self.state.memory.touched();
        if end > self.space().inputs_start
            || self.image.globals.iter().chain(made.into_iter().map(|entry| entry.1)).any(meets)
        {
            return Err(self.gap(Reason::Unmodelled(format!("a fixed object at {base:#x}, among other objects,"))));
        }
        let (size, storage, allocated) = (Some(Term::long(size)), Storage::Input, self.site());
        let alignment = 1 << base.trailing_zeros().min(SHIFT_BITS.into());
        let object = Object {
            base,
            size,
            storage,
            alignment,
            read_only: false,
            is_withheld: false,
            allocated,
            released: None,
            content,
        };
        self.mutated = true;
        self.state.memory.add(object).map(drop).ok_or_else(|| self.gap(Reason::Limit(Limit::ObjectCount)))
    }

    /// Ends the life of a local, or of a block that `freeable` gave.
    pub fn release(&mut self, id: ObjectId) {
        self.mutated = true;
        if self.settings().watches {
            (self.hooks.watch_death)(self, id);
        }
        let (site, storage) = (self.site(), self.object(id).storage);
        self.state.memory.live_heap_blocks -= u32::from(storage == Storage::Heap);
        // Reports come from runs on given inputs, so only those need a dead local's story.
        let remembered = storage != Storage::Stack || self.source.is_given();
        if matches!(storage, Storage::Input | Storage::Library) || remembered && id.0 < REMEMBERED {
            let object = self.state.memory.get_mut(&self.image.globals, id);
            (object.released, object.content) = (Some(site), Background::Undefined.into());
        } else {
            self.state.memory.forget(id);
        }
    }

    /// Says that a new object has a stricter alignment, or a weaker one, than a heap block.
    pub fn set_alignment(&mut self, pointer: Value, alignment: u64) {
        if let Some(id) = pointer.origin().as_object().filter(|&id| self.state.memory.has_changed(id)) {
            let alignment = alignment.clamp(1, 1 << SHIFT_BITS).next_power_of_two();
            self.state.memory.get_mut(&self.image.globals, id).alignment = alignment as u32;
        }
    }
}
