//! Which blocks and branch sides the paths reached, and which of the others are dead.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::ir::{Block, BlockId, InstructionKind, Jump, Operand};
use crate::machine::{Image, State};
use crate::memory::ObjectId;
use crate::program::{Definition, Function, Program, successors};
use crate::record::{FunctionCoverage, Location, Spot, Tally};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Reached,
    Dead,
    NotReached,
}

/// What one or more runs on a program have covered.
pub struct Coverage {
    pub program: Arc<Program>,
    marks: FixedBitSet,
    entries: Vec<ObjectId>,
    /// Whether every path of every run was followed, so that what none reached is dead.
    is_exhaustive: bool,
    /// For a block in which a path ended, the offset in its file of the furthest instruction begun.
    stops: FxHashMap<(ObjectId, BlockId), u32>,
}

/// The coverage of one function, by block.
pub struct Map<'a> {
    pub function: &'a Function,
    pub blocks: Vec<Status>,
    /// For each of a block's successors.
    pub exits: Vec<Vec<Status>>,
}

impl Coverage {
    pub fn new(program: &Arc<Program>) -> Coverage {
        let marks = FixedBitSet::with_capacity(program.marks as usize);
        Coverage {
            program: program.clone(),
            marks,
            entries: Vec::new(),
            is_exhaustive: true,
            stops: FxHashMap::default(),
        }
    }

    pub fn add_run(&mut self, image: &Image, is_exhaustive: bool) {
        self.marks.extend((0..self.program.marks).filter(|&mark| image.is_covered(mark)).map(|mark| mark as usize));
        self.entries.push(self.program.function(image.settings.entry).symbol);
        self.is_exhaustive &= is_exhaustive;
    }

    /// Notes how far each frame of a state that ended had got.
    pub fn add_stop(&mut self, image: &Image, state: &State) {
        for frame in state.own_frames(image) {
            let detail = image.detail(frame.site());
            let stop = self.stops.entry((self.program.function(frame.function).symbol, detail.block)).or_default();
            *stop = detail.span.start.max(*stop);
        }
    }

    pub fn map<'a>(&self, function: &'a Function) -> Map<'a> {
        let ir = &function.ir;
        let possible = possible_blocks(&ir.blocks);
        let status = |mark: u32, is_possible: bool| match self.marks[mark as usize] {
            true => Status::Reached,
            false if self.is_exhaustive || !is_possible => Status::Dead,
            false => Status::NotReached,
        };
        let unreached = |id| if self.is_exhaustive || !possible[id] { Status::Dead } else { Status::NotReached };
        let mut map = Map { function, blocks: (0..ir.blocks.len()).map(unreached).collect(), exits: Vec::new() };
        map.blocks[0] = status(function.first_mark, true);
        for (id, block) in ir.blocks.iter().enumerate() {
            let mut exits = Vec::new();
            for (side, target) in successors(block).into_iter().enumerate() {
                exits.push(status(function.exit_mark(BlockId(id as u32), side), possible[id] && may_take(block, side)));
                if exits[side] == Status::Reached {
                    map.blocks[target.0 as usize] = Status::Reached;
                }
            }
            map.exits.push(exits);
        }
        map
    }

    /// The user's functions that an entry mentions, however indirectly.
    pub fn maps(&self) -> Vec<Map<'_>> {
        let mut mentioned = FixedBitSet::with_capacity(self.program.symbols.len());
        let entered = self.program.functions.iter().filter(|function| self.marks[function.first_mark as usize]);
        let mut pending: Vec<ObjectId> = entered.map(|function| function.symbol).chain(self.entries.clone()).collect();
        while let Some(id) = pending.pop() {
            if !mentioned.put(id.0 as usize) {
                pending.extend(self.program.references(id));
            }
        }
        let function = |id: usize| match self.program.symbols[id].definition {
            Definition::Function(number) => Some(self.program.function(number)).filter(|function| !function.built_in),
            _ => None,
        };
        mentioned.ones().filter_map(function).map(|function| self.map(function)).collect()
    }

    /// The offset in its file of the last instruction that ran in a block that was reached.
    pub fn progress(&self, function: &Function, id: BlockId) -> u32 {
        let block = &function.ir.blocks[id.0 as usize];
        if (0..2).any(|side| self.marks[function.exit_mark(id, side) as usize]) {
            return block.jump_span.start;
        }
        // With no path that ended here, an assumption may have failed in any call.
        let call = block.instructions.iter().find(|instruction| matches!(instruction.kind, InstructionKind::Call(_)));
        let first_call = call.map_or(block.jump_span, |call| call.span).start;
        self.stops.get(&(function.symbol, id)).copied().unwrap_or(first_call)
    }

    pub fn records(&self) -> Vec<FunctionCoverage> {
        self.maps().iter().map(|map| map.record(&self.program)).collect()
    }
}

impl Map<'_> {
    fn record(&self, program: &Program) -> FunctionCoverage {
        let ir = &self.function.ir;
        let (mut blocks, mut sides) = (Tally::default(), Tally::default());
        for (id, block) in ir.blocks.iter().enumerate() {
            let location = |span| Location::within(program, ir, BlockId(id as u32), span);
            count(&mut blocks, self.blocks[id], || Spot { location: location(block.span), to: None });
            if let Jump::IfNonZero(_, then, otherwise) = block.jump {
                for (&status, target) in self.exits[id].iter().zip([then, otherwise]) {
                    let to = Some(ir.blocks[target.0 as usize].label.to_string());
                    count(&mut sides, status, || Spot { location: location(block.jump_span), to });
                }
            }
        }
        FunctionCoverage { function: ir.name.to_string(), blocks, sides }
    }
}

fn count(tally: &mut Tally, status: Status, spot: impl FnOnce() -> Spot) {
    tally.total += 1;
    match status {
        Status::Reached => tally.reached += 1,
        Status::Dead => tally.dead.push(spot()),
        Status::NotReached => tally.not_reached.push(spot()),
    }
}

fn may_take(block: &Block, side: usize) -> bool {
    !matches!(block.jump, Jump::IfNonZero(Operand::Bits(bits), ..) if usize::from(bits as u32 == 0) != side)
}

/// The blocks that some series of jumps leads to.
fn possible_blocks(blocks: &[Block]) -> FixedBitSet {
    let (mut possible, mut pending) = (FixedBitSet::with_capacity(blocks.len()), vec![0]);
    while let Some(id) = pending.pop() {
        if !possible.put(id) {
            let sides =
                successors(&blocks[id]).into_iter().enumerate().filter(|&(side, _)| may_take(&blocks[id], side));
            pending.extend(sides.map(|(_, target)| target.0 as usize));
        }
    }
    possible
}
