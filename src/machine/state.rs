//! A state is plain data: it holds no solver, and can move to another thread.

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;
use triomphe::Arc;

use super::inputs::Pointee;
use super::sequence::Sequence;
use super::{Ending, Image, Input, Printed};
use crate::ir::{AbiType, Class};
use crate::list::List;
use crate::memory::{Memory, ObjectId, Site, Value};
use crate::solver::{Extension, PathCondition};
use crate::term::Term;

/// After this many blocks, a trail keeps only the branches that depended on inputs.
const LONGEST_TRAIL: usize = 100_000;
const TRAIL_PIECE: usize = 128;

/// Boxed, since states move between lists far more often than they are made.
pub type States = Vec<Box<State>>;

pub struct State {
    /// Empty until the entry function has been given its arguments.
    pub frames: SmallVec<[Frame; 4]>,
    /// Every frame's slots.
    pub registers: Vec<Value>,
    pub stack_objects: SmallVec<[ObjectId; 8]>,
    pub memory: Memory,
    pub path: PathCondition,
    /// IL instructions executed, counted at the end of each block.
    pub steps: u64,
    pub world: Arc<World>,
    pub events: List<Event>,
    pub trail: Trail,
    /// Whether it has just taken a side of a branch that no path had taken.
    pub discovered: bool,
    pub probe: Probe,
}

/// What a path did at the forks of a walk along an input, other than those that end a loop.
#[derive(Debug, Clone, Copy, Default)]
pub struct Probe {
    pub sides_taken: [bool; 2],
    /// Past `--length`, the path no longer forks, and counts only if it meets a fault.
    pub is_active: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Frame {
    pub function: u32,
    /// For a caller, the position of its call.
    pub pc: u32,
    pub base: u32,
    pub first_object: u32,
    /// The bytes of the native stack that this call and its callers take, but for arrays of unknown size.
    pub stack_bytes: u64,
    /// Tells this call from others of the same function, for `longjmp`.
    pub serial: u32,
    /// Whether the frame below runs its instruction again afterwards, as for an exit handler.
    pub interrupts: bool,
}

/// The parts of a state that seldom change.
#[derive(Clone, Default)]
pub struct World {
    pub inputs: Vec<Input>,
    /// Whether the program has itself put a `#` in a name.
    pub has_numbered_name: bool,
    /// Inputs before this one were read by the first of two compared functions.
    pub reread_from: usize,
    /// The entry function's arguments, for a second function to be given the same.
    pub arguments: Vec<Value>,
    pub command_line: Vec<Value>,
    /// Whether a test has said that it must abort.
    pub expects_abort: bool,
    pub output: List<Printed>,
    /// The descriptors that the program has opened and not closed.
    pub handles: Vec<Handle>,
    /// Present once the outermost call has returned, while the exit handlers run.
    pub returned: Option<Arc<Departure>>,
    /// Run last to first.
    pub exit_handlers: Vec<u32>,
    /// How often each branch in a frame has let a loop go round on a symbolic condition.
    pub laps: Vec<((u32, Site), u32)>,
    /// How the first of two compared functions ended.
    pub earlier: Option<Arc<Finished>>,
    pub sequence: Option<Arc<Sequence>>,
    /// Something that the path has made up, and that no caller may be able to pass.
    pub trusted: Option<std::sync::Arc<str>>,
    /// In a concrete run, what the functions that are inputs have done.
    pub callbacks: List<Called>,
    /// The objects whose addresses the program has looked at, each with its [`InputId::Placement`](super::InputId).
    pub shifts: Vec<(ObjectId, Term)>,
    pub draws: List<Draw>,
    /// Kept only to be compared.
    pub calls: List<UnknownCall>,
}

/// An open descriptor.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Handle {
    pub descriptor: u32,
    /// The `FILE`, if the program was given one.
    pub stream: Option<ObjectId>,
    pub opened: Site,
}

/// What the outermost call handed back, and the state in which it did so.
pub struct Departure {
    pub result: Option<Value>,
    /// What the caller holds, which is therefore no leak.
    pub roots: Vec<Value>,
    pub memory: Memory,
    pub output: List<Printed>,
}

/// One result of `rand`, after a seed that depends on inputs.
pub struct Draw {
    pub seed: Term,
    /// How many came before it since the seed was set.
    pub index: Term,
    pub value: Term,
}

impl World {
    /// The input whose bytes an object holds.
    pub fn input_at(&self, object: ObjectId) -> Option<(&Input, &Pointee)> {
        self.inputs.iter().find_map(|input| Some(input).zip(input.pointee().filter(|own| own.object == object)))
    }
}

/// One call of a function that is an input.
pub struct Called {
    pub callback: ObjectId,
    /// That of the input which it returned.
    pub name: std::sync::Arc<str>,
    /// The class of each; `None` for an aggregate.
    pub arguments: Vec<Option<Class>>,
    /// The position of each argument that it stored through, and the name of the input stored.
    pub stores: Vec<(usize, String)>,
    pub result: Option<(AbiType, Value)>,
}

/// A call of a function with no body.
pub struct UnknownCall {
    pub name: std::sync::Arc<str>,
    /// Each with whether it is an aggregate, of which the function gets a copy.
    pub arguments: Vec<(Class, Value, bool)>,
    /// As the function found it.
    pub memory: Memory,
}

