//! Finds the loops that scan a C string. The IL has no types, so this is the only sign of one.

use fixedbitset::FixedBitSet;

use super::code::{Block, Code, Operation, Scan};
use super::dataflow::{Dataflow, computes};
use crate::ir::{Comparison, Opcode};
use crate::memory::Value;

pub(super) fn scans(code: &Code, flow: &Dataflow) -> Vec<Scan> {
    let mut loops: Vec<_> = (0..).zip(&code.blocks).filter(|(_, block)| block.loop_end > block.start).collect();
    loops.sort_by_key(|(_, block)| block.start);
    loops.dedup_by(|(_, inner), (_, outer)| inner.start < outer.loop_end);
    let operation = |pc: usize| code.details[pc].operation;
    let loads_byte = |&pc: &usize| matches!(operation(pc), Operation::Load { bytes: 1, .. });
    let keeps_zero = |pc: usize| match operation(pc) {
        Operation::Move | Operation::Compute(Opcode::Extend { .. }, _) => true,
        Operation::Compute(Opcode::Compare(Comparison::Eq | Comparison::Ne, _), _) => {
            code.effects(pc).0.iter().any(|&slot| code.frame[slot as usize] == Value::ZERO)
        }
        _ => false,
    };
    let is_given_limit = |exit: usize| {
        let (values, makers) = origins(flow, exit, |pc| computes(code, pc));
        let is_given = code.parameters.iter().any(|&slot| values[slot as usize])
            || makers.iter().any(|&pc| matches!(operation(pc), Operation::Load { .. }));
        is_given && !makers.iter().any(loads_byte)
    };
    let scan = |(header, block): (u32, &Block)| {
        let is_exit = |&pc: &usize| {
            let own = code.block_at(pc as u32);
            operation(pc) == Operation::Branch
                && own.in_loop.is_some_and(|id| id.0 == header)
                && own.exits.contains(&true)
        };
        let exits: Vec<usize> = (block.start as usize..block.loop_end as usize).filter(is_exit).collect();
        let tests = exits.iter().flat_map(|&exit| origins(flow, exit, keeps_zero).1).filter(loads_byte);
        let tests: Vec<u32> = tests.map(|pc| pc as u32).collect();
        (!tests.is_empty() && !exits.into_iter().any(is_given_limit))
            .then_some(Scan { positions: block.start..block.loop_end, tests })
    };
    loops.into_iter().filter_map(scan).collect()
}

/// The values that feed an instruction through those that pass, and the instructions that make them.
fn origins(flow: &Dataflow, pc: usize, passes: impl Fn(usize) -> bool) -> (FixedBitSet, Vec<usize>) {
    let values = flow.feeding(flow.sources[pc].to_vec(), passes);
    let makers = values.ones().flat_map(|value| &flow.makers[value]).copied().collect();
    (values, makers)
}
