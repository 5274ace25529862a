//! From a model of a path's condition to a witness, and the conditions that make one easy to read.

use super::witness::{ALWAYS_WRITTEN, BEFORE};
use super::{Assignment, Bits, Bound, Input, InputId, InputKind, Pointee, REACH, Witness};
use crate::machine::Machine;
use crate::solver::Model;
use crate::term::Term;

/// So many bytes of a string are made letters, where they need only not be zero.
const READABLE_BYTES: i64 = 128;

impl Machine<'_> {
    /// The offsets of an input's bytes under a model.
    pub fn extent(&self, input: &Input, model: &Model) -> std::ops::Range<i64> {
        let value = |term: Term| model.evaluate(self.terms, term) as i64;
        match &input.kind {
            InputKind::Scalar { .. } | InputKind::Reserved => 0..0,
            InputKind::Bytes { size } => 0..value(*size),
            InputKind::Object(pointee) if let Some(size) = pointee.size => 0..value(size),
            InputKind::Object(pointee) if let Bound::Bytes(size) = pointee.bound => 0..value(size).clamp(0, REACH),
            InputKind::Object(pointee) if let Bound::String { .. } = pointee.bound => {
                let content = self.input_content(input.name);
                let byte =
                    |at: i64| content.load(self.terms, at as u64, 1).map_or(0, |byte| value(byte.term(self.terms, 8)));
                0..(0..REACH).find(|&at| byte(at) == 0).unwrap_or(REACH) + 1
            }
            InputKind::Object(pointee) => {
                let accesses =
                    pointee.reached_symbolically.iter().map(|&(offset, length)| (value(offset), value(length)));
                accesses.filter(|&(_, length)| length > 0).fold(pointee.reached.clone(), |all, (start, length)| {
                    all.start.min(start)..all.end.max(start + length)
                })
            }
        }
    }

    pub fn witness(&self, model: &Model) -> Witness {
        let terms = self.terms;
        let mut assignments: Vec<Assignment> = Vec::new();
        let world = &self.state.world;
        for (position, input) in world.inputs.iter().enumerate() {
            let name = terms.name(input.name).clone();
            let first = &world.inputs[..world.reread_from.min(position)];
            if input.kind == InputKind::Reserved || first.iter().any(|earlier| earlier.name == input.name) {
                continue;
            }
            if let InputKind::Scalar { value, is_float } = input.kind {
                let (bits, width) = (model.evaluate(terms, value), value.width());
                assignments.push(Assignment {
                    name,
                    value: if is_float { Bits::Float(bits, width) } else { Bits::Integer(bits, width) },
                });
                continue;
            }
            let extent = self.extent(input, model);
            let mut bytes = vec![0; (extent.end.min(ALWAYS_WRITTEN as i64) - extent.start) as usize];
            let mut set = |offset: i64, value: u8| {
                let at = (offset - extent.start) as usize;
                if value != 0 && extent.contains(&offset) {
                    bytes.resize(bytes.len().max(at + 1), 0);
                    bytes[at] = value;
                }
            };
            for (variable, value) in model.assignments() {
                if let Some((_, Some(offset))) = terms.variable(variable).filter(|(owner, _)| *owner == input.name) {
                    set(offset, value as u8);
                }
            }
            let (start, given) = self.given.map(|witness| witness.bytes(&name)).unwrap_or_default();
            (start..).zip(given).for_each(|(offset, value)| set(offset, value));
            let suffix = input.pointee().map_or(&[][..], |pointee| &pointee.suffix);
            let kept = bytes.len().saturating_sub(suffix.len());
            bytes.splice(kept.., suffix.iter().copied());
            let after = bytes.split_off(extent.start.unsigned_abs() as usize);
            assignments.push(Assignment { name: name.clone(), value: Bits::Bytes(after) });
            if !bytes.is_empty() {
                assignments.push(Assignment { name: format!("{name}{BEFORE}").into(), value: Bits::Bytes(bytes) });
            }
        }
        Witness(assignments)
    }

    /// Whether it is declared as a string, or a loop or the library reads it as one.
    fn is_text(&self, pointee: &Pointee) -> bool {
        let may_be_skipped =
            |&(offset, length): &(Term, Term)| offset.is_constant() && self.terms.bounds(length).max == 1;
        pointee.is_string() || !pointee.suffix.is_empty() || pointee.reached_symbolically.iter().any(may_be_skipped)
    }

    /// Conditions that keep the inputs small and readable.
    pub fn small_input_preferences(&self) -> Vec<Term> {
        let terms = self.terms;
        let sizes =
            self.pointees().filter_map(|own| if let Bound::Bytes(size) = own.bound { Some(size) } else { None });
        // A sanitizer gives a block of no bytes one, so would not see the first fault.
        let small =
            |size: Term| [(1, 16), (0, 16), (0, 256), (0, 4096)].map(|(low, high)| terms.between(size, low, high));
        let mut preferences = Vec::from_iter(sizes.flat_map(small));
        preferences.extend(self.short_slices());
        for input in self.state.world.inputs.iter().filter(|input| !matches!(input.id, InputId::Choice(_))).take(32) {
            match input.kind {
                InputKind::Scalar { value, is_float: false } if value.width() > 8 => {
                    let ranges = [(0, 16), (-16, 16), (0, 255), (-1024, 1024), (-65536, 65536), (-(1 << 24), 1 << 24)];
                    let fitting = ranges.iter().filter(|(_, high)| *high < 1 << (value.width() - 2));
                    preferences
                        .extend(fitting.map(|&(low, high): &(i64, i64)| terms.between(value, low as u64, high as u64)));
                }
                InputKind::Object(ref pointee) if self.is_text(pointee) || self.is_utf8(input) => {
                    let read = pointee.reached.end.max(pointee.reachable.end).max(pointee.checked);
                    let end = pointee.size.and_then(Term::value).map_or(read, |size| size as i64);
                    let bytes = (0..end.min(READABLE_BYTES)).map(|offset| terms.byte_variable(input.name, offset));
                    preferences
                        .extend(bytes.map(|byte| {
                            terms.or(terms.equals(byte, 0), terms.between(byte, b'a'.into(), b'z'.into()))
                        }));
                }
                _ => {}
            }
        }
        preferences
    }
}
