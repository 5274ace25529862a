//! Which instructions feed which within one function.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::{Code, Operation, Usage};

/// Values are numbered as [`Usage::result_of`] says, since a scratch slot is a new one at each write.
pub struct Dataflow {
    /// For each instruction, the values that it reads.
    pub sources: Vec<SmallVec<[usize; 2]>>,
    /// For each value, the instructions that write it.
    pub makers: Vec<SmallVec<[usize; 1]>>,
}

impl Dataflow {
    pub fn new(code: &Code) -> Dataflow {
        let makers = vec![SmallVec::new(); code.frame.len() + code.instructions.len()];
        let (mut flow, mut latest) = (Dataflow { sources: Vec::new(), makers }, FxHashMap::default());
        for (pc, instruction) in code.instructions.iter().enumerate() {
            flow.sources
                .push(code.effects(pc).0.iter().map(|slot| *latest.get(slot).unwrap_or(&(*slot as usize))).collect());
            if let Some(value) = Usage::result_of(code, pc) {
                latest.insert(instruction.result, value);
                flow.makers[value].push(pc);
            }
        }
        flow
    }

    /// The values, and all that feed them through instructions that pass.
    pub fn feeding(&self, mut pending: Vec<usize>, passes: impl Fn(usize) -> bool) -> FixedBitSet {
        let mut reached = FixedBitSet::with_capacity(self.makers.len());
        while let Some(value) = pending.pop() {
            if !reached.put(value) {
                pending.extend(self.makers[value].iter().filter(|&&pc| passes(pc)).flat_map(|&pc| &self.sources[pc]));
            }
        }
        reached
    }
}

/// Whether the instruction's result comes from its operands alone.
pub fn computes(code: &Code, pc: usize) -> bool {
    matches!(code.details[pc].operation, Operation::Move | Operation::Compute(..))
}
