//! Reads the types in the declarations that harec writes, and lays them out as harec does.

use std::collections::BTreeMap;

use super::modules::UNNAMED;
use super::tokens::{Token, after, group, split, starts_with};
use crate::source::description::{Form, Member, SourceType, TypeId, Variant};

const DEEPEST: usize = 200;
const WORD: u64 = 8;

/// The definition of each alias, by its full name.
pub type Aliases<'a> = BTreeMap<&'a str, &'a [Token<'a>]>;

pub struct Types<'a> {
    aliases: &'a Aliases<'a>,
    pub all: Vec<SourceType>,
    alignments: Vec<u64>,
    /// By the text that harec knows each by.
    pub known: BTreeMap<String, TypeId>,
    /// The targets of pointers and slices wait until the type that holds those has its size.
    pending: Vec<(TypeId, &'a [Token<'a>])>,
    depth: usize,
}

fn spell(tokens: &[Token]) -> String {
    let is_word = |text: &str| text.ends_with(|last: char| last.is_alphanumeric() || last == '_');
    let mut text = String::new();
    for (at, token) in tokens.iter().enumerate() {
        let before = if at > 0 { tokens[at - 1].text } else { "" };
        let is_spaced = |mark: &str| matches!(mark, "|" | "=" | "{");
        let has_space = is_spaced(before)
            || is_spaced(token.text)
            || matches!(before, "," | ":" | "const" | "nullable")
            || (is_word(before) || before == ")") && is_word(token.text);
        text.extend([if has_space { " " } else { "" }, token.text]);
    }
    text
}

/// The number that a literal such as `-1i` or `'\U00000061'` starts with.
fn number(tokens: &[Token]) -> Option<u64> {
    match tokens.first()?.text {
        "-" => number(&tokens[1..]).map(u64::wrapping_neg),
        rune if let Some(digits) = rune.strip_prefix("'\\U") => {
            u64::from_str_radix(digits.trim_end_matches('\''), 16).ok()
        }
        digits => digits.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok(),
    }
}

/// The type of a parameter or a field, and its name if it has one.
pub fn unlabelled<'a>(tokens: &'a [Token<'a>]) -> (Option<&'a str>, &'a [Token<'a>]) {
    match tokens {
        [name, colon, rest @ ..] if colon.text == ":" => (Some(name.text), rest),
        _ => (None, tokens),
    }
}

impl<'a> Types<'a> {
    /// For a type that no other refers to.
    pub fn add_plain(&mut self, plain: SourceType) -> TypeId {
        self.all.push(plain);
        self.alignments.push(1);
        self.all.len() - 1
    }

