//! Inputs as values of Hare. What no path has read is given some value of its type.

use std::collections::BTreeSet;

use super::literal::{scalar, string};
use crate::inputs::Inputs;
use crate::machine::Machine;
use crate::outcome::{Bits, Witness};
use crate::source::description::{Description, Form, Member, SourceType, TypeId};
use crate::term::mask;

/// For a person. Code has every element up to the last that was read.
const MOST_ELEMENTS: u64 = 64;
const DEEPEST: usize = 200;
/// Past this, a pointer that nothing follows gets no object, which a circular type would need.
const DEEPEST_UNREAD: usize = 4;

/// A place in an input.
#[derive(Clone, Copy, Default)]
pub struct Place<'a> {
    input: &'a str,
    bytes: &'a [u8],
    offset: u64,
    /// Whether the input is itself a number or a pointer.
    is_scalar: bool,
}

impl<'a> Place<'a> {
    fn after(self, distance: u64) -> Place<'a> {
        Place { offset: self.offset.saturating_add(distance), ..self }
    }

    fn rest(self) -> &'a [u8] {
        self.bytes.get(self.offset as usize..).unwrap_or_default()
    }

    fn number(self, size: u64) -> u64 {
        self.rest().iter().take(size.min(8) as usize).rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn pointee(self) -> String {
        if self.is_scalar { format!("*{}", self.input) } else { format!("*({}{:+})", self.input, self.offset) }
    }
}

pub struct Writer<'a> {
    pub machine: &'a Machine<'a>,
    pub description: &'a Description,
    pub inputs: &'a Witness,
    /// Whether the text must compile, and so gives every type.
    pub is_code: bool,
    /// The inputs that the text so far has stood for.
    pub shown: BTreeSet<String>,
    /// For each function that is an input and has been called, that input and the function's type.
    pub callbacks: Vec<(String, TypeId)>,
    /// Starts the name of each of those.
    pub prefix: &'a str,
    pub depth: usize,
    /// The bytes of the longest slice.
    pub longest: u64,
}

