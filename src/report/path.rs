//! One path as text.

use colored::Color;

use super::Style;
use super::value::literal;
use crate::record::{Outcome, Path};
use crate::source::printable;

pub fn path(path: &Path, style: Style) -> String {
    let mut text = String::with_capacity(1024);
    let mut line = |parts: &[&str]| {
        text.extend(parts.iter().copied());
        text.push('\n');
    };
    let tag = style.paint("[jnz]", Color::Cyan);
    for label in &path.choices {
        line(&[&tag, " Exploring path for label '", &printable(label), "'"]);
    }
    let (ending, color) = ending(path);
    line(&[&style.paint(&printable(&ending), color)]);
    if let Some(locals) = &path.locals {
        line(&[&style.paint("Local variables:", Color::Blue)]);
        for (name, value) in locals {
            line(&["\t", name, " = ", &printable(value)]);
        }
    }
    line(&[&style.paint("Symbolic variable values:", Color::Blue)]);
    for input in &path.inputs.0 {
        line(&["\t", &printable(&input.name), " -> ", &literal(&input.value)]);
    }
    text
}

pub fn ending(path: &Path) -> (String, Color) {
    match (path.fault, &path.gap, path.outcome, &path.result) {
        (Some(kind), ..) => (format!("Fault: {kind}"), Color::Red),
        (_, Some(gap), ..) => (format!("Gap: {}", gap.message), Color::Yellow),
        (.., Outcome::Exit, Some(status)) => (format!("Exiting with status {}", literal(status)), Color::Green),
        (.., Outcome::Return, Some(result)) => (format!("Returning {}", literal(result)), Color::Green),
        (.., Outcome::Return, None) => ("Returning".into(), Color::Green),
        _ => ("Halting executing".into(), Color::Green),
    }
}
