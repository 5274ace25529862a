//! An object of undeclared size grows to cover each access. That is harmless to repeat, so decisions may follow.

use super::any_size::access_any_size;
use super::component::{length_cut, pointee_mut, pointee_of};
use super::ends::stay_before_end;
use super::evidence::note_evidence;
use super::rules::{has_any_size, rules_of};
use super::surroundings::note_footprint;
use super::types::{Bytes, byte_parameter};
use super::utf8::settle_text_length;
use super::values::describe_elements;
use super::walk::{begin_scan, note_growth};
use super::{Inputs, Pointee};
use crate::effort::{Work, cost};
use crate::machine::{Access, Intent, Machine, Place, REACH};
use crate::memory::Offsets;
use crate::outcome::{Assumption, Bound, Ending, FaultKind, Limit, OrEnd, Reason};
use crate::term::Term;

const WIDEST_INDEX: u64 = 4096;
const INDEX_WINDOW: u64 = 256;

/// Lets an object of undeclared size cover an access.
pub fn grow_input(machine: &mut Machine, access: Access) -> OrEnd<Option<Place>> {
    let Access { object: id, guard, offset, length, intent } = access;
    let terms = machine.terms;
    terms.spend(2 * cost::GENERAL_STEP + 4 * cost::ITEM * machine.state.get::<Inputs>().list.len() as Work);
    let reached = pointee_of(machine, id).reached.clone();
    if intent == Intent::Write
        && machine.checks(FaultKind::ReadOnlyWrite)
        && byte_parameter(machine, id) == Some(Bytes::Constant)
    {
        let message = format!("{} in bytes that the caller passes as `const`", intent.describe(length));
        machine.require(terms.not(guard), |machine| machine.fault(FaultKind::ReadOnlyWrite, message).about(id))?;
    }
    if has_any_size(machine) {
        return access_any_size(machine, access);
    }
    settle_text_length(machine, id, offset, length)?;
    stay_before_end(machine, id, guard, offset, length, intent)?;
    note_evidence(machine, access);
    let most = bound_length(machine, guard, length)?;
    let Some(offsets) = bound_offset(machine, guard, offset)? else {
        return Ok(None);
    };
    describe_elements(machine, id, offsets.first as i64..offsets.last() as i64 + most as i64, intent)?;
    note_footprint(machine, id, offsets.first as i64..offsets.last() as i64 + most as i64, length, intent);
    let access = (offsets.concrete().map(|start| start as i64), length.value().filter(|_| guard == Term::TRUE));
    if let ((Some(start), Some(1)), Intent::Read) = (access, intent) {
        begin_scan(machine, id, start);
    }
    match access {
        (Some(start), Some(length)) if reached.start <= start && start + length as i64 <= reached.end => {}
        (Some(start), Some(length)) => {
            note_growth(machine, id, start, length, intent)?;
            pointee_mut(machine, id).reached = reached.start.min(start)..reached.end.max(start + length as i64);
        }
        _ => {
            let access = (offset, terms.ite(guard, length, Term::long(0)));
            let Pointee { reached_symbolically: accesses, reachable, .. } = pointee_mut(machine, id);
            *reachable =
                reachable.start.min(offsets.first as i64)..reachable.end.max(offsets.last() as i64 + most as i64);
            if !accesses.iter().rev().take(64).any(|&known| known == access) {
                accesses.push(access);
            }
        }
    }
    Ok(Some(Place { object: id, offsets, most }))
}

fn bound_length(machine: &mut Machine, guard: Term, length: Term) -> OrEnd<u64> {
    let terms = machine.terms;
    let known = machine.bounds(length);
    if known.min > REACH as u64 {
        return Err(out_of_reach(machine));
    }
    let most = known.max.min(known.min.max(WIDEST_INDEX).max(rules_of(machine).max_length));
    let short = terms.or(terms.not(guard), terms.ule(length, Term::long(most)));
    if !machine.presume(short, length_cut(machine, most, 1))? {
        machine.note(length_cut(machine, most, 1));
        return Err(Box::new(Ending::Excluded));
    }
    Ok(most)
}

fn bound_offset(machine: &mut Machine, guard: Term, offset: Term) -> OrEnd<Option<Offsets>> {
    let terms = machine.terms;
    let known = machine.bounds(offset);
    let stride = terms.split_factor(terms.split_constant(offset).0).1.clamp(1, WIDEST_INDEX);
    let (mut low, mut high) = (known.signed_min, known.signed_max);
    if high.abs_diff(low) / stride >= WIDEST_INDEX {
        low = low.max(0);
        high = low.saturating_add((INDEX_WINDOW * stride) as i64 - 1);
        let inside = terms.or(terms.not(guard), terms.between(offset, low as u64, high as u64));
        if !machine.presume(inside, Assumption::IndexWindow(INDEX_WINDOW))? {
            return Err(machine.gap(Reason::InputPointer));
        }
    }
    match -REACH <= low && high <= REACH {
        true => Ok(machine.offsets(offset, low, high)),
        false => Err(out_of_reach(machine)),
    }
}

/// Ends a path that needs more of an input than a witness can hold.
fn out_of_reach(machine: &mut Machine) -> Box<Ending> {
    if machine.given().is_some() || !rules_of(machine).may_raise(Bound::Length) {
        return machine.gap(Reason::Limit(Limit::InputReach));
    }
    machine.note(length_cut(machine, REACH as u64, 1));
    Box::new(Ending::Excluded)
}
