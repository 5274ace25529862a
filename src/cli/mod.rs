//! The command line. Each command has a file; [`terminal`] is all that touches the standard streams.

mod arguments;
mod check;
mod combine;
mod equiv;
mod list;
mod outputs;
mod replay;
mod run;
mod shard;
mod summary;
mod table;
mod terminal;

use std::fs;

use clap::{CommandFactory, FromArgMatches};

use crate::error::Error;
use crate::load;
use crate::source::Sources;
use arguments::{Arguments, Command, Display};
use terminal::Terminal;

const BAD_INPUT: u8 = 2;

/// Runs the `qsym` command and gives its exit status.
pub fn main() -> u8 {
    let version = format!("{} (Z3 {})", env!("CARGO_PKG_VERSION"), crate::solver::z3_version());
    let command = Arguments::command().version(version);
    let arguments = Arguments::from_arg_matches(&command.clone().get_matches()).unwrap_or_else(|error| error.exit());
    let mut terminal = Terminal::new(arguments.display().cloned().unwrap_or_else(Display::default));
    let status = dispatch(arguments, command, &mut terminal);
    terminal.close(status)
}

fn dispatch(arguments: Arguments, mut command: clap::Command, terminal: &mut Terminal) -> Result<u8, Error> {
    let mut generated = Vec::new();
    match arguments.command {
        None => return list::list(arguments.list, terminal),
        Some(Command::Check(check)) => return check::check(check, terminal),
        Some(Command::Run(run)) => return run::run(run, terminal),
        Some(Command::Summary(summary)) => return summary::summary(summary, terminal),
        Some(Command::Equiv(equiv)) => return equiv::equiv(equiv, terminal),
        Some(Command::Replay(replay)) => return replay::replay(replay, terminal),
        Some(Command::Combine(combine)) => return combine::combine(combine, terminal),
        Some(Command::Validate { files, compiler, .. }) => {
            for path in &files {
                let mut sources = Sources::default();
                let file = load::add_file(&mut sources, path, &compiler)?;
                crate::syntax::parse(&sources, file).map_err(|diagnostic| Error::quoting(&sources, &diagnostic))?;
            }
        }
        Some(Command::Header) => generated.extend(load::HEADER.bytes()),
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
