//! Local search for a model: push the value that a failing constraint needs down to a variable.
//!
//! It proves nothing when it fails. Its choices are seeded by the constraints, so it is repeatable.

use fastrand::Rng;

use super::limits::Meter;
use crate::effort::cost;
use crate::term::{Bounds, Op, Tape, TapeStep, Term, Terms, mask, sign_bit, signed};

const CAUTIOUS_MOVES: usize = 4;

pub struct Guesser<'a> {
    terms: &'a Terms,
    tape: &'a Tape,
    bounds: &'a [Bounds],
    values: &'a mut [u64],
    rng: Rng,
    /// Whether small steps have had their chance. People would rather read small values.
    takes_large_steps: bool,
}

type Goal = (usize, u64);

impl<'a> Guesser<'a> {
    pub fn new(terms: &'a Terms, tape: &'a Tape, bounds: &'a [Bounds], values: &'a mut [u64]) -> Self {
        let rng = Rng::with_seed(terms.rank(tape.steps[tape.roots[0] as usize].term));
        Guesser { terms, tape, bounds, values, rng, takes_large_steps: false }
    }

    /// Whether the values satisfy every root after at most `moves` changes.
    pub fn search(&mut self, moves: usize, meter: &Meter) -> bool {
        let mut best = (usize::MAX, self.values.to_vec());
        for made in (0..moves).take_while(|_| meter.spend(self.tape.steps.len(), 2 * cost::CELL).is_some()) {
            self.takes_large_steps = made >= CAUTIOUS_MOVES;
            let failing: Vec<u32> =
                self.tape.roots.iter().copied().filter(|&root| self.values[root as usize] == 0).collect();
            if failing.len() <= best.0 {
                best.0 = failing.len();
                best.1.copy_from_slice(self.values);
            } else if failing.len() > best.0 + 1 || self.rng.u8(..4) == 0 {
                self.values.copy_from_slice(&best.1);
                continue;
            }
            let Some(root) = self.rng.choice(failing) else { return true };
            self.steer(root as usize, 1);
            self.tape.refresh(self.terms, self.values);
        }
        self.tape.holds(self.values)
    }

    /// Changes variables so that the step is likely to take the value. The tape is left stale.
    pub fn steer(&mut self, position: usize, wanted: u64) {
        let mut goals = smallvec::SmallVec::<[Goal; 8]>::from_slice(&[(position, wanted)]);
        let mut budget = self.tape.steps.len() * 2;
        while let Some((position, wanted)) = goals.pop().filter(|_| budget > 0) {
            budget -= 1;
            let step = self.tape.steps[position];
            let wanted = wanted & mask(step.width);
            let [a, b, _] = step.operands.map(|operand| operand as usize);
            match step.op {
                Op::Variable(_) => self.values[position] = wanted,
                Op::Boxed => {}
                _ if self.values[position] == wanted => {}
                Op::Concat => goals.extend([(a, wanted >> (step.width - step.from)), (b, wanted)]),
                Op::And | Op::Or => {
                    // Bits that one operand forces must be right in both.
                    let (chosen, other) = self.either(a, b);
                    let (mine, theirs, clear) = (self.values[chosen], self.values[other], self.bounds[chosen].zeros);
                    let spare = self.sometimes_random(mine);
                    goals.extend(match step.op {
                        Op::And => [(other, theirs | wanted), (chosen, wanted | spare & !theirs)],
                        _ => [(other, (theirs | clear) & wanted), (chosen, wanted & (spare | !theirs))],
                    });
                }
                _ => goals.push(self.invert(&step, wanted)),
            }
        }
    }

    fn sometimes_random(&mut self, value: u64) -> u64 {
        if self.rng.u8(..3) == 0 { self.rng.u64(..) } else { value }
    }

    /// One of two operands that is free to change, then the other.
    fn either(&mut self, a: usize, b: usize) -> (usize, usize) {
        let fixed = |at: usize| self.bounds[at].value() == Some(self.values[at]);
        if fixed(a) || !fixed(b) && self.rng.bool() { (b, a) } else { (a, b) }
    }

    /// A small distance, now and then a large one.
    fn distance(&mut self, room: u64) -> u64 {
        match self.rng.u8(..4) {
            0 | 1 => 0,
            3 if self.takes_large_steps => self.rng.u64(..=room),
            _ => self.rng.u64(..=room.min(16)),
        }
    }

