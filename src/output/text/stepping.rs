//! What `qsym step` prints of a stop, and of the ways on from it.

use colored::Color;
use indexmap::IndexMap;

use super::Style;
use crate::explore::{Stop, conditions_since, is_stepped_through};
use crate::machine::{Event, Frame, Machine, State};
use crate::memory::Site;
use crate::outcome::Ending;
use crate::record::{Location, Notation, Variables};
use crate::source::printable;
use crate::world::{Printed, Stream, World};

/// One way on from a stop.
pub struct Way {
    /// What `take` knows it by, besides its number.
    pub names: Vec<String>,
    pub text: String,
}

/// Innermost first.
pub fn shown_frames<'a>(machine: &'a Machine) -> impl Iterator<Item = Frame> + 'a {
    machine.state.frames.iter().rev().copied().filter(|frame| is_stepped_through(machine.image, frame.function))
}

pub fn variables(machine: &Machine) -> IndexMap<String, String> {
    shown_frames(machine).next().map(|frame| Variables::new(machine, frame).all()).unwrap_or_default()
}

/// The line of source, or else the instruction, with its place.
pub fn code_at(machine: &Machine, site: Site, style: Style) -> String {
    let (location, sources) = (Location::new(machine.image, site), &machine.image.program.sources);
    let (place, code) = match location.source.as_ref().filter(|_| location.is_translated()) {
        Some(source) => {
            let line = sources.original_span(&source.file, source.line, None).map(|span| sources.text(span));
            (format!("{}:{}", source.file, source.line), line.unwrap_or_default())
        }
        None => (format!("{}:{}", location.file, location.line), Notation::new(machine).instruction(site)),
    };
    let function = match location.is_translated() {
        true => location.function,
        false => format!("{}@{}", location.function, location.block),
    };
    format!("{}  {code}", style.paint(&printable(&format!("{place} in {function}:")), Color::Blue))
}

fn ending_text(machine: &Machine, ending: &Ending) -> String {
    let (notation, returns) = (Notation::new(machine), &machine.image.entry().returns);
    match (ending, returns) {
        (Ending::Return(Some(value)), Some(abi)) if !abi.is_aggregate() => {
            format!("returns {}", notation.of_class(&machine.state.memory, *value, abi.class()))
        }
        (Ending::Return(_), _) => "returns".into(),
        (Ending::Halt, _) => "halts".into(),
        (Ending::Exit(status), _) => format!("exits with {}", notation.term(*status)),
        (Ending::Fault(fault), _) => format!("has the fault `{}`", fault.kind),
        (Ending::Gap(gap), _) => format!("cannot be followed: {}", printable(&gap.reason.to_string())),
        (Ending::Excluded, _) => "is ruled out by an assumption".into(),
    }
}

/// What runs next, or how the path has ended. The machine has the state of the stop.
pub fn position(machine: &Machine, stop: &Stop, style: Style) -> String {
    match (&stop.ending, shown_frames(machine).next()) {
        (Some(ending), _) => format!("The path {}.", ending_text(machine, ending)),
        (None, Some(frame)) => code_at(machine, frame.site(), style),
        (None, None) => format!("Before the call of `{}`.", printable(&machine.image.entry().name)),
    }
}

/// The way to the stop whose state the machine has.
pub fn way(machine: &Machine, from: &State, stop: &Stop) -> Way {
    let notation = Notation::new(machine);
    let mut sides = machine.state.events.since(&from.events).into_iter().filter_map(|event| match *event {
        Event::Branch { site, side } if is_stepped_through(machine.image, site.function) => Some((site, side)),
        _ => None,
    });
    let last_side = sides.next_back();
    let mut names = Vec::from_iter(last_side.map(|(_, side)| (side == 0).to_string()));
    let label = last_side.map(|(site, side)| notation.side(site, side));
    names.extend(label.iter().filter_map(|label| Some(label.rsplit_once('@')?.1.to_owned())));
    let location = shown_frames(machine).next().map(|frame| Location::new(machine.image, frame.site()));
    let line = location.filter(Location::is_translated).and_then(|own| own.source).map(|source| source.line);
    let target = match (&stop.ending, line, label) {
        (Some(ending), ..) => ending_text(machine, ending),
        (None, Some(line), _) => format!("goes to line {line}"),
        (None, None, Some(label)) => format!("goes to {label}"),
        (None, None, None) => "goes on".into(),
    };
    if let Some(Ending::Fault(fault)) = &stop.ending {
        names = vec!["fault".into(), fault.kind.to_string()];
    }
    let conditions = Vec::from_iter(conditions_since(machine, Some(from)).into_iter().map(|own| notation.term(own)));
    Way {
        names,
        text: if conditions.is_empty() { target } else { format!("{target}, if {}", conditions.join(" and ")) },
    }
}

/// What the program has written since an earlier state.
pub fn output_since(machine: &Machine, earlier: &State) -> Option<String> {
    let notation = Notation::new(machine);
    let piece = |printed: &Printed| match printed {
        Printed::Bytes(Stream::Stdout | Stream::Stderr, bytes) => bytes.escape_ascii().to_string(),
        Printed::Text(Stream::Stdout | Stream::Stderr, ..) => "<text>".into(),
        Printed::Formatted(Stream::Stdout | Stream::Stderr, conversion, values) => {
            let values = Vec::from_iter(values.iter().map(|&value| notation.term(value)));
            format!("<{} of {}>", printable(conversion), values.join(", "))
        }
        _ => String::new(),
    };
    let text: String =
        machine.state.get::<World>().output.since(&earlier.get::<World>().output).into_iter().map(piece).collect();
    (!text.is_empty()).then(|| format!("prints \"{text}\""))
}
