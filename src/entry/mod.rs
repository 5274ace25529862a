//! The outermost call: how it starts, what it hands back, and who is to blame for its faults.

mod arguments;
mod blame;
mod finish;
mod from_tests;
mod results;
mod start;

pub use blame::blame;
pub use finish::finish;
pub use start::start;
