//! The commands, and the arguments that several of them share.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{ColorChoice, Parser, Subcommand, ValueEnum};

use super::{check, combine, equiv, list, replay, run, summary};
use crate::error::Error;
use crate::load::{self, Compiler};
use crate::program::Program;
use crate::query::Options;
use crate::report::Reproduction;

const EXAMPLES: &str = "\
Examples:
  qsym input.qbe main                        List every path, with its locals and a model
  qsym check parser.c parse --arg 1=str:6    Look for bugs on any string of up to 6 bytes
  qsym check --all library.c                 Check each exported function
  qsym parser.c parse -q --emit-tests out    Write unit tests that cover every branch
  qsym maze.c play --reach win               Find inputs that get to a function or block
  qsym equiv old.qbe new.qbe                 Prove that a rewrite changed nothing
  qsym run program.qbe -- one two            Run it once, with every check

Exit status:
  0 verified, 1 refuted, 2 bad usage or input, 3 incomplete";

/// A symbolic executor for the QBE intermediate language.
///
/// With no command, lists every feasible path of FUNCTION. A FILE holds IL, or C if it ends in .c;
/// `-` is standard input.
#[derive(Parser)]
#[command(name = "qsym", after_help = EXAMPLES, max_term_width = 120)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, arg_required_else_help = true)]
#[command(override_usage = "qsym [OPTIONS] FILE... FUNCTION\n       qsym COMMAND ...")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub list: list::Arguments,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report only faults and the verdict
    Check(check::Arguments),
    /// Run `main` once, with the program's own output and exit status
    Run(run::Arguments),
    /// Print the result, the memory written and the faults as expressions over the inputs
    Summary(summary::Arguments),
    /// Prove that two functions behave alike, or find an input on which they differ
    Equiv(equiv::Arguments),
    /// Run saved tests again: .ktest files, or the paths in the output of --format json
    Replay(replay::Arguments),
    /// Join the JSON reports of shards into one verdict
    Combine(combine::Arguments),
    /// Parse and type-check, as qbe would
    Validate {
        /// IL or C
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        compiler: Compiler,
        #[command(flatten)]
        display: Display,
    },
    /// Print qsym.h, which declares the calls of a harness
    Header,
    /// Print a completion script
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man {
        /// Write it here instead, with a page for each command
        directory: Option<PathBuf>,
    },
}

impl Arguments {
    pub fn display(&self) -> Option<&Display> {
        match &self.command {
            None => Some(&self.list.common.display),
            Some(Command::Check(check)) => Some(&check.common.display),
            Some(Command::Run(run)) => Some(&run.common.display),
            Some(Command::Summary(summary)) => Some(&summary.common.display),
            Some(Command::Equiv(equiv)) => Some(&equiv.common.display),
            Some(Command::Replay(replay)) => Some(&replay.common.display),
            Some(Command::Combine(combine)) => Some(&combine.display),
            Some(Command::Validate { display, .. }) => Some(display),
            Some(Command::Header | Command::Completions { .. } | Command::Man { .. }) => None,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For a person
    #[default]
    Text,
    /// JSON Lines, with the summary last
    Json,
    /// SARIF 2.1.0, with faults only
    Sarif,
    /// SMT-LIB, for `summary`
    Smt,
}

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Display {
    /// How to write standard output
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// Print no paths, only faults and the summary
    #[arg(short, long)]
    pub quiet: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    /// Show where the time went, and which layer of the solver answered
    #[arg(long)]
    pub stats: bool,
    /// Which locals a path shows
    #[arg(long, value_name = "WHICH", default_value = "all")]
    pub locals: Locals,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Locals {
    #[default]
    All,
    None,
}

/// The options of every command that runs a program.
#[derive(Debug, Clone, clap::Args)]
pub struct Common {
    #[command(flatten)]
    pub display: Display,
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    pub compiler: Compiler,
}

impl Common {
    /// Loads `FILE... FUNCTION`.
    pub fn load_function(&self, words: &[PathBuf]) -> Result<(Arc<Program>, u32), Error> {
        let (function, files) = words.split_last().expect("clap requires a word");
        let is_file_name = function.extension().is_some() && function.is_file();
        let missing = || Error::with_help("a function must be named after the files", "as in `qsym input.qbe main`");
        if files.is_empty() {
            return Err(missing());
        }
        let program = load::load(&[files], &self.compiler)?;
        let found = load::find_function(&program, 0, &function.to_string_lossy());
        found.map(|entry| (program, entry)).map_err(|error| if is_file_name { missing() } else { error })
    }

    /// How to run `entry` again; `words` are the command's files and function names.
    pub fn reproduction<'a>(
        &'a self,
        command: &str,
        words: &[PathBuf],
        program: &'a Program,
        entry: u32,
    ) -> Reproduction<'a> {
        let mut all = vec!["qsym".to_owned(), command.to_owned()];
        all.extend(words.iter().map(|word| word.display().to_string()));
        all.extend(self.compiler.words().into_iter().chain(self.options.words()));
        Reproduction { words: all, declarations: &self.options.args, function: &program.function(entry).ir }
    }
}
