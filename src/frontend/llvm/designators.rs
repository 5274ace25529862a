//! Which array within a global a constant address stands for.
//!
//! Clang writes `user.name`, `&user` and `(char *)&user` alike if they are the same address. Only the first is held to
//! the member, so this reads how the statement in the source spells it.

use std::rc::Rc;

use logos::Logos;
use md5::{Digest, Md5};

use super::metadata::{Metadata, Node};
use super::module::Module;

/// A statement is read up to its semicolon, but for no more lines than this.
const MOST_LINES: usize = 8;

/// A member or a row.
#[derive(Clone, Copy)]
pub struct Array {
    /// In the global.
    pub start: u64,
    pub size: u64,
    /// Its offset in its struct.
    pub lead: u64,
}

/// What a pointer is for, which limits what it may stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Any,
    /// It goes to a library function that takes bytes, and so may span rows.
    Bytes,
    /// It goes to a library function that takes a string, and so is no struct.
    String,
}

#[derive(Logos)]
#[logos(skip r"\s+")]
#[logos(skip r#""([^"\\\n]|\\.)*""#)]
enum Token {
    #[regex(r"[\w$]+|->|&&")]
    Whole,
}

/// A part of a global, on the way down to an address.
struct Part<'s> {
    of: Node<'s>,
    /// For an array of several dimensions, how many of them have been indexed.
    indexed: usize,
    start: u64,
    size: u64,
    lead: u64,
    is_member: bool,
}

impl<'s> Part<'s> {
    fn new(metadata: &Metadata<'s>, holder: &Node<'s>, field: &str, start: u64) -> Option<Part<'s>> {
        let of = metadata.aliases(metadata.follow(holder, field)).last()?;
        Some(Part { size: of.number("size")? / 8, of, indexed: 0, start, lead: 0, is_member: false })
    }

    fn is_array(&self) -> bool {
        self.of.word("tag") == "DW_TAG_array_type"
    }

    /// The element or the member that holds the offset, and the member's name.
    fn inner(self, metadata: &Metadata<'s>, offset: u64) -> Option<(Part<'s>, Option<String>)> {
        let elements =
            Vec::from_iter(metadata.list(&self.of, "elements").into_iter().filter_map(|name| metadata.node(name?)));
        let within = offset.checked_sub(self.start)?;
        if self.is_array() {
            let size = self.size.checked_div(elements.get(self.indexed)?.number("count")?)?;
            let start = self.start + within.checked_div(size)? * size;
            return match self.indexed + 1 < elements.len() {
                true => {
                    Some((Part { indexed: self.indexed + 1, start, size, lead: 0, is_member: false, ..self }, None))
                }
                false => Some((Part::new(metadata, &self.of, "baseType", start)?, None)),
            };
        }
        let lead = |member: &Node| member.number("offset").unwrap_or(0) / 8;
        let member = elements
            .iter()
            .rfind(|member| lead(member) <= within)
            .filter(|_| self.of.word("tag") == "DW_TAG_structure_type")?;
        let part = Part::new(metadata, member, "baseType", self.start + lead(member))?;
        Some((Part { lead: lead(member), is_member: true, ..part }, member.text("name")))
    }
}

/// One step from a global down to an address.
struct Step {
    /// `None` for an index, and for a member with no name.
    name: Option<String>,
    is_member: bool,
    start: u64,
    /// What the step leads to, if that is an array.
    array: Option<Array>,
}

/// How one mention of a global bears on an address.
enum Reading {
    /// It names another part.
    Other,
    /// It may be the address, which is then held only to the global.
    Whole,
    /// It is the address, after so many steps.
    Within(usize),
}

