//! A test as a starting point. It runs as it is up to one of its calls into the library, which then gets other data or is
//! made many times. The path goes on through a few more of its calls, for as long as its own code is content with their results.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::change::{Change, change_arguments, leave_gap_past};
use super::choose::catalog;
use super::finish::has_succeeded;
use crate::inputs::{self, InputId};
use crate::machine::{CallResult, Component, Machine, Passed};
use crate::memory::Site;
use crate::outcome::{Assumption, Ending, OrEnd};
use crate::term::Term;
use crate::world;

/// The input that says which call is changed, from 1.
const CHANGED_CALL: &str = "changed call";
/// The input that says how many times it is made again. That fills a container, where the test adds only a few items.
const REPEATS: &str = "repeats";
const MOST_REPEATS: u32 = 33;
/// One place in a test offers so many of its calls, and a whole test so many.
const MOST_AT_ONE_PLACE: u32 = 48;
const MOST_CALLS: u32 = 4000;
const MOST_LATER_CALLS: u32 = 12;

#[derive(Clone, Default)]
pub struct Variation {
    /// How many calls could have been changed so far, in all and at each place.
    offered: u32,
    places: Arc<FxHashMap<Site, u32>>,
    pub change: Option<Arc<Change>>,
    /// How many times the changed call has been made again.
    pub repeated: u32,
    /// How many calls have followed the changed one, once that has returned.
    pub later_calls: Option<u32>,
}

impl Component for Variation {
    fn join(&self, other: &Variation) -> Option<Variation> {
        self.repeats(other).then(|| self.clone())
    }

    fn repeats(&self, head: &Variation) -> bool {
        let Variation { places: _, offered, change, repeated, later_calls } = self;
        (*offered, *repeated, *later_calls) == (head.offered, head.repeated, head.later_calls)
            && change.as_ref().map(Arc::as_ptr) == head.change.as_ref().map(Arc::as_ptr)
    }

    fn share_with(&self, _: &Variation) -> Variation {
        self.clone()
    }
}

fn end_of_test() -> Box<Ending> {
    Box::new(Ending::Return(None))
}

/// A test is about to call the library. No decision may follow.
pub fn offer_change(machine: &mut Machine, function: u32, arguments: &mut [Passed]) -> OrEnd<()> {
    if !inputs::rules_of(machine).is_test || inputs::harness_of(machine).is_none() {
        return Ok(());
    }
    let (terms, site, variation) = (machine.terms, machine.state.top().site(), machine.state.get::<Variation>());
    match (&variation.change, variation.later_calls) {
        // A callback of the test's has called back.
        (Some(_), None) => return Ok(()),
        (Some(change), Some(_)) if !change.has_live_caller(machine) => return Err(end_of_test()),
        (Some(_), Some(MOST_LATER_CALLS)) => {
            leave_gap_past(machine, format!("{MOST_LATER_CALLS} calls after the changed one"));
            return Err(end_of_test());
        }
        (Some(_), Some(later)) => {
            machine.state.get_mut::<Variation>().later_calls = Some(later + 1);
            return Ok(());
        }
        (None, _) => {}
    }
    let (offered, here) = (variation.offered, variation.places.get(&site).copied().unwrap_or(0));
    let plans = super::change::plan(machine, function, arguments);
    let may_repeat = here == 0 && changes_its_object(machine, function);
    if plans.is_empty() && !may_repeat {
        return Ok(());
    }
    if offered == MOST_CALLS || here == MOST_AT_ONE_PLACE {
        leave_gap_past(machine, format!("the first {MOST_AT_ONE_PLACE} calls at one place and {MOST_CALLS} in all"));
        return Ok(());
    }
    machine.note(Assumption::Environment(
        "a test is changed in one call, which is repeated, or gets other numbers and bytes but no larger buffer",
    ));
    let chosen = inputs::single_scalar(machine, InputId::Change(CHANGED_CALL.into()), 32);
    let is_changed = machine.decide(terms.ule(terms.sub(chosen, Term::word(1)), Term::word(offered)))?;
    let is_repeated = is_changed && may_repeat && {
        let repeats = repeats(machine);
        plans.is_empty() || machine.decide(terms.nonzero(repeats))?
    };
    machine.forbid_forks();
    let plans = if is_repeated { Vec::new() } else { plans };
    let mut change = is_changed.then(|| change_arguments(machine, function, arguments, plans)).transpose()?;
    if let Some(change) = change.as_mut().filter(|_| is_repeated) {
        change.repeated_arguments = Some(arguments.into());
    }
    let variation = machine.state.get_mut::<Variation>();
    Arc::make_mut(&mut variation.places).insert(site, here + 1);
    (variation.offered, variation.change) = (offered + 1, change.map(Arc::new));
    Ok(())
}

fn repeats(machine: &mut Machine) -> Term {
    inputs::single_scalar(machine, InputId::Change(REPEATS.into()), 8)
}

fn changes_its_object(machine: &Machine, function: u32) -> bool {
    let harness = catalog(machine);
    matches!(&harness.roles(function).subjects[..], [only] if harness.maintained(&only.kind).changers.contains(&function))
}

/// The library is about to return to a test, which cannot go on after a failure that it has not expected.
/// True if the call has been started again instead.
pub fn judge_result(machine: &mut Machine, result: &CallResult) -> OrEnd<bool> {
    let (variation, top) = (machine.state.get::<Variation>(), *machine.state.top());
    let is_changed_call =
        |change: &Arc<Change>| variation.later_calls.is_none() && machine.state.frames.len() == change.depth + 1;
    let Some(change) = variation.change.clone().filter(is_changed_call) else { return Ok(false) };
    let repeated = variation.repeated;
    // The test keeps only what the last of the repeated calls hands out.
    if repeated == 0 {
        let roots = [&machine.state.registers[..top.base as usize], &world::held_in(machine, result)].concat();
        world::check_leaks_of_call(machine, roots, change.first_object)?;
    }
    if let &CallResult::Scalar(value) = result
        && value.is_defined()
        && !machine.decide(has_succeeded(machine, top.function, catalog(machine).roles(top.function).success, value))?
    {
        return Err(end_of_test());
    }
    if let Some(arguments) = &change.repeated_arguments {
        let repeats = repeats(machine);
        if repeated == MOST_REPEATS {
            leave_gap_past(machine, format!("{} calls in a row", MOST_REPEATS + 1));
        } else if machine.decide(machine.terms.ult(repeats.like(repeated.into()), repeats))? {
            machine.forbid_forks();
            machine.state.get_mut::<Variation>().repeated += 1;
            machine.leave();
            return machine.enter(top.function, arguments, None, false).map(|()| true);
        }
    }
    machine.state.get_mut::<Variation>().later_calls = Some(0);
    Ok(false)
}
