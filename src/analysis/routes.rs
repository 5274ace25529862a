//! How far a state is from a target, by the code alone. Every route that a run could take is counted.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::interp::Executable;
use crate::ir::{InstructionKind, Operand};
use crate::machine::{Image, State};
use crate::memory::{ObjectId, Site};
use crate::program::{Definition, Operation};

/// The distance of a state that only a `longjmp` could bring to the target.
const FAR: u64 = 1 << 16;

/// For each instruction of the program, the fewest branches from there to the target and to a return.
pub struct Routes {
    /// The node of each function's first instruction.
    starts: Vec<usize>,
    to_target: Vec<Option<u64>>,
    to_return: Vec<Option<u64>>,
    can_jump_back: bool,
}

/// The node for a call that may go to any function.
const ANY: usize = 0;
/// The node for the library, which may call any function whose address it could have been given.
const LIBRARY: usize = 1;

/// For each node, those that lead to it, and whether by a branch.
type Edges = Vec<Vec<(usize, bool)>>;

impl Routes {
    /// The target is in the image's code, unless it is a call to the named function with no body.
    pub fn new(executable: &Executable, called: Option<&str>) -> Routes {
        let image = &executable.image;
        let (program, mut starts) = (&image.program, vec![LIBRARY + 1]);
        for function in 0..program.functions.len() {
            starts.push(starts[function] + image.code(function as u32).instructions.len());
        }
        let is_goal = |id: ObjectId| called == Some(&*program.symbols[id.0 as usize].name);
        let mut edges: Edges = vec![Vec::new(); starts[program.functions.len()]];
        let (mut calls, mut goals, mut returns) = (Vec::new(), Vec::new(), Vec::new());
        for (function, &start) in (0..program.functions.len() as u32).zip(&starts) {
            let code = image.code(function);
            calls.push((ANY, start));
            for (pc, (instruction, detail)) in code.instructions.iter().zip(&code.details).enumerate() {
                let node = start + pc;
                match detail.operation {
                    Operation::Target => goals.push(node),
                    Operation::Return { .. } => returns.push(node),
                    Operation::Halt => {}
                    Operation::Jump | Operation::Branch => {
                        for next in [instruction.result, instruction.second] {
                            edges[start + next as usize].push((node, detail.operation == Operation::Branch));
                        }
                    }
                    _ => edges[node + 1].push((node, false)),
                }
                match code.callee(pc as u32) {
                    Some(id) if is_goal(id) => goals.push(node),
                    Some(id) if let Some(callee) = image.function_at(id) => calls.push((node, starts[callee as usize])),
                    Some(id) if executable.model(id).is_some() => calls.push((node, LIBRARY)),
                    _ if matches!(detail.operation, Operation::Call(_)) => calls.push((node, ANY)),
                    _ => {}
                }
            }
        }
        for id in addresses_taken(image) {
            calls.extend(image.function_at(id).map(|function| (LIBRARY, starts[function as usize])));
            goals.extend(is_goal(id).then_some(LIBRARY));
        }
        goals.extend(called.map(|_| ANY));
        let to_return = distances(&edges, returns);
        calls.into_iter().for_each(|(from, to)| edges[to].push((from, false)));
        let can_jump_back = program.symbols.iter().any(|symbol| symbol.name.contains("longjmp"));
        Routes { starts, to_target: distances(&edges, goals), to_return, can_jump_back }
    }

    /// `None` if no route leads from the state to the target.
    pub fn distance(&self, state: &State) -> Option<u64> {
        if state.frames.is_empty() {
            return Some(0);
        }
        let (mut least, mut unwinding, mut is_at_call) = (self.can_jump_back.then_some(FAR), 0, false);
        let mut consider = |distance: Option<u64>| least = least.into_iter().chain(distance).min();
        for frame in state.frames.iter().rev() {
            let Site { function, pc } = frame.site();
            let node = self.starts[function as usize] + pc as usize + usize::from(is_at_call);
            consider(self.to_target[node].map(|distance| unwinding + distance));
            match self.to_return[node] {
                Some(distance) => unwinding += distance,
                None => return least,
            }
            is_at_call = !frame.interrupts;
        }
        // Exit handlers run last.
        consider(self.to_target[LIBRARY].map(|distance| unwinding + distance));
        least
    }
}

/// The symbols that are mentioned other than to call them.
fn addresses_taken(image: &Image) -> Vec<ObjectId> {
    let mut taken = Vec::new();
    for (id, symbol) in (0..).map(ObjectId).zip(&image.program.symbols) {
        let mut mentions = FxHashMap::<ObjectId, i64>::default();
        image.program.references(id).into_iter().for_each(|other| *mentions.entry(other).or_default() += 1);
        if let Definition::Function(function) = symbol.definition {
            let (ir, program) = (&image.program.function(function).ir, &image.program);
            for instruction in ir.blocks.iter().flat_map(|block| &block.instructions) {
                if let InstructionKind::Call(call) = &instruction.kind
                    && let Operand::Symbol(name) = &call.callee
                    && let Some(callee) = program.address_of(ir.span.file, name).origin().as_object()
                {
                    *mentions.entry(callee).or_default() -= 1;
                }
            }
        }
        taken.extend(mentions.into_iter().filter(|&(_, count)| count > 0).map(|(other, _)| other));
    }
    taken
}

fn distances(edges: &Edges, goals: Vec<usize>) -> Vec<Option<u64>> {
    let mut distances = vec![None; edges.len()];
    let mut pending: VecDeque<(usize, u64)> = goals.into_iter().map(|goal| (goal, 0)).collect();
    while let Some((node, distance)) = pending.pop_front() {
        if distances[node].is_none() {
            distances[node] = Some(distance);
            for &(from, is_branch) in &edges[node] {
                match is_branch {
                    true => pending.push_back((from, distance + 1)),
                    false => pending.push_front((from, distance)),
                }
            }
        }
    }
    distances
}