    pub fn new(aliases: &'a Aliases<'a>) -> Types<'a> {
        Types {
            aliases,
            all: Vec::new(),
            alignments: Vec::new(),
            known: BTreeMap::new(),
            pending: Vec::new(),
            depth: 0,
        }
    }

    pub fn add(&mut self, tokens: &'a [Token<'a>]) -> TypeId {
        let id = self.read(tokens);
        while let Some((holder, tokens)) = self.pending.pop() {
            let target = self.read(tokens);
            match &mut self.all[holder].form {
                Form::Slice { element, .. } => *element = target,
                form => *form = Form::Pointer(Some(target)),
            }
        }
        id
    }

    pub fn add_slice(&mut self, element: TypeId) -> TypeId {
        let (spelling, form) = (format!("[]{}", self.all[element].spelling), Form::Slice { element, is_text: false });
        self.all.push(SourceType { spelling, form, size: 3 * WORD, ..SourceType::default() });
        self.alignments.push(WORD);
        self.all.len() - 1
    }

    fn read(&mut self, tokens: &'a [Token<'a>]) -> TypeId {
        let (text, id) = (spell(tokens), self.all.len());
        if let Some(&known) = self.known.get(&text) {
            return known;
        }
        self.all.push(SourceType { spelling: text.replace(&format!("{UNNAMED}::"), ""), ..SourceType::default() });
        self.alignments.push(1);
        self.known.insert(text, id);
        self.depth += 1;
        if let Some((form, size, alignment)) = (self.depth < DEEPEST).then(|| self.form(id, tokens)).flatten() {
            (self.all[id].form, self.all[id].size, self.alignments[id]) = (form, size, alignment.max(1));
        }
        self.depth -= 1;
        id
    }

    fn like(
        &mut self,
        id: TypeId,
        tokens: &'a [Token<'a>],
        form: fn(Option<TypeId>) -> Form,
    ) -> Option<(Form, u64, u64)> {
        let other = self.read(tokens);
        self.all[id].is_error |= self.all[other].is_error;
        Some((form(Some(other)), self.all[other].size, self.alignments[other]))
    }

    /// With its size and alignment; `None` for one that has no bytes to speak of.
    fn form(&mut self, id: TypeId, tokens: &'a [Token<'a>]) -> Option<(Form, u64, u64)> {
        let (first, rest) = tokens.split_first()?;
        let integer = |signed: bool, size: u64| Some((Form::Integer { signed }, size, size));
        match first.text {
            "const" => self.like(id, rest, Form::Constant),
            "!" => {
                self.all[id].is_error = true;
                self.like(id, rest, Form::Alias)
            }
            "*" | "nullable" => {
                self.all[id].is_never_null = first.text == "*";
                // A stream is known by its pointer, since what follows its table is not declared.
                if spell(tokens) == "*io::stream" {
                    self.all[id].name = "*io::stream".into();
                }
                self.pending.push((id, after(tokens, "*")?));
                Some((Form::Pointer(None), WORD, WORD))
            }
            "str" => Some((
                Form::Slice { element: self.read(&[Token { text: "u8", start: 0 }]), is_text: true },
                3 * WORD,
                WORD,
            )),
            "[" => match group(tokens)? {
                ([], element) => {
                    self.pending.push((id, element));
                    Some((Form::Slice { element: id, is_text: false }, 3 * WORD, WORD))
                }
                (count, element) => {
                    let (count, element) = (number(count)?, self.read(element));
                    Some((
                        Form::Array(Some(element), vec![count]),
                        self.all[element].size.saturating_mul(count),
                        self.alignments[element],
                    ))
                }
            },
            "(" => match group(tokens)?.0 {
                inside if split(inside, "|").len() > 1 => Some(self.tagged(inside)),
                inside => Some(self.record(inside, false, false)),
            },
            "struct" | "union" => {
                let is_packed = starts_with(rest, "@packed");
                Some(self.record(group(&rest[usize::from(is_packed)..])?.0, first.text == "union", is_packed))
            }
            "enum" => {
                let (base, values) = (self.read(rest.get(..1)?), split(group(&rest[1..])?.0, ","));
                let values =
                    values.into_iter().filter_map(|own| Some((own[0].text.to_owned(), number(after(own, "=")?)?)));
                Some((Form::Enumeration(Some(base), values.collect()), self.all[base].size, self.all[base].size))
            }
            "fn" => {
                let (parameters, result) = group(rest)?;
                let parameters = split(parameters, ",").into_iter().map(|own| self.read(unlabelled(own).1)).collect();
                Some((Form::Function(Some(self.read(result)), parameters), 0, 1))
            }
            "bool" => Some((Form::Boolean, 1, 1)),
            "rune" => Some((Form::Rune, 4, 4)),
            "f32" => Some((Form::Float, 4, 4)),
            "f64" => Some((Form::Float, 8, 8)),
            "i8" | "i16" | "i32" | "i64" | "u8" | "u16" | "u32" | "u64" => {
                integer(first.text.starts_with('i'), first.text[1..].parse::<u64>().ok()? / 8)
            }
            "int" | "uint" => integer(first.text == "int", 4),
            "size" | "uintptr" => integer(false, WORD),
            "valist" => Some((Form::Opaque, 3 * WORD, WORD)),
            alias => {
                let definition = self.aliases.get(alias)?;
                self.all[id].name = self.all[id].spelling.clone();
                self.like(id, definition, Form::Alias)
            }
        }
    }

    /// Each variant follows the tag as closely as its own alignment allows. Only harec knows the tags.
    fn tagged(&mut self, inside: &'a [Token<'a>]) -> (Form, u64, u64) {
        let ids = Vec::from_iter(split(inside, "|").into_iter().map(|own| self.read(own)));
        let variants = Vec::from_iter(ids.iter().map(|&of| Variant { tag: 0, of, offset: self.alignments[of].max(4) }));
        let alignment = variants.iter().map(|variant| variant.offset).max().unwrap_or(4);
        let size =
            variants.iter().map(|variant| variant.offset.saturating_add(self.all[variant.of].size)).max().unwrap_or(4);
        (Form::Tagged(variants), size.next_multiple_of(alignment), alignment)
    }

    /// A tuple's members have no names, and nor has one that is embedded.
    fn record(&mut self, inside: &'a [Token<'a>], is_union: bool, is_packed: bool) -> (Form, u64, u64) {
        let (mut members, mut size, mut alignment) = (Vec::new(), 0u64, 1);
        for field in split(inside, ",") {
            let stated = group(&field[1..]).filter(|_| starts_with(field, "@offset"));
            let (name, tokens) = unlabelled(stated.map_or(field, |(_, rest)| rest));
            let of = self.read(tokens);
            let next =
                if is_union { 0 } else { size.next_multiple_of(if is_packed { 1 } else { self.alignments[of] }) };
            let offset = stated.and_then(|(offset, _)| number(offset)).unwrap_or(next);
            (size, alignment) =
                (size.max(offset.saturating_add(self.all[of].size)), alignment.max(self.alignments[of]));
            members.push(Member {
                name: name.unwrap_or_default().into(),
                of,
                bit_offset: offset.saturating_mul(8),
                bit_width: None,
                count: None,
            });
        }
        (Form::Record { is_union, members }, if is_packed { size } else { size.next_multiple_of(alignment) }, alignment)
    }
}

#[cfg(test)]
mod tests {
    use super::super::tokens::tokens;
    use super::*;

    /// The sizes are those that harec 0.24 and 0.26 state.
    #[test]
    fn sizes_agree_with_harec() {
        let node = tokens("struct { x: int, name: str, union { a: u8, b: u32, }, next: nullable *m::node, }");
        let aliases = Aliases::from([("m::node", &node[..])]);
        for (text, size) in [
            ("m::node", 48),
            ("(bool | void | u8)", 8),
            ("(*opaque | f32 | []const u8 | valist | done)", 32),
            ("(int, u8)", 8),
            ("struct @packed { a: u8, b: u32, }", 5),
            ("struct @packed { @offset(0) a: u8, @offset(1) b: u32, }", 5),
            ("[3]enum u16 { A = 0u16, }", 6),
        ] {
            let (text, mut types) = (tokens(text), Types::new(&aliases));
            let id = types.add(&text);
            assert_eq!(types.all[id].size, size, "{}", types.all[id].spelling);
        }
    }
}
