//! From a model of a path's condition to a witness, and the conditions that make one easy to read.

use super::component::pointees;
use super::fresh::input_content;
use super::slices::short_slices;
use super::supply::{spell_numbers, supply_extent};
use super::utf8::is_utf8;
use super::{End, Input, InputId, InputKind, Inputs, Pointee};
use crate::effort::cost;
use crate::machine::{Machine, REACH};
use crate::outcome::{ALWAYS_WRITTEN, Assignment, BEFORE, Bits, Witness};
use crate::solver::Model;
use crate::term::Term;

/// So many bytes of a string are made letters, where they need only not be zero.
const READABLE_BYTES: i64 = 128;
/// So many numbers from outside are given their usual values, where they may have them.
const MOST_USUAL: usize = 64;

/// The offsets of an input's bytes under a model.
pub fn extent_of(machine: &Machine, input: &Input, model: &Model) -> std::ops::Range<i64> {
    let value = |term: Term| model.evaluate(machine.terms, term) as i64;
    match &input.kind {
        InputKind::Scalar { .. } | InputKind::Reserved => 0..0,
        InputKind::Bytes { size } => 0..value(*size),
        InputKind::Supply(_) => 0..supply_extent(machine, input.name, model) as i64,
        InputKind::Object(pointee) if let Some(size) = pointee.size => 0..value(size),
        InputKind::Object(pointee) if let End::Bytes(size) = pointee.end => 0..value(size).clamp(0, REACH),
        InputKind::Object(pointee) if let End::String { .. } = pointee.end => {
            let content = input_content(machine, input.name);
            let byte = |at: i64| {
                content.load(machine.terms, at as u64, 1).map_or(0, |byte| value(byte.term(machine.terms, 8)))
            };
            0..(0..REACH).find(|&at| byte(at) == 0).unwrap_or(REACH) + 1
        }
        InputKind::Object(pointee) => {
            let accesses = pointee.reached_symbolically.iter().map(|&(offset, length)| (value(offset), value(length)));
            accesses
                .filter(|&(_, length)| length > 0)
                .fold(pointee.reached.clone(), |all, (start, length)| all.start.min(start)..all.end.max(start + length))
        }
    }
}

pub fn witness_of(machine: &Machine, model: &Model) -> Witness {
    let terms = machine.terms;
    let mut assignments: Vec<Assignment> = Vec::new();
    let met = machine.state.get::<Inputs>();
    for (position, input) in met.list.iter().enumerate() {
        let name = terms.name(input.name).clone();
        let mut first = met.list.range(0..met.reread_from.min(position));
        let is_needless = input.kind == InputKind::Reserved || matches!(input.id, InputId::Derived(_));
        if is_needless || first.any(|earlier| earlier.name == input.name) {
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
        let extent = extent_of(machine, input, model);
        terms.spend(cost::STATE + cost::CELL * extent.end.abs_diff(extent.start).min(ALWAYS_WRITTEN));
        // Nothing else says how many bytes come from outside.
        let written = if let InputKind::Supply(_) = input.kind { extent.end } else { ALWAYS_WRITTEN as i64 };
        let mut bytes = vec![0; (extent.end.min(written) - extent.start) as usize];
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
        let (start, given) = machine.given().map(|witness| witness.bytes(&name)).unwrap_or_default();
        (start..).zip(given).for_each(|(offset, value)| set(offset, value));
        if let InputKind::Supply(supply) = &input.kind {
            spell_numbers(machine, supply, model, &mut bytes);
        }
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
fn is_text(machine: &Machine, pointee: &Pointee) -> bool {
    let may_be_skipped =
        |&(offset, length): &(Term, Term)| offset.is_constant() && machine.terms.bounds(length).max == 1;
    pointee.is_string() || !pointee.suffix.is_empty() || pointee.reached_symbolically.iter().any(may_be_skipped)
}

/// Conditions that keep buffers small, where their sizes are inputs.
pub fn small_sizes(machine: &Machine) -> Vec<Term> {
    let terms = machine.terms;
    let sizes =
        pointees(machine).filter_map(|pointee| if let End::Bytes(size) = pointee.end { Some(size) } else { None });
    // A sanitizer gives a block of no bytes one, so would not see the first fault.
    let small = |size: Term| [(1, 16), (0, 16), (0, 256), (0, 4096)].map(|(low, high)| terms.between(size, low, high));
    sizes.flat_map(small).collect()
}

/// Conditions that keep the inputs small and readable.
pub fn small_input_preferences(machine: &Machine) -> Vec<Term> {
    let (terms, mut preferences) = (machine.terms, small_sizes(machine));
    preferences.extend(short_slices(machine));
    let inputs = &machine.state.get::<Inputs>().list;
    let usual = |input: &Input| match (&input.id, &input.kind) {
        (&InputId::Outside { usual, .. }, &InputKind::Scalar { value, .. }) => Some(terms.equals(value, usual.into())),
        (InputId::Event(_), &InputKind::Scalar { value, .. }) => Some(terms.equals(value, 1)),
        _ => None,
    };
    preferences.extend(inputs.iter().filter_map(usual).take(MOST_USUAL));
    let is_plain = |input: &&Input| !(input.id.is_choice() || input.id.is_told() && usual(input).is_some());
    for input in inputs.iter().filter(is_plain).take(32) {
        match input.kind {
            InputKind::Supply(ref supply) => {
                let bytes =
                    (0..READABLE_BYTES.min(supply.reach as i64)).map(|offset| terms.byte_variable(input.name, offset));
                let ranges = [(b'a', b'z'), (b' ', b'~')];
                preferences.extend(
                    bytes.flat_map(|byte| ranges.map(|(low, high)| terms.between(byte, low.into(), high.into()))),
                );
            }
            InputKind::Scalar { value, is_float: false } if value.width() > 8 => {
                let ranges = [(0, 16), (-16, 16), (0, 255), (-1024, 1024), (-65536, 65536), (-(1 << 24), 1 << 24)];
                let fitting = ranges.iter().filter(|(_, high)| *high < 1 << (value.width() - 2));
                preferences
                    .extend(fitting.map(|&(low, high): &(i64, i64)| terms.between(value, low as u64, high as u64)));
            }
            InputKind::Object(ref pointee) if is_text(machine, pointee) || is_utf8(machine, input) => {
                let read = pointee.reached.end.max(pointee.reachable.end).max(pointee.checked);
                let end = pointee.size.and_then(Term::value).map_or(read, |size| size as i64);
                let bytes = (0..end.min(READABLE_BYTES)).map(|offset| terms.byte_variable(input.name, offset));
                preferences.extend(
                    bytes.map(|byte| terms.or(terms.equals(byte, 0), terms.between(byte, b'a'.into(), b'z'.into()))),
                );
            }
            _ => {}
        }
    }
    preferences
}
