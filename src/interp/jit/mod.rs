//! Runs a long path as amd64 code, because choosing each instruction costs more than doing it.
//!
//! The code does only what [`fast`] does in line, on the same slots and memory. It returns before any other
//! instruction, so that faults, forks and terms all keep their one implementation.

mod access;
mod assemble;
mod compiled;
mod known;
mod windows;

pub use compiled::Compiled;
pub use windows::Windows;

use super::{Executable, call, detour, fast};
use crate::ir::Rule;
use crate::lang::c;
use crate::machine::{Machine, State};
use crate::memory::Value;
use crate::program::{Code, Kind, Operation};
use crate::term::Term;

/// A shorter path would not repay its compilation. Tests are short, and must meet both ways of running.
const WARM_UP_STEPS: u64 = if cfg!(debug_assertions) { 1 << 8 } else { 1 << 20 };

/// Whether the path is worth compiling, and needs no record that only the interpreter keeps.
pub fn is_warm(machine: &Machine) -> bool {
    machine.state.steps >= WARM_UP_STEPS && machine.comparisons.is_none() && !machine.settings().record.blocks
}

pub fn is_suited(machine: &Machine) -> bool {
    cfg!(target_arch = "x86_64") && machine.settings().compiles && is_warm(machine)
}

/// Stands in for [`fast::run`].
pub fn run(machine: &mut Machine, executable: &Executable, windows: &mut Windows, until: u64) -> bool {
    // The general path may have moved, shared or freed any chunk.
    windows.close_all();
    loop {
        let function = machine.state.top().function;
        let (code, Some(compiled)) = (machine.image.code(function), executable.compiled(function)) else {
            return fast::run(machine, executable, until);
        };
        let pc = run_frame(machine, code, compiled, windows, until);
        let has_moved = match code.instructions[pc].kind {
            Kind::Jump | Kind::Branch => fast::run(machine, executable, 0),
            Kind::Call => call::transfer_plainly(machine, executable, code, pc),
            Kind::Return => {
                let state = &machine.state;
                for &id in &state.stack_objects[state.top().first_object as usize..] {
                    windows.close_object(machine.object(id));
                }
                call::transfer_plainly(machine, executable, code, pc)
            }
            _ if change_local(machine, code, pc, windows).is_some() => continue,
            _ => false,
        };
        if !has_moved || machine.state.steps >= until {
            return has_moved;
        }
    }
}

/// Gives the position of the first instruction that needs more than the slots and memory.
#[inline]
fn run_frame(machine: &mut Machine, code: &Code, compiled: &Compiled, windows: &mut Windows, until: u64) -> usize {
    let (image, terms) = (machine.image, machine.terms);
    let State { frames, registers, memory, steps, .. } = &mut *machine.state;
    let frame = frames.last_mut().expect("a running state has a frame");
    let slots = &mut registers[frame.base as usize..];
    let (mut pc, fuel) = (frame.pc as usize, until.saturating_sub(*steps).min(1 << 32) as i64);
    let mut left = fuel;
    loop {
        debug_assert!(windows.are_in_place(memory, &image.globals), "a chunk has moved under an open window");
        // SAFETY: `run` and this loop close each window before its chunk can move or be freed.
        (pc, left) = unsafe { compiled.run(&machine.hits, pc, slots, windows, left) };
        let instruction = &code.instructions[pc];
        if matches!(instruction.kind, Kind::Call | Kind::Return) {
            break;
        }
        let (operation, operand) = (code.details[pc].operation, |slot: u32| slots[slot as usize]);
        match operation {
            Operation::Load { .. } if windows.open_to_read(memory, &image.globals, operand(instruction.first)) => {
                continue;
            }
            Operation::Store { .. } if windows.open_to_write(memory, operand(instruction.second)) => continue,
            Operation::Store { bytes } => windows.close_shared(operand(instruction.second).bits, bytes.into()),
            Operation::Blit { bytes } => {
                // Each of the two may close the other, so they are only for the next time.
                windows.open_to_read(memory, &image.globals, operand(instruction.first));
                windows.open_to_write(memory, operand(instruction.second));
                windows.close_shared(operand(instruction.second).bits, bytes);
            }
            // The access that follows wants the same window, which the check will use the next time.
            Operation::Check(Rule::Alignment, _) => {
                windows.open_to_read(memory, &image.globals, operand(instruction.first));
            }
            Operation::Load { .. } | Operation::Compute(..) | Operation::Check(..) => {}
            _ => break,
        }
        if detour::execute(image, terms, memory, slots, instruction, operation).is_none() {
            break;
        }
        pc += 1;
    }
    (frame.pc, *steps) = (pc as u32, *steps + (fuel - left) as u64);
    pc
}

/// Makes a local of a known size, or begins or ends its scope. These are too frequent to close every window for.
fn change_local(machine: &mut Machine, code: &Code, pc: usize, windows: &mut Windows) -> Option<()> {
    let instruction = &code.instructions[pc];
    match code.details[pc].operation {
        Operation::Alloc { align } => {
            let size = machine.state.slot(instruction.first);
            let size =
                Some(size.bits).filter(|&bits| size.is_plain() && bits < 1 << 32 && machine.has_stack_for(bits))?;
            let local = machine.allocate_local(Term::long(size), align.into()).ok()?;
            machine.state.set_slot(instruction.result, local);
        }
        Operation::Check(Rule::RoundBegins, _) => {
            let local = machine.begin_round(machine.state.slot(instruction.first)).ok()?;
            machine.state.set_slot(instruction.result, local);
        }
        Operation::Check(
            rule @ (Rule::ScopeBegins | Rule::ScopeResumes | Rule::ScopeEnds | Rule::RoundEnds),
            class,
        ) => {
            let local = machine.state.slot(instruction.first);
            windows.close_object(machine.state.memory.get(&machine.image.globals, local.concrete_object()?)?);
            c::apply_rule(machine, rule, class, [local, Value::ZERO], 0).ok()?;
        }
        _ => return None,
    }
    machine.state.top_mut().pc += 1;
    Some(())
}
