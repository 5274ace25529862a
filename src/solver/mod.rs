//! Decides which sides of a condition are feasible on a path.
//!
//! A path condition is kept as independent groups of constraints, each with a model. Splitting a
//! group on a condition is cached, so most branches cost one lookup. What is left goes through the
//! layers of [`search`], of which Z3 is the last. No model is believed until it has been evaluated.

mod algebra;
mod bdd;
mod circuit;
mod exhaust;
mod facts;
mod fold;
mod group;
mod guess;
mod order;
mod rows;
mod sat;
mod search;
#[cfg(test)]
mod tests;
mod witness;
mod z3;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::z3::version as z3_version;
pub use group::PathCondition;
pub use search::{Layer, Statistics};
pub use witness::Model;

use crate::term::{Bounds, Support, Tape, Term, TermMap, TermSet, Terms};
use facts::Facts;
use group::{Group, Slice};
use rows::{Allowance, Rows};
use search::{Answer, Effort, Search};

/// Caches are emptied at this many entries, so that memory does not follow the paths finished.
const CACHE_ENTRIES: usize = 1 << 16;
const CACHE_ROWS: usize = 1 << 20;

#[derive(Debug, Clone, Default)]
pub struct Limits {
    pub query_time: Duration,
    pub deadline: Option<Instant>,
    pub stop: Arc<AtomicBool>,
    /// Bypasses every layer but Z3, to test them.
    pub z3_only: bool,
}

impl Limits {
    fn stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    fn query_deadline(&self) -> Instant {
        let own = Instant::now() + self.query_time;
        self.deadline.map_or(own, |deadline| deadline.min(own))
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
pub struct Extension(Option<(Term, triomphe::Arc<Group>)>);

impl Extension {
    pub fn constraint(&self) -> Option<Term> {
        self.0.as_ref().map(|(constraint, _)| *constraint)
    }
}

type SplitKey = (Term, SmallVec<[u64; 2]>);

pub struct Solver {
    splits: FxHashMap<SplitKey, [Side; 2]>,
    /// The rows that the groups in `splits` hold.
    cached_rows: usize,
    supports: TermMap<Box<[u32]>>,
    search: Search,
    effort: Effort,
}

impl Solver {
    pub fn new(limits: Limits) -> Solver {
        let (splits, cached_rows, supports) = Default::default();
        Solver { splits, cached_rows, supports, search: Search::new(limits), effort: Effort::Full }
    }

    /// Whether the run has been told to end.
    pub fn is_stopped(&self) -> bool {
        self.search.limits.stopped()
    }

    pub fn statistics(&self) -> &Statistics {
        &self.search.statistics
    }

    /// The side on which the condition holds, then the other. At least one is feasible.
    pub fn split(&mut self, terms: &Terms, path: &PathCondition, condition: Term) -> [Side; 2] {
        if let Some(value) = condition.value() {
            return implied(value == 1);
        }
        let slice = self.slice(terms, path, condition);
        let key = (condition, slice.iter().map(|group| group.id).collect());
        if let Some(sides) = self.splits.get(&key) {
            self.search.statistics.count(Layer::Cache);
            return sides.clone();
        }
        let sides = self.split_afresh(terms, &slice, condition);
        if !sides.iter().any(|side| matches!(side, Side::Unknown)) {
            if self.splits.len() >= CACHE_ENTRIES || self.cached_rows >= CACHE_ROWS {
                self.splits.clear();
                self.cached_rows = 0;
            }
            self.splits.insert(key, sides.clone());
        }
        sides
    }

    fn slice<'a>(&mut self, terms: &Terms, path: &'a PathCondition, term: Term) -> Slice<'a> {
        if let Support::One(variable) = terms.node(term).support {
            return path.slice(&[variable]);
        }
        if self.supports.len() >= CACHE_ENTRIES {
            self.supports.clear();
        }
        let support = || terms.variables(&[term]).into_iter().map(Term::index).collect();
        path.slice(self.supports.entry(term).or_insert_with(support))
    }

