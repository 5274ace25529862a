//! The folded parts of a running state. An object next to one is withheld, and is unfolded when the program uses it.

use std::collections::{BTreeMap, BTreeSet};

use triomphe::Arc;

use super::grammar::{Choice, Grammar, Half, Kind, kind_of};

use crate::inputs;
use crate::machine::{Component, Machine, State};
use crate::memory::{Background, ObjectId, Storage, Unknown, Value};
use crate::outcome::{Ending, OrEnd, Reason};
use crate::term::Term;

/// The most cases of one object.
const MOST_CASES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub struct Run {
    /// Its count of objects, which may be zero.
    pub hidden: Term,
    /// If it is linked both ways, the pointer that leads back into it.
    pub back: Option<(ObjectId, u64)>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Folds {
    /// By the pointer that each follows, which leads straight to the object after it meanwhile.
    pub runs: BTreeMap<(ObjectId, u64), Run>,
    /// The sort and the count of objects of each.
    pub trees: BTreeMap<ObjectId, (usize, Term)>,
    /// Under a contract, a pointer to each object that the caller has passed.
    pub pinned: Vec<Value>,
    /// The true size of each object that is withheld.
    sizes: BTreeMap<ObjectId, Option<Term>>,
}

impl Component for Folds {
    fn join(&self, other: &Folds) -> Option<Folds> {
        self.repeats(other).then(|| self.clone())
    }

    fn repeats(&self, head: &Folds) -> bool {
        self == head
    }

    fn share_with(&self, earlier: &Folds) -> Folds {
        earlier.clone()
    }
}

impl Folds {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty() && self.trees.is_empty()
    }
}

pub fn beyond_proof(machine: &Machine, what: &str) -> Box<Ending> {
    machine.gap(Reason::Unmodelled(what.into()))
}

pub fn hidden_after(state: &State, holder: ObjectId, offset: u64) -> Term {
    state.get::<Folds>().runs.get(&(holder, offset)).map_or(Term::long(0), |run| run.hidden)
}

pub fn withhold(machine: &mut Machine) {
    let folds = machine.state.get::<Folds>();
    let ends = folds.runs.iter().flat_map(|(start, run)| [Some(start.0), run.back.map(|back| back.0)]).flatten();
    for id in BTreeSet::from_iter(ends.chain(folds.trees.keys().copied())) {
        let object = machine.state.memory.get_mut(&machine.image.globals, id);
        object.is_withheld = true;
        let size = object.size.replace(Term::long(0));
        machine.state.get_mut::<Folds>().sizes.insert(id, size);
    }
}

pub fn release(machine: &mut Machine) {
    for (id, size) in machine.state.get::<Folds>().sizes.clone() {
        let object = machine.state.memory.get_mut(&machine.image.globals, id);
        (object.size, object.is_withheld) = (size, false);
        machine.state.get_mut::<Folds>().sizes.remove(&id);
    }
}

/// One way to unfold an object.
#[derive(Clone)]
pub enum Case {
    Tree(Vec<Option<Choice>>),
    EmptyRun((ObjectId, u64)),
    Run((ObjectId, u64), usize, Vec<Option<Choice>>),
}

/// The state must have nothing withheld. `None` if there are too many.
pub fn cases(machine: &Machine, grammar: &Grammar, id: ObjectId) -> Option<Vec<Case>> {
    let product = |variant: &Vec<Vec<Choice>>| {
        let mut all = vec![Vec::new()];
        for choices in variant {
            let choices = if choices.is_empty() { vec![None] } else { choices.iter().copied().map(Some).collect() };
            all = all
                .iter()
                .flat_map(|earlier| choices.iter().map(move |&choice| [&earlier[..], &[choice]].concat()))
                .collect();
            (all.len() <= MOST_CASES).then_some(())?;
        }
        Some(all)
    };
    let words =
        |sort: usize| Some(grammar.sorts[sort].variants.iter().map(product).collect::<Option<Vec<_>>>()?.concat());
    let folds = machine.state.get::<Folds>();
    if let Some(&(sort, _)) = folds.trees.get(&id) {
        return Some(words(sort)?.into_iter().map(Case::Tree).collect());
    }
    let (&start, _) =
        folds.runs.iter().find(|(start, run)| start.0 == id || run.back.is_some_and(|back| back.0 == id))?;
    let mut cases = vec![Case::EmptyRun(start)];
    for &sort in &grammar.chain(kind_of(machine, start.0).0, start.1)?.sorts {
        cases.extend(words(sort)?.into_iter().map(|words| Case::Run(start, sort, words)));
    }
    Some(cases)
}

