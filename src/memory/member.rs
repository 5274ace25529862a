//! The array within an object that a pointer must stay in: a member of a struct, or a row.

use crate::term::{Term, Terms};

const LARGEST_MEMBER: u64 = (1 << 24) - 1;

/// The three parts are one term, so that a choice between pointers can choose between their members too.
/// A size of zero stands for a pointer that may go anywhere in its object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Member(pub Term);

impl Member {
    pub const NONE: Member = Member(Term::long(0));
    /// Stands for a pointer that was never set, where that is one side of a choice.
    pub(super) const UNSET: Member = Member(Term::long(1));

    /// `start` is the offset in the object, and `lead` the offset in the struct that the array is a member of.
    pub fn new(terms: &Terms, start: Term, size: Term, lead: u8) -> Member {
        let shape = terms.concat(terms.zext(size, 24), Term::byte(lead));
        Member(terms.concat(terms.zext(start, 32), shape))
    }

    pub fn choose(terms: &Terms, condition: Term, then: Member, otherwise: Member) -> Member {
        Member(terms.ite(condition, then.0, otherwise.0))
    }

    pub fn is_known(self) -> bool {
        self.0.is_constant()
    }

    pub fn start(self, terms: &Terms) -> Term {
        terms.sext(terms.extract(self.0, 32, 32), 64)
    }

    pub fn size(self, terms: &Terms) -> Term {
        terms.zext(terms.extract(self.0, 8, 24), 64)
    }

    /// So many bytes of its struct come before it, or more.
    pub fn lead(self, terms: &Terms) -> Term {
        terms.zext(terms.extract(self.0, 0, 8), 64)
    }

    /// How far into the member an offset in the object is. Only the low half of the start is kept.
    pub fn distance_to(self, terms: &Terms, offset: Term) -> Term {
        terms.sext(terms.sub(terms.zext(offset, 32), terms.extract(self.0, 32, 32)), 64)
    }

    /// Whether so many bytes at an offset in the object lie within the member.
    pub fn holds(self, terms: &Terms, offset: Term, length: Term) -> Term {
        let size = self.size(terms);
        let distance = self.distance_to(terms, offset);
        let fits = terms.and(terms.ule(length, size), terms.ule(distance, terms.sub(size, length)));
        terms.or(terms.equals(size, 0), fits)
    }

    /// The offsets that it has in its object, unless it depends on inputs or starts before the object.
    pub(super) fn known_range(self) -> Option<std::ops::Range<u64>> {
        let bits = self.0.value().filter(|&bits| bits as i64 >= 0)?;
        Some(bits >> 32..(bits >> 32) + (bits >> 8 & LARGEST_MEMBER))
    }

    /// As [`Member::holds`], and false where the member depends on inputs.
    #[inline]
    pub fn plainly_holds(self, offset: u64, length: u64) -> bool {
        self.0.value().is_some_and(|bits| {
            let distance = (offset as u32).wrapping_sub((bits >> 32) as u32);
            u64::from(distance) + length <= bits >> 8 & LARGEST_MEMBER
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_holds_just_the_ranges_within_it() {
        let terms = Terms::default();
        for start in [-12i64, 0, 4, (1 << 32) - 2] {
            let member = Member::new(&terms, Term::long(start as u64), Term::long(6), 30);
            for (distance, length) in (-3..9).flat_map(|distance| (1..8).map(move |length| (distance, length))) {
                let is_within = distance >= 0 && distance + length <= 6;
                let offset = (start + distance) as u64;
                let holds = member.holds(&terms, Term::long(offset), Term::long(length as u64));
                assert_eq!(holds, Term::boolean(is_within), "{start} {distance} {length}");
                assert_eq!(member.plainly_holds(offset, length as u64), is_within, "{start} {distance} {length}");
            }
        }
    }
}
