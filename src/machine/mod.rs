//! The kernel: one state and the checked operations on it, from which instructions and library models are made.
//!
//! It knows no feature. A room keeps its data in a [`Component`], and answers the kernel through [`Hooks`].
//!
//! [`Machine::decide`] answers yes or no, and when both are feasible it queues a copy that will run the same
//! instruction again with the other answer. So an instruction must **decide first and mutate last**.

mod access;
mod allocate;
mod component;
mod console;
mod decide;
mod frames;
mod hits;
mod image;
mod locals;
mod model;
mod moment;
mod parking;
mod passed;
mod place;
mod rules;
mod settings;
mod source;
mod state;
mod undefined;
pub mod variadic;

pub use access::{MOST_COUNTED_BYTES, REACH};
pub use allocate::MALLOC_ALIGNMENT;
pub use component::{Component, Components};
pub use console::{Buffering, Console};
pub use decide::{Comparison, Hooks, Log, Machine};
pub use frames::{CallResult, MOST_FRAMES, MOST_SLOTS, call_work};
pub use hits::Hits;
pub use image::Image;
pub use model::{FunctionModel, Models, Returned};
pub use moment::Moment;
pub use parking::{Parked, Parking};
pub use passed::Passed;
pub use place::{Access, Intent, Place};
pub use settings::{Checks, Goal, PathLimits, Recording, Rooms, Settings};
pub use source::Source;
pub use state::{Effect, Event, Executed, Frame, RuledOut, State, States, Toil};
