//! No fault is shown until a concrete run on its witness has had it too.

use std::sync::Arc;

use super::Runner;
use super::simplify::{simplified, without_input};
use crate::inputs::{self, Input, InputId, Inputs};
use crate::machine::Machine;
use crate::outcome::{Ending, Fault, Gap, Reason, WorldEvent};
use crate::record;
use crate::solver::Model;

/// Of a path's failures, so many are looked into.
const MOST_FAILURES: usize = 16;

/// The fault as a concrete run meets it, on the inputs that the model gives the machine's state.
pub fn confirm(runner: &Runner, symbolic: &Machine, fault: &Fault, model: &Model) -> Option<record::Fault> {
    let witness = inputs::witness_of(symbolic, model);
    let run = runner.follow(&witness, &symbolic.state);
    Some(simplified(runner, &run, run.confirms(fault)?, witness.clone()))
}

/// Whether the path ends because of a failed call that the program has not noticed, which is taken to succeed.
///
/// It has noticed if it has taken some branch more often than it does when the call succeeds.
pub fn needs_untested_failure(runner: &Runner, symbolic: &mut Machine, ending: &Ending) -> bool {
    let is_forced = |name: &str| inputs::rules_of(symbolic).world.malloc_may_fail && name.starts_with("malloc");
    let failure = |input: &Input| match &input.id {
        InputId::Event(name) if name.contains(WorldEvent::FAILS) && !is_forced(name) => Some(name.clone()),
        _ => None,
    };
    let failures =
        Vec::from_iter(symbolic.state.get::<Inputs>().list.iter().rev().filter_map(failure).take(MOST_FAILURES));
    if failures.is_empty() {
        return false;
    }
    let model = symbolic.solver.model(symbolic.terms, &symbolic.state.path);
    let (witness, program) = (inputs::witness_of(symbolic, &model), &symbolic.image.program);
    let failed = runner.follow(&witness, &symbolic.state);
    let fault = match (ending, &failed.ending) {
        (Ending::Fault(expected), Ending::Fault(found)) if expected.key() == found.key() => found,
        // Without types, what is added to a null pointer looks like a pointer.
        (Ending::Gap(Gap { reason: Reason::InputPointer, .. }), Ending::Fault(found)) => found,
        _ => return false,
    };
    let is_untested = |name: &Arc<str>| {
        let luckier = without_input(&witness, name);
        let other = runner.follow(&luckier, &symbolic.state);
        let (hits, usual) = (&failed.machine.hits, other.machine.hits.counts());
        let is_reaction = |&mark: &u32| {
            hits.counts()[mark as usize] > usual[mark as usize] && !program.function(program.owner_of(mark)).built_in
        };
        other.confirms(fault).is_none() && !hits.fresh.iter().any(is_reaction)
    };
    failures.iter().any(is_untested)
}
