//! In translated IL, a call of a symbol such as `$qsym.sum` is a check.

use crate::ir::{Call, InstructionKind, Module, Operand, Rule};

pub fn recognise(mut module: Module) -> Module {
    let blocks = module.functions.iter_mut().flat_map(|function| &mut function.blocks);
    for instruction in blocks.flat_map(|block| &mut block.instructions) {
        if let InstructionKind::Call(call) = &instruction.kind
            && let Some(check) = as_check(call)
        {
            instruction.kind = check;
        }
    }
    module
}

fn as_check(call: &Call) -> Option<InstructionKind> {
    let (Operand::Symbol(name), [(abi, first), (other, second), rest @ ..], None) =
        (&call.callee, &call.arguments[..], &call.result)
    else {
        return None;
    };
    let rule =
        Rule::named(name).filter(|rule| abi == other && (!rule.assigns() || matches!(first, Operand::Temp(_))))?;
    let constant = match rest {
        [] => 0,
        [(_, Operand::Bits(bits))] => u32::try_from(*bits).ok()?,
        _ => return None,
    };
    Some(InstructionKind::Check { rule, class: abi.class(), operands: [first.clone(), second.clone()], constant })
}
