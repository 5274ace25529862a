//! The ends of strings and counted buffers. Such an object still grows as it is used, so its size
//! stays open, and each access is first held to the end that its type promises.

use super::component::{length_cut, pointee_mut, pointee_of, presume_short};
use super::fresh::input_content;
use super::promise::{longest_walk, note_guess};
use super::{End, Inputs};
use crate::machine::{Intent, Machine};
use crate::memory::ObjectId;
use crate::outcome::{Ending, FaultKind, OrEnd, Reason};
use crate::term::{Op, Term};

/// The most bytes of a string that one access may pass over unread.
const LONGEST_STEP: i64 = 1 << 12;

pub fn stay_before_end(
    machine: &mut Machine,
    id: ObjectId,
    guard: Term,
    offset: Term,
    length: Term,
    intent: Intent,
) -> OrEnd<()> {
    let (terms, pointee) = (machine.terms, pointee_of(machine, id));
    let is_untouched = pointee.reached.is_empty() && pointee.reached_symbolically.is_empty();
    match pointee.end {
        End::None => Ok(()),
        End::Bytes(size) => {
            let fits = terms.and(terms.ule(length, size), terms.ule(offset, terms.sub(size, length)));
            machine.require(terms.or(terms.not(guard), fits), |machine| {
                machine.overflow(id, offset, length, size, &intent.describe(length))
            })
        }
        // A `char *` that is not first read from its start is room for output, or an array.
        End::String { is_writable: true } if is_untouched && (intent == Intent::Write || !offset.is(0)) => {
            lift_end(machine, id);
            Ok(())
        }
        End::String { is_writable } => {
            note_guess(machine, id);
            stay_in_string(machine, id, guard, (offset, length), intent, is_writable)
        }
    }
}

/// Lets an input be as large as the code needs. This is harmless to repeat.
pub fn lift_end(machine: &mut Machine, id: ObjectId) {
    if machine.object(id).size.is_none() {
        pointee_mut(machine, id).end = End::None;
    }
}

fn stay_in_string(
    machine: &mut Machine,
    id: ObjectId,
    guard: Term,
    (offset, length): (Term, Term),
    intent: Intent,
    is_writable: bool,
) -> OrEnd<()> {
    let (terms, pointee) = (machine.terms, pointee_of(machine, id));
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
    let longest = (longest_walk(machine, id) as i64).max(pointee.reached.end).max(pointee.reachable.end);
    let known = machine.bounds(last);
    let reach = known.signed_max.min(longest.max(known.signed_min)).min(checked + LONGEST_STEP);
    let content =
        input_content(machine, machine.state.get::<Inputs>().input_at(id).expect("only inputs have bounds").0.name);
    let is_zero = |at: i64| {
        terms.equals(content.load(terms, at as u64, 1).map_or(Term::constant(0, 8), |byte| byte.term(terms, 8)), 0)
    };
    let is_before_last = |at: i64| terms.slt(Term::long(at as u64), last);
    let is_passed = |at: i64| terms.and(is_zero(at), is_before_last(at));
    // A count that was measured on the string itself stops at its first zero, wherever that is.
    let is_measured = || {
        let mut goes_on = Term::TRUE;
        (0..reach).all(|at| {
            let ends_here = terms.and(goes_on, is_zero(at));
            goes_on = terms.and(goes_on, terms.not(is_zero(at)));
            terms.where_holds(ends_here, is_before_last(at)) == Term::FALSE
        })
    };
    let ends_before =
        if !last.is_constant() && is_measured() { Term::FALSE } else { terms.any((checked..reach).map(is_passed)) };
    let leaves = terms.any([terms.slt(offset, Term::long(0)), terms.slt(last, offset), ends_before]);
    if machine.decide(terms.not(terms.and(guard, leaves)))? {
        let is_near = terms.or(terms.not(guard), terms.sle(last, Term::long(reach as u64)));
        let length = longest_walk(machine, id);
        if !presume_short(machine, is_near, length)? {
            machine.note(length_cut(machine, length, 1));
            return Err(Box::new(Ending::Excluded));
        }
        let (pointee, count) = (pointee_mut(machine, id), checked.max(known.signed_min));
        match guard == Term::TRUE {
            true => pointee.checked = count,
            false => pointee.checked_where = Some((guard, count)),
        }
        return Ok(());
    }
    if is_writable && intent == Intent::Write {
        return Err(machine.gap(Reason::Precondition(FaultKind::OutOfBounds, "a string with no room after it".into())));
    }
    let end = (0..=reach.max(longest)).find(|&at| content.plain_byte(terms, at) == Some(0));
    let size = end.map_or(last, |end| Term::long(end as u64 + 1));
    let mut fault = machine.overflow(id, offset, length, size, &intent.describe(length));
    // Just outside is where sanitizers look, so the string had best be as long as it can.
    let is_far = |at: i64| terms.and(is_passed(at), terms.slt(Term::long(at as u64 + 1), last));
    let is_close = terms.not(terms.any((checked..reach).map(is_far)));
    fault.preferences = vec![terms.and(is_close, terms.between(last, 8u64.wrapping_neg(), (reach + 1) as u64))];
    Err(fault.into())
}
