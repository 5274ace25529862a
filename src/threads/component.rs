//! A path's threads.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::clock::{Clock, ThreadId};
use super::coherence::Coherence;
use super::history::{Address, History, Kind, Touch, Whereabouts};
use super::story::{Action, Move, Party};
use super::trace::Trace;
use crate::inputs;
use crate::list::List;
use crate::machine::{Component, Frame, Machine, Source};
use crate::memory::{ObjectId, Site, Value};
use crate::outcome::Ending;
use crate::world::transcript;

const MOST_MOVES: usize = 1 << 16;

#[derive(Clone)]
pub struct Threads {
    pub all: Vec<Arc<Thread>>,
    pub running: ThreadId,
    pub phase: Phase,
    /// How many pauses the running thread has had since it last gave way.
    pub slice: u32,
    /// What the choice that is under way gives on this path.
    pub answer: Option<u32>,
    /// How many choices have not been the usual one, and how many inputs all of them have made.
    pub departures: u32,
    pub inputs: usize,
    /// The first ending that a thread has met. It waits until the others have done all that they can.
    pub ending: Option<(ThreadId, Ending)>,
    pub history: History,
    pub coherence: Coherence,
    pub trace: Trace,
    /// Those whose next step has been tried earlier, and depends on nothing since.
    pub asleep: Vec<ThreadId>,
    pub schedule: List<Move>,
    pub parties: Vec<Party>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Running,
    /// The running thread is at a point, and may pass it.
    Granted,
    /// The next thread is yet to be chosen.
    Choosing,
    /// The running thread has met a fault, and is to stay just before it.
    Stalling,
    Over,
}

#[derive(Clone)]
pub struct Thread {
    /// It is absent while the thread runs.
    pub stack: Option<Arc<Stack>>,
    pub next: Next,
    /// By C11's happens-before: what comes before it now, what came before its last releasing fence, and what its next
    /// acquiring fence will add.
    pub clock: Clock,
    pub fenced: Clock,
    pub unacquired: Clock,
    /// Its last step in the trace, or the one that started it.
    pub last_step: u32,
    /// The time of the history when its step began.
    pub step_began: u64,
    /// How many pauses and choices it has had, which numbers its inputs.
    pub occasions: u32,
    pub held: Vec<Address>,
    pub rounds: Vec<Round>,
    /// Its copy of each thread-local variable that it has used.
    pub locals: Vec<(ObjectId, Value)>,
    /// The write that its last atomic load gave.
    pub source: u32,
    /// Where something has last happened to it for no reason, and how often in a row.
    pub spurious: (u64, u32),
}

#[derive(Clone)]
pub struct Stack {
    pub frames: SmallVec<[Frame; 4]>,
    pub registers: Vec<Value>,
    pub objects: SmallVec<[ObjectId; 8]>,
    pub errno: Value,
}

/// What a thread that is at a point is about to do.
#[derive(Clone)]
pub struct Next {
    pub footprint: Footprint,
    pub wait: Wait,
    /// Whether it would sooner let the others go first.
    pub yields: bool,
    pub action: Action,
}

impl Next {
    pub fn new(footprint: Footprint, wait: Wait, action: Action) -> Next {
        Next { footprint, wait, yields: false, action }
    }
}

/// What a step may use that another thread's may too.
#[derive(Clone)]
pub enum Footprint {
    Nothing,
    Memory { object: ObjectId, span: Range<i64>, writes: bool },
    Library,
    Anything,
}

