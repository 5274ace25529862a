//! SV-COMP's properties, and its rule for memory that was never written.

mod garbage;
mod property;

pub use garbage::{refuse_copied_garbage, settle_garbage};
pub use property::Property;
