//! What the C compilers share: the choice between them, the user's flags, and the headers that qsym adds.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use clap::ValueEnum;
use tempfile::TempDir;

use super::flags::{self, Dialect, Flag};
use super::process::variable;
use crate::error::Error;
use crate::source::Diagnostic;
use crate::target::{System, Target};
use crate::watchdog::Cutoff;

pub const HEADER: &str = include_str!("include/qsym.h");
pub const HAS_FEATURE_HEADER: &str = "has_feature.h";
macro_rules! headers {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("include/", $name)))),*]
    };
}
const HARNESS_HEADERS: &[(&str, &str)] = headers!["check.h", "cmocka.h", "qsym.h", "klee/klee.h"];
const COMPILER_HEADERS: &[(&str, &str)] = headers!["has_feature.h", "system/features.h"];
/// What only a target other than amd64 needs.
const TARGET_HEADERS: &[(&str, &str)] = headers![
    "system/gnu/stubs-32.h",
    "other/ctype.h",
    "other/errno.h",
    "other/stdio.h",
    "standard/assert.h",
    "standard/ctype.h",
    "standard/errno.h",
    "standard/inttypes.h",
    "standard/math.h",
    "standard/setjmp.h",
    "standard/stdio.h",
    "standard/stdlib.h",
    "standard/string.h",
    "standard/strings.h",
    "standard/sys/types.h",
    "standard/time.h",
];
/// Each of these makes clang or gcc's preprocessor write a file.
const WRITING_VARIABLES: [&str; 8] = [
    "DEPENDENCIES_OUTPUT",
    "SUNPRO_DEPENDENCIES",
    "CC_PRINT_OPTIONS",
    "CC_PRINT_HEADERS",
    "CC_PRINT_HEADERS_FORMAT",
    "CC_PRINT_PROC_STAT",
    "CC_PRINT_INTERNAL_STAT",
    "CC_LOG_DIAGNOSTICS",
];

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
    /// A triple, or one of QBE's names. It wins over what a build says.
    pub target: Option<String>,
    /// As gcc takes them. Their paths start from the working directory.
    pub words: Vec<String>,
    /// Hare's build tags, as in `+debug-libc`.
    pub tags: Vec<String>,
    /// Whether Hare's `@test` functions are compiled.
    pub tests: bool,
    pub requirements: Vec<Requirement>,
    pub cutoff: Cutoff,
}

/// What a project requires of a function's arguments.
#[derive(Debug, Clone)]
pub struct Requirement {
    pub function: String,
    pub expressions: Vec<String>,
    /// The file and the line that state it.
    pub place: (String, usize),
}

impl Requirement {
    /// Whether the compiler's message is about its line.
    pub fn is_blamed_by(&self, error: &Error) -> bool {
        error.text(false).contains(&format!("{}:{}:", self.place.0, self.place.1))
    }
}

/// One way to compile a C file.
#[derive(PartialEq)]
pub struct Compilation<'a> {
    pub path: &'a Path,
    /// Where the compiler runs, if a build says.
    pub directory: Option<&'a Path>,
    pub dialect: Dialect,
}

impl CompilerFlags {
    pub fn compiler(&self) -> Result<CCompiler, Error> {
        match (self.compiler, variable("QSYM_CC")) {
            (Some(chosen), _) => Ok(chosen),
            (None, Some(name)) => CCompiler::from_str(&name.to_string_lossy(), false)
                .map_err(|_| Error::new(format!("QSYM_CC is `{}`, and must be `clang` or `cproc`", name.display()))),
            (None, None) => Ok(if variable("CPROC").is_some() { CCompiler::Cproc } else { CCompiler::Clang }),
        }
    }

    /// The target of files that have no build to say it, if the user has named one.
    pub fn stated_target(&self) -> Result<Option<Target>, Error> {
        self.target.as_deref().map(flags::named_target).transpose()
    }

    /// Puts the user's flags after those of a build, and the flags of the environment last.
    pub fn compilation<'a>(
        &self,
        path: &'a Path,
        directory: Option<&'a Path>,
        mut all: Vec<Flag>,
    ) -> Result<Compilation<'a>, Error> {
        let here = directory.and_then(|_| env::current_dir().ok()).unwrap_or_default();
        all.extend(flags::read_flags(&self.words, Path::new(""))?.into_iter().map(|flag| flag.starting_from(&here)));
        all.extend(self.target.iter().map(|name| Flag::with_value("-target", name)));
        for name in flags::VARIABLES {
            all.extend(flags::read_variable(name, &variable(name).unwrap_or_default().to_string_lossy()));
        }
        Ok(Compilation { path, directory, dialect: Dialect::new(&all, directory.unwrap_or(Path::new("")))? })
    }
}

impl Compilation<'_> {
    pub fn is_preprocessed(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "i")
    }

    /// The path by which qsym can open a file that the compiler names.
    pub fn locate(&self, name: impl AsRef<Path>) -> PathBuf {
        self.directory.unwrap_or(Path::new("")).join(name)
    }
}

