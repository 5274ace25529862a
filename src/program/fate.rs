//! Follows the result of a call forwards, to see whether the program could notice that the call has failed.

use std::collections::BTreeSet;

use super::code::{Code, Fate, Operation, Slot};
use super::{Definition, Program};
use crate::ir::{Opcode, Rule};

const MOST_STEPS: usize = 20_000;
const ABORTS: [&str; 7] =
    ["abort", "__assert_fail", "__assert_func", "__assert_rtn", "rt.abort", "rt.abort_fixed", "qsym.abort_fixed"];

impl Program {
    /// `pc` is the position of a call.
    pub fn fate(&self, code: &Code, pc: u32) -> Fate {
        let Operation::Call(call) = code.details[pc as usize].operation else { return Fate::Trusted };
        *code.calls[call as usize].fate.get_or_init(|| self.follow(code, pc))
    }

    fn follow(&self, code: &Code, call: u32) -> Fate {
        let mut pending = vec![(call + 1, BTreeSet::<Slot>::from_iter(code.effects(call as usize).1))];
        let (mut seen, mut fate) = (BTreeSet::new(), Fate::Trusted);
        while let Some((pc, mut holders)) = pending.pop() {
            if holders.is_empty() || !seen.insert((pc, holders.clone())) {
                continue;
            }
            let (instruction, (sources, result)) = (&code.instructions[pc as usize], code.effects(pc as usize));
            let is_used = sources.iter().any(|slot| holders.contains(slot));
            let targets = [instruction.result, instruction.second];
            let operation = code.details[pc as usize].operation;
            match operation {
                _ if seen.len() > MOST_STEPS => return Fate::Tested,
                Operation::Branch if is_used && targets.iter().any(|&target| self.aborts_at(code, target)) => {
                    fate = fate.max(Fate::Demanded)
                }
                Operation::Branch if is_used => return Fate::Tested,
                Operation::Branch | Operation::Jump => {
                    holders.retain(|&slot| slot < code.first_scratch);
                    pending.extend(targets.map(|target| (target, holders.clone())))
                }
                Operation::Return { .. } if is_used => fate = fate.max(Fate::Returned),
                Operation::Return { .. } | Operation::Halt | Operation::Target => {}
                Operation::Store { .. } if is_used && !holders.contains(&instruction.second) => return Fate::Tested,
                Operation::Load { .. }
                | Operation::Store { .. }
                | Operation::Blit { .. }
                | Operation::Check(Rule::HasMembers | Rule::NonNullArgument, _)
                    if is_used => {}
                Operation::Call(_) if is_used && !self.calls_library(code, pc) => return Fate::Tested,
                _ => {
                    // To compare two places in a block says nothing of whether there is one.
                    let is_between_holders = matches!(operation, Operation::Compute(Opcode::Compare(..), _))
                        && [instruction.first, instruction.second].iter().all(|slot| holders.contains(slot));
                    let is_passed_on = is_used && !is_between_holders && !matches!(operation, Operation::Call(_));
                    holders.retain(|&slot| Some(slot) != result);
                    holders.extend(result.filter(|_| is_passed_on));
                    pending.push((pc + 1, holders));
                }
            }
        }
        fate
    }

    fn calls_library(&self, code: &Code, pc: u32) -> bool {
        let symbol = code.callee(pc).and_then(|id| self.symbol(id));
        symbol.is_some_and(|own| own.is_in_library || own.built_in && !matches!(own.definition, Definition::Missing))
    }

    fn aborts_at(&self, code: &Code, mut pc: u32) -> bool {
        loop {
            match code.details[pc as usize].operation {
                Operation::Call(_) => {
                    return code
                        .callee(pc)
                        .and_then(|id| self.symbol(id))
                        .is_some_and(|own| ABORTS.contains(&&*own.name));
                }
                Operation::Jump if code.instructions[pc as usize].result > pc => {
                    pc = code.instructions[pc as usize].result
                }
                Operation::Jump
                | Operation::Branch
                | Operation::Return { .. }
                | Operation::Halt
                | Operation::Target => return false,
                _ => pc += 1,
            }
        }
    }
}
