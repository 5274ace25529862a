//! Guesses at the invariants of a graph. It has many nodes, so each gets few: bounds, orders and ranges within families.

use indexmap::IndexSet;

use super::kinship::{Kinship, comparisons, shown_name, unextended};
use super::system::{Array, Traits};
use crate::induction::candidates::{self, Level, orderings};
use crate::induction::clauses::{Clause, Role, System};
use crate::induction::houdini::Candidate;
use crate::induction::query::{Fact, Substitution};
use crate::induction::shape::{aligned_offset, element};
use crate::memory::AddressSpace;
use crate::term::{Op, Term, TermSet, Terms, mask, signed};

const MOST_CONSTANTS: usize = 10;
const MOST_PARTNERS: usize = 10;
const MOST_INDICES: usize = 4;
/// The most guesses of one node that come from the code around it, and that its neighbours get too.
const MOST_CARRIED: usize = 32;
const MOST_CASES: usize = 8;

struct Guesser<'a> {
    terms: &'a Terms,
    system: &'a System,
    kinship: &'a Kinship,
    predicate: usize,
    traits: &'a Traits,
}

/// For each predicate. Each level after the first adds the guesses of a tree, and the last adds those for each case.
pub fn guess(terms: &Terms, system: &System, traits: &[Traits], level: Level) -> Vec<Vec<Candidate>> {
    let kinship = &Kinship::new(terms, system);
    let guessers = Vec::from_iter(traits.iter().enumerate().map(|(predicate, traits)| Guesser {
        terms,
        system,
        kinship,
        predicate,
        traits,
    }));
    let mut carried = vec![Vec::new(); guessers.len()];
    for guesser in &guessers {
        guesser.keep(&mut carried[guesser.predicate], guesser.relations().into_iter().chain(guesser.conditions()));
    }
    for clause in system.clauses.iter().chain(system.clauses.iter().rev()) {
        let Some(&source) = clause.premises.context.last().filter(|&&source| source != clause.predicate) else {
            continue;
        };
        let mut passed = Substitution::of(terms, system, &clause.binding);
        let needed =
            Vec::from_iter(carried[clause.predicate].iter().map(|candidate| rewritten(candidate, &mut passed)));
        let mut received = inverse(terms, system, clause);
        let given = Vec::from_iter(
            clause
                .premises
                .context
                .iter()
                .rev()
                .take(2)
                .flat_map(|&own| &carried[own])
                .map(|candidate| rewritten(candidate, &mut received)),
        );
        guessers[source].keep(&mut carried[source], needed.into_iter());
        guessers[clause.predicate].keep(&mut carried[clause.predicate], given.into_iter());
    }
    let all = |(guesser, carried): (&Guesser, Vec<Candidate>)| {
        let mut found = [vec![Candidate::new([Term::FALSE])], guesser.numbers(), carried].concat();
        found.extend(guesser.traits.arrays.iter().flat_map(|array| guesser.array(array)));
        if level == Level::Phases {
            found.extend(guesser.cases(&found[1..]));
        }
        found.iter_mut().for_each(|candidate| candidate.may_start_late = false);
        if level > Level::Variables
            && matches!(system.predicates[guesser.predicate].role, Role::Loop { .. })
            && !guesser.traits.numbers.is_empty()
        {
            found.extend(candidates::guess(terms, system, guesser.predicate, Level::Arrays));
        }
        found
    };
    guessers.iter().zip(carried).map(all).collect()
}

fn rewritten(candidate: &Candidate, substitution: &mut Substitution) -> Candidate {
    Candidate::new(candidate.weaker.iter().rev().filter_map(|fact| substitution.apply(fact.holds)))
}

/// Puts a clause's variables for what they are given, as far as that can be undone.
fn inverse<'a>(terms: &'a Terms, system: &'a System, clause: &Clause) -> Substitution<'a> {
    let undone =
        clause.binding.scalars.iter().filter(|(_, value)| !value.is_constant()).flat_map(|&(variable, value)| {
            let (moved, added) = terms.split_constant(value);
            let before = terms.plus(variable, added.wrapping_neg());
            let narrow = unextended(terms, moved);
            [(moved, before), (narrow, terms.zext(before, narrow.width()))]
        });
    Substitution::new(terms, system, undone.filter(|(term, _)| !term.is_constant()))
}

