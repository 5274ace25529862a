//! What the graphs share of the DOT language.

use crate::source::printable;

pub const GREEN: &str = "#d5efd5";
pub const GREY: &str = "#e4e4e4";
pub const YELLOW: &str = "#ffeeb0";
pub const RED: &str = "#f8cfcf";

const LONGEST_LINE: usize = 72;

/// A quoted string that shows these lines as they are, flush left.
pub fn label(lines: impl IntoIterator<Item = String>) -> String {
    let mut label = String::from('"');
    for line in lines {
        let line = printable(&line);
        for character in line.chars().take(LONGEST_LINE) {
            match character {
                '"' | '\\' => label.extend(['\\', character]),
                '&' => label.push_str("&amp;"),
                '\t' => label.push(' '),
                // No SVG may hold these.
                '\u{fffe}' | '\u{ffff}' => label.push(char::REPLACEMENT_CHARACTER),
                _ => label.push(character),
            }
        }
        label.push_str(if line.chars().count() > LONGEST_LINE { "...\\l" } else { "\\l" });
    }
    label + "\""
}

pub fn document(name: &str, statements: &[String]) -> String {
    let font = "fontname=\"Courier\", fontsize=11";
    let style = [format!("graph [{font}, ranksep=0.3]"), format!("node [{font}, shape=box]"), format!("edge [{font}]")];
    let body: String = style.iter().chain(statements).map(|statement| format!("\t{statement}\n")).collect();
    format!("digraph {name} {{\n{body}}}\n")
}
