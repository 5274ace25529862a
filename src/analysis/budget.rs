//! What a run may spend, from `--effort`, `--max-time` and their defaults.

use std::num::NonZero;
use std::sync::Arc;

use super::Options;
use crate::effort::{self, SECOND, Work};
use crate::schedule::Budget;
use crate::solver::Limits;
use crate::watchdog::{self, Watchdog};

/// The defaults are what two cores do in five minutes, in ten seconds and in a hundred.
pub const USUAL_EFFORT: f64 = 600.0;
pub const EFFORT_PER_FUNCTION: f64 = 20.0;
pub const EFFORT_PER_TABLE: f64 = 200.0;
const MAX_MEMORY: u64 = 2 << 30;

pub fn work_of(effort: f64) -> Work {
    (effort * SECOND as f64) as Work
}

impl Options {
    /// These options, with this effort unless they have a budget.
    pub(super) fn or_effort(&self, effort: f64) -> Options {
        Options { effort: self.effort.or(self.max_time.is_none().then_some(effort)), ..self.clone() }
    }

    /// Starts the clock.
    pub(crate) fn watchdog(&self) -> Arc<Watchdog> {
        let memory = self.max_memory.unwrap_or_else(|| MAX_MEMORY.min(watchdog::safe_bytes()));
        Watchdog::start(self.max_time, memory, self.interrupt.clone())
    }

    /// Starts the clock. With a time alone, the run has all the work that fits in it.
    pub(super) fn budget(&self) -> Budget {
        let effort = self.or_effort(USUAL_EFFORT).effort.map(work_of);
        // Loading has taken some of the time, and rounding keeps that from changing the pace.
        let time = self.max_time.map_or(0, |time| effort::work_in(time).min(Work::MAX / 4).next_power_of_two());
        Budget {
            effort: effort.unwrap_or(Work::MAX),
            horizon: effort.unwrap_or(time),
            is_stated: self.effort.is_some() || self.max_time.is_some(),
            threads: self.threads(),
            watchdog: self.watchdog(),
        }
    }

    pub(super) fn threads(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get).min(watchdog::safe_threads());
        self.jobs.map_or_else(cores, usize::from)
    }

    /// For concrete runs, which no scheduler stops.
    pub(super) fn limits_within(&self, watchdog: &Watchdog) -> Limits {
        Limits { total_work: self.effort.map_or(Work::MAX, work_of), stop: watchdog.stop(), ..Limits::default() }
    }
}
