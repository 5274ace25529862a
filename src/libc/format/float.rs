//! The digits of a concrete float. Rust rounds them as glibc does: exactly, with ties to even.

/// Within what Rust's formatting takes, and far past the last digit that a double has.
pub const MOST_DIGITS: usize = 1 << 15;
const FRACTION_DIGITS: usize = 13;

/// The text for `%f`, `%e`, `%g` or `%a`, in lower case; `keeps_point` is the `#` flag.
pub fn unsigned_text(value: f64, letter: u8, precision: Option<usize>, keeps_point: bool) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.into();
    }
    let digits = precision.unwrap_or(6);
    let (mut mantissa, exponent) = match letter {
        b'f' => (format!("{value:.digits$}"), String::new()),
        b'e' => scientific(value, digits),
        b'g' => general(value, digits.max(1), keeps_point),
        _ => hexadecimal(value, precision),
    };
    if keeps_point && !mantissa.contains('.') {
        mantissa.push('.');
    }
    mantissa + &exponent
}

fn decimal(value: f64, digits: usize) -> (String, isize) {
    let text = format!("{value:.digits$e}");
    let (mantissa, exponent) = text.split_once('e').expect("the format has an exponent");
    (mantissa.into(), exponent.parse().expect("an exponent is an integer"))
}

fn scientific(value: f64, digits: usize) -> (String, String) {
    let (mantissa, exponent) = decimal(value, digits);
    (mantissa, format!("e{exponent:+03}"))
}

fn without_trailing_zeros(mantissa: String) -> String {
    if mantissa.contains('.') { mantissa.trim_end_matches('0').trim_end_matches('.').into() } else { mantissa }
}

fn general(value: f64, significant: usize, keeps_zeros: bool) -> (String, String) {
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
