//! The functions whose results IEEE 754 fixes and a term can say. They stay symbolic.

use super::host;
use crate::libc::call::{Arguments, returns};
use crate::libc::errno::{self, EDOM, ERANGE};
use crate::machine::{Machine, Returned};
use crate::outcome::OrEnd;
use crate::term::{Op, Rounding, Term, Terms, mask, sign_bit};

#[derive(Clone, Copy)]
pub enum Exact {
    Unary(fn(&Terms, Term) -> Term),
    Binary(fn(&Terms, Term, Term) -> Term),
    Round(Rounding),
    RoundToLong(Rounding),
    /// One that takes an integer or a pointer too, or sets `errno`.
    Other(fn(&mut Machine, Arguments, Term) -> OrEnd<Returned>),
}

pub fn find(name: &str) -> Option<Exact> {
    use Exact::*;
    Some(match name.trim_start_matches("__") {
        "fabs" => Unary(Terms::float_abs),
        "floor" => Round(Rounding::Down),
        "ceil" => Round(Rounding::Up),
        "trunc" => Round(Rounding::TowardZero),
        "round" => Round(Rounding::NearestAway),
        "rint" | "nearbyint" | "roundeven" => Round(Rounding::NearestEven),
        "lround" | "llround" => RoundToLong(Rounding::NearestAway),
        "lrint" | "llrint" => RoundToLong(Rounding::NearestEven),
        "copysign" => Binary(with_sign),
        "fmin" => Binary(|terms, x, y| terms.ite(terms.or(terms.binary(Op::FLt, x, y), terms.is_nan(y)), x, y)),
        "fmax" => Binary(|terms, x, y| terms.ite(terms.or(terms.binary(Op::FLt, y, x), terms.is_nan(y)), x, y)),
        "fdim" => Binary(positive_difference),
        "isnan" => Unary(|terms, x| terms.zext(terms.is_nan(x), 32)),
        "isinf" => Unary(|terms, x| terms.ite(is_infinite(terms, x), signum(terms, x), Term::word(0))),
        "finite" => Unary(|terms, x| terms.zext(is_finite(terms, x), 32)),
        "signbit" => Unary(signbit),
        "fpclassify" => Unary(classify),
        "sqrt" => Other(sqrt),
        "modf" => Other(modf),
        "frexp" => Other(frexp),
        "ldexp" | "scalbn" => Other(ldexp),
        _ => return None,
    })
}

impl Exact {
    pub fn call(self, machine: &mut Machine, arguments: Arguments, width: u8) -> OrEnd<Returned> {
        let (terms, x) = (machine.terms, arguments.integer(machine, 0, width)?);
        returns(match self {
            Exact::Unary(function) => function(terms, x),
            Exact::Binary(function) => function(terms, x, arguments.integer(machine, 1, width)?),
            Exact::Round(mode) => round(terms, x, mode),
            Exact::RoundToLong(mode) => terms.unary(Op::FToInt, round(terms, x, mode), 64),
            Exact::Other(function) => return function(machine, arguments, x),
        })
    }
}

fn fraction_bits(x: Term) -> u8 {
    if x.width() == 32 { 23 } else { 52 }
}

fn exponent_bias(x: Term) -> u64 {
    mask(x.width() - 2 - fraction_bits(x))
}

fn infinity(x: Term) -> Term {
    Term::float(f64::INFINITY, x.width())
}

fn is_infinite(terms: &Terms, x: Term) -> Term {
    terms.eq(terms.float_abs(x), infinity(x))
}

fn is_finite(terms: &Terms, x: Term) -> Term {
    terms.ult(terms.float_abs(x), infinity(x))
}

fn is_zero(terms: &Terms, x: Term) -> Term {
    terms.equals(terms.float_abs(x), 0)
}

fn is_below_normal(terms: &Terms, x: Term) -> Term {
    terms.ult(terms.float_abs(x), x.like(1 << fraction_bits(x)))
}

fn is_negative(terms: &Terms, x: Term) -> Term {
    terms.extract(x, x.width() - 1, 1)
}

