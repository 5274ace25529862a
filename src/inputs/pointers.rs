//! A pointer input that has no object yet is an ordinary unknown, so it is null only on a path that tested for that.

use super::component::{input_named, pointees};
use super::promise::{promise_for, promised_field, source};
use super::rules::surroundings_of;
use super::{Inputs, Stage};
use crate::harness::Rule;
use crate::machine::Machine;
use crate::memory::{ObjectId, Provenance, Value};
use crate::outcome::{Assumption, OrEnd};
use crate::term::{NameId, Op, Term};

pub fn may_be_pointer(machine: &Machine, word: Term) -> bool {
    source(machine.terms, word)
        .and_then(|(name, _)| input_named(machine, name))
        .is_some_and(|input| input.holds_pointers)
}

/// Whether any of the conditions compares a possible pointer input with null.
pub fn tests_for_null(machine: &Machine, met: &Inputs, conditions: &[Term], is_wanted: impl Fn(Term) -> bool) -> bool {
    let terms = machine.terms;
    let holds_pointers = |name: NameId| met.list.iter().any(|input| input.name == name && input.holds_pointers);
    let is_test = |node: Term| {
        let tested =
            terms.with_constant(Op::Eq, node).filter(|&(word, value)| value == 0 && is_wanted(terms.zext(word, 64)));
        tested.and_then(|(word, _)| source(terms, word)).is_some_and(|(name, _)| holds_pointers(name))
    };
    // A test may be kept as an integer for a while, but not for long.
    let is_arithmetic = |node: Term| node.width() != 1 && terms.bounds(node).max > 1;
    met.list.iter().any(|input| input.holds_pointers)
        && terms.postorder(conditions, is_arithmetic).into_iter().any(is_test)
}

/// Whether the long is a pointer input that is not null on this path.
pub fn is_free_input(machine: &mut Machine, word: Term) -> OrEnd<bool> {
    if !may_be_pointer(machine, word) {
        return Ok(false);
    }
    let word = machine.terms.zext(word, 64);
    let is_null = machine.terms.equals(word, 0);
    let is_tested = || {
        tests_for_null(machine, machine.state.get::<Inputs>(), &machine.state.path.constraints(), |tested| {
            tested == word
        })
    };
    let is_expected = || {
        let promise = source(machine.terms, word)
            .filter(|(_, field)| field.is_none())
            .and_then(|(name, _)| input_named(machine, name)?.promise);
        promise.is_some_and(
            |promise| matches!(&promised_field(machine, promise).rule, Rule::Pointer(target) if target.may_be_null),
        )
    };
    match surroundings_of(machine).is_some() || is_expected() || is_tested() {
        true => machine.decide(machine.terms.not(is_null)),
        false => Ok(!machine.is_certain(is_null)),
    }
}

/// Before two longs are compared: an input was there first, so is no address that the run has made.
pub fn keep_apart(machine: &mut Machine, a: Value, b: Value) -> OrEnd<()> {
    let terms = machine.terms;
    for (made, other) in [(a, b), (b, a)] {
        let object = made.origin().as_object().and_then(|id| machine.state.memory.get(&machine.image.globals, id));
        // A call that only prepares an object is passed none of the program's sentinels either.
        if let Some(is_allocated) = object.map(|object| machine.space().allocated().contains(&object.base))
            && (is_allocated || made.is_known() && machine.state.get::<Inputs>().stage == Stage::Setup)
            && let Provenance::Input(root) = other.implied_origin(terms).provenance(terms)
            && may_be_pointer(machine, root)
        {
            let allocated = machine.space().allocated();
            let (least, most) =
                if is_allocated { (allocated.start, allocated.end - 1) } else { (made.bits, made.bits) };
            machine.presume(terms.not(terms.between(root, least, most)), Assumption::InputObjects)?;
        }
    }
    Ok(())
}

/// Before a long is compared with zero. That the C library tests a pointer, as `strtok` does, is no
/// sign that the program takes null for it.
pub fn keep_from_null(machine: &mut Machine, word: Term) -> OrEnd<()> {
    let is_library = machine.image.program.function(machine.state.top().function).built_in;
    if is_library && promise_for(machine, word).is_some() && is_free_input(machine, word)? {
        machine.presume(machine.terms.nonzero(word), Assumption::InputObjects)?;
    }
    Ok(())
}

/// The pointer input that a value is an offset from, if nothing has been accessed through it.
pub fn unused_input(machine: &Machine, pointer: Value) -> Option<Term> {
    let Provenance::Input(root) = pointer.implied_origin(machine.terms).provenance(machine.terms) else { return None };
    (may_be_pointer(machine, root) && pointees(machine).all(|pointee| pointee.pointer != Some(root))).then_some(root)
}

/// Whether a value is an offset from an input that has an object, or whose type says that it is a pointer.
pub fn is_typed_pointer(machine: &mut Machine, value: Value) -> bool {
    object_of_input(machine, value).is_some()
        || unused_input(machine, value).is_some_and(|root| promise_for(machine, root).is_some())
}

/// The object that has been made for the pointer input that a value is an offset from.
pub fn object_of_input(machine: &Machine, pointer: Value) -> Option<ObjectId> {
    let Provenance::Input(root) = pointer.implied_origin(machine.terms).provenance(machine.terms) else { return None };
    pointees(machine).find(|pointee| pointee.pointer == Some(root)).map(|pointee| pointee.object)
}

/// Where `guard` holds and the pointer is null. As for an access, an input is null only if the code has tested it.
pub fn null_condition(machine: &mut Machine, pointer: Value, guard: Term) -> OrEnd<Term> {
    let terms = machine.terms;
    let bits = pointer.term(terms, 64);
    let is_null = terms.and(guard, terms.equals(bits, 0));
    if is_null == Term::FALSE || pointer.origin().as_object().or_else(|| object_of_input(machine, pointer)).is_some() {
        return Ok(Term::FALSE);
    }
    if let Some(root) = unused_input(machine, pointer) {
        if !is_free_input(machine, root)? {
            return Ok(is_null);
        }
        // This makes no object, and is not spelled as a test for null, so either may still follow.
        let is_address = terms.ule(Term::long(crate::memory::GLOBALS_START), root);
        machine.presume(terms.or(terms.not(guard), is_address), Assumption::InputObjects)?;
        return Ok(Term::FALSE);
    }
    let is_settled = bits.is_constant() || machine.is_certain(terms.not(is_null));
    Ok(if is_settled || machine.resolve(pointer, bits)?.is_none() { is_null } else { Term::FALSE })
}
