//! Finds the function that a pointer leads to.

use super::Inputs;
use super::pointers::is_free_input;
use crate::machine::Machine;
use crate::memory::{ObjectId, Origin, Value};
use crate::outcome::{FaultKind, OrEnd, Reason};
use crate::program::Definition;
use crate::term::Term;

/// The symbol that a call goes to; `None` if that is up to an input.
pub fn find_callee(machine: &mut Machine, pointer: Value) -> OrEnd<Option<ObjectId>> {
    let terms = machine.terms;
    let bits = machine.defined(pointer, 64, "the target of a call")?;
    if pointer.origin().as_object().is_none() && is_free_input(machine, bits)? {
        return Ok(None);
    }
    let found = machine.resolve(
        pointer.with_origin(if pointer.origin().is_input() { Origin::NONE } else { pointer.origin() }),
        bits,
    )?;
    // Whoever invented the inputs has put an object where a caller would pass a function.
    if machine.source.is_invented() && found.is_some_and(|id| machine.state.get::<Inputs>().input_at(id).is_some()) {
        return Err(machine.gap(Reason::InputFunction));
    }
    let symbol = found.and_then(|id| machine.image.program.symbol(id));
    let callable = symbol.filter(|symbol| !matches!(symbol.definition, Definition::Data(_)));
    let at_start = callable.map_or(Term::FALSE, |symbol| terms.equals(bits, symbol.address));
    machine.require(at_start, |machine| match found {
        Some(id) => machine.fault(FaultKind::BadCall, "what is called is not a function").about(id),
        None if bits.is(0) => machine.fault(FaultKind::BadCall, "what is called is a null pointer"),
        None => machine.fault(FaultKind::BadCall, "what is called is not a function"),
    })?;
    Ok(found)
}
