//! Instructions that only compute: their bits, the origin they pass on, and what stays undefined.

use crate::inputs;
use crate::ir::{Class, Comparison, Opcode};
use crate::lang::hare;
use crate::machine::Machine;
use crate::memory::{Origin, Value};
use crate::outcome::{Assumption, FaultKind, OrEnd};
use crate::target::{Family, System};
use crate::term::{Op, Term, Terms, sign_bit};

/// A mask below this picks a tag or an alignment out of a pointer, and leaves no address.
const LARGEST_TAG_MASK: u64 = 0xffff;

/// The widths of the two operands.
fn operand_widths(opcode: Opcode, class: Class) -> u8 {
    match opcode {
        Opcode::Compare(_, from) | Opcode::FloatToInt { from, .. } | Opcode::IntToFloat { from, .. } => from.bits(),
        Opcode::ResizeFloat => 96 - class.bits(),
        _ => class.bits(),
    }
}

fn compare(terms: &Terms, comparison: Comparison, float: bool, a: Term, b: Term) -> Term {
    let equal = || terms.binary(if float { Op::FEq } else { Op::Eq }, a, b);
    let unordered = || terms.or(terms.is_nan(a), terms.is_nan(b));
    match comparison {
        Comparison::Eq => equal(),
        Comparison::Ne => terms.not(equal()),
        Comparison::Lt if float => terms.binary(Op::FLt, a, b),
        Comparison::Le if float => terms.or(terms.binary(Op::FLt, a, b), equal()),
        Comparison::Lt => terms.slt(a, b),
        Comparison::Le => terms.sle(a, b),
        Comparison::ULt => terms.ult(a, b),
        Comparison::ULe => terms.ule(a, b),
        Comparison::Ordered => terms.not(unordered()),
        Comparison::Unordered => unordered(),
        _ => unreachable!("lowering mirrors {comparison:?}"),
    }
}

#[inline]
fn bits(terms: &Terms, opcode: Opcode, class: Class, a: Term, b: Term) -> Term {
    let (width, float) = (class.bits(), class.is_float());
    let shift = |op| terms.binary(op, a, terms.and(b, b.like(terms.target().shift_mask(width))));
    let op = match opcode {
        Opcode::Add if float => return terms.native_arithmetic(Op::FAdd, a, b),
        Opcode::Sub if float => return terms.native_arithmetic(Op::FSub, a, b),
        Opcode::Mul if float => return terms.native_arithmetic(Op::FMul, a, b),
        Opcode::Div if float => return terms.native_arithmetic(Op::FDiv, a, b),
        Opcode::Add => Op::Add,
        Opcode::Sub => Op::Sub,
        Opcode::Mul => Op::Mul,
        Opcode::Div => Op::SDiv,
        Opcode::Rem => Op::SRem,
        Opcode::UDiv => Op::UDiv,
        Opcode::URem => Op::URem,
        Opcode::And => Op::And,
        Opcode::Or => Op::Or,
        Opcode::Xor => Op::Xor,
        Opcode::Neg if float => return terms.float_negate(a),
        Opcode::Neg => return terms.neg(a),
        Opcode::Shl => return shift(Op::Shl),
        Opcode::Shr => return shift(Op::LShr),
        Opcode::Sar => return shift(Op::AShr),
        Opcode::Compare(comparison, from) => {
            return terms.zext(compare(terms, comparison, from.is_float(), a, b), width);
        }
        Opcode::ResizeFloat => return terms.native_resize(a, width),
        Opcode::FloatToInt { signed, .. } => return terms.native_integer(a, width, signed),
        Opcode::IntToFloat { signed: true, .. } => return terms.unary(Op::FFromSigned, a, width),
        Opcode::IntToFloat { .. } => return terms.unary(Op::FFromUnsigned, a, width),
        _ => unreachable!("lowering gives {opcode:?} an operation of its own"),
    };
    terms.binary(op, a, b)
}

