//! Puts the parser's errors into plain words.

use lalrpop_util::ParseError;

use super::error;
use super::lexer::Token;
use crate::source::{Diagnostic, FileId, Sources, Span};

const LINE_END: &str = r"\n";

/// A phrase stands for its terminals when all of them are expected. Earlier phrases go first.
const PHRASES: &[(&str, &[&str])] = &[
    (
        "a definition (`function`, `data` or `type`)",
        &["function", "data", "type", "dbgfile", "export", "thread", "common", "section"],
    ),
    ("`function` or `data`", &["function", "data", "export", "thread", "common", "section"]),
    ("an instruction, a label", &["%name", "@name", "mnemonic", "call", "dbgloc", "jmp", "jnz", "ret", "hlt"]),
    ("the name of an instruction", &["mnemonic", "call", "phi"]),
    ("an operand", &["%name", "$name", "integer", "float", "extern", "thread"]),
    ("a constant", &["$name", "integer", "float", "string"]),
    ("a type (`w`, `l`, `s`, `d`, `sb`, `ub`, `sh`, `uh` or `:name`)", &["class", "subword", ":name"]),
    ("a member type (`b`, `h`, `w`, `l`, `s`, `d` or `:name`)", &["class", "b", "h", ":name"]),
    ("an item type (`b`, `h`, `w`, `l`, `s`, `d` or `z`)", &["class", "b", "h", "z"]),
    ("a `$symbol`", &["$name", "extern", "thread"]),
    ("a `$symbol`", &["$name"]),
    ("a `%temporary`", &["%name"]),
    ("a `@label`", &["@name"]),
    ("a `:name`", &[":name"]),
    ("an integer", &["integer"]),
    ("a string", &["string"]),
];

pub fn explain(sources: &Sources, file: FileId, failure: ParseError<u32, Token, Diagnostic>) -> Diagnostic {
    match failure {
        ParseError::User { error } => error,
        ParseError::UnrecognizedEof { location, expected } => {
            let span = Span { file, start: location, end: location };
            error(span, format!("expected {}, found the end of the file", describe(&expected)))
        }
        ParseError::UnrecognizedToken { token: (start, token, end), expected } => {
            let span = Span { file, start, end };
            let found = match token {
                Token::Newline => "the end of the line".to_owned(),
                Token::String(_) => "a string".to_owned(),
                _ => format!("`{}`", sources.text(span)),
            };
            let diagnostic = error(span, format!("expected {}, found {found}", describe(&expected)));
            match token {
                Token::Plus => diagnostic.note("`+` can only follow a symbol in data, on the same line"),
                _ => diagnostic,
            }
        }
        ParseError::InvalidToken { .. } | ParseError::ExtraToken { .. } => {
            unreachable!("the lexer reports its own errors, and a module can always go on")
        }
    }
}

fn describe(expected: &[String]) -> String {
    let mut terminals: Vec<&str> = expected.iter().map(|name| name.trim_matches('"')).collect();
    // Where a line may end but need not, a line end is never what is missing.
    let line_may_end = terminals.contains(&LINE_END);
    terminals.retain(|&terminal| terminal != LINE_END);
    let line_must_end = line_may_end && matches!(terminals[..], [] | [","]);

    let mut choices = Vec::new();
    for (phrase, covered) in PHRASES {
        if covered.iter().all(|terminal| terminals.contains(terminal)) {
            terminals.retain(|terminal| !covered.contains(terminal));
            choices.push((*phrase).to_owned());
        }
    }
    choices.extend(terminals.iter().map(|terminal| format!("`{terminal}`")));
    if line_must_end {
        choices.push("the end of the line".to_owned());
    }
    match choices.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => choices.concat(),
    }
}
