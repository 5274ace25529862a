//! Invariants as a person reads them.

use super::clauses::{Place, Role, SEPARATOR, System};
use super::names::OF_LIBRARY;
use super::query::Fact;
use crate::machine::Image;
use crate::record::{Invariant, Location};
use crate::term::{Term, Terms};

fn text(terms: &Terms, system: &System, own: &[Term], term: Term) -> String {
    let variables = terms.variables(&[term]);
    let spell = |name: String| {
        let variable =
            variables.iter().find(|&&own| terms.variable(own).is_some_and(|own| **terms.name(own.0) == name));
        let shown = name.split(SEPARATOR).next().unwrap_or_default();
        match variable.and_then(|&own| system.reads.get(own)) {
            Some(read) if read.is_mask => format!("undefined({shown}[{}])", text(terms, system, own, read.offset)),
            Some(read) => format!("{shown}[{}]", text(terms, system, own, read.offset)),
            None if name.ends_with(SEPARATOR) || !name.contains(SEPARATOR) => shown.into(),
            None if variable.is_some_and(|variable| own.contains(variable)) => shown.into(),
            None => format!("old({shown})"),
        }
    };
    terms.to_infix(term, &spell).split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn invariants(image: &Image, terms: &Terms, system: &System, facts: &[Vec<Fact>]) -> Vec<Invariant> {
    let mut all = Vec::new();
    for (predicate, facts) in system.predicates.iter().zip(facts) {
        let (kind, counters) = match predicate.role {
            Role::Loop { is_first, rounds } if predicate.place == Place::BetweenCalls => {
                ("sequence", vec![is_first, rounds])
            }
            Role::Loop { is_first, rounds } => ("loop", vec![is_first, rounds]),
            Role::Call => ("call", Vec::new()),
            Role::Return => ("return", Vec::new()),
        };
        let own = [&predicate.variables[..], &counters].concat();
        let spell = |fact: &Fact| match fact.defines {
            Some((variable, value)) => [variable, value].map(|term| text(terms, system, &own, term)).join(" == "),
            None => text(terms, system, &own, fact.holds),
        };
        let invariant = Invariant {
            kind: kind.into(),
            location: Location::new(image, predicate.site),
            holds: facts.iter().map(spell).filter(|fact| !fact.contains(OF_LIBRARY)).collect(),
        };
        // A loop that is never reached has the invariant `false`, which tells nothing. Nor do the library's.
        if predicate.place != Place::Start
            && !image.program.function(predicate.site.function).built_in
            && !all.contains(&invariant)
            && facts.iter().all(|fact| fact.holds != Term::FALSE)
        {
            all.push(invariant);
        }
    }
    // A place has an invariant for each shape that the heap has there, and most of those need no fact.
    let telling = Vec::from_iter(
        all.iter().filter(|own| !own.holds.is_empty()).map(|own| (own.kind.clone(), own.location.clone())),
    );
    all.retain(|own| {
        !own.holds.is_empty() || own.kind != "sequence" && !telling.contains(&(own.kind.clone(), own.location.clone()))
    });
    all
}
