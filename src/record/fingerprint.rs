//! A name for a fault that stays the same when lines move.

use sha2::{Digest, Sha256};

use super::Location;
use crate::ir::Function;
use crate::outcome::FaultKind;
use crate::source::Sources;

/// A hash of the kind, the function, the text of the line, and how many lines before it in the
/// function have that text. Baselines hold these, so the recipe must never change.
pub(super) fn fingerprint(sources: &Sources, function: &Function, kind: FaultKind, location: &Location) -> String {
    let original = location.source.as_ref().and_then(|source| {
        Some((sources.original(&source.file)?, function.first_line()?.min(source.line)..=source.line))
    });
    // Compilers number temporaries and labels afresh.
    let counts = |byte: &&u8| !byte.is_ascii_whitespace() && (original.is_some() || !byte.is_ascii_digit());
    let (file, lines) =
        original.clone().unwrap_or((function.span.file, sources.position(function.span).line..=location.line));
    let text = |line: u32| Vec::from_iter(sources.line(file, line).iter().filter(counts).copied());
    let own = text(*lines.end());
    let head = format!("{kind} {} {} ", function.name, lines.filter(|&line| text(line) == own).count());
    hex::encode(&Sha256::new_with_prefix(head).chain_update(own).finalize()[..8])
}
