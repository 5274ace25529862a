//! What the C compilers share: the choice between them, the user's flags, and the headers of a harness.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use clap::ValueEnum;

use crate::error::Error;
use crate::source::Diagnostic;

pub const HEADER: &str = include_str!("include/qsym.h");
const KLEE_HEADER: &str = include_str!("include/klee/klee.h");

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum CCompiler {
    /// Takes GNU C, keeps C's rules, and gives lines, names and types
    Clang,
    /// Takes C11, and loses some of its rules
    Cproc,
}

#[derive(Debug, Clone, Default)]
pub struct CompilerFlags {
    pub compiler: Option<CCompiler>,
    /// As the compiler takes them.
    pub words: Vec<String>,
    /// Hare's build tags, as in `+debug-libc`.
    pub tags: Vec<String>,
    /// Whether Hare's `@test` functions are compiled.
    pub tests: bool,
}

/// A file to translate.
pub struct Unit {
    pub path: PathBuf,
    /// If a build names it, the directory that it is compiled in and its own flags.
    pub build: Option<(PathBuf, Vec<String>)>,
}

pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

pub fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

impl CompilerFlags {
    pub fn compiler(&self, unit: &Unit) -> Result<CCompiler, Error> {
        let has_cproc =
            || variable("CPROC").is_some() || search_path().iter().any(|directory| directory.join("cproc").is_file());
        match (self.compiler, variable("QSYM_CC")) {
            (Some(chosen), _) => Ok(chosen),
            (None, Some(name)) => CCompiler::from_str(&name.to_string_lossy(), false)
                .map_err(|_| Error::new(format!("QSYM_CC is `{}`, and must be `clang` or `cproc`", name.display()))),
            // The flags of a build are written for gcc or clang.
            (None, None) => Ok(if unit.build.is_none() && has_cproc() { CCompiler::Cproc } else { CCompiler::Clang }),
        }
    }
}

/// Runs a compiler on one unit, with a harness's headers in reach.
pub struct Invocation<'a> {
    program: OsString,
    unit: &'a Unit,
    flags: &'a CompilerFlags,
    pub headers: tempfile::TempDir,
}

impl<'a> Invocation<'a> {
    pub fn new(program: OsString, unit: &'a Unit, flags: &'a CompilerFlags) -> Result<Self, Error> {
        let headers =
            write_headers().map_err(|error| Error::new(format!("cannot write qsym.h for the compiler: {error}")))?;
        // A build's commands run in another directory.
        let is_path = Path::new(&program).components().count() > 1;
        let program = if is_path { std::path::absolute(&program).map_or(program, Into::into) } else { program };
        Ok(Invocation { program, unit, flags, headers })
    }

    /// `advice` is for a compiler that is missing.
    pub fn run(&self, before: &[impl AsRef<str>], after: &[&str], advice: &str) -> Result<Output, Error> {
        let (path, program, mut command) = (&self.unit.path, self.program.display(), Command::new(&self.program));
        command.args(before.iter().map(AsRef::as_ref)).stdin(Stdio::null());
        // A name that starts with a dash or an `@` must not become an option.
        let is_odd = matches!(path.as_os_str().as_encoded_bytes().first(), Some(b'-' | b'@'));
        let mut file = Path::new(if is_odd { "." } else { "" }).join(path);
        let mut words = self.flags.words.clone();
        if let Some((directory, own)) = &self.unit.build {
            words = from_anywhere(&words);
            command.current_dir(directory).args(own);
            file = std::path::absolute(path).unwrap_or(file);
        }
        let output = command.args(words).args(after).arg("-I").arg(self.headers.path()).arg(file).output();
        let output = output.map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => Error::with_help(
                format!("{} is C, and `{program}` was not found to compile it", path.display()),
                advice,
            ),
            _ => Error::new(format!("cannot run `{program}`: {error}")),
        })?;
        if !output.status.success() {
            let name = Path::new(&self.program).file_name().unwrap_or_default().display();
            let title = format!("{name} could not compile {}", path.display());
            return Err(Diagnostic::new(title).note(String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok(output)
    }
}

/// The user's paths start here, though a build's commands run in other directories.
fn from_anywhere(words: &[String]) -> Vec<String> {
    let whole = |path: &str| Path::new(path).canonicalize().map_or(path.into(), |path| path.display().to_string());
    let spell = |(at, word): (usize, &String)| match word.strip_prefix("-I") {
        Some(directory) => format!("-I{}", whole(directory)),
        None if words[..at].last().is_some_and(|flag| flag == "-include") => whole(word),
        None => word.clone(),
    };
    words.iter().enumerate().map(spell).collect()
}

fn write_headers() -> std::io::Result<tempfile::TempDir> {
    let directory = tempfile::tempdir()?;
    fs::write(directory.path().join("qsym.h"), HEADER)?;
    fs::create_dir(directory.path().join("klee"))?;
    fs::write(directory.path().join("klee/klee.h"), KLEE_HEADER)?;
    Ok(directory)
}
