//! C's rules on pointers that are not accesses: alignment, arithmetic, null, and the types of callees.
//!
//! Each has a plain form for the fast loop, which says true only where the general form would find nothing.

use super::copies::require_apart;
use crate::inputs::{self, Inputs};
use crate::ir::Rule;
use crate::machine::{Image, Machine};
use crate::memory::{Memory, ObjectId, Provenance, Storage, Value};
use crate::outcome::{Assumption, Fault, FaultKind, OrEnd};
use crate::program::Operation;
use crate::term::{Term, mask};

/// Every object starts at a multiple of this, whatever alignment it would have natively.
pub const BASE_ALIGNMENT: u64 = 16;
/// The access that an address is made for comes within so many instructions.
const ACCESS_DISTANCE: usize = 8;

#[inline(always)]
pub fn is_plainly_aligned(image: &Image, memory: &Memory, pointer: Value, alignment: u64) -> bool {
    let object = pointer.known_object().and_then(|id| memory.get(&image.globals, id));
    alignment <= BASE_ALIGNMENT
        && object.is_some_and(|object| (pointer.bits | u64::from(object.alignment)) & (alignment - 1) == 0)
}

#[inline(always)]
pub fn plainly_advances(rule: Rule, pointer: Value, count: Value, stride: u32) -> bool {
    let distance = (count.bits as i64).checked_mul(stride.into()).filter(|&distance| rule.allows_distance(distance));
    let moved = distance.and_then(|distance| (pointer.bits as i64).checked_add(distance));
    pointer.known_object().is_some() && count.is_known() && moved.is_some_and(|moved| moved > 0)
}

pub fn plainly_holds(image: &Image, memory: &Memory, rule: Rule, [first, second]: [Value; 2], constant: u32) -> bool {
    match rule {
        Rule::Defined => first.is_defined(),
        Rule::Fence => !image.settings.watches,
        Rule::Alignment | Rule::PromisedAlignment => is_plainly_aligned(image, memory, first, second.bits),
        Rule::Advance | Rule::AdvanceUp | Rule::AdvanceDown => {
            let fits_word = || i32::try_from((second.bits as i64).saturating_mul(constant.into())).is_ok();
            plainly_advances(rule, first, second, constant) && (!image.program.target.is_32_bit() || fits_word())
        }
        Rule::HasMembers | Rule::NonNullArgument | Rule::NonNullResult => first.known_object().is_some(),
        Rule::SameObject => first.origin() == second.origin(),
        Rule::Apart => {
            let distance = first.bits.abs_diff(second.bits);
            first.is_known() && second.is_known() && (distance == 0 || distance >= constant.into())
        }
        Rule::Prototype => first.known_object().is_some_and(|id| has_prototype(image, id, second.bits)),
        _ => false,
    }
}

/// A function whose type is not known has any.
fn has_prototype(image: &Image, callee: ObjectId, prototype: u64) -> bool {
    let known = image.function_at(callee).and_then(|function| image.program.function(function).prototype);
    known.is_none_or(|known| known == prototype)
}

pub fn check(machine: &mut Machine, rule: Rule, [first, second]: [Value; 2], constant: u32) -> OrEnd<()> {
    let terms = machine.terms;
    // Using an undefined pointer is a fault of its own.
    if !machine.decide(terms.equals(terms.or(first.undefined(terms, 64), second.undefined(terms, 64)), 0))? {
        return Ok(());
    }
    match rule {
        Rule::Alignment | Rule::PromisedAlignment => check_alignment(machine, rule, first, second.bits),
        Rule::Advance | Rule::AdvanceUp | Rule::AdvanceDown => check_advance(machine, rule, first, second, constant),
        Rule::HasMembers => {
            let is_null = inputs::null_condition(machine, first, Term::TRUE)?;
            let message = "the address of a member is taken through a null pointer";
            machine.check_rule(FaultKind::NullDereference, terms.not(is_null), || message.into())
        }
        // The library knows better: it may take null with no bytes, and otherwise says what it reads or writes.
        Rule::NonNullArgument if is_in_library(machine, second) => Ok(()),
        Rule::NonNullArgument | Rule::NonNullResult => {
            let is_null = inputs::null_condition(machine, first, Term::TRUE)?;
            let what = if rule == Rule::NonNullResult { "returned as a result" } else { "passed for a parameter" };
            let message = || format!("null is {what} that is declared never to be null");
            machine.check_rule(FaultKind::BadArgument, terms.not(is_null), message)
        }
        Rule::SameObject => check_same_object(machine, [first, second]),
        Rule::Apart if machine.decide(terms.eq(first.term(terms, 64), second.term(terms, 64)))? => Ok(()),
        Rule::Apart => {
            require_apart(machine, (first, Term::long(constant.into())), (second, Term::long(constant.into())))
        }
        Rule::Prototype => {
            let callee = chosen_object(machine, first)?;
            let fits = callee.is_none_or(|id| has_prototype(machine.image, id, second.bits));
            let name = callee.and_then(|id| machine.image.program.symbol(id)).map_or("", |symbol| &symbol.name);
            let message = || format!("`{name}` is called through a pointer to a function of another type");
            machine.check_rule(FaultKind::BadCall, Term::boolean(fits), message)
        }
        Rule::NoReturn => match chosen_object(machine, first)?.and_then(|id| machine.image.function_at(id)) {
            Some(_) => Err(machine
                .fault(FaultKind::Unreachable, "a function that is declared never to return has returned")
                .into()),
            // What stands in for a function with no body may return where the real one would not.
            None => Ok(()),
        },
        _ => unreachable!("{rule:?} is not about pointers"),
    }
}

