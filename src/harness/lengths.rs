//! Pairs each pointer among some parameters or members with what gives its length: first by
//! declaration, then by name, then by position, and last by use.

use super::layout::{Basis, Cell, Extent};
use super::names::{self, Measure};
use super::uses::ParameterUse;
use crate::source::description::Count;

/// A parameter or a member, as far as lengths go.
pub struct Item<'a> {
    pub name: &'a str,
    pub at: Cell,
    pub kind: Kind,
    pub declared: Option<&'a Count>,
    /// Nothing is known of the use of a member.
    pub usage: ParameterUse,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Integer,
    Pointer(Element),
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Element {
    /// `None` for `void`.
    pub size: Option<u64>,
    pub is_constant: bool,
    pub is_text: bool,
    pub is_record: bool,
}

/// By the positions of the items.
#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    Fixed(u64),
    Elements(usize),
    Bytes(usize),
    Product(usize, usize),
    Until(usize),
    EndOf(usize),
}

struct Pairing<'a> {
    items: &'a [Item<'a>],
    are_members: bool,
    lengths: Vec<Option<Length>>,
}

pub fn lengths(items: &[Item], are_members: bool) -> Vec<Option<Length>> {
    let mut pairing = Pairing { items, are_members, lengths: vec![None; items.len()] };
    let ways =
        [Pairing::declared, Pairing::named, Pairing::ended, Pairing::following, Pairing::preceding, Pairing::used];
    for way in ways {
        for at in (0..items.len()).rev() {
            if let (Kind::Pointer(element), None) = (items[at].kind, pairing.lengths[at]) {
                pairing.lengths[at] = way(&pairing, at, element);
                if let Some(Length::Until(end)) = pairing.lengths[at] {
                    pairing.lengths[end] = Some(Length::EndOf(at));
                }
            }
        }
    }
    pairing.lengths
}

/// What it rests on that the pointer has this length, or with none that it is a string.
pub fn basis(items: &[Item], at: usize, length: Option<Length>, are_members: bool) -> Basis {
    let usage = &items[at].usage;
    // Text that is scanned may be a string, beside a limit that is not its size.
    let is_shown = |count: usize| {
        let position = items[count].at.offset as usize / 8;
        usage.counter.is_some_and(|(counter, _)| counter == position)
            || usage.added.contains(&position)
            || items[count].usage.is_used
                && !(usage.is_scanned
                    && matches!(items[at].kind, Kind::Pointer(own) if own.is_text || own.size.is_none()))
    };
    match length {
        Some(_) if items[at].declared.is_some() => Basis::Type,
        Some(Length::Until(_) | Length::EndOf(_)) => Basis::Code,
        Some(length) if !are_members && length.counts().into_iter().all(is_shown) => Basis::Code,
        None if are_members => Basis::Type,
        None if usage.is_scanned || usage.is_inspected || usage.is_used && usage.first_access.is_none() => Basis::Code,
        _ => Basis::Name,
    }
}

