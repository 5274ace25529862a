//! Path conditions, as groups of constraints that share no variable with each other.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;
use triomphe::Arc;

use super::rows::Rows;
use crate::list::List;
use crate::term::{Tape, Term, Terms};

/// Satisfiable constraints with a model. A group is immutable, and shared by every path that has it.
pub struct Group {
    /// Unique in the process; it keys caches and decides nothing else.
    pub id: u64,
    /// Sorted by index.
    pub variables: std::sync::Arc<[Term]>,
    /// A bit for each variable's index modulo 64.
    pub filter: u64,
    pub values: std::sync::Arc<[u64]>,
    pub constraints: List<Term>,
    /// Every solution, while there are few.
    pub rows: Option<Rows>,
    /// How many rows the ranges of its variables give, and the work of filtering them, once that was asked.
    pub extent: OnceLock<(usize, usize)>,
    /// Whether the model follows from the constraints alone, and not from a solver's history.
    pub repeatable: bool,
}

/// The groups that share variables with a term, in the order of the term's variables.
pub type Slice<'a> = SmallVec<[&'a Arc<Group>; 4]>;

static NEXT_ID: AtomicU64 = AtomicU64::new(0);

fn filter_bit(variable: u32) -> u64 {
    1 << (variable % 64)
}

impl Group {
    /// The slice as one group, with the tape's unconstrained variables added as zeros.
    pub fn join(slice: &Slice, tape: &Tape) -> Group {
        let mut model: Vec<(Term, u64)> = Vec::new();
        for group in slice {
            model.extend(group.variables.iter().copied().zip(group.values.iter().copied()));
        }
        let known = model.len();
        let is_new = |variable: &Term| slice.iter().all(|group| group.position(variable.index()).is_none());
        model.extend(tape.variable_terms().filter(is_new).map(|variable| (variable, 0)));
        let (variables, values) = match slice[..] {
            [only] if model.len() == known => (only.variables.clone(), only.values.clone()),
            _ => {
                model.sort_unstable_by_key(|(variable, _)| variable.index());
                (model.iter().map(|pair| pair.0).collect(), model.iter().map(|pair| pair.1).collect())
            }
        };
        let longest = slice.iter().max_by_key(|group| group.constraints.len());
        let mut constraints = longest.map(|group| group.constraints.clone()).unwrap_or_default();
        for group in slice.iter().filter(|group| Some(group.id) != longest.map(|longest| longest.id)) {
            for &constraint in group.constraints.oldest_first() {
                constraints.push(constraint);
            }
        }
        let filter = variables.iter().fold(0, |filter, variable| filter | filter_bit(variable.index()));
        let repeatable = slice.iter().all(|group| group.repeatable);
        Group { id: 0, variables, filter, values, constraints, rows: None, extent: OnceLock::new(), repeatable }
    }

    /// This group and one more constraint, with a new model unless the old one satisfies it.
    pub fn with(&self, terms: &Terms, constraint: Term, values: Option<Vec<u64>>, repeatable: bool) -> Group {
        // A loop tests one count again and again, and each query would pay for all the tests before.
        let newest = self.constraints.iter().next();
        let joined = newest.and_then(|&newest| terms.conjoin_comparisons(newest, constraint));
        let mut constraints =
            if joined.is_some() { self.constraints.without_newest() } else { self.constraints.clone() };
        constraints.push(joined.unwrap_or(constraint));
        let (id, variables, filter) = (NEXT_ID.fetch_add(1, Ordering::Relaxed), self.variables.clone(), self.filter);
        let values = values.map_or_else(|| self.values.clone(), Into::into);
        let repeatable = self.repeatable && repeatable;
        Group { id, variables, filter, values, constraints, rows: None, extent: OnceLock::new(), repeatable }
    }

    #[inline]
    pub fn position(&self, variable: u32) -> Option<usize> {
        self.variables.binary_search_by_key(&variable, |variable| variable.index()).ok()
    }

    pub fn value(&self, variable: Term) -> u64 {
        self.position(variable.index()).map_or(0, |position| self.values[position])
    }
}

/// One side of a condition.
#[derive(Clone)]
pub enum Side {
    Feasible(Extension),
    Infeasible,
    Unknown,
}

/// What a path condition needs to take a feasible side; nothing if the side is implied.
#[derive(Clone)]
pub struct Extension(pub(super) Option<(Term, triomphe::Arc<Group>)>);

impl Extension {
    pub fn constraint(&self) -> Option<Term> {
        self.0.as_ref().map(|(constraint, _)| *constraint)
    }
}

/// The constraints of a path, in the order they were added. Always satisfiable.
#[derive(Clone, Default)]
pub struct PathCondition {
    entries: List<Entry>,
}

struct Entry {
    constraint: Term,
    /// The group that the constraint made, which supersedes older ones over its variables.
    group: Arc<Group>,
    filter: u64,
    /// The filters of this entry and all older ones.
    filter_so_far: u64,
}

impl PathCondition {
    #[inline]
    pub fn extend(&mut self, extension: Extension) {
        if let Some((constraint, group)) = extension.0 {
            let older = self.entries.iter().next().map_or(0, |entry| entry.filter_so_far);
            let filter = group.filter;
            self.entries.push(Entry { constraint, group, filter, filter_so_far: older | filter });
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Oldest first.
    pub fn constraints(&self) -> Vec<Term> {
        self.constraints_since(&PathCondition::default())
    }

    pub fn constraints_since(&self, past: &PathCondition) -> Vec<Term> {
        self.entries.since(&past.entries).iter().map(|entry| entry.constraint).collect()
    }

    pub fn common(&self, other: &PathCondition) -> PathCondition {
        PathCondition { entries: self.entries.common(&other.entries).clone() }
    }

    #[inline]
    pub(super) fn slice(&self, variables: &[u32]) -> Slice<'_> {
        let mut slice = Slice::new();
        for &variable in variables {
            let bit = filter_bit(variable);
            let holds = |group: &Group| group.position(variable).is_some();
            if !slice.iter().any(|group| holds(group)) {
                let mut candidates = self.entries.iter().take_while(|entry| entry.filter_so_far & bit != 0);
                let newest = candidates.find(|entry| entry.filter & bit != 0 && holds(&entry.group));
                slice.extend(newest.map(|entry| &entry.group));
            }
        }
        slice
    }

    /// What stands for all the constraints that bear on these variables.
    pub fn group_ids(&self, variables: &[u32]) -> SmallVec<[u64; 4]> {
        self.slice(variables).iter().map(|group| group.id).collect()
    }

    /// The current groups alone, each carrying the given model in place of its own.
    pub(super) fn with_model(&self, terms: &Terms, value_of: impl Fn(Term) -> u64) -> PathCondition {
        let mut path = PathCondition::default();
        for entry in self.entries.iter() {
            let group = &entry.group;
            if path.slice(&[group.variables[0].index()]).is_empty() {
                let values = group.variables.iter().map(|&variable| value_of(variable)).collect();
                let copy = group.with(terms, Term::TRUE, Some(values), true);
                path.extend(Extension(Some((entry.constraint, Arc::new(copy)))));
            }
        }
        path
    }

    /// Every group, newest first; one is current unless a newer one has its variables.
    pub(super) fn groups(&self) -> impl Iterator<Item = &Group> {
        self.entries.iter().map(|entry| &*entry.group)
    }
}
