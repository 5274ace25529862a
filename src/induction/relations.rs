//! Guesses that give one variable's value in terms of others.

use super::candidates::{Guesser, Level};
use super::clauses::{Clause, Role};
use super::houdini::Candidate;
use crate::term::{Op, Term, Terms, signed};

const MOST_PARTNERS: usize = 12;
/// The ways through a round's branches that are tried.
const SAMPLES: usize = 24;
const LARGEST_FACTOR: i128 = 1 << 20;

/// Small values wrap nowhere, so they show how a term moves whatever it is extended to.
pub fn sample(terms: &Terms, term: Term, random: &fastrand::Rng) -> u64 {
    let seed = random.get_seed();
    terms.evaluate(term, |variable| {
        variable.like(fastrand::Rng::with_seed(seed ^ terms.rank(variable)).u64(8..100)).raw()
    })
}

/// Whole combinations of the columns that are zero in every row. Each ends in a column of its own.
fn null_space(rows: &[Vec<i128>], columns: usize) -> Vec<Vec<i128>> {
    fn gcd(a: i128, b: i128) -> i128 {
        if b == 0 { a.abs() } else { gcd(b, a % b) }
    }
    let mut basis =
        Vec::from_iter((0..columns).map(|own| Vec::from_iter((0..columns).map(|at| i128::from(at == own)))));
    for row in rows {
        let value = |vector: &[i128]| vector.iter().zip(row).map(|(a, b)| a * b).sum::<i128>();
        let Some(at) = basis.iter().position(|vector| value(vector) != 0) else { continue };
        let pivot = basis.remove(at);
        for vector in &mut basis {
            let (own, other) = (value(vector), value(&pivot));
            vector.iter_mut().zip(&pivot).for_each(|(entry, by)| *entry = *entry * other - by * own);
            let divisor = vector.iter().fold(0, |divisor, &entry| gcd(divisor, entry)).max(1);
            vector.iter_mut().for_each(|entry| *entry /= divisor);
        }
        basis.retain(|vector| vector.iter().all(|entry| entry.abs() <= LARGEST_FACTOR));
    }
    basis
}

fn next(back: &Clause, variable: Term) -> Term {
    back.binding.value_of(variable).unwrap_or(variable)
}

