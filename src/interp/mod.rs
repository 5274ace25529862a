//! The meaning of each instruction, and the comparison of two functions.

mod address;
mod branch;
mod call;
mod compute;
mod detour;
mod difference;
mod executable;
mod fast;
mod fit;
mod jit;
mod members;
mod pointers;
mod rules;
mod sides;
mod step;
mod unknown;

pub use difference::differences;
pub use executable::Executable;
pub use sides::start_second;
pub use step::{Interpreter, check_growth};
