//! Tells a fault that an earlier report holds from a new one, though lines have moved.

use sha2::{Digest, Sha256};

use super::{Fault, Location, Report};
use crate::ir::{Function, InstructionKind};
use crate::machine::FaultKind;
use crate::source::Sources;

#[derive(Debug, Default)]
pub struct Baseline(Vec<Fault>);

impl Baseline {
    /// What an earlier baseline had excused still counts as known.
    pub fn new(report: Report) -> Baseline {
        Baseline([report.faults, report.known].concat())
    }

    /// An older report has no fingerprints, so for it the kind and the function must do.
    pub fn holds(&self, fault: &Fault) -> bool {
        self.0.iter().any(|known| match &known.fingerprint {
            Some(_) => known.fingerprint == fault.fingerprint,
            None => (known.kind, &known.location.function) == (fault.kind, &fault.location.function),
        })
    }
}

/// A hash of the kind, the function, the text of the line, and how many lines before it in the
/// function have that text. Baselines hold these, so the recipe must never change.
pub(super) fn fingerprint(sources: &Sources, function: &Function, kind: FaultKind, location: &Location) -> String {
    let instructions = function.blocks.iter().flat_map(|block| &block.instructions);
    let first_line = instructions
        .filter_map(|own| {
            if let InstructionKind::DebugLocation { line: line @ 1.., .. } = own.kind { Some(line) } else { None }
        })
        .min();
    let original = location
        .source
        .as_ref()
        .and_then(|source| Some((sources.original(&source.file)?, first_line?.min(source.line)..=source.line)));
    // Compilers number temporaries and labels afresh.
    let counts = |byte: &&u8| !byte.is_ascii_whitespace() && (original.is_some() || !byte.is_ascii_digit());
    let (file, lines) =
        original.clone().unwrap_or((function.span.file, sources.position(function.span).line..=location.line));
    let text = |line: u32| Vec::from_iter(sources.line(file, line).iter().filter(counts).copied());
    let own = text(*lines.end());
    let head = format!("{kind} {} {} ", function.name, lines.filter(|&line| text(line) == own).count());
    hex::encode(&Sha256::new_with_prefix(head).chain_update(own).finalize()[..8])
}
