//! The value that stands for a term.

use std::hash::{Hash, Hasher};

use super::op::mask;

/// A constant held inline, or a handle to a node of the arena.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Term {
    /// A constant's value; for a node, 24 bits of its hash, then its width, then its index.
    bits: u64,
    /// Zero for a node. It fills its word, since reading padding along with it would stall the processor.
    constant_width: u64,
}

impl Term {
    pub const FALSE: Term = Term::constant(0, 1);
    pub const TRUE: Term = Term::constant(1, 1);

    #[inline]
    pub const fn constant(value: u64, width: u8) -> Term {
        Term { bits: value & mask(width), constant_width: width as u64 }
    }

    pub const fn byte(value: u8) -> Term {
        Term::constant(value as u64, 8)
    }

    pub const fn word(value: u32) -> Term {
        Term::constant(value as u64, 32)
    }

    pub const fn long(value: u64) -> Term {
        Term::constant(value, 64)
    }

    pub const fn boolean(holds: bool) -> Term {
        Term::constant(holds as u64, 1)
    }

    #[inline]
    pub fn value(self) -> Option<u64> {
        (self.constant_width != 0).then_some(self.bits)
    }

    #[inline]
    pub fn is_constant(self) -> bool {
        self.constant_width != 0
    }

    /// Zero for a node.
    #[inline]
    pub(super) fn constant_width(self) -> u8 {
        self.constant_width as u8
    }

    #[inline]
    pub fn is(self, value: u64) -> bool {
        self.value() == Some(value)
    }

    #[inline]
    pub fn width(self) -> u8 {
        if self.is_constant() { self.constant_width as u8 } else { (self.bits >> 32) as u8 }
    }

    /// A constant as wide as this term.
    pub fn like(self, value: u64) -> Term {
        Term::constant(value, self.width())
    }

    /// The constant's value or the node's handle, for storage in a register.
    #[inline]
    pub fn raw(self) -> u64 {
        self.bits
    }

    #[inline]
    pub fn from_handle(handle: u64) -> Term {
        Term { bits: handle, constant_width: 0 }
    }

    /// A node's place in the arena. It depends on thread timing, so it must never order output.
    #[inline]
    pub fn index(self) -> u32 {
        debug_assert!(!self.is_constant());
        self.bits as u32
    }
}

pub type TermMap<V> = rustc_hash::FxHashMap<Term, V>;
pub type TermSet = rustc_hash::FxHashSet<Term>;

impl Hash for Term {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.bits ^ self.constant_width << 56);
    }
}
