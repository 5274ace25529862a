//! Guesses at invariants, from the comparisons that the code makes and from how its variables move.

use super::clauses::{Binding, Clause, Premises, Role, System};
use super::houdini::Candidate;
use super::query::Substitution;
use crate::term::{Op, Term, TermSet, Terms, mask, signed};

const MOST_COMPARISONS: usize = 48;
const MOST_ANCHORS: usize = 8;
const MOST_CONSTANTS: usize = 24;
const MOST_PAIRED: usize = 8;
const MOST_PHASES: usize = 5;

/// Each level has the guesses of those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Variables,
    /// Facts about ranges of arrays.
    Arrays,
    /// Values as functions of the count of rounds, which lead to the inputs of a late fault.
    Rounds,
    /// Facts that hold on one side of a branch.
    Phases,
}

pub struct Guesser<'a> {
    pub terms: &'a Terms,
    pub system: &'a System,
    pub predicate: usize,
    pub variables: &'a [Term],
    pub entry: Option<&'a Binding>,
    pub backs: Vec<&'a Clause>,
    /// The variables that each round adds the same amount to, with that amount.
    pub steps: Vec<(Term, Term)>,
    /// What the code compares after the header, whether or not the predicate can speak of it.
    pub comparisons: Vec<(Op, Term, Term)>,
    pub found: Vec<Candidate>,
}

pub fn guess(terms: &Terms, system: &System, predicate: usize, level: Level) -> Vec<Candidate> {
    let own = &system.predicates[predicate];
    let clauses = || system.clauses.iter().filter(|clause| clause.predicate == predicate);
    let entry = clauses().find(|own| own.is_entry()).filter(|_| own.role != Role::Return).map(|own| &own.binding);
    let (backs, (steps, comparisons, found)) = (clauses().filter(|own| !own.is_entry()).collect(), Default::default());
    let mut guesser =
        Guesser { terms, system, predicate, variables: &own.variables, entry, backs, steps, comparisons, found };
    guesser.found.push(Candidate { may_start_late: false, ..Candidate::new([Term::FALSE]) });
    guesser.collect_comparisons();
    guesser.find_steps();
    guesser.relations(level);
    guesser.counters(level);
    let relations = guesser.found.len();
    guesser.comparisons();
    let plain = guesser.found[1..].to_vec();
    guesser.bounds();
    guesser.hazards();
    guesser.sentinels();
    if level >= Level::Arrays {
        guesser.arrays();
    }
    if level == Level::Phases || own.role == Role::Return && level == Level::Rounds {
        let phases = if own.role == Role::Return { guesser.found[1..].to_vec() } else { plain };
        guesser.phases(&phases, relations);
    }
    guesser.found
}

/// The two orders of two numbers, each from strict to off by one.
pub fn orderings(terms: &Terms, op: Op, a: Term, b: Term) -> [Candidate; 2] {
    let less = |a, b| terms.binary(op, a, b);
    [(a, b), (b, a)].map(|(a, b)| {
        let at_most = terms.not(less(b, a));
        Candidate::new([less(a, b), at_most, terms.or(at_most, terms.eq(a, terms.plus(b, 1)))])
    })
}

