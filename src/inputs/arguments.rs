//! The arguments of the entry function, as they were declared or guessed.

use super::component::{length_cut, pointees, scope_of};
use super::fresh::{given_size, next_name, register, scalar_term};
use super::objects::{add_pointee, free_address, fresh_value};
use super::rules::{has_any_size, rules_of};
use super::slices::{bound_slice, fix_slice};
use super::values::describe_values;
use super::{InputId, InputKind, InputRules, Inputs, MOST_SHORTER_BY, Pointee, Shape, Stage};
use crate::harness::LayoutId;
use crate::ir::{AbiType, Class};
use crate::machine::Machine;
use crate::memory::Value;
use crate::outcome::{Assumption, Limit, OrEnd, Reason};
use crate::syntax::{Expression, Operator};
use crate::term::{Op, Term};

/// The largest buffer whose size is left to a parameter's own range.
const LARGEST_TIED: u64 = 1 << 20;
/// A later call of a sequence puts its declared objects past those that were made on demand.
const FIRST_LATE_OBJECT: usize = 2048;

/// Makes the arguments of the entry that are not among `ready`.
pub fn entry_arguments(machine: &mut Machine, mut ready: Vec<Option<Value>>) -> OrEnd<()> {
    let (settings, entry, first) =
        (machine.settings(), machine.image.entry(), machine.state.get::<Inputs>().list.len());
    ready.resize(entry.parameters.len(), None);
    let mut values = Vec::from_iter(ready.iter().map(|value| value.unwrap_or(Value::UNDEFINED)));
    let unset = (0..values.len()).filter(|&position| ready[position].is_none());
    // A declaration may name other parameters, which have been checked to be plain themselves.
    let (dependent, plain): (Vec<_>, Vec<_>) = unset
        .partition(|&position| declared_shape(machine, position).is_some_and(|shape| shape.names().next().is_some()));
    let mut guessed = vec![None; values.len()];
    for position in plain.into_iter().chain(dependent) {
        // A declaration only narrows a slice, which stays a value of its type.
        let is_open = declared_shape(machine, position).is_none()
            || matches!(entry.parameters[position].0, AbiType::Aggregate(_));
        guessed[position] = is_open.then(|| next_name(machine, &InputId::Parameter(position)));
        values[position] = make_argument(machine, position, &values)?;
    }
    describe_values(
        machine,
        LayoutId::Parameters(settings.entry),
        &values,
        &guessed,
        first,
        settings.room::<InputRules>().max_length,
    )?;
    for position in (0..values.len()).filter(|&position| guessed[position].is_some()) {
        match declared_shape(machine, position).cloned() {
            Some(Shape::String(most)) => drop(bound_slice(machine, values[position], 0, most)?),
            Some(Shape::Buffer(count)) => {
                let count = evaluate(machine, &count, Class::Long, &values).raw();
                bound_slice(machine, values[position], count, count)?;
            }
            Some(Shape::Text(bytes)) => fix_slice(machine, values[position], &bytes)?,
            _ => {}
        }
    }
    if entry.env.is_some() {
        values.push(fresh_value(machine, InputId::Parameter(values.len()), Class::Long)?);
    }
    for binding in &settings.room::<InputRules>().bindings {
        machine.note(Assumption::Declared(format!("--arg {}", binding.text)));
    }
    machine.state.get_mut::<Inputs>().arguments = values;
    Ok(())
}

fn declared_shape<'m>(machine: &'m Machine, position: usize) -> Option<&'m Shape<usize>> {
    rules_of(machine).bindings.iter().rfind(|binding| binding.parameter == position).map(|binding| &binding.shape)
}

fn make_argument(machine: &mut Machine, position: usize, others: &[Value]) -> OrEnd<Value> {
    let (terms, (abi, _), id) =
        (machine.terms, &machine.image.entry().parameters[position], InputId::Parameter(position));
    let (name, class) = (next_name(machine, &id), abi.class());
    let pointee = InputId::Pointee { holder: name, field: None };
    let value = match (abi, declared_shape(machine, position).cloned()) {
        (AbiType::Aggregate(aggregate), _) => {
            return declared_object(machine, id, Term::long(aggregate.size), Vec::new());
        }
        (_, None) => return fresh_value(machine, id, class),
        (_, Some(Shape::Range(low, high))) => {
            let [low, high] = [low, high].map(|end| evaluate(machine, &end, class, others));
            let value = scalar_term(machine, name, class.bits());
            let within = match class.is_float() {
                true => terms.not(terms.any([
                    terms.is_nan(value),
                    terms.binary(Op::FLt, value, low),
                    terms.binary(Op::FLt, high, value),
                ])),
                false if low.is_constant() && high.is_constant() => terms.between(value, low.raw(), high.raw()),
                false => terms.and(terms.sle(low, value), terms.sle(value, high)),
            };
            machine.assume(within)?;
            value.into()
        }
        (_, Some(Shape::Value(expression))) => evaluate(machine, &expression, class, others).into(),
        (_, Some(Shape::Text(bytes))) => {
            declared_object(machine, pointee, Term::long(bytes.len() as u64 + 1), [bytes, vec![0]].concat())?
        }
        (_, Some(Shape::String(length))) => declared_string(machine, pointee, length)?,
        (_, Some(Shape::Buffer(size))) => {
            bound_tied(machine, &size, others)?;
            let size = evaluate(machine, &size, Class::Long, others);
            if !machine.size_fits(size)? {
                return Err(machine.gap(Reason::Limit(Limit::ObjectSize)));
            }
            declared_object(machine, pointee, size, Vec::new())?
        }
    };
    register(
        machine,
        id,
        name,
        InputKind::Scalar { value: value.term(terms, class.bits()), is_float: class.is_float() },
    );
    Ok(value)
}

