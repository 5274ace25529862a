//! What the world may do to a program besides giving it values. Each kind has a bound, as lengths have.

/// In the order of `enum event` in `libc/prelude/outside.h`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WorldEvent {
    /// A call fails by bad luck.
    Failure,
    /// A read or a write takes fewer bytes than it could.
    ShortCount,
    /// What the program asks for is not there yet.
    Delay,
    Signal,
    Connection,
    /// A directory has an entry that the program has not met.
    Entry,
    /// A file turns out to be a symbolic link.
    Link,
    /// The environment has a variable that the program has not asked for.
    Variable,
    /// The prelude has no part in this one.
    Interrupt,
}

impl WorldEvent {
    pub const ALL: [WorldEvent; 9] = {
        use WorldEvent::*;
        [Failure, ShortCount, Delay, Signal, Connection, Entry, Link, Variable, Interrupt]
    };
    /// Follows the name of a call, in that of the input which makes it fail.
    pub const FAILS: &str = ":fails";
    /// Follows the noun of any other event.
    pub const HAPPENS: &str = ":happens";

    pub fn noun(self) -> &'static str {
        match self {
            WorldEvent::Failure => "failed call",
            WorldEvent::ShortCount => "short count",
            WorldEvent::Delay => "delay",
            WorldEvent::Signal => "signal",
            WorldEvent::Connection => "connection",
            WorldEvent::Entry => "listed file",
            WorldEvent::Link => "symbolic link",
            WorldEvent::Variable => "listed variable",
            WorldEvent::Interrupt => "interrupt",
        }
    }
}
