//! The options that make more of a run than its verdict, and the run that serves them.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::arguments::{Common, Format, Locals};
use super::shard;
use super::terminal::Terminal;
use crate::coverage::Coverage;
use crate::emit::{self, Corpus, Finding, Scripts, Selection, Suite, Tree, files};
use crate::error::Error;
use crate::explore::{News, Plan, Visitor, explore};
use crate::machine::{Ending, FaultKind, Image, Machine, Settings, State, Witness};
use crate::memory::Site;
use crate::program::Program;
use crate::query::{self, Target};
use crate::record::{Recorder, Report};
use crate::report::{self, Explainer, Explanation, Reproduction, TraceStep, Tracer};
use crate::solver::{Limits, Model};
use crate::source::{FileId, printable};
use crate::term::Terms;

/// A trace holds every step in memory.
const MAX_TRACED_STEPS: u64 = 100_000;
const FILES: &str = "Files to write";
/// The options that need each path by itself.
pub const PER_PATH: [&str; 6] = ["emit_tests", "emit_ktest", "emit_smt", "tree", "trace", "explain"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Find inputs that get to @LABEL, FUNCTION@LABEL or FUNCTION, or prove that none does
    #[arg(long, value_name = "TARGET", help_heading = "Search", conflicts_with = "search")]
    reach: Option<String>,
    /// Follow these saved tests first: a .ktest file, a directory of them, or JSON
    #[arg(long, value_name = "TEST", help_heading = "Search", conflicts_with_all = ["shard", "inputs"])]
    seed: Vec<PathBuf>,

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
    /// Write the condition of each path as an SMT-LIB 2 script
    #[arg(long, value_name = "DIR", help_heading = FILES)]
    emit_smt: Option<PathBuf>,
    /// Write coverage for genhtml and editors
    #[arg(long, value_name = "FILE", help_heading = FILES)]
    lcov: Option<PathBuf>,
    /// Write the control-flow graph, coloured by coverage, as DOT
    #[arg(long, value_name = "FILE", help_heading = FILES)]
    graph: Option<PathBuf>,
    /// Write the tree of paths, with their conditions, as DOT
    #[arg(long, value_name = "FILE", help_heading = FILES)]
    tree: Option<PathBuf>,
}

impl Arguments {
    pub fn has_target(&self) -> bool {
        self.reach.is_some()
    }

    fn needs_each_path(&self) -> bool {
        let files = [&self.emit_tests, &self.emit_ktest, &self.emit_smt, &self.tree];
        self.trace || self.explain || files.iter().any(|file| file.is_some())
    }

    /// Refuses now what would fail, or do harm, after the run.
    fn check_files(&self, inputs: &[PathBuf]) -> Result<(), Error> {
        let identity = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        let mut taken: Vec<_> =
            inputs.iter().chain(&self.seed).filter(|path| path.is_file()).map(|path| identity(path)).collect();
        for file in [&self.lcov, &self.graph, &self.tree].into_iter().flatten() {
            if taken.contains(&identity(file)) {
                return Err(Error::new(format!("{} is already an input or an output of this run", file.display())));
            }
            files::check_replaceable(file)?;
            taken.push(identity(file));
        }
        Ok(())
    }
}

/// What a worker hands over of a path.
struct Handed {
    listing: Option<String>,
    end: Option<Box<(State, Ending, Model)>>,
}

/// Everything that is made of the runs on one program.
pub struct Outputs<'a> {
    arguments: &'a Arguments,
    common: &'a Common,
    program: &'a Arc<Program>,
    seeds: Vec<Witness>,
    coverage: Coverage,
    suite: Option<Suite>,
    corpus: Option<Corpus>,
    scripts: Option<Scripts>,
    tree: Tree,
    tracer: Tracer,
    traced_faults: FxHashSet<(FaultKind, Site)>,
    explainer: Explainer,
    paths: u64,
}

