//! Arithmetic that QBE lacks, which translated C calls for: `long double`, and the division and
//! conversion of 128-bit integers. It is exact, and needs operands that have few possible values.

use std::cmp::Ordering;
use std::sync::Arc;

use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended as Extended};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::{Arguments, each_value, returns};
use crate::machine::{CallResult, FunctionModel, Machine, Passed, Returned};
use crate::memory::{Background, Content};
use crate::outcome::{FaultKind, OrEnd};
use crate::term::{Op, Term};

const QUAD: &str = "__qsym_quad_";

/// Of up to two operands, each passed as two longs or as one float.
type Operation = fn(u128, u128) -> u128;

fn float<F: Float>(bits: u128) -> F {
    F::from_bits(bits & u128::MAX >> (128 - F::BITS))
}

fn convert<From: FloatConvert<To>, To: Float>(value: From) -> u128 {
    value.convert(&mut false).value.to_bits()
}

fn rounded<F: Float>(bits: u128, direction: Round) -> u128 {
    float::<F>(bits).round_to_integral(direction).value.to_bits()
}

/// An operation of the translator's, or a function of `math.h`, on a `long double` of one format.
fn long_double_operation<F>(name: &str) -> Option<Operation>
where
    F: FloatConvert<Single> + FloatConvert<Double>,
    Single: FloatConvert<F>,
    Double: FloatConvert<F>,
{
    Some(match name {
        "add" => |a, b| (float::<F>(a) + float(b)).value.to_bits(),
        "sub" => |a, b| (float::<F>(a) - float(b)).value.to_bits(),
        "mul" => |a, b| (float::<F>(a) * float(b)).value.to_bits(),
        "div" => |a, b| (float::<F>(a) / float(b)).value.to_bits(),
        "rem" | "fmodl" => |a, b| float::<F>(a).c_fmod(float(b)).value.to_bits(),
        "compare" => {
            |a, b| float::<F>(a).partial_cmp(&float(b)).map_or(0, |order| 1 << (order as i8 - Ordering::Less as i8))
        }
        "from32" => |a, _| convert::<_, F>(Single::from_bits(a)),
        "from64" => |a, _| convert::<_, F>(Double::from_bits(a)),
        "to32" => |a, _| convert::<F, Single>(float(a)),
        "to64" => |a, _| convert::<F, Double>(float(a)),
        "from_s" => |a, _| F::from_i128(a as i128).value.to_bits(),
        "from_u" => |a, _| F::from_u128(a).value.to_bits(),
        "to_s" => |a, _| float::<F>(a).to_i128(128).value as u128,
        "to_u" => |a, _| float::<F>(a).to_u128(128).value,
        "fabsl" => |a, _| float::<F>(a).abs().to_bits(),
        "copysignl" => |a, b| float::<F>(a).copy_sign(float(b)).to_bits(),
        "floorl" => |a, _| rounded::<F>(a, Round::TowardNegative),
        "ceill" => |a, _| rounded::<F>(a, Round::TowardPositive),
        "truncl" => |a, _| rounded::<F>(a, Round::TowardZero),
        "roundl" => |a, _| rounded::<F>(a, Round::NearestTiesToAway),
        "rintl" | "nearbyintl" => |a, _| rounded::<F>(a, Round::NearestTiesToEven),
        "ldexpl" | "scalbnl" => |a, b| float::<F>(a).scalbn((b as i32).clamp(-40_000, 40_000)).to_bits(),
        _ => return None,
    })
}

/// Those of `math.h` end in an `l`, and `mul` is the one other that does.
fn is_in_math(name: &str) -> bool {
    name.ends_with('l') && name != "mul"
}

/// What stands for a function of `math.h` where a `long double` has 128 bits.
pub fn quad_name(name: &str) -> Option<String> {
    long_double_operation::<Quad>(name).filter(|_| is_in_math(name)).map(|_| format!("{QUAD}{name}"))
}

