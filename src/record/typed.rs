//! Inputs by the names and in the types that the source gives them.

use std::collections::BTreeSet;

use super::readable::readable_bytes;
use crate::outcome::Witness;
use crate::source::counted;
use crate::source::description::{Description, Form, Member, SourceType, TypeId};

const MOST_ELEMENTS: usize = 32;
const MOST_CHARACTERS: usize = 256;
const DEEPEST: usize = 200;

/// The bytes of an input from some offset on. A parameter may be several inputs.
#[derive(Clone, Copy)]
struct Bytes<'a> {
    inputs: &'a [String],
    bytes: &'a [u8],
    offset: usize,
}

impl<'a> Bytes<'a> {
    fn after(self, distance: u64) -> Bytes<'a> {
        let distance = self.bytes.len().min(distance as usize);
        Bytes { bytes: &self.bytes[distance..], offset: self.offset + distance, ..self }
    }

    fn number(self, size: u64) -> u128 {
        self.bytes.iter().take(size.min(16) as usize).rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
    }

    /// The names that the object of a pointer here may have.
    fn pointees(self, pointer_bytes: u8) -> impl Iterator<Item = String> {
        let whole = self.inputs.get(self.offset / usize::from(pointer_bytes)).map(|name| format!("*{name}"));
        self.inputs.first().map(|name| format!("*({name}{:+})", self.offset)).into_iter().chain(whole)
    }
}

pub struct Shower<'a> {
    description: &'a Description,
    inputs: &'a Witness,
    /// The inputs that the text so far has stood for.
    pub shown: BTreeSet<String>,
    /// Whether the text goes into a call in C, where a remark must be a comment.
    is_code: bool,
    depth: usize,
}

pub fn string(bytes: &[u8]) -> String {
    let (shown, rest) = bytes.split_at(bytes.len().min(MOST_CHARACTERS));
    let text = shown.iter().flat_map(|&byte| if byte == b'\'' { vec![byte] } else { byte.escape_ascii().collect() });
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more bytes", rest.len()) };
    format!("\"{}\"{more}", text.map(char::from).collect::<String>())
}

/// A number, a character, a truth value or a member of an enumeration.
pub fn scalar(description: &Description, own: &SourceType, bits: u128, width: u64) -> Option<String> {
    Shower::new(description, &Witness::default(), false).scalar(own, bits, width)
}

