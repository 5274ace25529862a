//! `qsym step`

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use super::arguments::{Common, Format, load_function};
use super::project::spell_out;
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

pub fn step(
    Arguments { mut words, finding, path, mut common }: Arguments,
    terminal: &mut Terminal,
) -> Result<u8, Error> {
    terminal.require_format("`step`", &[Format::Text])?;
    if words.iter().any(|word| word == Path::new("-")) {
        return Err(Error::new("`step` reads its commands from standard input, so the program must be in a file"));
    }
    let tests = finding.as_deref().map(|file| tests_to_follow(file, path)).transpose()?;
    if let Some((_, test)) = tests.iter().flatten().next() {
        common.compiler.target = common.compiler.target.or(test.target().map(String::from));
        let lacks_function = words.last().is_some_and(|word| word.exists());
        words.extend(test.function.iter().filter(|_| lacks_function).map(PathBuf::from));
    }
    spell_out(&mut words, &mut common)?;
    let (program, entry) = load_function(&words, &terminal.compiler_flags(&common.compiler, common.options.max_time))?;
    terminal.die_at_signal();
    let finding = tests.map(|tests| first_for(tests, &program.function(entry).ir.name)).transpose()?;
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

/// Those with a fault come first.
fn tests_to_follow(file: &Path, number: Option<NonZeroUsize>) -> Result<Vec<(String, SavedTest)>, Error> {
    let mut tests = saved::load(file)?;
    if let Some(number) = number {
        let error = Error::new(format!("{} holds only {}", file.display(), counted(tests.len() as u64, "test")));
        tests = vec![tests.get(number.get() - 1).cloned().ok_or(error)?];
    }
    tests.sort_by_key(|(_, test)| test.expected.as_ref().is_none_or(|own| own.fault.is_none()));
    Ok(tests)
}

fn first_for(tests: Vec<(String, SavedTest)>, function: &str) -> Result<(String, SavedTest), Error> {
    let (name, other) = (&tests[0].0, tests[0].1.function.as_deref().unwrap_or_default());
    let error = Error::new(format!("{name} was saved for `{other}`, not for `{function}`"));
    tests.into_iter().find(|(_, test)| test.function.as_ref().is_none_or(|saved| saved == function)).ok_or(error)
}
