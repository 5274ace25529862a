//! Hides the parts of linked structures that nothing else points into, so that all their sizes have few outlines.
//!
//! A *tree* is all that hangs from one pointer, and becomes its root alone. A *run* is a row of objects on the way from
//! one object to another, and becomes a count on the first one's pointer.

use std::collections::{BTreeMap, BTreeSet};

use super::grammar::{Choice, Grammar, Kind, Link, Sort, kind_of};
use super::survey::{Heap, Pointer, Target, is_dead, is_global};
use crate::harness::Extent;
use crate::inputs::{self, Inputs, Promise};
use crate::machine::Machine;
use crate::memory::{Background, Member, ObjectId, Storage, Value};
use crate::term::Term;

/// Where a pointer lies. `None` is a root or an array.
type Holder = Option<(ObjectId, u64)>;

struct Folder<'f, 'a> {
    machine: &'f Machine<'a>,
    heap: &'f mut Heap,
    grammar: &'f mut Grammar,
    holders: BTreeMap<Target, Vec<Holder>>,
}

fn holders(heap: &Heap) -> BTreeMap<Target, Vec<Holder>> {
    let mut all = BTreeMap::<Target, Vec<Holder>>::new();
    heap.root_targets().for_each(|target| all.entry(target).or_default().push(None));
    for (&id, block) in &heap.blocks {
        block
            .pointers
            .iter()
            .for_each(|(&offset, pointer)| all.entry(pointer.target).or_default().push(Some((id, offset))));
        block.array_target.into_iter().for_each(|target| all.entry(Target::Object(target)).or_default().push(None));
    }
    all
}

pub fn fold(machine: &Machine, heap: &mut Heap, grammar: &mut Grammar) {
    loop {
        let mut folder = Folder { machine, holders: holders(heap), heap, grammar };
        let candidates = Vec::from_iter(
            folder
                .heap
                .blocks
                .keys()
                .copied()
                .filter(|&id| folder.heap.blocks[&id].tree.is_none() && folder.has_sort(id) && folder.recurs(id)),
        );
        if !candidates.into_iter().any(|id| folder.fold_tree(id) || folder.fold_run(id).is_some()) {
            return;
        }
    }
}

impl Folder<'_, '_> {
    fn holders_of(&self, id: ObjectId) -> &[Holder] {
        self.holders.get(&Target::Object(id)).map_or(&[], |holders| holders)
    }

    /// Whether a sort can describe the object.
    fn has_sort(&self, id: ObjectId) -> bool {
        let (object, block, (kind, words)) =
            (self.machine.object(id), &self.heap.blocks[&id], kind_of(self.machine, id));
        let is_described = block.array_target.is_none() && block.pointers.keys().all(|offset| offset / 8 < words);
        let is_set = |word: u64| block.data.load(self.machine.terms, 8 * word, 8).is_ok_and(Value::is_defined);
        is_described
            && match kind {
                Kind::Made(..) => object.storage == Storage::Heap,
                Kind::Input(_) => words > 0 && (block.tree.is_some() || (0..words).all(is_set)),
            }
    }

    /// Whether another object of its kind leads to it. Other objects are few, and are best kept as they are.
    fn recurs(&self, id: ObjectId) -> bool {
        let kind = kind_of(self.machine, id).0;
        let (mut pending, mut seen) = (vec![id], BTreeSet::from([id]));
        while let Some(held) = pending.pop() {
            for &(holder, _) in self.holders_of(held).iter().flatten().filter(|&&(holder, _)| self.has_sort(holder)) {
                if seen.insert(holder) {
                    if kind_of(self.machine, holder).0 == kind {
                        return true;
                    }
                    pending.push(holder);
                }
            }
        }
        false
    }

    /// The promise of an input with no pointers, if another that has not been used yet could stand for it.
    fn unused_like(&self, id: ObjectId) -> Option<Option<Promise>> {
        let (input, pointee) = self.machine.state.get::<Inputs>().input_at(id)?;
        let block = &self.heap.blocks[&id];
        let is_promised = |promise: Promise| match &inputs::promised_field(self.machine, promise).rule {
            crate::harness::Rule::Pointer(target) if let Extent::String { .. } = target.extent => {
                block.data.unknown().is_some_and(|array| array.terminator.is_some())
            }
            _ => true,
        };
        (pointee.size.is_none()
            && block.tree.is_none()
            && block.data.is_unwritten()
            && input.promise.is_none_or(is_promised))
        .then_some(input.promise)
    }

    /// Whether a choice can stand for the pointer, and for all that it leads to.
    fn is_absorbable(&self, pointer: &Pointer) -> bool {
        let is_alone = self.holders[&pointer.target].len() == 1;
        let is_direct = pointer.hidden.is(0);
        match pointer.target {
            Target::Object(id) if is_dead(self.machine, id) => is_direct,
            _ if !pointer.offset.is_constant() || !pointer.member.is_known() => false,
            Target::Open(_) => is_alone && is_direct && pointer.offset.is(0),
            Target::Object(id) if is_global(self.machine, id) => is_direct && !self.heap.blocks.contains_key(&id),
            Target::Object(id) if self.unused_like(id).is_some() => is_alone && is_direct && pointer.offset.is(0),
            Target::Object(id) => {
                is_alone
                    && self.has_sort(id)
                    && self.heap.blocks[&id].pointers.values().all(|inner| self.is_absorbable(inner))
            }
        }
    }

