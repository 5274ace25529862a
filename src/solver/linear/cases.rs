//! Why some values do not satisfy a condition, and the cases into which that parts the search.

use std::collections::BTreeSet;

use super::forms::{Meaning, Sum, is_condition, number};
use crate::effort::{Work, cost};
use crate::term::{Op, Tape, TapeStep, Terms};

/// The most steps of a function of one byte whose table is worked out.
const LARGEST_TABULATED: usize = 96;

/// A step of one bit, and the value that it is to have.
pub type Literal = (usize, bool);

#[derive(Clone)]
pub enum Claim {
    Holds(Literal),
    /// A lower and an upper limit.
    Within(Sum, [Option<i128>; 2]),
    /// Stands for all other cases, which are not searched.
    Unsearched,
}

pub type Case = Vec<Claim>;

/// What a split is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    Condition(Literal),
    Variable(usize),
}

/// How a literal is made of others.
pub enum Shape {
    All(Vec<Literal>),
    /// One of these must hold whole.
    Any(Vec<Vec<Literal>>),
    /// It compares numbers, or is a bit of one.
    Atom,
}

fn exactly(sum: Sum, value: i128) -> Claim {
    Claim::Within(sum, [Some(value); 2])
}

/// The cases of being at most a number and at least a greater one, the likelier first.
pub fn apart(sum: &Sum, below: i128, above: i128, is_below: bool) -> Vec<Case> {
    let mut cases = vec![
        vec![Claim::Within(sum.clone(), [None, Some(below)])],
        vec![Claim::Within(sum.clone(), [Some(above), None])],
    ];
    cases.rotate_left(usize::from(!is_below));
    cases
}

pub fn shape(tape: &Tape, (at, value): Literal) -> Shape {
    let step = &tape.steps[at];
    let [a, b, c] = step.operands.map(|operand| operand as usize);
    let is_either = |(at, value): Literal| tape.steps[at].op == if value { Op::Or } else { Op::And };
    match step.op {
        _ if !is_condition(step) || step.from > 1 => Shape::Atom,
        Op::Not => Shape::All(vec![(a, !value)]),
        Op::And | Op::Or if is_either((at, value)) => {
            let (mut pending, mut cases) = (vec![b, a], Vec::new());
            while let Some(part) = pending.pop() {
                match is_either((part, value)) && cases.len() + pending.len() < 256 {
                    true => pending.extend([1, 0].map(|side| tape.steps[part].operands[side] as usize)),
                    false => cases.push(vec![(part, value)]),
                }
            }
            Shape::Any(cases)
        }
        Op::And | Op::Or => Shape::All(vec![(a, value), (b, value)]),
        Op::Xor | Op::Eq => {
            Shape::Any([true, false].map(|first| vec![(a, first), (b, first ^ value ^ (step.op == Op::Eq))]).into())
        }
        Op::Ite => Shape::Any(vec![vec![(a, true), (b, value)], vec![(a, false), (c, value)]]),
        _ => Shape::Atom,
    }
}

/// The one byte that the step is a function of, with the steps between the two in their order.
fn single_byte(tape: &Tape, at: usize) -> Option<(usize, Vec<usize>)> {
    let (mut pending, mut between, mut byte) = (vec![at], BTreeSet::new(), None);
    while let Some(own) = pending.pop() {
        let step = &tape.steps[own];
        let is_source = matches!(step.op, Op::Variable(_)) || step.op == Op::Ite && step.width == 8 && own != at;
        if is_source {
            (step.width <= 8 && *byte.get_or_insert(own) == own).then_some(())?;
        } else if step.op != Op::Boxed && between.insert(own) {
            pending.extend(step.operands[..step.op.arity()].iter().map(|&operand| operand as usize));
        }
        (between.len() <= LARGEST_TABULATED).then_some(())?;
    }
    Some((byte?, between.into_iter().collect()))
}

/// A step that is a function of one byte: the byte, and the step's bits for each of its values.
pub fn table(terms: &Terms, tape: &Tape, values: &[u64], at: usize) -> Option<(usize, Vec<u64>)> {
    let (byte, between) = single_byte(tape, at)?;
    let mut values = values[..=at].to_vec();
    terms.spend(cost::CELL * 256 * between.len() as Work);
    let entry = |bits: u64| {
        values[byte] = bits;
        between.iter().for_each(|&own| values[own] = evaluate(terms, &tape.steps[own], &values));
        values[at]
    };
    Some((byte, (0..1 << tape.steps[byte].width).map(entry).collect()))
}

#[inline]
pub fn evaluate(terms: &Terms, step: &TapeStep, values: &[u64]) -> u64 {
    terms.apply(step.op, step.width, step.from, step.operands.map(|operand| values[operand as usize]))
}

/// The byte is in the run of equal entries that it is in now, or on either side of that.
pub fn runs(byte: &Sum, now: usize, entries: &[u64], result: Sum, value: i128) -> Vec<Case> {
    let is_same = |at: &usize| entries[*at] == entries[now];
    let [low, high] = [(0..=now).rev().take_while(is_same).last(), (now..entries.len()).take_while(is_same).last()]
        .map(|end| end.unwrap_or(now) as i128);
    [
        vec![vec![Claim::Within(byte.clone(), [Some(low), Some(high)]), exactly(result, value)]],
        apart(byte, low - 1, high + 1, true),
    ]
    .concat()
}

/// What a variable should be, where the tape has these values.
pub fn true_value(tape: &Tape, values: &[u64], step: usize, is_signed: bool, meaning: &Meaning) -> i128 {
    let whole = number(values[step], tape.steps[step].width, is_signed);
    if let Meaning::Quotient(_, divisor) = meaning { whole.div_euclid(*divisor) } else { whole }
}
