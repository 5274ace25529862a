//! What a path may meet that parks it, until the scheduler lets it go on.

use std::collections::BTreeMap;

use super::{Assumption, Unit};
use crate::source::counted;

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
}

impl Bound {
    /// Whether every path that is parked here must be explored. Of the others, a sample goes on.
    pub fn is_required(self) -> bool {
        matches!(self, Bound::Query | Bound::Step)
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
            _ => continue,
        };
        let known = least.entry(cut.bound()).or_insert((count, noun));
        *known = (count, noun).min(*known);
    }
    let parts = Vec::from_iter(least.into_values().map(|(count, noun)| counted(count, noun)));
    match parts.split_last()? {
        (only, []) => Some(only.clone()),
        (last, others) => Some(format!("{} and {last}", others.join(", "))),
    }
}
