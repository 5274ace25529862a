//! Resolves a function's labels and checks its control flow.
//!
//! A label may be used before it is defined, so jumps and phis first hold provisional ids, given
//! out in order of first mention. [`Labels::resolve`] replaces them with positions.

use rustc_hash::FxHashMap;

use super::{Spanned, defined_twice, error};
use crate::ir::{Block, BlockId, Jump, Phi};
use crate::source::{Diagnostic, Span};

#[derive(Default)]
pub struct Labels<'s> {
    ids: FxHashMap<&'s str, BlockId>,
    labels: Vec<Label<'s>>,
}

struct Label<'s> {
    /// The definition, or until then the first mention.
    name: Spanned<&'s str>,
    position: Option<BlockId>,
}

impl<'s> Labels<'s> {
    pub fn mention(&mut self, name: Spanned<&'s str>) -> BlockId {
        *self.ids.entry(name.value).or_insert_with(|| {
            self.labels.push(Label {
                name,
                position: None,
            });
            BlockId(self.labels.len() as u32 - 1)
        })
    }

    pub fn target(&mut self, name: Spanned<&'s str>) -> Result<BlockId, Diagnostic> {
        let id = self.mention(name);
        if self.labels[id.0 as usize].position == Some(BlockId(0)) {
            let title = format!(
                "`@{}` is the first block, so it cannot be a jump target",
                name.value
            );
            return Err(error(name.span, title));
        }
        Ok(id)
    }

    pub fn define(&mut self, name: Spanned<&'s str>, position: BlockId) -> Result<(), Diagnostic> {
        let id = self.mention(name);
        let label = &mut self.labels[id.0 as usize];
        if label.position.is_some() {
            let what = format_args!("block `@{}`", name.value);
            return Err(defined_twice(what, label.name.span, name.span));
        }
        *label = Label {
            name,
            position: Some(position),
        };
        Ok(())
    }

    pub fn resolve(&self, blocks: &mut [Block]) -> Result<(), Diagnostic> {
        if let Some(Label { name, .. }) = self.labels.iter().find(|label| label.position.is_none())
        {
            return Err(error(
                name.span,
                format!("block `@{}` is never defined", name.value),
            ));
        }
        let resolve = |id: &mut BlockId| *id = self.position(*id);
        for block in blocks {
            match &mut block.jump {
                Jump::Always(target) => resolve(target),
                Jump::IfNonZero(_, yes, no) => [yes, no].into_iter().for_each(resolve),
                Jump::Return(_) | Jump::Halt => {}
            }
            let inputs = block.phis.iter_mut().flat_map(|phi| &mut phi.inputs);
            inputs.for_each(|(from, _)| resolve(from));
        }
        Ok(())
    }

    fn position(&self, provisional: BlockId) -> BlockId {
        self.labels[provisional.0 as usize]
            .position
            .expect("every label is defined")
    }
}

/// Each distinct block that a jump leads to.
fn successors(jump: &Jump) -> impl Iterator<Item = usize> {
    let targets = match *jump {
        Jump::Always(target) => [Some(target), None],
        Jump::IfNonZero(_, yes, no) => [Some(yes), (no != yes).then_some(no)],
        Jump::Return(_) | Jump::Halt => [None, None],
    };
    targets
        .into_iter()
        .flatten()
        .map(|target| target.0 as usize)
}

/// Whether some chain of jumps leads from the first block to each block.
pub fn reachable(blocks: &[Block]) -> Vec<bool> {
    let mut reached = vec![false; blocks.len()];
    let mut pending = vec![0];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut reached[block], true) {
            pending.extend(successors(&blocks[block].jump));
        }
    }
    reached
}

/// Every phi must list exactly the predecessors of its block, once each.
pub fn check_phis(blocks: &[Block]) -> Result<(), Diagnostic> {
    let mut predecessors = vec![0; blocks.len()];
    for target in blocks.iter().flat_map(|block| successors(&block.jump)) {
        predecessors[target] += 1;
    }
    let mut last_listed_by: Vec<Option<Span>> = vec![None; blocks.len()];
    for (here, block) in blocks.iter().enumerate() {
        let leads_here = |from: &Block| successors(&from.jump).any(|target| target == here);
        for Phi { inputs, span, .. } in &block.phis {
            for &(BlockId(index), _) in inputs {
                let from = &blocks[index as usize];
                if last_listed_by[index as usize].replace(*span) == Some(*span) {
                    return Err(error(
                        *span,
                        format!("this phi lists `@{}` twice", from.label),
                    ));
                }
                if !leads_here(from) {
                    let title =
                        format!("this phi lists `@{}`, which does not lead here", from.label);
                    return Err(error(*span, title).also(from.jump_span, "that block ends here"));
                }
            }
            if inputs.len() < predecessors[here] {
                let (from, _) = std::iter::zip(blocks, &last_listed_by)
                    .find(|&(from, &listed_by)| leads_here(from) && listed_by != Some(*span))
                    .expect("there are more predecessors than inputs");
                return Err(error(
                    *span,
                    format!("this phi has no input for `@{}`", from.label),
                )
                .also(from.span, format!("this block leads to `@{}`", block.label)));
            }
        }
    }
    Ok(())
}
