//! Threads, their schedules, and the races between them.
//!
//! A state runs one thread, and keeps the stacks of the others here. Another may take over only at a *point*: a call
//! that synchronises, an atomic access, or a call of the library that has state. A *step* runs from one point to the
//! thread's next. A plain access needs no point, since two that could tell the difference are a race. Where races are
//! allowed, each access is a point.

mod atomics;
mod backtrack;
mod choice;
mod clock;
mod coherence;
mod component;
mod endings;
mod history;
mod life;
mod loops;
mod pauses;
mod races;
mod rules;
mod scheduler;
mod story;
mod sync;
mod trace;

pub use atomics::{fails_spuriously, fence, load_atomically, store_atomically};
pub use backtrack::{Backtrack, take_backtracks};
pub use choice::{happens_spuriously, pick};
pub use component::{Threads, has_started};
pub use endings::{outlive, resume};
pub use history::Address;
pub use life::{end_thread, other_registers, own_copy, spawn};
pub use pauses::pause;
pub use races::{note_death, watch};
pub use rules::{ThreadRules, may_start_threads};
pub use story::{Action, Move, Party};
pub use sync::{
    Guard, await_change, give_up, hold, inherit, look_at, note_progress, pin, publish, rouse, take_turn, touch,
};
