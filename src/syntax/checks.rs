//! In translated IL, a call of a symbol such as `$qsym.sum` is a check.

use crate::ir::{InstructionKind, Module, Operand, Rule};

pub fn recognise(mut module: Module) -> Module {
    let blocks = module.functions.iter_mut().flat_map(|function| &mut function.blocks);
    for instruction in blocks.flat_map(|block| &mut block.instructions) {
        if let InstructionKind::Call(call) = &instruction.kind
            && let (Operand::Symbol(name), [(abi, first), (other, second)], None) =
                (&call.callee, &call.arguments[..], &call.result)
            && let Some(rule) = Rule::named(name).filter(|_| abi == other)
        {
            instruction.kind =
                InstructionKind::Check { rule, class: abi.class(), operands: [first.clone(), second.clone()] };
        }
    }
    module
}
