//! Making a local of a known size, and beginning or ending its scope. These are too frequent for the general path.

use crate::ir::Rule;
use crate::lang::c;
use crate::machine::Machine;
use crate::program::{Code, Operation};
use crate::term::Term;

#[inline]
pub fn is_change(operation: Operation) -> bool {
    use Rule::*;
    matches!(
        operation,
        Operation::Alloc { .. }
            | Operation::Check(
                ScopeBegins | ScopeResumes | ScopeEnds | RoundBegins | RoundEnds | Constant | Aligned,
                _
            )
    )
}

/// Does the current instruction, and stays at it. `None`, with nothing done, if that needs the general path.
pub fn change(machine: &mut Machine, code: &Code) -> Option<()> {
    let pc = machine.state.top().pc as usize;
    let (instruction, operation) =
        (&code.instructions[pc], Some(code.details[pc].operation).filter(|&own| is_change(own))?);
    let operands = [instruction.first, instruction.second].map(|slot| machine.state.slot(slot));
    let result = match (operation, operands[0]) {
        (Operation::Alloc { align }, size)
            if size.is_plain() && size.bits < 1 << 32 && machine.has_stack_for(size.bits) =>
        {
            Some(machine.allocate_local(Term::long(size.bits), align.into()).ok()?)
        }
        (Operation::Check(rule, class), _) => c::apply_rule(machine, rule, class, operands, instruction.mark).ok()?,
        _ => return None,
    };
    result.into_iter().for_each(|local| machine.state.set_slot(instruction.result, local));
    Some(())
}
