//! All the files that the runs on one program leave, and the coverage that several of them show.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::corpus::Corpus;
use super::crashes::Crashes;
use super::disk;
use super::graph::graph;
use super::lcov::lcov;
use super::picture::{SVG_START, check_drawable, draw};
use super::samples::Samples;
use super::scripts::Scripts;
use super::suite::{Selection, Suite};
use super::tree::Tree;
use crate::error::Error;
use crate::explore::{EndedPath, Kept, Runner};
use crate::machine::Image;
use crate::outcome::Witness;
use crate::output::coverage::Coverage;
use crate::program::Program;
use crate::record::Fault;
use crate::source::FileId;

/// Where each kind of file goes, if it is wanted.
#[derive(Default)]
pub struct Destinations {
    pub tests: Option<(PathBuf, Selection)>,
    pub ktest: Option<PathBuf>,
    pub crashes: Option<PathBuf>,
    pub samples: Option<PathBuf>,
    pub smt: Option<PathBuf>,
    pub lcov: Option<PathBuf>,
    pub graph: Option<PathBuf>,
    pub tree: Option<PathBuf>,
}

impl Destinations {
    pub fn kept(&self) -> Kept {
        match self.tests.is_some() || self.ktest.is_some() || self.smt.is_some() || self.tree.is_some() {
            true => Kept::All,
            false if self.lcov.is_some() => Kept::Unfinished,
            false => Kept::None,
        }
    }

    /// Refuses now what would fail, or do harm, after the run.
    fn check(&self, inputs: &[PathBuf]) -> Result<(), Error> {
        let identity = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        let mut taken: Vec<_> = inputs.iter().filter(|path| path.is_file()).map(|path| identity(path)).collect();
        for (file, kind, starts) in [
            (&self.lcov, "an lcov tracefile", &["TN:", "SF:"][..]),
            (&self.graph, "a graph that --graph wrote", &["digraph coverage {", SVG_START]),
            (&self.tree, "a tree that --tree wrote", &["digraph paths {", SVG_START]),
        ] {
            let Some(file) = file else { continue };
            if taken.contains(&identity(file)) {
                return Err(Error::new(format!("{} is already an input or an output of this run", file.display())));
            }
            disk::check_replaceable(file, kind, starts)?;
            taken.push(identity(file));
        }
        self.graph.iter().chain(&self.tree).try_for_each(|file| check_drawable(file))
    }
}

pub struct Artifacts {
    pub destinations: Destinations,
    pub coverage: Coverage,
    suite: Option<Suite>,
    corpus: Option<Corpus>,
    crashes: Option<Crashes>,
    samples: Option<Samples>,
    scripts: Option<Scripts>,
    tree: Tree,
}

impl Artifacts {
    /// `options` are saved with each `.ktest` file, and `inputs` are the files that the run reads.
    pub fn open(
        destinations: Destinations,
        program: &Arc<Program>,
        options: Vec<String>,
        inputs: &[PathBuf],
    ) -> Result<Artifacts, Error> {
        let suite =
            destinations.tests.as_ref().map(|(path, selection)| Suite::open(path, *selection, program)).transpose()?;
        let samples = destinations.samples.as_ref().map(|path| Samples::open(path, options.clone())).transpose()?;
        let corpus = destinations.ktest.as_ref().map(|path| Corpus::open(path, options)).transpose()?;
        let crashes = destinations.crashes.as_ref().map(|path| Crashes::open(path, program)).transpose()?;
        let scripts = destinations.smt.as_deref().map(Scripts::open).transpose()?;
        // The single files may lie in a directory that has only just been made.
        destinations.check(inputs)?;
        Ok(Artifacts {
            destinations,
            coverage: Coverage::new(program),
            suite,
            corpus,
            crashes,
            samples,
            scripts,
            tree: Tree::default(),
        })
    }

    /// Comes before the paths of each function.
    pub fn begin(&mut self, image: &Image) {
        self.suite.iter_mut().for_each(|suite| suite.begin(&image.program, image.settings.entry));
    }

    /// `number` is the path's place in the listing, from 1.
    pub fn add(&mut self, number: u64, path: &mut EndedPath) -> Result<(), Error> {
        self.coverage.add_stop(path.machine.image, &path.machine.state);
        if self.destinations.tree.is_some() {
            self.tree.add(number, path);
        }
        self.suite.iter_mut().for_each(|suite| suite.add(number, path));
        self.corpus.iter_mut().try_for_each(|corpus| corpus.add(path.machine, path.model))?;
        self.scripts.iter_mut().try_for_each(|scripts| scripts.add(number, path))
    }

    pub fn add_fault(&mut self, fault: &Fault) -> Result<(), Error> {
        self.crashes.iter_mut().try_for_each(|crashes| crashes.add(&self.coverage.program, fault))
    }

    pub fn add_discovery(&mut self, runner: &Runner, inputs: &Witness) -> Result<(), Error> {
        self.samples.iter_mut().try_for_each(|samples| samples.add(runner, inputs))
    }

    /// Writes what needed all the paths, and says what was written. Only a whole run replaces files.
    pub fn finish(self, is_whole: bool) -> Result<Vec<String>, Error> {
        let (Destinations { lcov, graph: graph_file, tree, .. }, coverage) = (&self.destinations, &self.coverage);
        let mut lines = Vec::new();
        let mut write = |wanted: &Option<PathBuf>, text: &dyn Fn(&Path) -> Result<String, Error>| {
            let Some(wanted) = wanted else { return Ok(()) };
            let file = if is_whole { wanted.clone() } else { disk::name_beside(wanted)? };
            if file != *wanted {
                lines.push(format!("wrote {}, since a run that is cut short replaces nothing", file.display()));
            }
            disk::replace(&file, text(&file)?.as_bytes())
        };
        write(lcov, &|file| tracefile(file, coverage))?;
        write(graph_file, &|file| draw(file, graph(coverage)))?;
        write(tree, &|file| draw(file, self.tree.dot()))?;
        lines
            .extend(self.suite.map(|suite| suite.finish(&coverage.program, is_whole)).transpose()?.unwrap_or_default());
        lines.extend(self.crashes.into_iter().flat_map(|crashes| crashes.lines));
        lines.extend(self.corpus.map(Corpus::finish));
        lines.extend(self.samples.map(Samples::finish));
        lines.extend(self.scripts.map(|scripts| scripts.finish(is_whole)).transpose()?);
        Ok(lines)
    }
}

/// IL that came from a compiler or standard input is in no file, so it is saved beside the tracefile.
fn tracefile(file: &Path, coverage: &Coverage) -> Result<String, Error> {
    let (program, mut saved) = (&coverage.program, FxHashMap::<FileId, String>::default());
    lcov(coverage, |id| {
        let name = program.sources.name(id);
        if Path::new(name).is_file() && !name.contains(char::is_control) || !file.is_file() && file.exists() {
            return Ok(name.to_owned());
        }
        if let Some(path) = saved.get(&id) {
            return Ok(path.clone());
        }
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        let path = format!("{}.{}-{}.qbe", file.display(), id.0 + 1, stem.replace(|c: char| !c.is_alphanumeric(), "_"));
        disk::write_sealed(Path::new(&path), &[program.sources.bytes(id), b"\n"].concat(), "#")?;
        Ok(saved.entry(id).or_insert(path).clone())
    })
}
