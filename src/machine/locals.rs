//! The lives of locals, and the room that they take on the native stack.

use super::Machine;
use crate::memory::{Object, ObjectId, Storage, Value};
use crate::outcome::{Fault, FaultKind, Limit, OrEnd, Reason};
use crate::program::Operation;
use crate::source::counted;
use crate::term::Term;

impl Machine<'_> {
    /// An `alloc`, or a call of `alloca`.
    pub fn allocate_local(&mut self, size: Term, alignment: u64) -> OrEnd<Value> {
        // The library's own functions stand in for ones that need little stack.
        let is_counted = !self.image.program.function(self.state.top().function).built_in;
        if is_counted {
            self.check_stack(size)?;
        }
        if !self.size_fits(size)? {
            return Err(self.gap(Reason::Limit(Limit::ObjectSize)));
        }
        self.state.top_mut().stack_bytes += size.value().filter(|_| is_counted).unwrap_or(0);
        self.allocate_aligned(Storage::Stack, size, alignment, self.unwritten().into())
    }

    /// Whether the stack plainly has room for so many more bytes.
    #[inline(always)]
    pub fn has_stack_for(&self, bytes: u64) -> bool {
        let used = self.state.frames.last().map_or(0, |frame| frame.stack_bytes);
        used.saturating_add(bytes) <= self.settings().limits.stack_size
    }

    pub fn check_stack(&mut self, size: Term) -> OrEnd<()> {
        let (terms, limit) = (self.terms, self.settings().limits.stack_size);
        if limit == u64::MAX || size.value().is_some_and(|size| self.has_stack_for(size)) {
            return Ok(());
        }
        let locals =
            self.state.stack_objects.iter().map(|&id| self.object(id)).filter(|local| local.released.is_none());
        let unknown_sizes = locals.filter_map(|local| local.size.filter(|size| !size.is_constant()));
        let needed = unknown_sizes.fold(size, |sum, size| terms.add(sum, size));
        let used = self.state.top().stack_bytes;
        let room = Term::long(limit.saturating_sub(used));
        self.require(terms.and(terms.ule(size, room), terms.ule(needed, room)), |machine| {
            let total = used.saturating_add(size.value().unwrap_or(0));
            let calls = counted(machine.state.frames.len() as u64, "call");
            let message = format!("the stack holds {limit} bytes, and would need {total} for {calls}");
            // Far enough past the end for a native run to crash, and not so far that a size wraps.
            let preferences = vec![terms.between(size, limit.saturating_mul(2), limit.saturating_mul(64))];
            Fault { preferences, ..machine.fault(FaultKind::StackOverflow, message) }
        })
    }

    /// The local that a slot's address stands for. Only the program's own IL could pass anything else.
    fn local(&self, slot: Value) -> Option<ObjectId> {
        slot.origin().as_object().filter(|id| self.state.stack_objects.iter().rev().any(|local| local == id))
    }

    fn local_mut(&mut self, slot: Value) -> Option<&mut Object> {
        let id = self.local(slot)?;
        self.mutated = true;
        Some(self.state.memory.get_mut(&self.image.globals, id))
    }

    /// A stack slot keeps its address from one life to the next.
    pub fn set_scope(&mut self, slot: Value, is_alive: bool) {
        let released = (!is_alive).then(|| self.site());
        let background = self.unwritten();
        if self.settings().watches
            && let Some(id) = self.local(slot).filter(|_| !is_alive)
        {
            (self.hooks.watch_death)(self, id);
        }
        if let Some(local) = self.local_mut(slot) {
            (local.released, local.read_only) = (released, false);
            local.content.clear(background);
        }
    }

    pub fn resume_scope(&mut self, slot: Value) {
        if self.local(slot).is_some_and(|id| self.object(id).released.is_some()) {
            self.set_scope(slot, true);
        }
    }

    pub fn set_constant(&mut self, slot: Value, is_constant: bool) {
        if let Some(local) = self.local_mut(slot) {
            local.read_only = is_constant;
        }
    }

    /// Each round of a loop has a new object at the slot's address, so that a pointer from an earlier one dangles.
    pub fn begin_round(&mut self, slot: Value) -> OrEnd<Value> {
        let Some(home) = self.local(slot) else { return Ok(slot) };
        let local = Object { released: None, content: self.unwritten().into(), ..self.object(home).clone() };
        self.mutated = true;
        let id = self.state.memory.add(local).ok_or_else(|| self.gap(Reason::Limit(Limit::ObjectCount)))?;
        self.state.stack_objects.push(id);
        Ok(Value::pointer(slot.bits, id))
    }

    pub fn end_round(&mut self, local: Value) {
        let locals = &self.state.stack_objects;
        let position = locals.iter().rposition(|&id| Some(id) == local.origin().as_object());
        if let Some(position) = position.filter(|&position| self.object(locals[position]).released.is_none()) {
            let id = self.state.stack_objects.remove(position);
            self.release(id);
        }
    }

    pub fn stack_mark(&self) -> Value {
        Value::number(self.state.stack_objects.len() as u64)
    }

    /// Ends the variable-length arrays that were made since the mark, and gives their room back.
    pub fn restore_stack(&mut self, mark: Value) {
        let first = if mark.is_plain() { mark.bits as usize } else { usize::MAX };
        for position in first..self.state.stack_objects.len() {
            let id = self.state.stack_objects[position];
            let local = self.object(id);
            if local.released.is_none()
                && matches!(self.image.detail(local.allocated).operation, Operation::Alloc { .. })
            {
                let (address, size) = (Value::pointer(local.base, id), local.size.and_then(Term::value).unwrap_or(0));
                self.set_scope(address, false);
                let frame = self.state.top_mut();
                frame.stack_bytes = frame.stack_bytes.saturating_sub(size);
            }
        }
    }

    /// Whether a dead local belongs to a call that has not returned.
    pub fn has_live_frame(&self, id: ObjectId, address: Term) -> bool {
        // A symbolic offset leaves the base as the constant part of the sum.
        let near = address.value().unwrap_or_else(|| self.terms.split_constant(address).1);
        let is_home =
            |local: &Object| local.size.and_then(Term::value).is_some_and(|size| near.wrapping_sub(local.base) < size);
        !self.state.frames[0].has_returned
            && self.state.stack_objects.iter().any(|&local| local == id || is_home(self.object(local)))
    }
}
