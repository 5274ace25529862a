//! Shrinks IL for as long as a test still holds. The test sees only valid IL.

mod draft;
mod edits;
mod mend;

use rustc_hash::FxHashSet;
use sha2::{Digest, Sha256};

use crate::source::{Diagnostic, FileId, Sources};
use crate::syntax;
use draft::Draft;
use edits::FAMILIES;

/// The test's answer on one text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trial {
    Holds,
    Fails,
    /// The search must end with what it has.
    Stopped,
}

/// The smallest text found for which the test holds. `None` if it does not hold for the file as qsym spaces it.
pub fn reduce(
    sources: &Sources,
    file: FileId,
    mut test: impl FnMut(&str) -> Trial,
) -> Result<Option<String>, Diagnostic> {
    syntax::parse(sources, file)?;
    let mut best = Draft::read(sources, file)?;
    if test(&best.to_string()) != Trial::Holds {
        return Ok(None);
    }
    let mut failed = FxHashSet::default();
    loop {
        let size_before_round = best.size();
        for family in FAMILIES {
            // An edit that succeeds makes the next one take its place in the list.
            let (mut edits, mut at) = (family(&best), 0);
            while let Some(edit) = edits.get(at) {
                let candidate = edit.apply(&best);
                let text = candidate.to_string();
                let digest = Sha256::digest(&text);
                let is_worth_trying = candidate.size() < best.size() && !failed.contains(&digest) && is_valid(&text);
                match if is_worth_trying { test(&text) } else { Trial::Fails } {
                    Trial::Holds => (edits, best) = (family(&candidate), candidate),
                    Trial::Stopped => return Ok(Some(best.to_string())),
                    Trial::Fails => {
                        failed.extend(is_worth_trying.then_some(digest));
                        at += 1;
                    }
                }
            }
        }
        if best.size() == size_before_round {
            return Ok(Some(best.to_string()));
        }
    }
}

fn is_valid(text: &str) -> bool {
    let mut sources = Sources::default();
    sources.add(String::new(), text.into()).is_ok_and(|file| syntax::parse(&sources, file).is_ok())
}
