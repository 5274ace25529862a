//! What a verdict rests on.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::{Bound, FaultKind, WorldEvent};
use crate::source::counted;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assumption {
    Declared(String),
    /// What a type or a name was taken to mean.
    Guess(String),
    InputObjects,
    /// As `InputObjects`, for two compared functions.
    Overlaps,
    /// The entry's objects and globals come from the program's own calls.
    Sequence,
    /// At most so many of those calls change anything.
    Calls(u32),
    /// The sizes and strings that those calls take.
    SetupLength(u64),
    /// The bytes that a fuzzer's entry is given.
    InputSize(u64),
    Arguments(u64),
    /// The path has looked past the members of this made-up thing, or has changed something.
    MadeUp(Arc<str>),
    /// A loop calls a function that is an input at most this often.
    Rounds(u64),
    Depth(u32),
    Length(u64, Unit),
    IndexWindow(u64),
    Events(u32, WorldEvent),
    /// At one place, only so many calls may fail or come back with nothing.
    Tries(u32),
    /// At one place, a device or an interrupt may change only so many rounds of a loop that waits.
    Polls(u32),
    Preemptions(u32),
    AllocationFits,
    Havoc(Arc<str>),
    /// As `Havoc`, for two compared functions.
    OutsideCalls,
    Allowed(FaultKind),
    /// As `Allowed`, in a search for a target.
    StopsAt(FaultKind),
    /// What the library takes the world outside the program to be.
    Environment(&'static str),
}

/// What a length counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Byte,
    Element,
}

impl Assumption {
    pub const ALIKE_FAULTS: Assumption =
        Assumption::Environment("where both functions have the same kind of fault, they are alike");
    pub const INITIAL_GLOBALS: Assumption = Assumption::Environment("globals start with their initial values");
    pub const UNTESTED_CALLS: Assumption = Assumption::Environment(
        "a call that the program does not test has no bad luck, so a small allocation succeeds (--malloc-may-fail)",
    );
    /// Ends the text of each guess.
    pub const GUESSED: &str = "(guessed)";

    /// The bound that has cut a path, if this is the note of such a cut.
    pub fn bound(&self) -> Option<Bound> {
        use Assumption::*;
        match self {
            Length(..) | SetupLength(_) | InputSize(_) | Rounds(_) | IndexWindow(_) => Some(Bound::Length),
            Depth(_) => Some(Bound::Depth),
            Calls(_) => Some(Bound::Calls),
            Arguments(_) => Some(Bound::Arguments),
            Events(..) | Tries(_) | Polls(_) => Some(Bound::Events),
            Preemptions(_) => Some(Bound::Preemptions),
            _ => None,
        }
    }
}

impl fmt::Display for Assumption {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Assumption::Declared(text) => write!(out, "{text}"),
            Assumption::Guess(text) => write!(out, "{text} {}", Assumption::GUESSED),
            Assumption::Sequence => write!(
                out,
                "objects and globals are as the program's own calls leave them, which have no fault themselves"
            ),
            Assumption::Calls(count) => write!(out, "at most {count} calls change objects and globals (--calls)"),
            Assumption::SetupLength(length) => {
                write!(out, "the calls around the entry's take sizes and strings up to {length} (half of --length)")
            }
            Assumption::InputSize(size) => write!(out, "the input has at most {size} bytes (--length)"),
            Assumption::Arguments(count) => write!(out, "there are 0 to {count} arguments (--sym-args)"),
            Assumption::MadeUp(what) => write!(out, "{what} stands for any that the program could make"),
            Assumption::Rounds(count) => {
                write!(out, "a loop goes on at a callback's word at most {count} times (--length)")
            }
            Assumption::InputObjects => write!(
                out,
                "each pointer input has an object of its own, as large as the code needs (--arg gives it a size), and is null only where the code tests for null"
            ),
            Assumption::Overlaps => write!(
                out,
                "pointer parameters overlap each other and exported globals only in whole elements, and pointers in memory overlap nothing"
            ),
            Assumption::OutsideCalls => write!(
                out,
                "functions with no body change only what other modules can reach, and keep the pointers in locals and globals"
            ),
            Assumption::Depth(depth) => write!(out, "linked inputs are at most {depth} objects deep (--depth)"),
            Assumption::Length(length, _) => {
                write!(out, "strings and arrays of undeclared size have at most {length} elements (--length)")
            }
            Assumption::IndexWindow(count) => {
                write!(out, "an unbounded index into an array of undeclared size is one of the first {count}")
            }
            Assumption::Events(count, event) => {
                write!(out, "a path has at most {} (--events)", counted((*count).into(), event.noun()))
            }
            Assumption::Tries(count) => {
                write!(out, "at one place, at most {count} calls may fail or wait in vain (--events)")
            }
            Assumption::Polls(count) => {
                write!(out, "at one place, a device stands still after {count} polls (--events)")
            }
            Assumption::Preemptions(count) => {
                write!(out, "a path has at most {} (--preemptions)", counted((*count).into(), "preemption"))
            }
            Assumption::AllocationFits => write!(out, "sizes that depend on inputs are at most 2^40 bytes"),
            Assumption::Havoc(name) => write!(
                out,
                "`{name}` returns any value, and changes only the data that its non-const arguments lead to"
            ),
            Assumption::Allowed(FaultKind::Halt) => {
                write!(out, "a path reaches `hlt`, and that is no fault (--deny halt shows where)")
            }
            Assumption::StopsAt(kind) => write!(out, "a run goes no further than a fault of kind `{kind}`"),
            Assumption::Allowed(kind) => write!(out, "`{kind}` is not counted as a fault"),
            Assumption::Environment(text) => write!(out, "{text}"),
        }
    }
}

/// How far a search is complete that has made these cuts, as in "23 bytes and 5 calls". `None` if it has made none.
pub fn extent_of_search<'a>(cuts: impl Iterator<Item = &'a Assumption>) -> Option<String> {
    let mut least = BTreeMap::new();
    for cut in cuts {
        let (count, noun) = match *cut {
            Assumption::Length(length, Unit::Element) => (length, "element"),
            Assumption::Length(length, Unit::Byte)
            | Assumption::SetupLength(length)
            | Assumption::InputSize(length) => (length, "byte"),
            Assumption::IndexWindow(count) => (count, "element"),
            Assumption::Rounds(count) => (count, "round"),
            Assumption::Depth(depth) => (depth.into(), "linked object"),
            Assumption::Calls(count) => (count.into(), "call"),
            Assumption::Arguments(count) => (count, "argument"),
            Assumption::Events(count, event) => (count.into(), event.noun()),
            Assumption::Tries(count) => (count.into(), "repeated call"),
            Assumption::Polls(count) => (count.into(), "poll"),
            Assumption::Preemptions(count) => (count.into(), "preemption"),
            _ => continue,
        };
        // Each kind of event is counted by itself.
        let kind = (cut.bound() == Some(Bound::Events)).then_some(noun);
        let known = least.entry((cut.bound(), kind)).or_insert((count, noun));
        *known = (count, noun).min(*known);
    }
    let parts = Vec::from_iter(least.into_values().map(|(count, noun)| counted(count, noun)));
    match parts.split_last()? {
        (only, []) => Some(only.clone()),
        (last, others) => Some(format!("{} and {last}", others.join(", "))),
    }
}
