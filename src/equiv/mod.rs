//! Runs a second function after the entry, and compares how the two end.

mod difference;
mod finished;
mod pairing;
mod sides;

pub use difference::differences;
pub use finished::{Earlier, Finished};
pub use pairing::{Pairing, refines};
pub use sides::{finish, start_second};
