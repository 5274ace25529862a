//! How large the inputs of one path may be. The scheduler widens this when it lets a parked path go on.

use super::InputRules;
use crate::machine::REACH;
use crate::outcome::Bound;

/// Each is a little more than a common size of buffer. The shortest gives the plainest witness.
pub const LENGTHS: [u64; 3] = [72, 272, 1040];
const DEPTHS: [u32; 2] = [18, 72];
const EVENTS: [u32; 2] = [4, 32];
/// Each is a little more than a common capacity.
const REPEATS: [u32; 3] = [MOST_REPEATS, 132, 1030];
/// Mutation makes one call at most so many times.
pub const MOST_REPEATS: u32 = 33;
/// A fuzzer's input first has the sizes up to this, and then twice as many at each step.
const FIRST_SIZES: u64 = 8;
/// Enough for a loop that takes four bytes at a time.
pub const MOST_SHORTER_BY: u64 = 3;

/// The default has made-up objects, a fuzzer's input of unknown size, and the bounds of the rules.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Scope {
    /// A walk may go this far, if the rules would cut it sooner.
    pub length: u64,
    pub depth: u32,
    pub events: u32,
    /// If it is present, the entry's objects and globals come from the program's own calls, of which so many may change them.
    pub calls: Option<u32>,
    pub sizes: Option<Sizes>,
    /// Each declared string is this many bytes shorter.
    pub shorter_by: u64,
    /// Whether a path is just one call that changes a global, and ends where the entry's would begin.
    pub is_rehearsal: bool,
}

/// The sizes that the input of a fuzzer's entry has in turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sizes {
    UpTo(u64),
    Exactly(u64),
}

impl Scope {
    /// With the fewest calls and bytes that a search starts from.
    pub fn narrowest(self) -> Scope {
        Scope { calls: self.calls.map(|_| 0), sizes: self.sizes.map(|_| Sizes::UpTo(FIRST_SIZES)), ..self }
    }

    /// With each bound that the user has not stated at its highest.
    pub fn widest(self, rules: &InputRules) -> Scope {
        let length = if rules.may_raise(Bound::Length) { LENGTHS[LENGTHS.len() - 1] } else { 0 };
        let calls = if rules.may_raise(Bound::Calls) { MOST_REPEATS } else { rules.max_calls };
        Scope {
            length,
            depth: if rules.may_raise(Bound::Depth) { DEPTHS[0] } else { 0 },
            calls: self.calls.map(|_| calls),
            sizes: self.sizes.map(|_| Sizes::UpTo(if length > 0 { REACH as u64 } else { rules.max_size })),
            ..Scope::default()
        }
    }

    /// How often [`Bound::Step`] has been raised.
    pub fn step(self) -> u32 {
        let doublings = if let Some(Sizes::UpTo(most)) = self.sizes { (most / FIRST_SIZES).max(1).ilog2() } else { 0 };
        doublings.max(self.calls.unwrap_or(0))
    }

    /// How far it lies past the usual bounds, from 0.
    pub fn leaps(self) -> u32 {
        let by_length = LENGTHS.partition_point(|&length| length < self.length);
        let by_events = EVENTS.partition_point(|&events| events < self.events);
        by_length.max(by_events).max(REPEATS.partition_point(|&calls| Some(calls) < self.calls)) as u32
    }

    /// `None` if the bound is at its highest.
    pub fn raised(self, bound: Bound, rules: &InputRules) -> Option<Scope> {
        let doubled = |sizes| if let Sizes::UpTo(most) = sizes { Sizes::UpTo(2 * most) } else { sizes };
        Some(match bound {
            Bound::Query => self,
            Bound::Step => Scope {
                sizes: self.sizes.map(doubled),
                calls: self.calls.map(|calls| rules.max_calls.min(calls + 1).max(calls)),
                ..self
            },
            Bound::Length => Scope { length: LENGTHS.into_iter().find(|&length| length > self.length)?, ..self },
            Bound::Depth => Scope { depth: DEPTHS.into_iter().find(|&depth| depth > self.depth)?, ..self },
            Bound::Calls => Scope { calls: Some(REPEATS.into_iter().find(|&calls| Some(calls) > self.calls)?), ..self },
            Bound::Events => {
                Scope { events: EVENTS.into_iter().find(|&events| events > self.events.max(rules.max_events))?, ..self }
            }
            Bound::Arguments | Bound::Preemptions => return None,
        })
    }
}
