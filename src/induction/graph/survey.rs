//! Finds the pointers of a state, and the objects that they lead to. Each pointer gets one target, on a path of its own.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;

use super::grammar::kind_of;
use super::withheld::{self, Folds, beyond_proof};
use crate::harness::{Extent, Rule};
use crate::induction::shape::element;
use crate::inputs::{self, End, Input, Inputs, Pointee, Promise};
use crate::machine::{Machine, State};
use crate::memory::{Content, Member, ObjectId, Origin, Provenance, Storage, Value};
use crate::outcome::{Fault, FaultKind, OrEnd};
use crate::sequence::{Caller, Sequence};
use crate::term::{Op, Term};
use crate::world::World;

/// An object with more pointers than this, all into one other, is an array of them.
const MOST_SINGLE_POINTERS: usize = 4;
const MOST_OBJECTS: usize = 256;
const LARGEST_STRUCT: u64 = 64;

/// A place outside memory that holds a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    /// Of those that a contract's caller has passed.
    Pinned(usize),
    /// What a contract's function has returned.
    Result,
    /// `depth` counts from the view's first frame.
    Register {
        depth: usize,
        slot: u32,
    },
    Local(usize),
    Argument(usize),
    CommandLine(usize),
    Held(usize),
    Stream(usize),
}

/// The part of a state that a node speaks of.
#[derive(Clone, Copy, PartialEq)]
pub enum View {
    Whole,
    /// What the function that has just been entered can reach.
    Call,
    /// The frames from this one on, which run under a contract.
    Inside(usize),
    /// What that function leaves, with the register that has its result.
    Return(Option<usize>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Object(ObjectId),
    /// A position in [`Heap::opens`].
    Open(usize),
}

#[derive(Clone, Copy)]
pub struct Pointer {
    pub target: Target,
    /// For a dead object, the whole address.
    pub offset: Term,
    pub member: Member,
    /// How many objects are folded into the way to its target.
    pub hidden: Term,
}

#[derive(Clone, Copy)]
pub enum Word {
    Number(Value),
    Pointer(Pointer),
}

/// A pointer input that has no object yet.
#[derive(Clone, Copy)]
pub struct Open {
    pub root: Term,
    pub promise: Option<Promise>,
    pub is_nonnull: bool,
}

/// A live object, or a local between two lives.
#[derive(Clone)]
pub struct Block {
    pub pointers: BTreeMap<u64, Pointer>,
    /// Its bytes, with zeros for those pointers.
    pub data: Content,
    /// For an array of pointers, which stay in `data`.
    pub array_target: Option<ObjectId>,
    /// If it stands for a whole tree, the sort of that and its count of objects.
    pub tree: Option<(usize, Term)>,
}

#[derive(Default)]
pub struct Heap {
    pub roots: Vec<(Root, Word)>,
    /// The globals that have changed are among them, with the pointers that they did not start with.
    pub blocks: BTreeMap<ObjectId, Block>,
    pub opens: Vec<Open>,
    /// The words of globals that started with a pointer, and have none now.
    pub cleared: Vec<(ObjectId, u64)>,
}

impl View {
    pub fn first_frame(self, state: &State) -> usize {
        match self {
            View::Whole => 0,
            View::Call => state.frames.len() - 1,
            View::Inside(first) => first,
            View::Return(_) => state.frames.len(),
        }
    }
}

impl Heap {
    /// The objects that these lead to. `follows_arrays` says whether an array of pointers is sure to hold its target.
    pub fn reach(&self, starts: impl Iterator<Item = Target>, follows_arrays: bool) -> BTreeSet<Target> {
        let (mut pending, mut seen) = (Vec::from_iter(starts), BTreeSet::new());
        while let Some(target) = pending.pop() {
            if let (true, Target::Object(id)) = (seen.insert(target), target)
                && let Some(block) = self.blocks.get(&id)
            {
                pending.extend(block.pointers.values().map(|pointer| pointer.target));
                pending.extend(block.array_target.filter(|_| follows_arrays).map(Target::Object));
            }
        }
        seen
    }

