//! What code that is not there may store through the pointers that it is given.

use std::collections::BTreeSet;

use super::{InputId, Limit, Machine, OrEnd, Place, Reason};
use crate::memory::{Offsets, Provenance, Value};
use crate::term::Term;

/// How much of an input of undeclared size is changed, beyond what has been reached.
const UNSIZED_BYTES: i64 = 256;
const MOST_BYTES: u64 = 1 << 24;

impl Machine<'_> {
    /// Follows each address that a pointer can be on a path of its own.
    pub fn pin(&mut self, pointer: Value) -> OrEnd<Value> {
        let (terms, bits) = (self.terms, pointer.term(self.terms, 64));
        let object = match pointer.implied_origin(terms).provenance(terms) {
            _ if pointer.is_known() || !pointer.is_defined() => None,
            Provenance::Object(_) | Provenance::Choice(_) => self.resolve(pointer, bits)?,
            // What has not been read is as unknown as it can be.
            Provenance::Input(_) => self.object_of_input(pointer),
            _ => None,
        };
        object.map_or(Ok(pointer), |id| Ok(Value::pointer(self.concretize(bits)?, id)))
    }

    /// Puts a new input in at most `most` bytes from a concrete pointer to the end of its object.
    /// Pointers there stay. False if nothing was changed. No decision may follow.
    pub(super) fn overwrite(&mut self, pointer: Value, most: u64, name: &str) -> OrEnd<bool> {
        let (terms, Some(id)) = (self.terms, pointer.origin().as_object()) else { return Ok(false) };
        let object =
            self.state.memory.get(&self.image.globals, id).filter(|own| !own.read_only && own.released.is_none());
        let (Some(object), input) = (object.cloned(), InputId::Unique(name.into())) else { return Ok(false) };
        let start = pointer.bits.wrapping_sub(object.base);
        let size = match (object.size, self.given.map(|_| self.given_size(&input))) {
            (_, Some(None)) => return Ok(false),
            (None, Some(Some(size))) => size,
            (None, None) => {
                (self.greatest_reach(object.base).end.max(start as i64) + UNSIZED_BYTES).abs_diff(start as i64)
            }
            (Some(size), _) => self.bounds(size).max.saturating_sub(start),
        };
        let size = size.min(most);
        if size > MOST_BYTES {
            return Err(self.gap(Reason::Limit(Limit::ChangedBytes)));
        }
        if size > 0 {
            let fresh = self.fresh_structure(input, Term::long(size))?;
            let place = Place { object: id, offsets: Offsets::exactly(start), most: size };
            self.copy_from(place, (&fresh, Offsets::exactly(0)), size, Term::long(size), size)?;
            for (offset, held) in self.held_pointers(&object.content) {
                self.content_mut(id).store(terms, offset, 8, held);
            }
        }
        Ok(size > 0)
    }

    fn held_pointers(&self, content: &crate::memory::Content) -> Vec<(u64, Value)> {
        let offsets = content.pointers(self.terms).into_iter().filter_map(|held| Some(held.offset.value()? & !7));
        let load = |offset: u64| Some((offset, content.load(self.terms, offset, 8).ok()?));
        BTreeSet::from_iter(offsets).into_iter().filter_map(load).collect()
    }

    /// Changes all that the pointers lead to. Each comes with whether its own target is only copied,
    /// and with a name for its new input.
    pub fn havoc(&mut self, mut pending: Vec<(Value, bool, String)>) -> OrEnd<()> {
        let mut seen = BTreeSet::new();
        while let Some((pointer, is_copied, name)) = pending.pop() {
            for id in pointer.origin().candidates(self.terms).into_iter().filter_map(|origin| origin.as_object()) {
                let Some(object) = self.state.memory.get(&self.image.globals, id) else { continue };
                let address = if pointer.is_known() { pointer.bits } else { object.base };
                // The C library's own objects, such as streams, stay as they are.
                let is_library = self.image.program.symbol(id).is_some_and(|symbol| symbol.built_in);
                if !is_library && seen.insert((id, address)) {
                    let name =
                        if pointer.origin().as_object().is_some() { name.clone() } else { format!("{name}|{}", id.0) };
                    let inner = self.held_pointers(&object.content);
                    pending.extend(inner.into_iter().map(|(offset, held)| (held, false, format!("{name}.{offset}"))));
                    self.overwrite(Value::pointer(address, id), if is_copied { 0 } else { u64::MAX }, &name)?;
                }
            }
        }
        Ok(())
    }
}
