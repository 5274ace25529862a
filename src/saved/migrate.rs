//! All that is known of what earlier releases wrote. The rest of qsym sees their files as it would write them today.

use super::{GUESSES, SavedTest};
use crate::inputs::{FIRST_CHOICE, InputId};

/// Brings a test that has just been read up to date.
pub fn migrate(mut test: SavedTest) -> SavedTest {
    // The first sequences of calls were saved without the flag, though they rest on guesses.
    if test.inputs.has(FIRST_CHOICE) && !test.flags.iter().any(|flag| flag == GUESSES) {
        test.flags.push(GUESSES.into());
    }
    test
}

/// Whether a test may lack this input, because its kind is younger than some files. Zero, or its usual value, then gives what they did.
pub fn may_be_missing(input: &InputId) -> bool {
    match input {
        InputId::Placement(_) | InputId::Outside { .. } | InputId::OutsideString { .. } => true,
        InputId::Named(name) => ["clock_seconds", "clock_high"].contains(&&**name),
        _ => false,
    }
}
