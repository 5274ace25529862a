//! What ends a run from outside: Ctrl-C, and the closing of the pipe that it prints to.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use ::libc::{POLLERR, POLLHUP, POLLIN, POLLOUT, STDIN_FILENO, STDOUT_FILENO, c_int, c_short, pollfd};

/// How long the summary may wait for a reader that has stalled.
const PATIENCE: Duration = Duration::from_millis(900);
/// What a shell reports for a process that SIGINT ended.
const INTERRUPTED: c_int = 130;
const FOREVER: c_int = -1;

/// The events that came, which include errors and hang-ups whether or not they were asked for.
fn poll(fd: c_int, events: c_short, milliseconds: c_int) -> c_short {
    let mut watched = pollfd { fd, events, revents: 0 };
    // SAFETY: the call reads and writes one `pollfd`, which outlives it.
    unsafe { ::libc::poll(&mut watched, 1, milliseconds) };
    watched.revents
}

pub fn is_output_closed() -> bool {
    poll(STDOUT_FILENO, 0, 0) & (POLLERR | POLLHUP) != 0
}

/// Waits a moment for standard input to have bytes or to end.
pub fn is_input_ready() -> bool {
    poll(STDIN_FILENO, POLLIN, 20) != 0
}

/// A run that prints nothing for a while would not learn of this from a failed write.
pub fn raise_on_closed_output(flag: Arc<AtomicBool>) {
    let watch = move || {
        while poll(STDOUT_FILENO, 0, FOREVER) == 0 {}
        flag.fetch_or(is_output_closed(), Ordering::Relaxed)
    };
    thread::Builder::new().spawn(watch).ok();
}

/// The first Ctrl-C ends the run with what is known, and a second ends the process.
pub fn raise_on_ctrl_c(flag: Arc<AtomicBool>) {
    let handle = move || {
        let is_first = !flag.swap(true, Ordering::Relaxed);
        if is_first {
            thread::sleep(PATIENCE);
        }
        if !is_first || poll(STDOUT_FILENO, POLLOUT, 0) == 0 {
            // SAFETY: it takes any status. `exit` would wait to flush the stream that has stalled.
            unsafe { ::libc::_exit(INTERRUPTED) }
        }
    };
    // Without a handler Ctrl-C still ends the run, only with less said.
    ctrlc::set_handler(handle).ok();
}
