//! The caller's thread: it starts the workers, passes their findings on and writes the report.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::pool::{Finding, Pool, Stop};
use super::worker::{Run, Worker};
use super::{EndedPath, Explored, Interlude, Observer, Plan, Progress, Runner, Search, Watchdog, seed, shard};
use crate::interp::Executable;
use crate::machine::{Machine, State};
use crate::memory::Site;
use crate::outcome::{Ending, Gap, Reason, Witness};
use crate::record::{self, Cost, Recorder, Report};
use crate::solver::Model;
use crate::term::Terms;

const TICK: Duration = Duration::from_millis(10);
const LONGEST_TURN: Duration = Duration::from_millis(100);
/// Turns are also counted in advances. They start short, to reach all of the program early.
const FEWEST_ADVANCES: u64 = 256;
const MOST_ADVANCES: u64 = 1 << 15;
/// Z3 does not always stop when told to, so a worker that takes longer than this is left behind.
const GRACE: Duration = Duration::from_millis(300);
/// Z3 recurses on the depth of a term.
const STACK_BYTES: usize = 64 << 20;

struct Collector<'a> {
    run: &'a Run,
    observer: &'a mut dyn Observer,
    runner: Runner<'a>,
    /// Holds each kept state in turn.
    reader: Machine<'a>,
    has_dropped_paths: bool,
    report: Report,
    started: Instant,
}

pub fn explore(
    executable: &Arc<Executable>,
    plan: Plan,
    watchdog: &Arc<Watchdog>,
    observer: &mut dyn Observer,
) -> Explored {
    let (image, needs) = (&executable.image, observer.needs());
    let pool = Pool::new(vec![Box::new(State::new(image))], plan.search == Search::Coverage && plan.guide.is_none());
    let recorder = Recorder::new(image);
    let run = Arc::new(Run { executable: executable.clone(), plan, watchdog: watchdog.clone(), needs, recorder, pool });
    if !spawn(&run, 0) {
        run.pool.stop(Stop::Early(Reason::Memory));
    }
    let terms = &Terms::brief(image.arena.clone());
    let runner = Runner { executable, terms, limits: watchdog.bound_outputs(&run.plan.solver) };
    let (reader, report, started) = (runner.machine(), Report::of(image.entry()), Instant::now());
    let mut collector = Collector { run: &run, observer, runner, reader, has_dropped_paths: false, report, started };
    let (mut workers, mut stopped_at) = (1, None);
    loop {
        collector.pass_on(run.pool.collect(TICK));
        collector.watch();
        if let Some(interlude) = run.plan.interludes.iter().find(|own| own.is_due(watchdog.peak_bytes())) {
            collector.pause_for(&**interlude);
        }
        if run.pool.stopped.load(Ordering::Relaxed) {
            stopped_at.get_or_insert_with(Instant::now);
        }
        if run.pool.lock().is_over() || stopped_at.is_some_and(|instant| instant.elapsed() > GRACE) {
            return collector.finish();
        }
        // Most runs are over before a second thread would pay.
        while workers < run.plan.jobs {
            spawn(&run, workers);
            workers += 1;
        }
    }
}

/// Runs the inputs, and tells the observer of their path.
pub fn show(runner: &Runner, inputs: &Witness, observer: &mut dyn Observer, watchdog: &Watchdog) -> Report {
    let (mut run, needs) = (runner.run(inputs, None), observer.needs());
    let report = run.report(watchdog);
    if !matches!(run.ending, Ending::Excluded) {
        let (model, recorder) = (&Model::default(), &Recorder::new(&runner.executable.image));
        let mut path = EndedPath { machine: &mut run.machine, ending: &run.ending, model, recorder, runner };
        if needs.kept.includes(path.ending) {
            observer.path(&mut path);
        }
        needs.listing.iter().for_each(|list| observer.listed(&list(path.record())));
    }
    report
}

/// False if the system has no room for another thread.
fn spawn(run: &Arc<Run>, number: usize) -> bool {
    let run = run.clone();
    let guarded = move || {
        let terms = Terms::new(run.executable.image.arena.clone());
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| work(Worker::new(&run, &terms, number)))) {
            run.pool.stop(Stop::Panicked(panic));
        }
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(guarded).is_ok()
}

fn work(mut worker: Worker) {
    let Run { plan, pool, .. } = worker.run;
    for turns in 0.. {
        let Some(mut task) = pool.take(turns) else { return };
        let started = Instant::now();
        let is_first = turns == 0 && !pool.has_begun.swap(true, Ordering::Relaxed);
        match plan.shard {
            Some(shard) if is_first => shard::deal(shard, &mut worker, &mut task),
            _ if is_first && !plan.seeds.is_empty() => seed::follow(&mut worker, &mut task),
            _ => worker.take_turn(&mut task, MOST_ADVANCES.min(FEWEST_ADVANCES << (turns / 16).min(16))),
        }
        worker.end_turn(task, turns, started.elapsed());
    }
}

