//! The only part of qsym that looks at the clock, the memory in use and Ctrl-C, apart from the progress display.
//!
//! What it stops is a gap. So timing can make a verdict `incomplete`, but cannot choose between the other two.

mod alarm;
mod clock;
mod cutoff;
mod memory;

pub use alarm::{Alarm, Stop, Watchdog};
pub use clock::{Elapsed, Stopwatch, is_older_than, sleep, wait, wait_at_most};
pub use cutoff::Cutoff;
pub use memory::{safe_bytes, safe_threads, share_one_heap_if_capped};
