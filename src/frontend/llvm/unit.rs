//! One file of LLVM's text, from its exported definitions to all that they mention.

use std::collections::BTreeMap;

use super::constant::{Constant, Written};
use super::data::LARGEST_ALIGNMENT;
use super::describe::TypeTable;
use super::function;
use super::item::Item;
use super::module::{Definition, Global, Module, Refusal};
use super::names;
use super::types::Type;
use crate::source::description::Description;

/// The IL, and what it leaves unsaid. `suffix` goes after each private name.
pub fn translate(source: &str, suffix: &str, doubts: &[(String, u32)]) -> Result<(String, Description), Refusal> {
    let mut module = Module::index(source, suffix)?;
    module.doubts = doubts;
    let mut description = Description { has_checks: true, target: Some(module.types.target), ..Description::default() };
    let mut types = TypeTable::default();
    let units = module.metadata.node("llvm.dbg.cu").and_then(|list| list.entries().pop()?);
    let main_file = units.and_then(|unit| module.metadata.file(unit)).map(|(path, _)| path);
    for (&name, global) in &module.globals {
        // A static function may be named as the entry, unless it is a header's.
        let is_own =
            || global.debug_node().and_then(|node| module.metadata.file(node)).map(|(path, _)| path) == main_file;
        let is_root = match global.definition {
            Definition::Function(_) => !global.is_private() || is_own(),
            Definition::Data => {
                !global.is_private()
                    || name.starts_with("llvm.global_")
                    || global.clauses.iter().any(|clause| clause[0] == Item::Word("section"))
            }
            Definition::Alias | Definition::Elsewhere => false,
        };
        if is_root && !name.ends_with(".used") && name != "llvm.global.annotations" {
            module.symbol(name);
        }
        description.weak.extend(global.is_weak().then(|| module.link_name(name)));
        if global.definition == Definition::Alias
            && !global.is_private()
            && let Ok(Constant { base: Some(target), limbs }) =
                module.constant(&Type::Pointer, Written::Item(&Item::Global(name)))
            && limbs == [0]
        {
            module.symbol(target);
            description.aliases.push((module.link_name(name), module.link_name(target)));
        }
    }
    // What cannot be translated stays undefined, which is a gap where it is used.
    let (mut data, mut functions) = (BTreeMap::new(), BTreeMap::new());
    while let Some(name) = { module.wanted.borrow_mut().pop() } {
        let Some((position, _, global)) = module.globals.get_full(name) else { continue };
        match global.definition {
            Definition::Data => {
                data.extend(module.data(name, global).map(|text| (position, text)));
                let alignment =
                    global.attribute("align").and_then(Item::number).filter(|&align| align > LARGEST_ALIGNMENT);
                description
                    .alignments
                    .extend(alignment.map(|align| (module.link_name(name), align.min(1 << 32).next_power_of_two())));
            }
            Definition::Function(body) => {
                let function = function::translate(&module, name, body, &mut types);
                functions.extend(function.map(|function| (position, (name, function))));
                description.prototypes.extend(module.prototype_of(global).map(|code| (module.link_name(name), code)));
            }
            Definition::Elsewhere if !global.has(&["declare"]) => {
                description.external_data.insert(module.link_name(name));
            }
            Definition::Alias | Definition::Elsewhere => {}
        }
    }
    // A header that exports nothing is a library of static functions.
    let is_public = |global: &Global| matches!(global.definition, Definition::Function(_)) && !global.is_private();
    let static_library = main_file.filter(|path| path.ends_with(".h") && !module.globals.values().any(is_public));
    let mut text: String = module.helpers.take().into_iter().chain(data.into_values()).collect();
    for (name, function) in functions.into_values() {
        text += "\n";
        if let Some((path, checksum)) = function.file {
            text += &format!("dbgfile {}\n", names::string(path.as_bytes()));
            if static_library.as_ref() == Some(&path) {
                text += "export ";
            }
            description.files.extend(checksum.map(|checksum| (path, checksum)));
        }
        text += &function.text;
        description.signatures.extend(function.signature.map(|signature| (module.link_name(name), signature)));
    }
    description.types = types.finish(&module.metadata);
    Ok((text, description))
}
