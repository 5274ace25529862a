//! The one pipeline from a function to its verdict. Every command and the library run these stages:
//!
//! 1. Explore every path, or run the one that fixed inputs take. Sequences of calls and a fuzzer's
//!    inputs are explored in rounds of growing size.
//!    If that does not end, try a proof by induction, and mutated inputs.
//! 2. For two compared functions, explore again with parameters that overlap.
//! 3. Look at other lengths of input.
//! 4. Note in the report what `replay` and `combine` will need.
//!
//! The budgets of the stages count steps. Only the watchdog reads the clock, and what it stops is a gap.

use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::options::Options;
use super::relay::Relay;
use super::stage::Stages;
use super::{deep, fuzzer, lengths, overlaps, proof, reach, sequences};
use crate::error::Error;
use crate::explore::{Observer, Plan};
use crate::inputs::InputRules;
use crate::machine::{Goal, Image, Recording, Settings};
use crate::outcome::Reason;
use crate::program::Program;
use crate::record::{Report, ShardStamp};

/// The most that is kept back for the look at other lengths.
const LOOKING_TIME: Duration = Duration::from_secs(3);

/// What a verdict on a whole function rests on, if the function reaches a variable.
pub const INITIAL_GLOBALS: &str = "globals start with their initial values";

/// Looks for faults, or for the target that the options name.
pub fn check(
    program: &Arc<Program>,
    entry: u32,
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Report, Error> {
    Ok(drive(program, options.settings(program, entry)?, options, observer))
}

pub fn drive(program: &Arc<Program>, mut settings: Settings, options: &Options, observer: &mut dyn Observer) -> Report {
    let watchdog = options.watchdog();
    let shown = observer.needs().record;
    // They seed the mutated inputs.
    let discoveries =
        shown.discoveries || settings.goal == Goal::Faults && !options.no_merge && options.harness.is_none();
    settings.record = Recording { output: settings.record.output, discoveries, ..shown };
    let base = &options.executable(program, settings);
    let image = &base.image;
    let plan = Plan {
        guide: reach::guide(base),
        stops_at_fault: image.settings.goal != Goal::Faults || options.property.is_some(),
        ..options.plan()
    };
    observer.begin(base);
    let mut stages = Stages { base, options, plan, watchdog, observer: Relay::new(observer, &options.baseline) };
    stages.observer.limit = options.max_faults.map(|most| (most, stages.watchdog.has_enough.clone()));
    stages.plan.interludes.extend(deep::pauses(&stages));
    let (mut report, is_exhaustive) = match (&options.inputs, options.shard) {
        // The one path belongs to the first shard.
        (Some(_), Some(shard)) if shard.index > 1 => (Report::of(image.entry()), false),
        (Some(inputs), _) => (stages.follow(inputs), false),
        (None, _) => explore(&mut stages),
    };
    report.note_front_ends(program, image.entry());
    report.excuse(&options.baseline);
    observer.end(image, is_exhaustive);
    (report.options, report.target, report.shard) =
        (options.saved_words(program), options.reach.clone(), stamp(image, options));
    report
}

/// Also says whether the observer has heard of every path that there is.
fn explore(stages: &mut Stages) -> (Report, bool) {
    let (image, whole) = (stages.image(), stages.watchdog.clone());
    let seeks_faults = image.settings.goal == Goal::Faults;
    // The paths of real code seldom run out, and it is real code that has types.
    let keeps_time = seeks_faults
        && image.settings.room::<InputRules>().harness.is_some()
        && image.program.signature(image.entry()).is_some_and(|(own, _)| !own.parameters.is_empty());
    if keeps_time {
        stages.watchdog = whole.part(|left| left - LOOKING_TIME.min(left / 4));
    }
    let (mut found, is_plain) = match () {
        _ if seeks_faults && fuzzer::applies(image) => (fuzzer::explore(stages), false),
        _ if seeks_faults && sequences::applies(image) => (sequences::explore(stages), false),
        _ => (proof::explore_or_prove(stages, stages.base), true),
    };
    overlaps::explore(stages, &mut found);
    stages.watchdog = whole;
    let (plan, faults) = (&stages.plan, found.report.faults.len());
    let is_exhaustive =
        is_plain && !found.is_proved && found.report.gaps.is_empty() && plan.shard.is_none() && plan.guide.is_none();
    let has_time = found.cut_by.as_ref().is_none_or(|reason| keeps_time && *reason == Reason::Time);
    if has_time && plan.guide.is_none() && !(plan.stops_at_fault && faults > 0) {
        lengths::look(stages, &mut found);
    }
    found.report.assume(&found.assumptions);
    let is_exhaustive = is_exhaustive && found.report.faults.len() == faults;
    (found.report, is_exhaustive)
}

/// Lets `combine` tell that two reports are parts of one run. File names and budgets may differ
/// between machines, but whatever shapes the tree of paths may not.
fn stamp(image: &Image, options: &Options) -> Option<ShardStamp> {
    let shard = options.shard?;
    let record = Recording { events: false, blocks: false, cores: false, discoveries: false, ..image.settings.record };
    let shape = (
        Settings { record, ..image.settings.clone() },
        options.no_merge,
        &options.inputs,
        options.z3_only,
        options.calls,
    );
    let version = (env!("CARGO_PKG_VERSION"), crate::solver::z3_version());
    let mut hash = Sha256::new_with_prefix(format!("{:?}", (version, shape)));
    for bytes in image.program.sources.contents() {
        hash.update(Sha256::digest(bytes));
    }
    Some(ShardStamp { index: shard.index, count: shard.count, run: hex::encode(hash.finalize()) })
}