impl Guesser<'_> {
    /// What the value adds to the variable, if that seems to depend on nothing that changes.
    fn step_of(&self, variable: Term, value: Term) -> Option<Term> {
        let step = self.substitute(value, self.variables.iter().map(|&own| (own, own.like(0))));
        let error = self.terms.sub(value, self.terms.add(variable, step));
        (0..3).all(|seed| sample(self.terms, error, &fastrand::Rng::with_seed(seed)) == 0).then_some(step)
    }

    pub fn find_steps(&mut self) {
        for &variable in self.variables {
            let mut steps = self.backs.iter().map(|back| self.step_of(variable, next(back, variable)));
            let step = steps.next().flatten().filter(|&step| self.is_fixed(step) && steps.all(|own| own == Some(step)));
            self.steps.extend(step.map(|step| (variable, step)));
        }
    }

    fn define(&mut self, variable: Term, value: Term) {
        self.found.push(Candidate::definition(self.terms, variable, value));
    }

    /// A definition names only variables that come before its own, so that all can be substituted.
    pub fn relations(&mut self, level: Level) {
        let (terms, role) = (self.terms, self.system.predicates[self.predicate].role);
        if role == Role::Return {
            return self.results();
        }
        let step = |variable: Term| self.steps.iter().find(|own| own.0 == variable).map(|own| own.1);
        let is_unit = |step: Option<Term>| step.is_some_and(|step| step.is(1) || step == step.like(u64::MAX));
        let starts = self.variables.iter().filter_map(|&own| Some((own, self.initial(own)?, step(own))));
        let mut starts = Vec::from_iter(starts);
        starts.sort_by_key(|&(own, _, step)| (!is_unit(step), std::cmp::Reverse(own.width())));
        let sums = self.sums(&starts, level);
        for (at, &(variable, start, step)) in starts.iter().enumerate() {
            self.define(variable, start);
            let earlier = starts[..at].iter().take(MOST_PARTNERS);
            let counts =
                Vec::from_iter(earlier.clone().filter(|own| is_unit(own.2)).take(2).flat_map(|&(own, from, step)| {
                    let count =
                        if step.is_some_and(|step| step.is(1)) { terms.sub(own, from) } else { terms.sub(from, own) };
                    [terms.zext(count, 64), terms.sext(count, 64)]
                }));
            if let (Role::Loop { rounds, .. }, true) = (role, level >= Level::Rounds) {
                self.closed_forms(variable, start, step, rounds);
            } else if step.is_some_and(Term::is_constant) {
                // Products of unknowns are dear, and wait for the next level.
                counts.iter().for_each(|&count| self.closed_forms(variable, start, step, count));
            }
            // One that moves in some rounds only stays behind the counter.
            for &count in counts.first().iter().filter(|_| step.is_none()) {
                for moved in [terms.sub(variable, start), terms.sub(start, variable)] {
                    self.found.push(Candidate::new([terms.ule(moved, terms.zext(*count, variable.width()))]));
                }
            }
            for &(other, from, _) in earlier.filter(|own| own.0.width() == variable.width()) {
                self.define(variable, terms.add(other, terms.sub(start, from)));
                self.define(variable, terms.sub(terms.add(start, from), other));
            }
            self.found.extend(sums.iter().filter(|own| own.0 == variable).map(|own| own.1.clone()));
        }
    }

    /// The value after `count` rounds, where each adds a fixed amount or one that grows evenly.
    fn closed_forms(&mut self, variable: Term, start: Term, step: Option<Term>, count: Term) {
        let (terms, width) = (self.terms, variable.width());
        let times = |step: Term, count: Term| terms.mul(step, terms.zext(count, step.width()));
        if let Some(step) = step {
            self.define(variable, terms.add(start, times(step, count)));
            for extend in
                [Terms::sext, Terms::zext].into_iter().filter(|_| width < 64 && terms.variable(count).is_some())
            {
                let exact = terms.add(extend(terms, start, 64), times(terms.sext(step, 64), count));
                self.found.push(Candidate::new([terms.eq(extend(terms, variable, 64), exact)]));
            }
            // A narrow counter may be kept in a wider variable.
            if let Some((op @ (Op::ZeroExtend | Op::SignExtend), [narrow, ..])) =
                terms.view(next(self.backs[0], variable))
            {
                let value = terms.extract(terms.add(start, times(step, count)), 0, narrow.width());
                self.define(variable, terms.unary(op, value, width));
            }
            return;
        }
        let Some(added) = self.backs.first().map(|back| terms.sub(next(back, variable), variable)) else { return };
        let in_round = |round: u64| {
            let moved = self.steps.iter().filter_map(|&(own, step)| {
                Some((own, terms.add(self.initial(own)?, terms.mul(step, step.like(round)))))
            });
            self.substitute(added, moved)
        };
        let [first, second, third] = [0, 1, 2].map(in_round);
        let (growth, random) = (terms.sub(second, first), fastrand::Rng::with_seed(0));
        if self.is_fixed(first)
            && growth.is_constant()
            && sample(terms, terms.sub(third, second), &random) == growth.raw()
        {
            let pairs = terms.binary(Op::LShr, terms.mul(count, terms.plus(count, u64::MAX)), Term::long(1));
            self.define(variable, terms.add(terms.add(start, times(first, count)), times(growth, pairs)));
        }
    }

    /// Sums that every way through a round keeps, though no variable in them moves evenly.
    fn sums(&self, starts: &[(Term, Term, Option<Term>)], level: Level) -> Vec<(Term, Candidate)> {
        let (terms, mut random) = (self.terms, fastrand::Rng::with_seed(0));
        let mut columns = Vec::from_iter(starts.iter().map(|own| (own.0, own.1)));
        if let (Role::Loop { rounds, .. }, true) = (self.system.predicates[self.predicate].role, level >= Level::Rounds)
        {
            columns.insert(0, (rounds, Term::long(0)));
        }
        let is_comparison = |own: &Term| matches!(terms.node(*own).op, Op::Eq | Op::ULt | Op::SLt | Op::FEq | Op::FLt);
        let mut rows = Vec::new();
        for back in self.backs.iter().take(SAMPLES) {
            let values = Vec::from_iter(columns.iter().map(|own| next(back, own.0)));
            let branches = Vec::from_iter(terms.postorder(&values, |_| false).into_iter().filter(is_comparison));
            for _ in 0..if branches.is_empty() { 1 } else { SAMPLES } {
                let sides = Vec::from_iter(branches.iter().map(|&own| (own, Term::boolean(random.bool()))));
                let values = Vec::from_iter(values.iter().map(|&own| self.substitute(own, sides.iter().copied())));
                for _ in 0..3 {
                    let point = random.fork();
                    let moved = |(&value, own): (&Term, &(Term, Term))| {
                        signed(sample(terms, terms.sub(value, own.0), &point), value.width())
                    };
                    rows.push(Vec::from_iter(values.iter().zip(&columns).map(moved).map(i128::from)));
                }
            }
        }
        let relation = |factors: Vec<i128>| {
            let used = Vec::from_iter(columns.iter().zip(factors).filter(|own| own.1 != 0));
            let (&(&(variable, start), own), others) = used.split_last().filter(|(_, others)| !others.is_empty())?;
            let part = |&(&(other, from), factor): &(&(Term, Term), i128)| {
                terms.mul(
                    terms.sext(terms.sub(other, from), variable.width()),
                    variable.like((-factor * own.signum()) as u64),
                )
            };
            let sum = others.iter().map(part).reduce(|a, b| terms.add(a, b))?;
            Some((
                variable,
                match own.abs() {
                    1 => Candidate::definition(terms, variable, terms.add(start, sum)),
                    factor => Candidate::new([
                        terms.eq(terms.mul(terms.sub(variable, start), variable.like(factor as u64)), sum)
                    ]),
                },
            ))
        };
        null_space(&rows, columns.len()).into_iter().filter_map(relation).collect()
    }

    /// What a recursive function may return: what one of its ways does, or a sum or product of its arguments.
    fn results(&mut self) {
        let terms = self.terms;
        let clauses = self.system.clauses.iter().filter(|clause| clause.predicate == self.predicate);
        let returned = Vec::from_iter(clauses.flat_map(|clause| clause.binding.scalars.first().copied()));
        let Some(&(result, _)) = returned.first() else { return };
        let parameters = Vec::from_iter(
            self.variables.iter().copied().filter(|&own| own != result && own.width() == result.width()),
        );
        let mut values = Vec::from_iter(returned.iter().map(|own| own.1).chain(parameters.iter().copied()));
        for (&a, &b) in parameters.iter().take(4).flat_map(|a| parameters.iter().take(4).map(move |b| (a, b))) {
            values.extend([terms.add(a, b), terms.sub(a, b)]);
        }
        self.found.extend(values.into_iter().map(|value| Candidate::new([terms.eq(result, value)])));
    }
}
