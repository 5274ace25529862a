//! Simplifies a term for where a condition holds.
//!
//! A string's length is a chain of choices, one for each byte, and so is all that depends on it. A function that walks the
//! string has made the first of those choices by the time that it reads a byte, so most of the chain falls away.

use super::{Op, Term, TermMap, Terms};
use crate::effort::{Work, cost};

/// A term that is no deeper is cheap for any solver. Of a deeper one, only so many levels are rebuilt.
const REBUILT_LEVELS: u32 = 10;

struct Guarded<'a> {
    terms: &'a Terms,
    facts: TermMap<bool>,
    rebuilt: TermMap<Term>,
    /// The condition at which the facts ran out along a chain.
    next_choice: Option<Term>,
}

impl Terms {
    /// A term that equals this one wherever the guard holds.
    pub fn where_holds(&self, guard: Term, term: Term) -> Term {
        if self.depth(term) <= REBUILT_LEVELS {
            return term;
        }
        let mut guarded =
            Guarded { terms: self, facts: TermMap::default(), rebuilt: TermMap::default(), next_choice: None };
        let mut pending = vec![guard];
        while let Some(part) = pending.pop() {
            match self.view(part) {
                _ if guarded.facts.insert(part, true).is_some() => {}
                Some((Op::And, [first, second, _])) => pending.extend([first, second]),
                Some((Op::Not, [inner, ..])) => drop(guarded.facts.insert(inner, false)),
                _ => {}
            }
        }
        self.spend(cost::NODE * guarded.facts.len() as Work);
        let simpler = guarded.rebuild(term, REBUILT_LEVELS);
        let Some(choice) = guarded.next_choice.filter(|_| !simpler.is_constant()) else { return simpler };
        let [then, otherwise] = [true, false].map(|holds| {
            guarded.facts.insert(choice, holds);
            guarded.rebuilt.clear();
            guarded.rebuild(simpler, REBUILT_LEVELS)
        });
        let is_settled = self.depth(then).max(self.depth(otherwise)) <= REBUILT_LEVELS;
        if is_settled { self.ite(choice, then, otherwise) } else { simpler }
    }
}

impl Guarded<'_> {
    fn rebuild(&mut self, original: Term, levels: u32) -> Term {
        if let Some(&known) = self.rebuilt.get(&original) {
            return known;
        }
        let (terms, mut term) = (self.terms, original);
        while let Some([condition, then, otherwise]) = terms.under(Op::Ite, term) {
            terms.spend(cost::NODE);
            match self.facts.get(&condition) {
                Some(&holds) => term = if holds { then } else { otherwise },
                None => {
                    let starts_chain =
                        self.facts.len() == 1 && terms.depth(condition) < terms.depth(term) / REBUILT_LEVELS;
                    self.next_choice = self.next_choice.or((term != original || starts_chain).then_some(condition));
                    break;
                }
            }
        }
        let result = match (self.facts.get(&term), terms.view(term)) {
            (Some(&holds), _) => Term::boolean(holds),
            (_, Some((op, operands))) if op.arity() > 0 && levels > 0 => {
                let simpler = operands.map(|operand| self.rebuild(operand, levels - 1));
                if simpler == operands { term } else { terms.build(op, term.width(), simpler) }
            }
            _ => term,
        };
        self.rebuilt.insert(original, result);
        result
    }
}

#[cfg(test)]
mod tests {
    use crate::term::{Term, Terms};

    #[test]
    fn a_byte_of_a_copied_string_is_the_byte_itself() {
        let terms = Terms::default();
        let bytes = Vec::from_iter((0..20).map(|at| terms.byte_variable(terms.intern_name("text"), at)));
        let ends_at =
            |longer, (at, &byte): (usize, &Term)| terms.ite(terms.nonzero(byte), longer, Term::long(at as u64));
        let length = bytes.iter().enumerate().rfold(Term::long(20), ends_at);
        let copied = |at: usize| terms.ite(terms.ult(Term::long(at as u64), length), bytes[at], Term::byte(0));
        let guard = terms.all(bytes[..4].iter().map(|&byte| terms.nonzero(byte)));
        assert_eq!(terms.where_holds(guard, copied(4)), bytes[4]);

        for (at, zero) in (0..20).flat_map(|at| (4..21).map(move |zero| (at, zero))) {
            let value = |term| terms.evaluate(term, |byte| if bytes.get(zero) == Some(&byte) { 0 } else { 7 });
            assert_eq!(value(terms.where_holds(guard, copied(at))), value(copied(at)), "{at}, {zero}");
        }
    }
}
