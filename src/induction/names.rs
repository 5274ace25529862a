//! Names for what a loop changes.

use crate::machine::{Image, Machine, State};
use crate::memory::ObjectId;
use crate::program::Symbol;

/// Starts the name of a variable of the built-in library, which means nothing to the user.
pub const OF_LIBRARY: &str = "library::";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cell {
    Register(usize),
    Memory { object: ObjectId, offset: u64, bytes: u8 },
}

/// The source's name for a slot of the function, or else the IL's.
pub fn slot_name(image: &Image, function: u32, slot: u32) -> Option<String> {
    let (ir, code) = (&image.program.function(function).ir, image.code(function));
    let local = code.locals.iter().find(|local| local.1 == slot)?.0.trim_start_matches('*');
    let variables =
        image.program.signature(ir).into_iter().flat_map(|(own, _)| own.parameters.iter().chain(&own.locals));
    let mut own = variables.filter(|own| own.slot == local || own.passed_in == [local]);
    Some(own.next().map_or_else(|| format!("%{local}"), |own| own.name.clone()))
}

fn register_name(image: &Image, state: &State, index: usize) -> Option<String> {
    let frame = state.frames.iter().rfind(|frame| frame.base as usize <= index)?;
    let (code, slot) = (image.code(frame.function), index as u32 - frame.base);
    // The value that an edge gives a phi has the phi's name.
    let phi =
        || (frame.pc as usize..code.instructions.len()).map(|pc| code.effects(pc)).find(|own| own.0[..] == [slot])?.1;
    let name = slot_name(image, frame.function, slot).or_else(|| slot_name(image, frame.function, phi()?))?;
    let is_second = state.frames[0].function != image.settings.entry;
    Some(if is_second { name + "'" } else { name })
}

pub fn object_name(machine: &Machine, state: &State, object: ObjectId) -> String {
    let name = |symbol: &Symbol| format!("{}{}", if symbol.built_in { OF_LIBRARY } else { "" }, symbol.name);
    let symbol = machine.image.program.symbol(object).map(name);
    let holder = || state.registers.iter().position(|value| value.origin().as_object() == Some(object));
    symbol.or_else(|| register_name(machine.image, state, holder()?)).unwrap_or_else(|| format!("object{}", object.0))
}

pub fn cell_name(machine: &Machine, state: &State, cell: Cell) -> String {
    match cell {
        Cell::Register(index) => register_name(machine.image, state, index).unwrap_or_else(|| format!("%{index}")),
        Cell::Memory { object, offset, bytes } => {
            let size = state.memory.get(&machine.image.globals, object).and_then(|own| own.size?.value());
            let name = object_name(machine, state, object);
            if size == Some(bytes.into()) { name } else { format!("{name}[{}]", offset as i64) }
        }
    }
}
