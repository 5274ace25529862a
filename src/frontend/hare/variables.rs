//! Names for the slots of a function's variables, which harec only numbers.
//!
//! It numbers them in the order of their declarations. Where the two counts differ, as with a variable that has no
//! bytes or lies in a `defer`, the function's locals stay without names.

use std::collections::BTreeMap;

use super::types::Types;
use crate::source::description::{Form, Signature, SourceType, Variable};

/// How harec names the slot of a `let`, of a loop's element, and of a part of that.
const SLOTS: [&str; 4] = ["binding", "cur_object", "cur_val", "unpack"];

/// The words of a line of IL, each temporary without its `%`.
fn words(line: &str) -> Vec<&str> {
    line.split([' ', '\t', ',']).filter(|word| !word.is_empty()).map(|word| word.trim_start_matches('%')).collect()
}

fn number(temporary: &str) -> Option<u32> {
    temporary.rsplit_once('.')?.1.parse().ok()
}

/// `declared` has each name with its line, and `body` the lines of the function's IL.
pub fn place_variables(signature: &mut Signature, declared: &[(String, u32)], body: &[&str], types: &mut Types) {
    let lines = Vec::from_iter(body.iter().map(|line| words(line)));
    for parameter in &mut signature.parameters {
        let copy = lines.iter().find_map(|line| match line[..] {
            [_, value, slot] if value == parameter.name && slot.starts_with("param.") => Some(slot),
            _ => None,
        });
        parameter.slot = copy.unwrap_or(&parameter.name).into();
    }
    // A part of a tuple is made after the tuple's value, but is declared before it.
    let mut slots = BTreeMap::new();
    for line in &lines {
        if let [slot, "=l", operation, operand, ..] = line[..]
            && SLOTS.contains(&slot.split('.').next().unwrap_or_default())
        {
            let whole = number(operand).filter(|_| operand.starts_with("tupleunpack."));
            slots.retain(|_, &mut (own, _)| own != operand || !slot.starts_with("unpack."));
            let size = operand.parse::<u64>().ok().filter(|_| operation.starts_with("alloc"));
            slots.insert((whole.or(number(slot)), number(slot)), (slot, size));
        }
    }
    if slots.len() == declared.len() {
        for ((slot, size), (name, line)) in slots.into_values().zip(declared) {
            let of = types.add_plain(guess_type(slot, size, &lines));
            let (name, slot) = (name.clone(), slot.into());
            signature.locals.push(Variable { name, of, slot, line: *line, passed_in: Vec::new(), count: None });
        }
    }
}

/// The source need not state a type, but a scalar is loaded and stored as one.
fn guess_type(slot: &str, size: Option<u64>, lines: &[Vec<&str>]) -> SourceType {
    let accesses = |prefix: &'static str| {
        lines
            .iter()
            .filter(move |line| line.last() == Some(&slot))
            .flatten()
            .filter_map(move |word| word.strip_prefix(prefix))
    };
    let scalar = accesses("load").chain(accesses("store")).find_map(|suffix| {
        Some(match suffix {
            "s" => (4, Form::Float),
            "d" => (8, Form::Float),
            _ => (1 << "bhwl".find(suffix.chars().last()?)?, Form::Integer { signed: !suffix.starts_with('u') }),
        })
    });
    let (size, form) =
        scalar.filter(|(bytes, _)| size.is_none_or(|size| size == *bytes)).unwrap_or((size.unwrap_or(0), Form::Opaque));
    SourceType { size, form, ..SourceType::default() }
}
