//! What the values of a type are, in a language whose types leave nothing to guess.

use std::sync::Arc;

use super::callbacks::Callback;
use super::layout::{Basis, Cell, Extent, Field, Layout, Rule, Target, TypeRef};
use super::life::{Library, positions};
use super::passing::{Passing, carried, holds_functions};
use crate::ir::{self, AbiType};
use crate::source::FileId;
use crate::source::description::{Description, Form, Signature, TypeId};

const DEEPEST: usize = 64;
const MOST_FIELDS: usize = 4096;
const SCALAR_VALUES: [(u64, u64); 2] = [(0, 0xd7ff), (0xe000, 0x10_ffff)];

pub struct Values<'a> {
    pub file: FileId,
    pub description: &'a Description,
    pub library: &'a Library,
    pub layout: Layout,
    /// Those of the unions that the current type lies in.
    pub tags: Vec<(Cell, u64)>,
}

fn cell(offset: u64, bytes: u64) -> Cell {
    Cell { offset, bytes: bytes as u8, is_signed: false }
}

impl Values<'_> {
    pub fn parameters(mut self, function: &ir::Function, signature: &Signature, output: Option<usize>) -> Layout {
        for parameter in &signature.parameters {
            let Some(&position) = positions(function, parameter).first() else { continue };
            let (name, at) = (&*parameter.name, cell(8 * position as u64, 8));
            match function.parameters[position].0 {
                AbiType::Aggregate(_) => self.add(name, at, Rule::Copy(TypeRef { file: self.file, id: parameter.of })),
                _ if Some(position) == output => self.add(name, at, Rule::OneOf(vec![(1, u64::MAX)])),
                _ => self.value(name, parameter.of, at.offset, 0),
            }
        }
        self.layout
    }

    pub fn element(mut self, of: TypeId) -> Layout {
        self.layout.size = self.description.underlying(of).map_or(0, |own| own.size);
        self.value("", of, 0, 0);
        self.layout
    }

    fn add(&mut self, name: &str, at: Cell, rule: Rule) {
        let guess = if let Rule::Callback(own) = &rule {
            format!("{} {}", if name.is_empty() { "an input".into() } else { format!("`{name}`") }, own.guess())
        } else {
            String::new()
        };
        self.layout.fields.push(Field {
            name: name.into(),
            at,
            rule,
            guess,
            tags: self.tags.clone(),
            basis: Basis::Type,
        });
    }

    /// An object with functions of its own is an interface, and no type says what they do.
    fn maintained(&self, of: TypeId) -> Option<Arc<str>> {
        let own = carried(self.description, of).filter(|own| own.passing != Passing::Indirect)?;
        let is_interface = own.record.is_some_and(|record| holds_functions(self.description, record));
        (is_interface || own.name.starts_with('*') || self.library.types.contains_key(own.name))
            .then(|| own.name.into())
    }

    fn pointer(
        &mut self,
        name: &str,
        offset: u64,
        element: Option<TypeId>,
        extent: Extent,
        is_utf8: bool,
        maintained: Option<Arc<str>>,
    ) {
        let element = element.map(|id| TypeRef { file: self.file, id });
        self.add(
            name,
            cell(offset, 8),
            Rule::Pointer(Target { element, extent, is_writable_text: false, is_utf8, may_be_null: false, maintained }),
        );
    }

    fn value(&mut self, name: &str, of: TypeId, offset: u64, depth: usize) {
        let (description, never_null) = (self.description, || Rule::OneOf(vec![(1, u64::MAX)]));
        let Some(own) = description.underlying(of) else { return };
        if depth > DEEPEST || self.layout.fields.len() > MOST_FIELDS {
            self.layout.maintained = Some(own.spelling.as_str().into());
            return;
        }
        // A variant that is not in use says nothing of the whole.
        if !matches!(own.form, Form::Pointer(_)) && self.tags.is_empty() {
            self.layout.maintained = self.layout.maintained.take().or(self.maintained(of));
        }
        let at = cell(offset, own.size.clamp(1, 8));
        match &own.form {
            Form::Boolean => self.add(name, at, Rule::Flags(1)),
            Form::Rune => self.add(name, at, Rule::OneOf(SCALAR_VALUES.into())),
            Form::Enumeration(_, values) if !values.is_empty() => {
                self.add(name, at, Rule::one_of(values.iter().map(|(_, value)| value & at.most()).collect()))
            }
            &Form::Pointer(target) => {
                if own.is_never_null {
                    self.add(name, at, never_null());
                }
                match target.and_then(|target| description.underlying(target)).map(|own| &own.form) {
                    Some(&Form::Function(result, _)) => {
                        self.add(name, at, Rule::Callback(Callback::new(description, result, &[], "", &mut false)))
                    }
                    _ => self.pointer(name, offset, target, Extent::Unknown, false, self.maintained(of)),
                }
            }
            &Form::Slice { element, is_text } => {
                let unit = description.underlying(element).map_or(1, |own| own.size.max(1));
                let (length, capacity) = (cell(offset + 8, 8), cell(offset + 16, 8));
                // A string cannot grow, so it has no use for spare room.
                let count = if is_text { length } else { capacity };
                self.add(name, at, never_null());
                // Only the caller knows how large an `opaque` element is.
                let is_sized = description
                    .underlying(element)
                    .is_some_and(|own| !matches!(own.form, Form::Opaque) || own.size > 0);
                let extent = if is_sized { Extent::Counted { count, factor: None, unit } } else { Extent::Unknown };
                self.pointer(name, offset, Some(element), extent, is_text, None);
                match is_text {
                    true => self.add(name, capacity, Rule::Equals(length)),
                    false => self.add(name, length, Rule::AtMost(capacity)),
                }
            }
            Form::Tagged(variants) => {
                self.add(
                    name,
                    cell(offset, 4),
                    Rule::one_of(variants.iter().map(|variant| variant.tag.into()).collect()),
                );
                for variant in variants {
                    self.tags.push((cell(offset, 4), variant.tag.into()));
                    self.value(name, variant.of, offset + variant.offset, depth + 1);
                    self.tags.pop();
                }
            }
            Form::Record { is_union: false, members } => {
                members.iter().for_each(|member| {
                    self.value(&member.name, member.of, offset.saturating_add(member.bit_offset / 8), depth + 1)
                });
            }
            // Which member is in use is not known.
            Form::Record { is_union: true, .. } => self.layout.maintained = Some("union".into()),
            &Form::Array(Some(element), ref counts) => {
                let (size, before) =
                    (description.underlying(element).map_or(0, |own| own.size), self.layout.fields.len());
                for index in 0..counts[0].min(MOST_FIELDS as u64 + 1) {
                    self.value(name, element, offset.saturating_add(index.saturating_mul(size)), depth + 1);
                    if self.layout.fields.len() == before {
                        break;
                    }
                }
            }
            _ => {}
        }
    }
}
