//! What ends a query early. All that a limit can do is make the answer unknown.

use crate::effort::Work;
use crate::term::Terms;
use crate::watchdog::Stop;

#[derive(Debug, Clone)]
pub struct Limits {
    /// The most work for one query.
    pub query_work: Work,
    /// Everything ends once [`Terms::work`] has passed this.
    pub total_work: Work,
    pub stop: Stop,
    /// Bypasses every layer but Z3, to test them.
    pub z3_only: bool,
    /// Puts each answer to a fresh Z3 as well, and panics if they disagree.
    pub cross_check: bool,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            query_work: Work::MAX,
            total_work: Work::MAX,
            stop: Stop::default(),
            z3_only: false,
            cross_check: false,
        }
    }
}

impl Limits {
    #[inline]
    pub fn are_spent(&self, terms: &Terms) -> bool {
        terms.work() > self.total_work || self.stop.is_raised()
    }

    /// Starts counting for one query.
    pub(super) fn meter<'a>(&self, terms: &'a Terms) -> Meter<'a> {
        Meter { terms, end: terms.work().saturating_add(self.query_work).min(self.total_work), stop: self.stop.clone() }
    }
}

/// The work that is left for one query. Once that is spent, no layer answers in place of one that was cut short.
pub struct Meter<'a> {
    terms: &'a Terms,
    end: Work,
    pub stop: Stop,
}

impl Meter<'_> {
    /// `None` if nothing is left.
    pub fn left(&self) -> Option<Work> {
        self.end.checked_sub(self.terms.work()).filter(|&left| left > 0 && !self.stop.is_raised())
    }

    /// Counts so many steps of one cost. `None` if nothing is left after them.
    #[inline]
    pub fn spend(&self, steps: usize, each: Work) -> Option<()> {
        self.terms.spend(each * steps as Work);
        self.left().map(drop)
    }
}
