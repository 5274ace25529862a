//! The guesses about one struct, or about the parameters of one function, as plain data.

use std::sync::Arc;

use super::callbacks::Callback;
use crate::source::FileId;
use crate::source::description::TypeId;

/// A type in the description of one file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TypeRef {
    pub file: FileId,
    pub id: TypeId,
}

/// Where a number or a pointer lies. Each of the IL's parameters counts as eight bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    pub offset: u64,
    pub bytes: u8,
    pub is_signed: bool,
}

#[derive(Default)]
pub struct Layout {
    pub size: u64,
    /// Only those about which there is a guess.
    pub fields: Vec<Field>,
    /// A type in it whose states only its own functions can make.
    pub maintained: Option<Arc<str>>,
}

pub struct Field {
    pub name: String,
    pub at: Cell,
    pub rule: Rule,
    /// Empty if there is nothing to print.
    pub guess: String,
    /// It is there only where each of these tags has this value.
    pub tags: Vec<(Cell, u64)>,
    pub basis: Basis,
}

/// What a guess about the end of a pointer's target rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// A type or an attribute.
    Type,
    /// What the function does with its parameters.
    Code,
    /// A name or a position alone. For a member, a path adds to that by reading the count.
    Name,
}

pub enum Rule {
    /// It is in one of these ranges, which include their ends.
    OneOf(Vec<(u64, u64)>),
    Equals(Cell),
    /// It has no bit but these.
    Flags(u64),
    AtMost(Cell),
    /// It may be the size of what the function allocates, and belongs to no buffer.
    Size,
    Pointer(Target),
    /// A struct that is passed by value, and so by its address.
    Copy(TypeRef),
    Callback(Callback),
}

pub struct Target {
    pub element: Option<TypeRef>,
    pub extent: Extent,
    /// Whether it is a plain `char *`, which a function may mean to take over.
    pub is_writable_text: bool,
    pub is_utf8: bool,
    /// Whether the code shows that it expects null, though it has used the pointer before.
    pub may_be_null: bool,
    /// The type of the pointer itself, if only the program's own functions can make one.
    pub maintained: Option<Arc<str>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Unknown,
    String {
        is_writable: bool,
    },
    Bytes(u64),
    /// The count, times the factor if there is one, times the unit.
    Counted {
        count: Cell,
        factor: Option<Cell>,
        unit: u64,
    },
    /// It ends at the address in this cell.
    Until {
        end: Cell,
        unit: u64,
    },
    /// It is the end of what the pointer in this cell points to.
    EndOf(Cell),
}

impl Rule {
    pub fn one_of(mut values: Vec<u64>) -> Rule {
        values.sort_unstable();
        values.dedup();
        Rule::OneOf(values.chunk_by(|a, b| a + 1 == *b).map(|run| (run[0], run[run.len() - 1])).collect())
    }
}

impl Layout {
    /// Whether the parameter at this position is a count or an end that another one's extent rests on.
    pub fn is_count(&self, position: usize) -> bool {
        self.fields.iter().any(|field| field.cells()[1..].iter().any(|cell| cell.offset == 8 * position as u64))
    }
}

impl Field {
    /// Its own cell, and those that its rule reads.
    pub fn cells(&self) -> Vec<Cell> {
        let others = match self.rule {
            Rule::Equals(other) | Rule::AtMost(other) => vec![other],
            Rule::Pointer(Target { extent: Extent::Counted { count, factor, .. }, .. }) => {
                [count].into_iter().chain(factor).collect()
            }
            _ => Vec::new(),
        };
        [self.at].into_iter().chain(others).chain(self.tags.iter().map(|&(tag, _)| tag)).collect()
    }
}

impl Cell {
    pub fn most(self) -> u64 {
        crate::term::mask(8 * self.bytes - u8::from(self.is_signed))
    }
}
