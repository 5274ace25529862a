//! A small change that keeps a program well typed and sure to end.

use fastrand::Rng;

use crate::il::{Instruction, Operand, Program};
use crate::opcodes::{Guard, OPCODES, STORES};

pub fn mutate(program: &Program, random: &mut Rng) -> Program {
    let mut mutant = program.clone();
    let blocks = mutant.functions.iter_mut().flat_map(|function| &mut function.blocks);
    let mut instructions: Vec<&mut Instruction> = blocks.flat_map(|block| &mut block.instructions).collect();
    random.shuffle(&mut instructions);
    // `equiv` ignores writable data that neither side uses, but the reference compares it all.
    if !instructions.into_iter().any(|instruction| change(instruction, random))
        && let Some(constants) = mutant.data.iter_mut().find(|data| data.is_read_only)
    {
        constants.bytes.iter_mut().for_each(|byte| *byte ^= 1);
    }
    mutant
}

/// False if the instruction must stay as it is.
fn change(instruction: &mut Instruction, random: &mut Rng) -> bool {
    match instruction {
        Instruction::Compute { opcode, operands, is_free: true, .. } => match (random.u32(..3), &mut operands[..]) {
            (0, [_, Operand::Bits(bits)]) => *bits = bits.wrapping_add(1),
            (1, [first, second]) if opcode.guard == Guard::None => std::mem::swap(first, second),
            _ => {
                let shape = (opcode.result, opcode.guard, &opcode.operands);
                let alike = OPCODES.iter().filter(|other| (other.result, other.guard, &other.operands) == shape);
                *opcode = random.choice(alike.collect::<Vec<_>>()).expect("an opcode is like itself");
            }
        },
        // A slot that is read at a wider size would be left undefined in part, so the size stays.
        Instruction::Store { store, value, .. } if store.bytes < STORES[3].bytes => {
            *value = Operand::Bits(random.u64(..2))
        }
        _ => return false,
    }
    true
}
