//! The words in which every later module says how a path ends, and what that rests on.

mod assumption;
mod bound;
mod ending;
mod event;
mod footprint;
mod limit;
mod witness;

pub use assumption::{Assumption, Unit, extent_of_search};
pub use bound::Bound;
pub use ending::{Ending, Fault, FaultKind, Gap, OrEnd, Reason, SourceLine};
pub use event::WorldEvent;
pub use footprint::{Footprint, Footprints};
pub use limit::Limit;
pub use witness::{ALWAYS_WRITTEN, Assignment, BEFORE, Bits, Witness};
