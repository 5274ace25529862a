//! A memory as a list of words, which two memories share only if a program cannot tell them apart.

use super::{Memory, Object};
use crate::effort::{Work, cost};
use crate::term::Terms;

impl Memory {
    /// Whether the two have the same live objects, with the same value in each byte. It may say no where they have.
    pub fn is_alike(&self, other: &Memory, globals: &[Object], terms: &Terms) -> bool {
        let has_same_bytes = |own: &Object, old: &Object| {
            let is_same = |offset| own.content.load(terms, offset, 1) == old.content.load(terms, offset, 1);
            let differing = own.content.differing(&old.content);
            differing.is_some_and(|chunks| chunks.flatten().inspect(|_| terms.spend(cost::TERM)).all(is_same))
        };
        self.differing(other).into_iter().all(|id| {
            match [self, other].map(|memory| memory.get(globals, id).filter(|object| object.released.is_none())) {
                [Some(own), Some(old)] => {
                    (own.size, own.read_only) == (old.size, old.read_only) && has_same_bytes(own, old)
                }
                [own, old] => own.is_none() && old.is_none(),
            }
        })
    }

    /// Adds how it differs from `other`. `None` if that takes more than `most` words, or if a write at a symbolic offset
    /// is in the way.
    pub fn describe_changes(
        &self,
        other: &Memory,
        globals: &[Object],
        terms: &Terms,
        most: usize,
        words: &mut Vec<u64>,
    ) -> Option<()> {
        let shape = |object: &Object| {
            let size = object.size.map_or([0, 0], |size| [size.raw(), 1 + u64::from(size.is_constant())]);
            let flags = [object.storage as u8, object.read_only.into(), object.is_withheld.into(), size[1] as u8];
            [object.base, size[0], u64::from(object.alignment) << 32 | u64::from(u32::from_le_bytes(flags))]
        };
        let ids = self.differing(other);
        terms.spend(cost::NODE * ids.len() as Work);
        for id in ids {
            // Any use of a dead object is a fault, but a local may come into scope again.
            let is_gone = |object: &&Object| object.released.is_some() && object.storage != super::Storage::Stack;
            let [own, old] = [self, other].map(|memory| memory.get(globals, id).filter(|object| !is_gone(object)));
            let start = words.len();
            match own {
                None => words.extend(old.map(|_| u64::from(id.0))),
                Some(own) => {
                    let is_alike =
                        |old: &&Object| shape(old) == shape(own) && old.released.is_some() == own.released.is_some();
                    let old =
                        old.filter(is_alike).map(|old| &old.content).filter(|old| old.has_background_of(&own.content));
                    words.extend([u64::from(id.0)
                        | 1 << 32
                        | u64::from(own.released.is_some()) << 33
                        | u64::from(old.is_some()) << 34]);
                    if old.is_none() {
                        words.extend(shape(own));
                    }
                    own.content.describe_changes(old, terms, words)?;
                    match old.is_some() && words.len() == start + 1 {
                        true => words.truncate(start),
                        false => words.push(u64::MAX),
                    }
                }
            }
            (words.len() <= most).then_some(())?;
        }
        Some(())
    }
}
