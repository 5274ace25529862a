//! One state and the checked operations on it, from which instructions and library models are made.
//!
//! There is one way to fork. [`Machine::decide`] answers yes or no, and when both are feasible it
//! queues a copy that will run the same instruction again with the other answer. So an instruction
//! must **decide first and mutate last**.

mod access;
mod allocate;
mod frames;
mod image;
mod inputs;
mod lazy;
mod leaks;
mod output;
mod settings;
mod start;
mod state;
mod strings;
mod trouble;
mod walk;
mod witness;

pub use access::{Intent, Place};
pub use frames::Passed;
pub use image::{FunctionModel, Image, Returned};
pub use inputs::{Input, InputKind};
pub use output::{Console, Printed, Stream};
pub use settings::{Binding, MOST_SHORTFALL, Models, Settings, Shape, SymbolicArguments};
pub use state::{Effect, Event, Executed, Finished, Frame, RuledOut, State, States, World};
pub use strings::Text;
pub use trouble::{Assumption, Ending, Fault, FaultKind, Gap, OrEnd, Reason, SourceLine};
pub use witness::{Assignment, Bits, Witness};

use std::collections::BTreeSet;

use crate::memory::{Site, Value};
use crate::solver::{Extension, Limits, Side, Solver};
use crate::term::{Bounds, Support, Term, Terms};

/// The most values of one term that are followed, each on its own path.
const MOST_CASES: usize = 256;

pub struct Machine<'a> {
    pub image: &'a Image,
    pub terms: &'a Terms,
    pub solver: Solver,
    pub state: Box<State>,
    /// Copies queued by decisions, oldest first.
    pub forks: States,
    /// What was left out without ending the path.
    pub gaps: BTreeSet<Gap>,
    pub assumptions: BTreeSet<Assumption>,
    /// Values for the inputs, which make the run concrete.
    pub given: Option<&'a Witness>,
    pub console: Option<Console<'a>>,
    /// Whether the current instruction has changed the state, after which it must not fork.
    pub mutated: bool,
    /// The `jnz` that made the newest of `forks`, if one did.
    pub forked_at: Option<Site>,
    /// IL instructions, over all the states that it has run.
    pub executed: u64,
}

impl<'a> Machine<'a> {
    pub fn new(image: &'a Image, terms: &'a Terms, limits: Limits) -> Self {
        Machine {
            image,
            terms,
            solver: Solver::new(limits),
            state: Box::new(State::new(image)),
            forks: Vec::new(),
            gaps: BTreeSet::new(),
            assumptions: BTreeSet::new(),
            given: None,
            console: None,
            mutated: false,
            forked_at: None,
            executed: 0,
        }
    }

