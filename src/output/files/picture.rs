//! A graph in the format that its file's name asks for: SVG, which Graphviz draws, or else DOT.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::error::Error;

/// An SVG of ours starts so, and another is the user's.
pub const SVG_START: &str = "<!-- Drawn by qsym -->";
const OTHER_PICTURES: [&str; 10] = ["png", "pdf", "jpg", "jpeg", "gif", "webp", "ps", "eps", "svgz", "html"];

fn format(file: &Path) -> String {
    file.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Finds out before a long run whether the picture can be drawn.
pub fn check_drawable(file: &Path) -> Result<(), Error> {
    match format(file) {
        other if OTHER_PICTURES.contains(&&*other) => Err(Error::with_help(
            format!("qsym does not write {}", file.display()),
            format!("name a .svg file, or name a .dot file and give that to `dot -T{other}`"),
        )),
        _ => draw(file, "digraph {}".into()).map(drop),
    }
}

pub fn draw(file: &Path, dot: String) -> Result<String, Error> {
    if format(file) != "svg" {
        return Ok(dot);
    }
    let run = || {
        let mut input = tempfile::NamedTempFile::new()?;
        input.write_all(dot.as_bytes())?;
        Command::new("dot").arg("-Tsvg").stdin(input.reopen()?).stderr(Stdio::piped()).output()
    };
    let cannot_draw = |why: &dyn std::fmt::Display| format!("cannot draw {}: {why}", file.display());
    let output = run().map_err(|error| match error.kind() {
        ErrorKind::NotFound => {
            Error::with_help(cannot_draw(&"`dot` was not found"), "install Graphviz, or name a .dot file")
        }
        _ => Error::new(cannot_draw(&error)),
    })?;
    let svg = String::from_utf8_lossy(&output.stdout);
    match svg.find("<svg").filter(|_| output.status.success()) {
        Some(start) => Ok(format!("{SVG_START}\n{}", &svg[start..])),
        None => Err(Error::new(cannot_draw(&String::from_utf8_lossy(&output.stderr).trim()))),
    }
}
