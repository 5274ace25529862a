//! The operators of terms.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct NameId(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TableId(pub(super) u32);

/// Integer operators mean what they do in SMT-LIB; float operators what they do on amd64.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Op {
    /// An input. Its operand is the byte's offset in a buffer, or `Term::FALSE` for a scalar.
    Variable(NameId),
    /// A constant that was given an index, to be stored in 32 bits. Never an operand.
    Boxed,
    /// An entry of a constant table; an index past the end gives the last entry.
    Lookup(TableId),
    Not,
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    Eq,
    ULt,
    SLt,
    Ite,
    /// Bits from this one upwards.
    Extract(u8),
    ZeroExtend,
    SignExtend,
    /// The first operand is the high part.
    Concat,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FSqrt,
    FRound(Rounding),
    FEq,
    FLt,
    FResize,
    /// Truncates; NaN and values out of range give the least integer.
    FToInt,
    FFromSigned,
    FFromUnsigned,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
    NearestEven,
    NearestAway,
}

#[inline]
pub const fn mask(width: u8) -> u64 {
    u64::MAX >> (64 - width as u32)
}

#[inline]
pub const fn sign_bit(width: u8) -> u64 {
    1 << (width - 1)
}

#[inline]
pub const fn signed(value: u64, width: u8) -> i64 {
    let unused = 64 - width as u32;
    ((value << unused) as i64) >> unused
}

impl Op {
    pub fn arity(self) -> usize {
        use Op::*;
        match self {
            Variable(_) | Boxed => 0,
            Lookup(_) | Not | Extract(_) | ZeroExtend | SignExtend | FSqrt | FRound(_) | FResize | FToInt
            | FFromSigned | FFromUnsigned => 1,
            Ite => 3,
            _ => 2,
        }
    }

    pub fn commutes(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | And | Or | Xor | Eq | FEq)
    }

    /// Whether the operator needs a theory of floats; comparisons can be done on the bits.
    pub fn is_float_arithmetic(self) -> bool {
        use Op::*;
        matches!(self, FAdd | FSub | FMul | FDiv | FSqrt | FRound(_))
            || matches!(self, FResize | FToInt | FFromSigned | FFromUnsigned)
    }

    /// Whether it multiplies or divides integers, for which a circuit is large.
    pub fn multiplies(self) -> bool {
        matches!(self, Op::Mul | Op::UDiv | Op::SDiv | Op::URem | Op::SRem)
    }
}
