//! What a careful person who wrote a harness would take the inputs to be, worked out from the
//! source's types and names and from what each function does with its parameters.
//!
//! All of it is guesswork, so each guess carries the sentence that a verdict prints for it.

mod call_sites;
mod callbacks;
mod catalog;
mod earlier;
mod fields;
mod footprint;
mod layout;
mod lengths;
mod life;
mod names;
mod passing;
mod uses;
mod values;

pub use callbacks::{Behaviour, Callback, Written};
pub use catalog::{Harness, LayoutId};
pub use earlier::is_whole_run;
pub use fields::{FUZZER_ENTRY, FUZZER_SETUP};
pub use layout::{Basis, Cell, Extent, Field, Rule, TypeRef};
pub use life::{Maker, Product, Subject, Success, positions};
pub use passing::Passing;
