//! Mutation may make inputs that no caller could pass. A fault that may rest on one counts only if exploring meets it too.

use crate::explore::ConcreteRun;
use crate::inputs::{self, End, Input, Inputs, Pointee, Stage};
use crate::outcome::{Bound, Ending, FaultKind};
use crate::world;

/// Whether the run may have ended because a pointer input had no object.
pub fn may_lack_object(run: &ConcreteRun) -> bool {
    let machine = &run.machine;
    machine.log.has_followed_number
        || match &run.ending {
            Ending::Fault(fault) => {
                fault.is_stray() || matches!(fault.kind, FaultKind::NullDereference | FaultKind::BadArgument)
            }
            // A fault in a call before the entry's is not told apart from other reasons.
            Ending::Excluded => machine.state.get::<Inputs>().stage == Stage::Setup,
            _ => false,
        }
}

pub fn is_doubtful(run: &ConcreteRun) -> bool {
    let machine = &run.machine;
    let inputs = &machine.state.get::<Inputs>().list;
    let may_hold_pointer = |input: &Input| {
        let is_typed = input.promise.is_some()
            && input.pointee().is_none_or(|pointee| inputs::element_type(machine, pointee.object).is_some());
        input.holds_pointers && !is_typed
    };
    let has_open_pointer = || {
        !inputs::is_fuzzer_entry(machine) && inputs.iter().any(may_hold_pointer)
            || !inputs::open_pointers(machine).is_empty()
    };
    // Only exploring can tell a walk that a bound cuts from an object that is simply large.
    let is_past_bound = |pointee: &Pointee| {
        let elements =
            pointee.reached.end.max(pointee.reachable.end) as u64 / inputs::element_size(machine, pointee.object);
        let is_bounded = pointee.end == End::None || !inputs::rules_of(machine).may_raise(Bound::Length);
        pointee.size.is_none() && is_bounded && elements > inputs::longest_walk(machine, pointee.object) + 1
    };
    // Only exploring finds out whether the program has noticed a failure.
    world::has_failed_call(machine)
        || may_lack_object(run) && has_open_pointer()
        || inputs.iter().filter_map(Input::pointee).any(is_past_bound)
}
