//! What is done with each slot: when it is live, what it feeds, and which slots can be shared.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::code::{Code, Kind, Operation, Slot};
use crate::ir::{Class, Opcode};
use crate::memory::{ObjectId, Value};

/// Rewrites the slots that an instruction reads, then the one it writes.
fn rename(code: &mut Code, pc: usize, read: impl Fn(Slot) -> Slot, written: impl FnOnce(Slot) -> Slot) {
    let (sources, result) = code.effects(pc);
    let instruction = &mut code.instructions[pc];
    match code.details[pc].operation {
        _ if sources.is_empty() => {}
        Operation::Branch | Operation::Return { .. } => instruction.first = read(instruction.first),
        operation => {
            (instruction.first, instruction.second) = (read(instruction.first), read(instruction.second));
            if let Operation::Call(call) = operation {
                let call = &mut code.calls[call as usize];
                let arguments = call.arguments.iter_mut().map(|argument| &mut argument.slot);
                arguments.chain(&mut call.env).chain(&mut call.result_space).for_each(|slot| *slot = read(*slot));
            }
        }
    }
    if result.is_some() {
        instruction.result = written(instruction.result);
    }
}

/// For each slot that is written once and then read only in that block, its last position.
fn short_lives(code: &Code) -> Vec<Option<usize>> {
    let mut lives: Vec<Option<usize>> = vec![None; code.frame.len()];
    let mut long = FixedBitSet::with_capacity(code.frame.len());
    let guards = code.blocks.iter().flat_map(|block| block.guards.iter().flatten());
    long.extend(code.parameters.iter().chain(&code.env).chain(&code.surplus).chain(guards).map(|&slot| slot as usize));
    for pc in 0..code.instructions.len() {
        let (sources, result) = code.effects(pc);
        for slot in sources.into_iter().map(|slot| slot as usize) {
            let nearby = lives[slot].is_some_and(|last| code.details[last].block == code.details[pc].block);
            long.set(slot, long[slot] || !nearby);
            lives[slot] = Some(pc);
        }
        if let Some(slot) = result.map(|slot| slot as usize) {
            long.set(slot, long[slot] || lives[slot].replace(pc).is_some());
        }
    }
    lives.iter().enumerate().map(|(slot, last)| last.filter(|_| !long[slot])).collect()
}

/// Drops moves to short-lived slots, and lets those slots share space. Forks copy the frame, and
/// front ends make a temporary for every step, so this shrinks both.
pub(super) fn compact(code: &mut Code) {
    /// How far ahead a move's source is checked for being overwritten.
    const LOOKAHEAD: usize = 32;
    let mut lives = short_lives(code);
    let count = code.instructions.len();
    let mut aliases: Vec<Slot> = (0..code.frame.len() as Slot).collect();
    let mut kept = vec![true; count];
    for pc in 0..count {
        rename(code, pc, |slot| aliases[slot as usize], |slot| slot);
        let (result, source) = (code.instructions[pc].result as usize, code.instructions[pc].first as usize);
        if code.details[pc].operation != Operation::Move {
            continue;
        }
        if let Some(last) = lives[result].filter(|last| last - pc < LOOKAHEAD)
            && (pc + 1..last).all(|later| code.effects(later).1 != Some(source as Slot))
        {
            (aliases[result], kept[pc]) = (source as Slot, false);
            lives[source] = lives[source].map(|own| own.max(last));
        } else if lives[source] == Some(pc) && kept[pc - 1] && code.effects(pc - 1).1 == Some(source as Slot) {
            (code.instructions[pc - 1].result, kept[pc]) = (result as Slot, false);
        }
    }
    share_scratch(code, &lives, &kept);
    let mut positions = vec![0; count + 1];
    for pc in 0..count {
        positions[pc + 1] = positions[pc] + u32::from(kept[pc]);
    }
    for block in &mut code.blocks {
        (block.start, block.loop_end) = (positions[block.start as usize], positions[block.loop_end as usize]);
    }
    let (mut first, mut second) = (kept.iter(), kept.iter());
    code.instructions.retain(|_| first.next() == Some(&true));
    code.details.retain(|_| second.next() == Some(&true));
}

