//! How to explore, as opposed to what the program means.

use std::str::FromStr;
use std::sync::Arc;

use super::{Guide, Needs, Search};
use crate::machine::Image;
use crate::record::Recorder;

const MOST_SHARDS: u32 = 10_000;

#[derive(Clone, Default)]
pub struct Plan {
    pub max_paths: Option<u64>,
    pub merge: bool,
    pub search: Search,
    pub random_seed: u64,
    /// Takes the place of `search`.
    pub guide: Option<Guide>,
    pub shard: Option<Shard>,
    pub stops_at_fault: bool,
    /// Whether each value of an input gets a path as soon as the input is made.
    pub fixes_inputs: bool,
}

impl Plan {
    /// Whether half of the work goes to the piece that is being printed, so that findings do not wait for long.
    pub fn favours_head(&self) -> bool {
        self.search == Search::Coverage && self.guide.is_none()
    }
}

/// What all the turns of one search have in common.
pub struct Brief {
    pub plan: Plan,
    pub needs: Needs,
    pub recorder: Recorder,
}

impl Brief {
    pub fn new(image: &Image, plan: Plan, needs: Needs) -> Arc<Brief> {
        Arc::new(Brief { plan, needs, recorder: Recorder::new(image) })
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
