//! Bit-vectors as whole numbers. A step is a sum of variables up to a multiple of two to its width, and its value is
//! that sum moved into range. Only where the ranges leave open by how much does the value become a variable.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::simplex::{Failure, Levels, Simplex, gcd};
use crate::term::{Bounds, Op, Tape, TapeStep, mask, sign_bit, signed};

/// A larger factor would soon outgrow the numbers of the simplex.
const LARGEST_FACTOR: i128 = 1 << 32;

#[derive(Clone, Default, PartialEq)]
pub struct Sum {
    /// In the order of the variables.
    pub parts: SmallVec<[(usize, i128); 3]>,
    pub constant: i128,
}

/// What a variable is, beyond the bounds that it has from the start.
#[derive(Clone)]
pub enum Meaning {
    Input,
    /// It differs from this sum by a multiple of two to its width.
    Wrapped(Sum),
    /// It is this sum divided by a number, rounded down.
    Quotient(Sum, i128),
    /// Its step is a choice or a condition.
    Choice,
    /// Its step is no sum.
    Opaque,
}

#[derive(Clone)]
pub struct Variable {
    /// For a quotient, the step that is divided.
    pub step: usize,
    pub is_signed: bool,
    pub meaning: Meaning,
    range: (i128, i128),
}

pub struct Forms<'a> {
    tape: &'a Tape,
    bounds: &'a [Bounds],
    pub simplex: Simplex,
    pub variables: FxHashMap<usize, Variable>,
    sums: Vec<Option<Sum>>,
    /// Unsigned, and then signed.
    values: Vec<[Option<Sum>; 2]>,
    quotients: FxHashMap<(usize, bool, i128), Sum>,
    rows: FxHashMap<SmallVec<[(usize, i128); 3]>, usize>,
    /// The inputs that have variables.
    pub inputs: Vec<usize>,
}

impl Sum {
    pub fn constant(constant: i128) -> Sum {
        Sum { parts: SmallVec::new(), constant }
    }

    pub fn of(variable: usize) -> Sum {
        Sum { parts: smallvec::smallvec![(variable, 1)], constant: 0 }
    }

    pub fn plus(mut self, other: &Sum, times: i128) -> Sum {
        for &(variable, factor) in &other.parts {
            match self.parts.binary_search_by_key(&variable, |part| part.0) {
                Ok(at) => self.parts[at].1 += factor * times,
                Err(at) => self.parts.insert(at, (variable, factor * times)),
            }
        }
        self.parts.retain(|part| part.1 != 0);
        Sum { constant: self.constant + other.constant * times, ..self }
    }

    /// With its numbers as near to zero as a multiple of two to the width allows. `None` if a factor stays large.
    fn reduced(mut self, width: u8) -> Option<Sum> {
        let nearest = |number: i128| i128::from(signed(number as u64 & mask(width), width));
        self.parts.iter_mut().filter(|part| part.1.abs() > 1).for_each(|part| part.1 = nearest(part.1));
        self.parts.retain(|part| part.1 != 0);
        self.constant = nearest(self.constant);
        self.parts.iter().all(|part| part.1.abs() <= LARGEST_FACTOR).then_some(self)
    }
}

/// A step's bits as a whole number.
pub fn number(bits: u64, width: u8, is_signed: bool) -> i128 {
    if is_signed { signed(bits, width).into() } else { bits.into() }
}

/// Whether the step is a condition that is made of others, or a comparison.
pub fn is_condition(step: &TapeStep) -> bool {
    step.width == 1 && matches!(step.op, Op::Not | Op::And | Op::Or | Op::Xor | Op::Eq | Op::ULt | Op::SLt | Op::Ite)
}

impl<'a> Forms<'a> {
    pub fn new(tape: &'a Tape, bounds: &'a [Bounds]) -> Self {
        let (simplex, variables, quotients, rows, inputs) = Default::default();
        Forms {
            tape,
            bounds,
            simplex,
            variables,
            sums: vec![None; bounds.len()],
            values: vec![[None, None]; bounds.len()],
            quotients,
            rows,
            inputs,
        }
    }

    /// The bounds of a condition say what it must be, which is for the search to bring about.
    fn range_of_step(&self, step: usize, is_signed: bool) -> (i128, i128) {
        let bounds = if self.tape.steps[step].width == 1 { Bounds::any(1) } else { self.bounds[step] };
        if is_signed { bounds.signed_range() } else { bounds.unsigned_range() }
    }

    fn range(&self, sum: &Sum) -> (i128, i128) {
        sum.parts.iter().fold((sum.constant, sum.constant), |(low, high), &(variable, factor)| {
            let (least, most) = self.variables[&variable].range;
            (low + (factor * least).min(factor * most), high + (factor * least).max(factor * most))
        })
    }

