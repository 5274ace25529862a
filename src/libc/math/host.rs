//! The functions that no term can say. The host's maths library computes them, as it would for a
//! native build, so each argument must be concrete or one of a few values.

use crate::libc::call::{Arguments, each_value, returns};
use crate::libc::errno::{self, EDOM, ERANGE};
use crate::machine::{Machine, Returned};
use crate::outcome::OrEnd;
use crate::term::Term;

/// Those whose result is zero only by underflow, unless the first argument is.
const NEVER_ZERO: [&str; 6] = ["exp", "exp2", "pow", "erfc", "tgamma", "atan2"];

#[derive(Clone, Copy)]
pub struct Host {
    name: &'static str,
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
    pub fn call(self, machine: &mut Machine, arguments: Arguments, width: u8, name: &str) -> OrEnd<Returned> {
        let mut values = Vec::new();
        for position in 0..self.arity {
            let argument = arguments.integer(machine, position, width)?;
            let bits = each_value(machine, argument, || format!("`{name}` of a value that depends on an input"))?;
            values.push(widened(argument.like(bits)));
        }
        let result = match width {
            32 => (self.single)(&values.iter().map(|&value| value as f32).collect::<Vec<_>>()).into(),
            _ => (self.double)(&values),
        };
        let is_undefined = result.is_nan() && !values.iter().any(|value| value.is_nan());
        let underflows = result == 0.0 && values[0] != 0.0 && NEVER_ZERO.contains(&self.name);
        let is_out_of_range = (result.is_infinite() || underflows) && values.iter().all(|value| value.is_finite());
        errno::set_if(machine, Term::boolean(is_undefined), EDOM)?;
        errno::set_if(machine, Term::boolean(is_out_of_range), ERANGE)?;
        returns(Term::float(result, width))
    }
}
