//! Constants near the borders that passes test for.

use fastrand::Rng;

use crate::ir::Class;

const FLOATS: [&str; 16] =
    ["0", "-0", "1", "-1", "0.5", "0.1", "3", "-2.75", "1e-9", "16777217", "1e10", "1e30", "inf", "-inf", "nan", "nan"];

/// The number of bits in a byte, a half, a word or a long, or nearly that.
pub fn width(random: &mut Rng) -> u32 {
    match random.u32(..4) {
        0 => random.u32(..64),
        _ => ([8, 8, 16, 16, 32, 32, 24, 1, 64][random.usize(..9)] + random.u32(..3) - 1).min(64),
    }
}

pub fn power_of_two(random: &mut Rng) -> i64 {
    1i64.wrapping_shl(width(random))
}

/// A word may have any upper half.
pub fn integer(random: &mut Rng) -> i64 {
    match random.u32(..12) {
        0..4 => random.i64(-1..=2),
        4 => random.i64(-9..40),
        5 => width(random).into(),
        6 => power_of_two(random),
        7 => power_of_two(random).wrapping_sub(1),
        8 => power_of_two(random).wrapping_neg(),
        9 => power_of_two(random).wrapping_add(random.i64(-3..4)),
        10 => random.i32(..).into(),
        _ => random.i64(..),
    }
}

pub fn constant(random: &mut Rng, class: Class) -> String {
    match class.is_float() {
        true => format!("{}_{}", class.letter(), FLOATS[random.usize(..FLOATS.len())]),
        false => integer(random).to_string(),
    }
}

/// A float that fits the integer. What becomes of any other depends on the machine.
pub fn convertible(random: &mut Rng, from: Class, to: Class, is_signed: bool) -> String {
    let bits = i32::from(to.bits()) - i32::from(is_signed);
    let size = 0.9 * random.f64() * 2f64.powi(if random.bool() { bits } else { random.i32(..bits).max(2) });
    format!("{}_{}{size:.2}", from.letter(), if is_signed && random.bool() { "-" } else { "" })
}
