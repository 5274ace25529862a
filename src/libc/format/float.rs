//! The digits of a concrete float. Rust rounds them as glibc does: exactly, with ties to even.

use std::fmt;

use super::extended::Extended;

/// Within what Rust's formatting takes, and far past the last digit that a `long double` has.
pub const MOST_DIGITS: usize = 1 << 15;
const FRACTION_DIGITS: usize = 13;

/// A finite magnitude.
trait Digits: fmt::Display + fmt::LowerExp {}

impl Digits for f64 {}
impl Digits for Extended {}

#[derive(Clone, Copy)]
pub enum Float {
    Double(f64),
    /// The significand, and the sign and exponent.
    Extended(u64, u16),
}

impl Float {
    pub fn is_negative(self) -> bool {
        match self {
            Float::Double(value) => value.is_sign_negative(),
            Float::Extended(_, top) => top >> 15 == 1,
        }
    }

    /// The text for a value that is not finite.
    pub fn word(self) -> Option<&'static str> {
        match self {
            Float::Double(value) => (!value.is_finite()).then_some(if value.is_nan() { "nan" } else { "inf" }),
            Float::Extended(significand, top) => {
                (top & 0x7fff == 0x7fff).then_some(if significand << 1 == 0 { "inf" } else { "nan" })
            }
        }
    }
}

/// The text for `%f`, `%e`, `%g` or `%a`, in lower case; `keeps_point` is the `#` flag.
pub fn unsigned_text(float: Float, letter: u8, precision: Option<usize>, keeps_point: bool) -> String {
    if let Some(word) = float.word() {
        return word.into();
    }
    let value: &dyn Digits = match float {
        Float::Double(value) => &value.abs(),
        Float::Extended(significand, top) => &Extended::new(significand, top & 0x7fff),
    };
    let digits = precision.unwrap_or(6);
    let (mut mantissa, exponent) = match (letter, float) {
        (b'a', Float::Double(value)) => hexadecimal(value.abs(), precision),
        (b'f', _) => (format!("{value:.digits$}"), String::new()),
        (b'e', _) => scientific(value, digits),
        _ => general(value, digits.max(1), keeps_point),
    };
    if keeps_point && !mantissa.contains('.') {
        mantissa.push('.');
    }
    mantissa + &exponent
}

fn decimal(value: &dyn Digits, digits: usize) -> (String, isize) {
    let text = format!("{value:.digits$e}");
    let (mantissa, exponent) = text.split_once('e').expect("the format has an exponent");
    (mantissa.into(), exponent.parse().expect("an exponent is an integer"))
}

fn scientific(value: &dyn Digits, digits: usize) -> (String, String) {
    let (mantissa, exponent) = decimal(value, digits);
    (mantissa, format!("e{exponent:+03}"))
}

fn without_trailing_zeros(mantissa: String) -> String {
    if mantissa.contains('.') { mantissa.trim_end_matches('0').trim_end_matches('.').into() } else { mantissa }
}

fn general(value: &dyn Digits, significant: usize, keeps_zeros: bool) -> (String, String) {
    let exponent = decimal(value, significant - 1).1;
    let (mantissa, exponent) = match (significant - 1).checked_add_signed(-exponent) {
        Some(digits) if exponent >= -4 => (format!("{value:.digits$}"), String::new()),
        _ => scientific(value, significant - 1),
    };
    (if keeps_zeros { mantissa } else { without_trailing_zeros(mantissa) }, exponent)
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    let (biased, fraction) = ((value.to_bits() >> 52) as i64, value.to_bits() & crate::term::mask(52));
    let exponent = if value == 0.0 { 0 } else { biased.max(1) - 1023 };
    let digits = precision.unwrap_or(FRACTION_DIGITS);
    let kept = digits.min(FRACTION_DIGITS);
    let significand = fraction | u64::from(biased != 0) << 52;
    let rounded = (significand as f64 / (1u64 << (4 * (FRACTION_DIGITS - kept))) as f64).round_ties_even() as u64;
    let text = format!("{rounded:0width$x}", width = kept + 1);
    let mantissa = format!("0x{}{}{:0<digits$}", &text[..1], if digits > 0 { "." } else { "" }, &text[1..]);
    (if precision.is_some() { mantissa } else { without_trailing_zeros(mantissa) }, format!("p{exponent:+}"))
}
