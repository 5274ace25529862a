//! A message about places in the input, not yet formatted.

use super::Span;

#[derive(Debug, Clone)]
#[must_use]
pub struct Diagnostic {
    pub(super) title: String,
    pub(super) code: Option<String>,
    pub(super) is_success: bool,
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
        Self { title: title.into(), code: None, is_success: false, labels: Vec::new(), footers: Vec::new() }
    }

    /// That of the offending place.
    pub fn file(&self) -> Option<super::FileId> {
        self.labels.first().map(|label| label.span.file)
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

    /// Names the kind of error, in brackets before the title.
    pub fn code(mut self, code: String) -> Self {
        self.code = Some(code);
        self
    }

    /// Makes it good news.
    pub fn success(self) -> Self {
        Self { is_success: true, ..self }
    }

    #[cfg(test)]
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The offending place.
    #[cfg(test)]
    pub fn span(&self) -> Option<Span> {
        self.labels.first().map(|label| label.span)
    }
}
