//! Heap blocks that nothing reaches when the program ends.

use std::collections::BTreeMap;

use super::{Fault, FaultKind, Machine, OrEnd};
use crate::memory::{Object, ObjectId, Origin, Provenance, Storage, Value};
use crate::term::Term;

impl Machine<'_> {
    /// The objects that a value points into, each with the condition under which it does.
    fn targets(
        &self,
        origin: Origin,
        address: impl FnOnce() -> Option<u64>,
        objects: &[(ObjectId, &Object)],
    ) -> Vec<(ObjectId, Term)> {
        let terms = self.terms;
        match origin.provenance(terms) {
            Provenance::Object(id) => vec![(id, Term::TRUE)],
            Provenance::Choice(code) => {
                let when = |&(id, _): &(ObjectId, &Object)| (id, terms.eq(code, Origin::object(id).to_term(terms)));
                objects.iter().map(when).filter(|&(_, condition)| condition != Term::FALSE).collect()
            }
            Provenance::Wild => {
                let address = address();
                let holds = |object: &Object| {
                    address
                        .zip(object.size)
                        .is_some_and(|(address, size)| address.wrapping_sub(object.base) <= terms.bounds(size).max)
                };
                objects.iter().filter(|(_, object)| holds(object)).map(|&(id, _)| (id, Term::TRUE)).collect()
            }
            Provenance::None | Provenance::Input(_) => Vec::new(),
        }
    }

    /// For each live heap block, the condition under which something still reaches it.
    fn reachability(&self, roots: &[Value], stack_is_live: bool) -> Vec<(ObjectId, Term)> {
        let terms = self.terms;
        let mut objects = self.state.memory.touched();
        objects.retain(|(_, object)| object.released.is_none() && (stack_is_live || object.storage != Storage::Stack));
        let mut edges = BTreeMap::new();
        let mut reached = BTreeMap::new();
        for &(id, object) in &objects {
            let word = |offset: Option<u64>| object.content.load(terms, offset? & !7, 8).ok()?.term(terms, 64).value();
            let targets = object.content.pointers(terms).into_iter().flat_map(|held| {
                let targets = self.targets(held.origin, || word(held.offset.value()), &objects).into_iter();
                targets.map(move |(target, when)| (target, terms.and(held.is_there, when)))
            });
            edges.insert(id, targets.collect::<Vec<_>>());
            reached.insert(id, Term::boolean(object.storage != Storage::Heap));
        }
        let from_roots =
            roots.iter().flat_map(|root| self.targets(root.origin(), || root.term(terms, 64).value(), &objects));
        let mut pending: Vec<(ObjectId, Term)> = from_roots.collect();
        pending.extend(reached.iter().filter(|&(_, &is)| is == Term::TRUE).flat_map(|(id, _)| edges[id].clone()));
        // Each round follows one more pointer, and no shortest route is longer than this.
        for _ in 0..objects.len() {
            let mut changed = std::collections::BTreeSet::new();
            for (id, condition) in std::mem::take(&mut pending) {
                if let Some(known) = reached.get_mut(&id).filter(|known| terms.or(**known, condition) != **known) {
                    *known = terms.or(*known, condition);
                    changed.insert(id);
                }
            }
            for id in changed {
                pending.extend(edges[&id].iter().map(|&(target, when)| (target, terms.and(reached[&id], when))));
            }
        }
        reached.into_iter().filter(|&(_, condition)| condition != Term::TRUE).collect()
    }

    /// Globals and inputs are always roots. A leak is blamed on the allocation.
    pub fn check_leaks(&mut self, roots: Vec<Value>, stack_is_live: bool) -> OrEnd<()> {
        if self.state.memory.live_heap_blocks == 0 || !self.checks(FaultKind::Leak) {
            return Ok(());
        }
        for (id, reached) in self.reachability(&roots, stack_is_live) {
            self.require(reached, |machine| {
                let block = machine.object(id);
                let size = block.size.and_then(Term::value).map(|size| format!("{size}-byte ")).unwrap_or_default();
                let fault = machine.fault(
                    FaultKind::Leak,
                    format!("this {size}block is never freed, and nothing points to it at the end"),
                );
                Fault { site: block.allocated, ..fault.about(id) }
            })?;
        }
        Ok(())
    }
}
