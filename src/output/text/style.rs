//! Colour, where it is wanted.

use std::borrow::Cow;

use colored::{Color, Colorize};

use crate::record::Verdict;

/// Whether text is coloured.
#[derive(Debug, Clone, Copy)]
pub struct Style(pub bool);

impl Style {
    pub fn paint(self, text: &str, color: Color) -> Cow<'_, str> {
        if self.0 { text.color(color).bold().to_string().into() } else { text.into() }
    }

    /// A word in the colour of a verdict.
    pub fn judged(self, text: &str, verdict: Verdict) -> Cow<'_, str> {
        match verdict {
            Verdict::Verified => self.paint(text, Color::Green),
            Verdict::Incomplete => self.paint(text, Color::Yellow),
            Verdict::Refuted => self.paint(text, Color::Red),
        }
    }
}
