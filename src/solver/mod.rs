//! Decides which sides of a condition are feasible on a path.
//!
//! A path condition is kept as independent groups of constraints, each with a model. Splitting a
//! group on a condition is cached, so most branches cost one lookup. What is left goes through the
//! layers of [`search`], of which Z3 is the last. No model is believed until it has been evaluated.

mod algebra;
mod circuit;
mod cross_check;
mod diagrams;
mod enumeration;
mod fold;
mod group;
mod guessing;
mod knowledge;
mod layer;
mod learning;
mod limits;
mod linear;
mod orderings;
mod queue;
mod ranges;
mod rows;
mod sat;
mod search;
mod split;
#[cfg(test)]
mod tests;
mod watch;
mod witness;
mod z3;

pub use self::z3::version as z3_version;
pub use group::{Extension, PathCondition, Side};
pub use knowledge::{Knowledge, Lessons};
pub use layer::{Layer, LayerCount, Statistics};
pub use limits::Limits;
pub use linear::Sifted;
pub use split::Solver;
pub use witness::Model;
