//! What each operator does to constants, which the interpreter shares. The NaN results of SSE are
//! spelt out, as Rust and SMT-LIB both leave them open.

use super::{Op, Rounding, mask, sign_bit, signed};

impl Op {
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
            _ => apply_float(self, width, from, a, b),
        };
        result & mask(width)
    }
}

fn fraction_bits(width: u8) -> u8 {
    if width == 32 { 23 } else { 52 }
}

pub fn infinity(width: u8) -> u64 {
    mask(width - 1) & !mask(fraction_bits(width))
}

pub fn quiet_bit(width: u8) -> u64 {
    sign_bit(fraction_bits(width))
}

pub fn default_nan(width: u8) -> u64 {
    sign_bit(width) | infinity(width) | quiet_bit(width)
}

fn is_nan(bits: u64, width: u8) -> bool {
    bits & mask(width - 1) > infinity(width)
}

pub fn decode(bits: u64, width: u8) -> f64 {
    if width == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

pub fn encode(value: f64, width: u8) -> u64 {
    if width == 32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

/// Singles are computed as doubles and rounded again, which is exact for these operators because
/// a double has more than twice a single's precision.
#[inline]
fn apply_float(op: Op, width: u8, from: u8, a: u64, b: u64) -> u64 {
    match (op, width) {
        (Op::FFromSigned, 32) => return u64::from((signed(a, from) as f32).to_bits()),
        (Op::FFromSigned, _) => return (signed(a, from) as f64).to_bits(),
        (Op::FFromUnsigned, 32) => return u64::from((a as f32).to_bits()),
        (Op::FFromUnsigned, _) => return (a as f64).to_bits(),
        _ => {}
    }
    let (x, y) = (decode(a, from), decode(b, from));
    let result = match op {
        Op::FEq => return u64::from(x == y),
        Op::FLt => return u64::from(x < y),
        Op::FToInt if x.trunc().abs() < sign_bit(width) as f64 => return x as i64 as u64,
        Op::FToInt => return sign_bit(width),
        Op::FResize if x.is_nan() => return resize_nan(a, width),
        Op::FResize => x,
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul => x * y,
        Op::FDiv => x / y,
        Op::FSqrt => x.sqrt(),
        Op::FRound(Rounding::Down) => x.floor(),
        Op::FRound(Rounding::Up) => x.ceil(),
        Op::FRound(Rounding::TowardZero) => x.trunc(),
        Op::FRound(Rounding::NearestEven) => x.round_ties_even(),
        Op::FRound(Rounding::NearestAway) => x.round(),
        _ => unreachable!("{op:?} is not a float operator"),
    };
    if !result.is_nan() {
        encode(result, width)
    } else if is_nan(a, width) {
        a | quiet_bit(width)
    } else if op.arity() == 2 && is_nan(b, width) {
        b | quiet_bit(width)
    } else {
        default_nan(width)
    }
}

fn resize_nan(bits: u64, width: u8) -> u64 {
    let (sign, fraction) = match width {
        32 => (bits >> 63, (bits & mask(52)) >> 29),
        _ => (bits >> 31, (bits & mask(23)) << 29),
    };
    sign << (width - 1) | infinity(width) | quiet_bit(width) | fraction
}
