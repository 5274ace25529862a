//! No fault is shown until a concrete run on its witness has had it too.

use crate::machine::{Bits, Ending, Machine, Witness};
use crate::record;
use crate::solver::{Limits, Model};

const FUEL: u64 = 1 << 16;
/// The instructions that may be spent on making a witness shorter.
const SHORTENING_STEPS: u64 = 1 << 20;
const MOST_TRIES: u64 = 64;

/// The fault of a concrete run on the inputs that the model gives the machine's state.
pub fn confirm(symbolic: &Machine, model: &Model) -> Option<record::Fault> {
    let (fault, _) = rerun(symbolic, model, &symbolic.witness(model))?;
    Some(shorten(symbolic, model, fault))
}

/// The fault, and the inputs as far as the run read them.
fn rerun(symbolic: &Machine, model: &Model, witness: &Witness) -> Option<(record::Fault, Witness)> {
    let mut machine = Machine::new(symbolic.image, symbolic.terms, Limits::default());
    machine.given = Some(witness);
    // A run that takes much longer has left the path.
    while machine.state.steps <= 2 * symbolic.state.steps + FUEL && machine.forks.is_empty() {
        match machine.run(FUEL).map_err(|ending| *ending) {
            Ok(()) => {}
            Err(Ending::Fault(fault)) if machine.settings().checks(fault.kind) => {
                return Some((record::Fault::new(&machine, fault, witness.clone()), machine.witness(model)));
            }
            Err(_) => break,
        }
    }
    None
}

/// The first path to a fault has often gone round a loop as long as it could, so this drops each
/// byte of a scanned string that the fault does not need.
fn shorten(symbolic: &Machine, model: &Model, mut fault: record::Fault) -> record::Fault {
    let mut tries = MOST_TRIES.min(SHORTENING_STEPS / symbolic.state.steps.max(1));
    let inputs = symbolic.state.world.inputs.iter();
    for input in inputs.filter(|input| input.pointee().is_some_and(|pointee| pointee.scanning.is_some())) {
        let (name, mut at) = (symbolic.terms.name(input.name), 0);
        while let Some(shorter) = without_byte(&fault.inputs, name, at).filter(|_| tries > 0) {
            tries -= 1;
            match rerun(symbolic, model, &shorter) {
                Some((found, read))
                    if (found.kind, &found.location) == (fault.kind, &fault.location)
                        && read.0.iter().all(|input| shorter.size(&input.name) >= read.size(&input.name)) =>
                {
                    fault = found
                }
                _ => at += 1,
            }
        }
    }
    fault
}

fn without_byte(witness: &Witness, name: &str, at: usize) -> Option<Witness> {
    let mut shorter = witness.clone();
    match &mut shorter.0.iter_mut().find(|input| &*input.name == name)?.value {
        Bits::Bytes(bytes) if at + 1 < bytes.len() && witness.fields(name).is_empty() => bytes.remove(at),
        _ => return None,
    };
    Some(shorter)
}