impl<'s> Module<'s> {
    /// The array that `global + offset` must stay in, where the statement at `place` passes it on.
    pub fn designated(&self, global: &str, offset: u64, place: Option<&str>, purpose: Purpose) -> Option<Array> {
        let metadata = &self.metadata;
        let variable = metadata.follow(&metadata.node(self.globals.get(global)?.debug_node()?)?, "var")?;
        let mut part = Part::new(metadata, &variable, "type", 0).filter(|whole| offset < whole.size)?;
        let mut steps = Vec::new();
        while let Some((inner, name)) =
            part.inner(metadata, offset).filter(|_| steps.len() < super::lexer::DEEPEST_NESTING)
        {
            let array = Array { start: inner.start, size: inner.size, lead: inner.lead };
            let is_held = inner.is_array() && (inner.is_member || purpose != Purpose::Bytes);
            steps.push(Step { name, is_member: inner.is_member, start: inner.start, array: is_held.then_some(array) });
            part = inner;
        }
        steps.iter().find(|step| step.array.is_some())?;
        let text = place.and_then(|place| self.statement_at(place)).unwrap_or_default();
        let tokens = Vec::from_iter(Token::lexer(&text).spanned().filter_map(|(_, span)| text.get(span)));
        let name = variable.text("name")?;
        let mentions = (0..tokens.len()).filter(|&at| {
            tokens[at] == name && !matches!(tokens[..at], [.., "." | "->" | "sizeof"] | [.., "sizeof", "("])
        });
        let mut depth = None;
        for at in mentions {
            match read(&tokens[..at], &tokens[at + 1..], &steps) {
                Reading::Other => {}
                Reading::Whole if purpose == Purpose::String => {}
                Reading::Whole => return None,
                Reading::Within(count) => depth = Some(count.min(depth.unwrap_or(count))),
            }
        }
        match (depth, purpose) {
            (Some(depth), _) => steps[..depth].iter().rev().find_map(|step| step.array),
            // A macro hides the spelling, but no struct is a string.
            (None, Purpose::String) => {
                steps.iter().filter(|step| step.is_member).filter_map(|step| step.array).next_back()
            }
            (None, Purpose::Bytes) => steps.iter().find(|step| step.start == offset).filter(|_| offset > 0)?.array,
            (None, Purpose::Any) => None,
        }
    }

    /// The text from the start of a place's line to the end of its statement.
    fn statement_at(&self, place: &str) -> Option<String> {
        let (scope, line, column) = self.metadata.place(place)?;
        let (path, checksum) = self.metadata.file(scope)?;
        let read = || {
            let is_plain = std::fs::metadata(&path)
                .is_ok_and(|found| found.is_file() && found.len() <= crate::source::MAX_FILE_BYTES as u64);
            let bytes = is_plain.then(|| std::fs::read(&path).ok())??;
            let lines = String::from_utf8_lossy(&bytes).lines().map(String::from).collect::<Rc<[String]>>();
            (checksum? == hex::encode(Md5::digest(&bytes))).then_some(lines)
        };
        let lines = self.source_lines.borrow_mut().entry(path.clone()).or_insert_with(read).clone()?;
        let text =
            lines.get(line as usize - 1..)?.iter().take(MOST_LINES).map(String::as_str).collect::<Vec<_>>().join("\n");
        let at = text.floor_char_boundary(column.saturating_sub(1) as usize);
        let start = text[..at].rfind(';').map_or(0, |end| end + 1);
        Some(text[start..at + text[at..].find(';').unwrap_or(text.len() - at)].into())
    }
}

/// Follows the members and indices after a global's name along the steps.
fn read(before: &[&str], mut after: &[&str], steps: &[Step]) -> Reading {
    let takes_address = before.iter().rev().find(|&&token| token != "(") == Some(&"&");
    let mut count = 0;
    loop {
        let is_unnamed = |step: &&Step| step.is_member && step.name.is_none();
        let next = count + steps[count..].iter().take_while(is_unnamed).count();
        after = match (after, steps.get(next)) {
            ([".", name, rest @ ..], Some(step)) if step.name.as_deref() == Some(name) => rest,
            (["[", ..], Some(step)) if !step.is_member => past_brackets(after),
            (["." | "[", ..], _) => return Reading::Other,
            _ => break,
        };
        count = next + 1;
    }
    let member = steps[..count].iter().rposition(|step| step.is_member);
    let rows_start = member.map_or(0, |member| steps[member].start);
    match &steps[..count] {
        [.., row, element] if takes_address && !element.is_member && !row.is_member && element.start == rows_start => {
            // The address of the first element of the first row stands for all the rows.
            Reading::Within(member.map_or(0, |member| member + 1))
        }
        [.., last] if takes_address && !last.is_member => Reading::Within(count - 1),
        [.., last] if !takes_address && last.array.is_some() => Reading::Within(count),
        [.., last] if !takes_address && last.is_member => Reading::Other,
        _ => Reading::Whole,
    }
}

fn past_brackets<'a, 't>(tokens: &'a [&'t str]) -> &'a [&'t str] {
    let mut depth = 0;
    let end = tokens.iter().position(|&token| {
        depth += i32::from(token == "[") - i32::from(token == "]");
        depth == 0
    });
    end.map_or(&[], |end| &tokens[end + 1..])
}
