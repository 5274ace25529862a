//! Addresses that the program makes from numbers, and the memory at them. What that holds at first is an input.

use std::ops::Range;

use super::rules::firmware_rules;
use crate::inputs::{self, InputId, Inputs};
use crate::machine::{Access, Intent, Machine};
use crate::memory::{GLOBALS_START, ObjectId, Provenance, Value};
use crate::outcome::{FaultKind, Gap, OrEnd, Reason};
use crate::program::Operation;
use crate::term::{Op, Term};

/// Memory that no range states is made a page at a time. A smaller constant is an offset, and no device's base.
const PAGE: u64 = 4096;
const MOST_ADDENDS: usize = 32;
const NAME: &str = "memory at ";

pub struct FixedAddress {
    pub bits: Term,
    /// Whether a constant in it is large enough to be an address.
    pub has_base: bool,
}

/// `None` if the address comes from an object, or from a pointer input that may get one.
pub fn fixed_address(machine: &mut Machine, address: Value) -> OrEnd<Option<FixedAddress>> {
    let terms = machine.terms;
    if !matches!(machine.chosen_origin(address)?.provenance(terms), Provenance::None | Provenance::Input(_)) {
        return Ok(None);
    }
    let bits = terms.zext(address.term(terms, terms.target().pointer_bits()), 64);
    let (mut pending, mut roots, mut has_base) = (vec![address.term(terms, 64)], Vec::new(), false);
    for _ in 0..MOST_ADDENDS {
        let Some(addend) = pending.pop() else { break };
        let is_offset = |constant: u64| constant < PAGE || constant as u32 > PAGE.wrapping_neg() as u32;
        match terms.view(terms.as_pointer(addend)) {
            None => has_base |= !is_offset(addend.raw()),
            _ if inputs::may_be_pointer(machine, addend) => roots.push(terms.zext(addend, 64)),
            Some((Op::Add | Op::Or, [first, second, _]) | (Op::Ite, [_, first, second])) => {
                pending.extend([first, second])
            }
            Some((Op::Sub | Op::And, [first, ..])) => pending.push(first),
            _ => {}
        }
    }
    for root in roots {
        let is_number = has_base && inputs::promise_for(machine, root).is_none();
        // The path may have compared the pointer with a device's address.
        if inputs::object_of_input(machine, root.into()).is_some()
            || !is_number && machine.bounds(root).value().is_none()
        {
            return Ok(None);
        }
    }
    Ok(Some(FixedAddress { bits, has_base }))
}

fn holds(machine: &Machine, range: &Range<u64>, bits: Term, length: u64) -> Term {
    let last = range.end.checked_sub(length).filter(|&last| last >= range.start);
    last.map_or(Term::FALSE, |last| machine.terms.between(bits, range.start, last))
}

/// Where the user has stated all the memory that there is, an access must lie in it.
pub fn require_stated(machine: &mut Machine, bits: Term, length: u64, intent: Intent) -> OrEnd<()> {
    let Some(rules) = firmware_rules(machine).filter(|rules| rules.is_exhaustive) else { return Ok(()) };
    let is_stated = machine.terms.any(rules.ranges.iter().map(|range| holds(machine, range, bits, length)));
    machine.require(is_stated, |machine| {
        let action = intent.describe(Term::long(length));
        machine.fault(FaultKind::OutOfBounds, format!("{action} at {:#x}, where no memory is stated to be", bits.raw()))
    })
}

/// For a fixed address on a machine that has devices, the object that holds it, if any does.
pub fn resolve_fixed(machine: &mut Machine, address: Value) -> OrEnd<Option<Option<ObjectId>>> {
    let Some(rules) = firmware_rules(machine).filter(|rules| rules.has_devices) else { return Ok(None) };
    let (terms, Some(FixedAddress { bits, .. })) = (machine.terms, fixed_address(machine, address)?) else {
        return Ok(None);
    };
    // The checks before an access look for its object too, and a register has none.
    let is_check = machine
        .state
        .frames
        .last()
        .is_some_and(|top| matches!(machine.image.detail(top.site()).operation, Operation::Check(..)));
    if is_check || machine.decide(terms.ult(bits, Term::long(PAGE)))? {
        return Ok(Some(None));
    }
    for range in &rules.ranges {
        if machine.decide(holds(machine, range, bits, 1))? {
            return memory_at(machine, range.start).map(|id| Some(Some(id)));
        }
    }
    if rules.is_exhaustive || machine.decide(terms.ult(bits, Term::long(GLOBALS_START)))? {
        return Ok(Some(None));
    }
    let page = machine.concretize(terms.and(bits, Term::long(!(PAGE - 1))))?;
    machine.log.gaps.insert(Gap { site: machine.site(), reason: Reason::UnstatedMemory(page) });
    memory_at(machine, page).map(|id| Some(Some(id)))
}

/// Making it is harmless to repeat, so decisions may follow.
fn memory_at(machine: &mut Machine, start: u64) -> OrEnd<ObjectId> {
    if inputs::has_any_size(machine) {
        return Err(machine.gap(Reason::Unmodelled("memory at a fixed address, in a proof,".into())));
    }
    let id = InputId::Unique(format!("{NAME}{start:#x}").into());
    let made = machine.state.get::<Inputs>().list.iter().find(|input| input.id == id).and_then(|input| input.pointee());
    match made {
        Some(pointee) => Ok(pointee.object),
        None => inputs::object_at(machine, id, start),
    }
}

/// An access that starts in a range must end in it.
pub fn stay_in_range(machine: &mut Machine, access: Access) -> OrEnd<()> {
    let (terms, Some(rules)) = (machine.terms, firmware_rules(machine)) else { return Ok(()) };
    let input = machine.state.get::<Inputs>().input_at(access.object);
    let start = input.filter(|(input, _)| matches!(&input.id, InputId::Unique(name) if name.starts_with(NAME)));
    let Some(range) = start.and_then(|(_, pointee)| rules.ranges.iter().find(|range| range.start == pointee.base))
    else {
        return Ok(());
    };
    let Access { guard, offset, length, intent, .. } = access;
    let size = Term::long(range.end - range.start);
    let fits = terms.and(terms.ule(length, size), terms.ule(offset, terms.sub(size, length)));
    if machine.decide(terms.or(terms.not(guard), fits))? {
        return Ok(());
    }
    if !rules.is_exhaustive || rules.ranges.iter().any(|next| next.start == range.end) {
        return Err(machine.gap(Reason::UnstatedMemory(range.end)));
    }
    let message = format!("{} that runs past the end of memory at {:#x}", intent.describe(length), range.end);
    Err(machine.fault(FaultKind::OutOfBounds, message).into())
}
