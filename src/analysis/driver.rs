//! Turns options into a question for the scheduler. Every command that explores, and the library, come this way.

use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

use super::{Options, reach};
use crate::context::Context;
use crate::effort;
use crate::error::Error;
use crate::explore::{Observer, Plan, Shard};
use crate::machine::{Goal, Recording, Settings};
use crate::program::Program;
use crate::record::{Report, ShardStamp};
use crate::schedule::{self, Question};
use crate::solver::Limits;
use crate::watchdog::Stopwatch;

/// Looks for faults, or for the target that the options name.
pub fn check(
    program: &Arc<Program>,
    entry: u32,
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Report, Error> {
    Ok(drive(program, options.settings(program, entry)?, options, observer))
}

/// A named function is a table with one row.
pub fn drive(program: &Arc<Program>, settings: Settings, options: &Options, observer: &mut dyn Observer) -> Report {
    let stopwatch = Stopwatch::start();
    let mut context = Context::new(program);
    let question = question(&context, settings, options, observer);
    let shard = options.shard.map(|shard| stamp(program, shard, &[shape(&question, options)]));
    let mut report = Report::default();
    schedule::answer(&mut context, vec![question], &options.budget(), observer, |_, row| report = row);
    report.note_time(stopwatch.read());
    Report { options: options.saved_words(program), target: options.reach.clone(), shard, ..report }
}

pub fn question(context: &Context, mut settings: Settings, options: &Options, observer: &dyn Observer) -> Question {
    let shown = observer.needs().record;
    // Inputs that reach new code become the fuzzer's corpus.
    let discoveries = shown.discoveries || settings.goal == Goal::Faults;
    settings.record = Recording { output: settings.record.output, discoveries, ..shown };
    let stops_at_fault = settings.goal != Goal::Faults || options.property.is_some();
    let models = options.all_models();
    let executable = context.executable(settings, &models);
    let plan = Plan {
        fixes_inputs: false,
        max_paths: options.max_paths,
        merge: !options.no_merge,
        search: options.search.unwrap_or_default(),
        random_seed: options.random_seed.unwrap_or(0),
        // A thread that cannot get to the target may let another.
        guide: reach::guide(&executable).filter(|_| !executable.image.settings.watches),
        shard: options.shard,
        stops_at_fault,
    };
    Question {
        needs_one_tree: options.is_one_tree
            || plan.shard.is_some()
            || plan.max_paths.is_some()
            || !options.seeds.is_empty(),
        executable,
        models,
        plan,
        limits: Limits { z3_only: options.z3_only, cross_check: options.cross_check, ..Limits::default() },
        query_work: options.solver_timeout.map(effort::work_in),
        inputs: options.inputs.clone(),
        seeds: options.seeds.clone(),
        corpus: options.corpus.clone(),
        wants_paths: options.wants_paths,
        only_proves: options.induction_only,
        max_faults: options.max_faults,
        baseline: options.baseline.clone(),
        own_budget: None,
        rehearsals: OnceLock::new(),
    }
}

/// Whatever shapes a function's tree of paths. File names and budgets may differ between machines, but this may not.
pub fn shape(question: &Question, options: &Options) -> String {
    let settings = &question.executable.image.settings;
    let record = Recording { events: false, blocks: false, cores: false, discoveries: false, ..settings.record };
    format!(
        "{:?}",
        (Settings { record, compiles: true, ..settings.clone() }, options.no_merge, &options.inputs, options.z3_only)
    )
}

/// Lets `combine` tell that two reports are parts of one run.
pub fn stamp(program: &Program, shard: Shard, shapes: &[String]) -> ShardStamp {
    let version = (env!("CARGO_PKG_VERSION"), crate::solver::z3_version());
    let mut hash = Sha256::new_with_prefix(format!("{:?}", (version, shapes)));
    for bytes in program.sources.contents() {
        hash.update(Sha256::digest(bytes));
    }
    ShardStamp { index: shard.index, count: shard.count, run: hex::encode(hash.finalize()) }
}
