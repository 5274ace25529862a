//! A path as Hare would have it: its inputs as values, and its calls as statements.

mod calls;
mod literal;
mod values;

pub use calls::{parameters, script};
pub use literal::{scalar, string};
