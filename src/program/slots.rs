//! Lets short-lived temporaries share slots.

use fixedbitset::FixedBitSet;

use super::code::{Code, Operation, Slot};
use crate::memory::Value;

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
    code.variables.retain(|&slot| lives[slot as usize].is_none());
    code.parameters
        .iter_mut()
        .chain(&mut code.variables)
        .chain(&mut code.env)
        .chain(&mut code.surplus)
        .chain(guards)
        .for_each(|slot| *slot = numbers[*slot as usize]);
}
