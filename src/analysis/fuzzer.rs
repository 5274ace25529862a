//! Checks `LLVMFuzzerTestOneInput` on inputs of growing size.
//!
//! A trial with a symbolic size comes first, which settles a harness that has no loop over its input.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;

use super::stage::{Stages, TRIAL_WORK};
use crate::explore::{Explored, Plan};
use crate::inputs::InputRules;
use crate::machine::Image;
use crate::outcome::{Assumption, Reason};
use crate::record::Gap;
use crate::saved::fuzzer_witness;

const LARGEST_INPUT: u64 = 64;
/// The first round has the sizes up to this, and each later one twice as many.
const FIRST_ROUND: u64 = 8;
/// Each size has a tree of paths of its own, so `--length` can ask for no more.
const MOST_SIZES: u64 = 1 << 16;

pub fn applies(image: &Image) -> bool {
    let rules = image.settings.room::<InputRules>();
    rules.bindings.is_empty()
        && rules.harness.as_ref().is_some_and(|harness| harness.is_fuzzer_entry(image.settings.entry))
}

pub fn with_sizes(rules: &InputRules, sizes: impl IntoIterator<Item = u64>) -> InputRules {
    InputRules { sizes: Some(sizes.into_iter().collect()), ..rules.clone() }
}

pub fn explore(stages: &mut Stages) -> Explored {
    let (image, mut covered) = (stages.image(), FixedBitSet::new());
    let (rules, largest) =
        (image.settings.room::<InputRules>(), stages.options.length.unwrap_or(LARGEST_INPUT).min(MOST_SIZES));
    let bound = Assumption::Declared(format!("the input has at most {largest} bytes (--length)"));
    if stages.needs_one_tree() {
        let mut found =
            stages.explore(with_sizes(rules, 0..=largest), stages.plan.clone(), &stages.watchdog.clone(), &mut covered);
        found.assumptions.insert(bound);
        return found;
    }
    let trial = stages.try_out(rules.clone(), stages.bounded_plan(TRIAL_WORK), &stages.watchdog.part(|left| left / 8));
    let is_cut = |assumption: &Assumption| matches!(assumption, Assumption::Length(_) | Assumption::IndexWindow(_));
    if trial.is_whole && trial.found.gaps.is_empty() && !trial.found.assumptions.iter().any(is_cut) {
        return stages.explore_base();
    }
    let mut found = start_from_corpus(stages, &mut covered);
    let ends = std::iter::successors(Some(FIRST_ROUND), |end| (*end < largest).then_some(2 * end));
    let rounds = ends.map(|end| with_sizes(rules, if end == FIRST_ROUND { 0 } else { end / 2 + 1 }..=end.min(largest)));
    found.absorb(stages.explore_in_rounds(rounds.collect(), &mut covered));
    found.assumptions.insert(bound);
    stages.adopt(&trial.found, &mut found);
    let is_missed =
        |mark: u32| !covered.contains(mark as usize) && !image.program.function(image.program.owner_of(mark)).built_in;
    if found.cut_by.is_none() && trial.executable.image.covered().any(is_missed) {
        found.report.add_gap(Gap::at_entry(image, Reason::LongerInput(largest)));
    }
    if found.report.paths == 0 && found.report.gaps.is_empty() {
        found.report.add_gap(Gap::at_entry(image, Reason::Vacuous));
    }
    found
}

/// Runs each file, and then spends half of the time on the paths that turn off theirs.
fn start_from_corpus(stages: &mut Stages, covered: &mut FixedBitSet) -> Explored {
    let (image, corpus, mut found) = (stages.image(), &stages.options.corpus, stages.nothing_found());
    if corpus.is_empty() {
        return found;
    }
    let seeds = Vec::from_iter(corpus.iter().map(|bytes| fuzzer_witness(image.entry(), bytes)));
    for seed in &seeds {
        if stages.watchdog.spent().is_none() {
            found.report.add_faults(stages.follow(seed).faults);
        }
    }
    let sizes = BTreeSet::from_iter(corpus.iter().map(|bytes| bytes.len() as u64));
    let (plan, watchdog) = (Plan { seeds, ..stages.plan.clone() }, stages.watchdog.part(|left| left / 2));
    found.absorb(stages.explore(with_sizes(image.settings.room::<InputRules>(), sizes), plan, &watchdog, covered));
    found
}
