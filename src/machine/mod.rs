//! One state and the checked operations on it, from which instructions and library models are made.
//!
//! There is one way to fork. [`Machine::decide`] answers yes or no, and when both are feasible it
//! queues a copy that will run the same instruction again with the other answer. So an instruction
//! must **decide first and mutate last**.

mod access;
mod allocate;
mod assumption;
mod blame;
mod decide;
mod ending;
mod exit;
mod footprint;
mod frames;
mod havoc;
mod image;
mod inputs;
mod leaks;
mod limit;
mod locals;
mod model;
mod output;
mod results;
mod rules;
mod seeds;
mod sequence;
mod settings;
mod state;
mod streams;
mod strings;
mod surroundings;
mod undefined;
mod variadic;

pub use access::{Intent, Place};
pub use allocate::MALLOC_ALIGNMENT;
pub use assumption::Assumption;
pub use decide::{Comparison, Log, Machine};
pub use ending::{Ending, Fault, FaultKind, Gap, OrEnd, Reason, SourceLine};
pub use footprint::{Footprints, Surroundings};
pub use frames::{CallResult, Passed};
pub use image::Image;
pub use inputs::{
    ALWAYS_WRITTEN, Assignment, Bits, Bound, FIRST_CHOICE, Input, InputId, InputKind, REACH, Witness, numbered,
};
pub use limit::Limit;
pub use model::{FunctionModel, Models, Returned};
pub use output::{Console, Printed, Stream};
pub use sequence::{Held, Operand, Purpose, Sequence, Step};
pub use settings::{
    Binding, Changes, Checks, CommandLine, Goal, InputRules, MOST_SHORTER_BY, PathLimits, Recording, Settings, Shape,
};
pub use state::{
    Called, Departure, Draw, Effect, Event, Executed, Finished, Frame, Handle, RuledOut, State, States, UnknownCall,
    World,
};
pub use strings::Text;
pub use variadic::VA_CURSOR;
