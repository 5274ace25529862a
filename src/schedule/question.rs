//! What the scheduler is asked, and what it may spend.

use std::num::NonZero;
use std::sync::{Arc, OnceLock};

use crate::effort::Work;
use crate::explore::Plan;
use crate::interp::Executable;
use crate::machine::Models;
use crate::outcome::{Reason, Witness};
use crate::record::Baseline;
use crate::solver::Limits;
use crate::watchdog::Watchdog;

/// One row of a table.
pub struct Question {
    pub executable: Arc<Executable>,
    pub models: Models,
    pub plan: Plan,
    /// Only the switches count, since the scheduler sets the amounts.
    pub limits: Limits,
    /// The most work for one query, if the user has said.
    pub query_work: Option<Work>,
    /// A value for every input, which leaves one path.
    pub inputs: Option<Witness>,
    /// Inputs whose paths are followed before any other.
    pub seeds: Vec<Witness>,
    /// The inputs that a fuzzer's entry starts from.
    pub corpus: Arc<[Vec<u8>]>,
    /// Whether the paths themselves are wanted, so that no other engine may take work from exploring.
    pub wants_paths: bool,
    /// Whether paths are dealt out, counted, steered or drawn across the whole run, and so must form one tree.
    pub needs_one_tree: bool,
    /// Leaves out exploring, to test the proofs.
    pub only_proves: bool,
    pub max_faults: Option<NonZero<usize>>,
    pub baseline: Arc<Baseline>,
    /// A budget of its own, beside the table's, and the gap that spending it leaves.
    pub own_budget: Option<(Work, Reason)>,
    /// The inputs of some calls that change globals, once a fault has asked for them.
    pub rehearsals: OnceLock<Vec<Witness>>,
}

pub struct Budget {
    /// What the rows may spend between them.
    pub effort: Work,
    /// What they are expected to spend, which is less if only the clock will stop them.
    pub horizon: Work,
    /// Whether the user gave it, and so wants all of it spent on raising bounds.
    pub is_stated: bool,
    pub threads: usize,
    pub watchdog: Arc<Watchdog>,
}