    fn add(&mut self, step: usize, is_signed: bool, meaning: Meaning, range: (i128, i128)) -> Sum {
        // Values that differ from the start make a model that tells more.
        let variable = self.simplex.add_variable(range, range.0.max(0) + (step as i128 * 37) % 61);
        self.inputs.extend(matches!(meaning, Meaning::Input).then_some(variable));
        self.variables.insert(variable, Variable { step, is_signed, meaning, range });
        Sum::of(variable)
    }

    /// Holds a sum within two numbers, of which either may be absent.
    pub fn restrict(&mut self, sum: &Sum, limits: [Option<i128>; 2], levels: Levels) -> Result<(), Failure> {
        let [low, high] = limits.map(|limit| limit.map(|limit| limit - sum.constant));
        let Some(&(first, lead)) = sum.parts.first() else {
            return if low.is_some_and(|low| low > 0) || high.is_some_and(|high| high < 0) {
                Err(Failure::Conflict(levels))
            } else {
                Ok(())
            };
        };
        // The sum is whole, so its limits can be rounded inwards once it is divided by its common factor.
        let divisor = sum.parts.iter().fold(0, |divisor, part| gcd(divisor, part.1));
        let [low, high] = if lead > 0 { [low, high] } else { [high, low].map(|limit| limit.map(|limit| -limit)) };
        let parts = SmallVec::from_iter(
            sum.parts.iter().map(|&(variable, factor)| (variable, factor / divisor * lead.signum())),
        );
        let variable = match self.rows.get(&parts) {
            _ if parts.len() == 1 => first,
            Some(&known) => known,
            None => {
                let new = self.simplex.add_sum(&parts).ok_or(Failure::Unknown)?;
                *self.rows.entry(parts).or_insert(new)
            }
        };
        low.map_or(Ok(()), |low| self.simplex.restrict(variable, 0, -(-low).div_euclid(divisor), levels))?;
        high.map_or(Ok(()), |high| self.simplex.restrict(variable, 1, high.div_euclid(divisor), levels))
    }

    /// Whether the step has only been read with a sign so far.
    pub fn is_read_signed(&self, step: usize) -> bool {
        matches!(self.values[step], [None, Some(_)]) && !self.tape.steps[step].term.is_constant()
    }

    pub fn value(&mut self, step: usize, is_signed: bool) -> Result<Sum, Failure> {
        if let Some(known) = &self.values[step][usize::from(is_signed)] {
            return Ok(known.clone());
        }
        let (sum, (least, most)) = (self.sum(step, is_signed)?, self.range_of_step(step, is_signed));
        let (modulus, (low, high)) = (1i128 << self.tape.steps[step].width, self.range(&sum));
        // The multiples that may have to be added.
        let (first, last) = (-(high - least).div_euclid(modulus), (most - low).div_euclid(modulus));
        let value = if first == last {
            Sum { constant: sum.constant + first * modulus, ..sum }
        } else {
            self.add(step, is_signed, Meaning::Wrapped(sum.clone()), (least, most))
        };
        self.values[step][usize::from(is_signed)] = Some(value.clone());
        let (own_low, own_high) = self.range(&value);
        self.restrict(&value, [(own_low < least).then_some(least), (own_high > most).then_some(most)], 0)?;
        if first != last {
            let sum = self.sums[step].clone().expect("it was just made");
            self.restrict(&value.clone().plus(&sum, -1), [Some(first * modulus), Some(last * modulus)], 0)?;
        }
        Ok(value)
    }

    fn quotient(&mut self, step: usize, is_signed: bool, divisor: i128) -> Result<Sum, Failure> {
        if let Some(known) = self.quotients.get(&(step, is_signed, divisor)) {
            return Ok(known.clone());
        }
        let (whole, (least, most)) = (self.value(step, is_signed)?, self.range_of_step(step, is_signed));
        let quotient = self.add(
            step,
            is_signed,
            Meaning::Quotient(whole.clone(), divisor),
            (least.div_euclid(divisor), most.div_euclid(divisor)),
        );
        self.quotients.insert((step, is_signed, divisor), quotient.clone());
        self.restrict(&whole.plus(&quotient, -divisor), [Some(0), Some(divisor - 1)], 0).map(|()| quotient)
    }

    /// A sum that is the step up to a multiple of two to its width. A new variable gets the sign that is wanted.
    fn sum(&mut self, at: usize, is_signed: bool) -> Result<Sum, Failure> {
        if let Some(known) = &self.sums[at] {
            return Ok(known.clone());
        }
        let step = self.tape.steps[at];
        if let Some(sum) = self.linear(&step, is_signed)?.and_then(|sum| sum.reduced(step.width)) {
            return Ok(self.sums[at].insert(sum).clone());
        }
        let meaning = match step.op {
            Op::Variable(_) => Meaning::Input,
            _ if step.op == Op::Ite || is_condition(&step) => Meaning::Choice,
            _ => Meaning::Opaque,
        };
        let is_signed = is_signed && step.width > 1;
        let sum = self.add(at, is_signed, meaning, self.range_of_step(at, is_signed));
        self.sums[at] = Some(sum.clone());
        // These give no more than they are given.
        let larger = match step.op {
            Op::And if step.width > 1 => &step.operands[..2],
            Op::LShr | Op::URem => &step.operands[..1],
            _ => &[],
        };
        for &operand in larger {
            let difference = self.value(at, false)?.plus(&self.value(operand as usize, false)?, -1);
            self.restrict(&difference, [None, Some(0)], 0)?;
        }
        Ok(sum)
    }

