//! Splits a path on a condition: from the cache, by filtering known solutions, or by a search.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cross_check::CrossCheck;
use super::enumeration::{self, Budget, Listed};
use super::group::{Extension, Group, PathCondition, Slice};
use super::knowledge::{CACHE_ENTRIES, CACHE_ROWS, Key, rows_in};
use super::layer::Statistics;
use super::limits::Limits;
use super::rows::Rows;
use super::search::{Answer, Depth, Search};
use super::watch::Watch;
use super::{Knowledge, Layer, Lessons, Side, ranges};
use crate::effort::{Work, cost};
use crate::term::{Bounds, Support, Tape, Term, TermMap, TermSet, Terms, mask};

fn key(term: Term, slice: &Slice) -> Key {
    (term, slice.iter().map(|group| group.id).collect())
}

pub struct Solver {
    bounds: FxHashMap<Key, Bounds>,
    /// The rows that the groups of its own splits hold.
    cached_rows: usize,
    supports: TermMap<Box<[u32]>>,
    listed: Listed,
    watch: Watch,
    /// For each group whose own model depends on history, one that does not.
    pub(super) witnesses: FxHashMap<u64, Box<[u64]>>,
    pub(super) search: Search,
    depth: Depth,
    pub(super) cross_check: Option<CrossCheck>,
}

impl Solver {
    pub fn new(limits: Limits) -> Solver {
        Solver::with_depth(limits, Depth::Full)
    }

    pub(super) fn with_depth(limits: Limits, depth: Depth) -> Solver {
        let (bounds, cached_rows, supports, listed, watch, witnesses) = Default::default();
        let cross_check = limits.cross_check.then(|| CrossCheck::new(limits.clone()));
        let search = Search::new(limits);
        Solver { bounds, cached_rows, supports, listed, watch, witnesses, search, depth, cross_check }
    }

    pub fn limits(&self) -> &Limits {
        &self.search.limits
    }

    pub fn limits_mut(&mut self) -> &mut Limits {
        &mut self.search.limits
    }

    /// Lets it answer from what earlier turns have learnt.
    pub fn consult(&mut self, knowledge: Knowledge) {
        self.search.knowledge = knowledge;
    }

    pub fn take_lessons(&mut self) -> Lessons {
        std::mem::take(&mut self.search.lessons)
    }

    pub fn statistics(&self) -> &Statistics {
        &self.search.statistics
    }

    /// Starts to note the variables of queries, and gives the count to pass to [`Solver::variables_since`].
    pub fn watch_variables(&mut self) -> u64 {
        self.watch.is_on = true;
        self.watch.queries
    }

    pub fn ignore_variables(&mut self) {
        self.watch.is_on = false;
    }

    /// Counts as a query that has these.
    pub fn note_variables(&mut self, variables: &[u32]) {
        self.watch.note(variables);
    }

    /// No answer since then has depended on a constraint that bears on none of these. `None` if they are very many.
    pub fn variables_since(&self, queries: u64) -> Option<SmallVec<[u32; 8]>> {
        self.watch.since(queries)
    }

    /// The side on which the condition holds, then the other. At least one is feasible.
    pub fn split(&mut self, terms: &Terms, path: &PathCondition, condition: Term) -> [Side; 2] {
        if let Some(value) = condition.value() {
            return implied(value == 1);
        }
        let slice = self.slice(terms, path, condition);
        let key = key(condition, &slice);
        terms.spend(cost::TERM + cost::CELL * path.len() as Work);
        let (layer, sides) = match self.search.lessons.splits.get(&key) {
            Some(sides) => (Layer::Cache, sides.clone()),
            None => self.split_and_keep(terms, key, &slice),
        };
        self.search.statistics.layers[Layer::Cache as usize].answered += u64::from(layer == Layer::Cache);
        if let Some(check) = &mut self.cross_check {
            for (side, taken) in sides.iter().zip([condition, terms.not(condition)]) {
                if !matches!(side, Side::Unknown) {
                    check.expect(terms, layer, constraints(&slice).chain([taken]), matches!(side, Side::Feasible(_)));
                }
            }
        }
        sides
    }

