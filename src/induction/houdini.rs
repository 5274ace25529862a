//! Weakens candidates until those that are left hold in every clause, given each other.

use std::cmp::Reverse;

use super::clauses::{Clause, Hazard, Premises, Role, System, any_offset};
use super::query::{Fact, Query, Substitution};
use crate::effort::Work;
use crate::solver::{Model, Sifted, Solver};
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
    /// Whether many guesses are decided at once. That keeps no counterexample, which a search for a late fault needs.
    sifts: bool,
}

fn strongest(candidates: &[Candidate]) -> Vec<Fact> {
    candidates.iter().filter_map(|candidate| candidate.weaker.last().copied()).collect()
}

impl Inference {
    pub fn new(terms: &Terms, system: &System, mut candidates: Vec<Vec<Candidate>>, sifts: bool) -> Inference {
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
            sifts,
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
            let is_circular = inference.users[predicate].contains(&at);
            // Those that have just been weakened are the likeliest to fail again.
            let mut suspects = None;
            loop {
                let own = &mut inference.candidates[predicate];
                let is_whole = suspects.is_none();
                let asked = suspects
                    .take()
                    .unwrap_or_else(|| Vec::from_iter((0..own.len()).filter(|&at| !own[at].weaker.is_empty())));
                let (mut weakened, open) =
                    if inference.sifts { self.sift(at, &inference.in_play, own, &asked)? } else { (Vec::new(), asked) };
                let is_settled = is_whole && open.is_empty() && !is_circular;
                if weakened.is_empty() && is_whole && !open.is_empty() {
                    weakened = self.weaken(at, &inference.in_play, own, &open)?;
                }
                if !weakened.is_empty() {
                    inference.in_play[predicate] = strongest(own);
                    // The next form of a guess need not follow from the one before.
                    let siblings = (0..self.system.clauses.len())
                        .filter(|&other| self.system.clauses[other].predicate == predicate);
                    siblings
                        .chain(inference.users[predicate].iter().copied())
                        .for_each(|other| inference.is_stale[other] = true);
                }
                if is_settled || is_whole && weakened.is_empty() {
                    break;
                }
                weakened.retain(|&at| inference.sifts && is_circular && !own[at].weaker.is_empty());
                suspects = Some(weakened).filter(|weakened| !weakened.is_empty());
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

    /// Weakens the `asked` candidates as far as the quick solver shows that it must. Gives those that it has weakened, and
    /// those that it could not decide.
    fn sift(
        &mut self,
        at: usize,
        invariants: &Invariants,
        own: &mut [Candidate],
        asked: &[usize],
    ) -> Option<(Vec<usize>, Vec<usize>)> {
        let forms = asked.iter().flat_map(|&at| own[at].weaker.iter().rev().copied());
        let Query { conditions, goals } = self.query(invariants, &self.system.clauses[at], forms);
        let mut goals = goals.into_iter();
        let goals = Vec::from_iter(asked.iter().map(|&at| goals.by_ref().take(own[at].weaker.len()).collect()));
        let usual = std::mem::replace(&mut self.solver.limits_mut().query_work, Work::MAX);
        let all = self.solver.sift(self.terms, &conditions, &goals);
        self.solver.limits_mut().query_work = usual;
        (!self.is_spent()).then_some(())?;
        let (mut weakened, mut open) = (Vec::new(), Vec::new());
        for (&at, Sifted { refuted, is_open }) in asked.iter().zip(all) {
            let forms = &mut own[at].weaker;
            forms.truncate(forms.len() - refuted);
            weakened.extend((refuted > 0).then_some(at));
            open.extend((is_open && !forms.is_empty()).then_some(at));
        }
        Some((weakened, open))
    }

    /// Weakens those of the `asked` candidates that one counterexample refutes, and gives them.
    fn weaken(
        &mut self,
        at: usize,
        invariants: &Invariants,
        own: &mut Vec<Candidate>,
        asked: &[usize],
    ) -> Option<Vec<usize>> {
        let (terms, clause) = (self.terms, &self.system.clauses[at]);
        let query =
            self.query(invariants, clause, asked.iter().map(|&at| *own[at].weaker.last().expect("it is in play")));
        let (goals, model) = self.failing(&query.conditions, &query.goals)?;
        let failed = Vec::from_iter(goals.iter().map(|&goal| asked[goal]));
        let rest = Vec::from_iter(failed.iter().flat_map(|&at| own[at].weaker.iter().rev().copied()));
        // The same values refute many of the weaker forms too.
        let mut rest = model.as_ref().map(|_| self.query(invariants, clause, rest.into_iter()).goals.into_iter());
        for (&failure, &goal) in failed.iter().zip(&goals) {
            let candidate = &mut own[failure];
            let fact = *candidate.weaker.last().expect("it was in play");
            if fact.defines.is_some() && !clause.is_entry() && model.is_some() {
                self.breaches.push(Breach {
                    clause: at,
                    conditions: query.conditions.clone(),
                    goal: query.goals[goal],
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
        Some(failed)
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

    /// Leaves out each fact that the others of its predicate imply. That is quick, and changes no meaning.
    pub fn drop_implied(&mut self, invariants: &mut Invariants) {
        let Prover { terms, system, .. } = *self;
        let is_about_all = |fact: &Fact| system.support(terms, &[fact.holds]).contains(&any_offset(terms));
        for facts in invariants {
            // The longest go first, so that the plainest stay.
            let mut order = facts.clone();
            order.sort_by_cached_key(|fact| Reverse(terms.postorder(&[fact.holds], |_| false).len()));
            for fact in order.into_iter().filter(|fact| fact.defines.is_none() && !is_about_all(fact)) {
                let others = facts.iter().filter(|other| **other != fact).map(|other| other.holds);
                let query = Vec::from_iter([terms.not(fact.holds)].into_iter().chain(others));
                if self.is_spent() {
                    return;
                }
                if matches!(self.solver.satisfy(terms, &query), Some(None)) {
                    facts.retain(|other| *other != fact);
                }
            }
        }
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
