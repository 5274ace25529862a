//! The offsets that a symbolic access can have.

use crate::term::{Op, Term, Terms};

/// An offset that is `first + stride * index`, for an index up to `last_index`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Offsets {
    pub term: Term,
    pub first: u64,
    pub stride: u64,
    pub last_index: u64,
    pub index: Term,
}

impl Offsets {
    #[inline]
    pub fn exactly(offset: u64) -> Offsets {
        Offsets { term: Term::long(offset), first: offset, stride: 1, last_index: 0, index: Term::long(0) }
    }

    /// Every offset from `first` up to `last`, wrapping, that has the term's low `fixed_bits`.
    pub fn between(terms: &Terms, term: Term, first: u64, last: u64, fixed_bits: u32) -> Offsets {
        let shift = Term::long(fixed_bits.into());
        let index = terms.binary(Op::LShr, terms.sub(term, Term::long(first)), shift);
        Offsets { term, first, stride: 1 << fixed_bits, last_index: last.wrapping_sub(first) >> fixed_bits, index }
    }

    pub fn last(&self) -> u64 {
        self.at(self.last_index)
    }

    pub(super) fn at(&self, index: u64) -> u64 {
        self.first.wrapping_add(self.stride.wrapping_mul(index))
    }

    pub fn concrete(&self) -> Option<u64> {
        (self.last_index == 0).then_some(self.first)
    }

    pub fn plus(self, terms: &Terms, distance: u64) -> Offsets {
        Offsets { term: terms.plus(self.term, distance), first: self.first.wrapping_add(distance), ..self }
    }

    /// The index cut to the bits that it needs, which keeps selections narrow.
    pub(super) fn short_index(&self, terms: &Terms) -> Term {
        terms.zext(self.index, (self.last_index | 1).ilog2() as u8 + 1)
    }
}
