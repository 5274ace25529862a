//! `qsym reduce`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use super::flags::parse_time;
use super::terminal::Terminal;
use crate::error::Error;
use crate::frontend;
use crate::reduce::Trial;
use crate::source::{Sources, counted};
use crate::watchdog::Cutoff;

/// Stands for the file among the command's arguments.
const PLACEHOLDER: &str = "{}";

#[derive(clap::Args)]
pub struct Arguments {
    /// The IL to shrink, which is left as it is
    file: PathBuf,
    /// The test, which must succeed on FILE; it is given a smaller file in place of `{}`, or else as its last argument
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
    /// Count the test as failed if it takes longer, as it may on a loop that no longer ends
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = parse_time)]
    timeout: Duration,
    /// Stop after this long, and print the smallest so far, as Ctrl-C does
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    max_time: Option<Duration>,
}

struct Test<'a> {
    command: &'a [OsString],
    file: PathBuf,
    timeout: Duration,
    cutoff: Cutoff,
}

impl Test<'_> {
    /// Why it does not succeed, if it does not.
    fn objection(&self, il: &[u8]) -> io::Result<Option<String>> {
        fs::write(&self.file, il)?;
        let arguments = &self.command[1..];
        let mut command = Command::new(&self.command[0]);
        command.args(arguments.iter().map(|word| if word == PLACEHOLDER { self.file.as_os_str() } else { word }));
        command.args(arguments.iter().all(|word| word != PLACEHOLDER).then_some(&self.file));
        Ok(match self.cutoff.output_within(&mut command, self.timeout) {
            Ok(output) if output.status.success() => None,
            Ok(output) => Some(format!("it ends with {}", output.status)),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => Some("it takes longer than --timeout".into()),
            Err(error) => return Err(error),
        })
    }
}

pub fn reduce(Arguments { file, command, timeout, max_time }: Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    if file.extension().is_some_and(|own| own == "c" || own == "ha") {
        return Err(Error::with_help(
            format!("`reduce` takes IL, and {} is not", file.display()),
            "`qsym translate` prints its IL",
        ));
    }
    let (mut sources, name) = (Sources::default(), file.display().to_string());
    let id = sources.add(name.clone(), frontend::read(&file)?)?;
    crate::syntax::parse(&sources, id).map_err(|diagnostic| Error::quoting(&sources, &diagnostic))?;
    let cannot_run = |error: io::Error| Error::new(format!("cannot run `{}`: {error}", command[0].display()));
    let folder = tempfile::tempdir().map_err(cannot_run)?;
    let own_name = file.file_name().filter(|_| file != Path::new("-")).unwrap_or("input.qbe".as_ref());
    let test =
        Test { command: &command, file: folder.path().join(own_name), timeout, cutoff: terminal.cutoff(max_time) };
    if let Some(why) = test.objection(sources.bytes(id)).map_err(cannot_run)? {
        return Err(Error::with_help(
            format!("the test fails on {name} itself: {why}"),
            "it must exit with 0 on each file that still shows the problem",
        ));
    }
    let (mut tries, mut failure) = (0, None);
    let trial = |il: &str| {
        tries += 1;
        terminal.show_status(|| format!("{}, the last of {}", counted(tries, "test"), lines(il.as_bytes())));
        match test.objection(il.as_bytes()) {
            Ok(None) => Trial::Holds,
            Ok(Some(_)) => Trial::Fails,
            Err(error) => {
                failure = Some(error);
                Trial::Stopped
            }
        }
    };
    let smallest = crate::reduce::reduce(&sources, id, trial).map_err(|own| Error::quoting(&sources, &own))?;
    let smallest = match (smallest, failure.is_some()) {
        (Some(smallest), _) => smallest,
        (None, true) => String::from_utf8_lossy(sources.bytes(id)).into_owned(),
        (None, false) => {
            return Err(Error::with_help(
                format!("the test fails once {name} has lost its comments and its own spacing"),
                "it must depend on the IL alone, and give the same answer each time",
            ));
        }
    };
    terminal.print(&smallest);
    let (before, after) = (lines(sources.bytes(id)), lines(smallest.as_bytes()));
    let ending = failure.as_ref().map(|why| format!("; it may get smaller, but {why}")).unwrap_or_default();
    terminal.say(&format!("reduced from {before} to {after} in {}{ending}\n", counted(tries, "test")));
    Ok(if failure.is_some() { 3 } else { 0 })
}

fn lines(il: &[u8]) -> String {
    counted(il.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty()).count() as u64, "line")
}
