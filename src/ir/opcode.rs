//! The instructions that yield a value.

use super::Class::{self, Double, Long, Single, Word};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Opcode {
    Add,
    Sub,
    Neg,
    Mul,
    Div,
    Rem,
    UDiv,
    URem,
    And,
    Or,
    Xor,
    Sar,
    Shr,
    Shl,
    /// The class is that of the operands.
    Compare(Comparison, Class),
    /// `load`, `loadl`, `loads` and `loadd`: as wide as the result.
    Load,
    LoadExtend {
        bits: u8,
        signed: bool,
    },
    Extend {
        bits: u8,
        signed: bool,
    },
    /// `exts` and `truncd`.
    ResizeFloat,
    FloatToInt {
        from: Class,
        signed: bool,
    },
    IntToFloat {
        from: Class,
        signed: bool,
    },
    Cast,
    Copy,
    Alloc {
        align: u8,
    },
    VaArg,
}

/// Floats use the signed orderings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    ULt,
    ULe,
    UGt,
    UGe,
    Ordered,
    Unordered,
}

impl Opcode {
    /// The classes of the first operand and of the second, if there is one.
    pub fn operand_classes(self, result: Class) -> (Class, Option<Class>) {
        use Opcode::*;
        match self {
            Add | Sub | Mul | Div | Rem | UDiv | URem | And | Or | Xor => (result, Some(result)),
            Sar | Shr | Shl => (result, Some(Word)),
            Compare(_, class) => (class, Some(class)),
            Neg | Copy => (result, None),
            Load | LoadExtend { .. } | Alloc { .. } | VaArg => (Long, None),
            Extend { .. } => (Word, None),
            ResizeFloat if result == Double => (Single, None),
            ResizeFloat => (Double, None),
            FloatToInt { from, .. } | IntToFloat { from, .. } => (from, None),
            Cast => match result {
                Word => (Single, None),
                Long => (Double, None),
                Single => (Word, None),
                Double => (Long, None),
            },
        }
    }
}
