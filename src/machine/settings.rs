//! What a run asks of the machine. Plain data, fixed before the first step.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::ir::BlockId;
use crate::outcome::FaultKind;
use crate::program::Company;

#[derive(Debug, Clone)]
pub struct Settings {
    pub entry: u32,
    pub goal: Goal,
    /// What the rooms have been told.
    pub rooms: Rooms,
    pub checks: Checks,
    pub limits: PathLimits,
    /// Whether the end of a string is found by a fork at each byte, where a symbolic length would cost queries.
    pub forks_on_lengths: bool,
    /// Whether a number that is written at one of many offsets stays one write, so that its object is seen to be an array.
    pub keeps_writes_whole: bool,
    /// Whether a long path may go on as machine code.
    pub compiles: bool,
    /// Whether a handler may run between two accesses of the program's.
    pub pauses: bool,
    /// Whether another thread may, so that [a hook](super::Hooks::watch) must hear of each access.
    pub watches: bool,
    pub record: Recording,
}

/// What a run looks for besides the faults that it checks.
#[derive(Debug, Clone, PartialEq)]
pub enum Goal {
    Faults,
    /// A way to this block of this function.
    Block(u32, BlockId),
    /// A way to this line of a source file, as `dbgfile` names it.
    Line(Arc<str>, u32),
    /// A way to a call of this function, which has no body.
    Call(Arc<str>),
    /// How each path ends, which a room then judges.
    Endings,
}

#[derive(Debug, Clone)]
pub struct Checks {
    pub allowed: Vec<FaultKind>,

    pub havoc: bool,
    /// Whether the assertions that open the entry say what its callers must pass.
    pub trusts_assertions: bool,
    /// Whether what the entry hands back, and its exit handlers, are checked as its caller would meet them.
    pub checks_caller: bool,
    /// Whether the rules on calls, pointers and handles are left out, which are not about accesses or arithmetic.
    pub ignores_rules: bool,
    /// Whether a misuse of memory that is allowed is a gap, since anything may follow it.
    pub doubts_misuse: bool,
    /// Whether a program that can only hang has no fault.
    pub accepts_hangs: bool,
    /// Whether a byte that was never written becomes an input when it is first loaded.
    pub settles_garbage: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct PathLimits {
    pub max_decisions: usize,
    pub max_steps: u64,
    pub unroll: Option<u32>,
    /// In bytes. It is the greatest number if a stack that overflows is allowed.
    pub stack_size: u64,
}

/// What a state keeps only to be shown.
#[derive(Debug, Clone, Copy, Default)]
pub struct Recording {
    pub locals: bool,
    pub events: bool,
    pub blocks: bool,
    pub steps: bool,
    pub cores: bool,
    pub output: bool,
    /// Whether the log keeps inputs for each piece of code when it is first reached.
    pub discoveries: bool,
}

trait Room: Any + fmt::Debug + Send + Sync {}

impl<T: Any + fmt::Debug + Send + Sync> Room for T {}

/// The settings of the rooms, each of a type that only its room knows.
#[derive(Debug, Clone, Default)]
pub struct Rooms(Vec<Arc<dyn Room>>);

impl Settings {
    pub fn company(&self) -> Company {
        match (self.watches, self.pauses) {
            (true, _) => Company::Threads,
            (false, true) => Company::Handlers,
            (false, false) => Company::None,
        }
    }

    /// Which of the [`SHARED_LOWERINGS`](crate::program::SHARED_LOWERINGS) its code is. `None` if a target is put into it.
    pub fn shared_lowering(&self) -> Option<usize> {
        let number = 4 * self.company() as usize
            + 2 * usize::from(self.record.locals)
            + usize::from(self.checks.settles_garbage);
        (!matches!(self.goal, Goal::Line(..) | Goal::Block(..))).then_some(number)
    }

    #[inline]
    pub fn find_room<T: Any>(&self) -> Option<&T> {
        self.rooms.0.iter().find_map(|room| (&**room as &dyn Any).downcast_ref())
    }

    /// The settings of a room that every run has.
    #[inline]
    pub fn room<T: Any>(&self) -> &T {
        self.find_room().expect("every run has this room")
    }

    /// These settings, with new ones for one room.
    pub fn with_room<T: Any + fmt::Debug + Send + Sync>(mut self, settings: T) -> Settings {
        self.rooms.0.retain(|room| !(&**room as &dyn Any).is::<T>());
        self.rooms.0.push(Arc::new(settings));
        self
    }
}
