//! Builds the entry's state as a caller would: change globals, make objects, change those, call the entry, destroy.
//!
//! The sequence moves on when its outermost call returns. That return may fork, and then runs again,
//! so all choices are made on a copy of the sequence before the state is changed.

mod call;
mod change;
mod choose;
mod finish;
mod plot;
mod record;
mod variation;

pub use call::{continue_sequence, has_sequence, start_sequence};
pub use change::{Change, Difference};
pub use choose::takes_objects;
pub use plot::Plot;
pub use record::{Caller, Held, Operand, Purpose, Sequence, Step};
pub use variation::{Variation, judge_result, offer_change};