impl Guesser<'_> {
    pub fn can_state(&self, term: Term) -> bool {
        self.system.can_state(self.terms, self.predicate, term)
    }

    pub fn is_changing(&self, term: Term) -> bool {
        let own = &self.system.predicates[self.predicate];
        self.system.support(self.terms, &[term]).iter().any(|variable| {
            let array = self.system.reads.get(*variable).map(|read| read.array);
            own.variables.contains(variable) || own.arrays.iter().any(|own| Some(&own.1.name) == array.as_ref())
        })
    }

    pub fn is_fixed(&self, term: Term) -> bool {
        self.can_state(term) && !self.is_changing(term)
    }

    pub fn substitute(&self, term: Term, values: impl IntoIterator<Item = (Term, Term)>) -> Term {
        Substitution::new(self.terms, self.system, values).apply(term).expect("no array is replaced")
    }

    pub fn initial(&self, variable: Term) -> Option<Term> {
        self.entry?.value_of(variable)
    }

    /// The constraints that a path has met since the header, if it has passed it.
    fn since<'p>(&self, premises: &'p Premises) -> &'p [Term] {
        let own = &self.system.predicates[self.predicate];
        let passed = premises.context.contains(&(self.predicate - usize::from(own.role == Role::Return)));
        premises.constraints.get(own.depth..).filter(|_| passed).unwrap_or_default()
    }

    fn collect_comparisons(&mut self) {
        let (terms, system) = (self.terms, self.system);
        let clauses = self
            .backs
            .iter()
            .copied()
            .chain(&system.clauses)
            .filter(|own| !self.since(&own.premises).is_empty() || own.predicate == self.predicate);
        let mut roots = Vec::new();
        for clause in clauses {
            roots.extend(self.since(&clause.premises));
            roots.extend(clause.binding.scalars.iter().map(|own| own.1).filter(|_| clause.predicate == self.predicate));
        }
        roots.extend(system.hazards.iter().flat_map(|hazard| self.since(&hazard.premises)));
        // What the first caller has tested may bound the depth of a recursion.
        let callers = system.clauses.iter().filter(|clause| clause.predicate == self.predicate && clause.is_entry());
        roots.extend(
            callers
                .filter(|_| system.predicates[self.predicate].role == Role::Call)
                .flat_map(|clause| &clause.premises.constraints),
        );
        // What callers do with a result says what they expect of it.
        for call in system.returns.iter().filter(|call| call.predicate == self.predicate) {
            let formal = Vec::from_iter(
                call.binding.scalars.iter().map(|&(own, passed)| (passed, own)).filter(|own| !own.0.is_constant()),
            );
            let after = system.hazards.iter().filter(|hazard| hazard.premises.constraints.contains(&call.flag));
            let constraints = after.flat_map(|hazard| hazard.premises.constraints.iter().rev().take(3));
            roots.extend(constraints.map(|&own| self.substitute(own, formal.iter().copied())));
        }
        let mut seen = TermSet::default();
        for root in roots {
            for term in terms.postorder(&[root], |term| seen.contains(&term)) {
                seen.insert(term);
                if let Some((op @ (Op::Eq | Op::ULt | Op::SLt | Op::FLt | Op::FEq), [a, b, _])) = terms.view(term) {
                    self.comparisons.extend((a.width() > 1).then_some((op, a, b)));
                }
            }
        }
    }

    fn own_comparisons(&self) -> Vec<(Op, Term, Term)> {
        let is_own = |&(op, a, b): &(Op, Term, Term)| {
            let term = self.terms.binary(op, a, b);
            self.can_state(term) && self.is_changing(term)
        };
        self.comparisons.iter().copied().filter(is_own).take(MOST_COMPARISONS).collect()
    }

    fn counters(&mut self, level: Level) {
        let terms = self.terms;
        let Role::Loop { is_first, rounds } = self.system.predicates[self.predicate].role else { return };
        for &variable in self.variables {
            let is_initial = self.initial(variable).map(|value| Candidate::new([terms.eq(variable, value)]));
            self.found.extend(is_initial.map(|own| own.unless(terms, terms.not(is_first))));
        }
        // What let the last round begin.
        let earlier = Vec::from_iter(self.steps.iter().map(|&(own, step)| (own, terms.sub(own, step))));
        let is_stepping = |term: &Term| {
            let support = self.system.support(terms, &[*term]);
            support.iter().all(|own| !self.variables.contains(own) || earlier.iter().any(|step| step.0 == *own))
        };
        let guards = self.backs.iter().flat_map(|back| self.since(&back.premises)).copied().filter(is_stepping);
        let guards =
            Vec::from_iter(guards.take(MOST_COMPARISONS).map(|guard| self.substitute(guard, earlier.iter().copied())));
        self.found.extend(guards.into_iter().map(|guard| Candidate::new([guard]).unless(terms, is_first)));
        if level >= Level::Rounds {
            self.found.push(Candidate::new([terms.eq(is_first, terms.equals(rounds, 0))]));
            self.found.push(Candidate::new([8, 16, 31, 32, 33].map(|bits| terms.ule(rounds, Term::long(1 << bits)))));
        }
    }

    fn comparisons(&mut self) {
        let terms = self.terms;
        for (op, a, b) in self.own_comparisons() {
            let holds = terms.binary(op, a, b);
            match op {
                Op::ULt | Op::SLt => self.found.extend(orderings(terms, op, a, b)),
                _ => self.found.extend([holds, terms.not(holds)].map(|own| Candidate::new([own]))),
            }
            if op == Op::Eq && !b.is_constant() {
                self.found.extend([Op::SLt, Op::ULt].into_iter().flat_map(|op| orderings(terms, op, a, b)));
            }
        }
    }

    fn bounds(&mut self) {
        let terms = self.terms;
        let operands = Vec::from_iter(self.comparisons.iter().flat_map(|own| [own.1, own.2]));
        let initial = Vec::from_iter(self.variables.iter().filter_map(|&own| self.initial(own)));
        let mut seen = TermSet::default();
        let anchors =
            operands.iter().copied().filter(|&own| !own.is_constant() && seen.insert(own) && self.is_fixed(own));
        let anchors = Vec::from_iter(anchors.take(MOST_ANCHORS));
        let added = operands
            .iter()
            .flat_map(|&own| terms.with_constant(Op::Add, own))
            .map(|own| own.0.like(own.1.wrapping_neg()));
        let constants =
            initial.iter().chain(&operands).copied().chain(added).filter(|&own| own.is_constant() && seen.insert(own));
        let constants = Vec::from_iter(constants.take(MOST_CONSTANTS).map(|own| signed(own.raw(), own.width())));
        for (at, &variable) in self.variables.iter().enumerate() {
            let (width, start) = (variable.width(), self.initial(variable));
            let compared = self.comparisons.iter().flat_map(|own| [(own.1, own.2), (own.2, own.1)]);
            let own = Vec::from_iter(
                compared.filter(|own| own.0 == variable).filter_map(|own| Some(signed(own.1.value()?, width))),
            );
            let near = |value: &i64| [value.wrapping_sub(1), *value, value.wrapping_add(1)];
            let mut limits = Vec::from_iter(
                constants.iter().chain(&own).chain(&[0]).flat_map(near).map(|own| own as u64 & mask(width)),
            );
            for op in [Op::SLt, Op::ULt] {
                limits.sort_by_key(|&own| if op == Op::SLt { i128::from(signed(own, width)) } else { own.into() });
                limits.dedup();
                let at_most = |a, b| terms.not(terms.binary(op, b, a));
                self.found.push(Candidate::new(limits.iter().map(|&own| at_most(variable, variable.like(own)))));
                self.found.push(Candidate::new(limits.iter().rev().map(|&own| at_most(variable.like(own), variable))));
                let others = self.variables[..at].iter().rev().take(MOST_PAIRED).chain(&anchors).chain(&start);
                for &other in others.filter(|own| !own.is_constant() && own.width() == width) {
                    self.found.extend(orderings(terms, op, variable, other));
                }
            }
            let low_bits = |start| {
                (1..width)
                    .rev()
                    .map(move |bits| terms.eq(terms.extract(variable, 0, bits), terms.extract(start, 0, bits)))
            };
            self.found.extend(start.filter(|_| width > 3).map(|start| Candidate::new(low_bits(start))));
        }
    }

    /// That an offset which moves does not pass one that stays, as where a search is sure to stop.
    fn sentinels(&mut self) {
        let (terms, system) = (self.terms, self.system);
        let operands = Vec::from_iter(self.comparisons.iter().flat_map(|own| [own.1, own.2]));
        let read = system.support(terms, &operands).into_iter().filter_map(|own| Some(system.reads.get(own)?.offset));
        let compared = operands.iter().filter_map(|&own| terms.under(Op::Sub, own)).flat_map(|[a, b, _]| [a, b]);
        let mut seen = TermSet::default();
        let offsets = read.chain(compared).filter(|&own| own.width() == 64 && seen.insert(own) && self.can_state(own));
        let (moving, fixed): (Vec<Term>, Vec<Term>) =
            offsets.take(MOST_ANCHORS).partition(|&own| self.is_changing(own));
        for (&a, &b) in moving.iter().flat_map(|a| fixed.iter().map(move |b| (a, b))) {
            self.found.extend(orderings(terms, Op::ULt, a, b));
        }
    }

    /// That the way to a fault is closed, and that what is asserted of a bound holds of its counter.
    fn hazards(&mut self) {
        let terms = self.terms;
        let limits = self.own_comparisons().into_iter().flat_map(|(_, a, b)| [(a, b), (b, a)]);
        let limits = Vec::from_iter(
            limits
                .filter(|&(limit, own)| !limit.is_constant() && self.is_fixed(limit) && self.variables.contains(&own))
                .take(2),
        );
        for hazard in self.system.hazards.iter().take(MOST_COMPARISONS) {
            let way = Vec::from_iter(self.since(&hazard.premises).iter().copied().filter(|&own| self.can_state(own)));
            let Some(&last) = way.last() else { continue };
            self.found.push(Candidate::new([terms.not(last), terms.not(terms.all(way))]));
            for &limit in &limits {
                self.found.push(Candidate::new([terms.not(self.substitute(last, [limit]))]));
            }
        }
    }

    fn phases(&mut self, facts: &[Candidate], relations: usize) {
        let terms = self.terms;
        let branches = self.own_comparisons().into_iter().map(|(op, a, b)| terms.binary(op, a, b));
        let is_overflow_check = |own: &Term| {
            terms
                .node(*own)
                .operands()
                .iter()
                .any(|own| own.value().is_some_and(|value| signed(value, own.width()).unsigned_abs() > 1 << 30))
        };
        for branch in Vec::from_iter(branches.filter(|own| !is_overflow_check(own)).take(MOST_PHASES)) {
            for excuse in [branch, terms.not(branch)] {
                self.found
                    .extend(facts.iter().take(relations + MOST_COMPARISONS).map(|fact| fact.unless(terms, excuse)));
            }
        }
    }
}
