//! The meaning of each instruction.

mod address;
mod branch;
mod call;

mod compute;
mod detour;
mod executable;
mod fast;
mod fit;
mod hooks;
mod jit;
mod locals;
mod step;
mod unknown;

pub use executable::{Executable, ModelTable};
pub use jit::MachineCode;
pub use step::{Interpreter, check_growth};
