//! An instruction as a person or a script names it, and a gap there.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::ir::{BlockId, Function, InstructionKind};
use crate::machine::Image;
use crate::memory::Site;
use crate::outcome::{self, Reason, SourceLine};
use crate::program::Program;
use crate::source::Span;

/// A place in the IL.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Location {
    /// Without its `$`.
    pub function: String,
    /// Without its `@`.
    pub block: String,
    /// As it was given; the IL of a C file is named `FILE.c (IL)`.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, in bytes.
    pub column: u32,
    /// The line that the IL was compiled from, if the program says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLine>,
    /// Lost when a report is saved.
    #[serde(skip)]
    pub(crate) span: Option<Span>,
}

impl Location {
    pub(crate) fn new(image: &Image, site: Site) -> Location {
        let (function, detail) = (&image.program.function(site.function).ir, image.detail(site));
        let source = function.debug_file.as_ref().zip(detail.source).map(|(file, (line, column))| SourceLine {
            file: file.to_string(),
            line,
            column: (column > 0).then_some(column),
        });
        let within = Location::within(&image.program, function, detail.block, detail.span);
        Location { source: source.or(within.source), ..within }
    }

    /// Whether the IL is in no file of the user's, and the source's line is known.
    pub(crate) fn is_translated(&self) -> bool {
        self.source.is_some() && self.file.ends_with(" (IL)")
    }

    /// The place that the user can open.
    pub(crate) fn place(&self) -> String {
        self.source.as_ref().filter(|_| self.is_translated()).map_or_else(|| self.to_string(), ToString::to_string)
    }

    pub(crate) fn of_function(program: &Program, function: &Function) -> Location {
        Location::within(program, function, BlockId(0), function.span)
    }

    pub(crate) fn within(program: &Program, function: &Function, block: BlockId, span: Span) -> Location {
        let (position, own) = (program.sources.position(span), &function.blocks[block.0 as usize]);
        // Each block of translated IL has a `dbgloc` of its own, which comes first.
        let mut places = own.instructions.iter().filter_map(|instruction| match instruction.kind {
            InstructionKind::DebugLocation { line, column } => Some((instruction.span.start, (line, column))),
            _ => None,
        });
        let place = places.clone().rfind(|&(start, _)| start < span.start).or(places.next()).map(|(_, place)| place);
        // harec gives no line for the start of a function.
        let place = || place.or_else(|| Some((function.first_line()?, 0)));
        let file = function.debug_file.as_ref().filter(|_| program.sources.description(span.file).has_checks);
        let source = file.and_then(|file| Some((file, place()?)));
        Location {
            function: function.name.to_string(),
            block: own.label.to_string(),
            file: program.sources.name(span.file).into(),
            line: position.line,
            column: position.column,
            source: source.map(|(file, (line, column))| SourceLine {
                file: file.to_string(),
                line,
                column: (column > 0).then_some(column),
            }),
            span: Some(span),
        }
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Location) -> bool {
        (&self.file, self.line, self.column) == (&other.file, other.line, other.column)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Something that a run left out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gap {
    /// A fixed word, such as `max-time`.
    pub reason: String,
    /// The reason for a person, with what to do about it.
    pub message: String,
    /// For a `bound`, how far the search is complete, as in `23 bytes`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub up_to: Option<String>,
    /// Absent for a shard that is missing or does not fit the others, and for a run that was stopped while compiling.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
}

impl Gap {
    pub(crate) fn new(image: &Image, gap: &outcome::Gap) -> Gap {
        Gap::at(Some(Location::new(image, gap.site)), &gap.reason)
    }

    pub(crate) fn at_entry(image: &Image, reason: Reason) -> Gap {
        Gap::new(image, &outcome::Gap { site: Site { function: image.settings.entry, pc: 0 }, reason })
    }

    pub(crate) fn at(location: Option<Location>, reason: &Reason) -> Gap {
        let up_to = if let Reason::Bound(extent, _) | Reason::ChangeBound(extent) = reason {
            Some(extent.clone())
        } else {
            None
        };
        Gap { reason: reason.code().into(), message: reason.to_string(), up_to, location }
    }
}
