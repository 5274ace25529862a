//! The end of a run: exit handlers, and then what was lost.

use std::sync::Arc;

use super::leaks::{check_handles, check_leaks};
use super::{Departure, World};
use crate::inputs;
use crate::machine::Machine;
use crate::memory::Value;
use crate::outcome::{Ending, FaultKind, OrEnd};

/// Enters the next exit handler, if there is one, after which this instruction runs again.
pub fn run_exit_handler(machine: &mut Machine) -> OrEnd<bool> {
    let Some(&handler) = machine.state.get::<World>().exit_handlers.last() else {
        return Ok(false);
    };
    machine.state.get_mut::<World>().exit_handlers.pop();
    machine.enter(handler, &[], None, true)?;
    Ok(true)
}

/// Ends the path as `_exit` does.
pub fn exit_with(machine: &mut Machine, status: Value) -> OrEnd<std::convert::Infallible> {
    let status = machine.defined(status, 8, "the exit status")?;
    if inputs::is_fuzzer_entry(machine) {
        return Err(machine.fault(FaultKind::Abort, "the program exits, which libFuzzer counts as a crash").into());
    }
    check_leaks(machine, machine.state.registers.clone(), true)?;
    Err(Box::new(Ending::Exit(status)))
}

pub fn is_in_main(machine: &Machine) -> bool {
    &*machine.image.program.function(machine.state.frames[0].function).ir.name == "main"
}

/// Whoever calls the entry exits some day, so a handler's fault counts for any entry of a C program.
fn has_exit_handlers(machine: &Machine) -> bool {
    let handlers = &machine.state.get::<World>().exit_handlers;
    let are_checked = || machine.settings().checks.checks_caller && !handlers.contains(&machine.settings().entry);
    !handlers.is_empty() && (is_in_main(machine) || are_checked())
}

/// The decisions that come before [`depart`]. The caller holds `roots`.
pub fn check_departure(machine: &mut Machine, roots: &[Value]) -> OrEnd<()> {
    // The system closes what `main` still holds.
    match is_in_main(machine) {
        true => check_handles(machine, &machine.state.registers.clone(), true)?,
        false => check_handles(machine, roots, false)?,
    }
    match () {
        _ if has_exit_handlers(machine) => Ok(()),
        // Nobody mends a program for not freeing what it uses to the end.
        _ if is_in_main(machine) && crate::inputs::rules_of(machine).needs_evidence => {
            check_leaks(machine, machine.state.registers.clone(), true)
        }
        _ => check_leaks(machine, roots.into(), false),
    }
}

/// The last call returns. Its frame stays for the report to show, and its `ret` runs again after each handler.
pub fn depart(machine: &mut Machine, result: Option<Value>, roots: Vec<Value>) -> OrEnd<()> {
    if !has_exit_handlers(machine) {
        return Err(Box::new(Ending::Return(result)));
    }
    let departure = Departure {
        result,
        roots,
        memory: machine.state.memory.clone(),
        output: machine.state.get::<World>().output.clone(),
    };
    for id in machine.state.stack_objects.clone() {
        machine.set_scope(Value::pointer(0, id), false);
    }
    machine.state.get_mut::<World>().returned = Some(Arc::new(departure));
    machine.state.top_mut().has_returned = true;
    run_exit_handler(machine).map(drop)
}

pub fn continue_departure(machine: &mut Machine, departure: &Departure) -> OrEnd<()> {
    if run_exit_handler(machine)? {
        return Ok(());
    }
    check_leaks(machine, departure.roots.clone(), false)?;
    // Reports and tests tell of the entry, which left this state to its caller.
    if !is_in_main(machine) {
        let latest = std::mem::replace(&mut machine.state.memory, departure.memory.clone());
        machine.state.memory.skip_past(&latest);
        machine.state.get_mut::<World>().output = departure.output.clone();
    }
    Err(Box::new(Ending::Return(departure.result)))
}
