//! The ways in which a path ends.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::{Bound, Limit};
use crate::memory::{ObjectId, Site, TooComplex, Value};
use crate::source::description::INVENTED_SECTION_BYTES;
use crate::term::Term;
use crate::watchdog::Alarm;

/// The result of part of an instruction, unless the path ended there.
pub type OrEnd<T> = Result<T, Box<Ending>>;

#[derive(Debug, Clone)]
pub enum Ending {
    /// For an aggregate, the address of a copy that outlives the function.
    Return(Option<Value>),
    Halt,
    Exit(Term),
    Fault(Fault),
    Gap(Gap),
    /// An assumption ruled the path out.
    Excluded,
}

/// A kind of bug.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, clap::ValueEnum, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FaultKind {
    /// An assertion fails.
    Assertion,
    /// The program calls `abort`, or its runtime does.
    Abort,
    /// An access leaves its object.
    OutOfBounds,
    /// An access goes through a null pointer.
    NullDereference,
    /// An access goes to a freed block.
    UseAfterFree,
    /// An access goes to a local of a function that has returned.
    UseAfterReturn,
    /// A block is freed twice.
    DoubleFree,
    /// What is freed is not the start of a heap block.
    InvalidFree,
    /// A string literal or read-only data is written.
    ReadOnlyWrite,
    /// A branch, an address or output depends on undefined bits.
    Uninitialized,
    /// An integer is divided by zero.
    DivisionByZero,
    /// The least integer is divided by -1.
    DivisionOverflow,
    /// What is called is not a function, or does not fit the call.
    BadCall,
    /// A heap block, a stream or a descriptor is left with nothing that holds it.
    Leak,
    /// `hlt` is reached; not checked by default.
    Halt,
    /// Two functions that are being compared behave differently.
    #[value(skip)]
    Difference,
    /// The block or function that was searched for is reached.
    #[value(skip)]
    Reached,
    /// A signed operation leaves its type's range.
    SignedOverflow,
    /// A shift count is negative, or the width or more.
    BadShift,
    /// An access goes to a local whose block has ended.
    UseAfterScope,
    /// `memcpy`, `strcpy` or the like gets regions that overlap.
    Overlap,
    /// A float does not fit the integer type that it is converted to.
    BadConversion,
    /// `__builtin_unreachable` is reached, or a function returns that is declared never to.
    Unreachable,
    /// An access is less aligned than its type requires.
    Misaligned,
    /// A call breaks its callee's rules, as with a format that does not fit or a descriptor that was closed.
    BadArgument,
    /// A `bool`, or the size of a variable-length array, has a value that it may not have.
    BadValue,
    /// The frames need more than the stack holds.
    StackOverflow,
    /// No thread can go on.
    Deadlock,
    /// Two accesses by different threads, one of them a write, are not ordered.
    DataRace,
}

impl FaultKind {
    /// Whether the program has a meaning past such a fault, so that a run which allows it can go on.
    pub(crate) fn is_survivable(self) -> bool {
        use FaultKind::*;
        matches!(self, SignedOverflow | BadShift | BadConversion | Overlap | Misaligned | BadArgument | BadValue)
    }

    pub(crate) fn misuses_memory(self) -> bool {
        use FaultKind::*;
        matches!(self, OutOfBounds | NullDereference | UseAfterFree | UseAfterReturn | UseAfterScope)
            || matches!(self, DoubleFree | InvalidFree | ReadOnlyWrite | BadCall)
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        serde::Serialize::serialize(self, formatter)
    }
}

/// A place in the source that the IL was compiled from.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct SourceLine {
    /// As the compiler named it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
}

#[derive(Debug, Clone)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub site: Site,
    pub object: Option<ObjectId>,
    /// Where the program itself says that it failed.
    pub source: Option<SourceLine>,
    /// Conditions that make a witness easier to follow, most wanted first.
    pub preferences: Vec<Term>,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)?;
        self.column.map_or(Ok(()), |column| write!(out, ":{column}"))
    }
}

impl Fault {
    /// Two faults of one kind at one place are one bug.
    pub fn key(&self) -> (FaultKind, Site) {
        (self.kind, self.site)
    }

