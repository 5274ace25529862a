//! Puts premises and invariants together as conditions for the solver.

use super::clauses::{Binding, Premises, System, any_offset};
use super::shape::element;
use crate::memory::Read;
use crate::term::{Term, TermMap, TermSet, Terms};

/// Facts about arrays bring up new reads, which bring up new facts.
const MOST_READS: usize = 96;

/// One conjunct of an invariant.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fact {
    pub holds: Term,
    /// It says that this variable has this value.
    pub defines: Option<(Term, Term)>,
}

/// Replaces variables and arrays, all at once.
pub struct Substitution<'a> {
    terms: &'a Terms,
    system: &'a System,
    binding: Option<&'a Binding>,
    done: TermMap<Term>,
}

impl<'a> Substitution<'a> {
    pub fn new(terms: &'a Terms, system: &'a System, values: impl IntoIterator<Item = (Term, Term)>) -> Self {
        Substitution { terms, system, binding: None, done: values.into_iter().collect() }
    }

    pub fn of(terms: &'a Terms, system: &'a System, binding: &'a Binding) -> Self {
        Substitution { binding: Some(binding), ..Substitution::new(terms, system, binding.scalars.iter().copied()) }
    }

    /// `None` if an array is too large to read.
    pub fn apply(&mut self, root: Term) -> Option<Term> {
        let terms = self.terms;
        for term in terms.postorder(&[root], |term| self.done.contains_key(&term)) {
            let node = terms.node(term);
            let new = match terms.variable(term).and_then(|_| self.system.reads.get(term)) {
                Some(read) => self.read_again(read, term.width())?,
                None => match node.operands.map(|operand| *self.done.get(&operand).unwrap_or(&operand)) {
                    operands if operands == node.operands => term,
                    operands => terms.build(node.op, node.width, operands),
                },
            };
            self.done.insert(term, new);
        }
        Some(*self.done.get(&root).unwrap_or(&root))
    }

    fn read_again(&mut self, read: Read, width: u8) -> Option<Term> {
        let (terms, offset) = (self.terms, self.apply(read.offset)?);
        match self.binding.and_then(|binding| binding.arrays.iter().find(|(name, _)| *name == read.array)) {
            Some((_, content)) => {
                let value = element(terms, content, offset, width / 8)?;
                Some(if read.is_mask { value.undefined(terms, width) } else { value.term(terms, width) })
            }
            None => Some(self.system.reads.variable(terms, Read { offset, ..read }, width)),
        }
    }
}

pub struct Query {
    pub conditions: Vec<Term>,
    /// As they were given, but in the variables that the conditions have.
    pub goals: Vec<Term>,
}

impl Query {
    /// `invariants` has the facts of each predicate.
    pub fn new(terms: &Terms, system: &System, invariants: &[Vec<Fact>], premises: &Premises, goals: &[Term]) -> Query {
        let known = || premises.context.iter().flat_map(|&predicate| &invariants[predicate]);
        // With a variable's value in its place, much that would need a search cancels.
        let mut values: Vec<(Term, Term)> = Vec::new();
        for (variable, value) in known().filter_map(|fact| fact.defines) {
            if values.iter().all(|own| own.0 != variable) {
                values.extend(Substitution::new(terms, system, values.clone()).apply(value).map(|own| (variable, own)));
            }
        }
        let mut defined = Substitution::new(terms, system, values);
        let mut define = |term: Term| defined.apply(term).expect("no array is replaced");
        let is_general = |fact: &Term| system.support(terms, &[*fact]).contains(&any_offset(terms));
        let (general, mut conditions): (Vec<Term>, Vec<Term>) = known().map(|fact| fact.holds).partition(is_general);
        conditions.extend(&premises.constraints);
        let flags = if system.returns.is_empty() {
            TermSet::default()
        } else {
            TermSet::from_iter(terms.variables(&premises.constraints))
        };
        for call in system.returns.iter().rev() {
            if flags.contains(&call.flag) {
                let mut passed = Substitution::of(terms, system, &call.binding);
                let facts = invariants[call.predicate].iter().filter(|fact| !is_general(&fact.holds));
                let facts = Vec::from_iter(facts.filter_map(|fact| passed.apply(fact.holds)));
                conditions.extend(facts.into_iter().map(|fact| terms.or(terms.not(call.flag), fact)));
            }
        }
        let general = Vec::from_iter(general.into_iter().map(&mut define));
        let (conditions, goals) = (conditions.into_iter().map(&mut define).collect(), goals.iter().copied());
        let mut query = Query { conditions, goals: goals.map(define).collect() };
        query.add_array_facts(terms, system, &general);
        let mut seen = TermSet::from_iter([Term::TRUE]);
        query.conditions.retain(|&condition| seen.insert(condition));
        query
    }

    /// Applies each fact about a whole array at the offsets that are read, and makes equal offsets read alike.
    fn add_array_facts(&mut self, terms: &Terms, system: &System, general: &[Term]) {
        let reads_in = |roots: &[Term]| {
            Vec::from_iter(
                system.support(terms, roots).into_iter().filter_map(|own| Some((own, system.reads.get(own)?))),
            )
        };
        let arrays = Vec::from_iter(general.iter().map(|&fact| reads_in(&[fact])));
        let (mut reads, mut next) = (reads_in(&[&self.conditions[..], &self.goals].concat()), 0);
        while let Some((variable, read)) = reads.get(next).filter(|_| next < MOST_READS).cloned() {
            for (other, earlier) in &reads[..next] {
                if (&earlier.array, earlier.is_mask) == (&read.array, read.is_mask) {
                    self.conditions.push(terms.or(terms.ne(read.offset, earlier.offset), terms.eq(variable, *other)));
                }
            }
            let mut here = Substitution::new(terms, system, [(any_offset(terms), read.offset)]);
            let is_about = |(_, own): &(&Term, &Vec<(Term, Read)>)| own.iter().any(|own| own.1.array == read.array);
            let facts =
                Vec::from_iter(general.iter().zip(&arrays).filter(is_about).filter_map(|own| here.apply(*own.0)));
            for new in reads_in(&facts) {
                reads.extend(reads.iter().all(|old| old.0 != new.0).then_some(new));
            }
            self.conditions.extend(facts);
            next += 1;
        }
    }
}
