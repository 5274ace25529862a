//! The numbers that a project's own calls pass, which are evidence of what its functions are meant for.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::ir::{InstructionKind, Operand};
use crate::program::{Definition, Program};
use crate::term::{mask, signed};

/// By callee and position, the least and the greatest constant that is passed. There is no range if some call
/// computes the number.
pub struct CallSites(BTreeMap<(u32, usize), Option<RangeInclusive<i64>>>);

impl CallSites {
    pub fn new(program: &Program) -> CallSites {
        let mut passed = BTreeMap::new();
        for caller in program.functions.iter().filter(|function| !function.built_in) {
            for instruction in caller.ir.blocks.iter().flat_map(|block| &block.instructions) {
                let InstructionKind::Call(call) = &instruction.kind else { continue };
                let Operand::Symbol(name) = &call.callee else { continue };
                let Definition::Function(callee) = program.lookup(caller.ir.span.file, name).definition else {
                    continue;
                };
                for (position, (abi, argument)) in call.arguments.iter().enumerate() {
                    let &Operand::Bits(bits) = argument else {
                        passed.insert((callee, position), None);
                        continue;
                    };
                    let number = signed(bits & mask(abi.class().bits()), abi.class().bits());
                    if let Some(known) = passed.entry((callee, position)).or_insert(Some(number..=number)) {
                        *known = number.min(*known.start())..=number.max(*known.end());
                    }
                }
            }
        }
        CallSites(passed)
    }

    pub fn constants(&self, callee: u32, position: usize) -> Option<RangeInclusive<i64>> {
        self.0.get(&(callee, position))?.clone()
    }
}
