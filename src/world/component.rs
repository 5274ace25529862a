//! What a path has done to the world around the program.

use std::sync::Arc;

use super::Printed;
use crate::list::List;
use crate::machine::Component;
use crate::memory::{Memory, ObjectId, Site, Value};
use crate::term::Term;

#[derive(Clone, Default)]
pub struct World {
    pub output: List<Printed>,
    /// The descriptors that the program has opened and not closed.
    pub handles: Vec<Handle>,
    /// Present once the outermost call has returned, while the exit handlers run.
    pub returned: Option<Arc<Departure>>,
    /// They run last to first.
    pub exit_handlers: Vec<u32>,
    pub draws: List<Draw>,
}

impl Component for World {
    fn join(&self, other: &World) -> Option<World> {
        (self.repeats(other) && self.draws.is(&other.draws)).then(|| self.clone())
    }

    fn repeats(&self, head: &World) -> bool {
        // A draw is a new number, which the next round asks for anew.
        let World { draws: _, output, handles, returned, exit_handlers } = self;
        output.is(&head.output)
            && (handles, exit_handlers) == (&head.handles, &head.exit_handlers)
            && returned.as_ref().map(Arc::as_ptr) == head.returned.as_ref().map(Arc::as_ptr)
    }

    /// Each function has a world of its own, in which `rand` gives the same numbers.
    fn share_with(&self, earlier: &World) -> World {
        World { draws: self.draws.clone(), ..earlier.clone() }
    }
}

/// An open descriptor.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Handle {
    pub descriptor: u32,
    /// The `FILE`, if the program was given one.
    pub stream: Option<ObjectId>,
    pub opened: Site,
}

/// What the outermost call handed back, and the state in which it did so.
pub struct Departure {
    pub result: Option<Value>,
    /// What the caller holds, which is therefore no leak.
    pub roots: Vec<Value>,
    pub memory: Memory,
    pub output: List<Printed>,
}

/// One result of `rand`, after a seed that depends on inputs.
pub struct Draw {
    pub seed: Term,
    /// How many came before it since the seed was set.
    pub index: Term,
    pub value: Term,
}