    fn invert(&mut self, step: &TapeStep, wanted: u64) -> Goal {
        let [a, b, c] = step.operands.map(|operand| operand as usize);
        let (x, y) = (self.values[a], self.values[b]);
        let (chosen, other) = if step.op.arity() == 2 { self.either(a, b) } else { (a, a) };
        let (first, fixed) = (chosen == a, self.values[other]);
        let count = y.min(63) as u32;
        let value = match step.op {
            Op::Not => !wanted,
            Op::Add => wanted.wrapping_sub(fixed),
            Op::Sub if first => wanted.wrapping_add(y),
            Op::Sub => x.wrapping_sub(wanted),
            Op::Xor => wanted ^ fixed,
            Op::Mul if fixed != 0 => {
                let zeros = fixed.trailing_zeros();
                (wanted >> zeros).wrapping_mul(odd_inverse(fixed >> zeros)) & mask(step.width) >> zeros
            }
            Op::UDiv if first => wanted.wrapping_mul(y),
            Op::SDiv if first => signed(wanted, step.width).wrapping_mul(signed(y, step.width)) as u64,
            Op::URem | Op::SRem if first && y != 0 => {
                let multiple = if self.rng.bool() { x / y } else { self.rng.u64(..4) };
                multiple.wrapping_mul(y).wrapping_add(wanted)
            }
            Op::Shl if first => wanted >> count | x & !(mask(step.width) >> count),
            Op::LShr | Op::AShr if first => wanted << count | self.sometimes_random(x) & !(u64::MAX << count),
            Op::Shl | Op::LShr | Op::AShr => self.rng.u64(..u64::from(step.width)),
            Op::Extract(low) => self.sometimes_random(x) & !(mask(step.width) << low) | wanted << low,
            Op::ZeroExtend | Op::SignExtend => wanted,
            Op::Eq if wanted == 1 => fixed,
            Op::Eq => {
                let known = self.bounds[chosen];
                let near = known.min + self.distance(known.max - known.min);
                let free = !(known.zeros | known.ones);
                if near == fixed { fixed ^ free & free.wrapping_neg() } else { near }
            }
            Op::ULt | Op::SLt => {
                let flip = if step.op == Op::SLt { sign_bit(step.from) } else { 0 };
                let known = self.bounds[chosen];
                let [least, most] = match flip {
                    0 => [known.min, known.max],
                    _ => [known.signed_min, known.signed_max].map(|end| end as u64 & mask(step.from) ^ flip),
                };
                let moved = if first == (wanted == 1) {
                    let edge = (fixed ^ flip).saturating_sub(wanted).clamp(least, most);
                    edge - self.distance(edge - least)
                } else {
                    let edge = (fixed ^ flip).saturating_add(wanted).clamp(least, most);
                    edge + self.distance(most - edge)
                };
                moved ^ flip
            }
            Op::Ite => {
                let (taken, untaken) = if x == 1 { (b, c) } else { (c, b) };
                let stuck = self.tape.steps[taken].term.is_constant();
                let flip = stuck || self.values[untaken] == wanted || self.rng.u8(..3) == 0;
                return if flip { (a, x ^ 1) } else { (taken, wanted) };
            }
            Op::Lookup(table) => {
                let entries = self.terms.table(table);
                let start = self.rng.usize(..entries.len());
                let mut indices = (start..entries.len()).chain(0..start);
                indices.find(|&index| entries[index] == wanted).unwrap_or(start) as u64
            }
            Op::Mul | Op::UDiv | Op::SDiv | Op::URem | Op::SRem => 1 + self.distance(mask(step.width) - 1),
            _ => self.invert_float(step, wanted, first, fixed),
        };
        (chosen, value)
    }

    fn invert_float(&mut self, step: &TapeStep, wanted: u64, first: bool, fixed: u64) -> u64 {
        const SPECIAL: [f64; 12] =
            [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 16777216.0, 1e19, -1e19, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let decode = |bits, width| Term::constant(bits, width).float_value().unwrap_or(0.0);
        let (result, other) = (decode(wanted, step.width.max(32)), decode(fixed, step.from));
        let value = match step.op {
            Op::FFromSigned => return result as i64 as u64,
            Op::FFromUnsigned => return result as u64,
            _ if self.rng.u8(..4) == 0 => SPECIAL[self.rng.usize(..SPECIAL.len())],
            Op::FEq if wanted == 1 => other,
            Op::FLt if wanted == 0 && self.rng.bool() => other,
            Op::FEq | Op::FLt => {
                let size = if self.rng.bool() { other.abs().max(1.0) } else { other.abs() / 1024.0 };
                if first == (wanted == 1) { other - size } else { other + size }
            }
            Op::FAdd => result - other,
            Op::FSub if first => result + other,
            Op::FSub => other - result,
            Op::FMul => result / other,
            Op::FDiv if first => result * other,
            Op::FDiv => other / result,
            Op::FSqrt => result * result,
            Op::FToInt => signed(wanted, step.width) as f64,
            _ => result,
        };
        Term::float(value, step.from).raw()
    }
}

/// The inverse modulo 2^64, by Newton's iteration, which doubles the correct bits each time.
fn odd_inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |inverse, _| inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse))))
}
