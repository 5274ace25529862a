//! Concrete values as a person reads them.

use std::collections::BTreeSet;

use super::bits::literal;
use crate::outcome::{Assignment, Bits, Witness};
use crate::source::printable;
use crate::term::signed;

const MOST_BYTES_SHOWN: usize = 256;

pub fn readable(bits: &Bits) -> String {
    match *bits {
        Bits::Integer(bits, width) => match signed(bits, width) {
            small @ 0..=0xffff => small.to_string(),
            other => format!("{other} ({bits:#x})"),
        },
        Bits::Float(bits, 32) => format!("{:?} ({bits:#x})", f32::from_bits(bits as u32)),
        Bits::Float(bits, _) => format!("{:?} ({bits:#x})", f64::from_bits(bits)),
        Bits::Bytes(ref bytes) => readable_bytes(bytes),
    }
}

pub(super) fn readable_bytes(bytes: &[u8]) -> String {
    let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let shown = if bytes.len() - used > 8 { used } else { bytes.len() }.min(MOST_BYTES_SHOWN);
    let text = literal(&Bits::Bytes(bytes[..shown].into()));
    match bytes.len() {
        length if shown == 0 && length > 0 => format!("{length} zero bytes"),
        length if shown < used => format!("{text} and {} more bytes", length - shown),
        length if shown < length => format!("{text} and {} zero bytes", length - shown),
        length @ (1 | 2 | 4 | 8) => {
            let number = bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
            format!("{text} (as an integer, {})", signed(number, 8 * length as u8))
        }
        _ => text,
    }
}

/// Bytes that are read as text, and never as a number.
pub(super) fn readable_text(bytes: &[u8]) -> String {
    let text = literal(&Bits::Bytes(bytes[..bytes.len().min(MOST_BYTES_SHOWN)].into()));
    bytes
        .len()
        .checked_sub(MOST_BYTES_SHOWN + 1)
        .map_or(text.clone(), |more| format!("{text} and {} more bytes", more + 1))
}

/// A structure with its pointers set apart, since what they point to has a line of its own.
fn readable_structure(bytes: &[u8], pointers: &BTreeSet<usize>) -> String {
    let (mut parts, mut at) = (Vec::new(), 0);
    while at < bytes.len() {
        let (end, part) = match pointers.range(at..).next() {
            // A witness does not say how wide its pointers are, but two that are this close have four bytes.
            Some(&next) if next == at => {
                (at + if pointers.contains(&(at + 4)) || at % 8 != 0 { 4 } else { 8 }, "a pointer".into())
            }
            next => {
                let end = next.map_or(bytes.len(), |&next| next.min(bytes.len()));
                (end, readable_bytes(&bytes[at..end]))
            }
        };
        parts.push(format!("+{at}: {part}"));
        at = end;
    }
    format!("{{{}}}", parts.join(", "))
}

fn is_string(bytes: &[u8]) -> bool {
    matches!(bytes, [text @ .., 0] if !text.is_empty() && text.iter().all(|byte| (b' '..=b'~').contains(byte)))
}

/// A line for each input.
pub fn readable_inputs(inputs: &Witness) -> Vec<String> {
    let objects = Witness(inputs.0.iter().filter(|input| input.name.starts_with('*')).cloned().collect());
    let line = |Assignment { name, value }: &Assignment| {
        let pointers: BTreeSet<usize> = objects.fields(name).into_iter().filter_map(|at| at.try_into().ok()).collect();
        let text = match value {
            Bits::Integer(address, 64) if objects.has(&format!("*{name}")) => format!("{address:#x}"),
            Bits::Bytes(bytes) if !pointers.is_empty() => readable_structure(bytes, &pointers),
            // A harness's object is as likely to be a number.
            Bits::Bytes(bytes) if name.starts_with('*') && is_string(bytes) && bytes.len() <= 8 => literal(value),
            _ => readable(value),
        };
        format!("{} = {text}", printable(name))
    };
    inputs.0.iter().map(line).collect()
}
