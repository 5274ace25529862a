//! What a path has done to the world around the program.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Printed;
use crate::list::List;
use crate::machine::Component;
use crate::memory::{Memory, ObjectId, Site, Value};
use crate::outcome::{FaultKind, WorldEvent};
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
    pub approximations: List<Approximation>,
    /// The stream that `printf` writes to, once that is no longer the console.
    pub stdout: Option<Value>,
    /// Whether the locale is C.UTF-8.
    pub is_utf8: bool,
    pub luck: Luck,
    pub occasions: Occasions,
    /// Whether the path has ended because nothing more comes from outside.
    pub is_waiting: bool,
}

/// The worst that the world has done to the program.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Luck {
    #[default]
    Good,
    Signalled,
    Failed,
}

impl Luck {
    /// Whether such an ending is the program's way of giving up, and so no fault.
    pub fn excuses(self, kind: FaultKind) -> bool {
        kind == FaultKind::Abort && self >= Luck::Signalled || kind == FaultKind::Assertion && self == Luck::Failed
    }
}

/// How often events could have happened on a path, and how often they have.
#[derive(Clone, Default, PartialEq)]
pub struct Occasions {
    /// By the name of their inputs.
    pub met: BTreeMap<Arc<str>, u32>,
    /// By a hash of the calls in progress.
    pub tries: BTreeMap<u64, u32>,
    pub taken: [u32; WorldEvent::ALL.len()],
}

/// An unknown that stands for the result of a function which no term can say.
pub struct Approximation {
    pub arguments: Vec<Term>,
    pub result: Term,
    pub function: Arc<dyn Approximated>,
}

/// On the bits of arguments and results.
pub trait Approximated: Send + Sync {
    fn compute(&self, arguments: &[u64]) -> u64;
    /// Other arguments than these that are worth trying, where the result should be near `wanted`.
    fn candidates(&self, arguments: &[u64], wanted: u64) -> Vec<Vec<u64>>;
}

impl Component for World {
    fn join(&self, other: &World) -> Option<World> {
        let is_alike = self.draws.is(&other.draws)
            && self.approximations.is(&other.approximations)
            && (self.luck, &self.occasions) == (other.luck, &other.occasions);
        (is_alike && self.repeats(other)).then(|| self.clone())
    }

    fn repeats(&self, head: &World) -> bool {
        // The first two are new numbers, which the next round asks for anew. The head has had no more events and no
        // worse luck, so it can do and be blamed for all that this can.
        let World {
            draws: _,
            approximations: _,
            luck: _,
            occasions: _,
            is_waiting: _,
            stdout,
            is_utf8,
            output,
            handles,
            returned,
            exit_handlers,
        } = self;
        output.is(&head.output)
            && (stdout, is_utf8) == (&head.stdout, &head.is_utf8)
            && (handles, exit_handlers) == (&head.handles, &head.exit_handlers)
            && returned.as_ref().map(Arc::as_ptr) == head.returned.as_ref().map(Arc::as_ptr)
    }

    /// Each function has a world of its own, in which `rand` gives the same numbers.
    fn share_with(&self, earlier: &World) -> World {
        World { draws: self.draws.clone(), approximations: self.approximations.clone(), ..earlier.clone() }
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

/// One result of `rand`.
pub struct Draw {
    pub seed: Term,
    /// How many came before it since the seed was set.
    pub index: Term,
    pub value: Term,
}
