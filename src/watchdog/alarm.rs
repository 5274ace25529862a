//! Stops a run from outside.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::clock::TICK;
use super::memory::resident_bytes;

/// How long the outputs may go on with paths that had ended when the run was stopped.
const WINDING_DOWN: Duration = Duration::from_millis(600);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Alarm {
    Time,
    Memory,
    Interrupt,
}

/// Tells work in progress to end. The default never does.
#[derive(Debug, Clone, Default)]
pub struct Stop {
    by_watchdog: Arc<AtomicBool>,
    by_owner: Arc<AtomicBool>,
}

impl Stop {
    #[inline]
    pub fn is_raised(&self) -> bool {
        self.by_watchdog.load(Ordering::Relaxed) || self.by_owner.load(Ordering::Relaxed)
    }

    /// Ends the work that was given this stop or a clone of it.
    pub fn raise(&self) {
        self.by_owner.store(true, Ordering::Relaxed);
    }
}

#[derive(Default)]
pub struct Watchdog {
    deadline: Option<Instant>,
    max_memory: u64,
    interrupt: Arc<AtomicBool>,
    /// With the time at which it was raised.
    alarm: Mutex<Option<(Alarm, Instant)>>,
    is_raised: Arc<AtomicBool>,
    is_overdue: Arc<AtomicBool>,
    bytes: AtomicU64,
    peak_bytes: AtomicU64,
}

impl Watchdog {
    /// Watches from a thread of its own until it is dropped, since one instruction may copy megabytes.
    pub fn start(max_time: Option<Duration>, max_memory: u64, interrupt: Arc<AtomicBool>) -> Arc<Watchdog> {
        let deadline = max_time.and_then(|time| Instant::now().checked_add(time));
        let watchdog = Arc::new(Watchdog { deadline, max_memory, interrupt, ..Watchdog::default() });
        let watched = Arc::downgrade(&watchdog);
        let watch = move || {
            while watched.upgrade().map(|watchdog| watchdog.look()).is_some() {
                thread::sleep(TICK);
            }
        };
        if thread::Builder::new().spawn(watch).is_err() {
            watchdog.raise(Alarm::Memory);
        }
        watchdog
    }

    fn look(&self) {
        let bytes = resident_bytes();
        self.bytes.store(bytes, Ordering::Relaxed);
        self.peak_bytes.fetch_max(bytes, Ordering::Relaxed);
        if self.alarm().is_none() && bytes > self.max_memory {
            self.raise(Alarm::Memory);
        }
        let alarm = self.alarm.lock().expect("no panic under this lock");
        self.is_overdue.store(alarm.is_some_and(|(_, raised)| raised.elapsed() > WINDING_DOWN), Ordering::Relaxed);
    }

    /// The first alarm stands.
    pub fn raise(&self, alarm: Alarm) {
        let mut current = self.alarm.lock().expect("no panic under this lock");
        current.get_or_insert_with(|| (alarm, Instant::now()));
        self.is_raised.store(true, Ordering::Relaxed);
    }

    /// Why the run must stop, if it must.
    pub fn alarm(&self) -> Option<Alarm> {
        if self.interrupt.load(Ordering::Relaxed) {
            self.raise(Alarm::Interrupt);
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            self.raise(Alarm::Time);
        }
        self.alarm.lock().expect("no panic under this lock").map(|(alarm, _)| alarm)
    }

    /// Calls off an alarm for memory if, within a moment, enough has been given back to the system.
    pub fn recover_memory(&self) -> bool {
        let started = Instant::now();
        while resident_bytes() > self.max_memory && started.elapsed() < WINDING_DOWN {
            thread::sleep(TICK);
        }
        let has_room = resident_bytes() <= self.max_memory;
        let mut current = self.alarm.lock().expect("no panic under this lock");
        current.take_if(|(alarm, _)| has_room && *alarm == Alarm::Memory);
        self.is_raised.store(current.is_some(), Ordering::Relaxed);
        self.is_overdue.store(false, Ordering::Relaxed);
        current.is_none()
    }

    pub fn is_short_of_memory(&self) -> bool {
        self.bytes.load(Ordering::Relaxed) > self.max_memory / 4 * 3
    }

    pub fn peak_bytes(&self) -> u64 {
        self.peak_bytes.load(Ordering::Relaxed).max(resident_bytes())
    }

    /// A stop that an alarm raises.
    pub fn stop(&self) -> Stop {
        Stop { by_watchdog: self.is_raised.clone(), ..Stop::default() }
    }

    /// A stop for the outputs, which is raised a little later.
    pub fn late_stop(&self) -> Stop {
        Stop { by_watchdog: self.is_overdue.clone(), ..Stop::default() }
    }
}