    /// Whether an address that belongs to no object was used.
    pub fn is_stray(&self) -> bool {
        self.kind.misuses_memory() && self.object.is_none() || self.kind == FaultKind::InvalidFree
    }

    pub fn about(self, object: ObjectId) -> Fault {
        Fault { object: Some(object), ..self }
    }
}

impl From<Fault> for Box<Ending> {
    fn from(fault: Fault) -> Self {
        Box::new(Ending::Fault(fault))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub site: Site,
    pub reason: Reason,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Effort,
    Time,
    Paths,
    Faults,
    Memory,
    Steps,
    Decisions,
    Unroll,
    CallDepth,
    Interrupted,
    Solver,
    UnknownFunction(Arc<str>),
    UnknownData(Arc<str>),
    /// A library function met a case that its model does not cover.
    Unmodelled(String),
    /// The object is withheld. Whoever did that lets the path go on.
    Withheld(ObjectId),
    TooManyValues,
    Limit(Limit),
    InputPointer,
    InputFunction,
    Unconfirmed(FaultKind),
    /// The property is about other faults, and anything may follow this one.
    Undefined(FaultKind),
    Vacuous,
    /// A fault of this kind was met, but only with this made-up thing.
    Precondition(FaultKind, Arc<str>),
    /// Bounds that qsym chose have cut some paths, and the search is complete up to these sizes.
    Bound(String, BTreeSet<Bound>),
    /// The changes to a test stop at this limit of qsym's own.
    ChangeBound(String),
    /// The linker gives this symbol its value, and qsym has chosen one.
    LinkerBound(String),
    /// An access that is not `volatile` goes to this fixed address, where no memory is stated to be.
    UnstatedMemory(u64),
    /// No input has a fault, but this loop or recursion was not shown to end.
    Termination,
    /// No input has another fault, but the stack was not shown to have room for this recursion.
    StackRoom,
    /// A test has given up, for this reason.
    Skipped(String),
    /// A test that is a starting point has this fault in its own code.
    FailingTest(FaultKind),
    /// The baseline holds a fault of this kind here.
    Baseline(FaultKind),
}

impl From<TooComplex> for Reason {
    fn from(error: TooComplex) -> Reason {
        Reason::Limit(Limit::SymbolicAccess(error))
    }
}

impl From<Alarm> for Reason {
    fn from(alarm: Alarm) -> Reason {
        match alarm {
            Alarm::Time => Reason::Time,
            Alarm::Memory => Reason::Memory,
            Alarm::Interrupt => Reason::Interrupted,
        }
    }
}

impl Reason {
    pub const PRECONDITION: &str = "precondition";

