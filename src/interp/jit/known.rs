//! What the code before an instruction has already found out, and need not test again.

use rustc_hash::FxHashMap;

use crate::program::Slot;

/// Each says more than the one before.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tag {
    #[default]
    Any,
    Concrete,
    Plain,
}

#[derive(Clone, Default)]
pub struct Known {
    tags: FxHashMap<Slot, Tag>,
    /// The slot whose bits are also in `rax`.
    pub in_rax: Option<Slot>,
}

impl Known {
    pub fn is_nothing(&self) -> bool {
        self.in_rax.is_none() && self.tags.is_empty()
    }

    pub fn tag(&self, slot: Slot) -> Tag {
        self.tags.get(&slot).copied().unwrap_or_default()
    }

    pub fn set_tag(&mut self, slot: Slot, tag: Tag) {
        match tag {
            Tag::Any => self.tags.remove(&slot),
            _ => self.tags.insert(slot, tag),
        };
    }

    /// Keeps what also holds on another way to the same place.
    pub fn meet(&mut self, other: &Known) {
        self.in_rax = self.in_rax.filter(|&slot| other.in_rax == Some(slot));
        self.tags.retain(|&slot, tag| {
            *tag = other.tag(slot).min(*tag);
            *tag != Tag::Any
        });
    }
}
