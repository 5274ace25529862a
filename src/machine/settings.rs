//! What a run asks of the machine. Plain data, fixed before the first step.

use std::sync::Arc;

use super::{FaultKind, InputId, Surroundings};
use crate::harness::Harness;
use crate::ir::BlockId;
use crate::syntax::Expression;

#[derive(Debug, Clone)]
pub struct Settings {
    pub entry: u32,
    pub goal: Goal,
    pub inputs: InputRules,
    pub checks: Checks,
    pub limits: PathLimits,
    /// Whether the end of a string is found by a fork at each byte, where a symbolic length would cost queries.
    pub forks_on_lengths: bool,
    pub record: Recording,
}

/// What a run looks for besides the faults that it checks.
#[derive(Debug, Clone, PartialEq)]
pub enum Goal {
    Faults,
    /// A way to this block of this function.
    Block(u32, BlockId),
    /// A way to this line of a source file, as `dbgfile` names it.
    Line(Arc<str>, u32),
    /// A way to a call of this function, which has no body.
    Call(Arc<str>),
    /// A difference from this function, which runs after the entry on the same inputs.
    Difference(u32),
}

#[derive(Debug, Clone)]
pub struct InputRules {
    pub bindings: Vec<Binding>,
    pub command_line: Option<CommandLine>,
    pub symbolic_stdin: Option<u64>,
    pub max_depth: u32,
    pub max_length: u64,
    /// Whether a few paths look for overflows past `max_length`.
    pub probes: bool,
    /// Each declared string is made this many bytes shorter.
    pub shorter_by: u64,
    /// Without it nothing is guessed from the source's types and names.
    pub harness: Option<Arc<Harness>>,
    /// With it, the entry's objects come from the program's own calls.
    pub changes: Option<Changes>,
    /// The sizes, in order, that the input of a fuzzer's entry has in turn.
    pub sizes: Option<Vec<u64>>,
    /// Whether a byte that was never written becomes an input when it is first loaded.
    pub settles_garbage: bool,
    /// Present when two functions are compared.
    pub surroundings: Option<Arc<Surroundings>>,
}

impl InputRules {
    /// Where the strings and sizes of the calls around the entry's are cut.
    pub fn setup_length(&self) -> u64 {
        self.max_length.div_ceil(2)
    }
}

/// How many calls change the entry's objects after they are made.
#[derive(Debug, Clone, Copy)]
pub struct Changes {
    pub least: u32,
    pub most: u32,
    /// Whether all of them are calls of one function, on plain numbers.
    pub are_alike: bool,
}

/// Enough for a loop that takes four bytes at a time.
pub const MOST_SHORTER_BY: u64 = 3;

#[derive(Debug, Clone)]
pub struct Checks {
    pub allowed: Vec<FaultKind>,
    pub malloc_may_fail: bool,
    pub havoc: bool,
    /// Whether the assertions that open the entry say what its callers must pass.
    pub trusts_assertions: bool,
    /// Whether the second of two functions may do anything where the first has a fault or an undefined value.
    pub refines: bool,
    /// Whether SV-COMP's rules hold.
    pub has_property: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct PathLimits {
    pub max_decisions: usize,
    pub max_steps: u64,
    pub unroll: Option<u32>,
    /// In bytes. It is the greatest number if a stack that overflows is allowed.
    pub stack_size: u64,
}

/// What a state keeps only to be shown.
#[derive(Debug, Clone, Copy, Default)]
pub struct Recording {
    pub locals: bool,
    pub events: bool,
    pub blocks: bool,
    pub steps: bool,
    pub cores: bool,
    pub output: bool,
    /// Whether the image keeps inputs for each piece of code when it is first reached.
    pub discoveries: bool,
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
