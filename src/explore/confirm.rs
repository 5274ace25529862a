//! No fault is shown until a concrete run on its witness has had it too.

use crate::machine::{Ending, Machine};
use crate::record;
use crate::solver::{Limits, Model};

const FUEL: u64 = 1 << 16;

/// The fault of a concrete run on the inputs that the model gives the machine's state.
pub fn confirm(symbolic: &Machine, model: &Model) -> Option<record::Fault> {
    let witness = symbolic.witness(model);
    let mut machine = Machine::new(symbolic.image, symbolic.terms, Limits::default());
    machine.given = Some(&witness);
    // A run that takes much longer has left the path.
    while machine.state.steps <= 2 * symbolic.state.steps + FUEL && machine.forks.is_empty() {
        match machine.run(FUEL).map_err(|ending| *ending) {
            Ok(()) => {}
            Err(Ending::Fault(fault)) if machine.settings().checks(fault.kind) => {
                return Some(record::Fault::new(&machine, fault, witness.clone()));
            }
            Err(_) => break,
        }
    }
    None
}
