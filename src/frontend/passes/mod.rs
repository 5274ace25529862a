//! A function as QBE has it after each of its machine-independent passes.

mod blits;
mod dump;
mod line;
mod selection;
mod simpl;
mod version;

use std::io::{ErrorKind, Write};
use std::process::{Command, Output};

use super::process::variable;
use crate::error::Error;

pub use dump::pair_of_versions;
pub use version::{History, Version};

/// The passes that come before anything depends on the target, by their letters for `qbe -d`.
const PASSES: &str = "-dPMNCGK";
/// `simpl` is the same for all targets, and it is rv64's instruction selection that hides the least of its work.
const PLAINEST_TARGET: &str = "-trv64";
/// The last passes whose result is IL, and the two on either side of `simpl`.
const AROUND_SIMPL: &str = "-dGKAI";

pub struct Histories {
    /// In source order.
    pub functions: Vec<History>,
    /// QBE's last words if it failed, which was in the last function.
    pub failure: Option<String>,
    /// For each function, the versions before and after `simpl`, or why they are not known.
    pub around_simpl: Vec<Result<History, String>>,
}

pub fn histories(il: &[u8]) -> Result<Histories, Error> {
    let (early, late) = (run_qbe(il, &[PASSES])?, run_qbe(il, &[PLAINEST_TARGET, AROUND_SIMPL])?);
    let floats = selection::floats(&String::from_utf8_lossy(&run_qbe(il, &[PLAINEST_TARGET])?.stdout));
    let [functions, lowered] = [&early, &late].map(|output| version::read(&String::from_utf8_lossy(&output.stderr)));
    let around_simpl = (0..functions.len()).map(|at| match failure(&late).filter(|_| at + 1 >= lowered.len()) {
        Some(why) => Err(format!("`qbe {PLAINEST_TARGET}` failed: {why}")),
        None => simpl::around_simpl(lowered.get(at).map_or(&[], |own| own), &floats),
    });
    Ok(Histories { around_simpl: around_simpl.collect(), functions, failure: failure(&early) })
}

fn run_qbe(il: &[u8], flags: &[&str]) -> Result<Output, Error> {
    let program = variable("QBE").unwrap_or_else(|| "qbe".into());
    let run = || {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(il)?;
        Command::new(&program).args(flags).arg("-").stdin(file.reopen()?).output()
    };
    run().map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::with_help(
            format!("`{}` was not found", program.display()),
            "put the qbe to be validated on PATH, or name it in QBE",
        ),
        _ => Error::new(format!("cannot run `{}`: {error}", program.display())),
    })
}

fn failure(output: &Output) -> Option<String> {
    (!output.status.success()).then(|| {
        let text = String::from_utf8_lossy(&output.stderr);
        format!("{} ({})", text.lines().last().unwrap_or_default().trim(), output.status)
    })
}
