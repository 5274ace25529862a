//! Lays out `type` definitions as C does structs and unions.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Spanned, error};
use crate::ir::{Aggregate, Element, Field};
use crate::source::Diagnostic;

/// The largest type or data definition.
pub const MAX_DEFINITION_BYTES: u64 = 1 << 40;

/// Lets later stages, and `Drop`, recurse into a type.
const MAX_NESTING: u32 = 256;

pub enum Shape {
    Opaque(u64),
    Variants(Vec<Vec<Member>>),
}

pub struct Member {
    pub element: Element,
    pub count: u64,
}

/// The latest definition of each name.
#[derive(Default)]
pub struct Types<'s> {
    definitions: FxHashMap<&'s str, Definition>,
}

struct Definition {
    aggregate: Arc<Aggregate>,
    nesting: u32,
}

impl<'s> Types<'s> {
    pub fn find(&self, name: Spanned<&str>) -> Result<Arc<Aggregate>, Diagnostic> {
        match self.definitions.get(name.value) {
            Some(definition) => Ok(definition.aggregate.clone()),
            None => Err(error(name.span, format!("type `:{}` is not defined", name.value))
                .note("a type must be defined before its first use")),
        }
    }

    pub fn define(
        &mut self,
        name: Spanned<&'s str>,
        align: Option<Spanned<u64>>,
        shape: Shape,
    ) -> Result<(), Diagnostic> {
        let refuse = |problem: &str| error(name.span, format!("type `:{}` {problem}", name.value));
        let mut aggregate = Aggregate {
            name: name.value.to_owned(),
            size: 0,
            align: align.map_or(Ok(1), alignment)?,
            variants: Vec::new(),
        };
        let size = match shape {
            Shape::Opaque(_) if align.is_none() => {
                return Err(refuse("is opaque, so it needs `align`"));
            }
            Shape::Opaque(size) => Some(size),
            Shape::Variants(variants) => lay_out(variants, &mut aggregate),
        };
        aggregate.size = size
            .filter(|&size| size <= MAX_DEFINITION_BYTES)
            .ok_or_else(|| refuse("is larger than the limit of 2^40 bytes"))?;
        let inner = aggregate.variants.iter().flatten().map(|field| match &field.element {
            Element::Aggregate(inner) => self.definitions[inner.name.as_str()].nesting,
            _ => 0,
        });
        let nesting = inner.max().unwrap_or(0) + 1;
        if nesting > MAX_NESTING {
            return Err(refuse(&format!("is nested deeper than the limit of {MAX_NESTING}")));
        }
        self.definitions.insert(name.value, Definition { aggregate: Arc::new(aggregate), nesting });
        Ok(())
    }
}

/// Like QBE, rounds down to a power of two.
fn alignment(written: Spanned<u64>) -> Result<u64, Diagnostic> {
    if written.value > MAX_DEFINITION_BYTES {
        return Err(error(written.span, "a type's alignment must be between 0 and 2^40"));
    }
    Ok(1 << written.value.max(1).ilog2())
}

/// Fills in the fields and the alignment, and gives the size unless it overflows.
fn lay_out(variants: Vec<Vec<Member>>, aggregate: &mut Aggregate) -> Option<u64> {
    let mut largest: u64 = 0;
    for members in variants {
        let mut fields = Vec::with_capacity(members.len());
        let mut end: u64 = 0;
        for Member { element, count } in members {
            let (size, align) = size_and_alignment(&element);
            let offset = end.checked_next_multiple_of(align)?;
            end = offset.checked_add(size.checked_mul(count)?)?;
            aggregate.align = aggregate.align.max(align);
            fields.push(Field { offset, count, element });
        }
        largest = largest.max(end);
        aggregate.variants.push(fields);
    }
    largest.checked_next_multiple_of(aggregate.align)
}

fn size_and_alignment(element: &Element) -> (u64, u64) {
    let size = match element {
        Element::Byte => 1,
        Element::Half => 2,
        Element::Base(class) => u64::from(class.bits() / 8),
        Element::Aggregate(inner) => return (inner.size, inner.align),
    };
    (size, size)
}
