//! The pieces of a statement of LLVM's text.

/// What could not be translated. It completes the sentence "... is not modelled".
pub type Unsupported = String;
pub type Translated<T> = Result<T, Unsupported>;

/// What stands between two commas.
pub type Clause<'s> = Vec<Item<'s>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bracket {
    Round,
    Square,
    Curly,
    Angle,
}

/// Names are without their sigils and quotes, and still have their escapes.
#[derive(Debug, Clone, PartialEq)]
pub enum Item<'s> {
    Word(&'s str),
    Local(&'s str),
    Global(&'s str),
    /// `!7`, `!dbg`, or the `!` before a list.
    Metadata(&'s str),
    /// A label, or the name of a field of metadata.
    Key(&'s str),
    Number(&'s str),
    Text(&'s str),
    Group(Bracket, Vec<Clause<'s>>),
}

pub fn malformed<T>() -> Translated<T> {
    Err("an unexpected form of LLVM's text".into())
}

pub fn has_word(items: &[Item], word: &str) -> bool {
    items.contains(&Item::Word(word))
}

/// The item after a word, as in `align 8` or `byval(%struct.s)`.
pub fn after<'a, 's>(items: &'a [Item<'s>], word: &str) -> Option<&'a Item<'s>> {
    items.get(items.iter().position(|item| matches!(item, Item::Word(own) if *own == word))? + 1)
}

pub fn clause<'a, 's>(clauses: &'a [Clause<'s>], position: usize) -> Translated<&'a [Item<'s>]> {
    clauses.get(position).map(Vec::as_slice).map_or_else(malformed, Ok)
}

impl Item<'_> {
    pub fn number(&self) -> Option<u64> {
        if let Item::Number(text) = self { text.parse::<i128>().ok().map(|number| number as u64) } else { None }
    }
}

/// The bytes of a string or a name, in which `\5C` and `\\` are escapes.
pub fn unescape(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    while let Some((&byte, after)) = rest.split_first() {
        let escaped = || u8::from_str_radix(str::from_utf8(after.get(..2)?).ok()?, 16).ok();
        let (byte, skipped) = match byte {
            b'\\' => escaped().map_or((byte, after.len().min(1)), |escaped| (escaped, 2)),
            _ => (byte, 0),
        };
        bytes.push(byte);
        rest = &after[skipped..];
    }
    bytes
}

pub fn text(escaped: &str) -> String {
    String::from_utf8_lossy(&unescape(escaped)).into_owned()
}

/// The last word before the type, such as a comparison's predicate.
pub fn predicate<'s>(items: &[Item<'s>], known: impl Fn(&str) -> bool) -> Translated<&'s str> {
    items
        .iter()
        .find_map(|item| if let Item::Word(word) = item { Some(*word).filter(|word| known(word)) } else { None })
        .map_or_else(malformed, Ok)
}