pub struct Finished {
    pub ending: Ending,
    pub memory: Memory,
    pub output: List<Printed>,
    pub calls: List<UnknownCall>,
}

impl Finished {
    pub fn new(state: &State, ending: Ending) -> Finished {
        Finished {
            ending,
            memory: state.memory.clone(),
            output: state.world.output.clone(),
            calls: state.world.calls.clone(),
        }
    }
}

/// What happened on a path, for reports.
pub enum Event {
    /// A `jnz` on an input went to `side`, where 0 is the non-zero one.
    Branch {
        site: Site,
        side: usize,
    },
    Constraint {
        site: Site,
        constraint: Term,
    },
    RuledOut(Box<RuledOut>),
    Step(Box<Executed>),
}

/// A side of a `jnz` that the path cannot take.
pub struct RuledOut {
    pub site: Site,
    pub side: usize,
    pub needs: Term,
    /// The constraints that contradict it.
    pub core: Vec<Term>,
}

/// One instruction that has run.
pub struct Executed {
    pub site: Site,
    pub effect: Effect,
    /// As the instruction left it.
    pub memory: Memory,
}

pub enum Effect {
    None,
    Assigned { slot: u32, value: Value },
    Stored { address: Value, bytes: u8, value: Value },
    Jumped { side: usize },
    Entered { function: u32, parameters: Vec<Value> },
    Returned(Value),
}

/// The coverage marks of a path, in order.
#[derive(Clone, Default)]
pub struct Trail {
    full_pieces: List<Vec<u32>>,
    latest: Vec<u32>,
    pub truncated: bool,
    /// The marks that were passed but not kept.
    dropped: FixedBitSet,
}

impl Trail {
    #[inline]
    pub fn push(&mut self, mark: u32, on_input: bool) {
        if self.latest.len() == TRAIL_PIECE {
            self.full_pieces.push(std::mem::take(&mut self.latest));
            self.truncated = self.full_pieces.len() * TRAIL_PIECE >= LONGEST_TRAIL;
        }
        if on_input || !self.truncated {
            self.latest.push(mark);
        } else {
            self.dropped.grow_and_insert(mark as usize);
        }
    }

    pub fn covered(&self) -> FixedBitSet {
        let mut covered = self.dropped.clone();
        self.marks().for_each(|mark| covered.grow_and_insert(mark as usize));
        covered
    }

    pub fn marks(&self) -> impl Iterator<Item = u32> {
        self.full_pieces.oldest_first().into_iter().flatten().chain(&self.latest).copied()
    }
}

/// By hand, as `SmallVec` clones item by item and a fork should be a few block copies.
impl Clone for State {
    fn clone(&self) -> State {
        State {
            frames: SmallVec::from_slice(&self.frames),
            registers: self.registers.clone(),
            stack_objects: SmallVec::from_slice(&self.stack_objects),
            memory: self.memory.clone(),
            path: self.path.clone(),
            steps: self.steps,
            world: self.world.clone(),
            events: self.events.clone(),
            trail: self.trail.clone(),
            probe: self.probe,
            discovered: false,
        }
    }
}

impl State {
    pub fn new(image: &Image) -> State {
        State {
            frames: SmallVec::new(),
            registers: Vec::new(),
            stack_objects: SmallVec::new(),
            memory: Memory::new(image.globals.len()),
            path: PathCondition::default(),
            steps: 0,
            world: Arc::default(),
            events: List::default(),
            trail: Trail::default(),
            probe: Probe::default(),
            discovered: false,
        }
    }

    #[inline(always)]
    pub fn top(&self) -> &Frame {
        self.frames.last().expect("a running state has a frame")
    }

    #[inline(always)]
    pub fn top_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a running state has a frame")
    }

    #[inline(always)]
    pub fn slot(&self, slot: u32) -> Value {
        self.registers[(self.top().base + slot) as usize]
    }

    #[inline(always)]
    pub fn set_slot(&mut self, slot: u32, value: Value) {
        let base = self.top().base;
        self.registers[(base + slot) as usize] = value;
    }

    /// Each fork counts a reference to these, and cores that share a count wait for one another.
    pub fn unshare_roots(&mut self) {
        self.world_mut();
        self.memory.unshare_root();
    }

    pub fn world_mut(&mut self) -> &mut World {
        Arc::make_mut(&mut self.world)
    }

    /// The frames of the user's own functions, innermost first.
    pub fn own_frames<'a>(&'a self, image: &'a Image) -> impl Iterator<Item = &'a Frame> {
        self.frames.iter().rev().filter(|frame| !image.program.function(frame.function).built_in)
    }

    pub fn site(&self, image: &Image) -> Site {
        let entry = Site { function: image.settings.entry, pc: 0 };
        self.own_frames(image).next().map_or(entry, Frame::site)
    }

    /// Adds the instruction at `site`, which has just run, to a trace.
    #[cold]
    pub fn record_step(&mut self, site: Site, effect: Effect) {
        self.events.push(Event::Step(Box::new(Executed { site, effect, memory: self.memory.clone() })));
    }

    #[inline]
    pub fn constrain(&mut self, image: &Image, extension: Extension) {
        if image.settings.record.events
            && let Some(constraint) = extension.constraint()
        {
            self.events.push(Event::Constraint { site: self.site(image), constraint });
        }
        self.path.extend(extension);
    }
}

impl Frame {
    pub fn site(&self) -> Site {
        Site { function: self.function, pc: self.pc }
    }
}
