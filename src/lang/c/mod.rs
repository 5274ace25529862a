//! C's rules, which a front end writes into the IL as checks.

mod copies;
mod members;
mod pointers;
mod rules;

pub use copies::{is_in_c, require_apart};
pub use members::narrowed;
pub use pointers::{BASE_ALIGNMENT, is_plainly_aligned, plainly_advances, plainly_holds};
pub use rules::apply_rule;