    #[cold]
    fn split_afresh(&mut self, terms: &Terms, slice: &Slice, condition: Term) -> [Side; 2] {
        let conditions = [condition, terms.not(condition)];
        let extension =
            |side: usize, group| Side::Feasible(Extension(Some((conditions[side], triomphe::Arc::new(group)))));
        let tape = Tape::new(terms, &[condition]);
        let enumerate = |solver: &mut Solver, allowed: Allowance| {
            let started = Instant::now();
            let sides = (!solver.search.limits.z3_only).then(|| rows::split(terms, slice, &tape, allowed))??;
            solver.search.statistics.record(Layer::Enumeration, true, started);
            solver.cached_rows += sides.iter().flatten().flat_map(|group| &group.rows).map(Rows::len).sum::<usize>();
            Some(match sides {
                [Some(holds), Some(fails)] => [extension(0, holds), extension(1, fails)],
                [holds, _] => implied(holds.is_some()),
            })
        };
        if let Some(sides) = enumerate(self, Allowance::SMALL) {
            return sides;
        }
        let joined = Group::join(terms, slice, condition);
        let known = usize::from(!tape.holds(&tape.evaluate(terms, |variable| joined.value(variable))));
        let mut answer = Answer::Unknown;
        // Whether a guess succeeds depends on the model, and which groups have rows must not depend on history.
        if joined.repeatable && tape.multiplies() && !self.search.limits.z3_only {
            answer = self.search.solve(terms, &joined, conditions[1 - known], Effort::Slight);
            if let Some(sides) = matches!(answer, Answer::Unknown).then(|| enumerate(self, Allowance::LARGE)).flatten()
            {
                return sides;
            }
        }
        if let Answer::Unknown = answer {
            answer = self.search.solve(terms, &joined, conditions[1 - known], self.effort);
        }
        let other = match answer {
            Answer::Unsatisfiable => return implied(known == 0),
            Answer::Unknown => Side::Unknown,
            Answer::Satisfiable { values, repeatable } => {
                extension(1 - known, joined.with(terms, conditions[1 - known], Some(values), repeatable))
            }
        };
        let mut sides = [extension(known, joined.with(terms, conditions[known], None, true)), other];
        sides.rotate_left(known);
        sides
    }

    /// Adds the condition if it can hold, and says whether it can; `None` if that is unknown.
    pub fn assume(&mut self, terms: &Terms, path: &mut PathCondition, condition: Term) -> Option<bool> {
        let [holds, _] = self.split(terms, path, condition);
        match holds {
            Side::Feasible(extension) => {
                path.extend(extension);
                Some(true)
            }
            Side::Infeasible => Some(false),
            Side::Unknown => None,
        }
    }

    /// Bounds that hold on the path. They depend on its constraints alone, not on any model.
    pub fn bounds(&mut self, terms: &Terms, path: &PathCondition, term: Term) -> Bounds {
        if term.is_constant() {
            return terms.bounds(term);
        }
        let slice = self.slice(terms, path, term);
        let constraints = slice.iter().flat_map(|group| group.constraints.iter().copied());
        Facts::learn(terms, constraints).bounds(terms, term)
    }

    /// Some value that the term can have. Which one depends on history, so it must not pick a path.
    pub fn any_value(&mut self, terms: &Terms, path: &PathCondition, term: Term) -> u64 {
        let joined = Group::join(terms, &self.slice(terms, path, term), term);
        terms.evaluate(term, |variable| joined.value(variable))
    }

    /// Whether any constraint on the path mentions a variable of the term.
    pub fn constrains(&mut self, terms: &Terms, path: &PathCondition, term: Term) -> bool {
        !term.is_constant() && !self.slice(terms, path, term).is_empty()
    }

    /// The path's constraints that rule the condition out, oldest first; none is spare unless a query
    /// timed out. Each round adds constraints, newest first, until one proves to be needed.
    pub fn core(&mut self, terms: &Terms, path: &PathCondition, condition: Term) -> Vec<Term> {
        let slice = self.slice(terms, path, condition);
        let related: TermSet = slice.iter().flat_map(|group| group.variables.iter().copied()).collect();
        let mut candidates = path.constraints();
        candidates
            .retain(|&constraint| terms.variables(&[constraint]).iter().any(|variable| related.contains(variable)));
        let (mut core, mut needed, mut next) = (Vec::new(), PathCondition::default(), condition);
        while self.assume(terms, &mut needed, next) != Some(false) {
            let mut trial = needed.clone();
            let contradicts = |&other: &Term| self.assume(terms, &mut trial, other) == Some(false);
            let Some(at) = candidates.iter().rposition(contradicts) else {
                return [core, candidates].concat();
            };
            next = candidates[at];
            core.push(next);
            candidates.drain(..=at);
        }
        core
    }
}

fn implied(holds: bool) -> [Side; 2] {
    let mut sides = [Side::Infeasible, Side::Infeasible];
    sides[usize::from(!holds)] = Side::Feasible(Extension(None));
    sides
}
