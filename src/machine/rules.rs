//! What the rules of any source language need of the machine: faults that may be passed over, and the bounds of members.

use super::{Access, Machine};
use crate::memory::{Member, ObjectId, Origin, Value};
use crate::outcome::{Assumption, Fault, FaultKind, OrEnd};
use crate::term::Term;

impl Machine<'_> {
    /// Whether faults of this kind are allowed, and the program goes on past them.
    pub fn passes_over(&mut self, kind: FaultKind, holds: Term) -> bool {
        let passes = kind.is_survivable() && !self.checks(kind);
        if passes && holds != Term::TRUE {
            self.note(Assumption::Allowed(kind));
        }
        passes
    }

    /// Checks a rule that is not about an access.
    pub fn check_rule(&mut self, kind: FaultKind, holds: Term, message: impl FnOnce() -> String) -> OrEnd<()> {
        if self.passes_over(kind, holds) || self.settings().checks.ignores_rules {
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

    pub(super) fn stay_in_member(&mut self, access: Access, member: Member) -> OrEnd<()> {
        let terms = self.terms;
        let Access { guard, offset, length, intent, .. } = access;
        let stays = terms.or(terms.not(guard), member.holds(terms, offset, length));
        if stays != Term::TRUE {
            (self.hooks.may_leave_member)(self, access, member, stays)?;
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
}
