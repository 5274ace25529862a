//! Bad input or bad usage, already formatted, so that it outlives the files it quotes.

use std::fmt;

use crate::source::{Diagnostic, Sources};

/// Why a program could not be loaded or a run could not start. It displays as the command prints it.
#[derive(Debug)]
pub struct Error {
    plain: String,
    colored: String,
}

impl Error {
    pub(crate) fn quoting(sources: &Sources, diagnostic: &Diagnostic) -> Error {
        Error { plain: sources.render(diagnostic, false), colored: sources.render(diagnostic, true) }
    }

    pub(crate) fn new(title: impl Into<String>) -> Error {
        Diagnostic::new(title).into()
    }

    pub(crate) fn with_help(title: impl Into<String>, help: impl Into<String>) -> Error {
        Diagnostic::new(title).help(help).into()
    }

    pub(crate) fn followed_by(self, other: Error) -> Error {
        Error { plain: self.plain + "\n" + &other.plain, colored: self.colored + "\n" + &other.colored }
    }

    pub(crate) fn text(&self, color: bool) -> &str {
        if color { &self.colored } else { &self.plain }
    }
}

/// For a diagnostic that points at no file.
impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error::quoting(&Sources::default(), &diagnostic)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.plain)
    }
}

impl std::error::Error for Error {}
