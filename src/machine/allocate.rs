//! The birth and death of objects. A size stays symbolic, and an address is never used twice.

use super::{Assumption, FaultKind, InputId, Limit, Machine, OrEnd, Reason};
use crate::memory::{Background, Content, INPUTS_START, Object, ObjectId, SHIFT_BITS, Storage, Value};
use crate::term::Term;

pub const LARGEST_OBJECT: u64 = 1 << 40;
pub const MALLOC_ALIGNMENT: u64 = 16;
/// The default of libFuzzer's `-malloc_limit_mb`.
const FUZZER_LIMIT: u64 = 2048 << 20;
/// Dead objects with higher numbers are forgotten, so that a long run stays small.
const REMEMBERED: u32 = 1 << 18;

impl Machine<'_> {
    /// Narrows the path to sizes that can be allocated; false if there are none.
    pub fn size_fits(&mut self, size: Term) -> OrEnd<bool> {
        let fits = self.terms.ule(size, Term::long(LARGEST_OBJECT));
        if fits == Term::TRUE { Ok(true) } else { self.presume(fits, Assumption::AllocationFits) }
    }

    /// A stack object lives until the current frame returns.
    pub fn allocate(&mut self, storage: Storage, size: Term, content: Content) -> OrEnd<Value> {
        self.allocate_aligned(storage, size, MALLOC_ALIGNMENT, content)
    }

    pub fn allocate_aligned(&mut self, storage: Storage, size: Term, alignment: u64, content: Content) -> OrEnd<Value> {
        if storage != Storage::Stack {
            self.state.memory.align_heap(alignment);
        }
        self.mutated = true;
        let base = self
            .state
            .memory
            .reserve(storage, self.terms.bounds(size).max.min(if size.is_constant() { u64::MAX } else { 1 << 32 }));
        let object = Object {
            base,
            size: Some(size),
            storage,
            alignment: alignment.min(1 << SHIFT_BITS) as u32,
            read_only: false,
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
        if end > INPUTS_START || self.image.globals.iter().chain(made.into_iter().map(|own| own.1)).any(meets) {
            return Err(self.gap(Reason::Unmodelled(format!("a fixed object at {base:#x}, among other objects,"))));
        }
        let (size, storage, allocated) = (Some(Term::long(size)), Storage::Input, self.site());
        let alignment = 1 << base.trailing_zeros().min(SHIFT_BITS.into());
        let object = Object { base, size, storage, alignment, read_only: false, allocated, released: None, content };
        self.mutated = true;
        self.state.memory.add(object).map(drop).ok_or_else(|| self.gap(Reason::Limit(Limit::ObjectCount)))
    }

    /// Whether an allocation of this size on the heap succeeds on this path.
    pub fn heap_has_room(&mut self, size: Term) -> OrEnd<bool> {
        if self.is_fuzzer_entry() {
            let message = "2 GiB or more are asked for at once, which libFuzzer counts as a crash";
            let is_modest = self.terms.ult(size, Term::long(FUZZER_LIMIT));
            self.check_rule(FaultKind::BadArgument, is_modest, || message.into())?;
        }
        if !self.size_fits(size)? {
            return Ok(false);
        }
        if !self.settings().checks.malloc_may_fail {
            self.note(Assumption::AllocationSucceeds);
            return Ok(true);
        }
        self.succeeds("malloc")
    }

    /// Ends the life of a local, or of a block that [`Machine::freeable`] gave.
    pub fn release(&mut self, id: ObjectId) {
        self.mutated = true;
        let (site, storage) = (self.site(), self.object(id).storage);
        self.state.memory.live_heap_blocks -= u32::from(storage == Storage::Heap);
        // Reports come from concrete runs, so only those need a dead local's story.
        let remembered = storage != Storage::Stack || self.given.is_some();
        if matches!(storage, Storage::Input | Storage::Library) || remembered && id.0 < REMEMBERED {
            let object = self.state.memory.get_mut(&self.image.globals, id);
            (object.released, object.content) = (Some(site), Background::Undefined.into());
        } else {
            self.state.memory.forget(id);
        }
    }

    /// Whether an input is an argument of `main`, or the bytes of a fuzzer's entry.
    fn is_lent(&self, id: ObjectId) -> bool {
        let input = self.state.world.input_at(id);
        self.object(id).read_only || input.is_some_and(|(input, _)| matches!(input.id, InputId::Argument(_)))
    }

    /// The heap block that the pointer may free; `None` for null.
    pub fn freeable(&mut self, pointer: Value) -> OrEnd<Option<ObjectId>> {
        let terms = self.terms;
        let bits = self.defined(pointer, 64, "the pointer that is freed")?;
        if self.decide(terms.equals(bits, 0))? {
            return Ok(None);
        }
        let Some(id) = self.resolve(pointer, bits)? else {
            return Err(self.fault(FaultKind::InvalidFree, "what is freed is in no object").into());
        };
        let fault = |machine: &Self, kind, message: &str| machine.fault(kind, message).about(id);
        let death = self.death(id, bits);
        match death.unwrap_or_else(|| self.object(id).storage) {
            Storage::Stack => return Err(fault(self, FaultKind::InvalidFree, "what is freed is on the stack").into()),
            Storage::Global => return Err(fault(self, FaultKind::InvalidFree, "what is freed is static").into()),
            Storage::Library => {
                return Err(fault(self, FaultKind::InvalidFree, "what is freed did not come from `malloc`").into());
            }
            _ if death.is_some() => {
                return Err(fault(self, FaultKind::DoubleFree, "the block is freed a second time").into());
            }
            Storage::Heap => {}
            Storage::Input if self.is_lent(id) => {
                return Err(fault(self, FaultKind::InvalidFree, "what is freed belongs to the caller").into());
            }
            Storage::Input => {
                self.use_input(id);
                self.note_made_up();
            }
        }
        // A pointer input may point past a header, so its block may start before it.
        let offset = self.offset_in(id, bits);
        let at_start = match self.object(id).size {
            Some(_) => terms.equals(offset, 0),
            None => terms.sle(offset, Term::long(0)),
        };
        self.require(at_start, |machine| {
            fault(machine, FaultKind::InvalidFree, "what is freed is not the start of its block")
        })?;
        Ok(Some(id))
    }
}
