//! One saved test, whichever format it came in.

use crate::outcome::{Bits, FaultKind, Witness};
use crate::record::Outcome;

/// How each option starts that is saved with a test, other than `--arg`.
pub const FLAGS: [&str; 12] = [
    "--interrupt=",
    "--memory=",
    "--property=",
    "--allow=",
    "--deny=",
    "--malloc-may-fail",
    "--closed-world",
    "--env=",
    "--unknown-calls=",
    "--stack-size=",
    "--max-steps=",
    GUESSES,
];
/// Names the target, unless that was the host. The program must be loaded for it, so no option has it.
pub const TARGET: &str = "--target=";
/// Says that the inputs have the sizes and the values that their types suggest.
pub const GUESSES: &str = "--guesses";

/// The inputs of one run, and what else its file says about it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SavedTest {
    pub inputs: Witness,
    /// The `--arg`s of the run that saved it, without which a buffer would have no size.
    pub declarations: Vec<String>,
    /// Its other options that change what the program does.
    pub flags: Vec<String>,
    /// The command line that KLEE gave the program, with its name first.
    pub command: Vec<Vec<u8>>,
    pub function: Option<String>,
    pub expected: Option<Expected>,
    /// Whether it is a path of a report that ends before its summary, and so before its options.
    pub lacks_summary: bool,
}

impl SavedTest {
    pub fn target(&self) -> Option<&str> {
        self.flags.iter().find_map(|flag| flag.strip_prefix(TARGET))
    }

    pub(super) fn add_option(&mut self, word: &str) {
        match word.strip_prefix("--arg=") {
            Some(declaration) => self.declarations.push(declaration.into()),
            None => self.flags.push(word.into()),
        }
    }
}

/// How the run ended when it was saved.
#[derive(Debug, Clone, PartialEq)]
pub struct Expected {
    pub outcome: Outcome,
    pub result: Option<Bits>,
    pub fault: Option<FaultKind>,
}