/// Any count of objects, which no memory could hold more of.
fn any_count(machine: &mut Machine, least: u64) -> OrEnd<Term> {
    let count = inputs::new_number(machine, "objects", 64);
    machine.assume(machine.terms.between(count, least, machine.space().largest_object)).map(|()| count)
}

/// An object of the sort, whose words are yet to be filled in.
fn make(machine: &mut Machine, grammar: &Grammar, sort: usize) -> OrEnd<(ObjectId, Value)> {
    let sort = &grammar.sorts[sort];
    let array = inputs::new_array(machine, "bytes", 1);
    let pointer = match (sort.kind, sort.promise) {
        (Kind::Input(_), promise) => inputs::new_object(
            machine,
            promise.expect("an input of a type has one"),
            Background::Unknown(Arc::new(array)).into(),
        )?,
        (Kind::Made(_, Some(size)), _) => {
            machine.allocate(Storage::Heap, Term::long(size), Background::Undefined.into())?
        }
        (Kind::Made(_, None), _) => {
            let size = any_count(machine, 0)?;
            machine.allocate(
                Storage::Heap,
                size,
                Background::Unknown(Arc::new(Unknown { may_be_undefined: true, ..array })).into(),
            )?
        }
    };
    let id = pointer.origin().as_object().expect("it was just made");
    let object = machine.state.memory.get_mut(&machine.image.globals, id);
    object.alignment = sort.alignment;
    if let Kind::Made(site, _) = sort.kind {
        object.allocated = site;
    }
    Ok((id, pointer))
}

fn store_number(machine: &mut Machine, id: ObjectId, offset: u64, halves: [Half; 2]) {
    let terms = machine.terms;
    let mut part =
        |known: Option<u32>, width: u8| known.map_or_else(|| inputs::new_number(machine, "member", width), Term::word);
    let parts = match halves {
        [low, high] if low == high && low.bits.is_none() && low.undefined == Some(0) => {
            vec![(0, 8, part(None, 64).into())]
        }
        _ => Vec::from_iter([0, 4].into_iter().zip(halves).map(|(at, half)| {
            (at, 4, Value::from(part(half.bits, 32)).with_undefined(terms, part(half.undefined, 32)))
        })),
    };
    parts.into_iter().for_each(|(at, bytes, value)| machine.content_mut(id).store(terms, offset + at, bytes, value));
}

