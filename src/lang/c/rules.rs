//! Checks of a source language's rules. Where an operand is undefined they hold, since using it is
//! a fault of its own.

use super::{members, pointers};
use crate::inputs;
use crate::ir::{Class, Rule};
use crate::machine::Machine;
use crate::machine::variadic;
use crate::memory::Value;
use crate::outcome::{Assumption, Fault, FaultKind, Gap, OrEnd, Reason};
use crate::term::{Op, Term, Terms, mask, sign_bit, signed};

/// Gives the new value of the first operand, if the rule [assigns](Rule::assigns) one.
pub fn apply_rule(
    machine: &mut Machine,
    rule: Rule,
    class: Class,
    operands: [Value; 2],
    constant: u32,
) -> OrEnd<Option<Value>> {
    let [first, second] = operands;
    match rule {
        Rule::Member | Rule::Container | Rule::Enclosing => {
            return members::apply(machine, rule, first, second.bits).map(Some);
        }
        Rule::RoundBegins => return machine.begin_round(second).map(Some),
        Rule::StackSave => return Ok(Some(machine.stack_mark())),
        Rule::ScopeBegins | Rule::ScopeEnds => machine.set_scope(first, rule == Rule::ScopeBegins),
        Rule::ScopeResumes => machine.resume_scope(first),
        Rule::RoundEnds => machine.end_round(first),
        Rule::StackRestore => machine.restore_stack(first),
        Rule::Constant => machine.set_constant(first, second.bits != 0),
        Rule::Aligned => machine.set_alignment(first, second.bits),
        Rule::Doubt => {
            let reason = Reason::Unmodelled("a constant that the compiler finds to be out of range".into());
            machine.log.gaps.insert(Gap { site: machine.site(), reason });
        }
        Rule::Defined if machine.checks(FaultKind::Uninitialized) => {
            machine.defined(first, class.bits(), if second.bits == 0 { "an argument" } else { "the result" })?;
        }
        Rule::Defined | Rule::Manner | Rule::Fence | Rule::MayFail => {}
        Rule::Variadic => {
            let wanted = Class::with_letter((second.bits as u8).into()).unwrap_or(Class::Long);
            variadic::check_variadic(machine, first, wanted, true)?
        }
        Rule::Alignment
        | Rule::PromisedAlignment
        | Rule::Advance
        | Rule::AdvanceUp
        | Rule::AdvanceDown
        | Rule::HasMembers
        | Rule::SameObject
        | Rule::Apart
        | Rule::NonNullArgument
        | Rule::NonNullResult
        | Rule::NoReturn
        | Rule::Prototype => pointers::check(machine, rule, operands, constant)?,
        _ => check_numbers(machine, rule, class, operands, constant)?,
    }
    Ok(None)
}

fn check_numbers(machine: &mut Machine, rule: Rule, class: Class, operands: [Value; 2], constant: u32) -> OrEnd<()> {
    let (terms, width) = (machine.terms, class.bits());
    let [a, b] = operands.map(|operand| operand.term(terms, width));
    let (kind, holds) = match rule {
        Rule::Sum | Rule::Difference | Rule::Product => (FaultKind::SignedOverflow, fits(terms, rule, a, b)),
        Rule::Fits => (FaultKind::SignedOverflow, terms.nonzero(a)),
        Rule::ShiftCount => (FaultKind::BadShift, terms.ult(a, b)),
        Rule::ConstantShift => (FaultKind::BadShift, Term::FALSE),
        Rule::ConstantDivision => (FaultKind::DivisionByZero, Term::FALSE),
        Rule::Conversion => (FaultKind::BadConversion, terms.nonzero(a)),
        Rule::Reachable => (FaultKind::Unreachable, terms.nonzero(a)),
        Rule::Label | Rule::HasBits => (FaultKind::BadCall, terms.nonzero(a)),
        Rule::ArraySize => (FaultKind::BadValue, terms.nonzero(a)),
        Rule::Boolean => (FaultKind::BadValue, terms.ult(a, b)),
        Rule::Index if constant == 1 => (FaultKind::OutOfBounds, terms.ule(a, b)),
        Rule::Index => (FaultKind::OutOfBounds, terms.ult(a, b)),
        Rule::ScannedType => (FaultKind::BadArgument, Term::FALSE),
        _ => unreachable!("{rule:?} is not about numbers"),
    };
    let holds = terms.or(holds, terms.any(operands.map(|operand| terms.nonzero(operand.undefined(terms, width)))));
    if rule == Rule::Boolean && inputs::is_from_untyped_input(machine, a) {
        let assumption = Assumption::Environment("a `bool` in an input whose type is not known is 0 or 1");
        machine.presume(holds, assumption)?;
    }
    if machine.passes_over(kind, holds) {
        return Ok(());
    }
    machine.require(holds, |machine| {
        // Just outside is easiest to follow, and is where sanitizers look.
        let is_limit = matches!(rule, Rule::ShiftCount | Rule::Index);
        let preferences = Vec::from_iter(is_limit.then(|| terms.between(terms.sub(a, b), 0, 1)));
        Fault { preferences, ..machine.fault(kind, message(rule, a, b)) }
    })
}

