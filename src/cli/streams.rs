//! Whether the standard streams are ready or closed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use ::libc::{POLLERR, POLLHUP, POLLIN, POLLOUT, STDIN_FILENO, STDOUT_FILENO, c_int, c_short, pollfd};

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

pub fn is_output_stalled() -> bool {
    poll(STDOUT_FILENO, POLLOUT, 0) == 0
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
