//! `qsym check`

use std::path::{Path, PathBuf};

use super::arguments::{Common, Format};
use super::project::{PROJECT_FILE, Project, is_project, spell_out};
use super::terminal::Terminal;
use super::{outputs, table};
use crate::error::Error;
use crate::outcome::FaultKind;
use crate::source::description::TEST_SUFFIX;

/// The flags that speak of one function.
const FOR_ONE: [&str; 7] = ["args", "inputs", "reach", "seed", "tree", "trace", "explain"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The files to link, then the function to check; with none, what qsym.toml names
    #[arg(value_name = "FILE... FUNCTION")]
    words: Vec<PathBuf>,
    /// Check every exported function, within one budget
    #[arg(long)]
    all: bool,
    /// Also start from the calls that this test, example or harness makes; a file that it needs is named the same way
    #[arg(long, value_name = "FILE", help_heading = "Inputs")]
    from: Vec<PathBuf>,
    /// Check only what the changes since this revision of git can affect
    #[arg(long, value_name = "REV", help_heading = "Search")]
    since: Option<String>,
    /// Run each of Hare's @test functions under the checks; written --tests
    #[arg(long, conflicts_with = "all")]
    run_tests: bool,
    /// Keep all paths apart, as a listing does
    #[arg(long, help_heading = "Search")]
    no_merge: bool,
    /// Write or renew the baseline (default: the one that --baseline or qsym.toml names)
    #[arg(long, value_name = "FILE", help_heading = "Checks", conflicts_with = "reach")]
    save_baseline: Option<Option<PathBuf>>,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    outputs: outputs::Arguments,
}

pub fn check(
    Arguments { mut words, all, from, since, run_tests, no_merge, mut save_baseline, mut common, mut outputs }: Arguments,
    terminal: &mut Terminal,
) -> Result<u8, Error> {
    terminal.require_format("`check`", &[Format::Text, Format::Json, Format::Sarif, Format::Html])?;
    common.compiler.with_tests = run_tests;
    // Like a program that is run, a test need not free what it has.
    common.options.allow.extend(run_tests.then_some(FaultKind::Leak));
    let all = all || run_tests && !words.last().is_some_and(|word| word.to_string_lossy().ends_with(TEST_SUFFIX));
    // In `--save-baseline lib/qsym.toml`, the file is the project.
    words.extend(save_baseline.as_mut().and_then(|file| file.take_if(|file| is_project(file))));
    if !all {
        spell_out(&mut words, &mut common)?;
    }
    let mut project = match &words[..] {
        [] => Some(Project::read(Path::new(PROJECT_FILE))?),
        [file] if is_project(file) => Some(Project::read(file)?),
        _ => all.then(|| Project::of_files(words.clone())),
    };
    outputs.baseline = outputs.baseline.or_else(|| project.as_ref()?.baseline.clone());
    let unnamed = || {
        Error::with_help(
            "no file is named for the baseline",
            format!("write `--save-baseline FILE`, or put `baseline = \"FILE\"` in {PROJECT_FILE}"),
        )
    };
    outputs.new_baseline =
        save_baseline.map(|file| file.or(outputs.baseline.clone()).ok_or_else(unnamed)).transpose()?;
    common.options.no_merge = no_merge;
    outputs.apply(&mut common)?;
    project.iter_mut().for_each(|project| project.parts.tests.extend(from.iter().cloned()));
    let Some(project) = project else {
        if !from.is_empty() || since.is_some() {
            return Err(Error::with_help(
                "--from and --since are for a table",
                "pass --all in place of the function's name",
            ));
        }
        return outputs.check(&words, &common, false, terminal);
    };
    let own = &common.options;
    if !own.args.is_empty() || own.inputs.is_some() && from.is_empty() || outputs.is_for_one_function() {
        let flags = FOR_ONE.map(|flag| format!("--{}", flag.replace("args", "arg"))).join(", ");
        return Err(Error::with_help(
            format!("these need the files and one function to be named: {flags}"),
            "as in `qsym check parser.c parse`",
        ));
    }
    table::check_project(&project, since.as_deref(), &common, &outputs, terminal)
}