/// A fault is shown as a concrete run met it, so the operands are then numbers.
fn message(rule: Rule, a: Term, b: Term) -> String {
    let (width, [a, b]) = (a.width(), [a, b].map(|term| signed(term.value().unwrap_or(0), term.width())));
    match rule {
        Rule::Sum => format!("{a} + {b} does not fit in a signed integer of {width} bits"),
        Rule::Difference => format!("{a} - {b} does not fit in a signed integer of {width} bits"),
        Rule::Product => format!("{a} * {b} does not fit in a signed integer of {width} bits"),
        Rule::ShiftCount => format!("a value of {b} bits is shifted by {a}"),
        Rule::ConstantShift => "a constant is shifted by a count that is negative, or its width or more".into(),
        Rule::ConstantDivision => "a constant is divided by zero, or the least integer by -1".into(),
        Rule::Conversion => "the float does not fit in the integer type".into(),
        Rule::Reachable => "control gets to a place that is declared unreachable".into(),
        Rule::Label => "what is jumped to is not a label of this function".into(),
        Rule::HasBits => "the zeros of 0 are counted, which is undefined".into(),
        Rule::ArraySize => "the size of a variable-length array is not positive".into(),
        Rule::Boolean => format!("a `bool` holds {a}, which is neither 0 nor 1"),
        Rule::Index if b == 0 => "a constant index is outside its array".into(),
        Rule::Index => format!("index {a} is outside an array of {b} elements"),
        Rule::ScannedType => format!("argument {a} points to another type than its conversion stores"),
        _ => "the result does not fit in its signed type".into(),
    }
}

/// Whether the signed result is the true one. Ranges settle most cases, and a constant operand gives
/// a range for the other, so the general forms seldom reach the solver.
fn fits(terms: &Terms, rule: Rule, a: Term, b: Term) -> Term {
    let (a, b) = if a.is_constant() && rule != Rule::Difference { (b, a) } else { (a, b) };
    let (width, [x, y]) = (a.width(), [a, b].map(|term| terms.bounds(term)));
    let (least, most) = (-i128::from(sign_bit(width)), i128::from(sign_bit(width) - 1));
    let exact = |a: i64, b: i64| match rule {
        Rule::Sum => i128::from(a) + i128::from(b),
        Rule::Difference => i128::from(a) - i128::from(b),
        _ => i128::from(a) * i128::from(b),
    };
    let mut corners =
        [x.signed_min, x.signed_max].into_iter().flat_map(|a| [y.signed_min, y.signed_max].map(|b| exact(a, b)));
    if corners.all(|corner| (least..=most).contains(&corner)) {
        return Term::TRUE;
    }
    let within = |term: Term, low: i128, high: i128| {
        terms.between(term, low.max(least) as u64 & mask(width), high.min(most) as u64 & mask(width))
    };
    let is_negative = |term: Term| terms.slt(term, term.like(0));
    match (rule, [a, b].map(|term| term.value().map(|bits| i128::from(signed(bits, width))))) {
        (Rule::Sum, [_, Some(b)]) => within(a, least - b, most - b),
        (Rule::Difference, [_, Some(b)]) => within(a, least + b, most + b),
        (Rule::Difference, [Some(a), _]) => within(b, a - most, a - least),
        (Rule::Product, [_, Some(b @ 1..)]) => within(a, least / b, most / b),
        (Rule::Product, [_, Some(b)]) if b < 0 => within(a, most / b, least / b),
        // A sum that wraps lands on the wrong side of its first operand.
        (Rule::Sum, _) => terms.eq(is_negative(b), terms.slt(terms.add(a, b), a)),
        (Rule::Difference, _) => terms.eq(is_negative(terms.sub(a, b)), terms.slt(a, b)),
        _ if width == 32 => terms.between(terms.mul(terms.sext(a, 64), terms.sext(b, 64)), least as u64, most as u64),
        _ => {
            let [x, y] = [a, b].map(|term| terms.ite(is_negative(term), terms.neg(term), term));
            let [(x_high, x_low), (y_high, y_low)] =
                [x, y].map(|term| (terms.binary(Op::LShr, term, term.like(32)), terms.and(term, term.like(mask(32)))));
            let (low, cross) = (terms.mul(x_low, y_low), terms.add(terms.mul(x_high, y_low), terms.mul(x_low, y_high)));
            let whole = terms.add(terms.binary(Op::Shl, cross, cross.like(32)), low);
            let limit = terms.add(Term::long(most as u64), terms.zext(terms.xor(is_negative(a), is_negative(b)), 64));
            let is_one_short = terms.or(terms.equals(x_high, 0), terms.equals(y_high, 0));
            terms.all([
                is_one_short,
                terms.ule(cross, cross.like(mask(32))),
                terms.ule(low, whole),
                terms.ule(whole, limit),
            ])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_fits_just_when_wider_arithmetic_says_so() {
        let (terms, mut random) = (Terms::default(), fastrand::Rng::with_seed(1));
        for _ in 0..30_000 {
            let (width, rule) =
                ([32, 64][random.usize(..2)], [Rule::Sum, Rule::Difference, Rule::Product][random.usize(..3)]);
            let bits = [(); 2].map(|()| {
                let magnitude = [1 << random.u8(..width), random.u64(..) >> random.u8(..64)][random.usize(..2)];
                magnitude.wrapping_add_signed(random.i64(-1..=1)).wrapping_mul([1, u64::MAX][random.usize(..2)])
                    & mask(width)
            });
            let variables = ["a", "b"].map(|name| terms.scalar_variable(terms.intern_name(name), width));
            let [a, b] =
                [0, 1].map(|at| if random.u8(..3) == 0 { Term::constant(bits[at], width) } else { variables[at] });
            let [x, y] = bits.map(|bits| i128::from(signed(bits, width)));
            let exact = [x + y, x - y, x * y][rule as usize];
            let found =
                terms.evaluate(fits(&terms, rule, a, b), |variable| bits[usize::from(variable == variables[1])]);
            assert_eq!(found == 1, exact == i128::from(signed(exact as u64 & mask(width), width)), "{rule:?} {x} {y}");
        }
    }
}
