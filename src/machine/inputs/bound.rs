//! The ends of strings and counted buffers. Such an object still grows as it is used, so its size
//! stays open, and each access is first held to the end that its type promises.

use super::Bound;
use crate::machine::{Assumption, Ending, FaultKind, Intent, Machine, OrEnd, Reason};
use crate::memory::ObjectId;
use crate::term::{Op, Term};

/// The most bytes of a string that one access may pass over unread.
const LONGEST_STEP: i64 = 1 << 12;

impl Machine<'_> {
    pub(super) fn stay_in_bound(
        &mut self,
        id: ObjectId,
        guard: Term,
        offset: Term,
        length: Term,
        intent: Intent,
    ) -> OrEnd<()> {
        let (terms, pointee) = (self.terms, self.pointee(id));
        let is_untouched = pointee.reached.is_empty() && pointee.reached_symbolically.is_empty();
        match pointee.bound {
            Bound::None => Ok(()),
            Bound::Bytes(size) => {
                let fits = terms.and(terms.ule(length, size), terms.ule(offset, terms.sub(size, length)));
                self.require(terms.or(terms.not(guard), fits), |machine| {
                    machine.overflow(id, offset, length, size, &intent.describe(length))
                })
            }
            // A `char *` that is not first read from its start is room for output, or an array.
            Bound::String { is_writable: true } if is_untouched && (intent == Intent::Write || !offset.is(0)) => {
                self.lift_bound(id);
                Ok(())
            }
            Bound::String { is_writable } => {
                self.note_guess(id);
                self.stay_in_string(id, guard, (offset, length), intent, is_writable)
            }
        }
    }

    /// Lets an input be as large as the code needs. This is harmless to repeat.
    pub fn lift_bound(&mut self, id: ObjectId) {
        if self.object(id).size.is_none() {
            self.pointee_mut(id).bound = Bound::None;
        }
    }

    fn stay_in_string(
        &mut self,
        id: ObjectId,
        guard: Term,
        (offset, length): (Term, Term),
        intent: Intent,
        is_writable: bool,
    ) -> OrEnd<()> {
        let (terms, pointee) = (self.terms, self.pointee(id));
        let last = terms.add(offset, terms.sub(length, Term::long(1)));
        let implies = |earlier: Term| {
            guard == earlier || terms.under(Op::And, guard).is_some_and(|both| both[..2].contains(&earlier))
        };
        let checked = pointee
            .checked_where
            .filter(|&(earlier, _)| implies(earlier))
            .map_or(0, |(_, count)| count)
            .max(pointee.checked);
        if offset.is_constant() && last.value().is_some_and(|last| offset.raw() <= last && last <= checked as u64) {
            return Ok(());
        }
        let longest = (self.longest_walk(id) as i64).max(pointee.reached.end).max(pointee.reachable.end);
        let known = self.bounds(last);
        let reach = known.signed_max.min(longest.max(known.signed_min)).min(checked + LONGEST_STEP);
        let content = self.input_content(self.state.world.input_at(id).expect("only inputs have bounds").0.name);
        let is_passed = |at: i64| {
            let byte = content.load(terms, at as u64, 1).map_or(Term::constant(0, 8), |byte| byte.term(terms, 8));
            terms.and(terms.equals(byte, 0), terms.slt(Term::long(at as u64), last))
        };
        let ends_before = terms.any((checked..reach).map(is_passed));
        let leaves = terms.any([terms.slt(offset, Term::long(0)), terms.slt(last, offset), ends_before]);
        if self.decide(terms.not(terms.and(guard, leaves)))? {
            let is_near = terms.or(terms.not(guard), terms.sle(last, Term::long(reach as u64)));
            let assumption = Assumption::Length(self.settings().inputs.max_length);
            if !self.presume(is_near, assumption.clone())? {
                self.note(assumption);
                return Err(Box::new(Ending::Excluded));
            }
            let (pointee, count) = (self.pointee_mut(id), checked.max(known.signed_min));
            match guard == Term::TRUE {
                true => pointee.checked = count,
                false => pointee.checked_where = Some((guard, count)),
            }
            return Ok(());
        }
        if is_writable && intent == Intent::Write {
            return Err(self.gap(Reason::Precondition(FaultKind::OutOfBounds, "a string with no room after it".into())));
        }
        let end = (0..=reach).find(|&at| content.plain_byte(terms, at) == Some(0));
        let size = end.map_or(last, |end| Term::long(end as u64 + 1));
        let mut fault = self.overflow(id, offset, length, size, &intent.describe(length));
        // Just outside is where sanitizers look, so the string had best be as long as it can.
        let is_far = |at: i64| terms.and(is_passed(at), terms.slt(Term::long(at as u64 + 1), last));
        let is_close = terms.not(terms.any((checked..reach).map(is_far)));
        fault.preferences = vec![terms.and(is_close, terms.between(last, 8u64.wrapping_neg(), reach as u64 + 1))];
        Err(fault.into())
    }
}
