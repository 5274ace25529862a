//! The one pipeline from a function to its verdict. Every command and the library run these stages:
//!
//! 1. Explore every path, or run the one that fixed inputs take.
//! 2. Look at other lengths of input.
//! 3. Note in the report what `replay` and `combine` will need.
//!
//! The budgets of the stages count steps. Only the watchdog reads the clock, and what it stops is a gap.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::options::Options;
use super::{lengths, reach};
use crate::error::Error;
use crate::explore::{EndedPath, Explored, Observer, Plan, Runner, Watchdog, explore};
use crate::interp::Executable;
use crate::machine::{Ending, Goal, Image, Recording, Settings, Witness};
use crate::program::Program;
use crate::record::{Recorder, Report, ShardStamp};
use crate::solver::Model;
use crate::term::Terms;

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
    settings.record = Recording { output: settings.record.output, ..observer.needs().record };
    let executable = Executable::new(program, settings, &options.models);
    let image = &executable.image;
    let plan = Plan {
        guide: reach::guide(&executable),
        stops_at_fault: image.settings.goal != Goal::Faults,
        ..options.plan()
    };
    let run = Run { executable: &executable, options, plan, watchdog };
    observer.begin(&executable);
    let (mut report, is_exhaustive) = match &options.inputs {
        Some(inputs) => (run.follow(inputs, observer), false),
        None => run.explore(observer),
    };
    report.note_front_ends(program, image.entry());
    observer.end(image, is_exhaustive);
    (report.options, report.target, report.shard) =
        (options.saved_words(), options.reach.clone(), stamp(image, options));
    report
}

struct Run<'a> {
    executable: &'a Arc<Executable>,
    options: &'a Options,
    plan: Plan,
    watchdog: Arc<Watchdog>,
}

impl Run<'_> {
    /// Also says whether the observer has heard of every path that there is.
    fn explore(&self, observer: &mut dyn Observer) -> (Report, bool) {
        let Run { executable, options, plan, watchdog } = self;
        let Explored { mut report, assumptions, .. } = explore(executable, plan.clone(), watchdog, observer);
        let mut is_exhaustive = report.gaps.is_empty() && plan.shard.is_none() && plan.guide.is_none();
        if report.is_cut_short || plan.guide.is_some() || plan.stops_at_fault && !report.faults.is_empty() {
            return (report, is_exhaustive);
        }
        let mut look = lengths::look(&executable.image, &assumptions, options, watchdog);
        if let Some(fault) = look.faults.pop().and_then(|fault| report.add_fault(fault)) {
            // Running it again gives this path all that the others get, such as a reproducer.
            self.show(&fault.inputs, observer);
            observer.fault(fault);
            (look.paths, is_exhaustive) = (1, false);
        }
        report.absorb(look);
        (report, is_exhaustive)
    }

    /// The one path belongs to the first shard.
    fn follow(&self, inputs: &Witness, observer: &mut dyn Observer) -> Report {
        let report = match self.plan.shard {
            Some(shard) if shard.index > 1 => Report::of(self.executable.image.entry()),
            _ => self.show(inputs, observer),
        };
        report.faults.iter().for_each(|fault| observer.fault(fault));
        report
    }

    /// Runs the inputs, and tells the observer of their path.
    fn show(&self, inputs: &Witness, observer: &mut dyn Observer) -> Report {
        let (image, needs) = (&self.executable.image, observer.needs());
        let (terms, limits) = (&Terms::new(image.arena.clone()), self.watchdog.bound(&self.plan.solver));
        let runner = &Runner { executable: self.executable, terms, limits };
        let mut run = runner.run(inputs, None);
        let report = run.report(&self.watchdog);
        if !matches!(run.ending, Ending::Excluded) {
            let (model, recorder) = (&Model::default(), &Recorder::new(image));
            let mut path = EndedPath { machine: &mut run.machine, ending: &run.ending, model, recorder, runner };
            if needs.kept.includes(path.ending) {
                observer.path(&mut path);
            }
            needs.listing.iter().for_each(|list| observer.listed(&list(path.record())));
        }
        report
    }
}

/// Lets `combine` tell that two reports are parts of one run. File names and budgets may differ
/// between machines, but whatever shapes the tree of paths may not.
fn stamp(image: &Image, options: &Options) -> Option<ShardStamp> {
    let shard = options.shard?;
    let record = Recording { events: false, blocks: false, cores: false, ..image.settings.record };
    let shape = (Settings { record, ..image.settings.clone() }, options.no_merge, &options.inputs, options.z3_only);
    let version = (env!("CARGO_PKG_VERSION"), crate::solver::z3_version());
    let mut hash = Sha256::new_with_prefix(format!("{:?}", (version, shape)));
    for bytes in image.program.sources.contents() {
        hash.update(Sha256::digest(bytes));
    }
    Some(ShardStamp { index: shard.index, count: shard.count, run: hex::encode(hash.finalize()) })
}
