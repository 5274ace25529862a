//! Equivalence by running one function after the other, on the same path and inputs, so that only
//! compatible pairs of paths are ever compared.

use std::sync::Arc;

use super::difference::{differences, flatten, show};
use super::pairing::refines;
use super::{Earlier, Finished, Pairing};
use crate::inputs::{self, InputId, Inputs};
use crate::ir::AbiType;
use crate::machine::Machine;
use crate::outcome::{Assumption, Ending, FaultKind, OrEnd};
use crate::world::{self, Stream};

/// After the first function, starts the second; after the second, ends the path.
pub fn finish(machine: &mut Machine, ending: Ending) -> OrEnd<()> {
    let second = machine.settings().room::<Pairing>().second;
    if matches!(ending, Ending::Gap(_) | Ending::Excluded) {
        return Err(Box::new(ending));
    }
    if refines(machine) && machine.state.get::<Earlier>().finished.is_none() {
        machine.note(Assumption::Environment(
            "where the first has a fault or an undefined value, the second may do anything (--refines)",
        ));
        if matches!(ending, Ending::Fault(_)) {
            return Err(Box::new(Ending::Halt));
        }
    }
    let state = &mut *machine.state;
    let finished = Finished::new(state, ending);
    if let Some(earlier) = state.get::<Earlier>().finished.clone() {
        return judge(machine, [machine.settings().entry, second], &earlier, finished);
    }
    state.get_mut::<Earlier>().finished = Some(Arc::new(finished));
    start_second(machine, second)
}

/// Starts the second function on the inputs of the first, as the caller passed them.
pub fn start_second(machine: &mut Machine, second: u32) -> OrEnd<()> {
    let state = &mut *machine.state;
    state.frames.clear();
    state.registers.clear();
    state.stack_objects.clear();
    state.memory = state.memory.emptied();
    state.components = state.components.share_with(&machine.image.components);
    let inputs = state.get_mut::<Inputs>();
    inputs.reread_from = inputs.list.len();
    inputs::reset_inputs(machine);
    world::begin(machine, second)
}

fn judge(machine: &mut Machine, functions: [u32; 2], first: &Finished, second: Finished) -> OrEnd<()> {
    let any_offset = inputs::scalar_term(machine, inputs::next_name(machine, &InputId::ComparedOffset), 64);
    for (condition, what) in differences(machine, functions, [first, &second], any_offset)? {
        if machine.try_assume(condition)? {
            if machine.terms.variables(&[condition]).contains(&any_offset) {
                inputs::single_scalar(machine, InputId::ComparedOffset, 64);
            }
            let program = &machine.image.program;
            let [a, b] = [(functions[0], first), (functions[1], &second)].map(|(function, side)| {
                let ir = &program.function(function).ir;
                format!("`{}` in {} {}", ir.name, program.sources.name(ir.span.file), describe_side(machine, side))
            });
            return Err(machine.fault(FaultKind::Difference, format!("{what}\n{a}\n{b}")).into());
        }
    }
    if let Ending::Fault(_) = second.ending {
        machine.note(Assumption::ALIKE_FAULTS);
        return Err(Box::new(Ending::Halt));
    }
    Err(Box::new(second.ending))
}

/// Meant for the concrete run that confirms a difference.
fn describe_side(machine: &Machine, side: &Finished) -> String {
    let returns = &machine.image.entry().returns;
    let printed = flatten(machine, &side.output, Stream::Stdout)
        .into_iter()
        .filter_map(|piece| piece.1.first()?.value())
        .map(|byte| byte as u8);
    let printed = Some(printed.collect::<Vec<_>>())
        .filter(|bytes| !bytes.is_empty())
        .map(|bytes| format!("prints \"{}\" and ", bytes.escape_ascii()));
    let ending = match (&side.ending, returns) {
        (Ending::Return(Some(value)), Some(abi @ (AbiType::Base(_) | AbiType::SubWord { .. }))) => {
            format!("returns {}", show(value.term(machine.terms, abi.class().bits()), abi.class().is_float()))
        }
        (Ending::Return(_), _) => "returns".into(),
        (Ending::Exit(status), _) => format!("exits with {}", status.raw()),
        (Ending::Fault(fault), _) => format!("has a fault, `{}`: {}", fault.kind, fault.message),
        _ => "halts".into(),
    };
    printed.unwrap_or_default() + &ending
}
