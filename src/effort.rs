//! Work is counted and never timed, so that a budget means the same on any machine under any load.
//!
//! One unit is about a nanosecond of one core. The costs below were fitted to runs on real libraries, and `--stats`
//! shows how well they fit a given run.

use std::time::Duration;

pub type Work = u64;

pub const MILLISECOND: Work = 1_000_000;
/// One unit of `--effort`.
pub const SECOND: Work = 1000 * MILLISECOND;

/// The work that one core does in about this time.
pub fn work_in(time: Duration) -> Work {
    time.as_nanos().try_into().unwrap_or(Work::MAX)
}

/// What each kind of step costs.
pub mod cost {
    use super::Work;

    /// Any instruction of the IL.
    pub const INSTRUCTION: Work = 4;
    /// One that can run as machine code.
    pub const COMPILED_INSTRUCTION: Work = 1;
    /// An instruction that leaves the fast loop.
    pub const GENERAL_STEP: Work = 150;
    /// Copying, comparing or searching one register, input, constraint or word of memory.
    pub const ITEM: Work = 8;
    /// Copying a state, joining two, or starting a run.
    pub const STATE: Work = 900;
    /// Building a term.
    pub const TERM: Work = 70;
    /// Visiting one node of a term.
    pub const NODE: Work = 25;
    /// Evaluating an operator on one of many rows.
    pub const CELL: Work = 2;
    /// Making a gate of a circuit, or a node of a diagram.
    pub const GATE: Work = 100;
    /// Giving a wire its value in a SAT search.
    pub const ASSIGNMENT: Work = 70;
    /// Looking at a learnt clause that watches the wire.
    pub const WATCH: Work = 10;
    /// One unit of Z3's own count, `rlimit`.
    pub const Z3_STEP: Work = 550;

    pub const Z3_CONTEXT: Work = 4_000_000;
}
