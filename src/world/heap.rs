//! Whether an allocation succeeds, and what may be freed.

use super::Luck;
use super::events::{fails, worsen_luck};
use crate::inputs::{self, Inputs};
use crate::machine::{Access, Intent, Machine, REACH};
use crate::memory::{ObjectId, Storage, Value};
use crate::outcome::{FaultKind, OrEnd};
use crate::term::Term;

/// The default of libFuzzer's `-malloc_limit_mb`.
const FUZZER_LIMIT: u64 = 2048 << 20;

/// Whether an allocation of this size on the heap succeeds on this path. No decision may follow.
pub fn heap_has_room(machine: &mut Machine, size: Term) -> OrEnd<bool> {
    if inputs::is_fuzzer_entry(machine) {
        let message = "2 GiB or more are asked for at once, which libFuzzer counts as a crash";
        let is_modest = machine.terms.ult(size, Term::long(FUZZER_LIMIT));
        machine.check_rule(FaultKind::BadArgument, is_modest, || message.into())?;
    }
    // A size of 32 bits is too large far more often, so such a call fails even where no other does.
    let may_fail = inputs::is_open_world(machine) && inputs::rules_of(machine).world.has_failures;
    if (may_fail || machine.target().is_32_bit() && !machine.settings().checks.ignores_rules)
        && !machine.decide(machine.terms.ule(size, Term::long(machine.space().largest_block)))?
    {
        worsen_luck(machine, Luck::Failed);
        return Ok(false);
    }
    Ok(machine.size_fits(size)? && fails(machine, "malloc")?.is_none())
}

/// Whether an input is a string of the process's, or the bytes of a fuzzer's entry.
fn is_lent(machine: &Machine, id: ObjectId) -> bool {
    let input = machine.state.get::<Inputs>().input_at(id);
    machine.object(id).read_only || input.is_some_and(|(input, _)| input.id.is_lent_string())
}

/// The heap block that the pointer may free; `None` for null.
pub fn freeable(machine: &mut Machine, pointer: Value) -> OrEnd<Option<ObjectId>> {
    let terms = machine.terms;
    let bits = machine.defined(pointer, 64, "the pointer that is freed")?;
    if machine.decide(terms.equals(bits, 0))? {
        return Ok(None);
    }
    let Some(id) = machine.resolve(pointer, bits)? else {
        return Err(machine.fault(FaultKind::InvalidFree, "what is freed is in no object").into());
    };
    let fault = |machine: &Machine, kind, message: &str| machine.fault(kind, message).about(id);
    let death = machine.death(id, bits);
    match death.unwrap_or_else(|| machine.object(id).storage) {
        Storage::Stack => return Err(fault(machine, FaultKind::InvalidFree, "what is freed is on the stack").into()),
        Storage::Global => return Err(fault(machine, FaultKind::InvalidFree, "what is freed is static").into()),
        Storage::Library => {
            return Err(fault(machine, FaultKind::InvalidFree, "what is freed did not come from `malloc`").into());
        }
        _ if death.is_some() => {
            return Err(fault(machine, FaultKind::DoubleFree, "the block is freed a second time").into());
        }
        Storage::Heap => {}
        Storage::Input if is_lent(machine, id) => {
            return Err(fault(machine, FaultKind::InvalidFree, "what is freed belongs to the caller").into());
        }
        Storage::Input => {
            inputs::use_input(machine, id);
            inputs::note_made_up(machine);
        }
    }
    // A pointer input may point past a header, so its block may start before it.
    let offset = machine.offset_in(id, bits);
    let at_start = match machine.object(id).size {
        Some(_) => terms.equals(offset, 0),
        None => terms.sle(offset, Term::long(0)),
    };
    machine.require(at_start, |machine| {
        fault(machine, FaultKind::InvalidFree, "what is freed is not the start of its block")
    })?;
    let length = machine.object(id).size.unwrap_or(Term::long(REACH as u64));
    machine.watch(Access { object: id, guard: Term::TRUE, offset: Term::long(0), length, intent: Intent::Write })?;
    Ok(Some(id))
}
