//! A piece of the text with its place, and errors that point at one.

use crate::source::{Diagnostic, Span};

#[derive(Debug, Clone, Copy)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

pub fn error(span: Span, title: impl Into<String>) -> Diagnostic {
    Diagnostic::new(title).at(span, "")
}

pub fn defined_twice(what: std::fmt::Arguments, first: Span, second: Span) -> Diagnostic {
    error(second, format!("{what} is defined twice")).also(first, "first defined here")
}
