//! From the debug information to the source's own names and types.

use rustc_hash::{FxHashMap, FxHashSet};

use super::metadata::{Metadata, Node};
use crate::source::description::{Form, Member, SourceType, TypeId};

/// Numbers types as they are asked for, and reads them later, since they refer to each other in circles.
#[derive(Default)]
pub struct TypeTable<'s> {
    numbers: FxHashMap<&'s str, TypeId>,
    nodes: Vec<&'s str>,
}

impl<'s> TypeTable<'s> {
    pub fn number(&mut self, node: &'s str) -> TypeId {
        *self.numbers.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    pub fn finish(mut self, metadata: &Metadata<'s>) -> Vec<SourceType> {
        let mut types = Vec::new();
        while let Some(name) = self.nodes.get(types.len()) {
            types.push(metadata.node(name).map_or_else(SourceType::default, |node| SourceType {
                name: node.text("name").unwrap_or_default(),
                size: node.number("size").unwrap_or(0) / 8,
                form: self.form(metadata, &node),
                is_volatile: node.word("tag") == "DW_TAG_volatile_type",
                ..SourceType::default()
            }));
        }
        types
    }

    fn form(&mut self, metadata: &Metadata<'s>, node: &Node<'s>) -> Form {
        if node.kind == "DISubroutineType" {
            let mut types = metadata.list(node, "types").into_iter().map(|name| name.map(|name| self.number(name)));
            return Form::Function(types.next().flatten(), types.flatten().collect());
        }
        let base = node.link("baseType").map(|base| self.number(base));
        let elements = || metadata.list(node, "elements").into_iter().filter_map(|name| metadata.node(name?));
        match if node.kind == "DIBasicType" { node.word("encoding") } else { node.word("tag") } {
            "DW_ATE_signed" => Form::Integer { signed: true },
            "DW_ATE_unsigned" => Form::Integer { signed: false },
            "DW_ATE_signed_char" => Form::Character { signed: true },
            "DW_ATE_unsigned_char" => Form::Character { signed: false },
            "DW_ATE_boolean" => Form::Boolean,
            "DW_ATE_float" => Form::Float,
            "DW_TAG_pointer_type" => Form::Pointer(base),
            "DW_TAG_const_type" => Form::Constant(base),
            "DW_TAG_typedef" | "DW_TAG_volatile_type" | "DW_TAG_restrict_type" | "DW_TAG_atomic_type" => {
                Form::Alias(base)
            }
            "DW_TAG_enumeration_type" => Form::Enumeration(
                base,
                elements().filter_map(|named| named.text("name").zip(named.number("value"))).collect(),
            ),
            "DW_TAG_array_type" => {
                Form::Array(base, elements().map(|range| range.number("count").unwrap_or(0)).collect())
            }
            tag @ ("DW_TAG_structure_type" | "DW_TAG_union_type") => {
                let member = |member: Node<'s>| {
                    Some(Member {
                        name: member.text("name").unwrap_or_default(),
                        of: self.number(member.link("baseType")?),
                        bit_offset: member.number("offset").unwrap_or(0),
                        bit_width: member.number("size").filter(|_| member.word("extraData") == "i64"),
                        count: None,
                    })
                };
                Form::Record { is_union: tag == "DW_TAG_union_type", members: elements().filter_map(member).collect() }
            }
            _ => Form::Opaque,
        }
    }
}

/// The size of each struct, and the offset of its last member. LLVM's types cannot tell a last
/// member from padding.
pub fn last_members(metadata: &Metadata) -> FxHashSet<(u64, u64)> {
    let structs = metadata.nodes.iter().filter(|(_, text)| text.contains("DW_TAG_structure_type"));
    let last = |name: &str| {
        let node = metadata.node(name)?;
        let member = metadata.node(metadata.list(&node, "elements").pop()??)?;
        Some((node.number("size")? / 8, member.number("offset").unwrap_or(0) / 8))
    };
    structs.filter_map(|(name, _)| last(name)).collect()
}
