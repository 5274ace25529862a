//! LLVM's types, and how they lie in memory.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::item::{Bracket, Clause, Item, Translated, malformed};
use super::lexer::DEEPEST_NESTING;
use super::statement::parse;
use crate::target::{Architecture, Target};

const WIDEST_INTEGER: u32 = 4096;
const LARGEST_TYPE: u64 = 1 << 40;
/// A value in temporaries has one for each scalar. In memory there is no such limit.
const LARGEST_VALUE: u64 = 4096;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Type {
    Void,
    Pointer,
    Integer(u32),
    Float(u32),
    Composite(Rc<Composite>),
    /// The result, and for a variadic function how many parameters come before `...`.
    Function(Rc<Type>, Option<usize>),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Composite {
    pub size: u64,
    pub align: u64,
    depth: usize,
    pub parts: Parts,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Parts {
    Array(Type, u64),
    Vector(Type, u64),
    /// Each field has its offset.
    Struct {
        fields: Vec<(u64, Type)>,
        is_union: bool,
    },
}

impl Type {
    pub fn parts(&self) -> Option<&Parts> {
        if let Type::Composite(composite) = self { Some(&composite.parts) } else { None }
    }

    /// The bits of a scalar in a temporary, where even a pointer of four bytes is a long.
    pub fn width(&self) -> Translated<u32> {
        match self {
            Type::Pointer => Ok(64),
            Type::Integer(width) | Type::Float(width) => Ok(*width),
            _ => malformed(),
        }
    }
}

#[derive(Default)]
pub struct Types<'s> {
    /// The text after `type`, for each name.
    pub definitions: FxHashMap<&'s str, &'s str>,
    pub target: Target,
    /// Whether an integer of more than 64 bits is aligned to 16 bytes, which depends on clang's version.
    pub aligns_wide_integers: bool,
    resolved: RefCell<FxHashMap<&'s str, Translated<Type>>>,
}

fn scalar(word: &str) -> Option<Translated<Type>> {
    Some(Ok(match word {
        "void" => Type::Void,
        "ptr" => Type::Pointer,
        "half" | "bfloat" => Type::Float(16),
        "float" => Type::Float(32),
        "double" => Type::Float(64),
        "x86_fp80" => Type::Float(80),
        "fp128" => Type::Float(128),
        _ => match word.strip_prefix('i')?.parse().ok()? {
            width @ 1..=WIDEST_INTEGER => Type::Integer(width),
            _ => return Some(Err(format!("an integer of more than {WIDEST_INTEGER} bits"))),
        },
    }))
}

impl<'s> Types<'s> {
    pub fn align(&self, of: &Type) -> u64 {
        match of {
            Type::Composite(composite) => composite.align,
            Type::Integer(65..) if self.aligns_wide_integers => 16,
            Type::Float(128) => 16,
            _ if self.target.architecture == Architecture::I386 => self.stored_bytes(of).next_power_of_two().min(4),
            Type::Integer(65..) => 8,
            _ => self.stored_bytes(of).next_power_of_two(),
        }
    }

    /// The bytes that a store of a scalar writes.
    pub fn stored_bytes(&self, of: &Type) -> u64 {
        match of {
            Type::Pointer => self.target.pointer_bytes().into(),
            _ => of.width().map_or(0, |width| width.div_ceil(8).into()),
        }
    }

    /// With the padding that an array of them would have.
    pub fn size(&self, of: &Type) -> u64 {
        match of {
            Type::Composite(composite) => composite.size,
            _ => self.stored_bytes(of).next_multiple_of(self.align(of)),
        }
    }

    /// The offset and type of an element or a field.
    pub fn part<'t>(&self, of: &'t Type, index: u64) -> Translated<(u64, &'t Type)> {
        match of.parts() {
            Some(Parts::Array(element, _) | Parts::Vector(element, _)) => {
                Ok((index.wrapping_mul(self.size(element)), element))
            }
            Some(Parts::Struct { fields, .. }) if let Some((offset, field)) = fields.get(index as usize) => {
                Ok((*offset, field))
            }
            _ => malformed(),
        }
    }

    /// The scalars of a value, each with its offset.
    pub fn scalars(&self, of: &Type) -> Translated<Vec<(u64, Type)>> {
        let (mut scalars, mut pending) = (Vec::new(), vec![(0, of)]);
        for _ in 0..LARGEST_VALUE {
            let Some((start, next)) = pending.pop() else { return Ok(scalars) };
            let count = match next.parts() {
                Some(Parts::Array(_, count) | Parts::Vector(_, count)) => LARGEST_VALUE.min(*count),
                Some(Parts::Struct { fields, .. }) => LARGEST_VALUE.min(fields.len() as u64),
                None => {
                    scalars.extend(next.width().is_ok().then(|| (start, next.clone())));
                    0
                }
            };
            for index in (0..count).rev() {
                pending.push(self.part(next, index).map(|(offset, part)| (start + offset, part))?);
            }
        }
        Err(format!("a value of {LARGEST_VALUE} parts or more"))
    }

    /// Takes a type from the front, and the flags and attributes before it.
    pub fn take(&self, items: &mut &[Item<'s>]) -> Translated<Type> {
        self.take_within(items, 0)
    }

    pub fn of(&self, mut items: &[Item<'s>]) -> Translated<Type> {
        self.take(&mut items)
    }

    fn take_within(&self, items: &mut &[Item<'s>], depth: usize) -> Translated<Type> {
        let starts_type = |item: &Item| match item {
            Item::Word(word) => scalar(word).is_some(),
            Item::Group(bracket, _) => *bracket != Bracket::Round,
            _ => matches!(item, Item::Local(_)),
        };
        let Some(start) = items.iter().position(starts_type) else { return malformed() };
        let (base, rest) = (&items[start], &items[start + 1..]);
        let is_suffix = |item: &&Item| matches!(item, Item::Word("*") | Item::Group(Bracket::Round, _));
        let suffixes;
        (suffixes, *items) = rest.split_at(rest.iter().take_while(is_suffix).count());
        match suffixes {
            [] => self.base(base, depth),
            [before @ .., Item::Group(_, parameters)] => {
                let result = if before.is_empty() { self.base(base, depth)? } else { Type::Pointer };
                let fixed = parameters.iter().position(|parameter| parameter[..] == [Item::Word("...")]);
                Ok(Type::Function(Rc::new(result), fixed))
            }
            _ => Ok(Type::Pointer),
        }
    }

    fn base(&self, item: &Item<'s>, depth: usize) -> Translated<Type> {
        match item {
            _ if depth > DEEPEST_NESTING => Err(format!("a type more than {DEEPEST_NESTING} deep")),
            Item::Word(word) => scalar(word).unwrap_or_else(malformed),
            Item::Local(name) => self.named(name, depth),
            Item::Group(Bracket::Curly, fields) => self.structure(fields, false, depth),
            Item::Group(bracket, inner) => match inner.first().map_or(&[][..], Vec::as_slice) {
                [Item::Group(Bracket::Curly, fields)] => self.structure(fields, true, depth),
                [count, Item::Word("x"), element @ ..] if let Some(count) = count.number() => {
                    let element = self.take_within(&mut &*element, depth + 1)?;
                    match bracket {
                        Bracket::Angle => self.vector(element, count),
                        _ => composite(
                            self.size(&element).saturating_mul(count),
                            self.align(&element),
                            Parts::Array(element, count),
                        ),
                    }
                }
                _ => malformed(),
            },
            _ => malformed(),
        }
    }

    pub fn vector(&self, lane: Type, count: u64) -> Translated<Type> {
        let size = self.size(&lane).saturating_mul(count).min(2 * LARGEST_TYPE).next_power_of_two();
        let align = match self.target.architecture {
            Architecture::Arm if size == 16 => 8,
            _ => size,
        };
        composite(size, align, Parts::Vector(lane, count))
    }

    /// A struct of a value and one bit.
    pub fn flagged(&self, of: &Type) -> Translated<Type> {
        self.laid_out([Ok(of.clone()), Ok(Type::Integer(1))].into_iter(), false)
    }

    fn named(&self, name: &'s str, depth: usize) -> Translated<Type> {
        if let Some(known) = self.resolved.borrow().get(name) {
            return known.clone();
        }
        let definition = self.definitions.get(name).map_or_else(malformed, |text| parse(text));
        let mut found =
            definition.and_then(|clauses| self.take_within(&mut super::item::clause(&clauses, 0)?, depth + 1));
        if let Ok(Type::Composite(own)) = &mut found
            && let Some(Composite { parts: Parts::Struct { is_union, .. }, .. }) = Rc::get_mut(own)
        {
            *is_union = name.starts_with("union.");
        }
        self.resolved.borrow_mut().insert(name, found.clone());
        found
    }

    fn structure(&self, clauses: &[Clause<'s>], is_packed: bool, depth: usize) -> Translated<Type> {
        self.laid_out(clauses.iter().map(|clause| self.take_within(&mut &clause[..], depth + 1)), is_packed)
    }

    fn laid_out(&self, types: impl Iterator<Item = Translated<Type>>, is_packed: bool) -> Translated<Type> {
        let (mut fields, mut size, mut align) = (Vec::new(), 0u64, 1);
        for field in types {
            let field = field?;
            let own = if is_packed { 1 } else { self.align(&field) };
            let offset = size.next_multiple_of(own);
            (size, align) = ((offset + self.size(&field)).min(2 * LARGEST_TYPE), align.max(own));
            fields.push((offset, field));
        }
        composite(size.next_multiple_of(align), align, Parts::Struct { fields, is_union: false })
    }
}

fn composite(size: u64, align: u64, parts: Parts) -> Translated<Type> {
    let depth_of = |part: &Type| if let Type::Composite(inner) = part { inner.depth + 1 } else { 0 };
    let depth = match &parts {
        Parts::Array(element, _) | Parts::Vector(element, _) => depth_of(element),
        Parts::Struct { fields, .. } => fields.iter().map(|(_, field)| depth_of(field)).max().unwrap_or(0),
    };
    match size <= LARGEST_TYPE && depth <= DEEPEST_NESTING {
        true => Ok(Type::Composite(Rc::new(Composite { size, align, depth, parts }))),
        false => Err(format!("a type of more than 2^40 bytes or {DEEPEST_NESTING} levels")),
    }
}
