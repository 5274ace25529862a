//! The operators of terms and their meaning on constants, which the interpreter shares.

use super::arena::{NameId, TableId};
use super::float;

/// Integer operators mean what they do in SMT-LIB; float operators what they do on amd64.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Op {
    /// An input. Its operand is the byte's offset in a buffer, or [`super::Term::FALSE`] for a scalar.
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

    /// The result, `width` bits wide, for clean operands of which the first is `from` bits wide.
    #[inline(always)]
    pub fn apply(self, width: u8, from: u8, a: u64, b: u64, c: u64) -> u64 {
        let result = match self {
            Op::Variable(_) | Op::Boxed | Op::Lookup(_) => unreachable!("{self:?} needs a context"),
            Op::Not => !a,
            Op::Add => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::Mul => a.wrapping_mul(b),
            Op::UDiv => a.checked_div(b).unwrap_or(u64::MAX),
            Op::URem => a.checked_rem(b).unwrap_or(a),
            Op::SDiv if b == 0 && signed(a, from) < 0 => 1,
            Op::SDiv if b == 0 => u64::MAX,
            Op::SDiv => signed(a, from).wrapping_div(signed(b, from)) as u64,
            Op::SRem if b == 0 => a,
            Op::SRem => signed(a, from).wrapping_rem(signed(b, from)) as u64,
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Shl | Op::LShr if b >= u64::from(width) => 0,
            Op::Shl => a << b,
            Op::LShr => a >> b,
            Op::AShr => (signed(a, from) >> b.min(63)) as u64,
            Op::Eq => u64::from(a == b),
            Op::ULt => u64::from(a < b),
            Op::SLt => u64::from(signed(a, from) < signed(b, from)),
            Op::Ite if a != 0 => b,
            Op::Ite => c,
            Op::Extract(low) => a >> low,
            Op::ZeroExtend => a,
            Op::SignExtend => signed(a, from) as u64,
            Op::Concat => a << (width - from) | b,
            _ => float::apply(self, width, from, a, b),
        };
        result & mask(width)
    }
}
