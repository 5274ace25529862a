//! The host's maths library, which computes what no term can say as it would for a native build.

use crate::libc::call::each_value;
use crate::machine::Machine;
use crate::outcome::OrEnd;
use crate::term::Term;

#[derive(Clone, Copy)]
pub struct Host {
    pub name: &'static str,
    pub arity: usize,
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
}
