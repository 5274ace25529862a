//! Which blocks and branch sides the paths reached, and which of the others are dead.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::ir::{Block, BlockId, InstructionKind, Jump, Operand};
use crate::machine::{Image, State};
use crate::memory::ObjectId;
use crate::program::{Definition, Function, Program, successors};
use crate::record::{FunctionCoverage, Location, Spot, Tally};

/// A line has the greatest status of its instructions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Dead,
    NotReached,
    Reached,
}

/// What one or more runs on a program have covered.
pub struct Coverage {
    pub program: Arc<Program>,
    marks: FixedBitSet,
    /// Each with whether all of its paths were followed.
    entries: BTreeMap<ObjectId, bool>,
    /// The symbols that a path which was left out could use. What no path reached elsewhere is dead.
    open: OnceCell<FixedBitSet>,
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
            entries: BTreeMap::new(),
            open: OnceCell::new(),
            stops: FxHashMap::default(),
        }
    }

    pub fn add_run(&mut self, image: &Image, covered: &FixedBitSet, is_exhaustive: bool) {
        self.marks.union_with(covered);
        self.entries.insert(self.program.function(image.settings.entry).symbol, is_exhaustive);
        self.open.take();
    }

    /// The symbols, and all that they mention, however indirectly.
    fn mentioned(&self, mut pending: Vec<ObjectId>) -> FixedBitSet {
        let mut mentioned = FixedBitSet::with_capacity(self.program.symbols.len());
        while let Some(id) = pending.pop() {
            if !mentioned.put(id.0 as usize) {
                pending.extend(self.program.references(id));
            }
        }
        mentioned
    }

    fn open_symbols(&self) -> FixedBitSet {
        let mut open = self
            .mentioned(self.entries.iter().filter(|(_, is_exhaustive)| !**is_exhaustive).map(|(&id, _)| id).collect());
        // A sequence also calls functions that no entry mentions.
        if !open.is_clear() {
            open.extend(self.mentioned(self.entries.keys().copied().collect()).zeroes());
        }
        let is_indirect = |kind: &InstructionKind| matches!(kind, InstructionKind::Call(call) if !matches!(call.callee, Operand::Symbol(_)));
        let functions = self.program.functions.iter().filter(|function| open[function.symbol.0 as usize]);
        // Another function may have stored any address for it to call.
        if functions
            .flat_map(|function| &function.ir.blocks)
            .flat_map(|block| &block.instructions)
            .any(|own| is_indirect(&own.kind))
        {
            open.insert_range(..);
        }
        open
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
        let is_closed = !self.open.get_or_init(|| self.open_symbols())[function.symbol.0 as usize];
        let status = |mark: u32, is_possible: bool| match self.marks[mark as usize] {
            true => Status::Reached,
            false if is_closed || !is_possible => Status::Dead,
            false => Status::NotReached,
        };
        let unreached = |id| if is_closed || !possible[id] { Status::Dead } else { Status::NotReached };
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
        let entered = self.program.functions.iter().filter(|function| self.marks[function.first_mark as usize]);
        let mentioned =
            self.mentioned(entered.map(|function| function.symbol).chain(self.entries.keys().copied()).collect());
        let function = |id: usize| match self.program.symbols[id].definition {
            Definition::Function(number) => {
                Some(self.program.function(number)).filter(|function| self.program.is_own(function))
            }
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
