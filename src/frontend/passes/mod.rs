//! A function as QBE has it after each of its machine-independent passes.

mod dump;

use std::io::{ErrorKind, Write};
use std::process::{Command, Stdio};

use super::process::variable;
use crate::error::Error;

pub use dump::pair_of_versions;

/// The passes that come before anything depends on the target, by their letters for `qbe -d`.
const PASSES: &str = "-dPMNCGK";

/// One function's versions, oldest first.
pub type History = Vec<Version>;

pub struct Version {
    /// The pass that made it, in QBE's words.
    pub pass: String,
    /// From GVN until GCM, a value may be used where it has not been computed, which no program can do.
    pub is_scheduled: bool,
    pub lines: Vec<String>,
}

pub struct Histories {
    /// In source order.
    pub functions: Vec<History>,
    /// QBE's last words if it failed, which was in the last function.
    pub failure: Option<String>,
}

pub fn histories(il: &[u8]) -> Result<Histories, Error> {
    let program = variable("QBE").unwrap_or_else(|| "qbe".into());
    let run = || {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(il)?;
        Command::new(&program).arg(PASSES).arg("-").stdin(file.reopen()?).stdout(Stdio::null()).output()
    };
    let output = run().map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::with_help(
            format!("`{}` was not found", program.display()),
            "put the qbe to be validated on PATH, or name it in QBE",
        ),
        _ => Error::new(format!("cannot run `{}`: {error}", program.display())),
    })?;
    let text = String::from_utf8_lossy(&output.stderr);
    let failure = || format!("{} ({})", text.lines().last().unwrap_or_default().trim(), output.status);
    Ok(Histories { functions: read(&text), failure: (!output.status.success()).then(failure) })
}

fn read(text: &str) -> Vec<History> {
    let (mut functions, mut lines, mut pass) = (Vec::<History>::new(), text.lines(), String::new());
    while let Some(line) = lines.next() {
        if line.starts_with("**** Function ") {
            functions.push(History::new());
        } else if let Some(title) = line.strip_prefix("> ") {
            pass = title.trim_end_matches(':').trim_start_matches("After ").replace("Before ", "the steps before ");
            pass = pass.replace("Slot ", "slot ");
        } else if let Some(history) = functions.last_mut().filter(|_| line.starts_with("function $")) {
            let body = lines.by_ref().take_while(|&line| line != "}").map(str::trim).filter(|&line| line != "nop");
            let is_scheduled = pass == "GCM" || pass != "GVN" && history.last().is_none_or(|own| own.is_scheduled);
            history.push(Version { pass: pass.clone(), is_scheduled, lines: body.map(String::from).collect() });
        }
    }
    functions
}
