//! The debug information. It is most of the text, so a node is parsed only when it is asked for.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::item::{Clause, Item, text};
use super::lexer::DEEPEST_NESTING;
use super::statement::parse;

/// The greatest line or column that `dbgloc` takes.
pub const LAST_LINE: u64 = (1 << 29) - 1;

#[derive(Default)]
pub struct Metadata<'s> {
    /// The text after `!NAME =`.
    pub nodes: FxHashMap<&'s str, &'s str>,
}

pub struct Node<'s> {
    /// Such as `DILocation`; empty for a list.
    pub kind: &'s str,
    clauses: Vec<Clause<'s>>,
}

impl<'s> Node<'s> {
    fn field(&self, name: &str) -> Option<&Item<'s>> {
        self.clauses.iter().find(|clause| matches!(clause[0], Item::Key(key) if key == name))?.get(1)
    }

    /// `None` stands for `null`.
    pub fn entries(&self) -> Vec<Option<&'s str>> {
        self.clauses.iter().map(|clause| if let Item::Metadata(node) = clause[0] { Some(node) } else { None }).collect()
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        self.field(name)?.number()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        if let Item::Text(escaped) = self.field(name)? { Some(text(escaped)) } else { None }
    }

    pub fn word(&self, name: &str) -> &'s str {
        if let Some(Item::Word(word)) = self.field(name) { word } else { "" }
    }

    pub fn is_alias(&self) -> bool {
        let tag = self.word("tag").trim_start_matches("DW_TAG_");
        matches!(tag, "typedef" | "const_type" | "volatile_type" | "restrict_type" | "atomic_type")
    }

    pub fn link(&self, name: &str) -> Option<&'s str> {
        if let Item::Metadata(node) = self.field(name)? { Some(node) } else { None }
    }
}

impl<'s> Metadata<'s> {
    pub fn node(&self, name: &str) -> Option<Node<'s>> {
        let mut items = parse(self.nodes.get(name)?).ok()?.pop()?;
        let (Item::Group(_, clauses), Item::Metadata(kind)) = (items.pop()?, items.pop()?) else { return None };
        Some(Node { kind, clauses })
    }

    pub fn follow(&self, node: &Node, field: &str) -> Option<Node<'s>> {
        self.node(node.link(field)?)
    }

    /// The entries of the list that a field names.
    pub fn list(&self, node: &Node, field: &str) -> Vec<Option<&'s str>> {
        self.follow(node, field).map(|list| list.entries()).unwrap_or_default()
    }

    /// A type, and each that its aliases and qualifiers lead to.
    pub fn aliases(&self, of: Option<Node<'s>>) -> impl Iterator<Item = Node<'s>> {
        let next = |node: &Node<'s>| self.follow(node, "baseType").filter(|_| node.is_alias());
        std::iter::successors(of, next).take(DEEPEST_NESTING)
    }

    /// Whether the type of a variable, or of its elements, has the qualifier with this tag.
    pub fn is_qualified(&self, variable: &str, tag: &str) -> bool {
        let inner = |node: &Node<'s>| {
            self.follow(node, "baseType").filter(|_| node.is_alias() || node.word("tag") == "DW_TAG_array_type")
        };
        let of = self.node(variable).and_then(|variable| self.follow(&variable, "type"));
        std::iter::successors(of, inner).take(DEEPEST_NESTING).any(|node| node.word("tag") == tag)
    }

    /// The scope, line and column of a place. Code that was inlined is put at its call.
    pub fn place(&self, name: &str) -> Option<(&'s str, u32, u32)> {
        let calls = std::iter::successors(self.node(name), |place| self.follow(place, "inlinedAt"));
        let place = calls.take(DEEPEST_NESTING).last()?;
        let number = |field: &str| place.number(field).unwrap_or(0).min(LAST_LINE) as u32;
        Some((place.link("scope")?, number("line"), number("column"))).filter(|&(_, line, _)| line > 0)
    }

    /// The file of a scope, from the current directory if it lies within that, and its checksum.
    pub fn file(&self, scope: &str) -> Option<(String, Option<String>)> {
        let file = self.follow(&self.node(scope)?, "file")?;
        let path = Path::new(&file.text("directory")?).join(file.text("filename")?);
        let here = std::env::current_dir().unwrap_or_default();
        Some((path.strip_prefix(here).unwrap_or(&path).display().to_string(), file.text("checksum")))
    }
}
