//! The commands, and what starts each.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use clap::{Args as _, CommandFactory, FromArgMatches, Parser, Subcommand};

use super::arguments::{Compiler, Display};
use super::terminal::Terminal;
use super::{check, combine, equiv, init, list, passes, reduce, replay, run, step, summary};
use crate::error::Error;
use crate::frontend;
use crate::source::{Sources, printable};

const USUAL: [&str; 10] = ["all", "arg", "length", "effort", "max-time", "I", "D", "quiet", "format", "emit-tests"];
const USUAL_IN_STEP: [&str; 6] = ["finding", "path", "arg", "length", "I", "D"];
const USUAL_IN_PASSES: [&str; 8] =
    ["generate", "emit-pairs", "random-seed", "effort", "max-time", "max-faults", "jobs", "format"];

const EXAMPLES: &str = "\
Examples:
  qsym input.qbe main                        List every path, with its locals and a model
  qsym check parser.c parse --arg 1=str:6    Look for bugs on any string of up to 6 bytes
  qsym check --all library.c                 Check each exported function
  qsym check --all encoding::hex             The same for a module of Hare
  qsym parser.c parse -q --emit-tests out    Write unit tests that cover every branch
  qsym maze.c play --reach win               Find inputs that get to a function or block
  qsym equiv old.qbe new.qbe                 Prove that a rewrite changed nothing
  qsym step input.qbe main                   Follow one path by hand, forwards and back
  qsym run program.qbe -- one two            Run it once, with every check

Exit status:
  0 verified, 1 refuted, 2 bad usage or input, 3 incomplete";

/// A symbolic executor for the QBE intermediate language.
///
/// With no command, lists every feasible path of FUNCTION. A FILE holds IL, C (.c or .i) or clang's
/// text (.ll), or is a compile_commands.json; `-` is standard input. Hare is a .ha file, a module's
/// folder or its name. FUNCTION may be left out if it is `main` or the only one.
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
#[command(defer = true)]
pub enum Command {
    /// Report only faults and the verdict
    Check(Box<check::Arguments>),
    /// Write a qsym.toml, which `check` reads when it is given no file
    Init {
        /// The sources (default: what a compile_commands.json or the folders below hold)
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Run `main` once, with the program's own output and exit status
    Run(run::Arguments),
    /// Go through a function by hand, forwards and back, and choose a side at each branch
    Step(step::Arguments),
    /// Print the result, the memory written and the faults as expressions over the inputs
    Summary(summary::Arguments),
    /// Prove that two functions behave alike, or find an input on which they differ
    Equiv(equiv::Arguments),
    /// Prove that each machine-independent pass of the qbe on PATH keeps what each function does
    Passes(passes::Arguments),
    /// Shrink IL for as long as a command still succeeds on it
    Reduce(reduce::Arguments),
    /// Run saved tests again: .ktest files, or the paths in the output of --format json
    Replay(replay::Arguments),
    /// Join the JSON reports of shards into one verdict
    Combine(combine::Arguments),
    /// Parse and type-check, as qbe would
    Validate {
        /// IL, C or Hare
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        compiler: Compiler,
        #[command(flatten)]
        display: Display,
    },
    /// Print the IL that source files become
    Translate {
        /// C, Hare, LLVM's text, or compile_commands.json
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        compiler: Compiler,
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
            Some(Command::Step(step)) => Some(&step.common.display),
            Some(Command::Summary(summary)) => Some(&summary.common.display),
            Some(Command::Equiv(equiv)) => Some(&equiv.common.display),
            Some(Command::Passes(passes)) => Some(&passes.common.display),
            Some(Command::Replay(replay)) => Some(&replay.common.display),
            Some(Command::Combine(combine)) => Some(&combine.display),
            Some(Command::Validate { display, .. }) => Some(display),
            Some(
                Command::Init { .. }
                | Command::Reduce(_)
                | Command::Translate { .. }
                | Command::Header
                | Command::Completions { .. }
                | Command::Man { .. },
            ) => None,
        }
    }
}

/// Runs the `qsym` command and gives its exit status.
pub fn main() -> u8 {
    crate::watchdog::share_one_heap_if_capped();
    let version = format!("{} (Z3 {})", env!("CARGO_PKG_VERSION"), crate::solver::z3_version());
    let command =
        lead_with(Arguments::command().version(version), &USUAL).mut_subcommands(|own| match own.get_name() {
            "check" => own.defer(|own| lead_with(check::Arguments::augment_args(own), &USUAL)),
            "step" => own.defer(|own| lead_with(step::Arguments::augment_args(own), &USUAL_IN_STEP)),
            "passes" => own.defer(|own| lead_with(passes::Arguments::augment_args(own), &USUAL_IN_PASSES)),
            _ => own,
        });
    let words = words();
    if let Some(error) = words.get(1).and_then(|word| mistyped(&word.to_string_lossy(), &command)) {
        return Terminal::new(Display::default()).close(Err(error));
    }
    let arguments =
        Arguments::from_arg_matches(&command.clone().get_matches_from(words)).unwrap_or_else(|error| error.exit());
    let mut terminal = Terminal::new(arguments.display().cloned().unwrap_or_else(Display::default));
    let status = dispatch(arguments, command, &mut terminal);
    terminal.close(status)
}

