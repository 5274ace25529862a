//! Collects a file's definitions, keeping one for each symbol.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::body::BodyBuilder;
use super::data::DataBuilder;
use super::types::Types;
use super::{Spanned, defined_twice, error, literal};
use crate::ir::{Data, DataItem, Linkage, Module, Symbol};
use crate::source::{Diagnostic, Span};

const DEFAULT_DATA_ALIGNMENT: u64 = 8;
const MAX_DATA_ALIGNMENT: u64 = 64;

pub enum LinkageWord<'s> {
    Export,
    Thread,
    Common,
    /// The name, and the assembler's flags.
    Section(&'s [u8], Option<&'s [u8]>),
}

impl LinkageWord<'_> {
    pub fn combine(words: Vec<Spanned<Self>>) -> Result<Linkage, Diagnostic> {
        let mut linkage = Linkage::default();
        for word in words {
            match word.value {
                Self::Export => linkage.export = true,
                Self::Thread => linkage.thread = true,
                Self::Common => linkage.common = true,
                Self::Section(..) if linkage.section.is_some() => {
                    return Err(error(word.span, "a definition can have only one section"));
                }
                Self::Section(name, flags) => {
                    linkage.section = Some(literal::text(name));
                    linkage.is_constant = flags.is_some_and(|flags| literal::text(flags) == "a");
                }
            }
        }
        Ok(linkage)
    }
}

#[derive(Default)]
pub struct ModuleBuilder<'s> {
    pub types: Types<'s>,
    module: Module,
    spellings: FxHashMap<&'s [u8], Symbol>,
    definitions: FxHashMap<Symbol, Span>,
    /// Indices into the module's data.
    commons: FxHashMap<Symbol, usize>,
    debug_file: Option<Arc<str>>,
}

impl<'s> ModuleBuilder<'s> {
    pub fn finish(self) -> Module {
        self.module
    }

    pub fn symbol(&mut self, spelling: &'s [u8]) -> Symbol {
        let entry = self.spellings.entry(spelling);
        entry.or_insert_with(|| literal::symbol_name(spelling).into()).clone()
    }

    pub fn set_debug_file(&mut self, quoted: &[u8]) {
        self.debug_file = Some(literal::text(quoted).into());
    }

    pub fn define_data(
        &mut self,
        linkage: Linkage,
        name: Spanned<&'s [u8]>,
        align: Option<Spanned<u64>>,
        contents: DataBuilder,
    ) -> Result<(), Diagnostic> {
        let data = Data {
            name: self.symbol(name.value),
            span: name.span,
            linkage,
            align: align.map_or(Ok(DEFAULT_DATA_ALIGNMENT), data_alignment)?,
            size: contents.size,
            items: contents.items,
        };
        if data.linkage.common {
            if !data.items.iter().all(|item| matches!(item, DataItem::Zeros(_))) {
                return Err(error(data.span, "`common` data can hold only `z` items"));
            }
            if let Some(&index) = self.commons.get(&data.name) {
                merge_common(&mut self.module.data[index], &data);
                return Ok(());
            }
            self.commons.insert(data.name.clone(), self.module.data.len());
        }
        self.claim(&data.name, data.span)?;
        self.module.data.push(data);
        Ok(())
    }

    pub fn define_function(
        &mut self,
        linkage: Linkage,
        name: Spanned<&'s [u8]>,
        body: BodyBuilder,
        closing_brace: Span,
    ) -> Result<(), Diagnostic> {
        if linkage.thread {
            return Err(error(name.span, "only data can be `thread`, not a function"));
        }
        let name = Spanned { value: self.symbol(name.value), span: name.span };
        self.claim(&name.value, name.span)?;
        let function = body.finish(name, linkage, self.debug_file.clone(), closing_brace)?;
        self.module.functions.push(function);
        Ok(())
    }

    fn claim(&mut self, name: &Symbol, span: Span) -> Result<(), Diagnostic> {
        match self.definitions.entry(name.clone()) {
            Entry::Occupied(first) => Err(defined_twice(format_args!("`${name}`"), *first.get(), span)),
            Entry::Vacant(free) => {
                free.insert(span);
                Ok(())
            }
        }
    }
}

fn data_alignment(written: Spanned<u64>) -> Result<u64, Diagnostic> {
    if !written.value.is_power_of_two() || written.value > MAX_DATA_ALIGNMENT {
        let title = format!("the alignment of data must be a power of two up to {MAX_DATA_ALIGNMENT}");
        return Err(error(written.span, title));
    }
    Ok(written.value)
}

/// Like a linker, keeps the larger size and the stricter alignment.
fn merge_common(kept: &mut Data, repeated: &Data) {
    kept.size = kept.size.max(repeated.size);
    kept.align = kept.align.max(repeated.align);
    kept.linkage.export |= repeated.linkage.export;
    kept.items = vec![DataItem::Zeros(kept.size)];
}
