//! Weakens candidates until those that are left hold in every clause, given each other.

use super::clauses::{Clause, Hazard, Premises, Role, System};
use super::query::{Fact, Query, Substitution};
use crate::solver::{Model, Solver};
use crate::term::{Term, TermSet, Terms};

/// Facts of which the last is the strongest. Only that one is in play, until it fails.
#[derive(Clone)]
pub struct Candidate {
    pub weaker: Vec<Fact>,
    /// Whether it is worth trying for the rounds after the first alone.
    pub may_start_late: bool,
}

/// A clause in which a variable's definition failed. Inputs that get there often lead on to a fault.
pub struct Breach {
    pub clause: usize,
    pub conditions: Vec<Term>,
    pub goal: Term,
}

pub struct Prover<'a> {
    pub terms: &'a Terms,
    pub system: &'a System,
    pub solver: &'a mut Solver,
    pub breaches: Vec<Breach>,
}

pub type Invariants = Vec<Vec<Fact>>;

impl Candidate {
    pub fn new(strongest_first: impl IntoIterator<Item = Term>) -> Candidate {
        let mut weaker = Vec::from_iter(strongest_first.into_iter().map(|holds| Fact { holds, defines: None }));
        weaker.reverse();
        Candidate { weaker, may_start_late: true }
    }

    pub fn definition(terms: &Terms, variable: Term, value: Term) -> Candidate {
        let fact = Fact { holds: terms.eq(variable, value), defines: Some((variable, value)) };
        Candidate { weaker: vec![fact], may_start_late: true }
    }

    pub fn unless(&self, terms: &Terms, excuse: Term) -> Candidate {
        let weaker = self.weaker.iter().map(|fact| Fact { holds: terms.or(excuse, fact.holds), defines: None });
        Candidate { weaker: weaker.collect(), may_start_late: false }
    }
}

/// Candidates on their way to being invariants. The work can be left, and taken up again.
pub struct Inference {
    candidates: Vec<Vec<Candidate>>,
    in_play: Invariants,
    /// For each clause, whether it must be checked again.
    is_stale: Vec<bool>,
    /// For each predicate, the clauses that rest on it.
    users: Vec<Vec<usize>>,
}

fn strongest(candidates: &[Candidate]) -> Vec<Fact> {
    candidates.iter().filter_map(|candidate| candidate.weaker.last().copied()).collect()
}

impl Inference {
    pub fn new(terms: &Terms, system: &System, mut candidates: Vec<Vec<Candidate>>) -> Inference {
        for (predicate, own) in candidates.iter_mut().enumerate() {
            let mut seen = TermSet::default();
            for candidate in own.iter_mut() {
                candidate
                    .weaker
                    .retain(|fact| fact.holds != Term::TRUE && system.can_state(terms, predicate, fact.holds));
            }
            own.retain(|own| own.weaker.last().is_some_and(|fact| seen.insert(fact.holds) || own.weaker.len() > 1));
        }
        let mut users = vec![Vec::new(); candidates.len()];
        for (at, clause) in system.clauses.iter().enumerate() {
            system.used_by(terms, &clause.premises).into_iter().for_each(|predicate| users[predicate].push(at));
        }
        Inference {
            in_play: candidates.iter().map(|own| strongest(own)).collect(),
            candidates,
            is_stale: vec![true; system.clauses.len()],
            users,
        }
    }
}

