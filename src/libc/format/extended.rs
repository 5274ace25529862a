//! The exact digits of a `long double`, for Rust's formatting to ask for as it would of a double.

use std::fmt;

/// A magnitude, as `digits` with the decimal point `places` from their end.
pub struct Extended {
    digits: Vec<u8>,
    places: usize,
}

impl Extended {
    /// From the 64 bits of the significand and the 15 of the exponent, which must not be all ones.
    pub fn new(significand: u64, exponent: u16) -> Extended {
        const BILLION: u64 = 1_000_000_000;
        let power = if significand == 0 { 0 } else { i32::from(exponent.max(1)) - 16383 - 63 };
        // Halving is multiplying by five and moving the point.
        let (factor, mut limbs) = (
            if power < 0 { 5u64 } else { 2 },
            vec![significand % BILLION, significand / BILLION % BILLION, significand / BILLION / BILLION],
        );
        for done in (0..power.unsigned_abs()).step_by(12) {
            let (factor, mut carry) = (factor.pow(12.min(power.unsigned_abs() - done)), 0);
            for limb in &mut limbs {
                carry += *limb * factor;
                (*limb, carry) = (carry % BILLION, carry / BILLION);
            }
            limbs.extend((carry > 0).then_some(carry));
        }
        let text: String = limbs.iter().rev().map(|limb| format!("{limb:09}")).collect();
        Extended { digits: text.trim_start_matches('0').into(), places: power.min(0).unsigned_abs() as usize }
    }

    /// The first so many digits, to the nearest and with ties to even. A carry makes one more.
    fn rounded(&self, count: isize) -> String {
        let Ok(count) = usize::try_from(count) else { return String::new() };
        let (mut kept, dropped) = (self.digits.clone(), self.digits.get(count..).unwrap_or_default());
        kept.resize(count, b'0');
        let is_tie = dropped.first() == Some(&b'5') && dropped[1..].iter().all(|&digit| digit == b'0');
        if if is_tie { kept.last().is_some_and(|digit| digit % 2 == 1) } else { dropped.first() >= Some(&b'5') } {
            let nines = kept.iter().rev().take_while(|&&digit| digit == b'9').count();
            kept[count - nines..].fill(b'0');
            match count.checked_sub(nines + 1) {
                Some(at) => kept[at] += 1,
                None => kept.insert(0, b'1'),
            }
        }
        kept.into_iter().map(char::from).collect()
    }

    fn whole_digits(&self) -> isize {
        self.digits.len() as isize - self.places as isize
    }
}

fn with_point(digits: &str, places: usize) -> String {
    let padded = "0".repeat((places + 1).saturating_sub(digits.len())) + digits;
    let (whole, fraction) = padded.split_at(padded.len() - places);
    if places == 0 { whole.into() } else { format!("{whole}.{fraction}") }
}

impl fmt::Display for Extended {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let places = out.precision().unwrap_or(0);
        out.write_str(&with_point(&self.rounded(self.whole_digits() + places as isize), places))
    }
}

impl fmt::LowerExp for Extended {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let places = out.precision().unwrap_or(0);
        let digits = self.rounded(places as isize + 1);
        let exponent =
            if self.digits.is_empty() { 0 } else { self.whole_digits() - 1 + (digits.len() - places - 1) as isize };
        write!(out, "{}e{exponent}", with_point(&digits[..=places], places))
    }
}
