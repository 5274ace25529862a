//! What ends a query early. This is the only clock that the solver obeys, and all it can do is
//! make the answer unknown.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Caches are emptied at this many entries, so that memory does not follow the paths finished.
pub const CACHE_ENTRIES: usize = 1 << 16;
pub const CACHE_ROWS: usize = 1 << 22;
/// Evaluating this many operators takes a few milliseconds at most.
const STEPS_BETWEEN_READINGS: usize = 1 << 19;

#[derive(Debug, Clone, Default)]
pub struct Limits {
    pub query_time: Duration,
    pub deadline: Option<Instant>,
    pub stop: Arc<AtomicBool>,
    /// Bypasses every layer but Z3, to test them.
    pub z3_only: bool,
    /// Puts each answer to a fresh Z3 as well, and panics if they disagree.
    pub cross_check: bool,
    /// Leaves out the layers whose effort only the clock bounds.
    pub hurried: bool,
    /// Past so much of [`Statistics::work`](super::Statistics::work), no new condition is searched.
    pub max_work: Option<u64>,
}

impl Limits {
    pub(super) fn stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Starts the time of one query.
    pub(super) fn timer(&self) -> Timer {
        let end = Instant::now().checked_add(self.query_time).into_iter().chain(self.deadline).min();
        Timer { end, stop: self.stop.clone(), ..Timer::default() }
    }
}

/// Once up it stays up, so no layer answers in place of one that was cut short. The default has no end.
#[derive(Clone, Default)]
pub struct Timer {
    end: Option<Instant>,
    stop: Arc<AtomicBool>,
    is_up: Cell<bool>,
    steps: Cell<usize>,
}

impl Timer {
    /// `None` when the time is up.
    pub fn left(&self) -> Option<Duration> {
        let left = self.end.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()));
        self.is_up.set(self.is_up.get() || left.is_zero() || self.stop.load(Ordering::Relaxed));
        (!self.is_up.get()).then_some(left)
    }

    /// Counts work in evaluated operators, and reads the clock now and then. `None` when the time is up.
    pub fn spend(&self, steps: usize) -> Option<()> {
        self.steps.update(|spent| spent + steps);
        if self.steps.get() >= STEPS_BETWEEN_READINGS {
            self.steps.set(0);
            self.left();
        }
        (!self.is_up.get()).then_some(())
    }
}
