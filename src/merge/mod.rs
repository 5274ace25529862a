//! Joins paths where their branches meet again. Declining is always sound, so [`policy`] may say
//! anything; only [`join`] must be exact.

mod join;
mod policy;
mod schedule;

pub use join::{changed_cells, join};
pub use policy::{Change, Refusal};
pub use schedule::Merger;
