//! How to explore, as opposed to what the program means, and what comes of it.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::Arc;

use super::{Guide, Search};
use crate::outcome::{Assumption, Footprints, Gap, Reason, Witness};
use crate::record::Report;
use crate::solver::Limits;

const MOST_SHARDS: u32 = 10_000;

#[derive(Clone, Default)]
pub struct Plan {
    pub jobs: usize,
    pub max_paths: Option<u64>,
    pub merge: bool,
    /// Its `max_work` also ends a run of one thread, with no gap, and instructions count towards that.
    pub solver: Limits,
    pub search: Search,
    pub random_seed: u64,
    /// Takes the place of `search`.
    pub guide: Option<Guide>,
    pub shard: Option<Shard>,
    /// Inputs whose paths are followed before any other.
    pub seeds: Vec<Witness>,
    pub stops_at_fault: bool,
    pub interludes: Vec<Arc<dyn Interlude>>,
}

/// Other work that a long run pauses for.
pub trait Interlude: Send + Sync {
    /// It is told the most memory that the process has had.
    fn is_due(&self, bytes: u64) -> bool;
    /// It is told of the inputs that get to new code.
    fn hear(&self, _: &Witness) {}
    /// It is given the inputs of the faults so far.
    fn run(&self, known: &[Witness]) -> Findings;
}

pub struct Findings {
    /// Each is run and shown, as it has a fault or takes a new branch.
    pub inputs: Vec<Witness>,
    /// Whether the run may end.
    pub is_enough: bool,
}

#[derive(Default)]
pub struct Explored {
    /// It lacks the assumptions.
    pub report: Report,
    pub assumptions: BTreeSet<Assumption>,
    pub gaps: BTreeSet<Gap>,
    pub footprints: Footprints,
    /// The budget that ended the run while paths were left.
    pub cut_by: Option<Reason>,
    /// In the units of [`Limits::max_work`].
    pub work: u64,
    /// Whether a proof stands for the paths that were not explored.
    pub is_proved: bool,
}

impl Explored {
    /// Takes in another part of the same function's paths. A part may be empty, and one gap stands
    /// for all that a budget has left out.
    pub fn absorb(&mut self, mut part: Explored) {
        let repeated = part.cut_by.clone().filter(|reason| self.cut_by.as_ref() == Some(reason));
        let dropped = Vec::from_iter(repeated.iter().chain([&Reason::Vacuous]).map(Reason::code));
        part.report.gaps.retain(|gap| !dropped.contains(&&*gap.reason));
        self.report.absorb(part.report);
        self.assumptions.append(&mut part.assumptions);
        self.cut_by = part.cut_by.or(self.cut_by.take());
        self.work += part.work;
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    pub index: u32,
    pub count: u32,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) && count <= MOST_SHARDS => Ok(Shard { index, count }),
            _ => Err(format!("expected I/N, with I from 1 to N and N at most {MOST_SHARDS}")),
        }
    }
}
