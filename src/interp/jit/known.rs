//! What the code before an instruction has already found out, and need not test again.

use crate::program::Slot;

/// Older facts are forgotten, so that compiling takes no more than linear time.
const MOST_FACTS: usize = 24;

/// Each says more than the one before, as the methods of `Value` with these names do.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tag {
    #[default]
    Any,
    Known,
    Concrete,
    Plain,
}

/// Slots of one family have the same tag, so what is found of one holds of all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Family(pub u32);

#[derive(Clone, Copy)]
pub struct Fact {
    pub family: Family,
    pub tag: Tag,
    /// Whether it is a known pointer into an object.
    pub is_pointer: bool,
}

#[derive(Clone, Default)]
pub struct Known {
    facts: Vec<(Slot, Fact)>,
    /// The slot whose bits are also in `rax`.
    pub in_rax: Option<Slot>,
    /// The pointers whose window is in `r8`.
    pub in_window: Option<Family>,
    /// The slot whose alignment was last checked, and that alignment.
    pub aligned: Option<(Slot, u8)>,
}

impl Known {
    pub fn is_nothing(&self) -> bool {
        self.facts.is_empty() && self.in_rax.is_none() && self.in_window.is_none() && self.aligned.is_none()
    }

    pub fn fact(&self, slot: Slot) -> Option<Fact> {
        self.facts.iter().find(|(own, _)| *own == slot).map(|&(_, fact)| fact)
    }

    /// Replaces all that is known of the slot's tag.
    pub fn set_fact(&mut self, slot: Slot, fact: Option<Fact>) {
        self.facts.retain(|(own, _)| *own != slot);
        if self.facts.len() == MOST_FACTS {
            self.facts.remove(0);
        }
        self.facts.extend(fact.map(|fact| (slot, fact)));
    }

    pub fn learn(&mut self, family: Family, tag: Tag, is_pointer: bool) {
        for (_, fact) in self.facts.iter_mut().filter(|(_, fact)| fact.family == family) {
            (fact.tag, fact.is_pointer) = (fact.tag.max(tag), fact.is_pointer || is_pointer);
        }
    }

    /// Keeps what also holds on another way to the same place.
    pub fn meet(&mut self, other: &Known, mut new_family: impl FnMut() -> Family) {
        self.in_rax = self.in_rax.filter(|_| self.in_rax == other.in_rax);
        self.in_window = self.in_window.filter(|_| self.in_window == other.in_window);
        self.aligned = self.aligned.filter(|_| self.aligned == other.aligned);
        self.facts.retain_mut(|(slot, fact)| {
            let Some(theirs) = other.fact(*slot) else { return false };
            let family = if fact.family == theirs.family { fact.family } else { new_family() };
            *fact = Fact { family, tag: fact.tag.min(theirs.tag), is_pointer: fact.is_pointer && theirs.is_pointer };
            true
        });
    }
}
