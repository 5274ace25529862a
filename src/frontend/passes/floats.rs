//! Makes QBE print its float constants exactly, where it would print six decimal places.
//!
//! QBE keeps each constant of a function once, and prints it as it was first written. So a function that opens
//! by naming a float's bits as an integer has that integer in all its dumps.

use std::collections::{BTreeMap, BTreeSet};

use super::version::History;
use crate::ir::Module;
use crate::source::{FileId, Sources};
use crate::syntax::{Lexer, Token};

/// As C's `%f` prints it, with the sign of a NaN.
pub fn rounded(bits: u64, class: &str) -> String {
    let (is_negative, size) = match class {
        "s" => ((bits as i32) < 0, f64::from(f32::from_bits(bits as u32).abs())),
        _ => ((bits as i64) < 0, f64::from_bits(bits).abs()),
    };
    format!("{class}_{}{size:.6}", if is_negative { "-" } else { "" }).to_lowercase()
}

/// The IL, with an unused copy of each float that a dump has rounded. `None` if there is none.
///
/// Those that were written are known from the text, and those that were folded from the assembly.
pub fn with_exact_floats(
    sources: &Sources,
    file: FileId,
    module: &Module,
    histories: &[History],
    assembly: &str,
) -> Option<Vec<u8>> {
    let bytes = sources.bytes(file);
    let written = Lexer::new(file, bytes, false).flatten().filter_map(|(_, token, _)| match token {
        Token::Float(bits) => Some(bits),
        _ => None,
    });
    let emitted = assembly.split([' ', '\t', '\n', ',']).filter_map(|word| word.parse::<i64>().ok());
    let mut candidates = BTreeMap::<String, BTreeSet<u64>>::new();
    for bits in BTreeSet::from_iter(written.chain(emitted.map(|bits| bits as u64))) {
        candidates.entry(rounded(bits, "d")).or_default().insert(bits);
        candidates.entry(rounded(bits, "s")).or_default().insert(bits & u64::from(u32::MAX));
    }
    let (mut exact, mut copied) = (Vec::new(), 0);
    for (function, history) in module.functions.iter().zip(histories) {
        let printed = BTreeSet::from_iter(history.iter().flat_map(|version| version.floats()));
        let meant = BTreeSet::from_iter(printed.into_iter().filter_map(|text| candidates.get(text)).flatten());
        let end_of_label = function.blocks[0].span.end as usize;
        exact.extend(&bytes[copied..end_of_label]);
        exact
            .extend(meant.iter().flat_map(|&&bits| format!("\n\t%.float.{bits} =l copy {}", bits as i64).into_bytes()));
        copied = end_of_label;
    }
    (exact.len() > copied).then(|| [&exact, &bytes[copied..]].concat())
}
