//! LLVM's names and strings, spelled as QBE allows.

use std::fmt::Write;

use super::item::unescape;

/// A temporary or a label, without its sigil. `.7` and the like are left for the translator's own.
pub fn local(name: &str) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"._".contains(byte);
    let mut spelled = String::from(
        if name.trim_start_matches('.').starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
            ""
        } else {
            ".v"
        },
    );
    for byte in unescape(name) {
        match is_plain(&byte) {
            true => spelled.push(byte.into()),
            false => write!(spelled, "${byte:02x}").expect("a string takes any text"),
        }
    }
    spelled
}

/// A symbol with its sigil, from its name as the linker knows it.
pub fn symbol(name: &str) -> String {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._$".contains(&byte));
    match is_plain && name.starts_with(|first: char| !first.is_ascii_digit() && first != '$') {
        true => format!("${name}"),
        false => format!("$\"{}\"", name.replace(['"', '\\', '\n', '\r', '\0'], "_")),
    }
}

pub fn string(bytes: &[u8]) -> String {
    let mut quoted = String::from('"');
    for &byte in bytes {
        match byte {
            b' '..=b'~' if !b"\"\\".contains(&byte) => quoted.push(byte.into()),
            _ => write!(quoted, "\\{byte:03o}").expect("a string takes any text"),
        }
    }
    quoted + "\""
}
