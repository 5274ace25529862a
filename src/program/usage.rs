//! Works out what is done with each slot: when it is live and what it feeds.

use fixedbitset::FixedBitSet;

use super::code::{Code, Kind, Operation, Usage};
use super::dataflow::{Dataflow, computes};
use super::scan::scans;
use crate::ir::{Class, Opcode};
use crate::memory::{ObjectId, Value};

impl Code {
    pub fn usage(&self) -> &Usage {
        self.usage.get_or_init(|| Usage::new(self))
    }
}

impl Usage {
    /// The fields whose loads steer the function, each as its global, if any, and its offset unless
    /// that is an index.
    pub fn steering_fields(code: &Code) -> Vec<(Option<ObjectId>, Option<u64>)> {
        let steers = |&pc: &usize| {
            matches!(code.details[pc].operation, Operation::Load { .. })
                && Usage::result_of(code, pc).is_some_and(|value| code.usage().steers(value, false))
        };
        let field = |pc: usize| {
            let address = code.instructions[pc].first;
            let sum = pc.checked_sub(1).filter(|&before| {
                code.instructions[before].kind == Kind::Add64 && code.instructions[before].result == address
            });
            let (base, offset) = sum.map_or((address, Value::ZERO), |sum| {
                (code.instructions[sum].first, code.frame[code.instructions[sum].second as usize])
            });
            let is_wide = matches!(code.details[pc].operation, Operation::Load { bytes: 4 | 8, .. });
            let offset = offset.is_plain().then_some(offset.bits);
            (is_wide || offset.is_none()).then(|| (code.frame[base as usize].origin().as_object(), offset))
        };
        (0..code.instructions.len()).filter(steers).filter_map(field).collect()
    }

    fn new(code: &Code) -> Usage {
        let (mut steering, mut returned) = (Vec::new(), Vec::new());
        let flow = Dataflow::new(code);
        for (pc, sources) in flow.sources.iter().enumerate() {
            let operation = code.details[pc].operation;
            match operation {
                Operation::Load { .. } | Operation::Alloc { .. } | Operation::Blit { .. } => steering.extend(sources),
                Operation::Store { .. } => steering.push(sources[1]),
                Operation::Branch if code.block_at(pc as u32).exits.contains(&true) => steering.extend(sources),
                Operation::Compute(
                    Opcode::Div | Opcode::Rem | Opcode::UDiv | Opcode::URem,
                    Class::Word | Class::Long,
                ) => steering.push(sources[1]),
                Operation::Return { .. } => returned.extend(sources),
                Operation::Call(_) => steering.push(sources[0]),
                _ => {}
            }
        }
        let [steering, returned] = [steering, returned].map(|values| flow.feeding(values, |pc| computes(code, pc)));
        Usage { live: liveness(code), steering, returned, scans: scans(code, &flow) }
    }
}

fn liveness(code: &Code) -> Vec<FixedBitSet> {
    let mut live = vec![FixedBitSet::with_capacity(code.frame.len()); code.blocks.len()];
    if code.sets_jumps {
        live.iter_mut().for_each(|slots| slots.insert_range(..code.first_scratch as usize));
        return live;
    }
    let block_of = |pc: u32| code.details[pc as usize].block.0 as usize;
    let mut now = FixedBitSet::with_capacity(code.frame.len());
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (pc, instruction) in code.instructions.iter().enumerate().rev() {
            match code.details[pc].operation {
                Operation::Jump | Operation::Branch => {
                    now.clone_from(&live[block_of(instruction.result)]);
                    now.union_with(&live[block_of(instruction.second)]);
                }
                Operation::Return { .. } | Operation::Halt => now.clear(),
                _ => {}
            }
            let (sources, result) = code.effects(pc);
            result.into_iter().for_each(|slot| now.remove(slot as usize));
            now.extend(sources.into_iter().map(|slot| slot as usize));
            let block = block_of(pc as u32);
            if code.blocks[block].start as usize == pc && live[block] != now {
                live[block].clone_from(&now);
                changed = true;
            }
        }
    }
    live
}

impl Code {
    /// The slots that may be read from the instruction at `pc` on.
    pub fn live_before(&self, pc: usize) -> FixedBitSet {
        let is_last = |&at: &usize| {
            matches!(
                self.details[at].operation,
                Operation::Jump | Operation::Branch | Operation::Return { .. } | Operation::Halt
            )
        };
        let last = (pc..self.details.len()).find(is_last).expect("each block has an end");
        let mut live = FixedBitSet::with_capacity(self.frame.len());
        if self.sets_jumps {
            live.insert_range(..);
            return live;
        }
        if matches!(self.details[last].operation, Operation::Jump | Operation::Branch) {
            for target in [self.instructions[last].result, self.instructions[last].second] {
                live.union_with(&self.usage().live[self.details[target as usize].block.0 as usize]);
            }
        }
        for (sources, result) in (pc..=last).rev().map(|at| self.effects(at)) {
            result.into_iter().for_each(|slot| live.remove(slot as usize));
            live.extend(sources.into_iter().map(|slot| slot as usize));
        }
        live
    }

    /// The slots whose values must last while the call at `pc` runs.
    pub fn live_across_call(&self, pc: usize) -> FixedBitSet {
        let mut live = self.live_before(pc + 1);
        self.effects(pc).1.into_iter().for_each(|slot| live.remove(slot as usize));
        if let Operation::Call(call) = self.details[pc].operation {
            live.extend(self.calls[call as usize].result_space.map(|slot| slot as usize));
        }
        live
    }
}
