//! Objects for pointer inputs, made when a pointer is first used as an address.
//!
//! Making one is harmless to repeat, so decisions may follow.

use super::component::{input_named, park_beyond, pointees, scope_of};
use super::objects::{add_pointee, free_address};
use super::pointers::{is_free_input, may_be_pointer};
use super::promise::{keep_promises, note_made_up, source};
use super::rules::{has_any_size, rules_of, surroundings_of};
use super::surroundings::shares_object;
use super::{InputId, Inputs, Pointee};
use crate::machine::Machine;
use crate::memory::ObjectId;
use crate::outcome::{Assumption, Bound, Ending, OrEnd, Reason};
use crate::term::{Op, Term};

const LONGEST_ROUTE: usize = 64;

/// Resolves an address that is an offset from `root`.
pub fn resolve_input(machine: &mut Machine, mut root: Term, bits: Term) -> OrEnd<Option<ObjectId>> {
    let terms = machine.terms;
    while let Some([condition, then, otherwise]) = terms.under(Op::Ite, terms.as_pointer(root)) {
        root = if machine.decide(condition)? { then } else { otherwise };
    }
    let root = terms.zext(root, 64);
    if let Some(pointee) = pointees(machine).find(|pointee| pointee.pointer == Some(root)) {
        return Ok(Some(pointee.object));
    }
    match (may_be_pointer(machine, root), is_free_input(machine, root)?) {
        (true, true) => bind(machine, root, bits),
        (false, _) if !root.is_constant() => resolve_unknown(machine, bits),
        (false, _) if !root.is(0) => machine.resolve_by_address(bits),
        _ => Ok(None),
    }
}

/// Resolves a symbolic address that has no origin.
pub fn resolve_unknown(machine: &mut Machine, bits: Term) -> OrEnd<Option<ObjectId>> {
    let terms = machine.terms;
    let is_null = machine.is_near_null(bits);
    // A pointer input that was chosen among others has lost its origin, but is still an addend.
    let mut addends = vec![bits];
    while let Some(addend) = addends.pop() {
        match terms.view(terms.as_pointer(addend)) {
            // An index, though it may be cut from a long that could be a pointer.
            _ if terms.bounds(addend).max < machine.space().inputs_start => {}
            _ if may_be_pointer(machine, addend) => return resolve_input(machine, addend, bits),
            Some((Op::Add, [a, b, _])) => addends.extend([b, a]),
            Some((Op::Sub | Op::And, [a, ..])) => addends.push(a),
            // Two ways to be null are one path.
            Some((Op::Ite, _)) if machine.is_certain(is_null) => return Ok(None),
            Some((Op::Ite, [condition, then, otherwise])) => {
                addends.push(if machine.decide(condition)? { then } else { otherwise })
            }
            _ => {}
        }
    }
    let is_input = |variable: Term| {
        terms
            .variable(variable)
            .and_then(|(name, _)| input_named(machine, name))
            .is_some_and(|input| input.holds_pointers)
    };
    let from_inputs = terms.variables(&[bits]).into_iter().any(is_input);
    match machine.bounds(bits) {
        known if known.max < machine.space().inputs_start || known.value().is_some() => {
            machine.resolve_by_address(bits)
        }
        _ if machine.is_certain(is_null) => Ok(None),
        _ if from_inputs && machine.terms.bounds(bits).fixed_low_bits() == 0 => Err(machine.gap(Reason::InputPointer)),
        _ if machine.is_certain(terms.ule(Term::long(crate::memory::GLOBALS_START), bits)) => {
            machine.resolve_by_address(bits)
        }
        _ => Ok(None),
    }
}

fn bind(machine: &mut Machine, root: Term, bits: Term) -> OrEnd<Option<ObjectId>> {
    let terms = machine.terms;
    let (holder, field) = source(terms, root).expect("a possible pointer has a source");
    if shares_object(machine, root, holder)? {
        return machine.resolve_by_address(bits);
    }
    let mut route = input_named(machine, holder)
        .and_then(|input| input.pointee())
        .map_or_else(Vec::new, |pointee| pointee.route.clone());
    let recurs = field.is_some_and(|field| route.contains(&field));
    route.push(field.unwrap_or(i64::MIN));
    // Cut only where the code looked at the pointer, so that the shorter structure is another path.
    let depth = rules_of(machine).max_depth.max(scope_of(machine).depth);
    if recurs
        && !has_any_size(machine)
        && route.len() > depth as usize
        && machine.solver.constrains(terms, &machine.state.path, root)
    {
        machine.note(Assumption::Depth(depth));
        park_beyond(machine, Term::FALSE, Bound::Depth);
        return Err(Box::new(Ending::Excluded));
    }
    if route.len() > LONGEST_ROUTE.max(depth as usize) {
        return Err(machine.gap(Reason::InputPointer));
    }
    let id = InputId::Pointee { holder, field };
    note_made_up(machine);
    machine.note(if surroundings_of(machine).is_some() { Assumption::Overlaps } else { Assumption::InputObjects });
    // The path may have tested the pointer's alignment.
    for base in [0, 1, 2, 4, 8].map(|skew| free_address(machine) + skew) {
        if machine.try_assume(terms.equals(root, base))? {
            let pointee = Pointee { base, pointer: Some(root), route, ..Pointee::default() };
            let object = add_pointee(machine, id, pointee)?;
            let position = machine.state.get::<Inputs>().list.iter().rposition(|input| input.pointee().is_some());
            keep_promises(machine, position.expect("it was just added"));
            return Ok(Some(object));
        }
    }
    // Or it may have found the pointer equal to another.
    machine.resolve_by_address(bits)?.map(Some).ok_or_else(|| machine.gap(Reason::InputPointer))
}
