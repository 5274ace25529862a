//! Concrete values, in SMT-LIB's notation and as a person reads them.

use crate::machine::{Assignment, Bits, Witness};
use crate::source::printable;
use crate::term::signed;

const MOST_BYTES_SHOWN: usize = 256;

/// A buffer is written in memory order.
pub fn literal(bits: &Bits) -> String {
    match bits {
        Bits::Integer(bits, width) | Bits::Float(bits, width) => {
            format!("#x{bits:0digits$x}", digits = usize::from(width.div_ceil(4)))
        }
        Bits::Bytes(bytes) => format!("\"{}\"", escaped(bytes)),
    }
}

/// Every byte that is not plain ASCII is `\x` and two digits.
fn escaped(bytes: &[u8]) -> String {
    bytes.escape_ascii().to_string().replace("\\'", "'")
}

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

fn readable_bytes(bytes: &[u8]) -> String {
    let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let shown = if bytes.len() - used > 8 { used } else { bytes.len() }.min(MOST_BYTES_SHOWN);
    let text = format!("\"{}\"", escaped(&bytes[..shown]));
    match bytes.len() {
        length if shown < used => format!("{text} and {} more bytes", length - shown),
        length if shown < length => format!("{text} and {} zero bytes", length - shown),
        length @ (1 | 2 | 4 | 8) => {
            let number = bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
            format!("{text} (as an integer, {})", signed(number, 8 * length as u8))
        }
        _ => text,
    }
}

/// A line for each input.
pub fn readable_inputs(inputs: &Witness) -> Vec<String> {
    let line = |Assignment { name, value }: &Assignment| match value {
        Bits::Integer(address, 64) if inputs.has(&format!("*{name}")) => format!("{} = {address:#x}", printable(name)),
        _ => format!("{} = {}", printable(name), readable(value)),
    };
    inputs.0.iter().map(line).collect()
}
