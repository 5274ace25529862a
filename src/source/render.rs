//! Formats a diagnostic for a terminal, quoting only the lines that it points at.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::diagnostic::{Footer, Label};
use super::{Diagnostic, Sources, decode, printable};

/// How many bytes of a line are quoted before a span, within it and after it.
const EXCERPT_BYTES: usize = 80;
/// Titles and labels quote names, which can be as long as the file.
const MESSAGE_BYTES: usize = 500;
const ELLIPSIS: &str = "...";

impl Sources {
    /// The result has no final newline.
    pub fn render(&self, diagnostic: &Diagnostic, color: bool) -> String {
        let level = if diagnostic.is_success { Level::INFO.with_name("found") } else { Level::ERROR };
        let title = level.primary_title(shortened(&diagnostic.title));
        let mut group = Group::with_title(diagnostic.code.iter().fold(title, |title, code| title.id(code)));
        for label in &diagnostic.labels {
            group = self.quote(group, label);
        }
        for footer in &diagnostic.footers {
            let (level, text) = match footer {
                Footer::Note(text) => (Level::NOTE, text),
                Footer::Help(text) => (Level::HELP, text),
            };
            let lines: Vec<_> = text.lines().map(printable).collect();
            group = group.element(level.message(lines.join("\n")));
        }
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        // After an origin, the crate heads a snippet with an empty path.
        let is_empty_heading = |line: &str| !line.contains('|') && line.trim_end_matches("\x1b[0m").ends_with("::: ");
        Vec::from_iter(renderer.render(&[group]).lines().filter(|line| !is_empty_heading(line))).join("\n")
    }

    fn quote<'a>(&'a self, group: Group<'a>, label: &Label) -> Group<'a> {
        let file = self.file(label.span.file);
        let position = self.position(label.span);
        let line = file.line(position.line);
        let start = (label.span.start as usize).min(line.end);
        let end = (label.span.end as usize).clamp(start, line.end.min(start + EXCERPT_BYTES));
        let first = start.saturating_sub(EXCERPT_BYTES).max(line.start);
        let last = line.end.min(end + EXCERPT_BYTES);

        let mut text = String::from(if first > line.start { ELLIPSIS } else { "" });
        text += &decode(&file.bytes[first..start]);
        let keeps_column = text.chars().count() + 1 == position.column as usize;
        let marked_from = text.len();
        text += &decode(&file.bytes[start..end]);
        let marked = marked_from..text.len();
        text += &decode(&file.bytes[end..last]);
        if last < line.end {
            text += ELLIPSIS;
        }

        let kind = if label.is_primary { AnnotationKind::Primary } else { AnnotationKind::Context };
        let caption = (!label.text.is_empty()).then(|| shortened(&label.text));
        let snippet =
            Snippet::source(text).line_start(position.line as usize).annotation(kind.span(marked).label(caption));
        let path = printable(&file.name);
        if keeps_column {
            return group.element(snippet.path(path));
        }
        // The snippet would report the column within the cut or escaped text.
        let origin = Origin::path(path).line(position.line as usize);
        group.element(origin.char_column(position.column as usize)).element(snippet)
    }
}

/// Cuts out the middle, where a quoted name is, and keeps the words around it.
fn shortened(message: &str) -> String {
    if message.len() <= MESSAGE_BYTES {
        return printable(message).into_owned();
    }
    let (head, tail) = (MESSAGE_BYTES / 2, message.len() - MESSAGE_BYTES / 2);
    let bytes = message.as_bytes();
    decode(&bytes[..head]) + ELLIPSIS + &decode(&bytes[tail..])
}
