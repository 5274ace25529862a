//! A short look at other lengths of input. The default length overflows few buffers, and a declared
//! string has spare bytes after an early terminator, which a loop may stray into unseen.
//!
//! It can only add a fault that a concrete run has confirmed. Finding none proves nothing, so the
//! verdict still rests on the printed assumptions.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::options::{MAX_BRANCHES, Options};
use crate::explore::{Plan, Search, Watchdog, explore};
use crate::interp::Executable;
use crate::machine::{Assumption, CommandLine, Image, InputRules, MOST_SHORTER_BY, Reason, Recording, Settings, Shape};
use crate::record::{Gap, Report};
use crate::solver::Limits;

/// Each is a little more than a common size of buffer. The shortest gives the plainest witness.
const LENGTHS: [u64; 3] = [72, 272, 1040];
/// A loop that tests for its end first ends a few paths for each element before it goes on.
const PATHS_PER_ELEMENT: u64 = 3;
/// For all the tries together, in the units of [`Plan::max_work`].
const MOST_WORK: u64 = 4_000_000;
/// The effort of each query is bounded by a count, so this is never what ends one.
const QUERY_TIME: Duration = Duration::from_secs(60);

/// Follows a run that made these assumptions. The report has at most a fault, a gap if the watchdog
/// stopped the look, and its cost. Nothing here depends on how that run was made or shown.
pub fn look(image: &Image, assumed: &BTreeSet<Assumption>, options: &Options, watchdog: &Arc<Watchdog>) -> Report {
    let mut settings = image.settings.clone();
    settings.record = Recording { output: settings.record.output, ..Recording::default() };
    settings.limits.max_decisions = MAX_BRANCHES;
    let rules = InputRules { probes: false, ..settings.inputs.clone() };
    let was_cut = settings.inputs.probes && assumed.contains(&Assumption::Length(rules.max_length));
    let shorter = (1..=MOST_SHORTER_BY)
        .filter(|_| may_shorten(&rules))
        .map(|shorter_by| (InputRules { shorter_by, ..rules.clone() }, None));
    let longer = LENGTHS.into_iter().filter(|_| was_cut);
    let longer =
        longer.map(|max_length| (InputRules { max_length, ..rules.clone() }, Some(PATHS_PER_ELEMENT * max_length)));
    let solver = Limits { query_time: QUERY_TIME, hurried: true, z3_only: false, ..options.plan().solver };
    let plan = Plan { jobs: 1, merge: true, search: Search::Dfs, stops_at_fault: true, solver, ..Plan::default() };

    let (mut total, mut work) = (Report::default(), 0);
    for (inputs, max_paths) in shorter.chain(longer) {
        // Each length costs many times the one before.
        let is_dear = max_paths.is_some() && inputs.max_length > LENGTHS[0];
        if work >= if is_dear { MOST_WORK / 16 } else { MOST_WORK } {
            break;
        }
        let executable = Executable::new(&image.program, Settings { inputs, ..settings.clone() }, &options.models);
        let plan = Plan { max_paths, max_work: Some(MOST_WORK - work), ..plan.clone() };
        let tried = explore(&executable, plan, watchdog, &mut ());
        work += tried.work;
        total.stats.cost.get_or_insert_default().absorb(tried.report.stats.cost.unwrap_or_default());
        total.faults = tried.report.faults;
        if let Some(reason) = tried.cut_by.filter(|reason| *reason != Reason::Paths) {
            total.add_gap(Gap::at_entry(image, reason));
            total.is_cut_short = true;
        }
        if total.is_cut_short || !total.faults.is_empty() {
            break;
        }
    }
    total
}

/// A declared number may be a string's size, and would overrun a shorter one.
fn may_shorten(rules: &InputRules) -> bool {
    let shapes = || rules.bindings.iter().map(|binding| &binding.shape);
    let has_arguments = matches!(rules.command_line, Some(CommandLine::Symbolic { .. }));
    let has_strings = has_arguments || shapes().any(|shape| matches!(shape, Shape::String(_)));
    has_strings && !shapes().any(|shape| matches!(shape, Shape::Value(_) | Shape::Range(..)))
}
