//! `qsym step`

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use super::arguments::{Common, Format, load_function};
use super::session::{Flow, Session};
use super::terminal::Terminal;
use crate::analysis::Stage;
use crate::error::Error;
use crate::explore::Stepper;
use crate::saved::{self, SavedTest};
use crate::source::{counted, printable};

const PROMPT: &str = "(qsym) ";

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_arg("shard", |shard| shard.hide(true).conflicts_with("words")))]
pub struct Arguments {
    /// The files to link, then the function to step through
    #[arg(required = true, value_name = "FILE... FUNCTION")]
    words: Vec<PathBuf>,
    /// Follow the inputs of the first fault in this output of --format json, or of a .ktest file
    #[arg(long, value_name = "REPORT", conflicts_with = "inputs")]
    finding: Option<PathBuf>,
    /// Follow the Nth test in REPORT instead
    #[arg(long, value_name = "N", requires = "finding")]
    path: Option<NonZeroUsize>,
    #[command(flatten)]
    pub common: Common,
}

pub fn step(Arguments { words, finding, path, common }: Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    terminal.require_format("`step`", &[Format::Text])?;
    if words.iter().any(|word| word == Path::new("-")) {
        return Err(Error::new("`step` reads its commands from standard input, so the program must be in a file"));
    }
    let (program, entry) = load_function(&words, &terminal.compiler_flags(&common.compiler, None))?;
    terminal.die_at_signal();
    let finding = finding.map(|file| chosen_test(&file, path, &program.function(entry).ir.name)).transpose()?;
    let stage = Stage::new(&program, entry, &common.options, finding.as_ref())?;
    let runner = stage.runner();
    let mut session = Session::start(Stepper::new(&runner, stage.inputs.as_ref()), terminal);
    let cannot_read = |error: ReadlineError| Error::new(format!("cannot read a command: {error}"));
    let mut editor = DefaultEditor::new().map_err(cannot_read)?;
    let (is_typed, mut previous) = (io::stdin().is_terminal(), String::new());
    loop {
        session.terminal.flush();
        let line = match editor.readline(if is_typed { PROMPT } else { "" }) {
            Ok(line) => line.trim_start_matches('\u{feff}').trim().to_owned(),
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(0),
            Err(error) => return Err(cannot_read(error)),
        };
        if !line.is_empty() {
            editor.add_history_entry(&line).map_err(cannot_read)?;
            previous = line;
        } else if !is_typed || previous.is_empty() {
            continue;
        }
        // A script's commands are shown, so that its output reads as a typed session does.
        if !is_typed {
            session.terminal.print(&format!("{PROMPT}{}\n", printable(&previous)));
        }
        if session.obey(&previous) == Flow::Quit || session.terminal.has_failed() {
            return Ok(0);
        }
    }
}

fn chosen_test(file: &Path, number: Option<NonZeroUsize>, function: &str) -> Result<(String, SavedTest), Error> {
    let mut tests = saved::load(file)?;
    if let Some(number) = number {
        let error = Error::new(format!("{} holds only {}", file.display(), counted(tests.len() as u64, "test")));
        tests = vec![tests.get(number.get() - 1).cloned().ok_or(error)?];
    }
    let other = tests[0].1.function.clone().unwrap_or_default();
    tests.retain(|(_, test)| test.function.as_ref().is_none_or(|saved| saved == function));
    let faulty = tests.iter().find(|(_, test)| test.expected.as_ref().is_some_and(|own| own.fault.is_some()));
    let chosen = faulty.or(tests.first()).cloned();
    chosen.ok_or_else(|| Error::new(format!("{} was saved for `{other}`, not for `{function}`", file.display())))
}
