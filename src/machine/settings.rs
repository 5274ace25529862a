//! What a run asks of the machine. Plain data, fixed before the first step.

use std::fmt;

use super::{FaultKind, FunctionModel};
use crate::syntax::Expression;

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub entry: u32,
    /// A function to run after the first, on the same inputs, and to compare with it.
    pub rival: Option<u32>,
    /// A function and one of its blocks, where a path ends as having reached it.
    pub target: Option<(u32, crate::ir::BlockId)>,
    pub bindings: Vec<Binding>,
    /// `argv` for a concrete `main`.
    pub arguments: Option<Vec<Vec<u8>>>,
    pub symbolic_arguments: Option<SymbolicArguments>,
    pub symbolic_stdin: Option<u64>,
    pub unchecked: Vec<FaultKind>,
    pub malloc_may_fail: bool,
    pub havoc: bool,
    pub models: Models,
    pub max_depth: u32,
    pub max_length: u64,
    /// Whether a few paths look for overflows past `max_length`.
    pub probes: bool,
    /// How many bytes shorter each declared string is made.
    pub shortfall: u64,
    pub max_decisions: usize,
    pub max_steps: u64,
    pub unroll: Option<u32>,
    pub merge: bool,
    pub keep_locals: bool,
    pub record_events: bool,
    pub record_blocks: bool,
    pub record_steps: bool,
    pub record_cores: bool,
    pub record_output: bool,
}

/// Enough for a loop that takes four bytes at a time.
pub const MOST_SHORTFALL: u64 = 3;

impl Settings {
    pub fn checks(&self, kind: FaultKind) -> bool {
        !self.unchecked.contains(&kind)
    }
}

/// Models by function name, which win over any body. The last of a name counts.
#[derive(Clone, Default)]
pub struct Models(pub Vec<(String, FunctionModel)>);

impl fmt::Debug for Models {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_list().entries(self.0.iter().map(|(name, _)| name)).finish()
    }
}

/// Between `least` and `most` strings of up to `length` bytes.
#[derive(Debug, Clone, Copy)]
pub struct SymbolicArguments {
    pub least: u32,
    pub most: u32,
    pub length: u64,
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
