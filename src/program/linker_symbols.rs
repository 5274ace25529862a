//! The symbols that a linker script defines are numbers. With no script at hand, they are told by their names.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{Definition, Program};
use crate::source::description::{INVENTED_SECTION_BYTES, LinkerSymbol, MemoryMap};
use crate::target::System;

/// Where the sections lie that no script places. No Cortex-M has a device here.
const INVENTED_MEMORY: Range<u64> = 0x3f00_0000..0x3f01_0000;

/// Whether the name is that of a section's end, and what is left of it.
fn split(name: &str) -> (bool, String) {
    let name = name.trim_matches('_').to_lowercase().replace('_', "");
    let without = |word: &&str| name.strip_suffix(word).or(name.strip_prefix(word)).map(String::from);
    let (starts, ends) = (["start", "begin", "base"], ["end", "stop", "limit", "top"]);
    match (ends.iter().find_map(without), starts.iter().find_map(without)) {
        (Some(stem), _) => (true, stem),
        (None, Some(stem)) => (false, stem),
        // As in `_sbss` and `_ebss`.
        (None, None) => (name.starts_with('e'), name.strip_prefix(['s', 'e']).unwrap_or(&name).into()),
    }
}

/// Each section gets the same size, the heap follows them, and the stack lies at the end.
fn invented_map(names: &BTreeSet<&str>) -> MemoryMap {
    let has_partner = |name: &str| names.iter().any(|other| split(other) == (!split(name).0, split(name).1));
    let is_linkers =
        |name: &&&str| name.starts_with('_') && !name.contains("impure") || **name == "end" || has_partner(name);
    let (mut map, mut starts) = (MemoryMap::default(), BTreeMap::new());
    let heap = INVENTED_MEMORY.start.midpoint(INVENTED_MEMORY.end);
    for name in names.iter().filter(is_linkers) {
        let ((is_end, stem), word) = (split(name), name.to_lowercase());
        let next = INVENTED_MEMORY.start + 2 * INVENTED_SECTION_BYTES * starts.len() as u64;
        let value = match () {
            _ if word.contains("size") || word.contains("len") => INVENTED_SECTION_BYTES,
            _ if word.contains("stack") && (word.contains("limit") || !is_end && word != "__stack") => {
                INVENTED_MEMORY.end - INVENTED_SECTION_BYTES
            }
            _ if word.contains("stack") => INVENTED_MEMORY.end,
            _ if word.contains("heap") && is_end => INVENTED_MEMORY.end - INVENTED_SECTION_BYTES,
            _ if word.contains("heap") || stem.is_empty() => heap,
            // A table of functions that nothing has filled must stay empty.
            _ if !is_end || word.contains("array") => *starts.entry(stem).or_insert(next),
            _ => *starts.entry(stem).or_insert(next) + INVENTED_SECTION_BYTES,
        };
        map.symbols.insert((*name).into(), LinkerSymbol { value, is_invented: true });
    }
    map.ranges.extend((!map.symbols.is_empty()).then_some(INVENTED_MEMORY));
    map
}

impl Program {
    pub(super) fn define_linker_symbols(&mut self) {
        let is_open = |symbol: &super::Symbol| {
            matches!(symbol.definition, Definition::Missing) && symbol.within.is_none() && !symbol.is_in_library
        };
        let mut maps = Vec::from_iter(self.sources.descriptions().filter_map(|own| own.memory_map.clone()));
        if maps.is_empty() && self.target.system == System::Bare {
            let is_data = |name: &&str| self.sources.descriptions().any(|own| own.external_data.contains(*name));
            let missing = self.symbols.iter().filter(|symbol| is_open(symbol) && symbol.absolute.is_none());
            maps.push(invented_map(&missing.map(|symbol| &*symbol.name).filter(is_data).collect()));
        }
        for map in maps {
            for symbol in self.symbols.iter_mut().filter(|symbol| is_open(symbol)) {
                if let Some(defined) = map.symbols.get(&*symbol.name) {
                    (symbol.absolute, symbol.is_invented) = (Some(defined.value), defined.is_invented);
                }
            }
            self.memory.extend(map.ranges);
        }
    }
}
