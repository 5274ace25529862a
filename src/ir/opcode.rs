//! The instructions that yield a value.

use super::Class;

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
