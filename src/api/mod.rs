//! The library's front door. Each method is one of the commands.

mod model;

pub use model::{Call, Ended};

use std::fmt;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::analysis::{self, Options, Pair, Summary};
use crate::error::Error;
use crate::explore::{EndedPath, Kept, Needs, Observer};
use crate::frontend::{self, CompilerFlags};
use crate::load;
use crate::machine::Recording;
use crate::record::{Path, Report};
use crate::source::{FileId, Sources};

/// Files of IL, checked and linked with each other and the built-in C library.
#[derive(Clone)]
pub struct Program {
    linked: Arc<crate::program::Program>,
    /// The caller's own, without the library's.
    files: Vec<FileId>,
}

/// Hands paths to the caller until it breaks.
struct Listener<'a, F> {
    each: F,
    interrupt: &'a AtomicBool,
}

impl<F: FnMut(Path) -> ControlFlow<()>> Observer for Listener<'_, F> {
    fn needs(&self) -> Needs {
        Needs { record: Recording { blocks: true, ..Recording::default() }, kept: Kept::All, listing: None }
    }

    fn path(&mut self, path: &mut EndedPath) {
        if !self.interrupt.load(Ordering::Relaxed) && (self.each)(path.record()).is_break() {
            self.interrupt.store(true, Ordering::Relaxed);
        }
    }
}

impl Program {
    /// Reads and links files. C goes through clang, unless `QSYM_CC` or `CPROC` asks for cproc.
    pub fn load(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Result<Program, Error> {
        let mut sources = Sources::default();
        let files = frontend::add_files(
            &mut sources,
            &Vec::from_iter(paths.into_iter().map(Into::into)),
            &CompilerFlags::default(),
        )?;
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

    fn find(&self, function: &str) -> Result<u32, Error> {
        load::find_function(&self.linked, 0, function)
    }

    /// Hands each feasible path to `each` as it is found, in the order of a listing. A break ends
    /// the run; whatever was then left unexplored is a gap.
    pub fn explore(
        &self,
        function: &str,
        options: &Options,
        each: impl FnMut(Path) -> ControlFlow<()>,
    ) -> Result<Report, Error> {
        let options = Options {
            no_merge: true,
            wants_paths: true,
            is_listing: true,
            interrupt: Arc::default(),
            ..options.clone()
        };
        let mut listener = Listener { each, interrupt: &options.interrupt };
        analysis::check(&self.linked, self.find(function)?, &options, &mut listener)
    }

    /// Looks for faults, merging paths where that pays.
    pub fn check(&self, function: &str, options: &Options) -> Result<Report, Error> {
        analysis::check(&self.linked, self.find(function)?, options, &mut ())
    }

    /// The function as expressions over its inputs.
    pub fn summarize(&self, function: &str, options: &Options) -> Result<Summary, Error> {
        analysis::summarize(&self.linked, self.find(function)?, options, drop)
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
        analysis::compare(&linked, pair, options, &mut ())
    }

    fn copy_files(&self, target: &mut Sources) -> Result<Vec<FileId>, Error> {
        let own = &self.linked.sources;
        let copy = |&file: &FileId| {
            let copy = target.add(own.name(file).into(), own.bytes(file).into())?;
            target.describe(copy, own.description(file).clone());
            Ok(copy)
        };
        self.files.iter().map(copy).collect()
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_list().entries(self.files.iter().map(|&file| self.linked.sources.name(file))).finish()
    }
}
