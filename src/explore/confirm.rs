//! No fault is shown until a concrete run on its witness has had it too.

use rustc_hash::FxHashMap;

use super::Runner;
use crate::inputs::{self, Inputs};
use crate::machine::Machine;
use crate::outcome::{Bits, Fault, Witness};
use crate::record;
use crate::solver::Model;

/// The instructions that may be spent on making a witness shorter.
const SHORTENING_STEPS: u64 = 1 << 20;
const MOST_TRIES: u64 = 64;

/// The fault as a concrete run meets it, on the inputs that the model gives the machine's state.
pub fn confirm(runner: &Runner, symbolic: &Machine, fault: &Fault, model: &Model) -> Option<record::Fault> {
    let rerun = |witness: Witness| {
        let run = runner.follow(&witness, &symbolic.state);
        // A run that reads past the end of an input has been given zeros that the witness does not show.
        let sizes = FxHashMap::from_iter(witness.0.iter().map(|input| (&input.name, input.value.to_bytes().len())));
        let is_whole = run.inputs().0.iter().all(|read| sizes.get(&read.name) >= Some(&read.value.to_bytes().len()));
        Some((record::Fault::new(&run.machine, run.confirms(fault)?, witness.clone()), is_whole))
    };
    let (mut confirmed, _) = rerun(inputs::witness_of(symbolic, model))?;

    // The first path to a fault has often gone round a loop as long as it could, so each byte of a
    // scanned string is dropped if the fault does not need it.
    let mut tries = MOST_TRIES.min(SHORTENING_STEPS / symbolic.state.steps.max(1));
    let inputs = symbolic.state.get::<Inputs>().list.iter();
    for input in inputs.filter(|input| input.pointee().is_some_and(|pointee| pointee.is_string())) {
        let (name, mut at) = (symbolic.terms.name(input.name), 0);
        while let Some(shorter) = without_byte(&confirmed.inputs, name, at).filter(|_| tries > 0) {
            tries -= 1;
            match rerun(shorter) {
                Some((found, true)) => confirmed = found,
                _ => at += 1,
            }
        }
    }
    Some(confirmed)
}

fn without_byte(witness: &Witness, name: &str, at: usize) -> Option<Witness> {
    let mut shorter = witness.clone();
    match &mut shorter.0.iter_mut().find(|input| &*input.name == name)?.value {
        Bits::Bytes(bytes) if at + 1 < bytes.len() && witness.fields(name).is_empty() => bytes.remove(at),
        _ => return None,
    };
    Some(shorter)
}
