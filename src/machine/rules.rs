//! What the rules of a source language need of the machine: the bounds of members, and copies that must not
//! overlap or may run over.

use super::{Assumption, Bound, Fault, FaultKind, Intent, Machine, OrEnd};
use crate::memory::{Member, ObjectId, Offsets, Origin, Storage, Value};
use crate::term::Term;

/// A longer array in an input is not taken for a string.
const LONGEST_TERMINATED: u64 = 4096;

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

    /// Whether the innermost of the program's own functions is C that has kept its rules.
    pub fn is_in_c(&self) -> bool {
        let program = &self.image.program;
        program.sources.description(program.function(self.site().function).ir.span.file).has_checks
    }

    /// Whether faults of this kind are allowed, and the program goes on past them.
    pub fn passes_over(&mut self, kind: FaultKind, holds: Term) -> bool {
        let passes = kind.is_survivable() && !self.checks(kind);
        if passes && holds != Term::TRUE {
            self.note(Assumption::Allowed(kind));
        }
        passes
    }

    /// Checks a rule that is not about an access. SV-COMP's properties have no such rules.
    pub fn check_rule(&mut self, kind: FaultKind, holds: Term, message: impl FnOnce() -> String) -> OrEnd<()> {
        if self.passes_over(kind, holds) || self.settings().checks.has_property {
            return Ok(());
        }
        self.require(holds, |machine| machine.fault(kind, message()))
    }

    /// The pointer as a defined value, and the live object that it points into, if it is both.
    pub fn live_target(&mut self, pointer: Value) -> OrEnd<Option<(Value, ObjectId)>> {
        let terms = self.terms;
        if !self.decide(terms.equals(pointer.undefined(terms, 64), 0))? {
            return Ok(None);
        }
        let bits = pointer.term(terms, 64);
        let Some(id) = self.resolve(pointer, bits)?.filter(|&id| self.death(id, bits).is_none()) else {
            return Ok(None);
        };
        let origin =
            Some(pointer.implied_origin(terms)).filter(|origin| origin.is_input()).unwrap_or(Origin::object(id));
        let member = pointer.member(terms).unwrap_or(Member::NONE);
        Ok(Some((Value::from(bits).with_origin(origin).with_member(terms, member), id)))
    }

    pub(super) fn stay_in_member(
        &mut self,
        id: ObjectId,
        member: Member,
        guard: Term,
        (offset, length): (Term, Term),
        intent: Intent,
    ) -> OrEnd<()> {
        let terms = self.terms;
        let stays = terms.or(terms.not(guard), member.holds(terms, offset, length));
        if stays != Term::TRUE
            && let Some(is_terminated) = self.caller_terminates(id, member).filter(|_| length.is(1))
        {
            let assumption = Assumption::Environment("an array in an input that is read as a string has a terminator");
            if !self.presume(terms.or(stays, is_terminated), assumption.clone())? && self.given.is_none() {
                self.note(assumption);
                return Err(Box::new(super::Ending::Excluded));
            }
        }
        self.require(stays, |machine| {
            let (distance, size) = (member.distance_to(terms, offset), member.size(terms));
            let [shown_distance, shown_size] = [distance, size].map(|term| term.value().unwrap_or(0) as i64);
            let message =
                format!("{} at offset {shown_distance} of a member of {shown_size} bytes", intent.describe(length));
            // Just outside is easiest to follow.
            let preferences = vec![terms.equals(terms.sub(terms.add(distance, length), size), 1)];
            Fault { preferences, ..machine.fault(FaultKind::OutOfBounds, message) }
        })
    }

    /// Where the caller has put a zero in a member of a struct that it passes.
    fn caller_terminates(&self, id: ObjectId, member: Member) -> Option<Term> {
        let terms = self.terms;
        let (input, pointee) = self.state.world.input_at(id)?;
        let size = member.size(terms).value().filter(|&size| size <= LONGEST_TERMINATED)?;
        let is_struct = !matches!(pointee.bound, Bound::String { .. }) && !self.holds_outside_bytes(input);
        let content = is_struct.then(|| self.input_content(input.name))?;
        let start = member.start(terms).value()?;
        let bytes = (0..size).filter_map(|at| content.load(terms, start.wrapping_add(at), 1).ok());
        Some(terms.any(bytes.map(|byte| terms.equals(byte.term(terms, 8), 0))))
    }

    /// For a library function that copies. IL that was given as IL may copy as `memmove` does.
    pub fn require_apart(&mut self, (target, written): (Value, Term), (source, read): (Value, Term)) -> OrEnd<()> {
        let terms = self.terms;
        if !self.is_in_c() {
            return Ok(());
        }
        let [to, from] = [target, source].map(|pointer| pointer.term(terms, 64));
        let [own, other] =
            [target, source].map(|pointer| pointer.origin().as_object().or_else(|| self.object_of_input(pointer)));
        if own.zip(other).is_some_and(|(own, other)| own != other)
            || self.unused_input(target) != self.unused_input(source)
        {
            return Ok(());
        }
        let meets = terms.or(terms.ult(terms.sub(from, to), written), terms.ult(terms.sub(to, from), read));
        let is_apart = terms.not(terms.all([meets, terms.nonzero(written), terms.nonzero(read)]));
        if self.passes_over(FaultKind::Overlap, is_apart) {
            return Ok(());
        }
        self.require(is_apart, |machine| {
            machine.fault(FaultKind::Overlap, "the source and the target of a copy overlap")
        })
    }
}