    /// The name that scripts see.
    pub fn code(&self) -> &'static str {
        match self {
            Reason::Effort => "effort",
            Reason::Time => "max-time",
            Reason::Paths => "max-paths",
            Reason::Faults => "max-faults",
            Reason::Memory => "max-memory",
            Reason::Steps => "max-steps",
            Reason::Decisions => "max-branches",
            Reason::Unroll => "unroll",
            Reason::CallDepth => "call-depth",
            Reason::Interrupted => "interrupted",
            Reason::Solver => "solver-unknown",
            Reason::UnknownFunction(_) => "unknown-function",
            Reason::UnknownData(_) => "unknown-data",
            Reason::Unmodelled(_) | Reason::Withheld(_) => "unmodelled",
            Reason::TooManyValues => "too-many-values",
            Reason::Limit(limit) => limit.code(),
            Reason::InputPointer => "input-pointer",
            Reason::InputFunction => "input-function",
            Reason::Unconfirmed(_) => "unconfirmed",
            Reason::Undefined(_) => "undefined-behaviour",
            Reason::Vacuous => "no-paths",
            Reason::Precondition(..) => Reason::PRECONDITION,
            Reason::UnstatedMemory(_) => "unstated-memory",
            Reason::Bound(..) | Reason::ChangeBound(_) | Reason::LinkerBound(_) => "bound",
            Reason::Termination => "termination",
            Reason::StackRoom => "stack",
            Reason::Baseline(_) => "baseline",
            Reason::Skipped(_) => "skipped",
            Reason::FailingTest(_) => "test",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Reason::Effort => write!(out, "the effort was spent; raise --effort"),
            Reason::Time => write!(out, "time ran out; raise --max-time"),
            Reason::Paths => write!(out, "the limit on paths was reached; raise --max-paths"),
            Reason::Faults => write!(out, "the limit on faults was reached; raise --max-faults"),
            Reason::Memory => write!(out, "memory ran out; raise --max-memory"),
            Reason::Steps => write!(out, "the path is very long and may never end; raise --max-steps"),
            Reason::Decisions => {
                write!(out, "the path has very many branches on inputs; bound them with --arg, or raise --max-branches")
            }
            Reason::Unroll => write!(out, "the loop can run more often than --unroll allows; raise it"),
            Reason::CallDepth => {
                write!(out, "calls nest more than 2^20 deep, or hold 2^24 temporaries; the recursion may never end")
            }
            Reason::Interrupted => write!(out, "the run was interrupted"),
            Reason::Solver => write!(out, "the solver could not decide a condition; raise --solver-timeout"),
            Reason::UnknownFunction(name) => {
                write!(out, "`{name}` has no body and no model; link its file, or pass --unknown-calls havoc")
            }
            Reason::UnknownData(name) => write!(out, "`{name}` is not defined; link its file"),
            Reason::Unmodelled(what) => {
                write!(out, "{what} is not modelled; avoid it with --arg, or link a function to stand in for it")
            }
            Reason::Withheld(_) => write!(out, "a part of a linked structure could not be unfolded"),
            Reason::TooManyValues => {
                write!(out, "a value that must be concrete here can be more than 256 things; bound it with --arg")
            }
            Reason::Limit(limit) => write!(out, "{limit}"),
            Reason::InputPointer => write!(out, "no object could be made for a pointer input; declare it with --arg"),
            Reason::InputFunction => {
                write!(out, "the function called is an input; write a harness, or pass --unknown-calls havoc")
            }
            Reason::Unconfirmed(kind) => write!(out, "a possible `{kind}` did not recur in a concrete run"),
            Reason::Undefined(kind) => write!(out, "anything may follow a possible `{kind}`; check without --property"),
            Reason::Vacuous => write!(out, "the assumptions rule out every path, so nothing was checked"),
            Reason::Bound(extent, bounds) => {
                let flags = Vec::from_iter(bounds.iter().filter_map(|bound| bound.flag())).join(", ");
                write!(out, "the search is complete only up to {extent}; state the bounds that you mean ({flags})")
            }
            Reason::ChangeBound(extent) => write!(out, "the changes to this test are complete only up to {extent}"),
            Reason::LinkerBound(name) => {
                write!(
                    out,
                    "only the linker knows `{name}`, so each section was taken to have {INVENTED_SECTION_BYTES} bytes"
                )
            }
            Reason::UnstatedMemory(address) => {
                write!(
                    out,
                    "there may be no memory at {address:#x}; state the ranges with --memory, or add the linker script"
                )
            }
            Reason::Termination => {
                write!(out, "this has no fault on any input, but was not shown to end; bound its inputs with --arg")
            }
            Reason::StackRoom => write!(
                out,
                "the stack was not shown to have room for this recursion; bound its inputs with --arg, or pass --allow stack-overflow"
            ),
            Reason::FailingTest(kind) => {
                write!(out, "the test ends in `{kind}` with nothing changed, so its later calls are left out")
            }
            Reason::Skipped(why) => write!(out, "the test skips itself: {why}"),
            Reason::Baseline(kind) => write!(out, "the baseline holds this `{kind}`, which is still there"),
            Reason::Precondition(kind, what) => write!(out, "{what} gives `{kind}`, so the function trusts its caller"),
        }
    }
}

impl FaultKind {
    /// Whether it is how code refuses an argument or an object that is not as it should be.
    pub(crate) fn is_refusal(self) -> bool {
        matches!(self, FaultKind::Assertion | FaultKind::Abort | FaultKind::Unreachable | FaultKind::Halt)
    }
}
