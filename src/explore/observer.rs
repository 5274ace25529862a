//! What hears of a run as it goes. An observer shapes no verdict; to end the run it raises the interrupt.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::Runner;
use crate::interp::Executable;
use crate::machine::{Image, Machine, Recording};
use crate::outcome::{Ending, Witness};
use crate::record::{Fault, Path, Recorder, Report};
use crate::solver::Model;

/// All calls come on the caller's thread, in an order that does not depend on timing.
pub trait Observer {
    fn needs(&self) -> Needs {
        Needs::default()
    }
    /// Comes before the paths of each function.
    fn begin(&mut self, _: &Arc<Executable>) {}
    /// A path that [`Needs::kept`] asked for.
    fn path(&mut self, _: &mut EndedPath) {}
    /// What [`Needs::listing`] made of a path.
    fn listed(&mut self, _: &str) {}
    /// The first of its kind and place.
    fn fault(&mut self, _: &Fault) {}
    /// Inputs that get to new code, if [`Recording::discoveries`] is on. They come in no fixed order.
    fn discovery(&mut self, _: &Runner, _: &Witness) {}
    /// Comes many times a second.
    fn progress(&mut self, _: Progress) {}
    /// Comes after a function's paths, with the marks that they passed and whether they were all of them.
    fn end(&mut self, _: &Image, _covered: &FixedBitSet, _is_exhaustive: bool) {}
    /// The result for one of many functions, and a word for it.
    fn row(&mut self, _: &Report, _word: &str) {}
}

impl Observer for () {}

#[derive(Clone, Default)]
pub struct Needs {
    pub record: Recording,
    pub kept: Kept,
    /// Runs on the workers' threads, since printing takes as long as finding a cheap path.
    pub listing: Option<Arc<dyn Fn(Path) -> String + Send + Sync>>,
}

/// The paths whose whole state is wanted.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kept {
    #[default]
    None,
    /// Those that do not return.
    Unfinished,
    All,
}

impl Kept {
    pub fn includes(self, ending: &Ending) -> bool {
        self == Kept::All || self == Kept::Unfinished && !matches!(ending, Ending::Return(_))
    }
}

/// A path that has ended, whose state is the machine's.
pub struct EndedPath<'a, 'm> {
    pub machine: &'a mut Machine<'m>,
    pub ending: &'a Ending,
    pub model: &'a Model,
    pub recorder: &'a Recorder,
    pub runner: &'a Runner<'m>,
}

impl EndedPath<'_, '_> {
    pub fn record(&self) -> Path {
        self.recorder.record(self.machine, self.ending, self.model)
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Progress {
    pub paths: u64,
    pub faults: usize,
    pub instructions: u64,
    /// In a table, how many functions have their verdict, and how many there are.
    pub rows: Option<(usize, usize)>,
}

impl Progress {
    pub fn plus(self, other: Progress) -> Progress {
        Progress {
            paths: self.paths + other.paths,
            faults: self.faults + other.faults,
            instructions: self.instructions + other.instructions,
            rows: None,
        }
    }
}