    /// Takes what the pointer leads to out of the heap. Gives the choice for it, and the count of objects that went.
    fn absorb(&mut self, pointer: Pointer) -> (Choice, Term) {
        let (terms, none) = (self.machine.terms, Term::long(0));
        // A size that was tied to the holder's numbers becomes any size.
        let open = |promise: Option<Promise>, is_nonnull| Choice::Open {
            promise: promise.map(|own| Promise { size: own.size.map(|_| none), ..own }),
            is_nonnull,
        };
        match pointer.target {
            Target::Open(at) => (open(self.heap.opens[at].promise, self.heap.opens[at].is_nonnull), none),
            Target::Object(id) if is_dead(self.machine, id) => (Choice::number(terms, Value::UNDEFINED), none),
            Target::Object(id) if is_global(self.machine, id) => {
                let start = Value::pointer(self.machine.object(id).base, id);
                (Choice::Global(start.offset_by(terms, pointer.offset).with_member(terms, pointer.member)), none)
            }
            Target::Object(id) if let Some(promise) = self.unused_like(id) => {
                self.heap.blocks.remove(&id);
                (open(promise, true), none)
            }
            Target::Object(id) => {
                let (sort, count) = self.heap.blocks[&id].tree.unwrap_or_else(|| self.describe(id, None));
                self.heap.blocks.remove(&id);
                (
                    Choice::Tree {
                        sort,
                        offset: pointer.offset.raw(),
                        member: pointer.member,
                        is_far: !pointer.hidden.is(0),
                    },
                    terms.add(count, pointer.hidden),
                )
            }
        }
    }

    /// Adds the object to the grammar, and absorbs all its pointers but those of the link. Gives its sort and the count.
    fn describe(&mut self, id: ObjectId, link: Option<Link>) -> (usize, Term) {
        let (terms, block, (kind, count)) =
            (self.machine.terms, self.heap.blocks[&id].clone(), kind_of(self.machine, id));
        let (mut words, mut objects) = (Vec::new(), Term::long(1));
        for offset in (0..count).map(|word| 8 * word) {
            words.push(match block.pointers.get(&offset) {
                _ if link.is_some_and(|link| link.next == offset || link.back == Some(offset)) => Vec::new(),
                Some(&pointer) => {
                    let (choice, more) = self.absorb(pointer);
                    objects = terms.add(objects, more);
                    vec![choice]
                }
                None => vec![Choice::number(terms, block.data.load(terms, offset, 8).unwrap_or(Value::UNDEFINED))],
            });
        }
        let promise = self.machine.state.get::<Inputs>().input_at(id).and_then(|(input, _)| input.promise);
        (
            self.grammar.add(Sort {
                kind,
                link,
                variants: vec![words],
                promise,
                alignment: self.machine.object(id).alignment,
            }),
            objects,
        )
    }

    fn fold_tree(&mut self, id: ObjectId) -> bool {
        let is_tree = matches!(self.holders_of(id), [Some(_)])
            && self.heap.blocks[&id].pointers.values().all(|pointer| self.is_absorbable(pointer));
        if is_tree {
            let tree = Some(self.describe(id, None));
            let block = self.heap.blocks.get_mut(&id).expect("it is the root");
            (block.tree, block.pointers, block.data) = (tree, BTreeMap::new(), Background::Undefined.into());
        }
        is_tree
    }

    fn pointer_at(&self, (holder, offset): (ObjectId, u64)) -> Option<Pointer> {
        self.heap.blocks.get(&holder)?.pointers.get(&offset).copied()
    }

    fn fold_run(&mut self, id: ObjectId) -> Option<()> {
        let links = self.heap.blocks[&id].pointers.iter().filter(|(_, pointer)| !self.is_absorbable(pointer));
        let links = Vec::from_iter(links.map(|(&offset, &pointer)| (offset, pointer)));
        let holders = self.holders_of(id).iter().copied().collect::<Option<Vec<_>>>()?;
        let arriving = self.pointer_at(*holders.first()?)?;
        let entry = arriving.offset.value()?;
        let is_plain = |pointer: Pointer| pointer.offset.is(entry) && pointer.member == Member::NONE;
        holders.iter().all(|&holder| self.pointer_at(holder).is_some_and(is_plain)).then_some(())?;
        let neighbour = |pointer: Pointer, offset: u64| match pointer.target {
            Target::Object(other) if other != id => {
                Some((other, pointer.offset.value()?.wrapping_add(offset).wrapping_sub(entry)))
            }
            _ => None,
        };
        let (link, before, after) = match (&links[..], &holders[..]) {
            // The last object of a list that is linked both ways also leads back to its holder.
            (&[(next, onward)], &[before]) if ![before.0, id].map(Target::Object).contains(&onward.target) => {
                (Link { entry, next, back: None }, before, None)
            }
            (&[(next, onward), (back, backward)], [_, _]) => {
                let (before, after) = (neighbour(backward, next)?, neighbour(onward, back)?);
                let is_mutual = before != after && holders.contains(&before) && holders.contains(&after);
                (is_mutual && backward.hidden.is(0) && self.pointer_at(after)?.hidden.is(0)).then_some(())?;
                (Link { entry, next, back: Some(back) }, before, Some((after, backward)))
            }
            _ => return None,
        };
        let fields = [(kind_of(self.machine, before.0).0, before.1), (kind_of(self.machine, id).0, link.next)];
        self.grammar.may_chain(fields, link).then_some(())?;
        let (terms, onward) = (self.machine.terms, links[0].1);
        let (sort, count) = self.describe(id, Some(link));
        self.grammar.add_to_chain(fields, sort);
        self.heap.blocks.remove(&id);
        let hidden = terms.add(terms.add(self.pointer_at(before)?.hidden, count), onward.hidden);
        for ((holder, offset), pointer) in [(before, Pointer { hidden, ..onward })].into_iter().chain(after) {
            self.heap.blocks.get_mut(&holder)?.pointers.insert(offset, pointer);
        }
        Some(())
    }
}
