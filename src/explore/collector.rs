//! The caller's thread: it passes findings on, watches the budgets and writes the report.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::pool::{Shared, Stop};
use super::worker::Worker;
use super::{Finding, News, Progress, Run};
use crate::machine::{Assumption, Gap, Reason};
use crate::memory::Site;
use crate::record::{self, Cost, Report};
use crate::solver::Layer;
use crate::term::Terms;

const TICK: Duration = Duration::from_millis(10);
const LONGEST_TURN: Duration = Duration::from_millis(100);
/// Z3 does not always stop when told to, so a worker that takes longer than this is left behind.
const GRACE: Duration = Duration::from_millis(400);
/// Z3 recurses on the depth of a term.
const STACK_BYTES: usize = 64 << 20;

struct Collector<T, F> {
    run: Arc<Run<T>>,
    listen: F,
    report: Report,
    started: Instant,
    peak_bytes: u64,
}

pub fn collect<T: Send + 'static>(run: Arc<Run<T>>, listen: impl FnMut(News<T>) -> ControlFlow<()>) -> Report {
    let mut collector = Collector { run, listen, report: Report::default(), started: Instant::now(), peak_bytes: 0 };
    let run = collector.run.clone();
    if !spawn(&run, 0) {
        run.pool.stop(Stop::Early(Reason::Memory));
    }
    let (mut workers, mut stopped_at) = (1, None);
    loop {
        collector.pass_on(run.pool.collect(TICK));
        collector.watch();
        if run.pool.stopped.load(Ordering::Relaxed) {
            stopped_at.get_or_insert_with(Instant::now);
        }
        if run.pool.lock().is_over() || stopped_at.is_some_and(|instant| instant.elapsed() > GRACE) {
            break;
        }
        // Most runs are over before a second thread would pay.
        while workers < run.plan.jobs {
            spawn(&run, workers);
            workers += 1;
        }
    }
    collector.finish()
}

/// False if the system has no room for another thread.
fn spawn<T: Send + 'static>(run: &Arc<Run<T>>, number: usize) -> bool {
    let run = run.clone();
    let work = move || {
        let terms = Terms::new(run.image.arena.clone());
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| Worker::new(&run, &terms, number).work())) {
            run.pool.stop(Stop::Panicked(panic));
        }
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).is_ok()
}

impl<T, F: FnMut(News<T>) -> ControlFlow<()>> Collector<T, F> {
    fn pass_on(&mut self, findings: Vec<Finding<T>>) {
        for finding in findings {
            let flow = match finding {
                Finding::Path(path) => (self.listen)(News::Path(path)),
                Finding::Fault(fault) => match self.report.add_fault(*fault) {
                    true => (self.listen)(News::Fault(self.report.faults.last().expect("just added"))),
                    false => ControlFlow::Continue(()),
                },
            };
            if flow.is_break() {
                self.run.pool.stop(Stop::Early(Reason::Interrupted));
            }
        }
    }

    fn watch(&mut self) {
        let Run { plan, pool, limits, .. } = &*self.run;
        let elapsed = self.started.elapsed();
        let bytes = super::resident_bytes();
        self.peak_bytes = self.peak_bytes.max(bytes);
        pool.is_short_of_memory.store(bytes > plan.max_memory / 4 * 3, Ordering::Relaxed);
        // Under a limit on paths, turns go by work alone, so that one thread picks the same paths each time.
        if plan.max_paths.is_none() {
            pool.epoch.store(elapsed.div_duration_f32(LONGEST_TURN) as u64, Ordering::Relaxed);
        }
        let progress = {
            let tally = &pool.lock().tally;
            Progress { elapsed, paths: tally.paths, faults: tally.faults.len(), instructions: tally.instructions }
        };
        if (self.listen)(News::Progress(progress)).is_break() || plan.interrupt.load(Ordering::Relaxed) {
            pool.stop(Stop::Early(Reason::Interrupted));
        } else if limits.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            pool.stop(Stop::Early(Reason::Time));
        } else if bytes > plan.max_memory {
            pool.stop(Stop::Early(Reason::Memory));
        }
    }

    fn finish(mut self) -> Report {
        let run = self.run.clone();
        let mut shared = run.pool.lock();
        let (findings, cost) = (shared.timeline.take_all(), self.cost(&shared));
        let mut tally = std::mem::take(&mut shared.tally);
        let entry = Site { function: run.image.settings.entry, pc: 0 };
        let next = shared.waiting.values().min_by_key(|(_, task)| task.segment).and_then(|(_, task)| task.stack.last());
        let left = next.map(|state| state.site(&run.image)).or((shared.running > 0).then_some(entry));
        shared.is_reported = true;
        match shared.stop.replace(Stop::Found) {
            Some(Stop::Panicked(panic)) => resume_unwind(panic),
            Some(Stop::Early(reason)) => {
                let site = tally.gaps.iter().find(|gap| gap.reason == reason).map(|gap| gap.site).or(left);
                tally.gaps.retain(|gap| gap.reason != reason);
                tally.gaps.extend(site.map(|site| Gap { site, reason }));
            }
            Some(Stop::Found) | None => {}
        }
        drop(shared);
        self.pass_on(findings);
        // A guide drops only what cannot matter, and a shard's part may be empty.
        if tally.paths == 0 && tally.gaps.is_empty() && run.plan.shard.is_none() && run.plan.guide.is_none() {
            tally.gaps.insert(Gap { site: entry, reason: Reason::Vacuous });
        }
        let mut report = self.report;
        for gap in &tally.gaps {
            if !matches!(gap.reason, Reason::Unconfirmed(kind) if tally.faults.contains(&(kind, gap.site))) {
                report.add_gap(record::Gap::new(&run.image, gap));
            }
        }
        report.function = Some(run.image.program.function(entry.function).ir.name.to_string());
        let mut assumptions = Vec::from_iter(&tally.assumptions);
        // The least of several lengths is the one that holds throughout.
        assumptions.dedup_by(|a, b| matches!((a, b), (Assumption::Length(_), Assumption::Length(_))));
        report.assumptions = assumptions.iter().map(ToString::to_string).collect();
        (report.paths, report.stats.instructions, report.stats.cost) = (tally.paths, tally.instructions, Some(cost));
        report
    }

    fn cost(&self, shared: &Shared<T>) -> Cost {
        let mut cost = Cost {
            seconds: self.started.elapsed().as_secs_f64(),
            busy_seconds: shared.tally.busy.as_secs_f64(),
            peak_bytes: self.peak_bytes,
            ..Cost::default()
        };
        for (statistics, (layer, name)) in shared.statistics.values().flat_map(|own| Layer::ALL.map(|one| (own, one))) {
            let (answered, time) = statistics.layers[layer as usize];
            let total = cost.layers.entry(name.into()).or_default();
            total.answered += answered;
            total.seconds += time.as_secs_f64();
        }
        cost
    }
}
