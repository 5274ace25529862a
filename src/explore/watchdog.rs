//! The only part of a run that looks at the clock, the memory in use and Ctrl-C. What it stops is a
//! gap, so timing can make a verdict `incomplete` but cannot choose between the other two.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use super::room::resident_bytes;
use crate::outcome::Reason;
use crate::solver::Limits;

const TICK: Duration = Duration::from_millis(10);
/// How long the outputs may go on with paths that had ended when the run was stopped.
const WINDING_DOWN: Duration = Duration::from_millis(600);

#[derive(Default)]
pub struct Watchdog {
    deadline: Option<Instant>,
    max_memory: u64,
    interrupt: Arc<AtomicBool>,
    /// Raised when the run has as many faults as were asked for.
    pub has_enough: Arc<AtomicBool>,
    spent: OnceLock<(Reason, Instant)>,
    stop: Arc<AtomicBool>,
    overdue: Arc<AtomicBool>,
    bytes: AtomicU64,
    peak_bytes: AtomicU64,
}

impl Watchdog {
    /// Watches from a thread of its own until it is dropped, since one instruction may copy megabytes.
    pub fn start(max_time: Option<Duration>, max_memory: u64, interrupt: Arc<AtomicBool>) -> Arc<Watchdog> {
        Watchdog { max_memory, interrupt, ..Watchdog::default() }.watch(max_time)
    }

    fn watch(self, max_time: Option<Duration>) -> Arc<Watchdog> {
        let watchdog =
            Arc::new(Watchdog { deadline: max_time.and_then(|time| Instant::now().checked_add(time)), ..self });
        let watched = Arc::downgrade(&watchdog);
        let watch = move || {
            while watched.upgrade().map(|watchdog| watchdog.look()).is_some() {
                thread::sleep(TICK);
            }
        };
        if thread::Builder::new().spawn(watch).is_err() {
            watchdog.raise(Reason::Memory);
        }
        watchdog
    }

    /// A watchdog for one stage, which gets what `share` makes of the time that is left.
    pub fn part(&self, share: impl FnOnce(Duration) -> Duration) -> Arc<Watchdog> {
        let (interrupt, has_enough) = (self.interrupt.clone(), self.has_enough.clone());
        Watchdog { max_memory: self.max_memory, interrupt, has_enough, ..Watchdog::default() }
            .watch(self.left().map(share))
    }

    pub fn left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    fn look(&self) {
        let bytes = resident_bytes();
        self.bytes.store(bytes, Ordering::Relaxed);
        self.peak_bytes.fetch_max(bytes, Ordering::Relaxed);
        if self.spent().is_none() && bytes > self.max_memory {
            self.raise(Reason::Memory);
        }
        self.overdue.store(self.spent.get().is_some_and(|(_, at)| at.elapsed() > WINDING_DOWN), Ordering::Relaxed);
    }

    fn raise(&self, reason: Reason) {
        self.spent.get_or_init(|| (reason, Instant::now()));
        self.stop.store(true, Ordering::Relaxed);
    }

    /// Why the run must stop, if it must.
    pub fn spent(&self) -> Option<Reason> {
        if self.interrupt.load(Ordering::Relaxed) {
            self.raise(Reason::Interrupted);
        } else if self.has_enough.load(Ordering::Relaxed) {
            self.raise(Reason::Faults);
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            self.raise(Reason::Time);
        }
        self.spent.get().map(|(reason, _)| reason.clone())
    }

    pub fn is_short_of_memory(&self) -> bool {
        self.bytes.load(Ordering::Relaxed) > self.max_memory / 4 * 3
    }

    pub fn peak_bytes(&self) -> u64 {
        self.peak_bytes.load(Ordering::Relaxed).max(resident_bytes())
    }

    /// Limits that also end with the run.
    pub fn bound(&self, limits: &Limits) -> Limits {
        Limits { deadline: self.deadline, stop: self.stop.clone(), ..limits.clone() }
    }

    /// Limits for the outputs, which end a little later.
    pub fn bound_outputs(&self, limits: &Limits) -> Limits {
        Limits { deadline: None, stop: self.overdue.clone(), ..limits.clone() }
    }
}