impl<'a> Shower<'a> {
    pub fn new(description: &'a Description, inputs: &'a Witness, is_code: bool) -> Shower<'a> {
        Shower { description, inputs, shown: BTreeSet::new(), is_code, depth: 0 }
    }

    /// A parameter whose bytes are those of the named inputs.
    pub fn parameter(&mut self, of: TypeId, names: Vec<String>) -> Option<String> {
        let bytes =
            Vec::from_iter(names.iter().filter_map(|name| self.inputs.value(name)).flat_map(|bits| bits.to_bytes()));
        let text = self.value(Some(of), Bytes { inputs: &names, bytes: &bytes, offset: 0 })?;
        self.shown.extend(names);
        Some(text)
    }

    fn remark(&self, text: String, remark: String) -> String {
        if self.is_code { format!("{text} /* {remark} */") } else { format!("{text} ({remark})") }
    }

    fn find(&self, of: Option<TypeId>) -> Option<&'a SourceType> {
        self.description.underlying(of?)
    }

    /// `None` if the path read none of it.
    fn value(&mut self, of: Option<TypeId>, at: Bytes) -> Option<String> {
        let own = self.find(of).filter(|_| !at.bytes.is_empty() && self.depth < DEEPEST)?;
        self.depth += 1;
        let text = match &own.form {
            Form::Pointer(target) => Some(self.pointer(*target, at)),
            Form::Array(element, counts) => self.array(*element, counts, at),
            Form::Record { members, .. } => {
                let member = |member: &Member| {
                    let (at, shift) = (at.after(member.bit_offset / 8), member.bit_offset % 8);
                    let text = match member.bit_width {
                        Some(width) if !at.bytes.is_empty() => {
                            self.scalar(self.find(Some(member.of))?, at.number(16) >> shift, width)?
                        }
                        _ => self.value(Some(member.of), at)?,
                    };
                    Some(if member.name.is_empty() { text } else { format!(".{} = {text}", member.name) })
                };
                Some(format!("{{{}}}", members.iter().filter_map(member).collect::<Vec<_>>().join(", ")))
            }
            _ => self.scalar(own, at.number(own.size), own.size.saturating_mul(8)),
        };
        self.depth -= 1;
        text
    }

    fn scalar(&self, own: &SourceType, bits: u128, width: u64) -> Option<String> {
        let unused = 128 - width.clamp(1, 128) as u32;
        let (bits, whole) = (bits << unused >> unused, ((bits << unused) as i128) >> unused);
        let number = |is_signed: bool| if is_signed { whole.to_string() } else { bits.to_string() };
        Some(match (&own.form, width) {
            (Form::Character { signed }, 8) if (0x20..0x7f).contains(&bits) => {
                self.remark(number(*signed), format!("{:?}", char::from(bits as u8)))
            }
            (Form::Integer { signed } | Form::Character { signed }, _) => number(*signed),
            (Form::Boolean, _) if bits > 1 => bits.to_string(),
            (Form::Boolean, _) => (bits == 1).to_string(),
            (Form::Float, 32) => format!("{:?}", f32::from_bits(bits as u32)),
            (Form::Float, 64) => format!("{:?}", f64::from_bits(bits as u64)),
            (Form::Enumeration(base, names), ..=64) => {
                let is_signed =
                    self.find(*base).is_none_or(|base| !matches!(base.form, Form::Integer { signed: false }));
                let is_it = |value: u64| value == bits as u64 || is_signed && value == whole as u64;
                names
                    .iter()
                    .find(|(_, value)| is_it(*value))
                    .map_or_else(|| number(is_signed), |(name, _)| name.clone())
            }
            _ => return None,
        })
    }

    fn pointer(&mut self, target: Option<TypeId>, at: Bytes) -> String {
        let Some((name, bytes)) = at
            .pointees(self.description.pointer_bytes())
            .find_map(|name| self.inputs.value(&name).map(|bits| (name, bits.to_bytes())))
        else {
            let address = at.number(self.description.pointer_bytes().into());
            return if address == 0 { "NULL".into() } else { format!("{address:#x}") };
        };
        let (names, size) = ([name], self.find(target).map_or(0, |target| target.size));
        let at = Bytes { inputs: &names, bytes: &bytes, offset: 0 };
        let form = self.find(target).map(|target| &target.form);
        let is_text = form.map_or(self.is_code, |form| matches!(form, Form::Character { .. }));
        let text = match size {
            _ if matches!(form, Some(Form::Function(..))) => {
                Some(if self.is_code { "callback" } else { "a function" }.into())
            }
            _ if bytes.is_empty() && self.is_code => Some("malloc(0)".into()),
            _ if bytes.is_empty() => Some("an object with no bytes".into()),
            _ if is_text && bytes.iter().position(|&byte| byte == 0) == Some(bytes.len() - 1) => {
                Some(string(&bytes[..bytes.len() - 1]))
            }
            _ if is_text => {
                Some(self.remark(string(&bytes), format!("{} exactly", counted(bytes.len() as u64, "byte"))))
            }
            0 => None,
            _ if bytes.len() as u64 <= size => self.value(target, at).map(|text| format!("&{text}")),
            _ => self.array(target, &[(bytes.len() as u64).div_ceil(size)], at),
        };
        self.shown.extend(names.clone());
        text.unwrap_or_else(|| format!("&{}", readable_bytes(&bytes)))
    }

    fn array(&mut self, element: Option<TypeId>, counts: &[u64], at: Bytes) -> Option<String> {
        let Some((&count, inner)) = counts.split_first() else { return self.value(element, at) };
        let own = self.find(element).filter(|_| !at.bytes.is_empty())?;
        let stride = inner.iter().fold(own.size, |size, &count| size.saturating_mul(count)).max(1);
        // An array of no stated size goes on to the end.
        let count = (at.bytes.len() as u64).div_ceil(stride).min(if count == 0 { u64::MAX } else { count }) as usize;
        if inner.is_empty() && matches!(own.form, Form::Character { .. }) {
            let used = at.bytes[..count].iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            return Some(string(&at.bytes[..used]));
        }
        let shown =
            (0..count.min(MOST_ELEMENTS) as u64).map(|index| self.array(element, inner, at.after(index * stride)));
        let mut parts: Vec<String> = shown.collect::<Option<_>>()?;
        parts.extend((count > MOST_ELEMENTS).then(|| format!("and {} more", count - MOST_ELEMENTS)));
        Some(format!("{{{}}}", parts.join(", ")))
    }
}
