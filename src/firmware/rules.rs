//! What is known of the machine before the first step.

use std::ops::Range;

use crate::machine::Machine;
use crate::outcome::{Gap, Reason};
use crate::program::{Definition, Effects, Program};
use crate::source::description::Form;
use crate::target::{Architecture, System};

/// A Cortex-M has its own devices here, whatever the board is.
const SYSTEM_CONTROL: Range<u64> = 0xe000_0000..0xe010_0000;
/// The entries of a vector table before that of the first line.
const EXCEPTIONS: u64 = 16;

#[derive(Debug)]
pub struct FirmwareRules {
    /// Whether a number may be an address.
    pub has_devices: bool,
    pub ranges: Vec<Range<u64>>,
    /// Whether the user has stated them, so that there is nothing outside.
    pub is_exhaustive: bool,
    pub handlers: Vec<Handler>,
    /// What the handlers use.
    pub shared: Effects,
    /// Whether the entry runs from reset, in a program that enables its lines itself.
    pub starts_disabled: bool,
    /// A symbol of the linker's that the entry uses, and whose value qsym has chosen.
    invented: Option<String>,
}

#[derive(Debug)]
pub struct Handler {
    pub function: u32,
    /// Its number in a Cortex-M's interrupt controller.
    pub line: Option<u32>,
}

impl FirmwareRules {
    /// `None` for a program under a system, of which the user has said nothing.
    pub fn new(program: &Program, entry: u32, stated: &[Range<u64>], handlers: &[u32]) -> Option<FirmwareRules> {
        let has_devices = program.target.system == System::Bare || !stated.is_empty() || !program.memory.is_empty();
        if !has_devices && handlers.is_empty() {
            return None;
        }
        let is_arm = program.target.architecture == Architecture::Arm;
        let own = (is_arm && !stated.is_empty()).then_some(SYSTEM_CONTROL);
        let mut shared = Effects::default();
        for effects in
            (!handlers.is_empty()).then(|| program.effects(handlers)).into_iter().flat_map(|all| all.into_values())
        {
            shared.reads.extend(effects.reads);
            shared.writes.extend(effects.writes);
            shared.follows_pointers |= effects.follows_pointers;
        }
        let roots = handlers.iter().chain([&entry]).map(|&function| program.function(function).symbol);
        let reached = Vec::from_iter(program.reachable_from(roots).into_iter().filter_map(|id| program.symbol(id)));
        Some(FirmwareRules {
            has_devices,
            ranges: stated.iter().chain(&program.memory).cloned().chain(own).collect(),
            is_exhaustive: !stated.is_empty(),
            handlers: handlers
                .iter()
                .map(|&function| Handler { function, line: line_of(program, function).filter(|_| is_arm) })
                .collect(),
            shared,
            starts_disabled: &*program.function(entry).ir.name == "main"
                && reached.iter().any(|symbol| symbol.name.ends_with("NVIC_EnableIRQ")),
            invented: reached.iter().find(|symbol| symbol.is_invented).map(|symbol| symbol.name.to_string()),
        })
    }
}

/// CMSIS numbers `UART_IRQHandler` in `UART_IRQn`. Otherwise its place in a vector table says.
fn line_of(program: &Program, function: u32) -> Option<u32> {
    let function = program.function(function);
    let stem = ["_IRQHandler", "_Handler"].iter().find_map(|end| function.ir.name.strip_suffix(end));
    let types = program.sources.descriptions().flat_map(|description| &description.types);
    let mut named = types.flat_map(|own| if let Form::Enumeration(_, values) = &own.form { &values[..] } else { &[] });
    if let Some((_, line)) = named.find(|(name, _)| stem.is_some() && name.strip_suffix("_IRQn") == stem) {
        return u32::try_from(*line).ok().filter(|&line| line < 1 << 9);
    }
    let is_table = |name: &str| ["vector", "isr"].iter().any(|word| name.to_lowercase().contains(word));
    let tables = program.symbols.iter().filter(|symbol| is_table(&symbol.name));
    let tables =
        tables.filter_map(|symbol| if let Definition::Data(data) = &symbol.definition { Some(data) } else { None });
    let tables = tables
        .filter(|table| table.addresses().any(|(offset, name)| offset == 4 && name.to_lowercase().contains("reset")));
    let is_it = |table: &crate::ir::Data, name| {
        program.address_of(table.span.file, name).origin().as_object() == Some(function.symbol)
    };
    let places = Vec::from_iter(tables.flat_map(|table| table.addresses().filter(move |(_, name)| is_it(table, name))));
    // One that serves several lines is masked by none of them.
    let [(offset, _)] = places[..] else { return None };
    (offset / 4).checked_sub(EXCEPTIONS).map(|line| line as u32)
}

#[inline]
pub fn firmware_rules<'a>(machine: &Machine<'a>) -> Option<&'a FirmwareRules> {
    machine.settings().find_room()
}

/// The innermost, which may be the entry.
pub fn running_handler<'a>(machine: &Machine<'a>) -> Option<&'a Handler> {
    let handlers = &firmware_rules(machine)?.handlers;
    let mut frames =
        machine.state.frames.iter().enumerate().rev().filter(|(depth, frame)| frame.interrupts || *depth == 0);
    frames.find_map(|(_, frame)| handlers.iter().find(|handler| handler.function == frame.function))
}

pub fn note_invented_symbols(machine: &mut Machine) {
    if let Some(name) = firmware_rules(machine).and_then(|rules| rules.invented.clone()) {
        machine.log.gaps.insert(Gap { site: machine.site(), reason: Reason::LinkerBound(name) });
    }
}
