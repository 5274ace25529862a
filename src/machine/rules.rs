//! What the rules of a source language need of memory: scopes, fences round members, and copies
//! that must not overlap.

use super::{FaultKind, Machine, OrEnd};
use crate::memory::{Background, Value};
use crate::term::Term;

impl Machine<'_> {
    /// A stack slot keeps its address from one life to the next.
    pub fn set_scope(&mut self, slot: Value, is_alive: bool) -> OrEnd<()> {
        let site = self.site();
        if let Some(id) =
            slot.origin.as_object().filter(|id| self.state.stack_objects.iter().rev().any(|own| own == id))
        {
            self.mutated = true;
            let object = self.state.memory.get_mut(&self.image.globals, id);
            (object.released, object.content) = ((!is_alive).then_some(site), Background::Undefined.into());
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
        if !program.sources.description(caller.span.file).has_checks || !self.checks(FaultKind::Overlap) {
            return Ok(());
        }
        let [to, from] = [target, source].map(|pointer| pointer.term(terms, 64));
        let [own, other] = [target, source].map(|pointer| pointer.origin.as_object());
        if own.zip(other).is_some_and(|(own, other)| own != other)
            || self.unused_input(target) != self.unused_input(source)
        {
            return Ok(());
        }
        let meets = terms.or(terms.ult(terms.sub(from, to), written), terms.ult(terms.sub(to, from), read));
        self.require(terms.not(terms.all([meets, terms.nonzero(written), terms.nonzero(read)])), |machine| {
            machine.fault(FaultKind::Overlap, "the source and the target of a copy overlap")
        })
    }
}
