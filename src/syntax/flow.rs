//! A function's control-flow graph, and the agreement of its phis with it.

use smallvec::SmallVec;

use super::error;
use crate::ir::{Block, BlockId, Phi, successors};
use crate::source::{Diagnostic, Span};

/// Blocks are named by their positions.
pub struct Flow {
    predecessors: Vec<SmallVec<[u32; 4]>>,
    reachable: Vec<bool>,
}

impl Flow {
    pub fn new(blocks: &[Block]) -> Self {
        let mut predecessors = vec![SmallVec::new(); blocks.len()];
        for (from, block) in (0..).zip(blocks) {
            let mut targets = successors(block);
            targets.dedup();
            targets.iter().for_each(|target| predecessors[target.0 as usize].push(from));
        }
        let mut reachable = vec![false; blocks.len()];
        let mut pending = vec![0];
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut reachable[block], true) {
                pending.extend(successors(&blocks[block]).iter().map(|target| target.0 as usize));
            }
        }
        Self { predecessors, reachable }
    }

    pub fn blocks(&self) -> usize {
        self.reachable.len()
    }

    pub fn is_reachable(&self, block: usize) -> bool {
        self.reachable[block]
    }

    /// Unreachable ones included.
    pub fn predecessors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.predecessors[block].iter().map(|&from| from as usize)
    }

    /// Every phi must list exactly the predecessors of its block, once each.
    pub fn check_phis(&self, blocks: &[Block]) -> Result<(), Diagnostic> {
        let mut last_listed_by: Vec<Option<Span>> = vec![None; blocks.len()];
        for (here, block) in blocks.iter().enumerate() {
            for &Phi { ref inputs, span, .. } in &block.phis {
                for &(BlockId(index), _) in inputs {
                    let from = &blocks[index as usize];
                    if last_listed_by[index as usize].replace(span) == Some(span) {
                        return Err(error(span, format!("this phi lists `@{}` twice", from.label)));
                    }
                    if !successors(from).contains(&BlockId(here as u32)) {
                        let label = &from.label;
                        let title = format!("this phi lists `@{label}`, which does not lead here");
                        return Err(error(span, title).also(from.jump_span, "that block ends here"));
                    }
                }
                let is_unlisted = |&from: &usize| last_listed_by[from] != Some(span);
                if let Some(missing) = self.predecessors(here).find(is_unlisted) {
                    let from = &blocks[missing];
                    return Err(error(span, format!("this phi has no input for `@{}`", from.label))
                        .also(from.span, format!("this block leads to `@{}`", block.label)));
                }
            }
        }
        Ok(())
    }
}