impl Collector<'_> {
    fn pass_on(&mut self, findings: Vec<Finding>) {
        let discoveries = std::mem::take(&mut *self.run.executable.image.discoveries());
        for inputs in &discoveries {
            self.run.plan.interludes.iter().for_each(|interlude| interlude.hear(inputs));
            self.observer.discovery(&self.runner, inputs);
        }
        for finding in findings {
            match finding {
                Finding::Path(_) if self.reader.solver.is_stopped() => self.has_dropped_paths = true,
                Finding::Path(kept) => {
                    // The workers must not wait for the outputs to hear that the run is over.
                    self.pass_stop();
                    let (state, ending, model) = *kept;
                    *self.reader.state = state;
                    let (recorder, runner) = (&self.run.recorder, &self.runner);
                    let machine = &mut self.reader;
                    self.observer.path(&mut EndedPath { machine, ending: &ending, model: &model, recorder, runner });
                    self.has_dropped_paths |= self.reader.solver.is_stopped();
                }
                Finding::Listing(text) => self.observer.listed(&text),
                Finding::Fault(fault) => {
                    self.report.add_fault(*fault).into_iter().for_each(|new| self.observer.fault(new))
                }
            }
        }
    }

    /// The workers wait for the lock at the end of their turns.
    fn pause_for(&mut self, interlude: &dyn Interlude) {
        let Run { pool, plan, watchdog, .. } = self.run;
        let known = Vec::from_iter(self.report.faults.iter().map(|fault| fault.inputs.clone()));
        pool.epoch.fetch_add(1, Ordering::Relaxed);
        let shared = pool.lock();
        let Some(found) = (shared.stop.is_none() && !shared.is_over()).then(|| interlude.run(&known)) else { return };
        drop(shared);
        for inputs in &found.inputs {
            let faults = show(&self.runner, inputs, self.observer, watchdog).faults;
            self.pass_on(faults.into_iter().map(|fault| Finding::Fault(Box::new(fault))).collect());
        }
        if found.is_enough || plan.stops_at_fault && !self.report.faults.is_empty() {
            pool.stop(Stop::Done);
        }
    }

    fn pass_stop(&self) {
        if let Some(reason) = self.run.watchdog.spent() {
            self.run.pool.stop(Stop::Early(reason));
        }
    }

    fn watch(&mut self) {
        let (Run { plan, pool, watchdog, .. }, elapsed) = (self.run, self.started.elapsed());
        pool.is_short_of_memory.store(watchdog.is_short_of_memory(), Ordering::Relaxed);
        // Under a limit on paths, turns go by work alone, so that the same paths are picked each time.
        if plan.max_paths.is_none() {
            pool.epoch.store(elapsed.div_duration_f32(LONGEST_TURN) as u64, Ordering::Relaxed);
        }
        let progress = {
            let tally = &pool.lock().tally;
            Progress {
                elapsed,
                paths: tally.paths,
                faults: tally.faults.len(),
                instructions: tally.log.instructions,
                rows: None,
            }
        };
        self.observer.progress(progress);
        self.pass_stop();
    }

    fn finish(mut self) -> Explored {
        let Run { executable, plan, pool, watchdog, .. } = self.run;
        let (image, mut shared) = (&executable.image, pool.lock());
        let (findings, mut tally) = (shared.timeline.take_all(), std::mem::take(&mut shared.tally));
        let mut cost = Cost::new(self.started.elapsed(), tally.busy, watchdog.peak_bytes());
        shared.statistics.values().for_each(|(solver, merges)| cost.count(solver, merges));
        let searching: u64 = shared.statistics.values().map(|(solver, _)| solver.work).sum();
        let entry = Site { function: image.settings.entry, pc: 0 };
        let next = shared.waiting.values().min_by_key(|(_, task)| task.segment).and_then(|(_, task)| task.stack.last());
        let left = next.map(|state| state.site(image)).or((shared.running > 0).then_some(entry));
        shared.is_reported = true;
        let stop = shared.stop.replace(Stop::Done);
        drop(shared);
        self.pass_on(findings);
        let stopped_by = match stop {
            Some(Stop::Panicked(panic)) => resume_unwind(panic),
            Some(Stop::Early(reason)) => Some((reason, left)),
            Some(Stop::Done) | None => watchdog.spent().map(|reason| (reason, None)),
        };
        let (gaps, mut report) = (&mut tally.log.gaps, self.report);
        let cut = stopped_by.and_then(|(reason, left)| {
            let site = gaps.iter().find(|gap| gap.reason == reason).map(|gap| gap.site).or(left);
            gaps.retain(|gap| gap.reason != reason);
            Some(Gap { site: site.or(self.has_dropped_paths.then_some(entry))?, reason })
        });
        gaps.extend(cut.clone());
        // A guide drops only what cannot matter, and a shard's part may be empty.
        if tally.paths == 0 && gaps.is_empty() && plan.shard.is_none() && plan.guide.is_none() {
            gaps.insert(Gap { site: entry, reason: Reason::Vacuous });
        }
        gaps.retain(|gap| !matches!(gap.reason, Reason::Unconfirmed(kind) if tally.faults.contains(&(kind, gap.site))));
        gaps.iter().for_each(|gap| report.add_gap(record::Gap::new(image, gap)));
        (report.paths, report.is_cut_short) = (tally.paths, cut.is_some());
        (report.stats.instructions, report.stats.cost) = (tally.log.instructions, Some(cost));
        Explored {
            report,
            work: tally.log.work() + searching,
            assumptions: tally.log.assumptions,
            gaps: tally.log.gaps,
            footprints: tally.log.footprints,
            cut_by: cut.map(|gap| gap.reason),
            is_proved: false,
        }
    }
}
