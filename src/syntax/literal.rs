//! The values of numbers, strings and symbol names.

use std::borrow::Cow;
use std::ffi::CString;
use std::ptr;

/// Decimal digits after an optional `-`, modulo 2^64.
pub fn integer(text: &[u8]) -> u64 {
    match text {
        [b'-', digits @ ..] => integer(digits).wrapping_neg(),
        digits => {
            digits.iter().fold(0, |value: u64, digit| value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0')))
        }
    }
}

/// The bits of an `s_` or `d_` literal. QBE reads these with the C library, which also rounds
/// hexadecimal floats.
pub fn float(text: &[u8]) -> u64 {
    let number = CString::new(&text[2..]).expect("a float token holds no zero byte");
    // SAFETY: `number` is terminated and outlives the call, and the end pointer may be null.
    unsafe {
        match text[0] {
            b's' => libc::strtof(number.as_ptr(), ptr::null_mut()).to_bits().into(),
            _ => libc::strtod(number.as_ptr(), ptr::null_mut()).to_bits(),
        }
    }
}

/// Decodes escapes as the GNU assembler does, since QBE passes strings on untouched.
pub fn string(quoted: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::with_capacity(quoted.len());
    let mut bytes = without_carriage_returns(quoted).peekable();
    while let Some(byte) = bytes.next() {
        let Some(escape) = bytes.next_if(|_| byte == b'\\') else {
            decoded.push(byte);
            continue;
        };
        let mut number = |first: u8, radix: u8, most: usize, is_digit: fn(&u8) -> bool| {
            std::iter::from_fn(|| bytes.next_if(is_digit))
                .take(most)
                .filter_map(|digit| char::from(digit).to_digit(16))
                .fold(first, |value, digit| value.wrapping_mul(radix).wrapping_add(digit as u8))
        };
        decoded.push(match escape {
            b'b' => 0x08,
            b'f' => 0x0c,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'v' => 0x0b,
            b'0'..=b'9' => number(escape - b'0', 8, 2, u8::is_ascii_digit),
            b'x' | b'X' => number(0, 16, usize::MAX, u8::is_ascii_hexdigit),
            other => other,
        });
    }
    decoded
}

/// A string that names a file or a section.
pub fn text(quoted: &[u8]) -> String {
    String::from_utf8_lossy(&string(quoted)).into_owned()
}

/// Spells each byte that is not UTF-8 as U+FFFD and two hex digits, and doubles a real U+FFFD, so
/// that distinct names stay distinct.
pub fn symbol_name(spelling: &[u8]) -> Cow<'_, str> {
    if spelling.is_ascii() && !spelling.contains(&b'\r') {
        return String::from_utf8_lossy(spelling);
    }
    let bytes: Vec<u8> = without_carriage_returns(spelling).collect();
    let mut name = String::new();
    for chunk in bytes.utf8_chunks() {
        name += &chunk.valid().replace('\u{fffd}', "\u{fffd}\u{fffd}");
        name.extend(chunk.invalid().iter().map(|byte| format!("\u{fffd}{byte:02x}")));
    }
    Cow::Owned(name)
}

/// Reads CRLF as LF.
fn without_carriage_returns(bytes: &[u8]) -> impl Iterator<Item = u8> {
    (0..bytes.len()).filter(|&at| !bytes[at..].starts_with(b"\r\n")).map(|at| bytes[at])
}
