//! Records as text for a person.

mod closing;
mod coverage;
mod explain;
mod fault;
mod path;
pub mod stepping;
mod style;
pub mod summary;
mod table;
mod trace;

pub use closing::closing;
pub use explain::{Explainer, Explanation};
pub use fault::{Reproduction, fault};
pub use path::path;
pub use style::Style;
pub use table::{Table, findings};
pub use trace::{TraceStep, Tracer};
