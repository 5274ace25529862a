//! The functions that no term can say. The host's maths library computes them, as it would for a
//! native build, on each value of an argument that has few.

use super::ranges::Function;
use crate::inputs;
use crate::libc::call::{Arguments, each_value, returns};
use crate::libc::errno::{self, EDOM, ERANGE};
use crate::machine::{Machine, Returned};
use crate::outcome::OrEnd;
use crate::term::{Op, Term};

/// Those whose result is zero only by underflow, unless the first argument is.
const NEVER_ZERO: [&str; 6] = ["exp", "exp2", "pow", "erfc", "tgamma", "atan2"];

const FEW_VALUES: u64 = 256;

#[derive(Clone, Copy)]
pub struct Host {
    pub name: &'static str,
    arity: usize,
    double: fn(&[f64]) -> f64,
    single: fn(&[f32]) -> f32,
}

macro_rules! functions {
    ($(($($parameter:ident),+): $double:ident $single:ident,)+) => {
        unsafe extern "C" {$(
            safe fn $double($($parameter: f64),+) -> f64;
            safe fn $single($($parameter: f32),+) -> f32;
        )+}

        pub fn find(name: &str) -> Option<Host> {
            match name {
                $(stringify!($double) => Some(Host {
                    name: stringify!($double),
                    arity: [$(stringify!($parameter)),+].len(),
                    double: |values| if let &[$($parameter),+] = values { $double($($parameter),+) } else { f64::NAN },
                    single: |values| if let &[$($parameter),+] = values { $single($($parameter),+) } else { f32::NAN },
                }),)+
                _ => None,
            }
        }
    };
}

functions! {
    (x): sin sinf, (x): cos cosf, (x): tan tanf, (x): asin asinf, (x): acos acosf, (x): atan atanf,
    (x): sinh sinhf, (x): cosh coshf, (x): tanh tanhf, (x): asinh asinhf, (x): acosh acoshf, (x): atanh atanhf,
    (x): exp expf, (x): exp2 exp2f, (x): expm1 expm1f,
    (x): log logf, (x): log2 log2f, (x): log10 log10f, (x): log1p log1pf, (x): logb logbf,
    (x): cbrt cbrtf, (x): erf erff, (x): erfc erfcf, (x): tgamma tgammaf, (x): lgamma lgammaf,
    (x, y): pow powf, (x, y): atan2 atan2f, (x, y): hypot hypotf,
    (x, y): fmod fmodf, (x, y): remainder remainderf, (x, y): nextafter nextafterf,
    (x, y, z): fma fmaf,
}

unsafe extern "C" {
    safe fn ldexp(x: f64, exponent: i32) -> f64;
}

/// `ldexp`. A float is scaled as a double, which rounds only where the float would be zero anyway.
pub fn scale(machine: &mut Machine, x: Term, exponent: Term) -> OrEnd<Term> {
    let what = || "`ldexp` with so large an exponent, of a value that depends on an input,".into();
    let (bits, exponent) = (each_value(machine, x, what)?, each_value(machine, exponent, what)?);
    Ok(Term::float(ldexp(widened(x.like(bits)), exponent as i32), x.width()))
}

fn widened(constant: Term) -> f64 {
    constant.float_value().expect("it is a constant")
}

impl Host {
    pub fn compute(self, values: &[f64], width: u8) -> f64 {
        match width {
            32 => (self.single)(&values.iter().map(|&value| value as f32).collect::<Vec<_>>()).into(),
            _ => (self.double)(values),
        }
    }

    pub fn call(self, machine: &mut Machine, arguments: Arguments, width: u8, name: &str) -> OrEnd<Returned> {
        let terms = machine.terms;
        let mut values =
            (0..self.arity).map(|position| arguments.integer(machine, position, width)).collect::<OrEnd<Vec<_>>>()?;
        // A listing would show paths that no input takes.
        let must_be_exact = !inputs::rules_of(machine).may_approximate;
        for value in &mut values {
            if must_be_exact || has_few_values(machine, *value) {
                *value = value
                    .like(each_value(machine, *value, || format!("`{name}` of a value that depends on an input"))?);
            }
        }
        let result = match values.iter().map(|value| value.float_value()).collect::<Option<Vec<_>>>() {
            Some(known) => Term::float(self.compute(&known, width), width),
            None => Function { host: self, width }.call(machine, name, values.clone())?,
        };
        let is_finite = |value: Term| terms.binary(Op::FLt, terms.float_abs(value), Term::float(f64::INFINITY, width));
        let is_zero = |value: Term| terms.equals(terms.float_abs(value), 0);
        let is_undefined =
            terms.and(terms.is_nan(result), terms.not(terms.any(values.iter().map(|&value| terms.is_nan(value)))));
        let underflows =
            terms.all([Term::boolean(NEVER_ZERO.contains(&self.name)), is_zero(result), terms.not(is_zero(values[0]))]);
        let overflows = terms.not(terms.or(is_finite(result), terms.is_nan(result)));
        let is_out_of_range =
            terms.and(terms.or(overflows, underflows), terms.all(values.iter().map(|&value| is_finite(value))));
        errno::set_if(machine, is_undefined, EDOM)?;
        errno::set_if(machine, is_out_of_range, ERANGE)?;
        returns(result)
    }
}

/// Whether the float is a choice among constants, or is computed from integers that have few values between them.
fn has_few_values(machine: &mut Machine, float: Term) -> bool {
    let (terms, mut pending, mut count) = (machine.terms, vec![float], 1u64);
    while let Some(term) = pending.pop().filter(|_| count <= FEW_VALUES) {
        let ways = match terms.view(term) {
            _ if term.is_constant() => 1,
            Some((Op::Ite, [_, then, otherwise])) => {
                pending.extend([then, otherwise]);
                2
            }
            Some((Op::FAdd | Op::FSub | Op::FMul | Op::FDiv, [a, b, _])) => {
                pending.extend([a, b]);
                1
            }
            Some((Op::FResize, [a, ..])) => {
                pending.push(a);
                1
            }
            Some((Op::FFromSigned | Op::FFromUnsigned, [integer, ..])) => {
                let bounds = machine.bounds(integer);
                bounds.signed_max.abs_diff(bounds.signed_min).saturating_add(1)
            }
            _ => u64::MAX,
        };
        count = count.saturating_mul(ways);
    }
    count <= FEW_VALUES
}
