//! What a run cost.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::effort::{SECOND, Work};
use crate::merge::Refusal;
use crate::solver::{Layer, LayerCount, Statistics};
use crate::watchdog::Elapsed;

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
    /// The work that was counted, in the units of `--effort`.
    #[serde(default)]
    pub effort: f64,
    pub peak_bytes: u64,
    pub layers: BTreeMap<String, LayerCost>,
    /// How often two paths that met were `joined`, and how often each reason kept them apart.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub merges: BTreeMap<String, u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fuzzing: Option<FuzzingCost>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct LayerCost {
    pub answered: u64,
    pub seconds: f64,
    #[serde(default)]
    pub effort: f64,
}

/// That of the turns which only run mutants.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct FuzzingCost {
    pub runs: u64,
    pub seconds: f64,
    pub effort: f64,
}

impl Cost {
    /// The cost of work that one thread has done.
    pub fn new(time: Elapsed, work: Work) -> Cost {
        let seconds = time.seconds_to_show();
        Cost { seconds, busy_seconds: seconds, effort: work as f64 / SECOND as f64, ..Cost::default() }
    }

    /// Adds one turn's counts.
    pub fn count(&mut self, solver: &Statistics, merges: &BTreeMap<Option<Refusal>, u64>) {
        let layers = Layer::ALL.map(|(layer, name)| {
            let LayerCount { answered, time, work } = solver.layers[layer as usize];
            (name.into(), LayerCost { answered, seconds: time.seconds_to_show(), effort: work as f64 / SECOND as f64 })
        });
        let name = |refusal: &Option<Refusal>| serde_json::json!(refusal).as_str().unwrap_or("joined").to_owned();
        let merges = merges.iter().map(|(refusal, &count)| (name(refusal), count)).collect();
        self.absorb(Cost { layers: layers.into(), merges, ..Cost::default() });
    }

    pub fn absorb(&mut self, other: Cost) {
        self.seconds += other.seconds;
        self.busy_seconds += other.busy_seconds;
        self.effort += other.effort;
        self.peak_bytes = self.peak_bytes.max(other.peak_bytes);
        if let Some(added) = other.fuzzing {
            let fuzzing = self.fuzzing.get_or_insert_default();
            fuzzing.runs = fuzzing.runs.saturating_add(added.runs);
            fuzzing.seconds += added.seconds;
            fuzzing.effort += added.effort;
        }
        for (name, added) in other.layers {
            let layer = self.layers.entry(name).or_default();
            layer.answered = layer.answered.saturating_add(added.answered);
            layer.seconds += added.seconds;
            layer.effort += added.effort;
        }
        for (name, added) in other.merges {
            let count = self.merges.entry(name).or_default();
            *count = count.saturating_add(added);
        }
    }
}
