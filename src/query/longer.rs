//! A short look past the default length of inputs, which is too short to overflow most buffers.
//!
//! It can only add a fault that a concrete run has confirmed. Finding none proves nothing, so the
//! verdict still rests on the printed length.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use crate::explore::{self, Plan, Search};
use crate::machine::{Assumption, Image, Settings};
use crate::record::{Fault, Report, Verdict};

/// Each is a little more than a common size of buffer. The shortest gives the plainest witness.
const LENGTHS: [u64; 3] = [72, 272, 1040];
/// A loop that tests for its end first ends a few paths for each element before it goes on.
const PATHS_PER_ELEMENT: u64 = 3;
const MOST_TIME: Duration = Duration::from_secs(2);

/// A fault that the run behind `report` was too short to meet.
pub fn fault_past_length(image: &Image, plan: &Plan, report: &Report) -> Option<Fault> {
    let was_cut = report.assumptions.contains(&Assumption::Length(image.settings.max_length).to_string());
    let is_whole = plan.shard.is_none() && plan.given.is_none();
    if !was_cut || !image.settings.probes || report.verdict != Verdict::Verified || !is_whole {
        return None;
    }
    let spent = Duration::from_secs_f64(report.stats.cost.as_ref().map_or(0.0, |cost| cost.seconds));
    let allowed = plan.max_time.map_or(MOST_TIME, |time| time.saturating_sub(spent).min(MOST_TIME));
    let started = Instant::now();
    for length in LENGTHS {
        // Each length costs many times the one before.
        if started.elapsed() > allowed / 16 {
            return None;
        }
        let longer =
            super::image(&image.program, Settings { max_length: length, probes: false, ..image.settings.clone() });
        let plan = Plan {
            jobs: 1,
            search: Search::Dfs,
            max_time: Some(allowed),
            max_paths: Some(PATHS_PER_ELEMENT * length),
            stops_at_fault: true,
            ..plan.clone()
        };
        if let Some(fault) = explore::explore::<()>(&longer, plan, None, |_| ControlFlow::Continue(())).faults.pop() {
            return Some(fault);
        }
    }
    None
}
