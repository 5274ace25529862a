//! What the workers share: the stacks that wait for a turn, and all that has been found.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::timeline::{SegmentId, Timeline};
use crate::list::List;
use crate::machine::{Log, State};
use crate::memory::Site;
use crate::merge::Refusal;
use crate::outcome::{Ending, FaultKind, Reason};
use crate::record::Fault;
use crate::solver::{Model, Statistics};

/// With this many findings unread, only the stack whose turn it is to be printed may run.
const MOST_UNREAD: usize = 8192;

/// The last state runs first.
pub type Stack = Vec<Box<State>>;

/// What a worker hands to the observer.
pub enum Finding {
    Path(Box<(State, Ending, Model)>),
    Listing(String),
    Fault(Box<Fault>),
}

pub struct Task {
    pub segment: SegmentId,
    pub stack: Stack,
    /// Faults that a path earlier in the order has already shown.
    pub reported: List<(FaultKind, Site)>,
}

/// Lower ranks run first, and equal ones in turn.
pub struct Piece {
    pub rank: u64,
    pub stack: Stack,
}

#[derive(Default)]
pub struct Tally {
    pub paths: u64,
    pub busy: Duration,
    pub log: Log,
    pub faults: BTreeSet<(FaultKind, Site)>,
}

pub enum Stop {
    /// What is left becomes a gap.
    Early(Reason),
    /// What is left does not matter.
    Done,
    Panicked(Box<dyn std::any::Any + Send>),
}

type Turn = (u64, u64);

pub struct Shared {
    pub timeline: Timeline<Finding>,
    pub waiting: FxHashMap<SegmentId, (Turn, Task)>,
    queue: BTreeSet<(Turn, SegmentId)>,
    clock: u64,
    pub running: usize,
    idle: usize,
    pub tally: Tally,
    /// By worker.
    pub statistics: FxHashMap<usize, (Statistics, BTreeMap<Option<Refusal>, u64>)>,
    pub stop: Option<Stop>,
    /// Whether the report has been written, so that a worker that was left behind has no one to tell.
    pub is_reported: bool,
    /// Whether every other turn goes to the stack that is being printed.
    favours_head: bool,
}

pub struct Pool {
    shared: Mutex<Shared>,
    for_workers: Condvar,
    for_collector: Condvar,
    pub stopped: Arc<AtomicBool>,
    /// Whether a worker waits with nothing to do.
    pub is_hungry: AtomicBool,
    pub is_short_of_memory: AtomicBool,
    /// Whether a worker has begun the first turn, which picks a shard's part or follows the seeds.
    pub has_begun: AtomicBool,
    /// Advanced by the clock, to end turns that have run long.
    pub epoch: AtomicU64,
    /// Paths ended, counted only under a limit on them.
    pub paths: AtomicU64,
}

impl Shared {
    pub fn is_over(&self) -> bool {
        self.running == 0 && (self.waiting.is_empty() || self.stop.is_some())
    }

    fn enqueue(&mut self, rank: u64, task: Task) {
        self.clock += 1;
        self.queue.insert(((rank, self.clock), task.segment));
        self.waiting.insert(task.segment, ((rank, self.clock), task));
    }

    fn dequeue(&mut self, is_short_of_memory: bool, turns: u64) -> Option<Task> {
        let (ready, held) = self.timeline.backlog();
        let head = self.timeline.head().filter(|head| self.waiting.contains_key(head));
        let first = self.queue.first().map(|&(_, segment)| segment);
        let segment = match () {
            _ if ready >= MOST_UNREAD => None,
            _ if held >= MOST_UNREAD || is_short_of_memory => head,
            _ if self.favours_head && turns % 2 == 1 => head.or(first),
            _ => first,
        }?;
        let (turn, task) = self.waiting.remove(&segment)?;
        self.queue.remove(&(turn, segment));
        Some(task)
    }
}

impl Pool {
    pub fn new(stack: Stack, favours_head: bool) -> Pool {
        let (timeline, segment) = Timeline::new();
        let mut shared = Shared {
            timeline,
            waiting: FxHashMap::default(),
            queue: BTreeSet::new(),
            clock: 0,
            running: 0,
            idle: 0,
            tally: Tally::default(),
            statistics: FxHashMap::default(),
            stop: None,
            is_reported: false,
            favours_head,
        };
        shared.enqueue(0, Task { segment, stack, reported: List::default() });
        Pool {
            shared: Mutex::new(shared),
            for_workers: Condvar::new(),
            for_collector: Condvar::new(),
            stopped: Arc::default(),
            is_hungry: AtomicBool::new(false),
            is_short_of_memory: AtomicBool::new(false),
            has_begun: AtomicBool::new(false),
            epoch: AtomicU64::new(0),
            paths: AtomicU64::new(0),
        }
    }

    /// A worker's panic is passed on through [`Stop::Panicked`], so poisoning adds nothing.
    pub fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first reason stands, unless a panic follows it.
    pub fn stop(&self, why: Stop) {
        let mut shared = self.lock();
        if shared.stop.is_none() || matches!(why, Stop::Panicked(_)) {
            shared.stop = Some(why);
        }
        self.stopped.store(true, Ordering::Relaxed);
        self.for_workers.notify_all();
        self.for_collector.notify_all();
    }

    /// Waits for a task; `None` when the run is over. `turns` counts the caller's earlier tasks.
    pub fn take(&self, turns: u64) -> Option<Task> {
        let mut shared = self.lock();
        while shared.stop.is_none() && !shared.is_over() {
            let task = shared.dequeue(self.is_short_of_memory.load(Ordering::Relaxed), turns);
            shared.idle += usize::from(task.is_none());
            self.is_hungry.store(shared.idle > 0 && shared.waiting.is_empty(), Ordering::Relaxed);
            if task.is_some() {
                shared.running += 1;
                if shared.idle > 0 && !shared.waiting.is_empty() {
                    self.for_workers.notify_one();
                }
                return task;
            }
            shared = self.for_workers.wait(shared).unwrap_or_else(PoisonError::into_inner);
            shared.idle -= 1;
        }
        self.for_workers.notify_all();
        self.for_collector.notify_all();
        None
    }

    /// Ends a turn. The pieces are what is left of its stack, the top first.
    pub fn give_back(&self, mut shared: MutexGuard<Shared>, task: Task, pieces: Vec<Piece>) {
        let mut segment = task.segment;
        if pieces.is_empty() {
            shared.timeline.close(segment);
        }
        for (position, Piece { rank, stack }) in pieces.into_iter().enumerate() {
            if position > 0 {
                segment = shared.timeline.open_after(segment);
            }
            shared.enqueue(rank, Task { segment, stack, reported: task.reported.clone() });
        }
        shared.running -= 1;
        if shared.timeline.backlog().0 >= MOST_UNREAD / 4 {
            self.for_collector.notify_all();
        }
    }

    /// The findings that are next in order, after a wait of at most `time`.
    pub fn collect(&self, time: Duration) -> Vec<Finding> {
        let is_quiet = |shared: &mut Shared| !shared.is_over() && shared.timeline.backlog().0 < MOST_UNREAD / 4;
        let waited = self.for_collector.wait_timeout_while(self.lock(), time, is_quiet);
        let (mut shared, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if shared.idle > 0 && !shared.waiting.is_empty() {
            self.for_workers.notify_all();
        }
        shared.timeline.take_ready()
    }
}
