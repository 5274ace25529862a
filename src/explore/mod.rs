//! Runs every path of a function on several threads, within budgets, to a verdict.
//!
//! Findings reach the caller in depth-first order, whatever the search and the number of threads.
//! Whatever is not explored leaves a gap.

mod collector;
mod confirm;
mod order;
mod pool;
mod room;
mod seed;
mod shard;
mod timeline;
mod worker;

pub use order::{Guide, Search};
pub use room::{resident_bytes, safe_bytes, safe_threads};
pub use shard::Shard;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use crate::machine::{Ending, Image, Machine, State, Witness};
use crate::record::{Fault, Report};
use crate::solver::{Limits, Model};
use pool::Pool;

/// The last state runs first.
type Stack = Vec<Box<State>>;

/// How to explore, as opposed to what the program means.
#[derive(Clone)]
pub struct Plan {
    pub jobs: usize,
    pub max_time: Option<Duration>,
    pub max_paths: Option<u64>,
    pub max_memory: u64,
    pub query_time: Duration,
    pub z3_only: bool,
    pub search: Search,
    pub random_seed: u64,
    /// Takes the place of `search`.
    pub guide: Option<Guide>,
    pub shard: Option<Shard>,
    /// Inputs whose paths are followed before any other.
    pub seeds: Vec<Witness>,
    /// Values for the inputs, which leave one path.
    pub given: Option<Witness>,
    pub stops_at_fault: bool,
    pub interrupt: Arc<AtomicBool>,
}

/// Makes what the caller wants of an ended path and a model of it, on the worker's thread.
pub type Visitor<T> = Box<dyn Fn(&mut Machine, &Ending, &Model) -> T + Send + Sync>;

enum Finding<T> {
    Path(T),
    Fault(Box<Fault>),
}

/// What the caller is told while a run goes on.
pub enum News<'a, T> {
    Path(T),
    /// The first of its kind and place.
    Fault(&'a Fault),
    /// Sent about a hundred times a second.
    Progress(Progress),
}

#[derive(Debug, Clone, Copy)]
pub struct Progress {
    pub elapsed: Duration,
    pub paths: u64,
    pub faults: usize,
    pub instructions: u64,
}

struct Run<T> {
    image: Arc<Image>,
    plan: Plan,
    limits: Limits,
    visitor: Option<Visitor<T>>,
    pool: Pool<T>,
    /// Whether a worker has begun the first turn, which picks a shard's part or follows the seeds.
    has_begun: AtomicBool,
}

/// A break from `listen` ends the run as an interrupt does.
pub fn explore<T: Send + 'static>(
    image: &Arc<Image>,
    plan: Plan,
    visitor: Option<Visitor<T>>,
    listen: impl FnMut(News<T>) -> ControlFlow<()>,
) -> Report {
    let takes_turns = plan.search == Search::Coverage && plan.guide.is_none();
    let pool = Pool::new(vec![Box::new(State::new(image))], takes_turns);
    let limits = Limits {
        query_time: plan.query_time,
        deadline: plan.max_time.and_then(|time| Instant::now().checked_add(time)),
        stop: pool.stopped.clone(),
        z3_only: plan.z3_only,
        cross_check: false,
    };
    let run = Run { image: image.clone(), plan, limits, visitor, pool, has_begun: AtomicBool::new(false) };
    collector::collect(Arc::new(run), listen)
}