    fn slice<'a>(&mut self, terms: &Terms, path: &'a PathCondition, term: Term) -> Slice<'a> {
        if let Support::One(variable) = terms.node(term).support {
            self.watch.note(&[variable]);
            return path.slice(&[variable]);
        }
        if self.supports.len() >= CACHE_ENTRIES {
            self.supports.clear();
        }
        let support = || terms.variables(&[term]).into_iter().map(Term::index).collect();
        let variables = self.supports.entry(term).or_insert_with(support);
        self.watch.note(variables);
        let slice = path.slice(variables);
        terms.spend((variables.len() * slice.len()) as Work * cost::ITEM + (slice.len() * path.len()) as Work);
        slice
    }

    #[cold]
    fn split_and_keep(&mut self, terms: &Terms, key: Key, slice: &Slice) -> (Layer, [Side; 2]) {
        terms.spend(cost::STATE);
        let (layer, sides) = match self.search.knowledge.split(&key) {
            Some(sides) => (Layer::Cache, sides),
            None => self.split_afresh(terms, slice, key.0),
        };
        if !sides.iter().any(|side| matches!(side, Side::Unknown)) {
            let splits = &mut self.search.lessons.splits;
            if splits.len() >= CACHE_ENTRIES || self.cached_rows >= CACHE_ROWS {
                splits.clear();
                self.cached_rows = 0;
            }
            self.cached_rows += rows_in(&sides);
            splits.insert(key, sides.clone());
        }
        (layer, sides)
    }

    fn split_afresh(&mut self, terms: &Terms, slice: &Slice, condition: Term) -> (Layer, [Side; 2]) {
        let conditions = [condition, terms.not(condition)];
        if let Some(side) = self.search.ruled_out(conditions, slice) {
            return (Layer::Cores, implied(side == 1));
        }
        let meter = &self.search.limits.meter(terms);
        let extension =
            |side: usize, group| Side::Feasible(Extension(Some((conditions[side], triomphe::Arc::new(group)))));
        let (tape, z3_only) = (Tape::new(terms, &[condition]), self.search.limits.z3_only);
        let enumerate = |solver: &mut Solver, budget: Budget| {
            let split =
                || (!z3_only).then(|| enumeration::split(terms, slice, &tape, budget, &mut solver.listed, meter))?;
            let sides = solver.search.statistics.record(Layer::Enumeration, terms, split)?;
            Some(match sides {
                [Some(holds), Some(fails)] => [extension(0, holds), extension(1, fails)],
                [holds, _] => implied(holds.is_some()),
            })
        };
        let is_hard = tape.divides_twice() || tape.has_float_arithmetic() || tape.has_large_table(terms);
        if let Some(sides) = enumerate(self, if is_hard { Budget::HUGE } else { Budget::SMALL }) {
            return (Layer::Enumeration, sides);
        }
        let joined = Group::join(slice, &tape);
        let known = usize::from(!tape.holds(&tape.evaluate(terms, |variable| joined.value(variable))));
        let (open, mut answer) = (conditions[1 - known], None);
        // Whether a guess succeeds depends on the model, and which groups have rows must not depend on history.
        if joined.repeatable && tape.multiplies() && !z3_only {
            answer = self.search.solve(terms, &joined, open, Depth::NoCircuit, meter);
            if let Some(sides) = answer.is_none().then(|| enumerate(self, Budget::LARGE)).flatten() {
                return (Layer::Enumeration, sides);
            }
        }
        let (layer, other) = match answer.or_else(|| self.search.solve(terms, &joined, open, self.depth, meter)) {
            None => (Layer::Z3, Side::Unknown),
            Some(Answer { layer, model: None }) => return (layer, implied(known == 0)),
            Some(Answer { layer, model }) => {
                let repeatable = matches!(layer, Layer::Orderings | Layer::Guessing);
                (layer, extension(1 - known, joined.with(terms, open, model, repeatable)))
            }
        };
        let mut sides = [extension(known, joined.with(terms, conditions[known], None, true)), other];
        sides.rotate_left(known);
        (layer, sides)
    }

    /// Adds the condition if it can hold, and says whether it can; `None` if that is unknown.
    pub fn assume(&mut self, terms: &Terms, path: &mut PathCondition, condition: Term) -> Option<bool> {
        match self.split(terms, path, condition) {
            [Side::Feasible(extension), _] => path.extend(extension),
            [Side::Infeasible, _] => return Some(false),
            [Side::Unknown, _] => return None,
        }
        Some(true)
    }

    /// Bounds that hold on the path. They depend on its constraints alone, not on any model.
    pub fn bounds(&mut self, terms: &Terms, path: &PathCondition, term: Term) -> Bounds {
        if term.is_constant() {
            return terms.bounds(term);
        }
        let slice = self.slice(terms, path, term);
        if self.bounds.len() >= CACHE_ENTRIES {
            self.bounds.clear();
        }
        let derive = || ranges::of_term(terms, constraints(&slice), term);
        let bounds = *self.bounds.entry(key(term, &slice)).or_insert_with(derive);
        if let Some(check) = &mut self.cross_check {
            check.expect_bounds(terms, constraints(&slice), term, bounds);
        }
        bounds
    }

    /// At least as many as the assignments to these variables, or to parts of variables, that the path allows.
    pub fn most_solutions(&mut self, terms: &Terms, path: &PathCondition, variables: &[Term]) -> u64 {
        let slice = path.slice(&Vec::from_iter(variables.iter().map(|variable| variable.index())));
        let listed = Vec::from_iter(slice.iter().filter_map(|group| Some((group, group.rows.as_ref()?.len() as u64))));
        let is_open = |variable: &&Term| listed.iter().all(|(group, _)| group.position(variable.index()).is_none());
        let spans = variables.iter().filter(is_open).map(|&own| self.bounds(terms, path, own).most_values());
        spans.chain(listed.iter().map(|&(_, rows)| rows)).fold(1, u64::saturating_mul)
    }

    /// A path for each value that the variable can have, least first. `None` if those may be more than `most`.
    pub fn cases(
        &mut self,
        terms: &Terms,
        path: &PathCondition,
        variable: Term,
        most: u64,
    ) -> Option<Vec<(PathCondition, u64)>> {
        let slice = self.slice(terms, path, variable);
        let is_free = slice.is_empty() && terms.variable(variable).is_some() && mask(variable.width()) < most;
        let all = is_free.then(|| Rows::counting(&[variable], 0, 1 << variable.width()));
        let listed = || slice.first().filter(|_| terms.variable(variable).is_some())?.rows.as_ref();
        let Some(rows) = all.as_ref().or_else(listed) else {
            return self.cases_by_queries(terms, path, variable, most);
        };
        terms.spend(cost::ITEM * rows.len() as Work);
        let parts = Some(rows.by_value(variable)).filter(|parts| parts.len() as u64 <= most)?;
        if let [(only, _)] = parts[..] {
            return Some(vec![(path.clone(), only)]);
        }
        let joined = Group::join(&slice, &Tape::new(terms, &[variable]));
        let case = |(value, rows): (u64, Rows)| {
            let (mut path, constraint) = (path.clone(), terms.equals(variable, value));
            let group = joined.with(terms, constraint, Some(rows.first(&joined.variables)?), true);
            let group = Group { rows: Some(rows), repeatable: true, ..group };
            path.extend(Extension(Some((constraint, triomphe::Arc::new(group)))));
            Some((path, value))
        };
        parts.into_iter().map(case).collect()
    }

    fn cases_by_queries(
        &mut self,
        terms: &Terms,
        path: &PathCondition,
        variable: Term,
        most: u64,
    ) -> Option<Vec<(PathCondition, u64)>> {
        let known = self.bounds(terms, path, variable);
        let (span, low) = Some(known.shortest_range()).filter(|&(span, _)| span < most)?;
        let values = (0..=span).map(|step| variable.like(low.wrapping_add(step)).raw());
        let mut cases = Vec::new();
        for value in values.filter(|value| value & known.zeros == 0 && value & known.ones == known.ones) {
            let mut path = path.clone();
            if span == 0 || self.assume(terms, &mut path, terms.equals(variable, value))? {
                cases.push((path, value));
            }
        }
        Some(cases)
    }

    /// Some value that the term can have. Which one depends on history, so it must not pick a path.
    pub fn any_value(&mut self, terms: &Terms, path: &PathCondition, term: Term) -> u64 {
        let joined = Group::join(&self.slice(terms, path, term), &Tape::new(terms, &[term]));
        terms.evaluate(term, |variable| joined.value(variable))
    }

    /// Whether any constraint on the path mentions a variable of the term.
    pub fn constrains(&mut self, terms: &Terms, path: &PathCondition, term: Term) -> bool {
        !term.is_constant() && !self.slice(terms, path, term).is_empty()
    }

    /// The path's constraints that rule the condition out, oldest first; none is spare unless a query
    /// was given up. Each round adds constraints, newest first, until one proves to be needed.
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

fn constraints(slice: &Slice) -> impl Iterator<Item = Term> {
    slice.iter().flat_map(|group| group.constraints.iter().copied())
}

fn implied(holds: bool) -> [Side; 2] {
    let mut sides = [Side::Infeasible, Side::Infeasible];
    sides[usize::from(!holds)] = Side::Feasible(Extension(None));
    sides
}