/// Runs a compiler on one file, with qsym's headers in reach.
pub struct Invocation<'a> {
    program: OsString,
    /// What to do if the program is missing.
    advice: &'a str,
    compilation: &'a Compilation<'a>,
    cutoff: &'a Cutoff,
    /// Holds the headers, and whatever the compiler leaves behind.
    pub scratch: TempDir,
}

impl<'a> Invocation<'a> {
    pub fn new(
        program: OsString,
        advice: &'a str,
        compilation: &'a Compilation,
        cutoff: &'a Cutoff,
    ) -> Result<Self, Error> {
        // clang hands the file's bare name to its second stage, which would read `@a.c` as the flags in `a.c`.
        let name = compilation.path.file_name().unwrap_or_default().to_string_lossy();
        if name.strip_prefix('@').is_some_and(|rest| compilation.locate(rest).exists()) {
            return Err(Error::with_help(format!("a compiler would take `{name}` for a file of flags"), "rename it"));
        }
        let scratch = write_headers(compilation.dialect.target)
            .map_err(|error| Error::new(format!("cannot write qsym.h for the compiler: {error}")))?;
        // A build's commands run in another directory.
        let is_path = Path::new(&program).components().count() > 1;
        let program = if is_path { std::path::absolute(&program).map_or(program, Into::into) } else { program };
        Ok(Invocation { program, advice, compilation, cutoff, scratch })
    }

    /// Gives the output of a compiler that has failed, too.
    pub fn attempt(&self, words: &[String]) -> Result<Output, Error> {
        let Compilation { path, directory, dialect } = self.compilation;
        let mut command = Command::new(&self.program);
        hide_variables(&mut command);
        command.env("TMPDIR", self.scratch.path());
        if let Some(directory) = directory {
            command.current_dir(directory);
        }
        if !dialect.has("-nostdinc") && !dialect.has("-nostdlibinc") {
            command.arg("-isystem").arg(self.scratch.path().join("system"));
            if dialect.target.system != System::Linux {
                command.arg("-isystem").arg(self.scratch.path().join("other"));
            }
        }
        command.args(words).arg("-I").arg(self.scratch.path().join("harness"));
        if !self.compilation.is_preprocessed() {
            command.args(["-x", "c"]);
        }
        // A name that starts with a dash or an `@` must not become an option.
        let is_odd = matches!(path.as_os_str().as_encoded_bytes().first(), Some(b'-' | b'@'));
        let whole = directory.and_then(|_| std::path::absolute(path).ok());
        command.arg(whole.unwrap_or_else(|| Path::new(if is_odd { "." } else { "" }).join(path)));
        let program = self.program.display();
        self.cutoff.output(&mut command).map_err(|error| match (error.kind(), directory) {
            (_, Some(directory)) if !directory.is_dir() => Error::new(format!(
                "{} is built in {}, and there is no such folder",
                path.display(),
                directory.display()
            )),
            (std::io::ErrorKind::NotFound, _) => Error::with_help(
                format!("{} is C, and `{program}` was not found to compile it", path.display()),
                self.advice,
            ),
            _ => Error::new(format!("cannot run `{program}`: {error}")),
        })
    }

    pub fn require_success(&self, output: Output) -> Result<Output, Error> {
        if output.status.success() {
            return Ok(output);
        }
        let name = Path::new(&self.program).file_name().unwrap_or_default().display();
        let failure = Diagnostic::new(format!("{name} could not compile {}", self.compilation.path.display()))
            .note(String::from_utf8_lossy(&output.stderr));
        let left_out = left_out(self.compilation.path, &self.compilation.dialect.unknown, UNKNOWN_FLAG);
        Err(left_out.into_iter().fold(failure, Diagnostic::note).into())
    }
}

pub fn hide_variables(command: &mut Command) {
    for name in flags::VARIABLES.iter().chain(&WRITING_VARIABLES) {
        command.env_remove(name);
    }
}

pub const UNKNOWN_FLAG: &str = "which qsym cannot follow";

/// What to say of a file that was compiled without these flags of its build, if there are any.
pub fn left_out(path: &Path, flags: &[Flag], why: &str) -> Option<String> {
    let quoted = Vec::from_iter(flags.iter().map(|flag| format!("`{flag}`"))).join(", ");
    (!flags.is_empty()).then(|| format!("{} was compiled without {quoted}, {why}", path.display()))
}

fn write_headers(target: Target) -> std::io::Result<TempDir> {
    // TMPDIR may be relative, and a build's commands run in another directory.
    let scratch = tempfile::tempdir_in(std::path::absolute(env::temp_dir())?)?;
    let is_glibc_here = target == Target::AMD64 && cfg!(target_os = "linux");
    let others = COMPILER_HEADERS.iter().chain(TARGET_HEADERS.iter().filter(|_| !is_glibc_here));
    for (folder, (name, text)) in HARNESS_HEADERS.iter().map(|own| ("harness", own)).chain(others.map(|own| ("", own)))
    {
        let path = scratch.path().join(folder).join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, text)?;
    }
    Ok(scratch)
}
