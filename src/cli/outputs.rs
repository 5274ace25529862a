//! The flags that `check` and a listing share, which ask for more of a run than its verdict.

use std::path::PathBuf;
use std::sync::Arc;

use super::arguments::{Common, Format, load_function};
use super::baseline::{Renewal, narrows};
use super::printer::{Printer, Shown};
use super::terminal::Terminal;
use crate::analysis::Options;
use crate::error::Error;
use crate::explore::Kept;
use crate::harness::FUZZER_ENTRY;
use crate::output::files::{Artifacts, Destinations, Selection};
use crate::program::Program;

/// A trace holds every step in memory.
pub const MAX_TRACED_STEPS: u64 = 100_000;
const FILES: &str = "Files to write";
/// The options that need each path by itself.
pub const PER_PATH: [&str; 6] = ["emit_tests", "emit_ktest", "emit_smt", "tree", "trace", "explain"];

#[derive(Default, clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Find inputs that get to FILE:LINE, FUNCTION, @LABEL or FUNCTION@LABEL, or prove that none does
    #[arg(long, value_name = "TARGET", help_heading = "Search", conflicts_with = "search")]
    pub reach: Option<String>,
    /// Follow these saved tests first: a .ktest file, a directory of them, or JSON
    #[arg(long, value_name = "TEST", help_heading = "Search", conflicts_with_all = ["shard", "inputs"])]
    seed: Vec<PathBuf>,

    /// Start LLVMFuzzerTestOneInput from the files in DIR
    #[arg(long, value_name = "DIR", help_heading = "Search", conflicts_with_all = ["shard", "inputs", "seed", "max_paths", "tree", "reach", "no_guesses", "args"])]
    corpus: Option<PathBuf>,
    /// Do not count the faults that this baseline, or this output of --format json, holds
    #[arg(long, value_name = "REPORT", help_heading = "Checks", conflicts_with = "reach")]
    pub baseline: Option<PathBuf>,
    /// Where `check` saves the baseline.
    #[arg(skip)]
    pub new_baseline: Option<PathBuf>,
    /// Whether the command line itself, and not a project, leaves out inputs or checks.
    #[arg(skip)]
    is_narrowed: bool,

    /// Show the blocks and branch sides reached in each function, and which are dead
    #[arg(long, help_heading = "Output")]
    coverage: bool,
    /// Say why each branch side that was ruled out cannot be taken
    #[arg(long, help_heading = "Output")]
    explain: bool,
    /// Show each step and what it changed; where no paths are listed, the steps to each fault
    #[arg(long, help_heading = "Output")]
    trace: bool,

    /// Write unit tests to DIR/tests.c, and a reproducer for each fault
    #[arg(long, value_name = "DIR", help_heading = FILES)]
    emit_tests: Option<PathBuf>,
    /// Which paths become unit tests
    #[arg(long, value_name = "WHICH", default_value = "cover", help_heading = FILES, requires = "emit_tests")]
    tests: Selection,
    /// Save the inputs of each path in KLEE's .ktest format
    #[arg(long, value_name = "DIR", help_heading = FILES)]
    emit_ktest: Option<PathBuf>,
    /// Save the input of each fault of LLVMFuzzerTestOneInput as a raw file
    #[arg(long, value_name = "DIR", help_heading = FILES)]
    emit_inputs: Option<PathBuf>,
    /// Save inputs that together reach all the code that was reached: raw files for LLVMFuzzerTestOneInput, else .ktest
    #[arg(long, value_name = "DIR", help_heading = FILES)]
    emit_corpus: Option<PathBuf>,
    /// Write the condition of each path as an SMT-LIB 2 script
    #[arg(long, value_name = "DIR", help_heading = FILES)]
    emit_smt: Option<PathBuf>,
    /// Write coverage for genhtml and editors
    #[arg(long, value_name = "FILE", help_heading = FILES)]
    lcov: Option<PathBuf>,
    /// Write the control-flow graph, coloured by coverage, as DOT; Graphviz draws a FILE.svg
    #[arg(long, value_name = "FILE", help_heading = FILES)]
    graph: Option<PathBuf>,
    /// Write the tree of paths, with their conditions, as DOT; Graphviz draws a FILE.svg
    #[arg(long, value_name = "FILE", help_heading = FILES)]
    tree: Option<PathBuf>,
}

