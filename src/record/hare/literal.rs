//! Numbers and text, spelled in Hare.

use crate::source::description::{Description, Form, TypeId};
use crate::term::signed;

fn character(letter: char, quote: char) -> String {
    match letter {
        '\\' => r"\\".into(),
        '\n' => r"\n".into(),
        _ if letter == quote => format!("\\{quote}"),
        ' '..='~' => letter.into(),
        '\0'..='\x7f' => format!("\\x{:02x}", letter as u32),
        _ => format!("\\U{:08x}", letter as u32),
    }
}

pub fn string(text: &str) -> String {
    format!("\"{}\"", text.chars().map(|letter| character(letter, '"')).collect::<String>())
}

/// `None` for a type that is no scalar. With `is_typed`, the literal has this type wherever it stands.
pub fn scalar(description: &Description, of: TypeId, bits: u64, is_typed: bool) -> Option<String> {
    let (own, spelling) = (description.underlying(of)?, &description.types[of].spelling);
    let width = 8 * own.size.clamp(1, 8) as u8;
    let bits = bits & crate::term::mask(width);
    let suffix = |letter: char| if is_typed { format!("{letter}{width}") } else { String::new() };
    let (text, natural) = match &own.form {
        Form::Boolean => ((bits & 1 == 1).to_string(), "bool".into()),
        Form::Rune => (format!("'{}'", character(char::from_u32(bits as u32).unwrap_or('\0'), '\'')), String::new()),
        Form::Integer { signed: true } if is_typed && bits == 1 << 63 => {
            ("(-9223372036854775807i64 - 1)".into(), suffix('i'))
        }
        Form::Integer { signed: true } => (format!("{}{}", signed(bits, width), suffix('i')), suffix('i')),
        Form::Integer { signed: false } => (format!("{bits}{}", suffix('u')), suffix('u')),
        Form::Float => {
            let value = if width == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
            let text = match value.is_normal() || bits == 0 || !is_typed {
                true => format!("{value:?}{}", suffix('f')),
                false => format!("*(&{bits:#x}u{width}: *f{width})"),
            };
            (text, suffix('f'))
        }
        Form::Enumeration(_, values) => {
            let name = description.chain(of).map(|(_, own)| &own.name).filter(|name| !name.is_empty()).last()?;
            let value = values.iter().find(|(_, value)| value & crate::term::mask(width) == bits);
            (
                value.map_or_else(|| format!("({bits}u{width}: {name})"), |(own, _)| format!("{name}::{own}")),
                name.clone(),
            )
        }
        _ => return None,
    };
    // These have suffixes of their own.
    let short = [("int", "i32", "i"), ("uint", "u32", "u"), ("size", "u64", "z")]
        .into_iter()
        .find(|(name, ..)| name == spelling);
    if let Some((digits, suffix)) = short.and_then(|(_, long, suffix)| Some((text.strip_suffix(long)?, suffix))) {
        return Some(format!("{digits}{suffix}"));
    }
    Some(if is_typed && natural != *spelling { format!("({text}: {spelling})") } else { text })
}
