//! Structs and constants in the words of the program's header.

use std::ops::Range;

use super::literal;
use super::prototype::{header_of, named_type};
use crate::inputs;
use crate::ir::Function;
use crate::machine::Machine;
use crate::memory::{Content, ObjectId, Origin, Value};
use crate::program::Program;
use crate::source::description::{Description, Form, SourceType, TypeId};
use crate::term::{Terms, mask, signed};

const DEEPEST: usize = 8;

/// A struct whose members the entry's header shows.
#[derive(Clone)]
pub struct Struct<'a> {
    pub spelling: String,
    pub size: u64,
    pub members: Vec<Member<'a>>,
}

/// A number within it.
#[derive(Clone)]
pub struct Member<'a> {
    /// Such as `first.count`.
    pub path: String,
    pub bytes: Range<i64>,
    of: &'a SourceType,
}

fn gather<'a>(
    description: &'a Description,
    of: TypeId,
    (path, offset): (String, u64),
    depth: usize,
    found: &mut Vec<Member<'a>>,
) {
    let Some(own) =
        description.underlying(of).filter(|_| depth < DEEPEST && (depth == 0 || !description.is_constant(of)))
    else {
        return;
    };
    match &own.form {
        Form::Record { is_union: false, members } => {
            for member in members.iter().filter(|member| member.bit_width.is_none() && !member.name.is_empty()) {
                let path = if path.is_empty() { member.name.clone() } else { format!("{path}.{}", member.name) };
                gather(description, member.of, (path, offset + member.bit_offset / 8), depth + 1, found);
            }
        }
        Form::Integer { .. } | Form::Character { .. } | Form::Boolean | Form::Enumeration(..) | Form::Float
            if own.size <= 8 =>
        {
            found.push(Member { path, bytes: offset as i64..(offset + own.size) as i64, of: own })
        }
        _ => {}
    }
}

impl<'a> Struct<'a> {
    pub fn of_input(machine: &Machine<'a>, id: ObjectId) -> Option<Struct<'a>> {
        let (program, entry) = (&machine.image.program, machine.image.entry());
        let (header, of) =
            (header_of(program, entry)?, inputs::element_type(machine, id).filter(|of| of.file == entry.span.file)?);
        let description = program.sources.description(of.file);
        let own = description
            .underlying(of.id)
            .filter(|own| matches!(own.form, Form::Record { is_union: false, .. }) && own.size > 0)?;
        let is_shown =
            |own: &SourceType| description.header_records.get(header).is_some_and(|names| names.contains(&own.name));
        let spelling = description.chain(of.id).find_map(|(_, own)| named_type(own).filter(|_| is_shown(own)))?;
        let mut members = Vec::new();
        gather(description, of.id, (String::new(), 0), 0, &mut members);
        Some(Struct { spelling, size: own.size, members })
    }

    /// The parts of the spans that lie in no member.
    pub fn rest_of(&self, mut spans: Vec<Range<i64>>) -> Vec<Range<i64>> {
        for Member { bytes, .. } in &self.members {
            let parts = spans
                .into_iter()
                .flat_map(|span| [span.start..span.end.min(bytes.start), span.start.max(bytes.end)..span.end]);
            spans = parts.filter(|part| !part.is_empty()).collect();
        }
        spans
    }
}

fn constant(of: &SourceType, bits: u64) -> Option<String> {
    let (Form::Enumeration(_, values), width) = (&of.form, 8 * of.size.clamp(1, 8) as u8) else { return None };
    values.iter().find(|(_, value)| (value ^ bits) & mask(width) == 0).map(|(name, _)| name.clone())
}

impl Member<'_> {
    pub fn is_float(&self) -> bool {
        matches!(self.of.form, Form::Float)
    }

    /// Its bits and how C writes them, unless it is unset or holds an address.
    pub fn value_in(&self, terms: &Terms, content: &Content) -> Option<(u64, String)> {
        let width = 8 * self.of.size as u8;
        let value = content
            .load(terms, self.bytes.start as u64, width / 8)
            .ok()
            .filter(|own| own.is_known() && own.origin() == Origin::NONE)?;
        let bits = value.bits & mask(width);
        let text = match self.of.form {
            Form::Float => literal::float(bits, width),
            Form::Integer { signed: true } | Form::Character { signed: true } if width < 32 => {
                signed(bits, width).to_string()
            }
            Form::Boolean if bits > 1 => return None,
            _ => constant(self.of, bits).unwrap_or_else(|| literal::integer(bits, width.max(32))),
        };
        Some((bits, text))
    }
}

/// The name of the value that is passed, if the parameter is of an enum that the test can see.
pub fn constant_for(program: &Program, function: &Function, position: usize, value: Value) -> Option<String> {
    let (signature, description) = header_of(program, function).and(program.signature(function))?;
    constant(description.underlying(signature.parameters[position].of)?, value.bits)
}
