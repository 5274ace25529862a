//! `setjmp` and `longjmp`. A `jmp_buf` points to a stack object that `setjmp` makes, so a jump
//! into a function that has returned is found as any other use of its locals is.

use super::{Arguments, Function, returns};
use crate::lang::c;
use crate::machine::{CallResult, Intent, Machine, Returned};
use crate::memory::{Background, Content, Storage, Value};
use crate::outcome::{FaultKind, OrEnd};
use crate::program::Operation;
use crate::term::Term;

/// glibc saves so many registers on amd64, and no other target has a smaller buffer.
const BUFFER_WORDS: u64 = 8;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" => setjmp,
        "longjmp" | "_longjmp" | "siglongjmp" => longjmp,
        _ => return None,
    })
}

/// The record holds each slot of the frame.
fn record_size(machine: &Machine, function: u32) -> Term {
    Term::long(8 * machine.image.code(function).frame.len() as u64 + 1)
}

fn setjmp(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let size = BUFFER_WORDS * u64::from(machine.target().pointer_bytes());
    let (buffer, function) = (machine.locate(arguments.get(0), size, Intent::Write)?, machine.state.top().function);
    let mut saved = Content::from(Background::Zero);
    for slot in 0..machine.image.code(function).frame.len() as u32 {
        saved.store(machine.terms, 8 * u64::from(slot), 8, machine.state.slot(slot));
    }
    let record = machine.allocate(Storage::Stack, record_size(machine, function), saved)?;
    machine.write(buffer, 0, 8, record)?;
    returns(Value::ZERO)
}

fn longjmp(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (terms, value) = (machine.terms, arguments.integer(machine, 1, 32)?);
    let pointer = machine.load(arguments.get(0), 8)?;
    let record = machine.locate(pointer, 1, Intent::Read)?;
    let (state, object) = (&machine.state, machine.object(record.object));
    let site = object.allocated;
    let position = state.stack_objects.iter().rposition(|&id| id == record.object);
    let depth =
        position.and_then(|position| state.frames.iter().rposition(|frame| frame.first_object as usize <= position));
    let Some(depth) = depth.filter(|&depth| {
        state.frames[depth].function == site.function
            && object.size == Some(record_size(machine, site.function))
            && matches!(machine.image.detail(site).operation, Operation::Call(_))
    }) else {
        return Err(machine.fault(FaultKind::BadCall, "`longjmp` is given a buffer that `setjmp` did not fill").into());
    };
    while machine.state.frames.len() > depth + 1 {
        machine.leave();
    }
    let code = machine.image.code(site.function);
    // A variable that is a register here may be one in an optimised build, where the jump would undo its changes.
    let loses_changes = c::is_in_c(machine) && machine.checks(FaultKind::Uninitialized);
    for slot in 0..code.frame.len() as u32 {
        let (saved, latest) = (machine.read(record, 8 * u64::from(slot), 8)?, machine.state.slot(slot));
        if slot >= code.first_scratch {
            // Later code has reused it for other values.
            machine.state.set_slot(slot, saved);
        } else if loses_changes && code.variables.contains(&slot) {
            let is_changed = terms.not(terms.eq(saved.term(terms, 64), latest.term(terms, 64)));
            let is_lost = terms.or(is_changed, terms.nonzero(saved.undefined(terms, 64)));
            machine.state.set_slot(slot, Value::choose(terms, 64, is_lost, Value::UNDEFINED, latest));
        }
    }
    machine.state.top_mut().pc = site.pc;
    machine.resume(CallResult::Scalar(terms.ite(terms.nonzero(value), value, Term::word(1)).into()))?;
    Ok(Returned::Elsewhere)
}