/// The result's undefined bits, from the operands `a` and `b` and their undefined bits `u` and `v`.
/// Logic, shifts and comparisons are exact, since bit-fields and tags rely on them.
fn undefined_bits(terms: &Terms, opcode: Opcode, class: Class, [a, b]: [Term; 2], [u, v]: [Term; 2]) -> Term {
    let (width, either) = (class.bits(), terms.or(u, v));
    let everything_if = |undefined: Term| terms.sext(terms.nonzero(undefined), width);
    let carried_up = |undefined: Term| terms.or(undefined, terms.neg(undefined));
    let masked = |a: Term, b: Term| {
        [terms.and(u, v), terms.and(u, b), terms.and(a, v)].into_iter().reduce(|x, y| terms.or(x, y))
    };
    match opcode {
        _ if class.is_float() => everything_if(either),
        Opcode::And => masked(a, b).expect("three parts"),
        Opcode::Or => masked(terms.not(a), terms.not(b)).expect("three parts"),
        Opcode::Xor => either,
        Opcode::Mul if v.is(0) => carried_up(terms.mul(u, terms.and(b, terms.neg(b)))),
        Opcode::Add | Opcode::Sub | Opcode::Neg | Opcode::Mul => carried_up(either),
        Opcode::Shl | Opcode::Shr | Opcode::Sar => {
            let count = terms.and(v, v.like(terms.target().shift_mask(width)));
            terms.or(bits(terms, opcode, class, u, b), everything_if(count))
        }
        Opcode::Compare(_, from) if from.is_float() => terms.zext(terms.nonzero(either), width),
        Opcode::Compare(Comparison::Eq | Comparison::Ne, _) => {
            let defined_difference = terms.and(terms.xor(a, b), terms.not(either));
            terms.zext(terms.and(terms.nonzero(either), terms.equals(defined_difference, 0)), width)
        }
        Opcode::Compare(comparison, _) => {
            let flip =
                a.like(if matches!(comparison, Comparison::Lt | Comparison::Le) { sign_bit(a.width()) } else { 0 });
            let least = |x: Term, undefined: Term| terms.xor(terms.and(terms.xor(x, flip), terms.not(undefined)), flip);
            let most = |x: Term, undefined: Term| terms.xor(terms.or(terms.xor(x, flip), undefined), flip);
            let outcomes = [(least(a, u), most(b, v)), (most(a, u), least(b, v))]
                .map(|(a, b)| compare(terms, comparison, false, a, b));
            terms.zext(terms.xor(outcomes[0], outcomes[1]), width)
        }
        _ => everything_if(either),
    }
}

/// Adding, subtracting or masking with a plain integer keeps a pointer's origin. Other arithmetic
/// on pointers gives a wild one, so that `b + (a - b)` is not blamed on `b`.
fn origin(terms: &Terms, opcode: Opcode, class: Class, a: Value, b: Value) -> Origin {
    let known = |value: Value| Some(value.origin()).filter(|&origin| origin != Origin::NONE && !origin.is_input());
    let is_tag_mask = |value: Value| value.is_plain() && value.term(terms, class.bits()).raw() <= LARGEST_TAG_MASK;
    let possible = |value: Value| {
        Some(value.implied_origin(terms)).filter(|_| class == Class::Long).filter(|&origin| origin != Origin::NONE)
    };
    match (opcode, known(a), known(b)) {
        (Opcode::Compare(..) | Opcode::Rem | Opcode::URem, ..) => Origin::NONE,
        (Opcode::And, ..) if is_tag_mask(a) || is_tag_mask(b) => Origin::NONE,
        (Opcode::Add | Opcode::And | Opcode::Or | Opcode::Xor, Some(origin), None) => origin,
        (Opcode::Add | Opcode::And | Opcode::Or | Opcode::Xor, None, Some(origin)) => origin,
        (Opcode::Sub, Some(origin), None) => origin,
        (Opcode::Sub, Some(first), Some(second)) if first == second && first != Origin::WILD => Origin::NONE,
        // Front ends put the pointer first and scale the index, even by one.
        (Opcode::Add | Opcode::And | Opcode::Or, None, None) => possible(a).or_else(|| possible(b)).unwrap_or_default(),
        (Opcode::Sub, None, None) => possible(a).filter(|&origin| Some(origin) != possible(b)).unwrap_or_default(),
        (_, None, None) => Origin::NONE,
        _ => Origin::WILD,
    }
}

#[inline]
pub fn extend(terms: &Terms, value: Value, from: u8, signed: bool, class: Class) -> Value {
    let width = class.bits();
    value.rearranged(terms, from, |bits| if signed { terms.sext(bits, width) } else { terms.zext(bits, width) })
}

fn divides(opcode: Opcode, class: Class) -> bool {
    matches!(opcode, Opcode::Div | Opcode::Rem | Opcode::UDiv | Opcode::URem) && !class.is_float()
}

