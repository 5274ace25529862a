//! The model that is shown for a path, which is the same whichever thread explored it.

use super::group::{Group, PathCondition};
use super::search::Depth;
use super::split::Solver;
use super::{Layer, Sifted};
use crate::effort::{Work, cost};
use crate::term::{Term, TermMap, Terms};

/// Values for variables; one that no constraint mentions is zero.
#[derive(Debug, Clone, Default)]
pub struct Model(TermMap<u64>);

impl Model {
    /// The one that the path has at hand, which depends on the solver's history.
    pub fn carried_by(path: &PathCondition) -> Model {
        let mut model = TermMap::default();
        for group in path.groups() {
            if !model.contains_key(&group.variables[0]) {
                model.extend(group.variables.iter().copied().zip(group.values.iter().copied()));
            }
        }
        Model(model)
    }

    pub fn value(&self, variable: Term) -> u64 {
        self.0.get(&variable).copied().unwrap_or(0)
    }

    pub fn evaluate(&self, terms: &Terms, term: Term) -> u64 {
        terms.evaluate(term, |variable| self.value(variable))
    }

    /// In no fixed order.
    pub fn assignments(&self) -> impl Iterator<Item = (Term, u64)> {
        self.0.iter().map(|(&variable, &value)| (variable, value))
    }
}

impl Solver {
    pub fn model(&mut self, terms: &Terms, path: &PathCondition) -> Model {
        terms.spend(cost::TERM * path.len() as Work);
        let mut model = TermMap::with_capacity_and_hasher(path.len().min(32), rustc_hash::FxBuildHasher);
        for group in path.groups() {
            if !model.contains_key(&group.variables[0]) {
                if !group.repeatable && !self.witnesses.contains_key(&group.id) {
                    let values = self.solve_again(terms, group);
                    self.witnesses.insert(group.id, values);
                }
                let values: &[u64] = if group.repeatable { &group.values } else { &self.witnesses[&group.id] };
                model.extend(group.variables.iter().copied().zip(values.iter().copied()));
            }
        }
        Model(model)
    }

    /// A model of the conditions if they have one; `None` if that is unknown.
    pub fn satisfy(&mut self, terms: &Terms, conditions: &[Term]) -> Option<Option<Model>> {
        if conditions.contains(&Term::FALSE) {
            return Some(None);
        }
        let open = Vec::from_iter(conditions.iter().copied().filter(|&own| own != Term::TRUE));
        let found =
            if open.is_empty() { Some(TermMap::default()) } else { self.search.satisfy(terms, open.clone())? };
        if let Some(check) = &mut self.cross_check {
            check.expect(terms, Layer::Z3, open.into_iter(), found.is_some());
        }
        Some(found.map(Model))
    }

    /// For each list of ever weaker goals, how many can fail under the premises. It is quick, and may leave some open.
    pub fn sift(&mut self, terms: &Terms, premises: &[Term], goals: &[Vec<Term>]) -> Vec<Sifted> {
        let all = self.search.sift(terms, premises, goals);
        if let Some(check) = &mut self.cross_check {
            for (goals, sifted) in goals.iter().zip(&all).filter(|(_, sifted)| !sifted.is_open) {
                goals.get(sifted.refuted).into_iter().for_each(|&goal| {
                    check.expect(terms, Layer::Linear, premises.iter().copied().chain([terms.not(goal)]), false)
                });
            }
        }
        all
    }

    /// Whether [`Solver::satisfy`] has ever had no answer.
    pub fn has_given_up(&self) -> bool {
        self.search.has_given_up
    }

    fn solve_again(&mut self, terms: &Terms, group: &Group) -> Box<[u64]> {
        let answer = self.search.solve_afresh(terms, group);
        if let (Some(check), Some(answer)) = (&mut self.cross_check, &answer) {
            check.expect(terms, answer.layer, group.constraints.iter().copied(), answer.model.is_some());
        }
        // If the query is given up, the carried model is as valid, only not repeatable.
        answer.and_then(|answer| answer.model).map_or_else(|| group.values[..].into(), Into::into)
    }

    /// A model that also meets as many of the preferences as it quickly can, earliest first.
    pub fn preferred_model(&mut self, terms: &Terms, path: &PathCondition, preferences: &[Term]) -> Model {
        let mut model = self.model(terms, path);
        // Unused by other paths, so that what is quick does not depend on them.
        let mut solver = Solver::with_depth(self.search.limits.clone(), Depth::SmallCircuit);
        let mut narrowed = path.with_model(terms, |variable| model.value(variable));
        for &preference in preferences {
            solver.assume(terms, &mut narrowed, preference);
        }
        for group in narrowed.groups().collect::<Vec<_>>().into_iter().rev() {
            model.0.extend(group.variables.iter().copied().zip(group.values.iter().copied()));
        }
        model
    }
}
