//! The arguments that several commands share.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{ColorChoice, ValueEnum};

use crate::analysis::Options;
use crate::error::Error;
use crate::frontend::{CCompiler, CompilerFlags};
use crate::load;
use crate::output::text::Reproduction;
use crate::program::Program;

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

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "C files")]
pub struct Compiler {
    /// Look for headers in DIR
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// The dialect of C, such as c99; also written -std=NAME
    #[arg(long, value_name = "NAME")]
    std: Option<String>,
    /// Read FILE before each C file; also written -include FILE
    #[arg(long, value_name = "FILE")]
    include: Vec<PathBuf>,
    /// Pass FLAG to the compiler, as in --cflag=-fwrapv
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    cflag: Vec<String>,
    /// The compiler (default: QSYM_CC, else cproc if it is installed, else clang)
    #[arg(long, value_name = "NAME")]
    cc: Option<CCompiler>,
}

impl Compiler {
    pub fn flags(&self) -> CompilerFlags {
        CompilerFlags { compiler: self.cc, words: self.standard_words().chain(self.cflag.iter().cloned()).collect() }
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
        self.standard_words().chain(self.cflag.iter().map(|flag| format!("--cflag={flag}"))).chain(compiler)
    }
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
        let program = load::load(&[files], &self.compiler.flags())?;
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
        all.extend(self.compiler.words().chain(self.options.words()));
        Reproduction { words: all, declarations: &self.options.args, function: &program.function(entry).ir }
    }
}
