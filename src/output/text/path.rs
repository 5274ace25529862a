//! One path as text.

use colored::Color;

use super::Style;
use crate::record::{Outcome, Path, literal};
use crate::source::printable;

pub fn path(path: &Path, style: Style) -> String {
    let mut text = String::with_capacity(1024);
    let mut line = |parts: &[&str]| {
        text.extend(parts.iter().copied());
        text.push('\n');
    };
    let tag = style.paint("[jnz]", Color::Cyan);
    for label in &path.choices {
        match path.source_inputs {
            Some(_) => line(&[&style.paint("[branch] ", Color::Cyan), &printable(label)]),
            None => line(&[&tag, " Exploring path for label '", &printable(label), "'"]),
        }
    }
    let color = match path.outcome {
        Outcome::Fault => Color::Red,
        Outcome::Gap => Color::Yellow,
        _ => Color::Green,
    };
    line(&[&style.paint(&printable(&path.ending()), color)]);
    if let Some(locals) = &path.locals {
        line(&[&style.paint("Local variables:", Color::Blue)]);
        match &path.variables {
            Some(variables) => variables.iter().for_each(|(name, value)| line(&["\t", name, " = ", value])),
            None => locals.iter().for_each(|(name, value)| line(&["\t", name, " = ", &printable(value)])),
        }
    }
    if let Some(inputs) = &path.source_inputs {
        line(&[&style.paint("Inputs:", Color::Blue)]);
        inputs.iter().for_each(|input| line(&["\t", input]));
        return text;
    }
    line(&[&style.paint("Symbolic variable values:", Color::Blue)]);
    for input in &path.inputs.0 {
        line(&["\t", &printable(&input.name), " -> ", &literal(&input.value)]);
    }
    text
}
