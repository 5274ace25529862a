//! What a run finds, as plain data. These types are also the JSON format, so fields are only added.

mod bits;
mod combination;
mod coverage;
mod fault;
mod location;
mod path;

pub use combination::Combination;
pub use coverage::{FunctionCoverage, Spot, Tally};
pub use fault::{Fault, Object};
pub use location::Location;
pub use path::{Outcome, Path, Recorder};

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

pub const FORMAT_VERSION: u32 = 1;

/// What a run has shown. A worse verdict is greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// Every path was explored and none has a fault, under the report's assumptions.
    Verified,
    /// No fault was found, but something was left out.
    Incomplete,
    /// A concrete run has confirmed a fault.
    Refuted,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Something that a run left out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gap {
    /// A fixed word, such as `max-time`.
    pub reason: String,
    /// The reason for a person, with what to do about it.
    pub message: String,
    /// Absent only for a shard that is missing or does not fit the others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
}

/// The result of a run.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of the JSON format.
    pub version: u32,
    /// Follows from the faults and the gaps.
    pub verdict: Verdict,
    /// The function that was explored, if there was just one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// How many paths ended.
    pub paths: u64,
    /// One for each kind and place.
    pub faults: Vec<Fault>,
    /// One for each reason and place.
    pub gaps: Vec<Gap>,
    /// What the verdict rests on.
    #[serde(default)]
    pub assumptions: Vec<String>,
    /// What `qsym replay` needs to run the paths again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) options: Vec<String>,
    /// What `--reach` looked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) target: Option<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    pub(crate) coverage: Vec<FunctionCoverage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<ShardStamp>,
    pub(crate) stats: Stats,
}

/// Which part of which run a report covers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShardStamp {
    pub index: u32,
    pub count: u32,
    /// A hash of the program, the options and the version of qsym.
    pub run: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Stats {
    #[serde(default)]
    pub instructions: u64,
    /// Left out unless asked for, as it differs from run to run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<Cost>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Cost {
    pub seconds: f64,
    /// Summed over the workers.
    pub busy_seconds: f64,
    pub peak_bytes: u64,
    pub layers: BTreeMap<String, LayerCost>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct LayerCost {
    pub answered: u64,
    pub seconds: f64,
}

impl Default for Report {
    fn default() -> Report {
        Report {
            version: FORMAT_VERSION,
            verdict: Verdict::Verified,
            function: None,
            paths: 0,
            faults: Vec::new(),
            gaps: Vec::new(),
            assumptions: Vec::new(),
            options: Vec::new(),
            target: None,
            coverage: Vec::new(),
            shard: None,
            stats: Stats::default(),
        }
    }
}

impl Report {
    /// The one place where a verdict is decided.
    pub(crate) fn judge(&mut self) {
        self.verdict = match (self.faults.is_empty(), self.gaps.is_empty()) {
            (false, _) => Verdict::Refuted,
            (true, false) => Verdict::Incomplete,
            (true, true) => Verdict::Verified,
        };
    }

    /// Adds a fault unless one of its kind and place is there; true if it was new.
    pub(crate) fn add_fault(&mut self, fault: Fault) -> bool {
        let is_new = self.faults.iter().all(|known| (known.kind, &known.location) != (fault.kind, &fault.location));
        self.faults.extend(is_new.then_some(fault));
        self.judge();
        is_new
    }

    pub(crate) fn add_gap(&mut self, gap: Gap) {
        if !self.gaps.contains(&gap) {
            self.gaps.push(gap);
        }
        self.judge();
    }

    /// Takes in the findings of another function or shard.
    pub(crate) fn absorb(&mut self, other: Report) {
        self.paths = self.paths.saturating_add(other.paths);
        self.stats.instructions = self.stats.instructions.saturating_add(other.stats.instructions);
        (self.options, self.target) = (other.options, other.target);
        for fault in other.faults {
            self.add_fault(fault);
        }
        for gap in other.gaps {
            self.add_gap(gap);
        }
        for assumption in other.assumptions {
            if !self.assumptions.contains(&assumption) {
                self.assumptions.push(assumption);
            }
        }
        if let Some(added) = other.stats.cost {
            let cost = self.stats.cost.get_or_insert_default();
            cost.seconds += added.seconds;
            cost.busy_seconds += added.busy_seconds;
            cost.peak_bytes = cost.peak_bytes.max(added.peak_bytes);
            for (name, added) in added.layers {
                let layer = cost.layers.entry(name).or_default();
                layer.answered = layer.answered.saturating_add(added.answered);
                layer.seconds += added.seconds;
            }
        }
    }
}