    pub fn root_targets(&self) -> impl Iterator<Item = Target> {
        self.roots
            .iter()
            .filter_map(|(_, word)| if let Word::Pointer(pointer) = word { Some(pointer.target) } else { None })
    }
}

pub fn is_global(machine: &Machine, id: ObjectId) -> bool {
    (id.0 as usize) < machine.image.globals.len()
}

/// Whether nothing can use the object again. A local may get a new life.
pub fn is_dead(machine: &Machine, id: ObjectId) -> bool {
    machine.death(id, Term::long(0)).is_some() && !machine.state.stack_objects.contains(&id)
}

/// A pointer to one of the words of such an object is likely to be the place of a link, which must be known.
pub fn is_small_struct(machine: &Machine, id: ObjectId) -> bool {
    let words = kind_of(machine, id).1;
    matches!(machine.object(id).storage, Storage::Heap | Storage::Input) && (2..=LARGEST_STRUCT / 8).contains(&words)
}

pub fn is_member_offset(machine: &Machine, offset: Term) -> bool {
    let bounds = machine.terms.bounds(offset);
    bounds.max < LARGEST_STRUCT
        && (bounds.fixed_low_bits() >= 3 || offset.is_constant())
        && bounds.min.is_multiple_of(8)
}

/// The slots that a frame may yet read.
pub fn live_slots(machine: &Machine, depth: usize) -> FixedBitSet {
    let frames = &machine.state.frames;
    let (code, pc) = (machine.image.code(frames[depth].function), frames[depth].pc as usize);
    match frames.get(depth + 1) {
        Some(callee) if !callee.interrupts => code.live_across_call(pc),
        _ => code.live_before(pc),
    }
}

fn root_values(machine: &Machine, view: View) -> Vec<(Root, Value)> {
    let (state, first) = (&machine.state, view.first_frame(&machine.state));
    let numbered = |root: fn(usize) -> Root, values: Vec<Value>| {
        values.into_iter().enumerate().map(move |(at, value)| (root(at), value))
    };
    let address =
        |id: ObjectId| Value::pointer(state.memory.get(&machine.image.globals, id).map_or(0, |object| object.base), id);
    let mut roots = Vec::new();
    match view {
        View::Inside(_) | View::Return(_) => roots.extend(numbered(Root::Pinned, state.get::<Folds>().pinned.clone())),
        View::Whole | View::Call => {}
    }
    if let View::Return(Some(register)) = view {
        roots.push((Root::Result, state.registers[register]));
    }
    for (depth, frame) in state.frames.iter().enumerate().skip(first) {
        let code = machine.image.code(frame.function);
        let variables = live_slots(machine, depth).into_ones().filter(|&slot| !code.frame[slot].is_defined());
        roots.extend(variables.map(|slot| {
            (Root::Register { depth: depth - first, slot: slot as u32 }, state.registers[frame.base as usize + slot])
        }));
    }
    let locals = state.frames.get(first).map_or(&[][..], |frame| &state.stack_objects[frame.first_object as usize..]);
    roots.extend(numbered(Root::Local, locals.iter().copied().map(address).collect()));
    if view == View::Whole {
        let inputs = state.get::<Inputs>();
        roots.extend(numbered(Root::Argument, inputs.arguments.clone()));
        roots.extend(numbered(Root::CommandLine, inputs.command_line.clone()));
        let held = state
            .get::<Caller>()
            .sequence
            .iter()
            .flat_map(|sequence| Vec::from_iter(Sequence::clone(sequence).values_mut().map(|value| *value)));
        roots.extend(numbered(Root::Held, held.collect()));
    }
    let streams = state.get::<World>().handles.iter().filter_map(|handle| handle.stream);
    roots.extend(numbered(Root::Stream, streams.map(address).collect()));
    roots
}

struct Surveyor<'m, 'a> {
    machine: &'m mut Machine<'a>,
    heap: Heap,
    pending: Vec<ObjectId>,
}

/// The state must have nothing withheld. `let_go` are values that the caller holds and will not pass again.
/// Deciding is all that this does to the state, so a copy may start it again.
pub fn survey(machine: &mut Machine, view: View, let_go: &[Value]) -> OrEnd<Heap> {
    let globals = Vec::from_iter(machine.state.memory.changed_globals(machine.image.globals.len()).map(|(id, _)| id));
    let mut surveyor = Surveyor { machine, heap: Heap::default(), pending: globals.clone() };
    for (root, value) in root_values(surveyor.machine, view) {
        let word = surveyor.word(value)?;
        // Only the objects of the entry's arguments are looked at again.
        if !matches!((root, word), (Root::Argument(_), Word::Number(_))) {
            surveyor.heap.roots.push((root, word));
        }
    }
    let mut others = Vec::new();
    if view != View::Call {
        for &value in let_go {
            others.extend(if let Word::Pointer(pointer) = surveyor.word(value)? { Some(pointer.target) } else { None });
        }
        let made = surveyor.machine.state.memory.touched().into_iter();
        let unowned = made.filter(|(_, object)| {
            matches!(object.storage, Storage::Input | Storage::Library) && object.released.is_none()
        });
        let unowned = Vec::from_iter(unowned.map(|(id, _)| id));
        others.extend(unowned.iter().copied().map(Target::Object));
        surveyor.pending.extend(unowned);
    }
    while let Some(id) = surveyor.pending.pop() {
        surveyor.visit(id)?;
    }
    let Surveyor { machine, mut heap, .. } = surveyor;
    let starts = Vec::from_iter(heap.root_targets().chain(globals.into_iter().map(Target::Object)));
    if view != View::Call && machine.checks(FaultKind::Leak) {
        let held = heap.reach(starts.iter().copied().chain(others), false);
        let mut blocks = machine
            .state
            .memory
            .touched()
            .into_iter()
            .filter(|(_, object)| object.storage == Storage::Heap && object.released.is_none());
        if let Some((id, block)) = blocks.find(|&(id, _)| !held.contains(&Target::Object(id))) {
            return Err(Fault {
                site: block.allocated,
                ..machine.fault(FaultKind::Leak, "nothing points to this block").about(id)
            }
            .into());
        }
    }
    let kept = heap.reach(starts.into_iter(), true);
    for (&id, block) in &heap.blocks {
        if !kept.contains(&Target::Object(id)) || block.data.patches().next().is_some() {
            require_set(machine, id, &block.data)?;
        }
    }
    heap.blocks.retain(|&id, _| kept.contains(&Target::Object(id)));
    Ok(heap)
}

/// The entry must leave no undefined byte in an input. That cannot be checked at its end where the stores are forgotten.
fn require_set(machine: &mut Machine, id: ObjectId, data: &Content) -> OrEnd<()> {
    let is_checked = machine.settings().checks.checks_caller && machine.checks(FaultKind::Uninitialized);
    if !is_checked || machine.state.get::<Inputs>().input_at(id).is_none() || data.is_unwritten() {
        return Ok(());
    }
    let offset = inputs::any_number(machine, &format!("offset\0{}", id.0), 64);
    let byte = element(machine.terms, data, offset, 1).ok_or_else(|| beyond_proof(machine, "a large input"))?;
    machine.defined(byte, 8, "what is stored in an input").map(drop)
}

impl Surveyor<'_, '_> {
    fn is_pointer_input(&mut self, word: Term) -> bool {
        let machine = &mut *self.machine;
        inputs::may_be_pointer(machine, word)
            && (machine.terms.variable(word).is_some()
                || inputs::promise_for(machine, word).is_some()
                || inputs::object_of_input(machine, word.into()).is_some())
    }

