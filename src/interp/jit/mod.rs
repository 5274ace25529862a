//! Runs concrete code as amd64 code, because choosing each instruction costs more than doing it.
//!
//! The code does only what [`fast`] does, on the same slots and memory, and counts the same steps, marks and work. It
//! leaves before anything else, so faults, forks and terms keep their one implementation. No report can therefore
//! depend on which functions are compiled, or when.

mod access;
mod arithmetic;
mod function;
mod known;
mod machine_code;
mod runtime;
mod transfer;
mod writer;

use std::cell::Cell;

pub use machine_code::MachineCode;

use super::{Executable, fast};
use crate::machine::Machine;
use crate::memory::Windows;
use crate::program::Operation;

thread_local! {
    /// Making a table of windows would take longer than a fuzzer's whole run. Those that wait here are all closed.
    static SPARE_WINDOWS: Cell<Option<Box<Windows>>> = const { Cell::new(None) };
}

/// Whether the run needs no record that only the interpreter keeps.
pub fn is_suited(machine: &Machine) -> bool {
    machine.comparisons.is_none() && !machine.settings().record.blocks
}

/// Stands in for [`fast::run`]. [`put_away_windows`] must follow before the state goes elsewhere.
pub fn run(machine: &mut Machine, executable: &Executable, until: u64) -> bool {
    if !cfg!(target_arch = "x86_64") || !machine.settings().compiles {
        return fast::run(machine, executable, until);
    }
    loop {
        let frame = *machine.state.top();
        if let Some(entry) = executable.machine_code.entry(machine.image, frame.site()) {
            let windows = machine.state.memory.windows(|| SPARE_WINDOWS.take().unwrap_or_default());
            debug_assert!(machine.state.memory.are_windows_in_place(&machine.image.globals));
            // SAFETY: the host is amd64, the entry is that of the innermost frame, and the windows are its memory's.
            unsafe { runtime::enter(machine, executable.callees(), entry, windows, until) };
            if machine.state.steps >= until {
                return true;
            }
            link_callee(machine, executable);
        }
        // The interpreter takes what the code has left, up to the next place at which that may be entered.
        let has_moved = fast::run(machine, executable, 0);
        if !has_moved || machine.state.steps >= until {
            return has_moved;
        }
    }
}

/// Lets compiled code make the call that it has just left at, if the callee is compiled by now.
#[inline]
fn link_callee(machine: &Machine, executable: &Executable) {
    let frame = machine.state.top();
    let code = machine.image.code(frame.function);
    if let Operation::Call(call) = code.details[frame.pc as usize].operation
        && let Some((symbol, function)) = code.calls[call as usize].plain_callee
        && executable.model(symbol).is_none()
        && let Some(prologue) = executable.machine_code.prologue(function)
    {
        executable.link(symbol, prologue);
    }
}

pub fn put_away_windows(machine: &mut Machine) {
    if let Some(windows) = machine.state.memory.take_windows() {
        SPARE_WINDOWS.set(Some(windows));
    }
}