/// For a first word that is no command, file or module, but is nearly a command.
fn mistyped(word: &str, command: &clap::Command) -> Option<Error> {
    let names = command.get_subcommands().map(clap::Command::get_name).chain(["help"]);
    let (distance, name) = names.map(|name| (strsim::damerau_levenshtein(&word.to_lowercase(), name), name)).min()?;
    let is_near = word != name && distance <= name.len() / 3 && word.chars().all(char::is_alphabetic);
    let is_input = || Path::new(word).exists() || frontend::is_hare(Path::new(word), &Default::default());
    let error =
        || Error::with_help(format!("there is no command or file `{word}`"), format!("did you mean `qsym {name}`?"));
    (is_near && !is_input()).then(error)
}

/// Puts the usual options first in `--help`, and leaves the others out of `-h`.
fn lead_with(command: clap::Command, usual: &[&str]) -> clap::Command {
    command.mut_args(|arg| match arg.get_long().map(str::to_owned).or(arg.get_short().map(String::from)) {
        Some(name) if usual.contains(&&*name) => arg.help_heading(None::<&str>),
        Some(_) => arg.hide_short_help(true),
        None => arg,
    })
}

/// The command line, with a second dash for the two flags that C compilers spell with one. `--tests`
/// picks paths if its value follows, and otherwise runs Hare's tests.
fn words() -> Vec<OsString> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    for at in 1..words.iter().position(|word| word == "--").unwrap_or(words.len()) {
        if (words[at] == "-include" || words[at].as_encoded_bytes().starts_with(b"-std=")) && words[at - 1] != "--cflag"
        {
            words[at] = [OsStr::new("-"), &words[at]].into_iter().collect();
        }
        if words[at] == "--tests"
            && words[1] == "check"
            && !words.get(at + 1).is_some_and(|next| next == "cover" || next == "all")
        {
            words[at] = "--run-tests".into();
        }
    }
    words
}

fn dispatch(arguments: Arguments, mut command: clap::Command, terminal: &mut Terminal) -> Result<u8, Error> {
    let mut generated = Vec::new();
    match arguments.command {
        None => return list::list(arguments.list, terminal),
        Some(Command::Check(check)) => return check::check(*check, terminal),
        Some(Command::Init { files }) => return init::init(files, terminal),
        Some(Command::Run(run)) => return run::run(run, terminal),
        Some(Command::Step(step)) => return step::step(step, terminal),
        Some(Command::Reduce(reduce)) => return reduce::reduce(reduce, terminal),
        Some(Command::Summary(summary)) => return summary::summary(summary, terminal),
        Some(Command::Equiv(equiv)) => return equiv::equiv(equiv, terminal),
        Some(Command::Passes(passes)) => return passes::passes(passes, terminal),
        Some(Command::Replay(replay)) => return replay::replay(replay, terminal),
        Some(Command::Combine(combine)) => return combine::combine(combine, terminal),
        Some(Command::Validate { files, compiler, .. }) => {
            let mut sources = Sources::default();
            let added = frontend::add_files(&mut sources, &files, &terminal.compiler_flags(&compiler, None));
            terminal.die_at_signal();
            for file in added? {
                crate::syntax::parse(&sources, file).map_err(|diagnostic| Error::quoting(&sources, &diagnostic))?;
            }
        }
        Some(Command::Translate { files, compiler }) => {
            let translations = frontend::translate(&files, &terminal.compiler_flags(&compiler, None), true);
            terminal.die_at_signal();
            for (_, translation) in translations? {
                // IL has no way to carry a gap.
                if let Some(doubt) = translation.description.doubt {
                    terminal.say(&format!("warning: {}\n", printable(&doubt)));
                }
                generated.extend(translation.il);
            }
        }
        Some(Command::Header) => generated.extend(frontend::HEADER.bytes()),
        Some(Command::Completions { shell }) => clap_complete::generate(shell, &mut command, "qsym", &mut generated),
        Some(Command::Man { directory: Some(directory) }) => {
            let written = fs::create_dir_all(&directory).and_then(|()| clap_mangen::generate_to(command, &directory));
            written.map_err(|error| Error::new(format!("cannot write to {}: {error}", directory.display())))?
        }
        Some(Command::Man { directory: None }) => {
            clap_mangen::Man::new(command).render(&mut generated).expect("a vector takes any bytes")
        }
    }
    terminal.print(&String::from_utf8_lossy(&generated));
    Ok(0)
}
