//! The machine, and the questions that it puts to the solver about its path.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Access, Console, Goal, Hits, Image, Parked, Parking, Place, Settings, Source, State, States};
use crate::effort::Work;
use crate::memory::{AddressSpace, Member, ObjectId, Offsets, Site, Value};
use crate::outcome::{Assumption, Bound, Ending, Fault, FaultKind, Footprints, Gap, OrEnd, Reason, Witness};
use crate::solver::{Extension, Limits, PathCondition, Side, Solver};
use crate::target::Target;
use crate::term::{Bounds, Term, Terms};

/// The most values of one term that are followed, each on its own path.
const MOST_CASES: usize = 256;

/// The questions that the kernel hands to the rooms.
pub struct Hooks {
    /// For an address that the program has made from a number, and that may be a device's: the object there, if any.
    pub resolve_fixed: fn(&mut Machine, Value) -> OrEnd<Option<Option<ObjectId>>>,
    /// Finds or makes the object for an address (the second term) that is an offset from an input (the first).
    pub resolve_input: fn(&mut Machine, Term, Term) -> OrEnd<Option<ObjectId>>,
    /// Finds the object for a symbolic address that has no origin.
    pub resolve_unknown: fn(&mut Machine, Term) -> OrEnd<Option<ObjectId>>,
    /// The input that points to an object with no size, if the object was made on demand.
    pub pointer_to: fn(&Machine, ObjectId) -> Option<Term>,
    /// Checks an access to an object with no size.
    pub access_unsized: fn(&mut Machine, Access) -> OrEnd<Option<Place>>,
    /// Comes before an access is held to its member, which it stays in where the term holds.
    pub may_leave_member: fn(&mut Machine, Access, Member, Term) -> OrEnd<()>,
    /// Gives the result of a load of so many bytes, which has found some bits undefined.
    pub load_undefined: fn(&mut Machine, Place, u8, Value) -> OrEnd<Value>,
    /// Gives a long for the undefined bits that the current instruction is allowed to use.
    pub garbage: fn(&mut Machine) -> OrEnd<Term>,
    /// Where the settings ask for it, these hear of each access that is in bounds, and of each object that is about to die.
    pub watch: fn(&mut Machine, Access) -> OrEnd<()>,
    pub watch_death: fn(&mut Machine, ObjectId),
    /// The registers of the frames that the state has put aside.
    pub other_registers: fn(&Machine) -> Vec<Value>,
}

pub struct Machine<'a> {
    pub image: &'a Image,
    pub hooks: &'static Hooks,
    pub terms: &'a Terms,
    pub solver: Solver,
    pub state: Box<State>,
    /// Copies queued by decisions, oldest first.
    pub forks: States,
    pub log: Log,
    /// The path as it was before [`Machine::narrow`] first cut it. Whoever reads it takes it.
    pub wider_path: Option<PathCondition>,
    /// The latest condition that the solver was asked about.
    pub latest_question: Term,
    pub hits: Hits,
    pub parking: Parking,
    /// Stands for the turn, if that can go back to a state which a path has kept.
    pub search: Option<Arc<()>>,
    /// If it is present, the run adds the values that it finds unequal.
    pub comparisons: Option<Vec<Comparison>>,
    pub source: Source<'a>,
    pub console: Option<&'a mut Console>,
    /// Whether the current instruction has changed the state, after which it must not fork.
    pub(super) mutated: bool,
    pub(super) table_reads: FxHashMap<(ObjectId, Offsets, u8), Value>,
}

/// Two values that a run compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Comparison {
    pub operands: [u64; 2],
    pub bytes: u8,
    /// Or else of the bytes of two strings or blocks.
    pub is_of_numbers: bool,
}

impl Comparison {
    pub fn of_numbers(operands: [u64; 2]) -> Comparison {
        let bytes = ((operands[0] | operands[1] | 1).ilog2() as u8 / 8 + 1).next_power_of_two();
        Comparison { operands, bytes, is_of_numbers: true }
    }
}

/// What a machine has met and spent, over all the states that it has run.
#[derive(Default)]
pub struct Log {
    /// What was left out without ending the path.
    pub gaps: BTreeSet<Gap>,
    pub assumptions: BTreeSet<Assumption>,
    pub footprints: Footprints,
    pub instructions: u64,
    /// Inputs that get to code which no path had reached.
    pub discoveries: Vec<Witness>,
    /// Whether an address was used that came from no object.
    pub has_followed_number: bool,
    /// Whether such an address has led to an object.
    pub has_found_by_number: bool,
}

impl Log {
    pub fn absorb(&mut self, other: Log) {
        self.gaps.extend(other.gaps);
        self.assumptions.extend(other.assumptions);
        other
            .footprints
            .into_iter()
            .for_each(|(parameter, footprint)| footprint.add_to(&mut self.footprints, parameter));
        self.instructions += other.instructions;
    }
}

impl<'a> Machine<'a> {
    pub fn new(image: &'a Image, hooks: &'static Hooks, terms: &'a Terms, limits: Limits, hits: Hits) -> Self {
        Machine {
            image,
            hooks,
            terms,
            solver: Solver::new(limits),
            state: Box::new(State::new(image)),
            forks: States::new(),
            log: Log::default(),
            wider_path: None,
            latest_question: Term::TRUE,
            hits,
            parking: Parking::default(),
            search: None,
            comparisons: None,
            source: Source::Symbolic,
            console: None,
            mutated: false,
            table_reads: FxHashMap::default(),
        }
    }

