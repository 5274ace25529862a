//! Walks over the IR: what a definition mentions, an order for a function's blocks, and its loops.

use smallvec::{SmallVec, smallvec};

use crate::ir::{Block, BlockId, Data, DataItem, Function, InstructionKind, Jump, Operand, Symbol, TempId, successors};

pub fn instruction_operands(kind: &InstructionKind) -> SmallVec<[&Operand; 4]> {
    match kind {
        InstructionKind::Assign { first, second, .. } => [first].into_iter().chain(second).collect(),
        InstructionKind::Store { value, address, .. } => smallvec![value, address],
        InstructionKind::Blit { source, target, .. } => smallvec![source, target],
        InstructionKind::Call(call) => {
            let arguments = call.arguments.iter().map(|(_, operand)| operand);
            [&call.callee].into_iter().chain(&call.env).chain(arguments).collect()
        }
        InstructionKind::Check { operands, .. } => operands.iter().collect(),
        InstructionKind::VaStart(list) => smallvec![list],
        InstructionKind::DebugLocation { .. } => smallvec![],
    }
}

pub fn instruction_result(kind: &InstructionKind) -> Option<TempId> {
    match kind {
        InstructionKind::Assign { result, .. } => Some(*result),
        InstructionKind::Call(call) => call.result.as_ref().map(|(_, result)| *result),
        _ => None,
    }
}

pub fn jump_operand(jump: &Jump) -> Option<&Operand> {
    match jump {
        Jump::IfNonZero(operand, ..) | Jump::Return(Some(operand)) => Some(operand),
        _ => None,
    }
}

pub fn operands(block: &Block) -> impl Iterator<Item = &Operand> {
    let phis = block.phis.iter().flat_map(|phi| phi.inputs.iter().map(|(_, operand)| operand));
    let instructions = block.instructions.iter().flat_map(|instruction| instruction_operands(&instruction.kind));
    phis.chain(instructions).chain(jump_operand(&block.jump))
}

/// Where an edge really leads, if its target only branches on a constant that the edge gives a
/// phi. Front ends compile `&&` and `||` so.
pub fn threaded(function: &Function, from: BlockId, to: BlockId) -> BlockId {
    let block = &function.blocks[to.0 as usize];
    match (&block.phis[..], &block.jump) {
        ([phi], Jump::IfNonZero(Operand::Temp(tested), then, otherwise))
            if phi.result == *tested && block.instructions.is_empty() =>
        {
            match phi.inputs.iter().find(|(source, _)| *source == from) {
                Some((_, Operand::Bits(0))) => *otherwise,
                Some((_, Operand::Bits(1))) => *then,
                _ => to,
            }
        }
        _ => to,
    }
}

pub struct Flow {
    /// The reachable blocks, each after all that lead to it other than round a loop.
    pub order: Vec<BlockId>,
    /// For each block, the header of the innermost loop around it.
    pub innermost: Vec<Option<BlockId>>,
    /// For each loop header, the header of the loop around that loop.
    outer: Vec<Option<BlockId>>,
}

impl Flow {
    pub fn new(function: &Function) -> Flow {
        let count = function.blocks.len();
        let order = reverse_postorder(function);
        let (mut rank, mut predecessors) = (vec![0; count], vec![Vec::new(); count]);
        for (position, &block) in order.iter().enumerate() {
            rank[block.0 as usize] = position;
            for successor in successors(&function.blocks[block.0 as usize]) {
                predecessors[successor.0 as usize].push(block);
            }
        }
        let mut flow = Flow { order: Vec::new(), innermost: vec![None; count], outer: vec![None; count] };
        // Inner loops first, so that an outer one can step over each by its header.
        for &header in order.iter().rev() {
            let inside = |block: &&BlockId| rank[block.0 as usize] >= rank[header.0 as usize];
            let mut pending: Vec<BlockId> = predecessors[header.0 as usize].iter().filter(inside).copied().collect();
            if !pending.is_empty() {
                flow.innermost[header.0 as usize] = Some(header);
            }
            while let Some(block) = pending.pop() {
                let claimed = match flow.loops_around(block).last() {
                    Some(outermost) if outermost == header => continue,
                    Some(outermost) => {
                        flow.outer[outermost.0 as usize] = Some(header);
                        outermost
                    }
                    None => {
                        flow.innermost[block.0 as usize] = Some(header);
                        block
                    }
                };
                pending.extend(predecessors[claimed.0 as usize].iter().filter(inside));
            }
        }
        Flow { order, ..flow }
    }

    /// Innermost first.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.innermost[block.0 as usize], |header| self.outer[header.0 as usize])
    }

    pub fn leaves_loop(&self, from: BlockId, to: BlockId) -> bool {
        self.innermost[from.0 as usize].is_some_and(|header| self.loops_around(to).all(|around| around != header))
    }
}

/// Later blocks are visited first, so that the order follows the source where it can.
fn reverse_postorder(function: &Function) -> Vec<BlockId> {
    let mut seen = vec![false; function.blocks.len()];
    let (mut order, mut pending) = (Vec::new(), vec![(BlockId(0), false)]);
    while let Some((block, finished)) = pending.pop() {
        if finished {
            order.push(block);
        } else if !std::mem::replace(&mut seen[block.0 as usize], true) {
            let mut next = successors(&function.blocks[block.0 as usize]);
            next.sort_unstable();
            pending.push((block, true));
            pending.extend(next.into_iter().map(|successor| (successor, false)));
        }
    }
    order.reverse();
    order
}

pub fn data_references(data: &Data) -> impl Iterator<Item = &Symbol> {
    data.items.iter().filter_map(|item| match item {
        DataItem::Address { symbol, .. } => Some(symbol),
        _ => None,
    })
}

pub fn function_references(function: &Function) -> Vec<&Symbol> {
    let operands = function.blocks.iter().flat_map(operands);
    let symbols = operands.filter_map(|operand| match operand {
        Operand::Symbol(symbol) => Some(symbol),
        _ => None,
    });
    symbols.collect()
}
