//! What runs before the entry does.

use super::World;
use crate::inputs::{self, Inputs};
use crate::machine::{Machine, Passed};
use crate::memory::Value;
use crate::outcome::{Assumption, OrEnd};
use crate::program::Function;

/// In `libc/prelude/environment.c`.
const LIST_VARIABLES: &str = "__qsym_list_variables";

/// Enters a function with the entry's arguments, under the program's initialisers.
pub fn begin(machine: &mut Machine, function: u32) -> OrEnd<()> {
    enter_with(machine, function, &machine.state.get::<Inputs>().arguments.clone())?;
    inputs::make_variables_unknown(machine)?;
    initialize(machine, function)
}

pub fn enter_with(machine: &mut Machine, function: u32, values: &[Value]) -> OrEnd<()> {
    let parameters = &machine.image.program.function(function).ir.parameters;
    let arguments = Vec::from_iter(parameters.iter().zip(values).map(|((abi, _), &value)| Passed::new(value, abi)));
    machine.enter(function, &arguments, values.get(arguments.len()).copied(), false)?;
    let Some(requirement) = machine.image.program.requirement_of(function) else { return Ok(()) };
    let name = &machine.image.program.function(function).ir.name;
    machine.note(Assumption::Declared(format!("callers of `{name}` keep to its `requires`")));
    machine.enter(requirement, &arguments, None, true)
}

/// Runs what comes before the function, which has just been entered.
pub fn initialize(machine: &mut Machine, function: u32) -> OrEnd<()> {
    let program = &machine.image.program;
    let unit = program.symbols[program.function(function).symbol.0 as usize].unit;
    inputs::initialize_fuzzer(machine)?;
    let listed = |section: &str| {
        Vec::from_iter(
            program.listed_in(unit, section).into_iter().filter(|&own| program.is_linked_with(own, function)),
        )
    };
    for initializer in listed(".init_array").into_iter().rev() {
        machine.enter(initializer, &[], None, true)?;
    }
    if inputs::rules_of(machine).world.habits.lists_variables {
        let is_lister = |own: &Function| {
            own.built_in && &*own.ir.name == LIST_VARIABLES && program.symbols[own.symbol.0 as usize].unit == unit
        };
        let lister = program.functions.iter().position(is_lister);
        lister.into_iter().try_for_each(|lister| machine.enter(lister as u32, &[], None, true))?;
    }
    machine.state.get_mut::<World>().exit_handlers = listed(".fini_array");
    Ok(())
}
