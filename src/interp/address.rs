//! Instructions that look at the bits of an address, which are known only as far as its alignment goes.

use crate::inputs;
use crate::ir::{Class, Comparison, Opcode};
use crate::machine::Machine;
use crate::memory::{GLOBALS_START, Origin, SHIFT_BITS, Value};
use crate::outcome::{Assumption, OrEnd};
use crate::term::{Op, Term, Terms, mask};

const VARYING: u64 = mask(SHIFT_BITS);
/// Up to so many places for a rounded pointer each get a path, on which the pointer stays concrete.
const MOST_PLACES: u64 = 256;
const CHOSEN: Assumption =
    Assumption::Environment("an address that is shifted, multiplied or cut short has the bits that qsym gave it");
const ORDERED: Assumption = Assumption::Environment("separate objects lie in the order that qsym gave them");

/// Whether the two point into different objects.
#[inline(always)]
pub fn are_apart(first: Value, second: Value) -> bool {
    first.origin() != second.origin() && first.origin().as_object().and(second.origin().as_object()).is_some()
}

/// Whether [`look`] may have anything to do.
#[inline]
pub fn may_look(terms: &Terms, opcode: Opcode, first: Value, second: Value) -> bool {
    use Opcode::*;
    match opcode {
        And | Or | Rem | URem if is_negation(terms, first) => true,
        And | Or | Rem | URem => [first, second].iter().any(|own| own.implied_origin(terms) != Origin::NONE),
        Compare(Comparison::Lt | Comparison::Le | Comparison::ULt | Comparison::ULe, Class::Long) => {
            are_apart(first, second)
        }
        Mul | Div | UDiv | Shl | Shr | Sar | Xor => {
            first.origin().as_object().or(second.origin().as_object()).is_some()
        }
        _ => false,
    }
}

fn is_negation(terms: &Terms, value: Value) -> bool {
    value.is_symbolic()
        && terms
            .under(Op::Sub, Term::from_handle(value.bits))
            .is_some_and(|[zero, ..]| zero == Term::constant(0, terms.target().pointer_bits()))
}

/// Whether a pointer may have been cleared, as one side of `(a & mask) | (b & !mask)` is.
fn is_masked(terms: &Terms, value: Value) -> bool {
    let bits = value.term(terms, 64);
    bits.is(0) || value.is_symbolic() && matches!(terms.node(bits).op, Op::And | Op::Ite)
}

/// The pointer that a value is the negation of, as in `-address & 7`.
fn negated_pointer(machine: &Machine, value: Value) -> Option<Value> {
    let terms = machine.terms;
    let address = terms.zext(terms.neg(value.term(terms, machine.target().pointer_bits())), 64);
    if value.origin() != Origin::WILD {
        return is_negation(terms, value).then(|| address.into());
    }
    // A symbolic offset leaves the base as the constant part of the sum.
    let near = address.value().unwrap_or_else(|| terms.split_constant(address).1);
    if !(GLOBALS_START..machine.space().stack.end).contains(&near) {
        return None;
    }
    let globals = (0..).map(crate::memory::ObjectId).zip(machine.image.globals.iter());
    let (id, _) = machine.state.memory.touched().into_iter().chain(globals).find(|(_, object)| {
        let size = object.size.map_or(VARYING, |size| terms.bounds(size).max);
        near.wrapping_sub(object.base) <= size && object.released.is_none()
    })?;
    Some(Value::from(address).with_origin(Origin::object(id)))
}

/// The result, if it is not the one that the bits of the operands give.
pub fn look(machine: &mut Machine, opcode: Opcode, class: Class, first: Value, second: Value) -> OrEnd<Option<Value>> {
    let terms = machine.terms;
    if class.is_float() || !may_look(terms, opcode, first, second) || !first.is_defined() || !second.is_defined() {
        return Ok(None);
    }
    if let Opcode::Compare(..) = opcode {
        machine.note(ORDERED);
        return Ok(None);
    }
    let commutes = matches!(opcode, Opcode::And | Opcode::Or | Opcode::Mul | Opcode::Xor);
    let (value, other) = if first.is_plain() && commutes { (second, first) } else { (first, second) };
    let negated = negated_pointer(machine, value);
    let Some(id) = inputs::pointed_object(machine, negated.unwrap_or(value))? else {
        // A symbolic one may be the `a | b` below, which has its shifts.
        if other.origin().as_object().is_some() || value.origin() == Origin::WILD && value.is_concrete() {
            machine.note(CHOSEN);
        }
        return Ok(None);
    };
    let bits = terms.zext(value.term(terms, machine.target().pointer_bits()), 64);
    let operand = other.term(terms, class.bits());
    // `(a | b) & 7` asks whether both are aligned.
    if opcode == Opcode::Or
        && negated.is_none()
        && !is_masked(terms, value)
        && !is_masked(terms, other)
        && let Some(other_id) = inputs::pointed_object(machine, other)?
    {
        let shifts = [inputs::shift_of(machine, id, VARYING)?, inputs::shift_of(machine, other_id, VARYING)?];
        let both = terms.or(terms.add(bits, shifts[0]), terms.add(other.term(terms, 64), shifts[1]));
        return Ok(Some(Value::from(terms.zext(both, class.bits())).with_origin(Origin::WILD)));
    }
    // A mask that has this bit keeps the address, and one that lacks it keeps only a tag or a remainder.
    let address_bit: u64 = if machine.target().is_32_bit() { 1 << 28 } else { 1 << 40 };
    let (seen, keeps_address) = match (opcode, operand.value()) {
        (Opcode::And, Some(kept)) if kept & address_bit != 0 => (!kept & (address_bit - 1), true),
        (Opcode::And, Some(kept)) => (kept, false),
        (Opcode::Or, Some(set)) => (set & (address_bit - 1), class.bits() >= machine.target().pointer_bits()),
        (Opcode::Rem | Opcode::URem, Some(divisor)) if divisor.is_power_of_two() => (divisor - 1, false),
        (Opcode::Rem | Opcode::URem, Some(1..=VARYING)) => (VARYING, false),
        _ => (u64::MAX, false),
    };
    if seen > VARYING {
        machine.note(CHOSEN);
        return Ok(None);
    }
    let shift = inputs::shift_of(machine, id, seen)?;
    if shift.is(0) {
        return Ok(None);
    }
    let real =
        terms.zext(if negated.is_some() { terms.sub(bits, shift) } else { terms.add(bits, shift) }, class.bits());
    let op = match opcode {
        Opcode::And => Op::And,
        Opcode::Or => Op::Or,
        Opcode::Rem => Op::SRem,
        _ => Op::URem,
    };
    if !keeps_address {
        return Ok(Some(terms.binary(op, real, operand).into()));
    }
    let mut low = terms.and(real, real.like(seen));
    if bits.is_constant() && seen / u64::from(machine.object(id).alignment) < MOST_PLACES {
        low = low.like(machine.concretize(low)?);
    }
    // The bits that were seen change as the real ones do, and any tag above the address is plain.
    let rest = terms.binary(
        op,
        terms.zext(bits, class.bits()),
        if op == Op::And { terms.or(operand, operand.like(seen)) } else { terms.and(operand, operand.like(!seen)) },
    );
    let moved = terms.sub(terms.plus(rest, if op == Op::Or { seen } else { 0 }), low);
    Ok(Some(Value::from(moved).with_origin(value.implied_origin(terms))))
}
