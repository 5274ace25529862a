//! Checks an entry that takes the program's own objects, on sequences of calls of growing length.
//!
//! A trial on made-up objects comes first. It may prove the entry for any object, and it shows what
//! the code that no short sequence reaches takes on trust.

use fixedbitset::FixedBitSet;

use super::stage::{Stages, TRIAL_WORK, Trial};
use crate::explore::{Explored, Observer, Plan};
use crate::inputs::{Changes, InputRules};
use crate::ir::{BlockId, Jump};
use crate::machine::Image;
use crate::outcome::{self, Assumption, FaultKind, Reason};
use crate::program::successors;
use crate::record::Gap;

const CALLS: u32 = 3;
/// These are how code refuses an object that is not as it should be.
const REFUSALS: [FaultKind; 4] = [FaultKind::Assertion, FaultKind::Abort, FaultKind::Unreachable, FaultKind::Halt];

/// Not if the user has declared one of the objects.
pub fn applies(image: &Image) -> bool {
    let (rules, entry) = (image.settings.room::<InputRules>(), image.settings.entry);
    let subjects = rules.harness.as_ref().map_or(&[][..], |harness| &harness.roles(entry).subjects);
    let is_declared = |position: &usize| rules.bindings.iter().any(|binding| binding.parameter == *position);
    !subjects.is_empty() && !subjects.iter().flat_map(|subject| &subject.positions).any(is_declared)
}

pub fn with_changes(rules: &InputRules, least: u32, most: u32) -> InputRules {
    InputRules { changes: Some(Changes { least, most, are_alike: false }), ..rules.clone() }
}

pub fn calls(stages: &Stages) -> u32 {
    stages.options.calls.unwrap_or(CALLS)
}

pub fn explore(stages: &mut Stages) -> Explored {
    let (rules, calls, mut covered) = (stages.image().settings.room::<InputRules>(), calls(stages), FixedBitSet::new());
    let bound = Assumption::Calls(calls, rules.setup_length());
    if stages.needs_one_tree() {
        let mut found =
            stages.explore(with_changes(rules, 0, calls), stages.plan.clone(), &stages.watchdog.clone(), &mut covered);
        found.assumptions.insert(bound);
        return found;
    }
    let trial = stages.try_out(rules.clone(), stages.bounded_plan(TRIAL_WORK), &stages.watchdog.part(|left| left / 4));
    if is_proof(&trial) && stages.observer.needs().listing.is_none() {
        // Coverage and tests should still come from objects that a caller could have.
        let plan = Plan { merge: stages.plan.merge, ..stages.bounded_plan(TRIAL_WORK) };
        let sampled = stages.explore(
            with_changes(rules, 0, calls.min(1)),
            plan,
            &stages.watchdog.part(|left| left / 2),
            &mut covered,
        );
        let mut found = trial.found;
        found.report.add_faults(sampled.report.faults);
        return found;
    }
    let mut found =
        stages.explore_in_rounds((0..=calls).map(|count| with_changes(rules, count, count)).collect(), &mut covered);
    // No object could be made, so made-up ones are all that there is.
    if found.report.paths == 0 && found.report.gaps.is_empty() {
        return stages.explore_base();
    }
    found.assumptions.insert(bound);
    stages.adopt(&trial.found, &mut found);
    let image = &trial.executable.image;
    for gap in trial.found.gaps.iter().filter(|gap| is_untested(image, gap, &covered)) {
        found.report.add_gap(Gap::new(image, gap));
    }
    found
}

fn is_proof(Trial { found, is_whole, .. }: &Trial) -> bool {
    let is_exact = !found.assumptions.iter().any(|assumption| matches!(assumption, Assumption::MadeUp(_)));
    *is_whole && is_exact && found.report.gaps.is_empty() && found.report.faults.is_empty()
}

/// Whether it is a precondition of code that no sequence has run.
fn is_untested(image: &Image, gap: &outcome::Gap, covered: &FixedBitSet) -> bool {
    let (function, block) = (image.program.function(gap.site.function), image.detail(gap.site).block);
    let marks =
        covered.ones().map(|mark| mark as u32).filter(|&mark| image.program.owner_of(mark) == gap.site.function);
    let is_failure = matches!(function.ir.blocks[block.0 as usize].jump, Jump::Halt);
    // A compiler's own check fails in a block of its own, so the block that makes the check counts.
    let has_run =
        |own: BlockId| own == block || is_failure && successors(&function.ir.blocks[own.0 as usize]).contains(&block);
    matches!(gap.reason, Reason::Precondition(kind, _) if !REFUSALS.contains(&kind))
        && !marks.filter_map(|mark| function.mark_target(mark)).any(has_run)
}
