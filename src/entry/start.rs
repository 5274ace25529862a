//! The first frames of a path.

use crate::inputs::{self, Inputs};
use crate::machine::Machine;
use crate::outcome::OrEnd;
use crate::{sequence, world};

/// Runs again on a copy if it forks, so it decides the count of arguments before all else.
pub fn start(machine: &mut Machine) -> OrEnd<()> {
    if sequence::has_sequence(machine)? {
        return sequence::start_sequence(machine);
    }
    let values = match inputs::argument_strings(machine)? {
        Some(strings) => inputs::main_arguments(machine, &strings)?,
        None => inputs::fuzzer_size(machine)?.map_or(Ok(Vec::new()), |size| inputs::fuzzer_arguments(machine, size))?,
    };
    machine.state.get_mut::<Inputs>().command_line.clone_from(&values);
    inputs::entry_arguments(machine, values.into_iter().map(Some).collect())?;
    // libFuzzer passes a block even for no bytes.
    if let Some(root) =
        machine.state.get::<Inputs>().arguments.first().and_then(|&data| inputs::unused_input(machine, data))
        && inputs::is_fuzzer_entry(machine)
    {
        inputs::resolve_input(machine, root, root)?;
    }
    world::begin(machine, machine.settings().entry)
}
