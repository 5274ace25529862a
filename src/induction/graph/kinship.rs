//! Which variables have to do with each other, because one is made from or compared with the other. Only such are worth
//! relating in a guess.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::induction::clauses::{SEPARATOR, System};
use crate::term::{Op, Term, TermMap, TermSet, Terms, mask, signed};

/// What the code compares the variables of one family with.
#[derive(Default)]
pub struct Family {
    pub constants: IndexSet<i64>,
    /// The terms that are compared or passed.
    pub terms: IndexSet<Term>,
    pub is_signed: bool,
    pub is_unsigned: bool,
}

#[derive(Default)]
pub struct Kinship {
    parents: TermMap<Term>,
    families: TermMap<Family>,
    /// The constants that each variable is compared with, and whether for equality. An array is one variable.
    tested: FxHashMap<String, IndexSet<(i64, bool)>>,
    /// The variables in the offsets at which each array is read.
    indices: FxHashMap<String, IndexSet<Term>>,
}

/// The variables that a term is a sum, a multiple, a part or a choice of.
fn sources(terms: &Terms, root: Term) -> Vec<Term> {
    let (mut found, mut seen, mut pending) = (Vec::new(), TermSet::default(), vec![root]);
    while let Some(term) = pending.pop() {
        match terms.view(term) {
            _ if term.width() == 1 || !seen.insert(term) => {}
            Some((Op::Variable(_), _)) => found.push(term),
            Some((Op::Lookup(_), _)) | None => {}
            Some(_) => pending.extend(terms.node(term).operands()),
        }
    }
    found
}

/// The term without what only makes it wider or narrower.
pub fn unextended(terms: &Terms, mut term: Term) -> Term {
    while let Some((Op::ZeroExtend | Op::SignExtend | Op::Extract(0), [inner, ..])) = terms.view(term) {
        term = inner;
    }
    term
}

/// The comparisons of numbers within some conditions.
pub fn comparisons(terms: &Terms, roots: &[Term], seen: &mut TermSet) -> Vec<(Op, Term, Term)> {
    let nodes = terms.postorder(roots, |term| seen.contains(&term));
    seen.extend(&nodes);
    let comparison = |term: Term| match terms.view(term)? {
        (op @ (Op::Eq | Op::ULt | Op::SLt), [a, b, _]) if a.width() > 1 => Some((op, a, b)),
        _ => None,
    };
    nodes.into_iter().filter_map(comparison).collect()
}

/// The name that the arrays of all nodes share which stand for one object.
pub fn shown_name(array: &str) -> &str {
    array.split(SEPARATOR).next().unwrap_or_default()
}

fn tested_name(terms: &Terms, system: &System, variable: Term) -> Option<String> {
    match system.reads.get(variable) {
        Some(read) => (!read.is_mask).then(|| shown_name(&read.array).into()),
        None => Some(terms.name(terms.variable(variable)?.0).to_string()),
    }
}

impl Kinship {
    pub fn new(terms: &Terms, system: &System) -> Kinship {
        let mut kinship = Kinship::default();
        let passed =
            system.clauses.iter().map(|clause| &clause.binding).chain(system.returns.iter().map(|call| &call.binding));
        let passed = Vec::from_iter(
            passed.flat_map(|binding| &binding.scalars).copied().filter(|(variable, _)| variable.width() > 1),
        );
        let premises = system
            .clauses
            .iter()
            .map(|clause| &clause.premises)
            .chain(system.hazards.iter().map(|hazard| &hazard.premises));
        let roots = Vec::from_iter(
            premises
                .flat_map(|premises| premises.constraints.iter().copied())
                .chain(passed.iter().map(|&(_, value)| value)),
        );
        let compared = comparisons(terms, &roots, &mut TermSet::default());
        for (a, b) in passed.iter().copied().chain(compared.iter().map(|&(_, a, b)| (a, b))) {
            // A byte of an input would tie all that is compared with it.
            let all = Vec::from_iter(
                [a, b]
                    .into_iter()
                    .flat_map(|term| sources(terms, term))
                    .filter(|&variable| system.reads.get(variable).is_none()),
            );
            for pair in all.windows(2) {
                let [first, second] = [pair[0], pair[1]].map(|variable| kinship.head(variable));
                kinship.parents.extend((first != second).then_some((second, first)));
            }
        }
        for (op, a, b) in compared.into_iter().chain(passed.into_iter().map(|(a, b)| (Op::Add, a, b))) {
            for (own, other) in [(a, b), (b, a)] {
                kinship.note(terms, system, op, own, other);
            }
        }
        for read in system.support(terms, &roots).into_iter().filter_map(|variable| system.reads.get(variable)) {
            kinship.indices.entry(shown_name(&read.array).into()).or_default().extend(sources(terms, read.offset));
        }
        for (name, content) in system.clauses.iter().flat_map(|clause| &clause.binding.arrays) {
            kinship
                .indices
                .entry(shown_name(name).into())
                .or_default()
                .extend(content.patches().flat_map(|(start, _)| sources(terms, start)));
        }
        kinship
    }

    /// Notes that a term is compared with another. The operator `Add` stands for passing it.
    fn note(&mut self, terms: &Terms, system: &System, op: Op, own: Term, other: Term) {
        let (moved, added) = terms.split_constant(own);
        let limit = other.value().map(|value| signed(value.wrapping_sub(added) & mask(own.width()), own.width()));
        let all = sources(terms, own);
        if let (Some(limit), false) = (limit, op == Op::Add) {
            // A value that may have just been stored is tested as an element of its array is.
            let is_plain = |term: Term| all.len() == 1 || matches!(terms.view(term), Some((Op::Ite, _)));
            for name in all
                .iter()
                .filter(|_| is_plain(unextended(terms, moved)))
                .filter_map(|&variable| tested_name(terms, system, variable))
            {
                self.tested.entry(name).or_default().insert((limit, op == Op::Eq));
            }
        }
        let Some(&variable) = all.iter().find(|&&variable| system.reads.get(variable).is_none()) else { return };
        let family = self.families.entry(self.head(variable)).or_default();
        family.constants.extend(limit.into_iter().chain(
            (added != 0 && limit.is_some()).then(|| signed(added.wrapping_neg() & mask(own.width()), own.width())),
        ));
        family.terms.insert(moved);
        family.terms.extend((op != Op::Add && limit.is_none()).then_some(own));
        family.is_signed |= op == Op::SLt || terms.under(Op::SignExtend, moved).is_some();
        family.is_unsigned |= op == Op::ULt;
    }

    pub fn head(&self, mut variable: Term) -> Term {
        while let Some(&parent) = self.parents.get(&variable) {
            variable = parent;
        }
        variable
    }

    /// The head of the family of a term's first variable.
    pub fn head_of(&self, terms: &Terms, term: Term) -> Option<Term> {
        sources(terms, term).first().map(|&variable| self.head(variable))
    }

    pub fn family(&self, variable: Term) -> Option<&Family> {
        self.families.get(&self.head(variable))
    }

    /// `name` is that of a variable, or the shown name of an array.
    pub fn tests(&self, name: &str) -> impl Iterator<Item = (i64, bool)> {
        self.tested.get(name).into_iter().flatten().copied()
    }

    pub fn is_index(&self, terms: &Terms, array: &str, term: Term) -> bool {
        let head = self.head_of(terms, term);
        self.indices.get(array).is_some_and(|indices| indices.iter().any(|&index| Some(self.head(index)) == head))
    }
}