/// Gives an object these words. It has `total` objects with all that they lead to and with the rest, if there `has_rest`.
/// Gives the count of that rest.
fn fill(
    machine: &mut Machine,
    grammar: &Grammar,
    id: ObjectId,
    words: &[Option<Choice>],
    total: Term,
    has_rest: bool,
) -> OrEnd<Term> {
    let terms = machine.terms;
    let parts = |choice: &Option<Choice>| {
        if let Some(Choice::Tree { is_far, .. }) = choice { 1 + usize::from(*is_far) } else { 0 }
    };
    let mut parts_left = words.iter().map(parts).sum::<usize>() + usize::from(has_rest);
    machine.assume(terms.nonzero(total))?;
    let mut left = terms.plus(total, u64::MAX);
    let mut take = |machine: &mut Machine, least: u64| {
        parts_left -= 1;
        let count = if parts_left == 0 { left } else { any_count(machine, least)? };
        machine.assume(terms.and(terms.ule(Term::long(least), count), terms.ule(count, left)))?;
        left = terms.sub(left, count);
        OrEnd::Ok(count)
    };
    for (offset, choice) in (0..).step_by(8).zip(words) {
        let value = match *choice {
            None => continue,
            Some(Choice::Number(halves)) => {
                store_number(machine, id, offset, halves);
                continue;
            }
            Some(Choice::Global(value)) => value,
            Some(Choice::Open { mut promise, is_nonnull }) => {
                if let Some(size) = promise.as_mut().and_then(|promise| promise.size.as_mut()) {
                    *size = any_count(machine, 0)?;
                }
                inputs::new_pointer(machine, "pointer", promise, is_nonnull)?.into()
            }
            Some(Choice::Tree { sort, offset: entry, member, is_far }) => {
                let (root, pointer) = make(machine, grammar, sort)?;
                let count = take(machine, 1)?;
                let run = is_far
                    .then(|| take(machine, 0))
                    .transpose()?
                    .map(|hidden| ((id, offset), Run { hidden, back: None }));
                let folds = machine.state.get_mut::<Folds>();
                folds.trees.insert(root, (sort, count));
                folds.runs.extend(run);
                pointer.offset_by(terms, Term::long(entry)).with_member(terms, member)
            }
        };
        machine.content_mut(id).store(terms, offset, 8, value);
    }
    if !has_rest {
        machine.assume(terms.equals(left, 0))?;
    }
    Ok(left)
}

/// Unfolds the object by one step. The state must have nothing withheld.
pub fn unfold(machine: &mut Machine, grammar: &Grammar, id: ObjectId, case: &Case) -> OrEnd<()> {
    let terms = machine.terms;
    let folds = machine.state.get_mut::<Folds>();
    let (start, sort, words) = match case {
        Case::Tree(words) => {
            let (sort, count) = folds.trees.remove(&id).expect("it is a tree");
            // Its words say all that there is, unless it has none.
            if matches!(grammar.sorts[sort].kind, Kind::Input(_) | Kind::Made(_, None)) {
                let may_be_undefined = grammar.sorts[sort].promise.is_none();
                let array = Unknown { may_be_undefined, ..inputs::new_array(machine, "bytes", 1) };
                *machine.content_mut(id) = Background::Unknown(Arc::new(array)).into();
            }
            return fill(machine, grammar, id, words, count, false).map(drop);
        }
        Case::EmptyRun(start) => {
            let run = folds.runs.remove(start).expect("it is a run");
            return machine.assume(terms.equals(run.hidden, 0));
        }
        Case::Run(start, sort, words) => (*start, *sort, words),
    };
    let run = folds.runs.remove(&start).expect("it is a run");
    let link = grammar.sorts[sort].link.expect("it is in a chain");
    if link.back.is_some() != run.back.is_some() {
        return Err(beyond_proof(machine, "a list that is linked both ways only in part"));
    }
    let (new, pointer) = make(machine, grammar, sort)?;
    let hidden = fill(machine, grammar, new, words, run.hidden, true)?;
    let pointer = pointer.offset_by(terms, Term::long(link.entry));
    for ((holder, offset), own) in [(start, link.next)].into_iter().chain(run.back.zip(link.back)) {
        let old = machine.object(holder).content.load(terms, offset, 8).map_err(|error| machine.gap(error.into()))?;
        machine.content_mut(new).store(terms, own, 8, old);
        machine.content_mut(holder).store(terms, offset, 8, pointer);
    }
    // The rest of the run lies on the side of the new object that the program has not asked for.
    let rest = match link.back {
        Some(back) if start.0 != id => (start, Run { hidden, back: Some((new, back)) }),
        _ => ((new, link.next), Run { hidden, ..run }),
    };
    machine.state.get_mut::<Folds>().runs.extend((!hidden.is(0)).then_some(rest));
    Ok(())
}
