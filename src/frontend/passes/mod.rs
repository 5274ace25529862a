//! A function as QBE has it after each of its machine-independent passes.

mod blits;
mod dump;
mod floats;
mod generator;
mod latitude;
mod line;
mod selection;
mod simpl;
mod version;
mod widening;

use std::io::{ErrorKind, Write};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use super::process::variable;
use crate::error::Error;
use crate::ir::Module;
use crate::source::{FileId, Sources};
use crate::watchdog::Cutoff;

pub use dump::pair_of_versions;
pub use generator::generate;
pub use version::{History, Version};

/// The passes that come before anything depends on the target, by their letters for `qbe -d`.
const PASSES: &str = "-dPMNCGK";
/// `simpl` is the same for all targets, and it is rv64's instruction selection that hides the least of its work.
const PLAINEST_TARGET: &str = "-trv64";
/// The last passes whose result is IL, and the two on either side of `simpl`.
const AROUND_SIMPL: &str = "-dGKAI";
/// A qbe that takes longer than this, and as much again for each megabyte of IL, is taken to hang.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Histories {
    /// In source order.
    pub functions: Vec<History>,
    /// QBE's last words if it failed, which was in the last function.
    pub failure: Option<String>,
    /// For each function, the versions before and after `simpl`, or why they are not known.
    pub around_simpl: Vec<Result<History, String>>,
}

pub fn histories(sources: &Sources, file: FileId, module: &Module, cutoff: &Cutoff) -> Result<Histories, Error> {
    let il = sources.bytes(file);
    let (mut early, assembly) = (run_qbe(il, &[PASSES], cutoff)?, run_qbe(il, &[PLAINEST_TARGET], cutoff)?.assembly);
    let mut functions = version::read(&early.dump);
    let exact = floats::with_exact_floats(sources, file, module, &functions, &assembly);
    if let Some(exact) = &exact {
        early = run_qbe(exact, &[PASSES], cutoff)?;
        functions = version::read(&early.dump);
    }
    let late = run_qbe(exact.as_deref().unwrap_or(il), &[PLAINEST_TARGET, AROUND_SIMPL], cutoff)?;
    let (lowered, floats) = (version::read(&late.dump), selection::floats(&assembly));
    let around_simpl = (0..functions.len()).map(|at| match late.failure.as_ref().filter(|_| at + 1 >= lowered.len()) {
        Some(why) => Err(format!("`qbe {PLAINEST_TARGET}` failed: {why}")),
        None => simpl::around_simpl(lowered.get(at).map_or(&[], |own| own), &floats),
    });
    Ok(Histories { around_simpl: around_simpl.collect(), functions, failure: early.failure })
}

#[derive(Default)]
struct Compiled {
    assembly: String,
    dump: String,
    failure: Option<String>,
}

fn run_qbe(il: &[u8], flags: &[&str], cutoff: &Cutoff) -> Result<Compiled, Error> {
    let program = variable("QBE").unwrap_or_else(|| "qbe".into());
    let mut name = String::new();
    let mut run = || {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(il)?;
        name = file.path().display().to_string();
        cutoff.output_within(
            Command::new(&program).args(flags).arg(file.path()),
            PATIENCE * (1 + (il.len() >> 20) as u32),
        )
    };
    match run() {
        Ok(output) => {
            let [assembly, dump] =
                [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
            let failure = failure(output.status, &dump).map(|words| words.replace(&name, "-"));
            Ok(Compiled { assembly, dump, failure })
        }
        Err(error) if error.kind() == ErrorKind::TimedOut => {
            Ok(Compiled { failure: Some("it seems to hang".into()), ..Compiled::default() })
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Err(Error::with_help(
            format!("`{}` was not found", program.display()),
            "put the qbe to be validated on PATH, or name it in QBE",
        )),
        Err(error) => Err(Error::new(format!("cannot run `{}`: {error}", program.display()))),
    }
}

/// After a crash, the last line is only the end of a dump.
fn failure(status: ExitStatus, dump: &str) -> Option<String> {
    let last_words = dump.lines().last().filter(|line| line.contains(": ")).unwrap_or("it says nothing");
    (!status.success()).then(|| format!("{} ({status})", last_words.trim()))
}
