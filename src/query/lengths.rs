//! A short look at other lengths of input. The default length overflows few buffers, and a declared
//! string has spare bytes after an early terminator, which a loop may stray into unseen.
//!
//! It can only add a fault that a concrete run has confirmed. Finding none proves nothing, so the
//! verdict still rests on the printed assumptions.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use crate::explore::{self, Plan, Search};
use crate::machine::{Assumption, Image, MOST_SHORTFALL, Settings, Shape};
use crate::record::{Fault, Report, Verdict};

/// Each is a little more than a common size of buffer. The shortest gives the plainest witness.
const LENGTHS: [u64; 3] = [72, 272, 1040];
/// A loop that tests for its end first ends a few paths for each element before it goes on.
const PATHS_PER_ELEMENT: u64 = 3;
const MOST_TIME: Duration = Duration::from_secs(2);

/// A fault that the run behind `report` could not meet.
pub fn fault_at_other_length(image: &Image, plan: &Plan, report: &Report) -> Option<Fault> {
    if report.verdict != Verdict::Verified || plan.shard.is_some() || plan.given.is_some() {
        return None;
    }
    let spent = Duration::from_secs_f64(report.stats.cost.as_ref().map_or(0.0, |cost| cost.seconds));
    let allowed = plan.max_time.map_or(MOST_TIME, |time| time.saturating_sub(spent).min(MOST_TIME));
    let (started, settings) = (Instant::now(), &image.settings);
    let look = |settings: Settings, max_paths: Option<u64>| {
        let max_time = Some(allowed.checked_sub(started.elapsed())?);
        let plan = Plan { jobs: 1, search: Search::Dfs, max_time, max_paths, stops_at_fault: true, ..plan.clone() };
        let image = super::image(&image.program, Settings { probes: false, ..settings });
        explore::explore::<()>(&image, plan, None, |_| ControlFlow::Continue(())).faults.pop()
    };

    let mut shortfalls = (1..=MOST_SHORTFALL).filter(|_| may_shorten(settings));
    shortfalls.find_map(|shortfall| look(Settings { shortfall, ..settings.clone() }, None)).or_else(|| {
        let was_cut = report.assumptions.contains(&Assumption::Length(settings.max_length).to_string());
        // Each length costs many times the one before.
        let is_affordable = |length: &u64| *length == LENGTHS[0] || started.elapsed() < allowed / 16;
        let mut lengths = LENGTHS.into_iter().filter(|_| was_cut && settings.probes).take_while(is_affordable);
        lengths.find_map(|max_length| {
            look(Settings { max_length, ..settings.clone() }, Some(PATHS_PER_ELEMENT * max_length))
        })
    })
}

/// A declared number may be a string's size, and would overrun a shorter one.
fn may_shorten(settings: &Settings) -> bool {
    let shapes = || settings.bindings.iter().map(|binding| &binding.shape);
    let has_strings = settings.symbolic_arguments.is_some() || shapes().any(|shape| matches!(shape, Shape::String(_)));
    has_strings && !shapes().any(|shape| matches!(shape, Shape::Value(_) | Shape::Range(..)))
}
