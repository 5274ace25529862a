//! Raises the bounds that qsym chose, one whole search at a time.
//!
//! Each level starts afresh, so it holds no more states than any other search. The steps grow while the levels are
//! cheap, so that each level takes a few times the work of the one before.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::effort::Work;
use crate::inputs::InputRules;
use crate::interp::Executable;
use crate::machine::{Image, Log, Settings};
use crate::outcome::{Assumption, Bound};

/// No level goes past these, as the flags may not.
const MOST_LENGTH: u64 = 1 << 16;
const MOST_COUNT: u64 = 64;

pub struct Deepening {
    /// That of the level which is under way; `None` once no higher one can be done.
    pub executable: Option<Arc<Executable>>,
    /// What that level has met so far.
    pub log: Log,
    pub paths: u64,
    pub work: Work,
    /// The cuts of the highest level that is complete.
    pub cuts: Option<BTreeSet<Assumption>>,
    /// Whether its levels lie above the bounds of the row's own search.
    pub is_ahead: bool,
    earlier_work: Work,
    step: u64,
}

/// The cuts that the user did not ask for.
pub fn own_cuts(image: &Image, log: &Log) -> BTreeSet<Assumption> {
    let rules = image.settings.room::<InputRules>();
    log.assumptions.iter().filter(|assumption| rules.is_own_cut(assumption)).cloned().collect()
}

/// The least bounds, for a row whose own search is slow to end.
pub fn lowest(settings: &Settings) -> InputRules {
    let rules = settings.room::<InputRules>();
    let mut lowest = InputRules { max_arguments: 1, ..rules.clone() };
    if rules.may_raise(Bound::Length) {
        (lowest.max_length, lowest.max_size) = (1, 1);
    }
    if rules.may_raise(Bound::Depth) {
        lowest.max_depth = 1;
    }
    if rules.may_raise(Bound::Calls) {
        lowest.max_calls = 0;
    }
    if settings.watches && rules.may_raise(Bound::Preemptions) {
        lowest.max_preemptions = Some(0);
    }
    lowest
}

impl Deepening {
    pub fn new(is_ahead: bool) -> Deepening {
        Deepening {
            executable: None,
            log: Log::default(),
            paths: 0,
            work: 0,
            cuts: None,
            is_ahead,
            earlier_work: 0,
            step: 1,
        }
    }

    /// The rules with each bound raised that has made one of the cuts. `None` if none can be.
    pub fn raise(&mut self, rules: &InputRules, cuts: &BTreeSet<Assumption>) -> Option<InputRules> {
        let work = std::mem::take(&mut self.work);
        if work > 8 * self.earlier_work {
            self.step = (self.step / 2).max(1);
        } else if work < 2 * self.earlier_work {
            self.step *= 2;
        }
        self.earlier_work = work;
        // A cheap level may say little about the next, so no bound more than doubles.
        let higher = |now: u64, most: u64| (now + self.step.min(now).max(1)).min(most).max(now);
        let mut next = rules.clone();
        for cut in cuts {
            match *cut {
                Assumption::InputSize(_) => next.max_size = higher(rules.max_size, MOST_LENGTH),
                Assumption::Depth(_) => next.max_depth = higher(rules.max_depth.into(), MOST_COUNT) as u32,
                Assumption::Calls(_) => next.max_calls = higher(rules.max_calls.into(), MOST_COUNT) as u32,
                Assumption::Arguments(_) => next.max_arguments = higher(rules.max_arguments, MOST_COUNT),
                Assumption::Events(..) | Assumption::Tries(_) | Assumption::Polls(_)
                    if rules.may_raise(Bound::Events) =>
                {
                    next.max_events = (rules.max_events + 1).min(MOST_COUNT as u32)
                }
                Assumption::Preemptions(most) => next.max_preemptions = Some(most + 1),
                Assumption::SetupLength(_) => {
                    next.max_length = next.max_length.max(higher(rules.max_length + 1, MOST_LENGTH))
                }
                Assumption::Length(length, _) | Assumption::Rounds(length) if length < MOST_LENGTH => {
                    let is_least =
                        cuts.iter().all(|other| !matches!(*other, Assumption::Length(other, _) if other < length));
                    next.max_length = next
                        .max_length
                        .max(higher(rules.max_length.max(if is_least { length } else { 0 }), MOST_LENGTH));
                }
                _ => {}
            }
        }
        let bounds = |rules: &InputRules| {
            let counts =
                (rules.max_depth, rules.max_calls, rules.max_arguments, rules.max_events, rules.max_preemptions);
            (rules.max_length, rules.max_size, counts)
        };
        (bounds(&next) != bounds(rules)).then_some(next)
    }
}
