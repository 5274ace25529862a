//! Resolves a function's labels.
//!
//! A label may be used before it is defined, so jumps and phis first hold provisional ids, given
//! out in order of first mention. [`Labels::resolve`] replaces them with positions.

use rustc_hash::FxHashMap;

use super::{Spanned, defined_twice, error};
use crate::ir::{Block, BlockId, Jump};
use crate::source::Diagnostic;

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
            self.labels.push(Label { name, position: None });
            BlockId(self.labels.len() as u32 - 1)
        })
    }

    pub fn target(&mut self, name: Spanned<&'s str>) -> Result<BlockId, Diagnostic> {
        let id = self.mention(name);
        if self.labels[id.0 as usize].position == Some(BlockId(0)) {
            let title = format!("`@{}` is the first block, so it cannot be a jump target", name.value);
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
        *label = Label { name, position: Some(position) };
        Ok(())
    }

    pub fn resolve(&self, blocks: &mut [Block]) -> Result<(), Diagnostic> {
        if let Some(Label { name, .. }) = self.labels.iter().find(|label| label.position.is_none()) {
            return Err(error(name.span, format!("block `@{}` is never defined", name.value)));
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

    /// Valid once [`Labels::resolve`] has succeeded.
    pub fn position(&self, provisional: BlockId) -> BlockId {
        self.labels[provisional.0 as usize].position.expect("every label is defined")
    }
}
