//! A short look at other lengths of input. The default length overflows few buffers, a few calls fill
//! few containers, and a declared string has spare bytes after an early terminator, which a loop may
//! stray into unseen.
//!
//! It can only add a fault that a concrete run has confirmed. Finding none proves nothing, so the
//! verdict still rests on the printed assumptions.

use super::stage::Stages;
use super::{fuzzer, sequences};
use crate::explore::{Explored, Plan, Search};
use crate::inputs::{Changes, CommandLine, InputRules, MOST_SHORTER_BY, Shape};
use crate::outcome::{Assumption, Reason};

/// Each is a little more than a common size of buffer. The shortest gives the plainest witness.
const LENGTHS: [u64; 3] = [72, 272, 1040];
/// How deep the linked inputs of two compared functions go.
const COMPARED_DEPTH: u32 = 18;
/// A little more than a common capacity.
const MOST_REPEATS: u32 = 33;
/// A loop that tests for its end first ends a few paths for each element before it goes on.
const PATHS_PER_ELEMENT: u64 = 3;
/// For all the tries together, in the units of `Limits::max_work`.
const MOST_WORK: u64 = 4_000_000;

/// Follows the run that has found this much, and adds to it.
pub fn look(stages: &mut Stages, found: &mut Explored) {
    let (image, assumed) = (stages.image(), &found.assumptions);
    let (probes, rules) =
        (stages.options.length.is_none(), InputRules { probes: false, ..image.settings.room::<InputRules>().clone() });
    let assumed_depth = assumed.contains(&Assumption::Depth(rules.max_depth));
    let has_calls = assumed.iter().any(|assumption| matches!(assumption, Assumption::Calls(..)));
    let has_sizes =
        fuzzer::applies(image) && assumed.iter().any(|assumption| matches!(assumption, Assumption::Declared(_)));
    let was_cut = probes && (has_sizes || assumed.contains(&Assumption::Length(rules.max_length)));
    let rules = if has_calls { sequences::with_changes(&rules, 0, sequences::calls(stages).min(1)) } else { rules };

    // A few hard conditions may have taken all the time.
    if found.cut_by.is_some() && !has_calls && !has_sizes && !stages.plan.solver.hurried {
        let trial =
            stages.try_out(rules.clone(), stages.bounded_plan(MOST_WORK), &stages.watchdog.part(|left| left / 2));
        stages.adopt(&trial.found, found);
    }
    if has_calls && stages.options.calls.is_none() {
        let changes = Some(Changes { least: sequences::calls(stages) + 1, most: MOST_REPEATS, are_alike: true });
        let (plan, watchdog) =
            (stages.bounded_plan(MOST_WORK / 2), stages.watchdog.part(|left| if was_cut { left / 2 } else { left }));
        let trial = stages.try_out(InputRules { changes, ..rules.clone() }, plan, &watchdog);
        stages.adopt(&trial.found, found);
    }
    if rules.surroundings.is_some() && stages.options.depth.is_none() && assumed_depth {
        let deeper = InputRules { max_depth: COMPARED_DEPTH, ..rules.clone() };
        let plan = Plan { stops_at_fault: true, ..stages.bounded_plan(MOST_WORK / 4) };
        let trial = stages.try_out(deeper, plan, &stages.watchdog.part(|left| left / 2));
        stages.adopt(&trial.found, found);
    }
    let has_slices = image.program.sources.description(image.entry().span.file).module.is_some();
    let shorter = (1..=MOST_SHORTER_BY).filter(|_| may_shorten(&rules) && !has_slices);
    let shorter = shorter.map(|shorter_by| (InputRules { shorter_by, ..rules.clone() }, None));
    let longer = LENGTHS.into_iter().filter(|_| was_cut).map(|max_length| {
        let rules = InputRules { max_length, ..rules.clone() };
        (if has_sizes { fuzzer::with_sizes(&rules, [max_length]) } else { rules }, Some(PATHS_PER_ELEMENT * max_length))
    });
    // A fault that is known already must not end the look.
    let (stops_at_fault, mut work) =
        (found.report.faults.is_empty() || image.program.signature(image.entry()).is_none(), 0);
    for (inputs, max_paths) in shorter.chain(longer) {
        // Each length costs many times the one before.
        let is_dear = max_paths.is_some() && inputs.max_length > LENGTHS[0];
        if work >= if is_dear { MOST_WORK / 16 } else { MOST_WORK } {
            break;
        }
        let plan = Plan { max_paths, search: Search::Dfs, stops_at_fault, ..stages.bounded_plan(MOST_WORK - work) };
        let tried = stages.try_out(inputs, plan, &stages.watchdog).found;
        work += tried.work;
        stages.adopt(&tried, found);
        if tried.cut_by.is_some_and(|reason| reason != Reason::Paths)
            || stops_at_fault && !tried.report.faults.is_empty()
        {
            break;
        }
    }
}

/// A declared number may be a string's size, and would overrun a shorter one.
fn may_shorten(rules: &InputRules) -> bool {
    let shapes = || rules.bindings.iter().map(|binding| &binding.shape);
    let has_arguments = matches!(rules.command_line, Some(CommandLine::Symbolic { .. }));
    let has_strings = has_arguments || shapes().any(|shape| matches!(shape, Shape::String(_)));
    has_strings && !shapes().any(|shape| matches!(shape, Shape::Value(_) | Shape::Range(..)))
}