impl Prover<'_> {
    pub fn is_spent(&self) -> bool {
        self.solver.limits().are_spent(self.terms)
    }

    /// `None` if the work ran out.
    pub fn infer(&mut self, inference: &mut Inference) -> Option<Invariants> {
        while let Some(at) = inference.is_stale.iter().position(|&is_stale| is_stale) {
            let predicate = self.system.clauses[at].predicate;
            while self.weaken(at, &inference.in_play, &mut inference.candidates[predicate])? {
                inference.in_play[predicate] = strongest(&inference.candidates[predicate]);
                let siblings =
                    (0..self.system.clauses.len()).filter(|&other| self.system.clauses[other].predicate == predicate);
                siblings
                    .chain(inference.users[predicate].iter().copied())
                    .for_each(|other| inference.is_stale[other] = true);
            }
            inference.is_stale[at] = false;
        }
        Some(inference.in_play.clone())
    }

    fn query(&self, invariants: &Invariants, clause: &Clause, facts: impl Iterator<Item = Fact>) -> Query {
        let mut passed = Substitution::of(self.terms, self.system, &clause.binding);
        let goals = Vec::from_iter(facts.map(|fact| passed.apply(fact.holds).unwrap_or(Term::FALSE)));
        Query::new(self.terms, self.system, invariants, &clause.premises, &goals)
    }

    /// Weakens what one counterexample refutes, and says whether there was one.
    fn weaken(&mut self, at: usize, invariants: &Invariants, own: &mut Vec<Candidate>) -> Option<bool> {
        let (terms, clause) = (self.terms, &self.system.clauses[at]);
        let query = self.query(invariants, clause, invariants[clause.predicate].iter().copied());
        let (failed, model) = self.failing(&query.conditions, &query.goals)?;
        let rest = Vec::from_iter(failed.iter().flat_map(|&at| own[at].weaker.iter().rev().copied()));
        // The same values refute many of the weaker forms too.
        let mut rest = model.as_ref().map(|_| self.query(invariants, clause, rest.into_iter()).goals.into_iter());
        for &failure in &failed {
            let candidate = &mut own[failure];
            let fact = *candidate.weaker.last().expect("it was in play");
            if fact.defines.is_some() && !clause.is_entry() && model.is_some() {
                self.breaches.push(Breach {
                    clause: at,
                    conditions: query.conditions.clone(),
                    goal: query.goals[failure],
                });
            }
            let late = match self.system.predicates[clause.predicate].role {
                Role::Loop { is_first, .. } if clause.is_entry() && candidate.may_start_late => {
                    Some(candidate.unless(terms, is_first))
                }
                _ => None,
            };
            candidate.may_start_late &= late.is_none();
            let forms = Vec::from_iter(rest.iter_mut().flatten().take(candidate.weaker.len()));
            let is_false = |form: &&Term| model.as_ref().is_some_and(|model| model.evaluate(terms, **form) == 0);
            let refuted = forms.iter().take_while(is_false).count().max(1);
            candidate.weaker.truncate(candidate.weaker.len() - refuted);
            own.extend(late);
        }
        own.retain(|candidate| !candidate.weaker.is_empty());
        Some(!failed.is_empty())
    }

    /// The positions of some goals that are not proved, with values that refute them if there are such.
    /// There are none only if all are proved.
    fn failing(&mut self, conditions: &[Term], goals: &[Term]) -> Option<(Vec<usize>, Option<Model>)> {
        let (terms, known) = (self.terms, TermSet::from_iter(conditions.iter().copied().chain([Term::TRUE])));
        let open = Vec::from_iter((0..goals.len()).filter(|&at| !known.contains(&goals[at])));
        let (mut pending, mut unknown) = (vec![&open[..]], Vec::new());
        while let Some(part) = pending.pop().filter(|part| !part.is_empty()) {
            let fails = terms.not(terms.all(part.iter().map(|&at| goals[at])));
            match self.solver.satisfy(terms, &[&[fails], conditions].concat()) {
                _ if self.solver.limits().are_spent(self.terms) => return None,
                Some(None) => {}
                Some(Some(model)) => {
                    let failed = open.iter().copied().filter(|&at| model.evaluate(terms, goals[at]) == 0);
                    let failed = Vec::from_iter(failed);
                    assert!(!failed.is_empty(), "a model of a conjunction's failure refutes one of its parts");
                    return Some((failed, Some(model)));
                }
                None if part.len() == 1 => unknown.push(part[0]),
                None => pending.extend(part.chunks(part.len().div_ceil(4))),
            }
        }
        Some((unknown, None))
    }

    pub fn rules_out(&mut self, invariants: &Invariants, hazard: &Hazard) -> bool {
        let query = Query::new(self.terms, self.system, invariants, &hazard.premises, &[]);
        matches!(self.solver.satisfy(self.terms, &query.conditions), Some(None))
    }

    /// Whether the invariants rule out these hazards, and hold in these clauses.
    fn is_proof(&mut self, invariants: &Invariants, hazards: &[&Hazard], clauses: &[&Clause]) -> bool {
        hazards.iter().all(|hazard| self.rules_out(invariants, hazard))
            && clauses.iter().all(|clause| {
                let Query { conditions, goals } =
                    self.query(invariants, clause, invariants[clause.predicate].iter().copied());
                let fails = self.terms.not(self.terms.all(goals));
                matches!(self.solver.satisfy(self.terms, &[&[fails], &conditions[..]].concat()), Some(None))
            })
    }

    /// Leaves out the facts that the proof can do without, as far as it gets before the solver is stopped.
    pub fn shorten(&mut self, invariants: &mut Invariants, hazards: &[&Hazard]) {
        let Prover { terms, system, .. } = *self;
        for predicate in (0..invariants.len()).rev() {
            if self.is_spent() {
                return;
            }
            let is_user = |premises: &Premises| system.used_by(terms, premises).contains(&predicate);
            let hazards = Vec::from_iter(hazards.iter().copied().filter(|hazard| is_user(&hazard.premises)));
            let clauses = Vec::from_iter(system.clauses.iter().filter(|clause| is_user(&clause.premises)));
            let mut size = invariants[predicate].len();
            while size > 0 {
                let mut end = invariants[predicate].len();
                while end > 0 && !self.solver.limits().are_spent(self.terms) {
                    let (mut fewer, start) = (invariants.clone(), end.saturating_sub(size));
                    fewer[predicate].drain(start..end);
                    if self.is_proof(&fewer, &hazards, &clauses) {
                        *invariants = fewer;
                    }
                    end = start;
                }
                size = size.min(invariants[predicate].len()) / 2;
            }
        }
    }
}
