//! What the user has said of the inputs, and what may be guessed of the rest.

use std::sync::Arc;

use super::InputId;
use crate::harness::Harness;
use crate::machine::Machine;
use crate::memory::{ObjectId, Reads};
use crate::outcome::{Assumption, Bound, Footprints};
use crate::syntax::Expression;

#[derive(Debug, Clone)]
pub struct InputRules {
    pub bindings: Vec<Binding>,
    pub command_line: Option<CommandLine>,
    pub symbolic_stdin: Option<u64>,
    pub max_depth: u32,
    pub max_length: u64,
    /// How many calls may change the objects that the program makes, and its globals.
    pub max_calls: u32,
    /// How many bytes the input of a fuzzer's entry may have.
    pub max_size: u64,
    /// How many arguments `main` may have, if none are declared.
    pub max_arguments: u64,
    /// Whether the entry is the program's first call, so that its globals are as they start.
    pub runs_once: bool,
    /// Present in a proof, whose inputs have any size. It keeps the reads of their bytes.
    pub any_size: Option<Reads>,
    /// The bounds that the user has stated. They are part of the question, so no search goes past them.
    pub stated: Vec<Bound>,
    /// Without it nothing is guessed from the source's types and names.
    pub harness: Option<Arc<Harness>>,
    /// Present when two functions are compared.
    pub surroundings: Option<Arc<Surroundings>>,
}

impl InputRules {
    pub fn may_raise(&self, bound: Bound) -> bool {
        !self.stated.contains(&bound)
    }

    /// Whether the note is of a cut that the user did not ask for.
    pub fn is_own_cut(&self, assumption: &Assumption) -> bool {
        assumption.bound().is_some_and(|bound| self.may_raise(bound))
    }

    /// The functions that may have changed the globals which the entry meets.
    pub fn earlier_calls(&self, entry: u32) -> &[u32] {
        self.harness.as_ref().filter(|_| !self.runs_once).map_or(&[], |harness| harness.earlier_calls(entry))
    }

    /// Where the strings and sizes of the calls around the entry's are cut.
    pub fn setup_length(&self) -> u64 {
        self.max_length.div_ceil(2)
    }
}

/// The `argv` of `main`.
#[derive(Debug, Clone)]
pub enum CommandLine {
    /// The words, and the inputs of a saved test that they were made from.
    Fixed(Vec<Vec<u8>>, Vec<InputId>),
    /// Between `least` and `most` strings of up to `length` bytes.
    Symbolic { least: u32, most: u32, length: u64 },
}

/// What the user declared about one parameter of the entry function.
#[derive(Debug, Clone)]
pub struct Binding {
    pub parameter: usize,
    /// Parameters are named by position.
    pub shape: Shape<usize>,
    /// As it was typed.
    pub text: String,
}

pub type Shape<Name> = crate::syntax::Shape<Expression<Name>>;

#[derive(Debug, Clone, Default)]
pub struct Surroundings {
    /// The globals that other code may change.
    pub variables: Vec<ObjectId>,
    /// Whether none has run yet.
    pub is_fresh: bool,
    /// What each parameter reached while it had an object of its own. Parameters may overlap there.
    pub footprints: Footprints,
}

pub fn rules_of<'a>(machine: &Machine<'a>) -> &'a InputRules {
    machine.settings().room()
}

pub fn harness_of<'a>(machine: &Machine<'a>) -> Option<&'a Harness> {
    rules_of(machine).harness.as_deref()
}

pub fn surroundings_of<'a>(machine: &Machine<'a>) -> Option<&'a Surroundings> {
    rules_of(machine).surroundings.as_deref()
}

pub fn is_fuzzer_entry(machine: &Machine) -> bool {
    harness_of(machine).is_some_and(|harness| harness.is_fuzzer_entry(machine.settings().entry))
}

pub fn has_any_size(machine: &Machine) -> bool {
    rules_of(machine).any_size.is_some()
}