/// Whether [`prepare`] would find nothing to check or assume.
#[inline]
pub fn is_plain(opcode: Opcode, class: Class, first: Value, second: Value) -> bool {
    match opcode {
        Opcode::Compare(_, Class::Long) => !first.is_symbolic() && !second.is_symbolic(),
        _ if divides(opcode, class) => second.is_concrete() && !matches!(second.bits as u32, 0 | u32::MAX),
        _ => true,
    }
}

/// Checks a division, and keeps pointer inputs from the addresses that they are compared with. Gives the result of a
/// division by zero that is allowed.
pub fn prepare(
    machine: &mut Machine,
    opcode: Opcode,
    class: Class,
    first: Value,
    second: Value,
) -> OrEnd<Option<Value>> {
    let terms = machine.terms;
    if divides(opcode, class) {
        return check_division(machine, opcode, first.term(terms, class.bits()), second);
    }
    let Opcode::Compare(_, Class::Long) = opcode else { return Ok(None) };
    if first.origin() != second.origin() {
        inputs::keep_apart(machine, first, second)?;
    }
    match [first.term(terms, 64), second.term(terms, 64)] {
        [a, b] if b.is(0) => inputs::keep_from_null(machine, a)?,
        [a, b] if !b.is_constant() => hare::keep_distinct(machine, [a, b])?,
        _ => {}
    }
    Ok(None)
}

/// A unary instruction has its operand twice.
pub fn compute(terms: &Terms, opcode: Opcode, class: Class, first: Value, second: Value) -> Value {
    if let Opcode::Extend { bits, signed } = opcode {
        return extend(terms, first, bits, signed, class);
    }
    let width = operand_widths(opcode, class);
    let operands = [first.term(terms, width), second.term(terms, width)];
    let mut result = Value::from(bits(terms, opcode, class, operands[0], operands[1]));
    if class == Class::Long || first.origin() != Origin::NONE || second.origin() != Origin::NONE {
        let origin = origin(terms, opcode, class, first, second);
        if !origin.is_input() || result.is_symbolic() {
            result = result.with_origin(origin);
        }
    }
    // Front ends move a pointer by adding to it. Any other arithmetic makes it a number, which has no member.
    if opcode == Opcode::Add && class == Class::Long && result.origin() == first.origin() && second.is_defined() {
        result = result.in_member_of(first);
    }
    if result.member(terms).is_some() || first.is_defined() && second.is_defined() {
        return result;
    }
    let undefined = [first.undefined(terms, width), second.undefined(terms, width)];
    result.with_undefined(terms, undefined_bits(terms, opcode, class, operands, undefined))
}

/// Both cases are faults on every target, for a remainder too. x86 traps, and so do the routines that other machines
/// call where they lack an instruction. Elsewhere a path goes on past a fault that is allowed.
fn check_division(machine: &mut Machine, opcode: Opcode, dividend: Term, divisor: Value) -> OrEnd<Option<Value>> {
    let (terms, target) = (machine.terms, machine.target());
    let divisor = machine.defined(divisor, dividend.width(), "a divisor")?;
    let has_instruction = !target.is_32_bit() || target.system == System::Bare && dividend.width() == 32;
    let mut passes = |kind: FaultKind, holds: Term| {
        if machine.decide(holds)? {
            return Ok(false);
        }
        if machine.checks(kind) || !has_instruction || target.facts().family == Family::X86 {
            let is_zero = kind == FaultKind::DivisionByZero;
            let message = if is_zero { "the divisor is zero" } else { "the least integer is divided by -1" };
            return OrEnd::Err(machine.fault(kind, message).into());
        }
        machine.note(Assumption::Allowed(kind));
        Ok(true)
    };
    if passes(FaultKind::DivisionByZero, terms.nonzero(divisor))? {
        let quotient = dividend.like(if target.facts().family == Family::Arm { 0 } else { u64::MAX });
        return Ok(Some(if matches!(opcode, Opcode::Rem | Opcode::URem) { dividend } else { quotient }.into()));
    }
    if matches!(opcode, Opcode::Div | Opcode::Rem) {
        let is_least = terms.equals(dividend, sign_bit(dividend.width()));
        passes(FaultKind::DivisionOverflow, terms.not(terms.and(terms.equals(divisor, u64::MAX), is_least)))?;
    }
    Ok(None)
}
