//! What an unfolding leaves to be proved.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use triomphe::Arc;

use crate::inputs::Inputs;
use crate::machine::State;
use crate::memory::{Content, ObjectId, Reads, Site, Unknown};
use crate::outcome::FaultKind;
use crate::term::{NameId, Term, TermSet, Terms};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// `is_first` and `rounds` are variables that the program lacks.
    Loop {
        is_first: Term,
        rounds: Term,
    },
    Call,
    Return,
}

/// Where a predicate stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Code,
    /// Where the outermost call has just begun.
    Start,
    BetweenCalls,
}

/// A number that a loop may count up or down.
#[derive(Clone)]
pub struct Measure {
    /// It is the same for that number at each predicate.
    pub name: String,
    pub value: Term,
    /// Whether it counts objects, and so is zero at a predicate that lacks it.
    pub is_count: bool,
}

/// An unknown invariant.
pub struct Predicate {
    pub role: Role,
    pub site: Site,
    pub place: Place,
    pub variables: Vec<Term>,
    pub measures: Vec<Measure>,
    pub arrays: Vec<(ObjectId, Arc<Unknown>)>,
    /// It may speak of these names, and of the variables made up to this time.
    pub inputs: FxHashSet<NameId>,
    pub born: usize,
    /// How many constraints the path had.
    pub depth: usize,
}

/// Values for a predicate's variables and arrays.
#[derive(Clone, Default)]
pub struct Binding {
    pub scalars: Vec<(Term, Term)>,
    pub arrays: Vec<(String, Content)>,
}

/// A path's constraints, and the predicates that it has passed.
#[derive(Clone)]
pub struct Premises {
    pub context: Vec<usize>,
    pub constraints: Vec<Term>,
}

/// Under the premises, the predicate must hold of these values.
pub struct Clause {
    pub premises: Premises,
    pub predicate: usize,
    pub binding: Binding,
    pub state: Box<State>,
    /// Whether the path has read new input since its last predicate, and so may be taken for ever.
    pub reads_input: bool,
}

/// Premises that must be impossible.
pub struct Hazard {
    pub premises: Premises,
    pub fault: Option<(FaultKind, Site)>,
    pub state: Box<State>,
}

/// Where the flag is true, a recursive call has returned with these values.
pub struct Return {
    pub flag: Term,
    pub predicate: usize,
    pub binding: Binding,
}

#[derive(Default)]
pub struct System {
    pub predicates: Vec<Predicate>,
    pub clauses: Vec<Clause>,
    pub hazards: Vec<Hazard>,
    pub returns: Vec<Return>,
    pub reads: Reads,
    births: FxHashMap<NameId, usize>,
}

/// How far a system had got.
pub struct Mark([usize; 4]);

/// No input has this character in its name, as names come from C strings.
pub const SEPARATOR: char = '\0';

/// Stands for every offset in a fact about a whole array.
pub fn any_offset(terms: &Terms) -> Term {
    terms.scalar_variable(terms.intern_name(&format!("offset{SEPARATOR}")), 64)
}

impl Binding {
    pub fn value_of(&self, variable: Term) -> Option<Term> {
        self.scalars.iter().find(|(own, _)| *own == variable).map(|&(_, value)| value)
    }
}

impl Clause {
    /// Whether it comes from outside its loop or its recursion.
    pub fn is_entry(&self) -> bool {
        !self.premises.context.contains(&self.predicate)
    }
}

impl System {
    pub fn with_reads(reads: Reads) -> System {
        System { reads, ..System::default() }
    }

    pub fn now(&self) -> usize {
        self.births.len()
    }

    /// A name that nothing has had before.
    pub fn new_name(&mut self, terms: &Terms, shown: &str) -> NameId {
        let name = terms.intern_name(&format!("{shown}{SEPARATOR}{}", self.now()));
        self.births.insert(name, self.now());
        name
    }

    pub fn new_variable(&mut self, terms: &Terms, shown: &str, width: u8) -> Term {
        terms.scalar_variable(self.new_name(terms, shown), width)
    }

    /// The variables have just been made, and the state is the one that has them.
    pub fn add_predicate(&mut self, role: Role, state: &State, variables: Vec<Term>) -> usize {
        let inputs = state.get::<Inputs>().list.iter().map(|input| input.name).collect();
        let (site, born, depth) = (state.top().site(), self.now(), state.path.len());
        let measures = variables
            .iter()
            .enumerate()
            .map(|(at, &value)| Measure { name: at.to_string(), value, is_count: false })
            .collect();
        self.predicates.push(Predicate {
            role,
            site,
            place: Place::Code,
            measures,
            variables,
            arrays: Vec::new(),
            inputs,
            born,
            depth,
        });
        self.predicates.len() - 1
    }

    /// Whether the predicate may speak of the term. What a round makes is new in each round, so an
    /// invariant that named it would tie together values that have nothing in common.
    pub fn can_state(&self, terms: &Terms, predicate: usize, term: Term) -> bool {
        let own = &self.predicates[predicate];
        let is_older = |name: NameId| self.births.get(&name).map_or(own.inputs.contains(&name), |&at| at < own.born);
        self.support(terms, &[term]).into_iter().all(|variable| match self.reads.get(variable) {
            Some(read) => is_older(terms.intern_name(&read.array)),
            None => variable == any_offset(terms) || terms.variable(variable).is_some_and(|(name, _)| is_older(name)),
        })
    }

    /// The variables of the terms, and those of the offsets at which they read arrays.
    pub fn support(&self, terms: &Terms, roots: &[Term]) -> Vec<Term> {
        let (mut variables, mut done) = (terms.variables(roots), 0);
        let mut seen = TermSet::from_iter(variables.iter().copied());
        // Offsets share their parts, so the offset of each read is looked at once.
        while done < variables.len() {
            let offsets = Vec::from_iter(variables[done..].iter().filter_map(|&own| Some(self.reads.get(own)?.offset)));
            done = variables.len();
            if !offsets.is_empty() {
                variables.extend(terms.variables(&offsets).into_iter().filter(|&own| seen.insert(own)));
            }
        }
        variables
    }

    /// The predicates whose facts a query on the premises may have.
    pub fn used_by(&self, terms: &Terms, premises: &Premises) -> BTreeSet<usize> {
        let variables = if self.returns.is_empty() {
            TermSet::default()
        } else {
            TermSet::from_iter(terms.variables(&premises.constraints))
        };
        let returns = self.returns.iter().filter(|call| variables.contains(&call.flag)).map(|call| call.predicate);
        premises.context.iter().copied().chain(returns).collect()
    }

    pub fn mark(&self) -> Mark {
        Mark([self.predicates.len(), self.clauses.len(), self.hazards.len(), self.returns.len()])
    }

    pub fn go_back(&mut self, Mark([predicates, clauses, hazards, returns]): Mark) {
        self.predicates.truncate(predicates);
        self.clauses.truncate(clauses);
        self.hazards.truncate(hazards);
        self.returns.truncate(returns);
    }
}
