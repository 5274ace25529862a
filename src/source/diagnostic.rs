//! A message about places in the input, not yet formatted.

use super::Span;

#[derive(Debug, Clone)]
#[must_use]
pub struct Diagnostic {
    pub(super) title: String,
    pub(super) is_warning: bool,
    /// Primary labels come first.
    pub(super) labels: Vec<Label>,
    pub(super) footers: Vec<Footer>,
}

#[derive(Debug, Clone)]
pub(super) struct Label {
    pub span: Span,
    pub text: String,
    pub is_primary: bool,
}

#[derive(Debug, Clone)]
pub(super) enum Footer {
    Note(String),
    Help(String),
}

impl Diagnostic {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), is_warning: false, labels: Vec::new(), footers: Vec::new() }
    }

    /// Marks the offending place. The label may be empty.
    pub fn at(mut self, span: Span, label: impl Into<String>) -> Self {
        let index = self.labels.partition_point(|label| label.is_primary);
        self.labels.insert(index, Label { span, text: label.into(), is_primary: true });
        self
    }

    /// Marks a related place, in any file.
    pub fn also(mut self, span: Span, label: impl Into<String>) -> Self {
        self.labels.push(Label { span, text: label.into(), is_primary: false });
        self
    }

    /// Adds a fact, which may have several lines.
    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.footers.push(Footer::Note(text.into()));
        self
    }

    /// Adds advice, which may have several lines.
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.footers.push(Footer::Help(text.into()));
        self
    }

    pub fn warning(mut self) -> Self {
        self.is_warning = true;
        self
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    /// The offending place.
    pub fn span(&self) -> Option<Span> {
        self.labels.first().map(|label| label.span)
    }
}
