//! A state in two parts: its outline, which says what points where, and its numbers and bytes.
//!
//! Objects are numbered in the order in which they are found, so the outline does not depend on how they were made.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::survey::{Heap, Pointer, Root, Target, View, Word, is_dead, is_global, is_member_offset, is_small_struct};
use crate::harness::LayoutId;
use crate::inputs::{self, Inputs, Promise, Stage};
use crate::lang::c;
use crate::machine::{Frame, Image, Machine, State};
use crate::memory::{Content, ObjectId, Site, Storage, Value};
use crate::sequence::{Caller, Plot, Purpose};
use crate::term::{Term, Terms};
use crate::world::{Luck, World};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Object(usize),
    Global(ObjectId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    Root(Root),
    Word(Owner, u64),
}

/// One of a picture's numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Number(Root),
    Offset(Holder),
    Member(Holder),
    Hidden(Holder),
    Size(usize),
    /// The objects in a tree.
    Count(usize),
}

/// A promise without its size.
type Promised = Option<(LayoutId, usize)>;

#[derive(Clone, PartialEq)]
pub enum Sketch {
    Dead,
    Open { promise: Promised, has_size: bool, is_nonnull: bool },
    Object(Outward),
}

/// What a program can tell of a live object, apart from its size and its bytes.
#[derive(Clone, PartialEq)]
pub struct Outward {
    pub storage: Storage,
    is_released: bool,
    read_only: bool,
    /// What it is sure to be aligned to, and how far its address here lies past that.
    alignment: [u64; 2],
    /// Not for a local, so that one contract serves the variables of all callers.
    allocated: Option<Site>,
    /// For an input, its promise and whether it is a string that the process is lent.
    input: Option<(Promised, bool)>,
    is_declared: bool,
    has_size: bool,
    pub tree: Option<usize>,
}

/// What the rooms keep that decides how a path goes on.
#[derive(Clone, PartialEq)]
pub struct Circumstances {
    stage: Stage,
    trusted: Option<Arc<str>>,
    handles: Vec<(u32, bool, Site)>,
    exit_handlers: Vec<u32>,
    luck: Luck,
    has_own_stdout: bool,
    is_utf8: bool,
    expects_abort: bool,
    /// The purpose of a sequence's call, and whether that was passed null.
    step: Option<(Purpose, bool)>,
}

#[derive(Clone, PartialEq)]
pub struct Outline {
    /// The place of each frame, how many locals and bytes of stack come before its own, and whether it interrupts.
    pub frames: Vec<(Site, u32, u64, bool)>,
    pub circumstances: Circumstances,
    plot: Option<Plot>,
    pub sketches: Vec<Sketch>,
    pub pointers: BTreeMap<Holder, Owner>,
    /// The offsets of those that point to a word of a small struct.
    members: BTreeMap<Holder, Term>,
    /// Each array of pointers holds the very addresses of its target.
    pub arrays: BTreeMap<Owner, (Owner, ObjectId, u64)>,
    cleared: Vec<(ObjectId, u64)>,
}

#[derive(Clone)]
pub struct Picture {
    pub outline: Outline,
    pub numbers: BTreeMap<Part, Value>,
    /// A global that is absent is as it started.
    pub data: BTreeMap<Owner, Content>,
    /// What each object is in the state that was pictured.
    pub originals: Vec<Original>,
}

#[derive(Clone, Copy)]
pub enum Original {
    Object(ObjectId),
    Open(Term, Option<Promise>),
}

impl Picture {
    pub fn data_of<'p>(&'p self, image: &'p Image, owner: Owner) -> Option<&'p Content> {
        self.data
            .get(&owner)
            .or_else(|| if let Owner::Global(id) = owner { Some(&image.globals[id.0 as usize].content) } else { None })
    }

    pub fn term(&self, terms: &Terms, part: Part) -> Option<Term> {
        Some(self.numbers.get(&part)?.term(terms, 64))
    }

    pub fn object_of(&self, owner: Owner) -> Option<ObjectId> {
        match owner {
            Owner::Global(id) => Some(id),
            Owner::Object(at) => {
                if let Original::Object(id) = self.originals[at] {
                    Some(id)
                } else {
                    None
                }
            }
        }
    }

    pub fn size_of(&self, image: &Image, terms: &Terms, owner: Owner) -> Option<Term> {
        match owner {
            Owner::Global(id) => image.globals[id.0 as usize].size,
            Owner::Object(at) => self.term(terms, Part::Size(at)),
        }
    }
}

fn promised(promise: Option<Promise>) -> Promised {
    promise.map(|promise| (promise.layout, promise.field))
}

fn circumstances(state: &State) -> Circumstances {
    let (inputs, world) = (state.get::<Inputs>(), state.get::<World>());
    Circumstances {
        stage: inputs.stage,
        trusted: inputs.trusted.clone(),
        handles: world
            .handles
            .iter()
            .map(|handle| (handle.descriptor, handle.stream.is_some(), handle.opened))
            .collect(),
        exit_handlers: world.exit_handlers.clone(),
        luck: world.luck,
        has_own_stdout: world.stdout.is_some(),
        is_utf8: world.is_utf8,
        expects_abort: state.get::<crate::lang::hare::Test>().expects_abort,
        step: state
            .get::<Caller>()
            .sequence
            .as_ref()
            .and_then(|sequence| sequence.steps.last())
            .map(|step| (step.purpose, step.passes_null())),
    }
}

struct Painter<'p, 'a> {
    machine: &'p Machine<'a>,
    heap: &'p Heap,
    found: Vec<Target>,
    picture: Picture,
}

