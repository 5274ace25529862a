//! The result of a run, and the one place where a verdict is decided.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Baseline, Fault, FunctionCoverage, Gap, Location, Stats};
use crate::ir::Function;
use crate::outcome::{Assumption, Reason};
use crate::program::Program;
use crate::source::description::Description;
use crate::watchdog::Elapsed;

pub const FORMAT_VERSION: u32 = 1;

/// What a run has shown. A worse verdict is greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// No path has a fault, under the report's assumptions.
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
    /// What a proof by induction has shown of each loop and recursion.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) invariants: Vec<Invariant>,
    /// The faults of the baseline that the run has not ruled out. Each that it met has a gap in its place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) known: Vec<Fault>,
    /// For a saved baseline, the way from its folder to where the names of its files start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) directory: Option<String>,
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
    /// Whether a budget for the whole run, or an interrupt, left something out.
    #[serde(skip)]
    pub(crate) is_cut_short: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Invariant {
    /// `loop`; `call` or `return` for a function's contract; or `sequence` for what holds between the calls before the entry's.
    pub kind: String,
    pub location: Location,
    pub holds: Vec<String>,
}

/// Which part of which run a report covers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShardStamp {
    pub index: u32,
    pub count: u32,
    /// A hash of the program, the options and the version of qsym.
    pub run: String,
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
            invariants: Vec::new(),
            known: Vec::new(),
            directory: None,
            options: Vec::new(),
            target: None,
            coverage: Vec::new(),
            shard: None,
            stats: Stats::default(),
            is_cut_short: false,
        }
    }
}

impl Report {
    pub(crate) fn of(function: &Function) -> Report {
        Report { function: Some(function.name.to_string()), ..Report::default() }
    }

    /// Turns run side by side, so a run takes less time than they add up to.
    pub(crate) fn note_time(&mut self, time: Elapsed) {
        self.stats.cost.get_or_insert_default().seconds = time.seconds_to_show();
    }

    pub(crate) fn assume(&mut self, assumptions: &BTreeSet<Assumption>) {
        let mut assumptions = Vec::from_iter(assumptions);
        // The least of several lengths is the one that holds throughout.
        assumptions.dedup_by(|a, b| matches!((a, b), (Assumption::Length(..), Assumption::Length(..))));
        self.assumptions.extend(assumptions.iter().map(ToString::to_string));
    }

    /// Adds what the front ends have said of their files.
    pub(crate) fn note_front_ends(&mut self, program: &Program, function: &Function) {
        for Description { assumption, doubt, .. } in program.sources.descriptions() {
            self.assumptions.extend(assumption.clone().filter(|text| !self.assumptions.contains(text)));
            if let Some(message) = doubt.clone() {
                self.add_gap(Gap {
                    reason: "front-end".into(),
                    message,
                    up_to: None,
                    location: Some(Location::of_function(program, function)),
                });
            }
        }
    }

    fn judge(&mut self) {
        self.verdict = match (self.faults.is_empty(), self.gaps.is_empty()) {
            (false, _) => Verdict::Refuted,
            (true, false) => Verdict::Incomplete,
            (true, true) => Verdict::Verified,
        };
    }

    /// Adds a fault unless one of its kind and place is there, and gives it back if it was new.
    pub(crate) fn add_fault(&mut self, fault: Fault) -> Option<&Fault> {
        let is_new = !self.faults.iter().any(|known| known.is_same(&fault));
        self.faults.extend(is_new.then_some(fault));
        self.judge();
        self.faults.last().filter(|_| is_new)
    }

    pub(crate) fn add_gap(&mut self, gap: Gap) {
        if !self.gaps.contains(&gap) {
            self.gaps.push(gap);
        }
        self.judge();
    }

    pub(crate) fn excuse(&mut self, baseline: &Baseline) {
        for fault in Vec::from_iter(self.faults.extract_if(.., |fault| baseline.holds(fault))) {
            self.add_gap(Gap::at(Some(fault.location.clone()), &Reason::Baseline(fault.kind)));
            self.known.push(fault);
        }
    }

    /// Makes one finding of the faults that have one cause, and puts first those that bytes from outside give.
    pub(crate) fn gather_causes(&mut self) {
        let mut faults = std::mem::take(&mut self.faults);
        faults.sort_by_key(|fault| !fault.has_outside_bytes);
        for fault in faults {
            match self.faults.iter_mut().find(|known| known.has_cause_of(&fault)) {
                Some(known) => known.alike.push(fault),
                None => self.faults.push(fault),
            }
        }
    }

    /// Takes in the findings of another function or shard.
    pub(crate) fn absorb(&mut self, other: Report) {
        self.paths = self.paths.saturating_add(other.paths);
        self.stats.instructions = self.stats.instructions.saturating_add(other.stats.instructions);
        (self.options, self.target) = (other.options, other.target);
        self.is_cut_short |= other.is_cut_short;
        for fault in other.faults {
            match self.faults.iter_mut().find(|known| known.is_same(&fault)) {
                Some(known) if known.entry == fault.entry || known.other_entries.contains(&fault.entry) => {}
                Some(known) => known.other_entries.push(fault.entry),
                None => drop(self.add_fault(fault)),
            }
        }

        self.invariants.extend(other.invariants);
        for fault in other.known {
            if !self.known.iter().any(|known| known.is_same(&fault)) {
                self.known.push(fault);
            }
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
            self.stats.cost.get_or_insert_default().absorb(added);
        }
    }
}
