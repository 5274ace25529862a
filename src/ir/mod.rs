//! One file of QBE IL as it was written, with names resolved to indices.
//!
//! A [`Module`] that leaves the parser has passed QBE's checks, so later stages may rely on operand
//! counts, classes and phi predecessors.

mod class;
mod manner;
mod opcode;
mod rule;

pub use class::Class;
pub use manner::Manner;
pub use opcode::{Comparison, Opcode};
pub use rule::{ArrayShape, Rule};

use smallvec::{SmallVec, smallvec};

use crate::source::Span;

/// A symbol's name without its `$` or quotes.
pub type Symbol = std::sync::Arc<str>;

#[derive(Debug, Default)]
pub struct Module {
    pub data: Vec<Data>,
    pub functions: Vec<Function>,
}

/// The type of a parameter, an argument or a result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AbiType {
    Base(Class),
    SubWord { bits: u8, signed: bool },
    Aggregate(std::sync::Arc<Aggregate>),
}

impl AbiType {
    pub fn is_aggregate(&self) -> bool {
        matches!(self, AbiType::Aggregate(_))
    }

    /// The class of a temporary that holds this type; an aggregate is held by address.
    pub fn class(&self) -> Class {
        match self {
            AbiType::Base(class) => *class,
            AbiType::SubWord { .. } => Class::Word,
            AbiType::Aggregate(_) => Class::Long,
        }
    }
}

/// A laid-out `type` definition.
#[derive(Debug, PartialEq, Eq)]
pub struct Aggregate {
    pub name: String,
    pub size: u64,
    pub align: u64,
    /// One list for a struct, one for each member of a union, none for an opaque type.
    pub variants: Vec<Vec<Field>>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    pub offset: u64,
    pub count: u64,
    pub element: Element,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Element {
    Byte,
    Half,
    Base(Class),
    Aggregate(std::sync::Arc<Aggregate>),
}

#[derive(Debug, Clone, Default)]
pub struct Linkage {
    pub export: bool,
    pub thread: bool,
    pub common: bool,
    pub section: Option<String>,
    /// Whether the section's flags ask for memory that is only read.
    pub is_constant: bool,
}

#[derive(Debug)]
pub struct Data {
    pub name: Symbol,
    /// The name in the definition.
    pub span: Span,
    pub linkage: Linkage,
    pub align: u64,
    /// The sum of the items' sizes.
    pub size: u64,
    pub items: Vec<DataItem>,
}

impl Data {
    /// Each symbol whose address it holds, with the offset of that.
    pub fn addresses(&self) -> impl Iterator<Item = (u64, &Symbol)> {
        let mut end = 0;
        self.items.iter().filter_map(move |item| {
            let (start, (size, symbol)) = (
                end,
                match item {
                    DataItem::Zeros(count) => (*count, None),
                    DataItem::Bytes(bytes) => (bytes.len() as u64, None),
                    DataItem::Address { symbol, bytes, .. } => (u64::from(*bytes), Some(symbol)),
                },
            );
            end += size;
            Some((start, symbol?))
        })
    }

    /// cproc puts string literals in writable data, but C forbids writing them.
    pub fn is_read_only(&self) -> bool {
        let section = self.linkage.section.as_deref().unwrap_or_default();
        self.name.starts_with(".Lstring.")
            || self.linkage.is_constant
            || [".rodata", ".data.rel.ro", ".text"].iter().any(|prefix| section.starts_with(prefix))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum DataItem {
    /// Adjacent numbers and strings, little-endian and already cut to their widths.
    Bytes(Vec<u8>),
    Zeros(u64),
    Address {
        symbol: Symbol,
        offset: u64,
        bytes: u8,
    },
}

/// An index into [`Function::temporaries`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TempId(pub u32);

/// An index into [`Function::blocks`], which are in source order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub u32);

#[derive(Debug)]
pub struct Function {
    pub name: Symbol,
    /// The name in the definition.
    pub span: Span,
    pub linkage: Linkage,
    /// The `dbgfile` in force.
    pub debug_file: Option<std::sync::Arc<str>>,
    pub returns: Option<AbiType>,
    pub env: Option<TempId>,
    pub parameters: Vec<(AbiType, TempId)>,
    pub variadic: bool,
    pub temporaries: Vec<Temporary>,
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub struct Temporary {
    /// Without the `%`.
    pub name: Box<str>,
    pub class: Class,
}

#[derive(Debug)]
pub struct Block {
    /// Without the `@`.
    pub label: Box<str>,
    pub span: Span,
    pub phis: Vec<Phi>,
    pub instructions: Vec<Instruction>,
    /// Falling through is a [`Jump::Always`] whose span is the next label.
    pub jump: Jump,
    pub jump_span: Span,
}

#[derive(Debug)]
pub struct Phi {
    pub result: TempId,
    pub class: Class,
    pub inputs: Vec<(BlockId, Operand)>,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Operand {
    Temp(TempId),
    /// Constants are untyped bits; an `s_` literal fills the low half.
    Bits(u64),
    Symbol(Symbol),
}

#[derive(Debug)]
pub struct Instruction {
    pub kind: InstructionKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum InstructionKind {
    Assign { result: TempId, class: Class, opcode: Opcode, first: Operand, second: Option<Operand> },
    Store { bytes: u8, value: Operand, address: Operand },
    Blit { source: Operand, target: Operand, bytes: u64 },
    Call(Box<Call>),
    VaStart(Operand),
    Check { rule: Rule, class: Class, operands: [Operand; 2], constant: u32 },
    DebugLocation { line: u32, column: u32 },
}

#[derive(Debug)]
pub struct Call {
    pub result: Option<(AbiType, TempId)>,
    pub callee: Operand,
    pub env: Option<Operand>,
    pub arguments: Vec<(AbiType, Operand)>,
    /// The place of `...` is not kept: producers disagree on it, so it must not bind parameters.
    pub has_ellipsis: bool,
}

#[derive(Debug)]
pub enum Jump {
    Always(BlockId),
    IfNonZero(Operand, BlockId, BlockId),
    Return(Option<Operand>),
    Halt,
}

/// For a `jnz`, the non-zero side first.
pub fn successors(block: &Block) -> SmallVec<[BlockId; 2]> {
    match block.jump {
        Jump::Always(target) => smallvec![target],
        Jump::IfNonZero(_, then, otherwise) => smallvec![then, otherwise],
        Jump::Return(_) | Jump::Halt => smallvec![],
    }
}

impl Function {
    /// The least line of source that it names.
    pub fn first_line(&self) -> Option<u32> {
        let instructions = self.blocks.iter().flat_map(|block| &block.instructions);
        instructions
            .filter_map(|own| {
                if let InstructionKind::DebugLocation { line: line @ 1.., .. } = own.kind { Some(line) } else { None }
            })
            .min()
    }
}
