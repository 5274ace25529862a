//! What the rules of a source language need of memory: scopes, fences round members, and copies
//! that must not overlap or may run over.

use super::{Assumption, FaultKind, Intent, Machine, OrEnd};
use crate::memory::{Offsets, Storage, Value};
use crate::term::Term;

impl Machine<'_> {
    /// From 0.25 on, harec widens a union by copying the wider one's size from the narrower one. This does
    /// such a copy, with undefined bytes for what lies past the source, and is false for any other.
    pub fn widens(&mut self, target: Value, source: Value, length: Term) -> OrEnd<bool> {
        let caller = &self.image.program.function(self.state.top().function).ir;
        let is_late = self
            .image
            .program
            .sources
            .description(caller.span.file)
            .module
            .as_ref()
            .is_some_and(|own| own.is_after_0_24);
        let object = source
            .origin()
            .as_object()
            .filter(|_| is_late && source.is_concrete())
            .and_then(|id| self.state.memory.get(&self.image.globals, id));
        let left = object
            .filter(|own| own.storage != Storage::Heap)
            .and_then(|own| own.size?.value()?.checked_sub(source.bits.wrapping_sub(own.base)));
        let Some(left) = left.filter(|&left| left > 0 && length.value().is_some_and(|length| left < length)) else {
            return Ok(false);
        };
        let bytes = self.aggregate_bytes(source, left)?;
        let Some(place) = self.locate_range(target, length, Intent::Write)? else { return Ok(true) };
        self.copy_from(place, (&bytes, Offsets::exactly(0)), place.most, length, place.most).map(|()| true)
    }

    /// A stack slot keeps its address from one life to the next.
    pub fn set_scope(&mut self, slot: Value, is_alive: bool) -> OrEnd<()> {
        let site = self.site();
        if let Some(id) =
            slot.origin().as_object().filter(|id| self.state.stack_objects.iter().rev().any(|own| own == id))
        {
            self.mutated = true;
            let content = self.unwritten().into();
            let object = self.state.memory.get_mut(&self.image.globals, id);
            (object.released, object.content) = ((!is_alive).then_some(site), content);
        }
        Ok(())
    }

    pub fn set_fence(&mut self, start: Value, size: Term) -> OrEnd<()> {
        self.state.world_mut().fence = (!size.is(0)).then_some((start, size));
        Ok(())
    }

    /// A write that starts in the fenced member, or just after it, must end in it.
    pub(super) fn check_fence(&mut self, guard: Term, address: Value, length: Term) -> OrEnd<()> {
        let terms = self.terms;
        let fence =
            self.state.world.fence.filter(|(start, _)| start.implied_origin(terms) == address.implied_origin(terms));
        let Some((start, size)) = fence else { return Ok(()) };
        let offset = terms.sub(address.term(terms, 64), start.term(terms, 64));
        let leaves = terms.all([guard, terms.ule(offset, size), terms.ult(terms.sub(size, offset), length)]);
        self.require(terms.not(leaves), |machine| {
            let [offset, size, written] = [offset, size, length].map(|term| term.value().unwrap_or(0));
            let mut fault = machine.fault(
                FaultKind::OutOfBounds,
                format!("write of {written} bytes at offset {offset} of a member of {size} bytes"),
            );
            fault.preferences.push(terms.equals(length, size.wrapping_sub(offset).wrapping_add(1)));
            fault
        })
    }

    /// For a library function that copies. IL that was given as IL may copy as `memmove` does.
    pub fn require_apart(&mut self, (target, written): (Value, Term), (source, read): (Value, Term)) -> OrEnd<()> {
        let (terms, program) = (self.terms, &self.image.program);
        let caller = &program.function(self.state.top().function).ir;
        if !program.sources.description(caller.span.file).has_checks {
            return Ok(());
        }
        let [to, from] = [target, source].map(|pointer| pointer.term(terms, 64));
        let [own, other] = [target, source].map(|pointer| pointer.origin().as_object());
        if own.zip(other).is_some_and(|(own, other)| own != other)
            || self.unused_input(target) != self.unused_input(source)
        {
            return Ok(());
        }
        let meets = terms.or(terms.ult(terms.sub(from, to), written), terms.ult(terms.sub(to, from), read));
        let is_apart = terms.not(terms.all([meets, terms.nonzero(written), terms.nonzero(read)]));
        if !self.checks(FaultKind::Overlap) {
            if is_apart != Term::TRUE {
                self.note(Assumption::Allowed(FaultKind::Overlap));
            }
            return Ok(());
        }
        self.require(is_apart, |machine| {
            machine.fault(FaultKind::Overlap, "the source and the target of a copy overlap")
        })
    }
}