pub fn picture(machine: &Machine, view: View, heap: &Heap) -> Picture {
    let state = &machine.state;
    let frames = &state.frames[view.first_frame(state)..];
    let below = |frame: &Frame| {
        let (objects, bytes) =
            if view == View::Whole { (0, 0) } else { (frames[0].first_object, frames[0].stack_bytes) };
        (frame.site(), frame.first_object - objects, frame.stack_bytes - bytes, frame.interrupts)
    };
    let outline = Outline {
        frames: frames.iter().map(below).collect(),
        circumstances: circumstances(state),
        plot: state
            .get::<Caller>()
            .sequence
            .as_ref()
            .filter(|_| view == View::Whole)
            .map(|sequence| sequence.plot(machine)),
        sketches: Vec::new(),
        pointers: BTreeMap::new(),
        members: BTreeMap::new(),
        arrays: BTreeMap::new(),
        cleared: BTreeSet::from_iter(heap.cleared.iter().copied()).into_iter().collect(),
    };
    let picture = Picture { outline, numbers: BTreeMap::new(), data: BTreeMap::new(), originals: Vec::new() };
    let mut painter = Painter { machine, heap, found: Vec::new(), picture };
    for &(root, word) in &heap.roots {
        match word {
            Word::Number(value) => drop(painter.picture.numbers.insert(Part::Number(root), value)),
            Word::Pointer(pointer) => painter.add_pointer(Holder::Root(root), pointer),
        }
    }
    heap.blocks.keys().filter(|&&id| is_global(machine, id)).for_each(|&id| painter.add_block(Owner::Global(id), id));
    while let Some(&target) = painter.found.get(painter.picture.originals.len()) {
        painter.add_object(target);
    }
    painter.picture
}

impl Painter<'_, '_> {
    fn owner(&mut self, target: Target) -> Owner {
        match target {
            Target::Object(id) if is_global(self.machine, id) => Owner::Global(id),
            _ => Owner::Object(self.found.iter().position(|&known| known == target).unwrap_or_else(|| {
                self.found.push(target);
                self.found.len() - 1
            })),
        }
    }

    fn add_pointer(&mut self, holder: Holder, pointer: Pointer) {
        let owner = self.owner(pointer.target);
        self.picture.outline.pointers.insert(holder, owner);
        if let Target::Object(id) = pointer.target
            && !is_dead(self.machine, id)
            && !pointer.offset.is(0)
            && is_small_struct(self.machine, id)
            && is_member_offset(self.machine, pointer.offset)
        {
            self.picture.outline.members.insert(holder, pointer.offset);
        }
        let parts = [
            (Part::Offset(holder), pointer.offset),
            (Part::Member(holder), pointer.member.0),
            (Part::Hidden(holder), pointer.hidden),
        ];
        self.picture.numbers.extend(parts.map(|(part, term)| (part, term.into())));
    }

    fn add_block(&mut self, owner: Owner, id: ObjectId) {
        let block = &self.heap.blocks[&id];
        block.pointers.iter().for_each(|(&offset, &pointer)| self.add_pointer(Holder::Word(owner, offset), pointer));
        if let Some(target) = block.array_target {
            let aim = self.owner(Target::Object(target));
            self.picture.outline.arrays.insert(owner, (aim, target, self.machine.object(target).base));
        }
        self.picture.data.extend(block.tree.is_none().then(|| (owner, block.data.clone())));
    }

    fn add_object(&mut self, target: Target) {
        let (machine, at) = (self.machine, self.picture.originals.len());
        let (original, sketch, size) = match target {
            Target::Open(open) => {
                let open = self.heap.opens[open];
                let size = open.promise.and_then(|promise| promise.size);
                (
                    Original::Open(open.root, open.promise),
                    Sketch::Open {
                        promise: promised(open.promise),
                        has_size: size.is_some(),
                        is_nonnull: open.is_nonnull,
                    },
                    size,
                )
            }
            Target::Object(id) if is_dead(machine, id) => (Original::Object(id), Sketch::Dead, None),
            Target::Object(id) => {
                self.add_block(Owner::Object(at), id);
                let (object, tree, input) =
                    (machine.object(id), self.heap.blocks[&id].tree, machine.state.get::<Inputs>().input_at(id));
                self.picture.numbers.extend(tree.map(|(_, count)| (Part::Count(at), count.into())));
                // The size of a buffer with two ends is their distance.
                let start = input.and_then(|(_, pointee)| pointee.pointer);
                let size = inputs::end_of(machine, id).map(|size| {
                    start.map_or(size, |start| machine.terms.replace(size, start, Term::long(object.base)))
                });
                let alignment = u64::from(object.alignment);
                let outward = Outward {
                    storage: object.storage,
                    is_released: object.released.is_some(),
                    read_only: object.read_only,
                    alignment: [alignment, object.base % alignment.max(c::BASE_ALIGNMENT)],
                    allocated: Some(object.allocated).filter(|_| object.storage != Storage::Stack),
                    input: input.map(|(input, _)| (promised(input.promise), input.id.is_lent_string())),
                    is_declared: object.size.is_some(),
                    has_size: size.is_some(),
                    tree: tree.map(|(sort, _)| sort),
                };
                (Original::Object(id), Sketch::Object(outward), size)
            }
        };
        self.picture.numbers.extend(size.map(|size| (Part::Size(at), size.into())));
        self.picture.originals.push(original);
        self.picture.outline.sketches.push(sketch);
    }
}