fn is_in_library(machine: &Machine, callee: Value) -> bool {
    let symbol = callee.origin().as_object().and_then(|id| machine.image.program.symbol(id));
    symbol.is_some_and(|symbol| symbol.is_in_library)
}

/// The object that a pointer came from, on a path for each. This makes no object for an input.
fn chosen_object(machine: &mut Machine, pointer: Value) -> OrEnd<Option<ObjectId>> {
    match pointer.origin().provenance(machine.terms) {
        Provenance::Choice(_) => Ok(machine.chosen_origin(pointer)?.as_object()),
        _ => Ok(pointer.origin().as_object()),
    }
}

fn check_alignment(machine: &mut Machine, rule: Rule, pointer: Value, alignment: u64) -> OrEnd<()> {
    let terms = machine.terms;
    if !machine.checks(FaultKind::Misaligned) {
        machine.note(Assumption::Allowed(FaultKind::Misaligned));
        return Ok(());
    }
    // Without a live object, the access has a worse fault.
    let Some((_, id)) = machine.live_target(pointer)? else { return Ok(()) };
    let remainder = inputs::misalignment(machine, id, pointer.term(terms, 64), alignment)?;
    if rule == Rule::PromisedAlignment && machine.state.get::<Inputs>().input_at(id).is_some() {
        let assumption = Assumption::Environment("an input has the alignment that `__builtin_assume_aligned` states");
        machine.presume(terms.equals(remainder, 0), assumption)?;
    }
    let message = || {
        let past = remainder.value().map(|past| format!(", and is {past} past a multiple of that")).unwrap_or_default();
        format!("the address must be aligned to {alignment} bytes{past}")
    };
    machine.check_rule(FaultKind::Misaligned, terms.equals(remainder, 0), message)
}

fn check_advance(machine: &mut Machine, rule: Rule, pointer: Value, count: Value, stride: u32) -> OrEnd<()> {
    let terms = machine.terms;
    if machine.settings().checks.ignores_rules {
        return Ok(());
    }
    let count = count.term(terms, 64);
    let is_null = inputs::null_condition(machine, pointer, terms.nonzero(count))?;
    machine.require(terms.not(is_null), |machine| {
        blame_access(machine, machine.fault(FaultKind::NullDereference, "a null pointer is moved by an offset"))
    })?;
    // Where the address depends on inputs, only a distance that wraps from anywhere counts.
    let highest = machine.space().stack.end;
    let address = Some(pointer.bits).filter(|&bits| pointer.is_known() && bits > 0).unwrap_or(highest);
    let stride = i64::from(stride.max(1));
    let least = if rule == Rule::AdvanceUp { 0 } else { -((address.min(highest) as i64 - 1) / stride) };
    let most = if rule == Rule::AdvanceDown { 0 } else { mask(machine.target().pointer_bits() - 1) as i64 / stride };
    let known = terms.bounds(count);
    if least <= known.signed_min && known.signed_max <= most {
        return Ok(());
    }
    // The caller answers for an input that is as large as the code needs.
    let target = chosen_object(machine, pointer)?.or_else(|| inputs::object_of_input(machine, pointer));
    let is_live = |id| machine.state.memory.get(&machine.image.globals, id).is_some();
    let Some(id) = target.filter(|&id| is_live(id) && inputs::end_of(machine, id).is_some()) else { return Ok(()) };
    machine.require(terms.between(count, least as u64, most as u64), |machine| {
        let shown = count.value().unwrap_or(0) & mask(machine.target().pointer_bits());
        let message = format!("a pointer wraps around when it is moved by {shown:#x} elements");
        blame_access(machine, machine.fault(FaultKind::OutOfBounds, message).about(id))
    })
}

/// Moves a fault in an address to the access that it is for, so that one bad index is one finding.
fn blame_access(machine: &Machine, mut fault: Fault) -> Fault {
    let code = machine.image.code(fault.site.function);
    let following = (fault.site.pc as usize + 1..code.details.len()).take(ACCESS_DISTANCE);
    let mut operations = following.map(|pc| (pc, code.details[pc].operation));
    let next = operations.find(|(_, operation)| !matches!(operation, Operation::Compute(..) | Operation::Check(..)));
    if let Some((pc, Operation::Load { .. } | Operation::Store { .. })) = next {
        fault.site.pc = pc as u32;
    }
    fault
}

fn check_same_object(machine: &mut Machine, pointers: [Value; 2]) -> OrEnd<()> {
    let (Some(first), Some(second)) = (chosen_object(machine, pointers[0])?, chosen_object(machine, pointers[1])?)
    else {
        return Ok(());
    };
    // Two inputs may be the ends of one buffer, though each has an object of its own here.
    let is_input = |id| {
        machine.state.memory.get(&machine.image.globals, id).is_some_and(|object| object.storage == Storage::Input)
    };
    let is_missing =
        |id| machine.image.program.symbol(id).is_some_and(|symbol| symbol.span(&machine.image.program).is_none());
    let holds = first == second || is_input(first) && is_input(second) || is_missing(first) || is_missing(second);
    let message = "pointers into two different objects are subtracted";
    machine.check_rule(FaultKind::OutOfBounds, Term::boolean(holds), || message.into())
}