impl<'a> Outputs<'a> {
    pub fn open(
        arguments: &'a Arguments,
        common: &'a Common,
        program: &'a Arc<Program>,
        inputs: &[PathBuf],
    ) -> Result<Outputs<'a>, Error> {
        if (arguments.trace || arguments.explain) && common.display.format == Format::Sarif {
            return Err(Error::new("--trace and --explain have no --format sarif"));
        }
        let mut seeds = Vec::new();
        for path in &arguments.seed {
            seeds.extend(crate::saved::load(path)?.into_iter().map(|(_, test)| test.inputs));
        }
        let outputs = Outputs {
            suite: arguments.emit_tests.as_ref().map(|path| Suite::open(path, arguments.tests, program)).transpose()?,
            corpus: arguments
                .emit_ktest
                .as_ref()
                .map(|path| Corpus::open(path, common.options.saved_words()))
                .transpose()?,
            scripts: arguments.emit_smt.as_deref().map(Scripts::open).transpose()?,
            coverage: Coverage::new(program),
            tree: Tree::default(),
            tracer: Tracer::default(),
            traced_faults: FxHashSet::default(),
            explainer: Explainer::default(),
            paths: 0,
            arguments,
            common,
            program,
            seeds,
        };
        // These may lie in a directory that has only just been made.
        arguments.check_files(inputs).map(|()| outputs)
    }

    fn settings(&self, settings: Settings, lists_paths: bool) -> Settings {
        let (arguments, display) = (self.arguments, &self.common.display);
        let lists_as = |format: Format| lists_paths && display.format == format;
        Settings {
            merge: settings.merge && !arguments.needs_each_path(),
            max_steps: if arguments.trace {
                self.common.options.max_steps.unwrap_or(MAX_TRACED_STEPS)
            } else {
                settings.max_steps
            },
            keep_locals: lists_paths && display.locals == Locals::All || arguments.trace,
            record_events: lists_as(Format::Text) || arguments.trace || arguments.explain || arguments.tree.is_some(),
            record_blocks: lists_as(Format::Json) || self.suite.is_some(),
            record_steps: arguments.trace,
            record_cores: arguments.explain,
            ..settings
        }
    }

    fn visitor(&self, image: &Image, lists_paths: bool, terminal: &Terminal) -> Option<Visitor<Handed>> {
        let (needs_all, needs_stops) = (self.arguments.needs_each_path(), self.arguments.lcov.is_some());
        let (format, locals, style) = (terminal.display.format, terminal.display.locals, terminal.style);
        (lists_paths || needs_all || needs_stops).then(|| -> Visitor<Handed> {
            let recorder = Recorder::new(image);
            Box::new(move |machine, ending, model| {
                let listing = lists_paths.then(|| {
                    let mut path = recorder.record(machine, ending, model);
                    path.locals.take_if(|_| locals == Locals::None);
                    if format == Format::Json { report::json_line("path", &path) } else { report::path(&path, style) }
                });
                let is_needed = needs_all || needs_stops && !matches!(ending, Ending::Return(_));
                Handed {
                    listing,
                    end: is_needed.then(|| Box::new((State::clone(&machine.state), ending.clone(), model.clone()))),
                }
            })
        })
    }

    /// Explores one function. Its faults are printed as they come if there is a way to reproduce them.
    pub fn explore(
        &mut self,
        settings: Settings,
        mut plan: Plan,
        lists_paths: bool,
        terminal: &mut Terminal,
        mut reproduction: Option<Reproduction>,
    ) -> Result<Report, Error> {
        let (program, options, mut settings) =
            (self.program, &self.common.options, self.settings(settings, lists_paths));
        let target =
            self.arguments.reach.as_ref().map(|text| Target::find(program, settings.entry, text)).transpose()?;
        target.iter().for_each(|target| target.aim(&mut settings, &options.deny));
        let image = query::image(program, settings);
        if let Some(target) = &target {
            // With more threads, which inputs come first would be a matter of timing.
            plan = target.guide(&image, Plan { jobs: options.jobs.map_or(1, usize::from), ..plan });
            reproduction
                .iter_mut()
                .for_each(|reproduction| reproduction.words.push(format!("--reach={}", target.text)));
        }
        plan.seeds.clone_from(&self.seeds);
        self.suite.iter_mut().for_each(|suite| suite.begin(program, image.settings.entry));
        let is_whole = target.is_none() && plan.shard.is_none() && plan.given.is_none();

        let (terms, mut reader, mut failure) = (Terms::new(image.arena.clone()), None, None);
        let limits = Limits { query_time: plan.query_time, ..Limits::default() };
        let mut report = explore(&image, plan.clone(), self.visitor(&image, lists_paths, terminal), |news| {
            let News::Path(Handed { listing, end }) = news else {
                return terminal.hear(news, reproduction.as_ref().map(|reproduction| (&program.sources, reproduction)));
            };
            self.paths += 1;
            if let Some((state, ending, model)) = end.map(|end| *end).filter(|_| failure.is_none()) {
                let (machine, recorder) =
                    reader.get_or_insert_with(|| (Machine::new(&image, &terms, limits.clone()), Recorder::new(&image)));
                (*machine.state, machine.given) = (state, plan.given.as_ref());
                let finding = Finding { number: self.paths, machine, ending: &ending, model: &model, recorder };
                failure = self.take(finding, lists_paths, terminal).err();
            }
            listing.iter().for_each(|text| terminal.print_record(text));
            if failure.is_some() || terminal.failure.is_some() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        self.coverage.add_run(&image, is_whole && report.gaps.is_empty());
        target.iter().for_each(|target| target.annotate(&mut report));
        (report.options, report.shard) = (options.saved_words(), shard::stamp(&image, options));
        if let Some(failure) = failure {
            return Err(failure);
        }
        if is_whole && let Some(fault) = query::fault_at_other_length(&image, &plan, &report) {
            // Running it again gives this path all that the others get, such as a reproducer.
            let plan = Plan { given: Some(fault.inputs.clone()), ..plan.clone() };
            report.absorb(self.explore(image.settings.clone(), plan, lists_paths, terminal, reproduction)?);
            report.add_fault(fault);
        }
        Ok(report)
    }

    fn take(&mut self, mut finding: Finding, lists_paths: bool, terminal: &mut Terminal) -> Result<(), Error> {
        let arguments = self.arguments;
        self.coverage.add_stop(finding.machine.image, &finding.machine.state);
        let is_new_fault =
            matches!(finding.ending, Ending::Fault(fault) if self.traced_faults.insert((fault.kind, fault.site)));
        if arguments.trace && (lists_paths || is_new_fault) {
            let steps = self.tracer.trace(finding.machine, finding.ending);
            match terminal.display.format {
                Format::Json => steps.iter().for_each(|step| terminal.print(&report::json_line("step", step))),
                _ => terminal.print_record(&TraceStep::table(&steps, finding.number, terminal.style)),
            }
        }
        if arguments.explain {
            print_explanations(self.explainer.explain(finding.machine), terminal);
        }
        if arguments.tree.is_some() {
            self.tree.add(&finding);
        }
        self.suite.iter_mut().for_each(|suite| suite.add(&mut finding));
        self.corpus.iter_mut().try_for_each(|corpus| corpus.add(&finding))?;
        self.scripts.iter_mut().try_for_each(|scripts| scripts.add(&finding))
    }

    /// Writes what needed all the paths, and adds coverage to the report.
    pub fn finish(self, report: &mut Report, terminal: &mut Terminal) -> Result<(), Error> {
        let (arguments, coverage) = (self.arguments, &self.coverage);
        if arguments.explain {
            print_explanations(self.explainer.explain_constants(self.program, coverage), terminal);
        }
        if arguments.coverage || arguments.lcov.is_some() || arguments.graph.is_some() {
            report.coverage = coverage.records();
        }
        terminal.flush();
        arguments.lcov.iter().try_for_each(|file| write_lcov(file, coverage, self.program))?;
        arguments.graph.iter().try_for_each(|file| files::replace(file, emit::graph(coverage).as_bytes()))?;
        arguments.tree.iter().try_for_each(|file| files::replace(file, self.tree.dot().as_bytes()))?;
        let mut lines = self.suite.map(|suite| suite.finish(self.program)).transpose()?.unwrap_or_default();
        lines.extend(self.corpus.map(Corpus::finish));
        lines.extend(self.scripts.map(Scripts::finish).transpose()?);
        lines.iter().for_each(|line| terminal.say(&format!("{}\n", printable(line))));
        Ok(())
    }
}

fn print_explanations(explanations: Vec<Explanation>, terminal: &mut Terminal) {
    for explanation in explanations {
        terminal.print_record(&match terminal.display.format {
            Format::Json => report::json_line("ruled-out", &explanation),
            _ => explanation.text(terminal.style),
        });
    }
}

/// IL that came from cproc or standard input is in no file, so it is saved beside the tracefile.
fn write_lcov(file: &Path, coverage: &Coverage, program: &Program) -> Result<(), Error> {
    let mut saved = FxHashMap::<FileId, String>::default();
    let text = emit::lcov(coverage, |id| {
        let name = program.sources.name(id);
        if Path::new(name).is_file() && !name.contains(char::is_control) || !file.is_file() && file.exists() {
            return Ok(name.to_owned());
        }
        if let Some(path) = saved.get(&id) {
            return Ok(path.clone());
        }
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        let path = format!("{}.{}-{}.qbe", file.display(), id.0 + 1, stem.replace(|c: char| !c.is_alphanumeric(), "_"));
        files::write_sealed(Path::new(&path), &[program.sources.bytes(id), b"\n"].concat(), "#")?;
        Ok::<_, Error>(saved.entry(id).or_insert(path).clone())
    })?;
    files::replace(file, text.as_bytes())
}
