//! The numbers of a template that a loop may count up or down.

use std::collections::BTreeSet;

use super::picture::{Holder, Owner, Part, Picture, Sketch};
use super::survey::Root;
use super::template::{Instance, Spot};
use crate::induction::clauses::Measure;
use crate::machine::Image;
use crate::memory::{Storage, Value};
use crate::term::{Op, Term, Terms};

/// How many objects of the heap the owner stands for.
fn weight(terms: &Terms, picture: &Picture, owner: Owner) -> Option<Term> {
    let Owner::Object(at) = owner else { return None };
    let Sketch::Object(outward) = &picture.outline.sketches[at] else { return None };
    matches!(outward.storage, Storage::Heap | Storage::Input)
        .then(|| picture.term(terms, Part::Count(at)).unwrap_or(Term::long(1)))
}

fn pointers_in(picture: &Picture, owner: Owner) -> impl Iterator<Item = (u64, Owner)> {
    let range = picture.outline.pointers.range(Holder::Word(owner, 0)..=Holder::Word(owner, u64::MAX));
    range.filter_map(
        |(holder, &target)| if let Holder::Word(_, offset) = *holder { Some((offset, target)) } else { None },
    )
}

/// The objects that these lead to, through the pointers at one offset or through all.
fn count_from(terms: &Terms, picture: &Picture, mut pending: Vec<Owner>, through: Option<u64>) -> Term {
    let hidden = |owner: Owner, offset: u64| {
        picture.term(terms, Part::Hidden(Holder::Word(owner, offset))).expect("a pointer has all its parts")
    };
    let (mut seen, mut count) = (BTreeSet::new(), Term::long(0));
    while let Some(owner) = pending.pop() {
        let Some(own) = weight(terms, picture, owner).filter(|_| seen.insert(owner)) else { continue };
        count = terms.add(count, own);
        for (offset, target) in
            pointers_in(picture, owner).filter(|&(offset, _)| through.is_none_or(|wanted| wanted == offset))
        {
            count = terms.add(count, hidden(owner, offset));
            // A run that is linked both ways is counted on one of its two pointers.
            let opposite = pointers_in(picture, target)
                .filter(|&(back, holder)| through.is_some() && holder == owner && back != offset);
            count = opposite.fold(count, |count, (back, _)| terms.add(count, hidden(target, back)));
            pending.push(target);
        }
    }
    count
}

/// The counts of objects in a picture that has folded some.
fn counts(terms: &Terms, picture: &Picture, links: &BTreeSet<u64>) -> Vec<Measure> {
    let count = |name: String, value: Term| Measure { name, value, is_count: true };
    let all = (0..picture.originals.len()).filter_map(|at| weight(terms, picture, Owner::Object(at)));
    let hidden = picture
        .numbers
        .iter()
        .filter(|(part, _)| matches!(part, Part::Hidden(_)))
        .map(|(_, value)| value.term(terms, 64));
    let mut counts =
        vec![count("all objects".into(), all.chain(hidden).fold(Term::long(0), |sum, more| terms.add(sum, more)))];
    let is_named = |holder: &Holder| {
        !matches!(
            holder,
            Holder::Root(Root::Local(_) | Root::Stream(_) | Root::Argument(_) | Root::CommandLine(_))
                | Holder::Word(Owner::Object(_), _)
        )
    };
    for (holder, &target) in picture.outline.pointers.iter().filter(|(holder, _)| is_named(holder)) {
        for through in [None].into_iter().chain(links.iter().copied().map(Some)) {
            counts.push(count(
                format!("from {holder:?} through {through:?}"),
                count_from(terms, picture, vec![target], through),
            ));
        }
    }
    counts
}

/// `links` are the offsets through which lists are linked both ways, and are `None` if nothing has been folded.
pub fn measures(image: &Image, terms: &Terms, instance: &Instance, links: Option<&BTreeSet<u64>>) -> Vec<Measure> {
    let picture = &instance.picture;
    let measure = |spot: Spot, value: Term| Measure { name: format!("{spot:?}"), value, is_count: false };
    let whole = |value: Value| if value.is_symbolic() { Term::from_handle(value.bits) } else { Term::long(value.bits) };
    let numbers =
        picture.numbers.iter().filter(|(part, _)| matches!(part, Part::Number(_) | Part::Offset(_) | Part::Size(_)));
    let mut measures = Vec::from_iter(numbers.map(|(&part, &value)| measure(Spot::Part(part), whole(value))));
    for (&owner, data) in &picture.data {
        let words = data.written_words();
        let is_small = words.len() <= 32 || picture.size_of(image, terms, owner).is_none();
        for offset in words.into_iter().filter(|_| is_small) {
            let cell = [8, 4, 2, 1]
                .into_iter()
                .filter(|&bytes| offset.is_multiple_of(bytes.into()))
                .find_map(|bytes| data.load_quickly(terms, offset, bytes).filter(|value| value.is_symbolic()));
            let is_inner = |value: &Value| {
                offset % 8 == 4 && terms.view(whole(*value)).is_some_and(|(op, _)| matches!(op, Op::Extract(_)))
            };
            measures.extend(
                cell.filter(|value| !is_inner(value)).map(|value| measure(Spot::Cell(owner, offset), whole(value))),
            );
        }
    }
    let others = instance.variables.iter().filter(|variable| {
        matches!(variable.spot, Spot::Cell(..)) && measures.iter().all(|known| known.value != variable.bits)
    });
    measures.extend(Vec::from_iter(others.map(|variable| measure(variable.spot, variable.bits))));
    measures.extend(links.into_iter().flat_map(|links| counts(terms, picture, links)));
    measures
}