/// The operation, and whether its result is a pair of longs.
fn operation(name: &str) -> Option<(Operation, bool)> {
    let paired: Operation = match name {
        _ if let Some(name) = name.strip_prefix(QUAD) => long_double_operation::<Quad>(name)?,
        _ if let Some(name) = name.strip_prefix("__qsym_x87_") => long_double_operation::<Extended>(name)?,
        _ if is_in_math(name) => long_double_operation::<Extended>(name)?,
        "__fixsfti" => |a, _| f32::from_bits(a as u32) as i128 as u128,
        "__fixdfti" => |a, _| f64::from_bits(a as u64) as i128 as u128,
        "__fixunssfti" => |a, _| f32::from_bits(a as u32) as u128,
        "__fixunsdfti" => |a, _| f64::from_bits(a as u64) as u128,
        "__floattisf" => return Some((|a, _| (a as i128 as f32).to_bits().into(), false)),
        "__floattidf" => return Some((|a, _| (a as i128 as f64).to_bits().into(), false)),
        "__floatuntisf" => return Some((|a, _| (a as f32).to_bits().into(), false)),
        "__floatuntidf" => return Some((|a, _| (a as f64).to_bits().into(), false)),
        _ => return None,
    };
    Some((paired, true))
}

pub fn find(name: &str) -> Option<FunctionModel> {
    if let Some(at) = ["__udivti3", "__umodti3", "__divti3", "__modti3"].iter().position(|own| *own == name) {
        return Some(Arc::new(move |machine: &mut Machine, passed: &[Passed]| {
            divide(machine, Arguments(passed), at >= 2, at % 2 == 1)
        }));
    }
    let (operation, is_paired) = operation(name)?;
    Some(Arc::new(move |machine: &mut Machine, passed: &[Passed]| {
        let [a, b] = operands(machine, Arguments(passed))?;
        let result = operation(a, b);
        if is_paired { return_pair(machine, halves(result)) } else { returns(Term::long(result as u64)) }
    }))
}

fn operands(machine: &mut Machine, arguments: Arguments) -> OrEnd<[u128; 2]> {
    let mut operands = [0; 2];
    for position in 0..arguments.0.len().min(4) {
        let word = arguments.integer(machine, position, 64)?;
        let bits = each_value(machine, word, || "arithmetic of more than 64 bits on an input".into())?;
        operands[position / 2] |= u128::from(bits) << (64 * (position % 2));
    }
    Ok(operands)
}

fn halves(bits: u128) -> [Term; 2] {
    [bits as u64, (bits >> 64) as u64].map(Term::long)
}

fn return_pair(machine: &mut Machine, [low, high]: [Term; 2]) -> OrEnd<Returned> {
    let mut pair = Content::from(Background::Zero);
    pair.store(machine.terms, 0, 8, low.into());
    pair.store(machine.terms, 8, 8, high.into());
    machine.resume(CallResult::Aggregate(pair)).map(|()| Returned::Elsewhere)
}

fn divide(machine: &mut Machine, arguments: Arguments, signed: bool, wants_remainder: bool) -> OrEnd<Returned> {
    let terms = machine.terms;
    let mut word = |position: usize| arguments.integer(machine, position, 64);
    let (a, a_high, b, b_high) = (word(0)?, word(1)?, word(2)?, word(3)?);
    machine.require(terms.nonzero(terms.or(b, b_high)), |machine| {
        machine.fault(FaultKind::DivisionByZero, "the divisor is zero")
    })?;
    if machine.is_certain(terms.equals(terms.or(a_high, b_high), 0)) {
        return return_pair(
            machine,
            [terms.binary(if wants_remainder { Op::URem } else { Op::UDiv }, a, b), Term::long(0)],
        );
    }
    let [a, b] = operands(machine, arguments)?;
    let result = match (signed, wants_remainder) {
        (false, false) => Some(a / b),
        (false, true) => Some(a % b),
        (true, false) => (a as i128).checked_div(b as i128).map(|result| result as u128),
        (true, true) => (a as i128).checked_rem(b as i128).map(|result| result as u128),
    };
    let result =
        result.ok_or_else(|| machine.fault(FaultKind::DivisionOverflow, "the least integer is divided by -1"))?;
    return_pair(machine, halves(result))
}
