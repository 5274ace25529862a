//! Runs the built `qsym` from the project's root.

// Each test crate uses its own part of this.
#![allow(dead_code)]

pub mod c;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::panic::{RefUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::{env, thread};

use serde_json::Value;

#[derive(Debug)]
pub struct Run {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn command() -> Command {
    let mut command = Command::new(env::var_os("QSYM_BINARY").unwrap_or(env!("CARGO_BIN_EXE_qsym").into()));
    command
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .env_remove("NO_COLOR")
        .env_remove("QSYM_CC")
        .env("QSYM_CACHE", "off");
    command
}

pub fn qsym(words: &[&str]) -> Run {
    qsym_on("", words)
}

/// With `input` on standard input, which `-` names.
pub fn qsym_on(input: impl AsRef<[u8]>, words: &[&str]) -> Run {
    let mut command = command();
    command.args(words);
    run(command, input.as_ref())
}

pub fn run(mut command: Command, input: &[u8]) -> Run {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // It may refuse its arguments before it reads.
    child.stdin.take().unwrap().write_all(input).ok();
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Run { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

pub fn is_installed(program: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|at| at.join(program).is_file())
}

/// Says once that `what` did not run, and adds that to the file that `QSYM_SKIPS` names.
/// The test harness would hide `eprintln!` from a test that passes.
pub fn skipped(what: &str, absent: &str) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let line = format!("skipped: {what}, because `{absent}` is not installed\n");
    if SAID.lock().unwrap().insert(line.clone()) {
        io::stderr().write_all(line.as_bytes()).unwrap();
        if let Some(list) = env::var_os("QSYM_SKIPS") {
            std::fs::OpenOptions::new()
                .append(true)
                .create(true)
                .open(list)
                .unwrap()
                .write_all(line.as_bytes())
                .unwrap();
        }
    }
}

/// Whether a program is installed. If not, says that the running test leaves out what needs it.
pub fn has_tool(program: &str) -> bool {
    let found = is_installed(program);
    if !found {
        skipped(&format!("a check in {}", thread::current().name().unwrap_or("a test")), program);
    }
    found
}

/// The command with which `qsym` compiles C.
pub fn cproc() -> String {
    env::var("CPROC").ok().filter(|name| !name.is_empty()).unwrap_or_else(|| "cproc".into())
}

/// Runs another program in `directory`; `None`, and a notice, if it is neither there nor installed.
pub fn tool(directory: &Path, program: &str, words: &[&str]) -> Option<Run> {
    let local = directory.join(program);
    let mut command = Command::new(if local.is_file() { local } else { has_tool(program).then_some(program)?.into() });
    command.current_dir(directory).args(words);
    Some(run(command, b""))
}

/// `QSYM_PROGRAMS` and `QSYM_SEED` set how many there are, and the first.
pub fn seeds(usual_count: u64) -> Vec<u64> {
    let setting = |name: &str| env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    (setting("QSYM_SEED").unwrap_or(0)..).take(setting("QSYM_PROGRAMS").unwrap_or(usual_count) as usize).collect()
}

/// Goes on after a failure, so that a long run shows them all.
pub fn for_batches(seeds: &[u64], size: usize, check: impl Fn(&[u64]) + RefUnwindSafe) {
    let failing = seeds.chunks(size).filter(|batch| catch_unwind(|| check(batch)).is_err());
    let failed: Vec<u64> = failing.map(|batch| batch[0]).inspect(|seed| eprintln!("seed {seed} failed")).collect();
    assert!(
        failed.is_empty(),
        "these seeds failed, and any files that they keep are in {}: {failed:?}",
        env!("CARGO_TARGET_TMPDIR")
    );
}

pub fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

impl Run {
    /// The lines of `--format json`.
    pub fn records(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("{self:#?}"))).collect()
    }

    pub fn paths(&self) -> Vec<Value> {
        self.records().into_iter().filter(|record| record["type"] == "path").collect()
    }

    pub fn summary(&self) -> Value {
        self.records().pop().filter(|record| record["type"] == "summary").unwrap_or_else(|| panic!("{self:#?}"))
    }

    /// The summary's fault kinds, then its gaps' reasons. How far the search went past a fault is left out.
    pub fn findings(&self) -> Vec<String> {
        let summary = self.summary();
        let words = |list: &str, key: &str| -> Vec<String> {
            summary[list].as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().into()).collect()
        };
        let (faults, mut gaps) = (words("faults", "kind"), words("gaps", "reason"));
        gaps.retain(|reason| reason != "bound" || faults.is_empty());
        [faults, gaps].concat()
    }

    /// Both streams and the status, for a snapshot.
    pub fn transcript(&self) -> String {
        format!("{}--- stderr\n{}--- status {}", self.stdout, self.stderr, self.status.unwrap_or(-1))
    }
}

/// The bits of a scalar in a JSON record.
pub fn bits(value: &Value) -> u64 {
    u64::from_str_radix(value.as_str().unwrap().strip_prefix("0x").unwrap(), 16).unwrap()
}