impl Footprint {
    pub fn conflicts_with(&self, touch: &Touch) -> bool {
        match self {
            Footprint::Nothing => false,
            Footprint::Memory { object, span, writes } => {
                *object == touch.access.object && touch.may_meet(span) && (*writes || touch.writes())
            }
            Footprint::Library => touch.kind == Kind::Library,
            Footprint::Anything => true,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    Nothing,
    /// While the word has the value. Only steps on the channel change it.
    While {
        channel: Address,
        word: Address,
        value: u32,
        is_timed: bool,
    },
    /// Until something changes that it has read after this time.
    Change {
        since: u64,
    },
    /// The same, at the head of a loop whose last round has done nothing. Unless that round was `Plain`, the next may
    /// differ even so.
    Round {
        since: u64,
        luck: Luck,
    },
    /// Another path has all that can follow.
    Redundant,
    /// It has met an ending.
    Stalled,
    Finished,
}

/// Why a round of a loop went as it did.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Luck {
    Plain,
    TimedOut,
    Spurious,
}

/// A loop as it was at its head, for as long as its thread has changed nothing that another can see.
#[derive(Clone)]
pub struct Round {
    pub depth: usize,
    pub serial: u32,
    pub site: Site,
    pub live: Vec<Value>,
    pub held: Vec<Address>,
    /// How many inputs and events the path had had.
    pub news: usize,
    pub first_object: u32,
    pub since: u64,
    /// What the thread's own locals held before it wrote them.
    pub overwritten: Vec<(Address, u8, Value)>,
    pub luck: Luck,
}

impl Thread {
    pub fn new(id: ThreadId, mut clock: Clock, last_step: u32) -> Thread {
        clock.tick(id);
        Thread {
            stack: None,
            next: Next::new(Footprint::Nothing, Wait::Nothing, Action::Starts),
            clock,
            fenced: Clock::default(),
            unacquired: Clock::default(),
            last_step,
            step_began: 0,
            occasions: 0,
            held: Vec::new(),
            rounds: Vec::new(),
            locals: Vec::new(),
            source: 0,
            spurious: (0, 0),
        }
    }
}

impl Default for Threads {
    fn default() -> Threads {
        Threads {
            all: vec![Arc::new(Thread::new(0, Clock::default(), 0))],
            running: 0,
            phase: Phase::Running,
            slice: 0,
            answer: None,
            departures: 0,
            inputs: 0,
            ending: None,
            history: History::default(),
            coherence: Coherence::default(),
            trace: Trace::default(),
            asleep: Vec::new(),
            schedule: List::default(),
            parties: Vec::new(),
        }
    }
}

impl Threads {
    pub fn own(&self) -> &Thread {
        &self.all[self.running]
    }

    pub fn own_mut(&mut self) -> &mut Thread {
        Arc::make_mut(&mut self.all[self.running])
    }
}

/// Until a second thread starts, all that it has are the locks that a report would list. After that each step changes it.
impl Component for Threads {
    fn join(&self, other: &Threads) -> Option<Threads> {
        self.repeats(other).then(|| self.clone())
    }

    fn repeats(&self, head: &Threads) -> bool {
        self.all.len() == 1 && head.all.len() == 1
    }

    fn share_with(&self, earlier: &Threads) -> Threads {
        earlier.clone()
    }
}

#[inline]
pub fn has_started(machine: &Machine) -> bool {
    machine.settings().watches && threads(machine).all.len() > 1
}

pub fn threads<'m>(machine: &'m Machine) -> &'m Threads {
    machine.state.get()
}

pub fn threads_mut<'m>(machine: &'m mut Machine) -> &'m mut Threads {
    machine.state.get_mut()
}

/// Whether the path keeps a trace, and so stands for every schedule. Otherwise it is given one, or has a bound on preemptions.
pub fn is_reduced(machine: &Machine) -> bool {
    matches!(machine.source, Source::Symbolic) && inputs::rules_of(machine).max_preemptions.is_none()
}

pub fn whereabouts(machine: &Machine, id: ThreadId) -> Whereabouts {
    let thread = &threads(machine).all[id];
    let frames = thread.stack.as_ref().map_or(&machine.state.frames, |stack| &stack.frames);
    let own = frames.iter().rev().filter(|frame| !machine.image.program.function(frame.function).built_in);
    Whereabouts { stack: own.map(Frame::site).collect(), held: thread.held.clone() }
}

/// Adds a line to the schedule of a run that is to be reported.
pub fn tell(machine: &mut Machine, site: Site, action: Action) {
    if transcript::keeps_transcript(machine) && threads(machine).schedule.len() < MOST_MOVES {
        let threads = threads_mut(machine);
        threads.schedule.push(Move { thread: threads.running, site, action });
    }
}
