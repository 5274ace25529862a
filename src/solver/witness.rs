//! The model that is shown for a path, which is the same whichever thread explored it.

use super::search::{Answer, Effort};
use super::{PathCondition, Solver};
use crate::term::{Term, TermMap, Terms};

/// Values for variables; one that no constraint mentions is zero.
#[derive(Debug, Clone, Default)]
pub struct Model(TermMap<u64>);

impl Model {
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
        let mut model = TermMap::with_capacity_and_hasher(path.len().min(32), rustc_hash::FxBuildHasher);
        for group in path.groups() {
            if model.contains_key(&group.variables[0]) {
                continue;
            }
            let values: &[u64] = match group.repeatable {
                true => &group.values,
                false => group.witness.get_or_init(|| match self.search.solve_afresh(terms, group) {
                    Answer::Satisfiable { values, .. } => values.into(),
                    // Out of time: the carried model is as valid, only not repeatable.
                    Answer::Unsatisfiable | Answer::Unknown => group.values[..].into(),
                }),
            };
            model.extend(group.variables.iter().copied().zip(values.iter().copied()));
        }
        Model(model)
    }

    /// A model that also meets as many of the wishes as it quickly can, earliest first.
    pub fn preferred_model(&mut self, terms: &Terms, path: &PathCondition, wishes: &[Term]) -> Model {
        let mut model = self.model(terms, path);
        // Unused by other paths, so that what is quick does not depend on them.
        let mut solver = Solver::new(self.search.limits.clone());
        solver.effort = Effort::Hurried;
        let mut narrowed = path.with_model(terms, |variable| model.value(variable));
        for &wish in wishes {
            solver.assume(terms, &mut narrowed, wish);
        }
        for group in narrowed.groups().collect::<Vec<_>>().into_iter().rev() {
            model.0.extend(group.variables.iter().copied().zip(group.values.iter().copied()));
        }
        model
    }
}
