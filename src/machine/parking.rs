//! Paths that have met a bound, and wait for it to be raised.

use super::State;
use crate::effort::Work;
use crate::outcome::Bound;
use crate::term::Term;

/// A state that will run its instruction again.
pub struct Parked {
    pub state: Box<State>,
    pub bound: Bound,
    /// What must hold for it to go on. For [`Bound::Query`], that may turn out to be impossible.
    pub condition: Term,
}

/// What a machine may park. The default is nothing.
#[derive(Default)]
pub struct Parking {
    /// The work after which a query is put off, in place of the solver's own limit.
    pub query_work: Option<Work>,
    /// How many more paths may be parked for their next step. With no room they go on at once.
    pub room: usize,
    /// Whether to park the paths that a bound cuts.
    pub keeps_optional: bool,
    pub parked: Vec<Parked>,
}

impl Parking {
    pub fn accepts(&self, bound: Bound) -> bool {
        match bound {
            Bound::Query => self.query_work.is_some(),
            Bound::Step => self.room > 0,
            Bound::Preemptions => false,
            Bound::Length | Bound::Depth | Bound::Calls | Bound::Arguments | Bound::Events => self.keeps_optional,
        }
    }

    pub fn add(&mut self, parked: Parked) {
        self.room -= usize::from(parked.bound == Bound::Step);
        self.parked.push(parked);
    }
}