/// Holds an integer that an earlier call passes to the entry's function to the constants that `--arg` has for it.
pub fn keep_to_declared(machine: &mut Machine, position: usize, value: Term) -> OrEnd<()> {
    let class = machine.image.entry().parameters[position].0.class();
    let ends = match declared_shape(machine, position) {
        Some(Shape::Range(low, high)) => [low, high],
        Some(Shape::Value(only)) => [only, only],
        _ => return Ok(()),
    };
    if class.is_float() || ends.iter().any(|end| end.names().next().is_some()) {
        return Ok(());
    }
    let [low, high] = ends.map(|end| evaluate(machine, end, class, &[]).raw());
    machine.assume(machine.terms.between(value, low, high))
}

/// Holds each parameter in a buffer's size that has no range to the bound on lengths.
fn bound_tied(machine: &mut Machine, size: &Expression<usize>, others: &[Value]) -> OrEnd<()> {
    let limit = rules_of(machine).max_length.max(scope_of(machine).length);
    for &position in size.names() {
        let (terms, value) = (machine.terms, other_argument(machine, position, others));
        if declared_shape(machine, position).is_some() || machine.source.is_given() || has_any_size(machine) {
            continue;
        }
        if terms.bounds(value).max > LARGEST_TIED || value.is_constant() && value.width() > 16 {
            machine.assume(terms.ule(value, value.like(limit)))?;
            machine.note(length_cut(machine, limit, 1));
        }
    }
    Ok(())
}

fn other_argument(machine: &Machine, position: usize, others: &[Value]) -> Term {
    let (abi, _) = &machine.image.entry().parameters[position];
    others[position].term(machine.terms, abi.class().bits())
}

fn evaluate(machine: &Machine, expression: &Expression<usize>, class: Class, others: &[Value]) -> Term {
    let (terms, width, float) = (machine.terms, class.bits(), class.is_float());
    let operand = |operand| evaluate(machine, operand, class, others);
    match expression {
        Expression::Integer(value) if float => Term::float(*value as f64, width),
        Expression::Bits(value) | Expression::Integer(value) => Term::constant(*value, width),
        Expression::Float(value) => Term::float(*value, width),
        Expression::Name(position) => terms.sext(other_argument(machine, *position, others), width),
        Expression::Negated(inner) if float => terms.float_negate(operand(inner)),
        Expression::Negated(inner) => terms.neg(operand(inner)),
        Expression::Inverted(inner) => terms.not(operand(inner)),
        Expression::Binary(operator, left, right) => {
            let op = match (operator, float) {
                (Operator::Add, true) => Op::FAdd,
                (Operator::Subtract, true) => Op::FSub,
                (Operator::Multiply, true) => Op::FMul,
                (Operator::Add, _) => Op::Add,
                (Operator::Subtract, _) => Op::Sub,
                (Operator::Multiply, _) => Op::Mul,
                (Operator::And, _) => Op::And,
                (Operator::Or, _) => Op::Or,
                (Operator::Xor, _) => Op::Xor,
                (Operator::ShiftLeft, _) => Op::Shl,
                (Operator::ShiftRight, _) => Op::LShr,
            };
            terms.binary(op, operand(left), operand(right))
        }
    }
}

/// A witness that was found on a shorter string brings its own size.
pub fn declared_string(machine: &mut Machine, id: InputId, length: u64) -> OrEnd<Value> {
    let size = |shorter_by: u64| length.saturating_sub(shorter_by) + 1;
    let given = given_size(machine, &id).filter(|given| (size(MOST_SHORTER_BY)..=size(0)).contains(given));
    declared_object(machine, id, Term::long(given.unwrap_or(size(scope_of(machine).shorter_by))), vec![0])
}

pub fn declared_object(machine: &mut Machine, id: InputId, size: Term, suffix: Vec<u8>) -> OrEnd<Value> {
    // A concrete run has already made the objects that earlier ones point to, which must not move this one.
    let first = if machine.state.get::<Inputs>().stage != Stage::Alone { FIRST_LATE_OBJECT } else { 0 };
    let declared = pointees(machine).filter(|pointee| pointee.size.is_some()).count();
    let base =
        if has_any_size(machine) { free_address(machine) } else { machine.space().input_address(first + declared) };
    let pointee = Pointee { base, size: Some(size), suffix, route: vec![i64::MIN], ..Pointee::default() };
    Ok(Value::pointer(base, add_pointee(machine, id, pointee)?))
}
