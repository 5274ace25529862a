//! What the objects that have been folded away may hold. One grammar serves the whole graph, and only grows.

use crate::harness::LayoutId;
use crate::inputs::{self, End, Inputs, Promise};
use crate::machine::Machine;
use crate::memory::{Member, ObjectId, Site, Value};
use crate::term::{Term, Terms};

/// The objects of one kind are told apart by nothing but their contents.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// By where it was allocated, and by its size if its words are described.
    Made(Site, Option<u64>),
    Input(LayoutId),
}

/// How a run of objects hangs together. The offsets are within one of them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Link {
    /// Where its neighbours point to.
    pub entry: u64,
    pub next: u64,
    pub back: Option<u64>,
}

/// Four bytes of a number. `None` stands for any bits.
#[derive(Clone, Copy, PartialEq)]
pub struct Half {
    pub bits: Option<u32>,
    pub undefined: Option<u32>,
}

/// What one word may be.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    Number([Half; 2]),
    Global(Value),
    Open {
        promise: Option<Promise>,
        is_nonnull: bool,
    },
    /// A tree of this sort that nothing else points into. With `is_far`, a run may lie on the way to it.
    Tree {
        sort: usize,
        offset: u64,
        member: Member,
        is_far: bool,
    },
}

/// The root of a tree, or an object within a run.
#[derive(Clone, PartialEq)]
pub struct Sort {
    pub kind: Kind,
    pub link: Option<Link>,
    /// The choices for each word, apart for each set of words that lead on. The last of a list often has a mark of its own.
    /// The words of a link have no choices.
    pub variants: Vec<Vec<Vec<Choice>>>,
    pub promise: Option<Promise>,
    pub alignment: u32,
}

/// The pointers that runs start from and go on through, with the sorts in those runs.
#[derive(Clone, Default, PartialEq)]
pub struct Chain {
    fields: Vec<(Kind, u64)>,
    pub sorts: Vec<usize>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Grammar {
    pub sorts: Vec<Sort>,
    chains: Vec<Chain>,
}

impl Link {
    /// How far the two links lie from the entry, if there are two.
    pub fn distances(self) -> Option<[u64; 2]> {
        self.back.map(|back| [self.next, back].map(|offset| offset.wrapping_sub(self.entry)))
    }
}

impl Kind {
    fn of_any_size(self) -> Kind {
        if let Kind::Made(site, _) = self { Kind::Made(site, None) } else { self }
    }
}

impl Choice {
    pub fn number(terms: &Terms, value: Value) -> Choice {
        let half = |low: u8| {
            let part = |whole: Term| terms.extract(whole, low, 32).value().map(|bits| bits as u32);
            Half { bits: part(value.term(terms, 64)), undefined: part(value.undefined(terms, 64)) }
        };
        Choice::Number([half(0), half(32)])
    }

    /// Makes this stand for the other too, if one choice can.
    fn absorb(&mut self, other: Choice) -> bool {
        match (self, other) {
            (Choice::Number(halves), Choice::Number(others)) => {
                for (half, other) in halves.iter_mut().zip(others) {
                    half.bits.take_if(|bits| Some(*bits) != other.bits);
                    half.undefined.take_if(|bits| Some(*bits) != other.undefined);
                }
                true
            }
            (
                Choice::Tree { sort, offset, member, is_far },
                Choice::Tree { sort: s, offset: o, member: m, is_far: f },
            ) if (*sort, *offset, *member) == (s, o, m) => {
                *is_far |= f;
                true
            }
            (own, other) => *own == other,
        }
    }
}

impl Grammar {
    /// Adds what one object holds, and gives the number of its sort.
    pub fn add(&mut self, new: Sort) -> usize {
        let Some(number) = self.sorts.iter().position(|sort| (sort.kind, sort.link) == (new.kind, new.link)) else {
            self.sorts.push(new);
            return self.sorts.len() - 1;
        };
        let sort = &mut self.sorts[number];
        sort.alignment = sort.alignment.min(new.alignment);
        let leads_on = |words: &[Vec<Choice>]| {
            Vec::from_iter(words.iter().map(|choices| matches!(choices[..], [Choice::Tree { .. }, ..])))
        };
        for words in new.variants {
            let Some(variant) = sort.variants.iter_mut().find(|variant| leads_on(variant) == leads_on(&words)) else {
                sort.variants.push(words);
                continue;
            };
            for (choices, new) in variant.iter_mut().zip(words) {
                for choice in new {
                    if !choices.iter_mut().any(|known| known.absorb(choice)) {
                        choices.push(choice);
                    }
                }
            }
        }
        number
    }

    /// The chain of the runs that may follow a pointer.
    pub fn chain(&self, holder: Kind, offset: u64) -> Option<&Chain> {
        self.chains.iter().find(|chain| chain.fields.contains(&(holder.of_any_size(), offset)))
    }

    /// The distances of [`Link::distances`], which all links of a chain share.
    pub fn distances(&self, chain: &Chain) -> Option<[u64; 2]> {
        self.sorts[chain.sorts[0]].link?.distances()
    }

    /// Whether a run through objects with this link may follow each of these pointers.
    pub fn may_chain(&self, fields: [(Kind, u64); 2], link: Link) -> bool {
        fields
            .iter()
            .filter_map(|&(kind, offset)| self.chain(kind, offset))
            .all(|chain| self.distances(chain) == link.distances())
    }

    /// Notes that a run has gone from one of the pointers through an object of the sort, and on through the other.
    pub fn add_to_chain(&mut self, fields: [(Kind, u64); 2], sort: usize) {
        let fields = fields.map(|(kind, offset)| (kind.of_any_size(), offset));
        let meets = |chain: &Chain| fields.iter().any(|field| chain.fields.contains(field));
        let first = self.chains.iter().position(meets).unwrap_or(self.chains.len());
        let mut whole = Chain::default();
        let new = Chain { fields: fields.into(), sorts: vec![sort] };
        for chain in Vec::from_iter(self.chains.extract_if(.., |chain| meets(chain))).into_iter().chain([new]) {
            chain
                .fields
                .into_iter()
                .for_each(|field| whole.fields.extend((!whole.fields.contains(&field)).then_some(field)));
            chain.sorts.into_iter().for_each(|sort| whole.sorts.extend((!whole.sorts.contains(&sort)).then_some(sort)));
        }
        self.chains.insert(first, whole);
    }
}

/// So large an object is described word by word.
const LARGEST_DESCRIBED: u64 = 1024;

/// With the count of its words that a sort describes.
pub fn kind_of(machine: &Machine, id: ObjectId) -> (Kind, u64) {
    let object = machine.object(id);
    let input = machine
        .state
        .get::<Inputs>()
        .input_at(id)
        .filter(|(_, pointee)| pointee.size.is_none() && pointee.end == End::None);
    let words = |size: u64| (size.is_multiple_of(8) && size <= LARGEST_DESCRIBED).then_some(size / 8);
    match input.and_then(|(input, _)| inputs::element_layout(machine, input.promise?)) {
        Some(layout) => (Kind::Input(layout), words(inputs::element_size(machine, id)).unwrap_or(0)),
        None => {
            let size = object.size.and_then(Term::value).filter(|&size| words(size).is_some());
            (Kind::Made(object.allocated, size), size.unwrap_or(0) / 8)
        }
    }
}