fn signum(terms: &Terms, x: Term) -> Term {
    terms.ite(is_negative(terms, x), Term::word(u32::MAX), Term::word(1))
}

/// C asks only for a result that is not zero.
fn signbit(terms: &Terms, x: Term) -> Term {
    terms.zext(is_negative(terms, x), 32)
}

fn with_sign(terms: &Terms, x: Term, sign: Term) -> Term {
    terms.or(terms.float_abs(x), terms.and(sign, sign.like(sign_bit(sign.width()))))
}

fn round(terms: &Terms, x: Term, mode: Rounding) -> Term {
    terms.unary(Op::FRound(mode), x, x.width())
}

fn positive_difference(terms: &Terms, x: Term, y: Term) -> Term {
    let at_most = terms.or(terms.binary(Op::FLt, x, y), terms.binary(Op::FEq, x, y));
    terms.ite(at_most, x.like(0), terms.binary(Op::FSub, x, y))
}

/// glibc's `FP_NAN` is 0, and `FP_INFINITE`, `FP_ZERO`, `FP_SUBNORMAL` and `FP_NORMAL` follow it.
fn classify(terms: &Terms, x: Term) -> Term {
    let classes = [terms.is_nan(x), is_infinite(terms, x), is_zero(terms, x), is_below_normal(terms, x)];
    (0..4).zip(classes).rfold(Term::word(4), |other, (class, holds)| terms.ite(holds, Term::word(class), other))
}

fn sqrt(machine: &mut Machine, _: Arguments, x: Term) -> OrEnd<Returned> {
    errno::set_if(machine, machine.terms.binary(Op::FLt, x, x.like(0)), EDOM)?;
    returns(machine.terms.unary(Op::FSqrt, x, x.width()))
}

fn modf(machine: &mut Machine, arguments: Arguments, x: Term) -> OrEnd<Returned> {
    let (terms, whole) = (machine.terms, round(machine.terms, x, Rounding::TowardZero));
    machine.store(arguments.get(1), x.width() / 8, whole.into())?;
    returns(with_sign(terms, terms.ite(is_infinite(terms, x), x.like(0), terms.binary(Op::FSub, x, whole)), x))
}

fn frexp(machine: &mut Machine, arguments: Arguments, x: Term) -> OrEnd<Returned> {
    let (terms, low, half) = (machine.terms, fraction_bits(x), exponent_bias(x) - 1);
    let is_tiny = is_below_normal(terms, x);
    let normal = terms.ite(is_tiny, terms.binary(Op::FMul, x, Term::float(2f64.powi(64), x.width())), x);
    let biased = terms.zext(terms.extract(normal, low, x.width() - 1 - low), 32);
    let exponent = terms.sub(biased, terms.ite(is_tiny, biased.like(half + 64), biased.like(half)));
    let fraction = terms.or(terms.and(normal, x.like(sign_bit(x.width()) | mask(low))), x.like(half << low));
    let splits = terms.and(is_finite(terms, x), terms.not(is_zero(terms, x)));
    machine.store(arguments.get(1), 4, terms.ite(splits, exponent, Term::word(0)).into())?;
    returns(terms.ite(splits, fraction, x))
}

/// One multiplication rounds once, as it should, while the power of two is itself a float.
fn ldexp(machine: &mut Machine, arguments: Arguments, x: Term) -> OrEnd<Returned> {
    let (terms, bias, exponent) = (machine.terms, exponent_bias(x), arguments.integer(machine, 1, 32)?);
    let result = match machine.decide(terms.between(exponent, 1u64.wrapping_sub(bias), bias))? {
        true => {
            let biased = terms.zext(terms.plus(exponent, bias), x.width());
            terms.binary(Op::FMul, x, terms.binary(Op::Shl, biased, x.like(fraction_bits(x).into())))
        }
        false => host::scale(machine, x, exponent)?,
    };
    let is_ordinary = |x| terms.and(is_finite(terms, x), terms.not(is_zero(terms, x)));
    errno::set_if(machine, terms.and(is_ordinary(x), terms.not(is_ordinary(result))), ERANGE)?;
    returns(result)
}
