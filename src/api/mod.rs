//! The library's front door. Each method is one of the commands.

mod model;

pub use model::{Call, Ended};

use std::fmt;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use crate::error::Error;
use crate::explore::{News, Visitor, explore};
use crate::load::{self, Compiler};
use crate::machine::Settings;
use crate::query::{self, Options, Pair, Summary};
use crate::record::{Path, Recorder, Report};
use crate::source::{FileId, Sources};

/// Files of IL, checked and linked with each other and the built-in C library.
#[derive(Clone)]
pub struct Program {
    linked: Arc<crate::program::Program>,
    /// The caller's own, without the library's.
    files: Vec<FileId>,
}

fn go_on<T>(_: News<T>) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

impl Program {
    /// Reads and links files. One that ends in `.c` goes through cproc.
    pub fn load(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Result<Program, Error> {
        let mut sources = Sources::default();
        let files = paths.into_iter().map(|path| load::add_file(&mut sources, &path.into(), &Compiler::default()));
        let files = files.collect::<Result<_, _>>()?;
        Program::link(sources, files)
    }

    /// A program of one file that is in memory. Messages call it `name`.
    pub fn parse(name: &str, il: impl Into<Vec<u8>>) -> Result<Program, Error> {
        let mut sources = Sources::default();
        let file = sources.add(name.into(), il.into())?;
        Program::link(sources, vec![file])
    }

    fn link(sources: Sources, files: Vec<FileId>) -> Result<Program, Error> {
        Ok(Program { linked: load::link(sources, std::slice::from_ref(&files))?, files })
    }

    /// The names of its functions, in source order.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.linked.own_functions(0).map(|(_, function)| &*function.ir.name)
    }

    fn settings(&self, function: &str, options: &Options) -> Result<Settings, Error> {
        options.settings(&self.linked, load::find_function(&self.linked, 0, function)?)
    }

    /// Hands each feasible path to `each` as it is found, in the order of a listing. A break ends
    /// the run; whatever was then left unexplored is a gap.
    pub fn explore(
        &self,
        function: &str,
        options: &Options,
        mut each: impl FnMut(Path) -> ControlFlow<()>,
    ) -> Result<Report, Error> {
        let settings = Settings { merge: false, record_blocks: true, ..self.settings(function, options)? };
        let image = query::image(&self.linked, settings);
        let recorder = Recorder::new(&image);
        let visitor: Visitor<Path> = Box::new(move |machine, ending, model| recorder.record(machine, ending, model));
        let mut flow = ControlFlow::Continue(());
        Ok(explore(&image, options.plan(), Some(visitor), |news| {
            if let (News::Path(path), ControlFlow::Continue(())) = (news, flow) {
                flow = each(path);
            }
            flow
        }))
    }

    /// Looks for faults, merging paths where that pays.
    pub fn check(&self, function: &str, options: &Options) -> Result<Report, Error> {
        Ok(query::check(&query::image(&self.linked, self.settings(function, options)?), options.plan(), go_on))
    }

    /// The function as expressions over its inputs.
    pub fn summarize(&self, function: &str, options: &Options) -> Result<Summary, Error> {
        let entry = load::find_function(&self.linked, 0, function)?;
        query::summarize(&self.linked, entry, options, options.plan(), go_on)
    }

    /// Proves that `function` behaves as `other`'s `rival` does, or reports a
    /// [`Difference`](crate::FaultKind::Difference). `other` may be this program.
    pub fn compare(&self, function: &str, other: &Program, rival: &str, options: &Options) -> Result<Report, Error> {
        let (linked, rival_unit) = match Arc::ptr_eq(&self.linked, &other.linked) {
            true => (self.linked.clone(), 0),
            false => {
                let mut sources = Sources::default();
                let units = [self.copy_files(&mut sources)?, other.copy_files(&mut sources)?];
                (load::link(sources, &units)?, 1)
            }
        };
        let pair = Pair(load::find_function(&linked, 0, function)?, load::find_function(&linked, rival_unit, rival)?);
        query::compare(&linked, pair, options, options.plan(), go_on)
    }

    fn copy_files(&self, target: &mut Sources) -> Result<Vec<FileId>, Error> {
        let own = &self.linked.sources;
        self.files.iter().map(|&file| Ok(target.add(own.name(file).into(), own.bytes(file).into())?)).collect()
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_list().entries(self.files.iter().map(|&file| self.linked.sources.name(file))).finish()
    }
}
