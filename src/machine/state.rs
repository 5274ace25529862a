//! A state is plain data: it holds no solver, and can move to another thread.

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::{Component, Components, Image};
use crate::effort::{Work, cost};
use crate::list::List;
use crate::memory::{AddressSpace, Memory, ObjectId, Site, Value};
use crate::solver::{Extension, PathCondition};
use crate::term::{Term, Terms};

/// These take about as much memory as the rest of a state.
const USUAL_REGISTERS: usize = 256;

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
    pub components: Components,
    pub events: List<Event>,
    pub trail: Trail,
    /// Whether it has just taken a side of a branch that no path had taken.
    pub discovered: bool,
    pub toil: Toil,
}

/// A path's share of what it has taken to get here. Each fork parts that among its sides.
#[derive(Debug, Clone, Copy, Default)]
pub struct Toil {
    /// The work that a concrete run would not have had.
    pub on_terms: Work,
    pub steps: u64,
    /// How much it must have spent on terms before exploring asks again whether they pay.
    pub patience: Work,
    /// In a search that fixes all inputs: how many of those it has fixed, and how many values it stands for.
    pub fixed_inputs: u32,
    pub values: u32,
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
    /// Whether the call is over, and its frame stays only for a report to show.
    pub has_returned: bool,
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
            components: self.components.clone(),
            events: self.events.clone(),
            trail: self.trail.clone(),
            toil: self.toil,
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
            memory: Memory::new(image.globals.len(), AddressSpace::of(image.program.target)),
            path: PathCondition::default(),
            steps: 0,
            components: image.components.clone(),
            events: List::default(),
            trail: Trail::default(),
            toil: Toil::default(),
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

    /// A copy for the other side of a fork.
    #[inline]
    pub fn fork(&self, terms: &Terms) -> Box<State> {
        // The many registers of a deep recursion need fresh pages, which cost more than the copy.
        let registers = self.registers.len();
        let fresh = registers.saturating_sub(USUAL_REGISTERS);
        terms.spend(cost::STATE / 2 + cost::CELL * registers as Work + 2 * cost::ITEM * fresh as Work);
        Box::new(self.clone())
    }

    /// How many states of the usual size it amounts to. One that is deep in a recursion has copied all its frames.
    pub fn bulk(&self) -> usize {
        1 + self.registers.len() / USUAL_REGISTERS
    }

    /// Each fork counts a reference to these, and cores that share a count wait for one another.
    pub fn unshare_roots(&mut self) {
        self.components.unshare();
        self.memory.unshare_root();
    }

    #[inline]
    pub fn get<T: Component>(&self) -> &T {
        self.components.get()
    }

    pub fn get_mut<T: Component>(&mut self) -> &mut T {
        self.components.get_mut()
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
    /// A serial is the count of steps at the call, with the position of the call added this high.
    pub const SERIAL_SHIFT: u32 = 20;

    pub fn site(&self) -> Site {
        Site { function: self.function, pc: self.pc }
    }
}
