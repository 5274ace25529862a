//! Makes several runs look like one to an observer.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::explore::{EndedPath, Needs, Observer, Progress, Runner};
use crate::interp::Executable;
use crate::machine::Image;
use crate::outcome::Witness;
use crate::record::{Baseline, Fault, Report};

pub struct Relay<'a> {
    observer: &'a mut dyn Observer,
    baseline: &'a Baseline,
    faults: Vec<Fault>,
    started: Instant,
    /// Of the runs that have ended, and of the one in progress.
    counts: [Progress; 2],
    pub rows: Option<(usize, usize)>,
    /// After so many faults, this is raised.
    pub limit: Option<(NonZero<usize>, Arc<AtomicBool>)>,
}

impl<'a> Relay<'a> {
    pub fn new(observer: &'a mut dyn Observer, baseline: &'a Baseline) -> Relay<'a> {
        Relay {
            observer,
            baseline,
            faults: Vec::new(),
            started: Instant::now(),
            counts: Default::default(),
            rows: None,
            limit: None,
        }
    }

    fn total(&self) -> Progress {
        let [earlier, latest] = self.counts;
        let (paths, instructions) = (earlier.paths + latest.paths, earlier.instructions + latest.instructions);
        // A run counts a fault before its turn comes to be shown.
        let faults = self.faults.len().max(latest.faults);
        Progress { elapsed: self.started.elapsed(), paths, faults, instructions, rows: self.rows }
    }

    fn check_limit(&self, faults: usize) {
        if let Some((_, has_enough)) = self.limit.as_ref().filter(|(most, _)| faults >= most.get()) {
            has_enough.store(true, Ordering::Relaxed);
        }
    }

    /// Comes between two runs.
    pub fn carry_over(&mut self) {
        self.counts = [self.total(), Progress::default()];
    }
}

impl Observer for Relay<'_> {
    fn needs(&self) -> Needs {
        self.observer.needs()
    }

    fn begin(&mut self, executable: &Arc<Executable>) {
        self.observer.begin(executable);
    }

    fn path(&mut self, path: &mut EndedPath) {
        self.observer.path(path);
    }

    fn listed(&mut self, text: &str) {
        self.observer.listed(text);
    }

    fn fault(&mut self, fault: &Fault) {
        if !self.baseline.holds(fault) && !self.faults.iter().any(|known| known.is_same(fault)) {
            self.faults.push(fault.clone());
            self.observer.fault(fault);
            self.check_limit(self.faults.len());
        }
    }

    fn discovery(&mut self, runner: &Runner, inputs: &Witness) {
        self.observer.discovery(runner, inputs);
    }

    fn progress(&mut self, progress: Progress) {
        self.counts[1] = progress;
        let total = self.total();
        self.observer.progress(total);
        // Faults are shown in the order of their paths, so one may wait for long.
        self.check_limit(if self.baseline.is_empty() { total.faults } else { 0 });
    }

    fn end(&mut self, image: &Image, is_exhaustive: bool) {
        self.observer.end(image, is_exhaustive);
    }

    fn row(&mut self, report: &Report, word: &str) {
        self.observer.row(report, word);
    }
}
