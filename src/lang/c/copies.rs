//! The source and the target of a copy must not overlap.

use crate::inputs;
use crate::machine::Machine;
use crate::memory::Value;
use crate::outcome::{FaultKind, OrEnd};
use crate::term::Term;

/// Whether the innermost of the program's own functions is C that has kept its rules.
pub fn is_in_c(machine: &Machine) -> bool {
    let program = &machine.image.program;
    program.sources.description(program.function(machine.site().function).ir.span.file).has_checks
}

/// For a library function that copies. IL that was given as IL may copy as `memmove` does.
pub fn require_apart(
    machine: &mut Machine,
    (target, written): (Value, Term),
    (source, read): (Value, Term),
) -> OrEnd<()> {
    let terms = machine.terms;
    if !is_in_c(machine) {
        return Ok(());
    }
    let [to, from] = [target, source].map(|pointer| pointer.term(terms, 64));
    let [first, other] = [target, source]
        .map(|pointer| pointer.origin().as_object().or_else(|| inputs::object_of_input(machine, pointer)));
    if first.zip(other).is_some_and(|(first, other)| first != other)
        || inputs::unused_input(machine, target) != inputs::unused_input(machine, source)
    {
        return Ok(());
    }
    let meets = terms.or(terms.ult(terms.sub(from, to), written), terms.ult(terms.sub(to, from), read));
    let is_apart = terms.not(terms.all([meets, terms.nonzero(written), terms.nonzero(read)]));
    if machine.passes_over(FaultKind::Overlap, is_apart) {
        return Ok(());
    }
    machine
        .require(is_apart, |machine| machine.fault(FaultKind::Overlap, "the source and the target of a copy overlap"))
}