impl Pairing<'_> {
    fn measure(&self, at: usize) -> Option<(Measure, String)> {
        names::measure(self.items.get(at).filter(|item| item.kind == Kind::Integer)?.name)
    }

    fn is_taken(&self, count: usize) -> bool {
        self.lengths.iter().flatten().any(|length| length.counts().contains(&count))
    }

    fn counted(&self, count: usize) -> Length {
        if names::is_in_bytes(self.items[count].name) { Length::Bytes(count) } else { Length::Elements(count) }
    }

    /// A measure that is not spoken for, and may be this pointer's.
    fn is_free(&self, count: usize, pointer: usize, element: Element) -> bool {
        self.measure(count).is_some_and(|(measure, rest)| {
            let own = &self.items[pointer];
            let may_count_rounds = measure == Measure::Count && element.is_text && own.usage.is_scanned;
            // A struct beside a number is seldom an array of them.
            let is_single = element.is_record
                && if self.are_members {
                    !own.name.ends_with('s') && !names::is_array(own.name)
                } else {
                    !own.usage.is_indexed
                };
            !self.is_taken(count) && !names::is_partial(&rest) && !may_count_rounds && !is_single
        })
    }

    /// Where a struct has a capacity beside its count, the buffer has that many.
    fn roomiest(&self, count: usize) -> Length {
        let is_capacity =
            |&at: &usize| self.measure(at).is_some() && names::is_capacity(self.items[at].name) && !self.is_taken(at);
        let beside = [count + 1, count.saturating_sub(1)].into_iter().filter(|_| self.are_members).find(is_capacity);
        self.counted(beside.unwrap_or(count))
    }

    fn declared(&self, at: usize, _: Element) -> Option<Length> {
        let find = |name: &str| self.items.iter().position(|item| item.name == name && item.kind == Kind::Integer);
        match self.items[at].declared? {
            Count::Fixed(count) => Some(Length::Fixed(*count)),
            Count::Elements(name) => find(name).map(Length::Elements),
            Count::Bytes(name) => find(name).map(Length::Bytes),
        }
    }

    fn named(&self, at: usize, _: Element) -> Option<Length> {
        let found = (0..self.items.len()).filter_map(|count| Some((self.measure(count)?, count)));
        let own =
            found.filter(|((_, rest), count)| names::measures(rest, self.items[at].name) && !self.is_taken(*count));
        own.min_by_key(|((measure, _), count)| (std::cmp::Reverse(*measure), count.abs_diff(at)))
            .map(|(_, count)| self.counted(count))
    }

    fn ended(&self, at: usize, element: Element) -> Option<Length> {
        let end =
            self.items.get(at + 1).filter(|_| self.lengths[at + 1].is_none() && !names::is_end(self.items[at].name))?;
        let is_alike = matches!(end.kind, Kind::Pointer(other) if other.size == element.size);
        (is_alike && names::is_end(end.name) && !element.is_record).then_some(Length::Until(at + 1))
    }

    fn following(&self, at: usize, element: Element) -> Option<Length> {
        let next = self.items.get(at + 1)?;
        if let Kind::Pointer(other) = next.kind {
            // Operands of one kind share a count, as those of `memcmp` do. An output of bytes may be longer.
            let is_alike = other.size == element.size && other.is_text == element.is_text && !self.are_members;
            let is_shared = is_alike
                && (other.is_constant == element.is_constant && element.size.is_some() || element.size > Some(1));
            let (Some(shared @ Length::Elements(count)), true) = (self.lengths[at + 1], is_shared) else {
                // In the manner of `strlcpy`, a size after a string is that of the output before it.
                let is_source = other.is_text && other.is_constant && self.lengths[at + 1].is_none();
                return (is_source && element.is_text && !element.is_constant && self.is_free(at + 2, at, element))
                    .then(|| self.counted(at + 2));
            };
            let is_general = self.measure(count).is_some_and(|(_, rest)| !names::measures(&rest, next.name));
            return (count > at && is_general && !(element.is_text && self.items[at].usage.is_scanned))
                .then_some(shared);
        }
        if element.size.is_none()
            && !self.are_members
            && self.measure(at + 1).is_some()
            && self.measure(at + 2).is_some()
        {
            let is_count = |at: usize| self.measure(at).is_some_and(|(measure, _)| measure == Measure::Count);
            if is_count(at + 1) != is_count(at + 2) && !self.is_taken(at + 1) && !self.is_taken(at + 2) {
                return Some(Length::Product(at + 1, at + 2));
            }
        }
        let is_output =
            |at: usize| matches!(self.items[at].kind, Kind::Pointer(own) if own.is_text && !own.is_constant);
        let is_source =
            element.is_text && element.is_constant && at > 0 && is_output(at - 1) && self.lengths[at - 1].is_none();
        let is_output_size = is_source
            && self.measure(at + 1).is_some_and(|(_, rest)| rest.is_empty())
            && (self.items[at].usage.is_scanned || !next.name.contains("len"));
        // A member's length may come after its position.
        let count = at + 1 + usize::from(self.are_members && names::is_position(next.name));
        (self.is_free(count, at, element) && !is_output_size).then(|| self.roomiest(count))
    }

    fn preceding(&self, at: usize, element: Element) -> Option<Length> {
        let count = at.checked_sub(1).filter(|&count| self.is_free(count, at, element))?;
        let is_general = self.measure(count).is_some_and(|(_, rest)| rest.is_empty());
        (is_general && element.size.is_some() && !(element.is_text && element.is_constant))
            .then(|| self.roomiest(count))
    }

    fn used(&self, at: usize, element: Element) -> Option<Length> {
        let (position, step) = self.items[at].usage.counter?;
        let count =
            self.items.iter().position(|item| item.kind == Kind::Integer && item.at.offset == 8 * position as u64)?;
        let is_string = element.is_text && self.items[at].usage.is_scanned;
        (step == element.size.unwrap_or(1) && !is_string).then_some(Length::Elements(count))
    }
}

impl Length {
    /// The integers that it rests on.
    pub fn counts(self) -> Vec<usize> {
        match self {
            Length::Elements(count) | Length::Bytes(count) => vec![count],
            Length::Product(count, factor) => vec![count, factor],
            Length::Fixed(_) | Length::Until(_) | Length::EndOf(_) => Vec::new(),
        }
    }

    /// The extent, and the end of the sentence that says so.
    pub fn extent(self, items: &[Item], element: Element) -> (Extent, String) {
        let (unit, name) = (element.size.unwrap_or(1).max(1), |at: usize| items[at].name);
        let noun = if unit == 1 { "bytes" } else { "elements" };
        let counted = |count: usize, factor: Option<usize>, unit: u64| Extent::Counted {
            count: items[count].at,
            factor: factor.map(|at| items[at].at),
            unit,
        };
        match self {
            Length::Fixed(count) => (Extent::Bytes(count.saturating_mul(unit)), format!("has {count} {noun}")),
            Length::Elements(count) => (counted(count, None, unit), format!("has `{}` {noun}", name(count))),
            Length::Bytes(count) => (counted(count, None, 1), format!("has `{}` bytes", name(count))),
            Length::Product(count, factor) => {
                (counted(count, Some(factor), 1), format!("has `{}` times `{}` bytes", name(count), name(factor)))
            }
            Length::Until(end) => (Extent::Until { end: items[end].at, unit }, format!("ends at `{}`", name(end))),
            Length::EndOf(start) => (Extent::EndOf(items[start].at), format!("is the end of `{}`", name(start))),
        }
    }
}