impl Writer<'_> {
    /// An input that the witness lacks has its type's plainest value.
    pub fn input(&mut self, of: TypeId, name: &str) -> String {
        let bits = self.inputs.value(name);
        let bytes = bits.map(Bits::to_bytes).unwrap_or_default();
        self.shown.insert(name.into());
        self.value(
            of,
            Place { input: name, bytes: &bytes, offset: 0, is_scalar: !matches!(bits, Some(Bits::Bytes(_))) },
        )
    }

    fn typed(&self, text: String, of: TypeId) -> String {
        if self.is_code { format!("({text}: {})", self.description.types[of].spelling) } else { text }
    }

    /// What the program frees must come from the heap.
    fn allocation(&self, input: &str, value: &str) -> Option<String> {
        let (machine, mark) = (self.machine, if self.description.module.as_ref()?.is_after_0_24 { "!" } else { "" });
        let own = machine
            .state
            .get::<Inputs>()
            .list
            .iter()
            .find(|own| &**machine.terms.name(own.name) == input)?
            .pointee()?;
        (self.is_code && machine.object(own.object).released.is_some()).then(|| format!("alloc({value}){mark}"))
    }

    fn value(&mut self, of: TypeId, at: Place) -> String {
        let description = self.description;
        let Some(own) = description.underlying(of).filter(|_| self.depth < DEEPEST) else { return "void".into() };
        self.depth += 1;
        let bits = match &own.form {
            Form::Enumeration(_, values)
                if !values.iter().any(|(_, value)| value & mask(8 * own.size as u8) == at.number(own.size)) =>
            {
                values.first().map_or(0, |(_, value)| *value)
            }
            _ => at.number(own.size),
        };
        let text = match &own.form {
            _ if let Some(text) = scalar(description, of, bits, self.is_code) => text,
            &Form::Pointer(target) => self.pointer(of, own, target, at),
            &Form::Slice { element, is_text } => self.slice(of, element, is_text, at),
            &Form::Array(Some(element), ref counts) => {
                let list = self.list(element, counts[0], at);
                self.typed(list, of)
            }
            Form::Tagged(variants) => {
                let variant =
                    variants.iter().find(|variant| u64::from(variant.tag) == at.number(4)).unwrap_or(&variants[0]);
                let (text, inner) = (self.value(variant.of, at.after(variant.offset)), &description.types[variant.of]);
                let is_plain = self.is_code
                    || text.starts_with(['"', '&'])
                    || text.contains(inner.spelling.trim_start_matches('!'));
                if is_plain { self.typed(text, of) } else { format!("{text}: {}", inner.spelling) }
            }
            Form::Record { members, .. } if own.spelling.starts_with('(') => {
                let parts =
                    Vec::from_iter(members.iter().map(|member| self.value(member.of, at.after(member.bit_offset / 8))));
                self.typed(format!("({})", parts.join(", ")), of)
            }
            Form::Record { .. } => {
                let name = description.chain(of).map(|(_, own)| &own.name).filter(|name| !name.is_empty()).last();
                let fields = self.fields(own, at, name.is_none()).join(", ");
                let text = format!("{} {{ {fields} }}", name.map_or("struct", |name| name));
                if name == Some(&description.types[of].spelling) { text } else { self.typed(text, of) }
            }
            _ => description.types[of].spelling.trim_start_matches("const ").trim_start_matches('!').into(),
        };
        self.depth -= 1;
        text
    }

    /// Those of an embedded struct count as its holder's. A union is set through its largest.
    fn fields(&mut self, own: &SourceType, at: Place, with_types: bool) -> Vec<String> {
        let (description, Form::Record { is_union, members }) = (self.description, &own.form) else {
            return Vec::new();
        };
        let largest = members.iter().max_by_key(|member| description.types[member.of].size).filter(|_| *is_union);
        let field = |Member { name, of, bit_offset, .. }: &Member| match (&**name, at.after(bit_offset / 8)) {
            ("", at) => description.underlying(*of).map_or_else(Vec::new, |inner| self.fields(inner, at, with_types)),
            ("_", _) => Vec::new(),
            (_, at) if with_types && self.is_code => {
                vec![format!("{name}: {} = {}", description.types[*of].spelling, self.value(*of, at))]
            }
            (_, at) => vec![format!("{name} = {}", self.value(*of, at))],
        };
        let mut fields = Vec::from_iter(largest.map_or(&members[..], std::slice::from_ref).iter().flat_map(field));
        // Hare asks for this after a union, whose other members are not set.
        let has_union = *is_union || fields.iter().any(|field| field == "...");
        fields.retain(|field| field != "...");
        fields.extend((has_union && self.is_code).then(|| "...".into()));
        fields
    }

    /// Elements that are all alike at the end are written once, with `...`.
    fn list(&mut self, element: TypeId, count: u64, at: Place) -> String {
        let size = self.description.types[element].size.max(1);
        let read =
            (at.rest().iter().rposition(|&byte| byte != 0).map_or(0, |last| last as u64 + 1)).div_ceil(size).min(count);
        let listed =
            if count <= read + 8 { count } else { read + 1 }.min(if self.is_code { u64::MAX } else { MOST_ELEMENTS });
        let parts = Vec::from_iter((0..listed).map(|index| self.value(element, at.after(index * size)))).join(", ");
        match listed == count {
            true => format!("[{parts}]"),
            false => format!("([{parts}...]: [{count}]{})", self.description.types[element].spelling),
        }
    }

    fn slice(&mut self, of: TypeId, element: TypeId, is_text: bool, at: Place) -> String {
        let (name, length) = (at.pointee(), at.after(8).number(8));
        let bytes = self.inputs.value(&name).map(Bits::to_bytes).unwrap_or_default();
        let is_opaque =
            self.description.types[element].spelling.ends_with("opaque") && self.description.types[element].size == 0;
        let count = if is_text {
            length
        } else {
            length.max(if is_opaque { bytes.len() as u64 } else { at.after(16).number(8) })
        };
        self.longest = self.longest.max(count.saturating_mul(self.description.types[element].size.max(1)));
        self.shown.insert(name.clone());
        // A slice of `opaque` is written as one of bytes, whose length counts its items.
        if is_opaque {
            let list = Vec::from_iter(bytes.iter().chain([&0]).map(|byte| format!("{byte}u8"))).join(", ");
            return self.typed(format!("(([{list}...]: [{}]u8): []u8)[..{length}]", count + 1), of);
        }
        let list = self.list(element, count, Place { input: &name, bytes: &bytes, ..Place::default() });
        let elements = format!("[]{}", self.description.types[element].spelling);
        let on_heap = self
            .allocation(&name, &list)
            .filter(|_| count > 0)
            .map(|made| format!("{{ let made: {elements} = {made}; yield made; }}"));
        match on_heap {
            None if is_text && count <= 4096 => {
                let padded = Vec::from_iter(bytes.iter().copied().chain(std::iter::repeat(b'a')).take(count as usize));
                let text = string(&String::from_utf8_lossy(&padded));
                if self.description.types[of].name.is_empty() { text } else { self.typed(text, of) }
            }
            _ if is_text && self.is_code => format!("*(&({}: []u8): *str)", on_heap.unwrap_or(list)),
            _ if length < count => self.typed(format!("({}: {elements})[..{length}]", on_heap.unwrap_or(list)), of),
            _ => self.typed(on_heap.unwrap_or(list), of),
        }
    }

    fn pointer(&mut self, of: TypeId, own: &SourceType, target: Option<TypeId>, at: Place) -> String {
        let (name, description) = (at.pointee(), self.description);
        let bytes = self.inputs.value(&name).map(Bits::to_bytes);
        let (target, is_function) =
            (target.filter(|&id| description.types[id].size > 0), target.and_then(|id| description.underlying(id)));
        self.shown.insert(name.clone());
        let value = match (target, &bytes) {
            (_, None) if at.number(8) == 0 && !own.is_never_null => return self.typed("null".into(), of),
            (_, Some(_))
                if let (Some(Form::Function(..)), Form::Pointer(Some(id))) =
                    (is_function.map(|own| &own.form), &own.form) =>
            {
                self.callbacks.push((name, *id));
                return format!("&{}{}", self.prefix, self.callbacks.len());
            }
            (Some(target), _) if bytes.is_some() || self.depth < DEEPEST_UNREAD => self
                .value(target, Place { input: &name, bytes: bytes.as_deref().unwrap_or_default(), ..Place::default() }),
            (_, None) => return if self.is_code { self.typed("1: uintptr".into(), of) } else { "&_".into() },
            (_, Some(bytes)) => format!(
                "[{}]",
                Vec::from_iter(bytes.iter().chain(bytes.is_empty().then_some(&0)).map(|byte| format!("{byte}u8")))
                    .join(", ")
            ),
        };
        let address = self
            .allocation(&name, &value)
            .unwrap_or_else(|| if self.is_code { format!("&({value})") } else { format!("&{value}") });
        self.typed(address, of)
    }
}