/// The term as a multiple of another, plus a constant.
fn linear(terms: &Terms, term: Term) -> (Term, u64, u64) {
    let (scaled, added) = terms.split_constant(term);
    let (index, factor) = terms.split_factor(scaled);
    let (inner, moved) = terms.split_constant(unextended(terms, index));
    (unextended(terms, inner), factor, added.wrapping_add((signed(moved, inner.width()) as u64).wrapping_mul(factor)))
}

impl Guesser<'_> {
    fn can_state(&self, term: Term) -> bool {
        self.system.can_state(self.terms, self.predicate, term)
    }

    fn is_changing(&self, term: Term) -> bool {
        let own = &self.system.predicates[self.predicate].variables;
        self.system.support(self.terms, &[term]).iter().any(|variable| own.contains(variable))
    }

    fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.system.clauses.iter().filter(|clause| clause.predicate == self.predicate)
    }

    fn keep(&self, kept: &mut Vec<Candidate>, more: impl Iterator<Item = Candidate>) {
        for candidate in more {
            let Some(&Fact { holds, .. }) = candidate.weaker.last().filter(|_| kept.len() < MOST_CARRIED) else {
                continue;
            };
            let is_new = kept.iter().all(|known| known.weaker.last().is_none_or(|fact| fact.holds != holds));
            kept.extend((is_new && self.can_state(holds) && self.is_changing(holds)).then_some(candidate));
        }
    }

    /// What the variable has whenever its loop or its function is entered.
    fn initial(&self, variable: Term) -> Option<Term> {
        if let Some(&(_, old)) = self.traits.before.iter().find(|before| before.0 == variable) {
            return Some(old);
        }
        let mut values =
            self.clauses().filter(|clause| clause.is_entry()).map(|clause| clause.binding.value_of(variable));
        let first = values.next()??;
        (values.all(|value| value == Some(first)) && self.can_state(first)).then_some(first)
    }

    fn widened(&self, term: Term, width: u8) -> Term {
        let is_signed = self
            .kinship
            .head_of(self.terms, term)
            .and_then(|head| self.kinship.family(head))
            .is_some_and(|family| family.is_signed);
        if is_signed { self.terms.sext(term, width) } else { self.terms.zext(term, width) }
    }

    /// That two variables move in step, since they are given multiples of one term or of one round.
    fn relations(&self) -> Vec<Candidate> {
        let (terms, numbers) = (self.terms, &self.traits.numbers);
        let mut found = Vec::new();
        for (clause, (at, &a)) in
            self.clauses().flat_map(|clause| numbers.iter().enumerate().map(move |own| (clause, own)))
        {
            for &b in numbers[..at].iter().rev().take(MOST_PARTNERS) {
                let width = a.width().max(b.width());
                let times = |term: Term, start: Term, factor: u64| {
                    terms.mul(terms.sub(self.widened(term, width), start), Term::constant(factor, width))
                };
                let [Some(x), Some(y)] = [a, b].map(|own| {
                    clause.binding.value_of(own).filter(|value| !value.is_constant()).map(|value| linear(terms, value))
                }) else {
                    continue;
                };
                let step = |own: Term, (index, factor, added): (Term, u64, u64)| {
                    (index == own && factor == 1 && added != 0)
                        .then_some(signed(added & mask(own.width()), own.width()) as u64)
                };
                let sides = match (step(a, x).zip(self.initial(a)), step(b, y).zip(self.initial(b))) {
                    (Some((by_a, a0)), Some((by_b, b0))) => {
                        let common = 1 << (by_a | by_b).trailing_zeros();
                        let [by_a, by_b] = [by_a, by_b].map(|by| (by as i64 / common) as u64);
                        [times(a, self.widened(a0, width), by_b), times(b, self.widened(b0, width), by_a)]
                    }
                    // One counts some of the rounds that the other counts all of.
                    (Some(all), None) | (None, Some(all)) if x.0 != y.0 => {
                        let (steady, other) = if step(a, x).is_some() { (a, b) } else { (b, a) };
                        let Some(first) = self.initial(other).filter(|first| first.is_constant()) else { continue };
                        let way = (all.0 as i64).signum() as u64;
                        let rounds = times(steady, self.widened(all.1, width), way);
                        found.push(Candidate::new([terms.ule(times(other, self.widened(first, width), 1), rounds)]));
                        continue;
                    }
                    _ if x.0 == y.0 && (x.1, x.2) != (y.1, y.2) && (x.1 == 1 || y.1 == 1) => {
                        [times(a, Term::constant(x.2, width), y.1), times(b, Term::constant(y.2, width), x.1)]
                    }
                    _ => continue,
                };
                found.push(Candidate::new([terms.eq(sides[0], sides[1])]));
            }
        }
        found
    }

    /// What the code tests on the way here and afterwards, other than the orders and bounds that are guessed anyway.
    fn conditions(&self) -> Vec<Candidate> {
        let (terms, system, depth) = (self.terms, self.system, self.system.predicates[self.predicate].depth);
        let (mut found, mut roots) = (Vec::new(), Vec::new());
        let hazards = system
            .hazards
            .iter()
            .map(|hazard| &hazard.premises)
            .filter(|premises| premises.context.last() == Some(&self.predicate));
        for premises in hazards.clone() {
            let way =
                Vec::from_iter(premises.constraints.iter().skip(depth).copied().filter(|&own| self.can_state(own)));
            found.extend(
                way.last().map(|&last| Candidate::new([terms.not(last), terms.not(terms.all(way.iter().copied()))])),
            );
        }
        let onward = system
            .clauses
            .iter()
            .map(|clause| &clause.premises)
            .filter(|premises| premises.context.last() == Some(&self.predicate));
        roots.extend(hazards.chain(onward).flat_map(|premises| premises.constraints.iter().skip(depth)));
        for clause in self.clauses() {
            let mut received = inverse(terms, system, clause);
            roots.extend(
                clause.premises.constraints.iter().rev().take(MOST_PARTNERS).filter_map(|&own| received.apply(own)),
            );
        }
        let is_simple = |term: Term| {
            term.is_constant()
                || terms.variable(unextended(terms, terms.split_constant(term).0)).is_some()
                || !self.is_changing(term)
        };
        let reads =
            |term: Term| terms.variables(&[term]).into_iter().any(|variable| system.reads.get(variable).is_some());
        for (op, a, b) in comparisons(terms, &roots, &mut TermSet::default()) {
            let holds = terms.binary(op, a, b);
            if reads(holds) && system.predicates[self.predicate].role != Role::Call || !self.can_state(holds) {
                continue;
            }
            match op {
                Op::Eq => found.extend([holds, terms.not(holds)].map(|own| Candidate::new([own]))),
                _ if is_simple(a) && is_simple(b) && !reads(holds) => {}
                _ => found.extend(orderings(terms, op, a, b)),
            }
        }
        found
    }

    /// The terms of the variable's family that the node can speak of and does not change, the nearest first.
    fn anchors(&self, variable: Term) -> Vec<Term> {
        let (terms, head) = (self.terms, self.kinship.head(variable));
        let own = &self.system.predicates[self.predicate];
        let held = own.measures.iter().map(|measure| measure.value);
        let outer = self
            .clauses()
            .take(1)
            .flat_map(|clause| clause.premises.context.iter().rev())
            .flat_map(|&outer| &self.system.predicates[outer].variables);
        let near = held.chain(outer.copied()).filter(|&term| self.kinship.head_of(terms, term) == Some(head));
        let compared = self.kinship.family(variable).into_iter().flat_map(|family| family.terms.iter().copied());
        let mut seen = TermSet::default();
        let is_fixed = |&term: &Term| {
            !term.is_constant()
                && term.width() > 1
                && seen.insert(term)
                && self.can_state(term)
                && !self.is_changing(term)
        };
        self.initial(variable).into_iter().chain(near).chain(compared).filter(is_fixed).take(MOST_PARTNERS).collect()
    }

    fn bounds(&self, variable: Term, op: Op) -> [Candidate; 2] {
        let (terms, width) = (self.terms, variable.width());
        let tested = terms
            .variable(variable)
            .into_iter()
            .flat_map(|(name, _)| self.kinship.tests(terms.name(name)))
            .map(|(value, _)| value);
        let given =
            self.clauses().filter_map(|clause| Some(signed(clause.binding.value_of(variable)?.value()?, width)));
        let shared = self.kinship.family(variable).into_iter().flat_map(|family| family.constants.iter().copied());
        let constants = IndexSet::<i64>::from_iter([0].into_iter().chain(given).chain(tested).chain(shared));
        let near = |value: i64| [value.wrapping_sub(1), value, value.wrapping_add(1)];
        let order = |&value: &u64| if op == Op::SLt { i128::from(signed(value, width)) } else { value.into() };
        let mut limits = Vec::from_iter(
            constants.into_iter().take(MOST_CONSTANTS).flat_map(near).map(|value| value as u64 & mask(width)),
        );
        limits.sort_by_key(order);
        limits.dedup();
        let at_most = |a, b| terms.not(terms.binary(op, b, a));
        [
            Candidate::new(limits.iter().map(|&limit| at_most(variable, variable.like(limit)))),
            Candidate::new(limits.iter().rev().map(|&limit| at_most(variable.like(limit), variable))),
        ]
    }

    /// The few values that something is tested for.
    fn cases_of(&self, name: &str) -> Vec<i64> {
        let values =
            Vec::from_iter(self.kinship.tests(name).filter(|&(_, is_equality)| is_equality).map(|(value, _)| value));
        if values.len() <= MOST_CASES { values } else { Vec::new() }
    }

    fn one_of(&self, name: &str, term: Term) -> Candidate {
        Candidate::new([self
            .terms
            .any(self.cases_of(name).into_iter().map(|value| self.terms.equals(term, value as u64)))])
    }

    fn numbers(&self) -> Vec<Candidate> {
        let (terms, numbers) = (self.terms, &self.traits.numbers);
        let mut found = Vec::from_iter(self.traits.masks.iter().map(|&mask| Candidate::new([terms.equals(mask, 0)])));
        let counts = self.system.predicates[self.predicate]
            .measures
            .iter()
            .filter(|measure| measure.is_count)
            .map(|measure| measure.value);
        let counts = IndexSet::<Term>::from_iter(counts.filter(|count| !count.is_constant()));
        for (at, &variable) in numbers.iter().enumerate() {
            let family = self.kinship.family(variable);
            let (is_signed, is_unsigned) =
                family.map_or((false, false), |family| (family.is_signed, family.is_unsigned));
            let ops = Vec::from_iter(
                [is_signed.then_some(Op::SLt), (is_unsigned || !is_signed).then_some(Op::ULt)].into_iter().flatten(),
            );
            let kin = numbers[..at]
                .iter()
                .rev()
                .copied()
                .filter(|&other| self.kinship.head(other) == self.kinship.head(variable));
            let initial = self.initial(variable);
            let is_unchanged = initial.map(|initial| terms.eq(variable, initial));
            found.extend(ops.iter().flat_map(|&op| self.bounds(variable, op)));
            for other in kin.take(MOST_PARTNERS).chain(self.anchors(variable)) {
                let width = variable.width().max(other.width());
                let [a, b] = [variable, other].map(|term| self.widened(term, width));
                let orders = Vec::from_iter(ops.iter().flat_map(|&op| orderings(terms, op, a, b)));
                // It may start out of range, and then it stays as it is.
                let is_excused = is_unchanged
                    .filter(|_| Some(other) != initial && initial.is_some_and(|initial| !initial.is_constant()));
                found.extend(
                    is_excused
                        .into_iter()
                        .flat_map(|excuse| orders.iter().map(move |order| order.unless(terms, excuse))),
                );
                found.extend(orders);
            }
            found.extend(terms.variable(variable).map(|(name, _)| self.one_of(terms.name(name), variable)));
            let is_count = |count: &Term| terms.variables(&[*count]).contains(&variable);
            for &count in counts.iter().filter(|_| !counts.iter().any(is_count)).take(MOST_INDICES) {
                let count = terms.zext(count, variable.width());
                found
                    .extend([0, 1, u64::MAX].map(|more| Candidate::new([terms.eq(variable, terms.plus(count, more))])));
            }
            if let Some(initial) =
                initial.filter(|_| variable.width() > 3 && self.system.predicates[self.predicate].role != Role::Call)
            {
                found.push(Candidate::new(
                    [4, 3, 2, 1]
                        .map(|bits| terms.eq(terms.extract(variable, 0, bits), terms.extract(initial, 0, bits))),
                ));
            }
        }
        found
    }

    /// What holds of all elements, or of those below an index.
    fn array(&self, array: &Array) -> Vec<Candidate> {
        let (terms, bytes, name) = (self.terms, array.unknown.bytes, shown_name(&array.unknown.name));
        let any = aligned_offset(terms, bytes);
        let Some(value) = element(terms, &array.content, any, bytes) else { return Vec::new() };
        let bits = value.term(terms, 8 * bytes);
        let mut facts = vec![Candidate::new([terms.equals(value.undefined(terms, 8 * bytes), 0)])];
        let mut found = Vec::new();
        if let Some((base, size)) = array.target {
            let offset = terms.plus(bits, base.wrapping_neg());
            let inside = Candidate::new(size.map_or(
                vec![terms.ule(offset, Term::long(AddressSpace::of(terms.target()).largest_object))],
                |size| vec![terms.ult(offset, size), terms.ule(offset, size)],
            ));
            facts.extend([inside.unless(terms, terms.equals(bits, 0)), inside]);
        } else {
            facts.push(self.one_of(name, bits));
            let limits = self.kinship.tests(name).filter(|&(_, is_equality)| !is_equality).take(MOST_INDICES);
            facts.extend(limits.map(|(limit, _)| {
                Candidate::new([terms.ult(bits, bits.like(limit as u64)), terms.ule(bits, bits.like(limit as u64))])
            }));
        }
        let held = self.system.predicates[self.predicate].measures.iter().map(|measure| measure.value);
        let indices = IndexSet::<Term>::from_iter(
            self.traits
                .numbers
                .iter()
                .copied()
                .chain(held)
                .filter(|&term| self.kinship.is_index(terms, name, term) && Some(term) != array.size),
        );
        let mut ends = Vec::from_iter(
            indices
                .into_iter()
                .take(MOST_INDICES)
                .map(|index| self.widened(index, 64))
                .flat_map(|index| [index, terms.plus(index, 1)])
                .map(|count| terms.mul(count, Term::long(bytes.into()))),
        );
        ends.push(array.size.unwrap_or(Term::long(u64::MAX)));
        if let (1, Some(size)) = (bytes, array.size) {
            // It may be a string.
            let last = terms.plus(size, u64::MAX);
            found.extend(
                element(terms, &array.content, last, 1)
                    .map(|byte| Candidate::new([terms.equals(byte.term(terms, 8), 0)])),
            );
            found.push(Candidate::new([terms.or(terms.ule(last, any), terms.nonzero(bits))]));
        }
        found.extend(
            ends.into_iter().flat_map(|end| facts.iter().map(move |fact| fact.unless(terms, terms.ule(end, any)))),
        );
        found
    }

    /// The facts again for each value of a variable that is tested for few, as the state of a machine is.
    fn cases(&self, facts: &[Candidate]) -> Vec<Candidate> {
        let terms = self.terms;
        let is_constant = |value: Term| {
            terms.bounds(value).shortest_range().0 < 256
                || terms.variable(unextended(terms, value)).is_some()
                || terms.under(Op::Ite, value).is_some()
        };
        let modes = self
            .traits
            .numbers
            .iter()
            .filter(|&&mode| self.clauses().all(|clause| clause.binding.value_of(mode).is_some_and(is_constant)));
        let mut found = Vec::new();
        for &mode in modes.take(MOST_INDICES) {
            let tested = self.cases_of(terms.name(terms.variable(mode).expect("it is a variable").0));
            let given =
                self.clauses().filter_map(|clause| Some(signed(clause.binding.value_of(mode)?.value()?, mode.width())));
            let values = IndexSet::<i64>::from_iter(tested.iter().copied().chain(given.filter(|_| !tested.is_empty())));
            let others = Vec::from_iter(
                facts.iter().filter(|fact| fact.weaker.iter().any(|form| terms.variables(&[form.holds]) != [mode])),
            );
            let is_other = terms.any(tested.iter().map(|&value| terms.equals(mode, value as u64)));
            let excuses = values
                .into_iter()
                .take(MOST_CASES)
                .map(|value| terms.not(terms.equals(mode, value as u64)))
                .chain((!tested.is_empty()).then_some(is_other));
            found.extend(excuses.flat_map(|excuse| others.iter().map(move |fact| fact.unless(terms, excuse))));
        }
        found
    }
}
