//! What a path may meet that parks it, until the scheduler lets it go on.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bound {
    /// The work that one query may take in this turn.
    Query,
    /// How many calls change an object, or how many bytes a fuzzer's input has, as far as the search has got.
    /// The verdict covers what lies past it.
    Step,
    /// How far a walk along an input goes. A path that this or a later one cuts is a gap, unless the user stated it.
    Length,
    Depth,
    /// The most calls that change an object or a global.
    Calls,
    /// Those of `main`.
    Arguments,
    /// How often the world does one kind of thing, such as making a call fail.
    Events,
    /// How often threads depart from the usual schedule.
    Preemptions,
}

impl Bound {
    /// Whether every path that is parked here must be explored. Of the others, a sample goes on.
    pub fn is_required(self) -> bool {
        matches!(self, Bound::Query | Bound::Step)
    }

    /// The flag with which the user states it.
    pub fn flag(self) -> Option<&'static str> {
        match self {
            Bound::Query | Bound::Step => None,
            Bound::Length => Some("--length"),
            Bound::Depth => Some("--depth"),
            Bound::Calls => Some("--calls"),
            Bound::Arguments => Some("--sym-args"),
            Bound::Events => Some("--events"),
            Bound::Preemptions => Some("--preemptions"),
        }
    }
}
