//! The return of the outermost call.

use super::results::{check_result, check_stores};
use crate::inputs::{Inputs, Stage};
use crate::ir::{AbiType, Function};
use crate::machine::{CallResult, Effect, Machine};
use crate::memory::{Storage, Value};
use crate::outcome::OrEnd;
use crate::program::Instruction;
use crate::sequence::{self, Caller, Purpose};
use crate::term::Term;
use crate::world;

/// The outermost call returns.
pub fn finish(
    machine: &mut Machine,
    function: &Function,
    instruction: &Instruction,
    result: Option<CallResult>,
) -> OrEnd<()> {
    let is_entry = machine.state.get::<Inputs>().stage != Stage::Setup;
    let checked = match &result {
        Some(result) if is_entry => check_result(machine, function, result)?,
        _ => None,
    };
    // What an earlier call leaves unset is its own fault, and must not be found later and blamed on the entry.
    let step = machine.state.get::<Caller>().sequence.as_ref().and_then(|sequence| sequence.steps.last());
    if is_entry || step.is_some_and(|step| step.purpose == Purpose::Earlier) {
        check_stores(machine, is_entry)?;
    }
    if machine.state.get::<Caller>().sequence.is_some() {
        machine.hits.pass(instruction.mark);
        sequence::continue_sequence(machine, &result.unwrap_or(CallResult::Scalar(Value::UNDEFINED)), checked)?;
        machine.state.steps += u64::from(instruction.cost);
        return Ok(());
    }
    let roots = result.as_ref().map(|result| world::held_in(machine, result)).unwrap_or_default();
    world::check_departure(machine, &roots)?;
    let value = match (&function.returns, result) {
        (Some(AbiType::Aggregate(aggregate)), Some(CallResult::Aggregate(content))) => {
            Some(machine.allocate(Storage::Input, Term::long(aggregate.size), content)?)
        }
        _ => checked,
    };
    machine.record_step(|| value.map_or(Effect::None, Effect::Returned));
    machine.hits.pass(instruction.mark);
    machine.state.steps += u64::from(instruction.cost);
    world::depart(machine, value, roots)
}
