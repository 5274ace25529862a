//! What an unfolding keeps while it runs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::clauses::System;
use super::shape::Shape;
use crate::interp::Interpreter;
use crate::machine::State;
use crate::memory::Site;
use crate::outcome::Ending;
use crate::term::Term;

/// One function's run, which is at a loop header or has ended.
#[derive(Clone)]
pub struct Thread {
    pub state: Box<State>,
    pub ending: Option<Ending>,
}

/// The sites of the frames. Only a loop jumps backwards, so the least of several is the hindmost.
pub type Position = Vec<Site>;

pub fn position(state: &State) -> Position {
    state.frames.iter().map(|frame| frame.site()).collect()
}

#[derive(Clone)]
pub struct Contract {
    /// That of its calls; that of its returns is the next.
    pub predicate: usize,
    /// The variable for each parameter. A pointer has none, and must be the same in every call.
    pub parameters: Vec<Option<Term>>,
    pub result: Option<Term>,
    pub head: Box<State>,
}

pub enum Stop {
    /// This predicate's loop changes more than was thought.
    Retry(usize),
    GiveUp,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Strategy {
    /// A loop that ends for all inputs at once, within so many rounds, is simply run.
    pub rounds: u32,
    /// So many rounds of every other loop are run before the rest is made unknown.
    pub peeled: u32,
    /// The rounds of each function that make one round of the pair.
    pub laps: [u32; 2],
}

/// One thread, or two that have the same path and inputs.
pub type Threads = Vec<Thread>;
/// `None` for a thread that has ended.
pub type Place = Vec<Option<Position>>;

pub struct Unfolding<'a> {
    pub interpreter: Interpreter<'a>,
    pub system: System,
    /// The function that the entry is compared with.
    pub second: Option<u32>,
    pub context: Vec<usize>,
    pub contracts: Vec<Contract>,
    /// Whether each function that has been called may call itself.
    pub recursive: FxHashMap<u32, bool>,
    pub blocks: u64,
    pub paths: u64,
    /// Whether some path ends, or some loop keeps asking for inputs.
    pub makes_progress: bool,
    /// Whether a loop was still running on known values when [`Strategy::rounds`] ended it.
    pub wants_rounds: bool,
    pub strategy: Strategy,
    pub shapes: FxHashMap<Place, Vec<Shape>>,
    pub endless: FxHashSet<Place>,
}

pub fn place(threads: &Threads) -> Place {
    threads.iter().map(|thread| thread.ending.is_none().then(|| position(&thread.state))).collect()
}

impl<'a> Unfolding<'a> {
    pub fn new(interpreter: Interpreter<'a>, second: Option<u32>, strategy: Strategy) -> Self {
        let (system, context, contracts, recursive, shapes, endless) = Default::default();
        let (blocks, paths, makes_progress, wants_rounds) = (0, 0, false, false);
        Unfolding {
            interpreter,
            system,
            second,
            context,
            contracts,
            recursive,
            blocks,
            paths,
            makes_progress,
            wants_rounds,
            strategy,
            shapes,
            endless,
        }
    }
}
