//! Guesses about the range of an array that a loop has walked so far.

use super::candidates::{Guesser, orderings};
use super::clauses::{Binding, Role};
use super::houdini::Candidate;
use super::query::Substitution;
use super::relations::sample;
use super::shape::{aligned_offset, element};
use crate::memory::{Content, Read, Value};
use crate::term::{Op, Term, Terms};

const MOST_WALKS: usize = 4;

/// An offset that moves evenly, and [`aligned_offset`] as one of its earlier values.
struct Walk {
    is_passed: Term,
    /// The variables as they were when the offset had that value.
    then: Vec<(Term, Term)>,
}

/// That two elements are the same, in their bits and in which of them are defined.
fn same(terms: &Terms, [a, b]: [Value; 2], width: u8) -> [Candidate; 2] {
    [Value::term, Value::undefined].map(|part| Candidate::new([terms.eq(part(a, terms, width), part(b, terms, width))]))
}

fn content<'b>(binding: &'b Binding, name: &str) -> Option<&'b Content> {
    binding.arrays.iter().find(|own| own.0 == name).map(|own| &own.1)
}

impl Guesser<'_> {
    fn walk(&self, offset: Term, bytes: u8) -> Option<Walk> {
        let (terms, any) = (self.terms, aligned_offset(self.terms, bytes));
        let later = self.substitute(offset, self.steps.iter().map(|&(own, step)| (own, terms.add(own, step))));
        let stride = sample(terms, terms.sub(later, offset), &fastrand::Rng::with_seed(0)) as i64;
        (self.can_state(offset) && stride.unsigned_abs().is_power_of_two()).then_some(())?;
        let first = self.substitute(offset, self.entry?.scalars.iter().copied());
        let from_first = |offset| if stride > 0 { terms.sub(offset, first) } else { terms.sub(first, offset) };
        let (distance, size) = (from_first(any), Term::long(stride.unsigned_abs()));
        let is_on_step = terms.equals(terms.and(distance, terms.plus(size, u64::MAX)), 0);
        let round = terms.binary(Op::LShr, distance, Term::long(stride.trailing_zeros().into()));
        let then = |&(own, step): &(Term, Term)| {
            Some((own, terms.add(self.initial(own)?, terms.mul(step, terms.zext(round, own.width())))))
        };
        let is_passed = terms.and(terms.ult(distance, from_first(offset)), is_on_step);
        Some(Walk { is_passed, then: self.steps.iter().filter_map(then).collect() })
    }

    pub fn arrays(&mut self) {
        let (terms, own) = (self.terms, &self.system.predicates[self.predicate]);
        let (Role::Loop { is_first, .. }, Some(entry)) = (own.role, self.entry) else { return };
        for (at, (object, array)) in own.arrays.iter().enumerate() {
            let (any, width) = (aligned_offset(terms, array.bytes), array.bytes * 8);
            let (now, mut found) = (array.element(terms, any), Vec::new());
            // The other function's copy of the same object.
            for (_, other) in own.arrays[..at].iter().filter(|other| other.0 == *object && other.1.bytes == array.bytes)
            {
                found.extend(same(terms, [now, other.element(terms, any)], width));
            }
            let before = content(entry, &array.name).and_then(|content| element(terms, content, any, array.bytes));
            let unchanged = Vec::from_iter(before.into_iter().flat_map(|before| same(terms, [now, before], width)));
            found.extend(unchanged.iter().map(|own| own.unless(terms, terms.not(is_first))));
            found.extend(unchanged.iter().cloned());
            let written = self.backs.iter().filter_map(|back| content(&back.binding, &array.name));
            for (content, offset) in
                written.flat_map(|own| own.patches().map(move |patch| (own, patch.0))).take(MOST_WALKS)
            {
                let Some(Walk { is_passed, then }) = self.walk(offset, array.bytes) else { continue };
                found.extend(unchanged.iter().map(|own| own.unless(terms, is_passed)));
                let binding = Binding { scalars: then, arrays: entry.arrays.clone() };
                let stored = element(terms, content, offset, array.bytes).map(|value| value.term(terms, width));
                let stored = stored.and_then(|value| Substitution::of(terms, self.system, &binding).apply(value));
                let facts = stored.map(|value| terms.eq(now.term(terms, width), value));
                for fact in facts.into_iter().chain([terms.equals(now.undefined(terms, width), 0)]) {
                    found.push(Candidate::new([fact]).unless(terms, terms.not(is_passed)));
                }
            }
            self.found.extend(found);
        }
        self.compared_elements();
    }

    /// What a search has learnt of the elements that it has passed.
    fn compared_elements(&mut self) {
        let (terms, reads) = (self.terms, &self.system.reads);
        let read_in =
            |term: Term| terms.variables(&[term]).into_iter().find_map(|own| Some((reads.get(own)?, own.width())));
        let compared = self.comparisons.iter().filter(|own| matches!(own.0, Op::Eq | Op::SLt | Op::ULt));
        let walks = compared.filter_map(|&(op, a, b)| {
            let (Read { offset, .. }, width) = read_in(a).or_else(|| read_in(b))?;
            Some((op, a, b, self.walk(offset, width / 8)?))
        });
        for (op, a, b, Walk { is_passed, then }) in Vec::from_iter(walks.take(MOST_WALKS)) {
            let [a, b] = [a, b].map(|own| self.substitute(own, then.iter().copied()));
            let facts = match op {
                Op::Eq => [terms.eq(a, b), terms.ne(a, b)].map(|own| Candidate::new([own])),
                _ => orderings(terms, op, a, b),
            };
            self.found.extend(facts.map(|fact| fact.unless(terms, terms.not(is_passed))));
        }
    }
}