    /// The pointer input that the bits are an offset from, on a path for each choice among such.
    fn input_root(&mut self, bits: &mut Term) -> OrEnd<Option<Term>> {
        let terms = self.machine.terms;
        let mut addends = vec![*bits];
        while let Some(addend) = addends.pop().filter(|_| bits.width() == 64) {
            match terms.view(addend) {
                _ if self.is_pointer_input(addend) => return Ok(Some(addend)),
                Some((Op::Add, [a, b, _])) => addends.extend([b, a]),
                Some((Op::Sub, [a, b, _])) if !self.has_pointer_input(b) => addends.push(a),
                Some((Op::Ite, [condition, then, otherwise])) if self.has_pointer_input(addend) => {
                    let chosen = if self.machine.decide(condition)? { then } else { otherwise };
                    *bits = terms.replace(*bits, addend, chosen);
                    addends.push(chosen);
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn has_pointer_input(&mut self, bits: Term) -> bool {
        let terms = self.machine.terms;
        let parts = terms.postorder(&[bits], |part| part.width() != 64);
        parts.into_iter().any(|part| self.is_pointer_input(part))
    }

    /// The term's value if the path has fixed it, as it has after a choice of target.
    fn settled(&mut self, term: Term) -> Term {
        if term.is_constant() {
            return term;
        }
        let machine = &mut *self.machine;
        let value = term.like(machine.solver.any_value(machine.terms, &machine.state.path, term));
        if machine.is_certain(machine.terms.eq(term, value)) { value } else { term }
    }

    fn word(&mut self, value: Value) -> OrEnd<Word> {
        let terms = self.machine.terms;
        let is_choice = matches!(value.origin().provenance(terms), Provenance::Choice(_));
        let has_target = is_choice || value.origin().as_object().is_some();
        if !(value.is_defined() || has_target && self.machine.decide(terms.equals(value.undefined(terms, 64), 0))?) {
            return Ok(Word::Number(value.with_origin(Origin::NONE)));
        }
        let width = if value.is_symbolic() { Term::from_handle(value.bits).width() } else { 64 };
        let mut bits = value.term(terms, width);
        let mut member = value.member(terms).unwrap_or(Member::NONE);
        let mut object = value.origin().as_object();
        if is_choice {
            object = self.machine.chosen_origin(value)?.as_object();
            while let Some([condition, then, otherwise]) = terms.under(Op::Ite, bits) {
                bits = if self.machine.decide(condition)? { then } else { otherwise };
            }
            member = Member(self.settled(member.0));
        }
        let pointer = |target, offset| Word::Pointer(Pointer { target, offset, member, hidden: Term::long(0) });
        if object.is_none()
            && let Some(root) = self.input_root(&mut bits)?
        {
            match self.target_of_input(root)? {
                Some(Target::Object(id)) => object = Some(id),
                Some(open) => return Ok(pointer(open, terms.sub(bits, root))),
                None if self.machine.is_certain(terms.equals(root, 0)) => {
                    bits = terms.replace(bits, root, Term::long(0))
                }
                None => {}
            }
        }
        if is_choice {
            bits = self.settled(bits);
        }
        let Some(id) = object.filter(|_| width == 64) else { return Ok(Word::Number(bits.into())) };
        if is_dead(self.machine, id) {
            return Ok(pointer(Target::Object(id), bits));
        }
        self.pending.extend((!is_global(self.machine, id)).then_some(id));
        let mut offset = self.machine.offset_in(id, bits);
        if is_small_struct(self.machine, id) && is_member_offset(self.machine, offset) {
            offset = Term::long(self.machine.concretize(offset)?);
        }
        Ok(pointer(Target::Object(id), offset))
    }

    /// `None` if the input is null, or stays a number.
    fn target_of_input(&mut self, root: Term) -> OrEnd<Option<Target>> {
        let machine = &mut *self.machine;
        if let Some(open) = self.heap.opens.iter().position(|open| open.root == root) {
            return Ok(Some(Target::Open(open)));
        }
        let terms = machine.terms;
        if let Some(id) = inputs::object_of_input(machine, root.into()) {
            return Ok(Some(Target::Object(id)));
        }
        let promise = inputs::promise_for(machine, root);
        let extent = promise.and_then(|promise| {
            if let Rule::Pointer(target) = &inputs::promised_field(machine, promise).rule {
                Some(target.extent)
            } else {
                None
            }
        });
        if let Some(Extent::EndOf(_)) = extent {
            let mut pointees = machine.state.get::<Inputs>().list.iter().filter_map(Input::pointee);
            let ends_here = |pointee: &&Pointee| matches!((pointee.end, pointee.pointer), (End::Bytes(size), Some(start)) if size == terms.sub(root, start));
            return Ok(pointees.find(ends_here).map(|pointee| Target::Object(pointee.object)));
        }
        // It may be null only where the code has tested it, and the test is about to be forgotten.
        let is_tested =
            inputs::tests_for_null(machine, machine.state.get(), &machine.state.path.constraints(), |tested| {
                tested == root
            });
        if is_tested && !machine.decide(terms.nonzero(root))? {
            return Ok(None);
        }
        let is_nonnull = is_tested || machine.is_certain(terms.nonzero(root));
        let is_array = promise.is_some_and(|promise| promise.size.is_some())
            || extent == Some(Extent::String { is_writable: false });
        if is_nonnull && is_array {
            return Ok(inputs::resolve_input(machine, root, root)?.map(Target::Object));
        }
        self.heap.opens.push(Open { root, promise, is_nonnull });
        Ok(Some(Target::Open(self.heap.opens.len() - 1)))
    }

    /// The one object that an array of pointers leads to, or `None` if the pointers are to be taken one by one.
    fn array_target(&mut self, id: ObjectId, content: &Content) -> OrEnd<Option<ObjectId>> {
        let terms = self.machine.terms;
        let held = content.pointers(terms);
        let earlier = content.unknown().and_then(|array| array.target);
        let origins = held.iter().flat_map(|held| held.origin.candidates(terms));
        let targets = BTreeSet::from_iter(origins.filter_map(Origin::as_object).chain(earlier));
        let is_scattered = earlier.is_some()
            || held.iter().any(|held| {
                !held.offset.is_constant()
                    && held.origin.candidates(terms).iter().any(|origin| origin.as_object().is_some())
            });
        let is_array = is_scattered
            || targets.len() == 1
                && held.len() > MOST_SINGLE_POINTERS
                && !targets.iter().any(|&target| is_global(self.machine, target));
        let any =
            || element(terms, content, terms.and(crate::induction::clauses::any_offset(terms), Term::long(!7)), 8);
        let is_plain = || {
            !held.iter().any(|held| held.origin.is_input()) && any().is_some_and(|value| value.member(terms).is_none())
        };
        match Vec::from_iter(targets)[..] {
            _ if !is_array => Ok(None),
            [target] if target != id && !is_dead(self.machine, target) && is_plain() => Ok(Some(target)),
            _ => Err(beyond_proof(self.machine, "an array of pointers to several objects")),
        }
    }

    /// The offsets of the words that may be pointers.
    fn pointer_places(&mut self, id: ObjectId, content: &Content) -> OrEnd<BTreeSet<u64>> {
        let machine = &mut *self.machine;
        let held = Vec::from_iter(
            content
                .pointers(machine.terms)
                .into_iter()
                .filter(|held| held.origin != Origin::WILD && !held.origin.is_input())
                .filter_map(|held| held.offset.value()),
        );
        if held.iter().any(|offset| offset % 8 != 0 && !held.contains(&(offset & !7))) {
            return Err(beyond_proof(machine, "a pointer that is not aligned"));
        }
        let mut places = BTreeSet::from_iter(held.into_iter().chain(content.written_words()).map(|offset| offset & !7));
        let declared = machine
            .state
            .get::<Inputs>()
            .input_at(id)
            .filter(|(_, pointee)| pointee.size.is_some())
            .and_then(|(input, _)| input.promise);
        if let Some((layout, harness)) =
            declared.and_then(|promise| inputs::element_layout(machine, promise)).zip(inputs::harness_of(machine))
        {
            for field in harness
                .layout(layout)
                .fields
                .iter()
                .filter(|field| matches!(field.rule, Rule::Pointer(_) | Rule::Callback(_)))
            {
                // Which variant a union has decides what its words are.
                for &(tag, value) in &field.tags {
                    let held = content.load(machine.terms, tag.offset, tag.bytes).unwrap_or(Value::ZERO);
                    machine.decide(machine.terms.equals(held.term(machine.terms, 8 * tag.bytes), value))?;
                }
                places.insert(field.at.offset);
            }
        }
        Ok(places)
    }

    fn visit(&mut self, id: ObjectId) -> OrEnd<()> {
        if self.heap.blocks.contains_key(&id) {
            return Ok(());
        }
        if self.heap.blocks.len() > MOST_OBJECTS {
            return Err(beyond_proof(self.machine, "so many objects"));
        }
        let terms = self.machine.terms;
        if self.machine.object(id).size.is_none() {
            inputs::spread(self.machine, id, None)?;
        }
        let content = self.machine.object(id).content.clone();
        let tree = self.machine.state.get::<Folds>().trees.get(&id).copied();
        let array_target = self.array_target(id, &content)?;
        // A word of a block has eight bytes, which would hold such a pointer and its neighbour.
        let is_narrow = self.machine.target().is_32_bit();
        let narrow_pointer = |machine: &Machine| Err(beyond_proof(machine, "a 32-bit pointer in memory"));
        if is_narrow && array_target.is_some() {
            return narrow_pointer(self.machine);
        }
        self.pending.extend(array_target.filter(|&target| !is_global(self.machine, target)));
        let mut block = Block { pointers: BTreeMap::new(), data: content.clone(), array_target, tree };
        let initial = self.machine.image.globals.get(id.0 as usize).map(|global| &global.content);
        let places = if array_target.is_some() { BTreeSet::new() } else { self.pointer_places(id, &content)? };
        for offset in places {
            let value = content.load(terms, offset, 8).map_err(|error| self.machine.gap(error.into()))?;
            let first = initial.and_then(|content| content.load(terms, offset, 8).ok());
            let hidden = withheld::hidden_after(&self.machine.state, id, offset);
            if first == Some(value) && hidden.is(0) {
                continue;
            }
            let is_number = |at| content.load(terms, at, 4).is_ok_and(|half| half.origin() == Origin::NONE);
            if is_narrow && !(is_number(offset) && is_number(offset + 4)) {
                return narrow_pointer(self.machine);
            }
            match self.word(value)? {
                Word::Pointer(pointer) => {
                    block.data.store(terms, offset, 8, Value::ZERO);
                    block.pointers.insert(offset, Pointer { hidden, ..pointer });
                }
                Word::Number(number) => {
                    if number != value {
                        block.data.store(terms, offset, 8, number);
                    }
                    self.heap
                        .cleared
                        .extend(first.filter(|first| first.origin() != Origin::NONE).map(|_| (id, offset)));
                }
            }
        }
        self.heap.blocks.insert(id, block);
        Ok(())
    }
}
