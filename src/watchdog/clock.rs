//! Waiting for other threads, and the times that `--stats` shows.

use std::ops::AddAssign;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

pub(super) const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
pub struct Stopwatch(Instant);

/// A time that was measured. It has no order, so that nothing is decided by it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Elapsed(Duration);

impl Stopwatch {
    pub fn start() -> Stopwatch {
        Stopwatch(Instant::now())
    }

    pub fn read(self) -> Elapsed {
        Elapsed(self.0.elapsed())
    }
}

impl Elapsed {
    pub fn seconds_to_show(self) -> f64 {
        self.0.as_secs_f64()
    }
}

impl AddAssign for Elapsed {
    fn add_assign(&mut self, other: Elapsed) {
        self.0 += other.0;
    }
}

/// Waits for a message, and asks about a hundred times a second whether to give up. `None` if none came.
pub fn wait<T>(receiver: &Receiver<T>, mut gives_up: impl FnMut() -> bool) -> Option<T> {
    loop {
        match receiver.recv_timeout(TICK) {
            Err(RecvTimeoutError::Timeout) if !gives_up() => {}
            received => return received.ok(),
        }
    }
}

/// As [`wait`], for another program's code that may hang.
pub fn wait_at_most<T>(receiver: &Receiver<T>, time: Duration, mut gives_up: impl FnMut() -> bool) -> Option<T> {
    let started = Instant::now();
    wait(receiver, || gives_up() || started.elapsed() >= time)
}

pub fn sleep(time: Duration) {
    std::thread::sleep(time);
}

pub fn is_older_than(made: SystemTime, age: Duration) -> bool {
    made.elapsed().is_ok_and(|elapsed| elapsed > age)
}
