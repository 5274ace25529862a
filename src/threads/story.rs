//! What a run on given inputs keeps of its threads, for its report.

use super::clock::ThreadId;
use super::history::{Address, Whereabouts};
use crate::memory::{ObjectId, Site};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    Starts,
    Reads(Option<ObjectId>),
    Writes(Option<ObjectId>),
    /// A function of the library, with the lock or the like that it is at.
    Calls(ObjectId, Option<Address>),
    GoesOn,
    Spins,
    /// Something that it is free to do, and seldom does.
    Departs(&'static str),
}

/// One line of a schedule.
#[derive(Clone, PartialEq)]
pub struct Move {
    pub thread: ThreadId,
    pub site: Site,
    pub action: Action,
}

/// A thread that has a part in a race or a deadlock.
#[derive(Clone)]
pub struct Party {
    pub thread: ThreadId,
    pub action: Action,
    pub whereabouts: Whereabouts,
}