fn share_scratch(code: &mut Code, lives: &[Option<usize>], kept: &[bool]) {
    let mut numbers: Vec<Slot> = vec![0; lives.len()];
    let old = std::mem::take(&mut code.frame);
    for slot in (0..old.len()).filter(|&slot| lives[slot].is_none()) {
        numbers[slot] = code.frame.len() as Slot;
        code.frame.push(old[slot]);
    }
    code.first_scratch = code.frame.len() as Slot;
    let mut free = Vec::new();
    for pc in (0..kept.len()).filter(|&pc| kept[pc]) {
        let (mut sources, result) = code.effects(pc);
        if let Some(slot) = result.filter(|&slot| lives[slot as usize].is_some()) {
            numbers[slot as usize] = free.pop().unwrap_or_else(|| {
                code.frame.push(Value::UNDEFINED);
                code.frame.len() as Slot - 1
            });
            sources.push(slot);
        }
        rename(code, pc, |slot| numbers[slot as usize], |slot| numbers[slot as usize]);
        sources.sort_unstable();
        sources.dedup();
        free.extend(
            sources.iter().filter(|&&slot| lives[slot as usize] == Some(pc)).map(|&slot| numbers[slot as usize]),
        );
    }
    let guards = code.blocks.iter_mut().flat_map(|block| block.guards.iter_mut().flatten());
    code.parameters
        .iter_mut()
        .chain(&mut code.env)
        .chain(&mut code.surplus)
        .chain(guards)
        .for_each(|slot| *slot = numbers[*slot as usize]);
}

/// What merging needs to know about a function's slots.
pub struct Usage {
    /// For each block, the slots whose values on entry may be read.
    pub live: Vec<FixedBitSet>,
    /// Values that feed an address, a size or the end of a loop: making one symbolic costs queries.
    /// A slot stands for itself; after the slots, a position stands for a scratch result made there.
    steering: FixedBitSet,
    /// Values that feed the function's result.
    returned: FixedBitSet,
}

impl Usage {
    /// `result_steers` says whether the function's own result steers its caller.
    pub fn steers(&self, value: usize, result_steers: bool) -> bool {
        self.steering[value] || result_steers && self.returned[value]
    }

    /// How [`Usage::steers`] knows the result of an instruction.
    pub fn result_of(code: &Code, pc: usize) -> Option<usize> {
        let result = code.effects(pc).1?;
        Some(if result >= code.first_scratch { code.frame.len() + pc } else { result as usize })
    }

    /// The fields whose loads steer the function, each as its global, if any, and its offset.
    pub fn steering_fields(code: &Code) -> Vec<(Option<ObjectId>, u64)> {
        let steers = |&pc: &usize| {
            matches!(code.details[pc].operation, Operation::Load { bytes: 4 | 8, .. })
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
            offset.is_plain().then(|| (code.frame[base as usize].origin.as_object(), offset.bits))
        };
        (0..code.instructions.len()).filter(steers).filter_map(field).collect()
    }

    pub(super) fn new(code: &Code) -> Usage {
        let (mut steering, mut returned) = (Vec::new(), Vec::new());
        // A scratch slot is a new value each time it is written, so those are told apart by position.
        let slots = code.frame.len();
        let mut feeds: Vec<Vec<usize>> = vec![Vec::new(); slots + code.instructions.len()];
        let mut latest = FxHashMap::default();
        for (pc, instruction) in code.instructions.iter().enumerate() {
            let sources: Vec<usize> =
                code.effects(pc).0.iter().map(|slot| *latest.get(slot).unwrap_or(&(*slot as usize))).collect();
            let operation = code.details[pc].operation;
            match operation {
                Operation::Load { .. } | Operation::Alloc | Operation::Blit { .. } => steering.extend(&sources),
                Operation::Store { .. } => steering.push(sources[1]),
                Operation::Branch if code.block_at(pc as u32).exits.contains(&true) => steering.extend(&sources),
                Operation::Compute(
                    Opcode::Div | Opcode::Rem | Opcode::UDiv | Opcode::URem,
                    Class::Word | Class::Long,
                ) => steering.push(sources[1]),
                Operation::Return { .. } => returned.extend(&sources),
                Operation::Call(_) => steering.push(sources[0]),
                _ => {}
            }
            let Some(node) = Usage::result_of(code, pc) else { continue };
            latest.insert(instruction.result, node);
            if let Operation::Move | Operation::Compute(..) = operation {
                feeds[node].extend(sources);
            }
        }
        let closure = |mut pending: Vec<usize>| {
            let mut reached = FixedBitSet::with_capacity(feeds.len());
            while let Some(node) = pending.pop() {
                if !reached.put(node) {
                    pending.extend(&feeds[node]);
                }
            }
            reached
        };
        Usage { live: liveness(code), steering: closure(steering), returned: closure(returned) }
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
