//! Which of the pauses in a program's own code are points.

use super::component::{Footprint, Next, Wait, has_started, threads_mut};
use super::loops::begin_round;
use super::rules::{YIELDS, thread_rules};
use super::scheduler::{arrive, is_granted, pass};
use super::story::Action;
use crate::ir::Manner;
use crate::machine::Machine;
use crate::memory::Value;
use crate::outcome::{FaultKind, OrEnd};
use crate::program::{Operation, Pause};

/// After so many pauses, the usual schedule lets the next thread run.
const SLICE: u32 = 2000;

/// Whether the thread goes on. Otherwise another may have taken over, and the pause comes again.
pub fn pause(machine: &mut Machine, pause: Pause, operand: Value) -> OrEnd<bool> {
    if !has_started(machine) {
        return Ok(true);
    }
    if is_granted(machine) {
        pass(machine);
        return Ok(true);
    }
    let next = match pause {
        Pause::Load | Pause::Store => before_access(machine, operand),
        Pause::Call => before_call(machine, operand),
        Pause::Round => Some(begin_round(machine))
            .filter(|&wait| wait != Wait::Nothing)
            .map(|wait| Next { yields: true, ..Next::new(Footprint::Nothing, wait, Action::Spins) }),
        Pause::Return | Pause::Halt => None,
    };
    let threads = threads_mut(machine);
    threads.slice += 1;
    let is_spent = threads.slice >= SLICE;
    let Some(next) = next.or_else(|| is_spent.then(|| Next::new(Footprint::Nothing, Wait::Nothing, Action::GoesOn)))
    else {
        threads.own_mut().occasions += 1;
        return Ok(true);
    };
    arrive(machine, Next { yields: next.yields || is_spent, ..next }).map(|()| false)
}

fn before_access(machine: &Machine, address: Value) -> Option<Next> {
    let top = machine.state.top();
    let detail = &machine.image.code(top.function).details[top.pc as usize + 1];
    if !detail.manner.has(Manner::ATOMIC) && machine.checks(FaultKind::DataRace) {
        return None;
    }
    let (id, writes) = (address.origin().as_object(), !matches!(detail.operation, Operation::Load { .. }));
    let object =
        address.known_object().and_then(|id| Some((id, machine.state.memory.get(&machine.image.globals, id)?)));
    let footprint = match (detail.operation, object) {
        // A copy has a pause for each of its ends.
        (Operation::Pause(_), _) => return None,
        (Operation::Load { .. }, Some((_, object))) if object.read_only => return None,
        (Operation::Load { bytes, .. } | Operation::Store { bytes }, Some((id, object))) => {
            let offset = address.bits.wrapping_sub(object.base) as i64;
            let span = offset..offset.saturating_add(bytes.into());
            Footprint::Memory { object: id, span, writes: writes || detail.manner.has(Manner::UPDATES) }
        }
        _ => Footprint::Anything,
    };
    let changes = writes || detail.manner.has(Manner::UPDATES);
    Some(Next::new(footprint, Wait::Nothing, if changes { Action::Writes(id) } else { Action::Reads(id) }))
}

fn before_call(machine: &Machine, callee: Value) -> Option<Next> {
    let id = callee.origin().as_object()?;
    let (name, function) =
        (&*machine.image.program.symbol(id).filter(|own| own.built_in)?.name, machine.image.function_at(id));
    let next = |footprint| Next::new(footprint, Wait::Nothing, Action::Calls(id, None));
    match function {
        _ if YIELDS.contains(&name) => Some(Next { yields: true, ..next(Footprint::Nothing) }),
        _ if name == "__errno_location" => None,
        // It has points of its own.
        Some(function) if thread_rules(machine).unwatched[function as usize] => None,
        _ if !machine.checks(FaultKind::DataRace) => Some(next(Footprint::Anything)),
        // Of the models, only those that write to a stream use the library's state.
        None if !["printf", "put", "write"].iter().any(|part| name.contains(part)) => None,
        _ => Some(next(Footprint::Library)),
    }
}
