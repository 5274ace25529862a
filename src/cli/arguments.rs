//! The arguments that several commands share.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{ColorChoice, ValueEnum};

use crate::analysis::Options;
use crate::error::Error;
use crate::frontend::{CCompiler, CompilerFlags, Requirement};
use crate::load;
use crate::output::text::Reproduction;
use crate::program::Program;
use crate::watchdog::Cutoff;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For a person
    #[default]
    Text,
    /// JSON Lines, with the summary last
    Json,
    /// SARIF 2.1.0, with faults only
    Sarif,
    /// One page with the findings and the source, for `check`
    Html,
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

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Target, C and Hare")]
pub struct Compiler {
    /// The machine: a triple such as thumbv7em-none-eabi, or QBE's amd64_sysv, arm64 or rv64 (default: the build's, else this one)
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
    /// Look for headers in DIR
    #[arg(short = 'I', value_name = "DIR")]
    pub includes: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// The dialect of C, such as c99; also written -std=NAME
    #[arg(long, value_name = "NAME")]
    pub std: Option<String>,
    /// Read FILE before each C file; also written -include FILE
    #[arg(long, value_name = "FILE")]
    pub include: Vec<PathBuf>,
    /// Compile with FLAG, which is read as gcc reads it, as in --cflag=-fwrapv
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    pub cflag: Vec<String>,
    /// The compiler (default: QSYM_CC, else cproc if CPROC is set, else clang)
    #[arg(long, value_name = "NAME")]
    pub cc: Option<CCompiler>,
    /// Set or clear Hare's build tags, as in +debug-libc
    #[arg(short = 'T', long, value_name = "TAGS", allow_hyphen_values = true, value_parser = parse_tags)]
    pub tags: Vec<String>,
    #[arg(skip)]
    pub with_tests: bool,
    #[arg(skip)]
    pub requirements: Vec<Requirement>,
}

pub fn parse_tags(text: &str) -> Result<String, &'static str> {
    if text.starts_with(['+', '-']) { Ok(text.into()) } else { Err("each tag starts with + or -") }
}

impl Compiler {
    pub fn flags(&self, cutoff: Cutoff) -> CompilerFlags {
        CompilerFlags {
            tags: self.tags.clone(),
            tests: self.with_tests,
            compiler: self.cc,
            target: self.target.clone(),
            words: self.standard_words().chain(self.cflag.iter().cloned()).collect(),
            requirements: self.requirements.clone(),
            cutoff,
        }
    }

    /// The project's flags come first, so that the command's own win.
    pub fn after(self, project: Compiler) -> Compiler {
        // `cflags` come after the plain flags, so those of the command are said again after them.
        let plain = Compiler { defines: self.defines.clone(), std: self.std.clone(), ..Compiler::default() };
        let repeated = Vec::from_iter(plain.standard_words().filter(|_| !project.cflag.is_empty()));
        Compiler {
            includes: [self.includes, project.includes].concat(),
            defines: [project.defines, self.defines].concat(),
            std: self.std.or(project.std),
            include: [project.include, self.include].concat(),
            cflag: [project.cflag, repeated, self.cflag].concat(),
            cc: self.cc.or(project.cc),
            target: self.target.or(project.target),
            tags: [project.tags, self.tags].concat(),
            with_tests: self.with_tests,
            requirements: self.requirements,
        }
    }

    /// The flags that qsym and the compilers spell alike.
    fn standard_words(&self) -> impl Iterator<Item = String> {
        let includes = self.includes.iter().map(|directory| format!("-I{}", directory.display()));
        let defines = self.defines.iter().map(|definition| format!("-D{definition}"));
        let files = self.include.iter().flat_map(|file| ["-include".into(), file.display().to_string()]);
        includes.chain(defines).chain(self.std.iter().map(|name| format!("-std={name}"))).chain(files)
    }

    /// As they would be typed.
    fn words(&self) -> impl Iterator<Item = String> {
        let compiler = self.cc.iter().map(|name| format!("--cc={name:?}").to_lowercase());
        self.standard_words()
            .chain(self.cflag.iter().map(|flag| format!("--cflag={flag}")))
            .chain(compiler)
            .chain(self.target.iter().map(|name| format!("--target={name}")))
            .chain(self.tags.iter().map(|tags| format!("--tags={tags}")))
            .chain(self.with_tests.then(|| "--tests".into()))
    }
}

// The options of every command that runs a program. Clap would take a doc comment for each command's own.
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
    /// How to run `entry` again; `words` are the command's files and function names.
    pub fn reproduction<'a>(
        &'a self,
        command: &str,
        words: &[PathBuf],
        program: &'a Program,
        entry: u32,
    ) -> Reproduction<'a> {
        let mut all = vec![OsString::from("qsym"), command.into()];
        // A file whose name starts with a dash would be read as an option.
        let is_dashed = |word: &PathBuf| word.as_os_str().as_encoded_bytes().starts_with(b"-") && word.is_file();
        all.extend(
            words
                .iter()
                .map(|word| if is_dashed(word) { Path::new(".").join(word) } else { word.clone() }.into_os_string()),
        );
        all.extend(self.compiler.words().chain(self.options.words()).map(OsString::from));
        Reproduction {
            words: all,
            declarations: &self.options.args,
            function: &program.function(entry).ir,
            is_test: self.options.is_test,
        }
    }
}

/// Loads `FILE... FUNCTION`, where the function need not be named if there is an obvious one.
pub fn load_function(words: &[PathBuf], flags: &CompilerFlags) -> Result<(Arc<Program>, u32), Error> {
    let (function, files) = words.split_last().expect("clap requires a word");
    // `a::b::f` alone also names its module.
    let module = function
        .to_str()
        .and_then(|name| name.rsplit_once("::"))
        .filter(|_| files.is_empty())
        .map(|(module, _)| [module.into()]);
    let files = module.as_ref().map_or(files, |module| module);
    let is_file_name =
        function.extension().is_some() && (function.is_file() || files.is_empty()) || words == ["-"].map(PathBuf::from);
    let missing = || {
        Error::with_help(
            "the files must be named, and then a function",
            "as in `qsym input.qbe main`; `qsym check --all FILE...` takes every exported one",
        )
    };
    let load = |files: &[PathBuf], name: &str| {
        let program = load::load(&[files], flags)?;
        Ok::<_, Error>(load::find_function(&program, 0, name).map(|entry| (program, entry)))
    };
    match (!files.is_empty()).then(|| load(files, &function.to_string_lossy())) {
        Some(Ok(Ok(found))) => Ok(found),
        _ if is_file_name => {
            let program = load::load(&[words], flags)?;
            load::obvious_function(&program).map(|entry| (program, entry))
        }
        failure => failure.ok_or_else(missing)??,
    }
}
