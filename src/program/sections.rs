//! The bounds that `ld` gives a section whose name is an identifier: `__start_NAME` and `__stop_NAME`.
//!
//! A program that asks for them walks from one definition into the next, so the whole section is one object.

use std::collections::BTreeSet;

use super::{Definition, Program, Symbol};
use crate::ir::{Data, DataItem, Linkage};
use crate::memory::ObjectId;

enum Bound {
    Start,
    Stop,
}

fn bound_of(symbol: &Symbol) -> Option<(Bound, &str)> {
    let name = Some(&*symbol.name).filter(|_| matches!(symbol.definition, Definition::Missing))?;
    let start = name.strip_prefix("__start_").map(|section| (Bound::Start, section));
    start.or_else(|| Some((Bound::Stop, name.strip_prefix("__stop_")?)))
}

impl Program {
    pub(super) fn gather_sections(&mut self) {
        let wanted = self.symbols.iter().filter_map(|symbol| Some((symbol.unit, bound_of(symbol)?.1.to_owned())));
        for (unit, name) in BTreeSet::from_iter(wanted) {
            self.gather_section(unit, &name);
        }
    }

    fn gather_section(&mut self, unit: usize, name: &str) {
        let section = ObjectId(self.symbols.len() as u32);
        let (mut whole, mut parts) = (None::<Data>, Vec::new());
        for (id, symbol) in (0..).map(ObjectId).zip(&mut self.symbols).filter(|(_, symbol)| symbol.unit == unit) {
            let Definition::Data(data) = &symbol.definition else { continue };
            if data.linkage.section.as_deref() != Some(name) {
                continue;
            }
            let linkage = Linkage { is_constant: true, ..Linkage::default() };
            let empty = Data { name: name.into(), span: data.span, linkage, align: 1, size: 0, items: Vec::new() };
            let whole = whole.get_or_insert(empty);
            let offset = whole.size.next_multiple_of(data.align);
            (whole.size, whole.align) = (offset + data.size, whole.align.max(data.align));
            whole.linkage.is_constant &= data.is_read_only();
            symbol.within = Some((section, offset));
            parts.push(id);
        }
        // With nothing in it there is no section, and its bounds stay undefined.
        let Some(mut whole) = whole else { return };
        for symbol in self.symbols.iter_mut().filter(|symbol| symbol.unit == unit) {
            let offset = match bound_of(symbol) {
                Some((Bound::Start, bounded)) if bounded == name => 0,
                Some((Bound::Stop, bounded)) if bounded == name => whole.size,
                _ => continue,
            };
            (symbol.within, symbol.absolute) = (Some((section, offset)), None);
        }
        whole.items.push(DataItem::Zeros(whole.size));
        self.symbols.push(Symbol::new(name.into(), Definition::Data(whole), unit, false));
        self.sections.insert(section, parts);
    }
}