impl Arguments {
    fn destinations(&self) -> Destinations {
        Destinations {
            tests: self.emit_tests.clone().map(|directory| (directory, self.tests)),
            ktest: self.emit_ktest.clone(),
            crashes: self.emit_inputs.clone(),
            samples: self.emit_corpus.clone(),
            smt: self.emit_smt.clone(),
            lcov: self.lcov.clone(),
            graph: self.graph.clone(),
            tree: self.tree.clone(),
        }
    }

    pub fn is_for_one_function(&self) -> bool {
        self.reach.is_some() || !self.seed.is_empty() || self.tree.is_some() || self.trace || self.explain
    }

    /// Sets the options that these flags stand for or need.
    pub fn apply(&mut self, Common { options, display, .. }: &mut Common) -> Result<(), Error> {
        if (self.trace || self.explain) && matches!(display.format, Format::Sarif | Format::Html) {
            return Err(Error::new(
                format!("--trace and --explain have no --format {:?}", display.format).to_lowercase(),
            ));
        }
        for path in &self.seed {
            options.seeds.extend(crate::saved::load(path)?.into_iter().map(|(_, test)| test.inputs));
        }
        options.corpus = self.corpus.as_deref().map(crate::saved::read_corpus).transpose()?.unwrap_or_default().into();
        self.is_narrowed = narrows(options);
        options.is_one_tree = self.tree.is_some();
        options.wants_paths |= self.trace || self.explain;
        options.reach.clone_from(&self.reach);
        options.no_merge |= self.trace || self.explain || self.destinations().kept() == Kept::All;
        Ok(())
    }

    /// What hears of a run that reads `inputs`, and the options for that run.
    pub fn open<'a>(
        &self,
        common: &Common,
        inputs: &[PathBuf],
        program: &'a Arc<Program>,
        lists_paths: bool,
        terminal: &'a mut Terminal,
    ) -> Result<(Printer<'a>, Options), Error> {
        if self.corpus.is_some() && crate::load::find_function(program, 0, FUZZER_ENTRY).is_err() {
            return Err(Error::with_help(
                format!("--corpus needs `{FUZZER_ENTRY}`"),
                "--seed starts any function from saved tests",
            ));
        }
        let renewal = Renewal::open(self.baseline.as_deref(), self.new_baseline.as_deref(), program, self.is_narrowed)?;
        let artifacts = Artifacts::open(
            self.destinations(),
            program,
            common.options.saved_words(program),
            &[inputs, &self.seed].concat(),
        )?;
        let mut options = terminal.interruptible(&common.options);
        options.baseline = renewal.baseline.clone();
        options.max_steps = options.max_steps.or(self.trace.then_some(MAX_TRACED_STEPS));
        let coverage = self.coverage || self.lcov.is_some() || self.graph.is_some();
        let shown = Shown { paths: lists_paths, trace: self.trace, explanations: self.explain, coverage };
        Ok((Printer::new(terminal, program, shown, artifacts, renewal), options))
    }

    /// Explores `FILE... FUNCTION`, and gives the exit status.
    pub fn check(
        &self,
        words: &[PathBuf],
        common: &Common,
        lists_paths: bool,
        terminal: &mut Terminal,
    ) -> Result<u8, Error> {
        let (program, entry) =
            load_function(words, &terminal.compiler_flags(&common.compiler, common.options.max_time))?;
        let (mut printer, options) = self.open(common, words, &program, lists_paths, terminal)?;
        printer.reproduction = Some(common.reproduction("check", words, &program, entry));
        let mut report = crate::analysis::check(&program, entry, &options, &mut printer)?;
        printer.renewal.note(&report);
        printer.finish(&mut report)?;
        Ok(terminal.conclude(report))
    }
}