    pub fn settings(&self) -> &'a Settings {
        &self.image.settings
    }

    /// The instruction to blame: the built-in library passes that to its caller.
    pub fn site(&self) -> Site {
        self.state.site(self.image)
    }

    pub fn gap(&self, reason: Reason) -> Box<Ending> {
        Box::new(Ending::Gap(Gap { site: self.site(), reason }))
    }

    pub fn fault(&self, kind: FaultKind, message: impl Into<String>) -> Fault {
        Fault { kind, message: message.into(), site: self.site(), object: None, source: None, preferences: Vec::new() }
    }

    /// The ways to take each side, of which there is at least one. An unknown side is a gap.
    #[inline]
    pub fn sides(&mut self, condition: Term) -> OrEnd<[Option<Extension>; 2]> {
        if self.state.path.len() >= self.settings().max_decisions {
            return Err(self.gap(Reason::Decisions));
        }
        // A probe is not worth a real query.
        if self.state.gait.is_probe && self.terms.node(condition).support == Support::Many {
            return Err(Box::new(Ending::Excluded));
        }
        Ok(self.solver.split(self.terms, &self.state.path, condition).map(|side| match side {
            Side::Feasible(extension) => Some(extension),
            Side::Infeasible => None,
            Side::Unknown => {
                self.gaps.insert(Gap { site: self.state.site(self.image), reason: Reason::Solver });
                None
            }
        }))
    }

    #[inline]
    pub fn decide(&mut self, condition: Term) -> OrEnd<bool> {
        match condition.value() {
            Some(value) => Ok(value == 1),
            None => self.decide_symbolic(condition),
        }
    }

    fn decide_symbolic(&mut self, condition: Term) -> OrEnd<bool> {
        let (extension, holds) = match self.sides(condition)? {
            [Some(yes), Some(no)] => {
                debug_assert!(!self.mutated, "a fork after a change would make the change twice");
                let mut copy = self.state.clone();
                copy.constrain(self.image, no);
                self.forks.push(copy);
                (yes, true)
            }
            [Some(yes), None] => (yes, true),
            [None, no] => (no.expect("one side is feasible"), false),
        };
        self.state.constrain(self.image, extension);
        Ok(holds)
    }

    /// Goes on where the condition holds; where it may not, a path ends in the fault.
    #[inline]
    pub fn require(&mut self, condition: Term, fault: impl FnOnce(&Self) -> Fault) -> OrEnd<()> {
        match self.decide(condition)? {
            true => Ok(()),
            false => Err(fault(self).into()),
        }
    }

    /// Narrows the path to where the condition holds, unless that is nowhere. Never forks.
    pub fn try_assume(&mut self, condition: Term) -> OrEnd<bool> {
        let [holds, _] = self.solver.split(self.terms, &self.state.path, condition);
        match holds {
            Side::Feasible(extension) => {
                self.state.constrain(self.image, extension);
                Ok(true)
            }
            Side::Infeasible => Ok(false),
            Side::Unknown => Err(self.gap(Reason::Solver)),
        }
    }

    /// Where the condition cannot hold, what ran was not a path at all.
    pub fn assume(&mut self, condition: Term) -> OrEnd<()> {
        match self.try_assume(condition)? {
            true => Ok(()),
            false => Err(Box::new(Ending::Excluded)),
        }
    }

    /// As [`Machine::try_assume`], and reports the assumption if it may have ruled anything out.
    pub fn presume(&mut self, condition: Term, assumption: Assumption) -> OrEnd<bool> {
        let [_, fails] = self.solver.split(self.terms, &self.state.path, condition);
        let holds = self.try_assume(condition)?;
        if holds && !matches!(fails, Side::Infeasible) {
            self.assumptions.insert(assumption);
        }
        Ok(holds)
    }

    /// Whether the condition is known to hold on the whole path. Never forks.
    pub fn is_certain(&mut self, condition: Term) -> bool {
        matches!(self.solver.split(self.terms, &self.state.path, condition)[1], Side::Infeasible)
    }

    pub fn bounds(&mut self, term: Term) -> Bounds {
        self.solver.bounds(self.terms, &self.state.path, term)
    }

    /// Follows each value of the term on a path of its own, least first.
    pub fn concretize(&mut self, term: Term) -> OrEnd<u64> {
        if let Some(value) = term.value() {
            return Ok(value);
        }
        let terms = self.terms;
        let mut rest = self.state.path.clone();
        let mut values = Vec::new();
        while values.len() <= MOST_CASES {
            let value = self.solver.any_value(terms, &rest, term);
            values.push(value);
            match self.solver.assume(terms, &mut rest, terms.not(terms.equals(term, value))) {
                Some(true) => {}
                None => return Err(self.gap(Reason::Solver)),
                Some(false) => {
                    values.sort_unstable();
                    for value in values {
                        if self.decide(terms.equals(term, value))? {
                            return Ok(value);
                        }
                    }
                    return Err(self.gap(Reason::Solver));
                }
            }
        }
        Err(self.gap(Reason::TooManyValues))
    }

    /// The bits of a value that is about to decide something, as `role` says: "a branch", say.
    #[inline]
    pub fn defined(&mut self, value: Value, width: u8, role: &str) -> OrEnd<Term> {
        match value.is_defined() {
            true => Ok(value.term(self.terms, width)),
            false => self.defined_if(Term::TRUE, value, width, role),
        }
    }

    /// As [`Machine::defined`], for a value that matters only where `guard` holds.
    pub fn defined_if(&mut self, guard: Term, value: Value, width: u8, role: &str) -> OrEnd<Term> {
        let terms = self.terms;
        let (bits, undefined) = (value.term(terms, width), value.undefined(terms, width));
        if self.decide(terms.not(terms.and(guard, terms.nonzero(undefined))))? {
            return Ok(bits);
        }
        if self.settings().checks(FaultKind::Uninitialized) {
            return Err(self
                .fault(FaultKind::Uninitialized, format!("{role} depends on an uninitialized value"))
                .into());
        }
        // Named by the step, so that running the instruction again meets the same garbage.
        let garbage = self.named_scalar(&format!("garbage@{}.{}", self.state.steps, self.state.top().pc), 64);
        Ok(terms.xor(bits, terms.and(undefined, terms.zext(garbage, width))))
    }
}