    /// `None` if the step is no sum of its operands.
    fn linear(&mut self, step: &TapeStep, is_signed: bool) -> Result<Option<Sum>, Failure> {
        let (width, [a, b, _]) = (step.width, step.operands.map(|operand| operand as usize));
        let constant = self.tape.steps[b].term.value().filter(|_| step.op.arity() == 2);
        let power = |bits: u64| (bits <= 32 && bits < step.from.into()).then(|| 1i128 << bits);
        let divisor = constant
            .map(i128::from)
            .filter(|divisor| (1..=LARGEST_FACTOR).contains(divisor) && *divisor < sign_bit(width).into());
        let is_natural = self.bounds[a].signed_min >= 0;
        let times = |sum: Sum, factor: i128| Sum::default().plus(&sum, factor);
        Ok(Some(match (step.op, constant) {
            (Op::Boxed, _) => Sum::constant(step.term.raw().into()),
            _ if is_condition(step) => return Ok(None),
            (Op::Add, _) => self.sum(a, is_signed)?.plus(&self.sum(b, is_signed)?, 1),
            (Op::Sub, _) => self.sum(a, is_signed)?.plus(&self.sum(b, is_signed)?, -1),
            (Op::Not, _) => Sum::constant(-1).plus(&self.sum(a, is_signed)?, -1),
            (Op::Xor, Some(bits)) if bits == sign_bit(width) => {
                Sum::constant(bits.into()).plus(&self.sum(a, is_signed)?, 1)
            }
            (Op::Xor, Some(bits)) if bits == mask(width - 1) => {
                Sum::constant(bits.into()).plus(&self.sum(a, is_signed)?, -1)
            }
            (Op::Mul, Some(factor)) if number(factor, width, true).abs() <= LARGEST_FACTOR => {
                times(self.sum(a, is_signed)?, number(factor, width, true))
            }
            (Op::Shl, Some(bits)) if let Some(factor) = power(bits) => times(self.sum(a, is_signed)?, factor),
            (Op::ZeroExtend | Op::SignExtend, _) => self.value(a, step.op == Op::SignExtend)?,
            (Op::Extract(0), _) => self.sum(a, is_signed)?,
            (Op::Extract(low), _) if let Some(divisor) = power(low.into()) => self.quotient(a, false, divisor)?,
            (Op::LShr | Op::AShr, Some(bits)) if let Some(divisor) = power(bits) => {
                self.quotient(a, step.op == Op::AShr, divisor)?
            }
            (Op::Concat, _) if self.tape.steps[b].width <= 32 => {
                times(self.sum(a, false)?, 1 << self.tape.steps[b].width).plus(&self.value(b, false)?, 1)
            }
            (Op::UDiv | Op::SDiv, _) if let Some(divisor) = divisor.filter(|_| step.op == Op::UDiv || is_natural) => {
                self.quotient(a, false, divisor)?
            }
            (Op::URem | Op::SRem, _) if let Some(divisor) = divisor.filter(|_| step.op == Op::URem || is_natural) => {
                self.value(a, false)?.plus(&self.quotient(a, false, divisor)?, -divisor)
            }
            // A mask of one run of bits keeps the difference of two roundings.
            (Op::And, Some(bits @ 1..)) if (bits >> bits.trailing_zeros()).wrapping_add(1).count_ones() <= 1 => {
                let (low, high) = (u64::from(bits.trailing_zeros()), u64::from(bits.ilog2()) + 1);
                let mut rounded = |bits: u64| match power(bits) {
                    _ if bits == u64::from(width) => Ok(Some(Sum::default())),
                    Some(1) => self.value(a, false).map(Some),
                    Some(divisor) => self.quotient(a, false, divisor).map(|quotient| Some(times(quotient, divisor))),
                    None => Ok(None),
                };
                return Ok(rounded(low)?.zip(rounded(high)?).map(|(kept, cleared)| kept.plus(&cleared, -1)));
            }
            (Op::Or | Op::Xor, _) if self.bounds[a].zeros | self.bounds[b].zeros == mask(width) => {
                self.sum(a, is_signed)?.plus(&self.sum(b, is_signed)?, 1)
            }
            _ => return Ok(None),
        }))
    }
}
