//! Values and the program's own text, spelled in C.

use crate::source::printable;
use crate::term::signed;

const BYTES_PER_LINE: usize = 16;
const CHARACTERS_PER_LINE: usize = 64;

pub fn integer(bits: u64, width: u8) -> String {
    match signed(bits, width) {
        value if value.unsigned_abs() <= 1 << 32 => value.to_string(),
        _ => format!("{bits:#x}"),
    }
}

pub fn float(bits: u64, width: u8) -> String {
    match width {
        32 => format!("FLOAT({bits:#010x} /* {:?} */)", f32::from_bits(bits as u32)),
        _ => format!("DOUBLE({bits:#018x} /* {:?} */)", f64::from_bits(bits)),
    }
}

/// Escapes have three octal digits, so that no digit after one joins it.
pub fn string(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            // Two question marks may start a trigraph.
            b'?' if bytes[..at].ends_with(b"?") => text.push_str("\\?"),
            b'"' | b'\\' => text.extend(['\\', byte.into()]),
            b'\n' => text.push_str("\\n"),
            b' '..=b'~' => text.push(byte.into()),
            0 if !bytes.get(at + 1).is_some_and(u8::is_ascii_digit) => text.push_str("\\0"),
            _ => text.push_str(&format!("\\{byte:03o}")),
        }
    }
    text + "\""
}

/// As text if most of it is, and otherwise in hexadecimal.
pub fn bytes(bytes: &[u8]) -> String {
    let hexadecimal =
        |line: &[u8]| format!("\"{}\"", line.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>());
    let lines: Vec<String> = match 2 * bytes.iter().filter(|byte| matches!(byte, b' '..=b'~')).count() >= bytes.len() {
        true => bytes.chunks(CHARACTERS_PER_LINE).map(string).collect(),
        false => bytes.chunks(BYTES_PER_LINE).map(hexadecimal).collect(),
    };
    if lines.is_empty() { "\"\"".into() } else { lines.join("\n\t\t") }
}

/// For a place that is zero to begin with.
pub fn leading_bytes(all: &[u8]) -> String {
    bytes(&all[..all.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)])
}

pub fn comment(lines: &[String]) -> String {
    let harmless = |line: &String| printable(line).replace("*/", "* /").replace("/*", "/ *").replace("??/", "?? /");
    match lines {
        [line] => format!("/* {} */", harmless(line)),
        _ => format!(
            "/*\n{} */",
            lines.iter().map(|line| format!(" * {}", harmless(line)).trim_end().to_owned() + "\n").collect::<String>()
        ),
    }
}

/// Part of an identifier. `number` tells apart names that had to be altered.
pub fn identifier(name: &str, number: u32) -> String {
    let plain: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    if plain == name { plain } else { format!("{plain}_{number}") }
}

pub fn plus(pointer: &str, offset: i64) -> String {
    match offset {
        0 => pointer.into(),
        1.. => format!("{pointer} + {offset}"),
        _ => format!("{pointer} - {}", offset.unsigned_abs()),
    }
}
