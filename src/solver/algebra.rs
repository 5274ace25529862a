//! Proves that two sums of products are equal by multiplying them out, which circuits are poor at.

use std::collections::BTreeMap;

use super::layer::Found;
use super::limits::Meter;
use crate::effort::cost;
use crate::term::{Op, Tape, mask};

const MOST_MONOMIALS: usize = 128;
const HIGHEST_DEGREE: usize = 16;
const MOST_STEPS: usize = 4096;

/// Coefficients modulo 2^64. A monomial is the sorted positions on the tape of its factors.
type Polynomial = BTreeMap<Vec<u32>, u64>;

fn sum(a: &Polynomial, b: &Polynomial, factor: u64) -> Polynomial {
    let mut total = a.clone();
    for (monomial, coefficient) in b {
        let entry = total.entry(monomial.clone()).or_default();
        *entry = entry.wrapping_add(coefficient.wrapping_mul(factor));
    }
    total
}

fn product(a: &Polynomial, b: &Polynomial) -> Polynomial {
    let mut total = Polynomial::new();
    for ((x, j), (y, k)) in a.iter().flat_map(|x| b.iter().map(move |y| (x, y))) {
        let mut monomial = [&x[..], y].concat();
        monomial.sort_unstable();
        let entry = total.entry(monomial).or_default();
        *entry = entry.wrapping_add(j.wrapping_mul(*k));
    }
    total
}

/// A contradiction if some root needs two terms to differ that are the same polynomial.
pub fn solve(tape: &Tape, meter: &Meter) -> Option<Found> {
    let arithmetic = tape.steps.iter().filter(|step| matches!(step.op, Op::Add | Op::Sub | Op::Mul)).count();
    if arithmetic < 2 || tape.steps.len() > MOST_STEPS {
        return None;
    }
    let constant = |value: u64| Polynomial::from([(Vec::new(), value)]);
    let mut values: Vec<Polynomial> = Vec::with_capacity(tape.steps.len());
    for (position, step) in (0..).zip(&tape.steps) {
        meter.spend(values.last().map_or(1, Polynomial::len), cost::GATE)?;
        let operand = |at: usize| &values[step.operands[at] as usize];
        let count = || tape.steps[step.operands[1] as usize].term.value().filter(|&count| count < 64);
        let value = match step.op {
            _ if let Some(value) = step.term.value() => Some(constant(value)),
            Op::Add => Some(sum(operand(0), operand(1), 1)),
            Op::Sub => Some(sum(operand(0), operand(1), u64::MAX)),
            Op::Not => Some(sum(&constant(u64::MAX), operand(0), u64::MAX)),
            Op::Shl => count().map(|count| product(operand(0), &constant(1 << count))),
            Op::Mul => (operand(0).len() * operand(1).len() <= MOST_MONOMIALS).then(|| product(operand(0), operand(1))),
            Op::Xor | Op::Eq => {
                let difference = sum(operand(0), operand(1), u64::MAX);
                let is_same = difference.values().all(|coefficient| coefficient & mask(step.from) == 0);
                is_same.then(|| constant(u64::from(step.op == Op::Eq)))
            }
            Op::Or if step.width == 1 => {
                [0, 1].into_iter().find(|&at| is_false(operand(at))).map(|at| operand(1 - at).clone())
            }
            Op::And if step.width == 1 => (is_false(operand(0)) || is_false(operand(1))).then(|| constant(0)),
            _ => None,
        };
        let fits = |value: &Polynomial| {
            value.len() <= MOST_MONOMIALS && value.keys().all(|monomial| monomial.len() <= HIGHEST_DEGREE)
        };
        values.push(value.filter(fits).unwrap_or_else(|| Polynomial::from([(vec![position], 1)])));
    }
    tape.roots.iter().any(|&root| is_false(&values[root as usize])).then_some(Found::Contradiction)
}

fn is_false(condition: &Polynomial) -> bool {
    condition.values().all(|coefficient| coefficient & 1 == 0)
}
