//! Records as text, JSON and SARIF. Nothing here writes to a stream.

mod closing;
mod coverage;
mod explain;
mod fault;
mod notation;
mod path;
mod sarif;
pub mod summary;
mod table;
mod trace;
mod value;

pub use closing::closing;
pub use explain::{Explainer, Explanation};
pub use fault::{Reproduction, fault};
pub use notation::Notation;
pub use path::{ending, path};
pub use sarif::sarif;
pub use table::Table;
pub use trace::{TraceStep, Tracer};
pub use value::{readable, readable_inputs};

use std::borrow::Cow;

use colored::{Color, Colorize};
use serde::Serialize;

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

/// One line of JSON Lines: the record's fields after its `type`.
pub fn json_line(kind: &str, record: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct Tagged<'a, T> {
        r#type: &'a str,
        #[serde(flatten)]
        record: &'a T,
    }
    let mut line = serde_json::to_string(&Tagged { r#type: kind, record }).expect("records have text keys");
    line.push('\n');
    line
}

/// "1 path", "2 paths".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