    /// The values of the inputs, in a concrete run.
    pub fn given(&self) -> Option<&'a Witness> {
        match self.source {
            Source::Symbolic => None,
            Source::Given(witness) | Source::Invented(witness) => Some(witness),
        }
    }

    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.solver.limits().are_spent(self.terms)
    }

    /// Says that nothing has changed which a copy would change again, as at the start of an instruction.
    #[inline]
    pub fn allow_forks(&mut self) {
        self.mutated = false;
    }

    /// Says that the state has changed, so that the current instruction cannot be run again.
    pub fn forbid_forks(&mut self) {
        self.mutated = true;
    }

    /// Whether a copy of the state could run the current instruction again.
    pub fn may_fork(&self) -> bool {
        !self.mutated
    }

    pub fn checks(&self, kind: FaultKind) -> bool {
        !self.settings().checks.allowed.contains(&kind)
    }

    pub fn note(&mut self, assumption: Assumption) {
        self.log.assumptions.insert(assumption);
    }

    /// A fault that is allowed only ends its path, and becomes an assumption.
    pub fn excuse(&mut self, ending: &mut Ending) {
        if let Ending::Fault(Fault { kind, .. }) = *ending
            && !self.checks(kind)
        {
            if self.settings().checks.doubts_misuse && kind.misuses_memory() {
                return *ending = *self.gap(Reason::Undefined(kind));
            }
            let is_search = matches!(self.settings().goal, Goal::Block(..) | Goal::Line(..) | Goal::Call(_));
            self.note(if is_search { Assumption::StopsAt(kind) } else { Assumption::Allowed(kind) });
            *ending = Ending::Halt;
        }
    }

    /// The work after which a query is put off, if the current instruction could be run again.
    #[inline]
    fn work_before_parking(&self) -> Option<Work> {
        self.parking.query_work.filter(|_| self.may_fork() && !self.state.frames.is_empty())
    }

    /// Spends less on a query that can be put off.
    #[inline]
    fn split(&mut self, condition: Term) -> [Side; 2] {
        let Some(query_work) = self.work_before_parking() else {
            return self.solver.split(self.terms, &self.state.path, condition);
        };
        let usual = std::mem::replace(&mut self.solver.limits_mut().query_work, query_work);
        let sides = self.solver.split(self.terms, &self.state.path, condition);
        self.solver.limits_mut().query_work = usual;
        sides
    }

    /// Parks a copy of the state for where the condition fails. False if that part of the path is still the caller's.
    pub fn park_unless(&mut self, condition: Term, bound: Bound) -> bool {
        if !self.may_fork() || !self.parking.accepts(bound) {
            return false;
        }
        match self.split(condition) {
            [_, Side::Feasible(extension)] => {
                let mut state = self.state.fork(self.terms);
                state.constrain(self.image, extension);
                self.parking.add(Parked { state, bound, condition: Term::TRUE });
                true
            }
            [_, fails] => matches!(fails, Side::Infeasible),
        }
    }

    #[inline(always)]
    pub fn target(&self) -> Target {
        self.terms.target()
    }

    #[inline(always)]
    pub fn space(&self) -> &'static AddressSpace {
        AddressSpace::of(self.target())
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

    /// The ways to take each side, of which there is at least one. An unknown side is parked, or else is a gap.
    #[inline]
    pub fn sides(&mut self, condition: Term) -> OrEnd<[Option<Extension>; 2]> {
        if self.state.path.len() >= self.settings().limits.max_decisions {
            return Err(self.gap(Reason::Decisions));
        }
        // One call of a model may ask thousands of questions.
        if self.is_stopped() {
            return Err(self.gap(Reason::Interrupted));
        }
        self.latest_question = condition;
        let sides = self.split(condition);
        if let Some(side) = sides.iter().position(|side| matches!(side, Side::Unknown)) {
            if self.work_before_parking().is_some() {
                let condition = if side == 0 { condition } else { self.terms.not(condition) };
                self.parking.add(Parked { state: self.state.fork(self.terms), bound: Bound::Query, condition });
            } else {
                self.log.gaps.insert(Gap { site: self.site(), reason: Reason::Solver });
            }
        }
        Ok(sides.map(|side| if let Side::Feasible(extension) = side { Some(extension) } else { None }))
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
                let mut copy = self.state.fork(self.terms);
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
        let [holds, _] = self.split(condition);
        match holds {
            Side::Feasible(extension) => {
                self.state.constrain(self.image, extension);
                Ok(true)
            }
            Side::Infeasible => Ok(false),
            Side::Unknown => Err(self.give_up_query()),
        }
    }

    /// Ends a path that cannot go on without an answer. If it can be parked, it will ask again with more work.
    fn give_up_query(&mut self) -> Box<Ending> {
        match self.work_before_parking().is_some() && self.park_unless(Term::FALSE, Bound::Query) {
            true => Box::new(Ending::Excluded),
            false => self.gap(Reason::Solver),
        }
    }

    /// As [`Machine::try_assume`], for a path that ends in a fault anyway and whose other inputs need no report.
    pub fn narrow(&mut self, condition: Term) -> OrEnd<bool> {
        self.wider_path.get_or_insert_with(|| self.state.path.clone());
        self.try_assume(condition)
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
        if self.is_stopped() {
            return Err(self.gap(Reason::Interrupted));
        }
        let [_, fails] = self.split(condition);
        let holds = self.try_assume(condition)?;
        // Invented inputs may lie outside what exploring would have assumed.
        if !holds && self.source.is_invented() {
            return Err(Box::new(Ending::Excluded));
        }
        if holds && !matches!(fails, Side::Infeasible) {
            self.note(assumption);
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
                None => return Err(self.give_up_query()),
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
}
