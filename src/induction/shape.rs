//! What a loop changes, and the state in which all of that is unknown.

use triomphe::Arc;

use super::clauses::{Binding, System, any_offset};
use super::names::{self, Cell};
use crate::inputs::Inputs;
use crate::machine::{Machine, State};
use crate::memory::{Background, Content, Member, ObjectId, Offsets, Origin, Provenance, Unknown, Value};
use crate::merge::{Change, changed_cells};
use crate::term::{Term, Terms};

/// An object with more changing cells than this is an array.
const MOST_CELLS: usize = 10;
const MOST_ORIGINS: usize = 8;

#[derive(Clone, PartialEq)]
struct Scalar {
    cell: Cell,
    width: u8,
    /// A pointer is one of these and an offset.
    origins: Vec<Origin>,
    /// The member that it stays in, once some value has shown whether there is one.
    member: Option<Member>,
    may_be_undefined: bool,
}

#[derive(Clone, PartialEq)]
struct Array {
    object: ObjectId,
    bytes: u8,
    may_be_undefined: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct Shape {
    scalars: Vec<Scalar>,
    arrays: Vec<Array>,
}

/// The variables and arrays that stand for a shape's parts, in its order.
#[derive(Clone, Default)]
pub struct Unknowns {
    pub variables: Vec<Term>,
    pub arrays: Vec<(ObjectId, Arc<Unknown>)>,
}

/// Exact at every offset, inside the object or not.
pub fn element(terms: &Terms, content: &Content, offset: Term, bytes: u8) -> Option<Value> {
    let offsets = offset.value().map_or_else(|| Offsets::between(terms, offset, 0, u64::MAX - 8, 0), Offsets::exactly);
    content.read(terms, offsets, bytes).ok()
}

pub fn aligned_offset(terms: &Terms, bytes: u8) -> Term {
    terms.and(any_offset(terms), Term::long(u64::from(bytes).wrapping_neg()))
}

fn content<'s>(machine: &'s Machine, state: &'s State, object: ObjectId) -> Option<&'s Content> {
    Some(&state.memory.get(&machine.image.globals, object).filter(|own| own.released.is_none())?.content)
}

/// A pointer input has the origin of its object once it has one.
fn origin(machine: &Machine, state: &State, value: Value) -> Origin {
    let Provenance::Input(root) = value.implied_origin(machine.terms).provenance(machine.terms) else {
        return value.origin();
    };
    let mut pointees = state.get::<Inputs>().list.iter().filter_map(|input| input.pointee());
    pointees.find(|own| own.pointer == Some(root)).map_or(Origin::NONE, |own| Origin::object(own.object))
}

impl Cell {
    fn read(self, machine: &Machine, state: &State) -> Option<Value> {
        match self {
            Cell::Register(index) => Some(state.registers[index]),
            Cell::Memory { object, offset, bytes } => {
                content(machine, state, object)?.load(machine.terms, offset, bytes).ok()
            }
        }
    }

    fn bytes_in(self, wanted: ObjectId) -> std::ops::Range<i128> {
        match self {
            Cell::Memory { object, offset, bytes } if object == wanted => {
                offset.into()..i128::from(offset) + i128::from(bytes)
            }
            _ => 0..0,
        }
    }
}

impl Scalar {
    fn bases(&self, machine: &Machine, state: &State) -> Option<Vec<Term>> {
        let base = |origin: &Origin| match origin.as_object() {
            Some(id) => Some(state.memory.get(&machine.image.globals, id)?.base),
            None => Some(0),
        };
        self.origins.iter().map(|origin| Some(Term::constant(base(origin)?, self.width))).collect()
    }
}

impl Shape {
    /// Grows until the state's values fit. `None` if they cannot.
    pub fn admit(&mut self, machine: &Machine, state: &State) -> Option<()> {
        let terms = machine.terms;
        for scalar in &mut self.scalars {
            let value = scalar.cell.read(machine, state)?;
            // A slot is used at no more bits than any term in it has.
            if value.is_symbolic() && matches!(scalar.cell, Cell::Register(_)) {
                scalar.width = scalar.width.min(Term::from_handle(value.bits).width());
            }
            scalar.may_be_undefined |= !value.is_defined();
            // A proof must hold a pointer to its member, so one that moves between members gets none.
            if value.origin() != Origin::NONE || value.member(terms).is_some() {
                let member = value.member(terms).unwrap_or(Member::NONE);
                (*scalar.member.get_or_insert(member) == member && member.is_known()).then_some(())?;
            }
            (!scalar.may_be_undefined || scalar.member.is_none_or(|member| member == Member::NONE)).then_some(())?;
            for origin in origin(machine, state, value).candidates(terms) {
                scalar.origins.extend((!scalar.origins.contains(&origin)).then_some(origin));
            }
            (scalar.origins.len() <= MOST_ORIGINS).then_some(())?;
        }
        for array in &mut self.arrays {
            let content = content(machine, state, array.object)?;
            let mut held = content.pointers(terms).into_iter();
            held.all(|held| origin(machine, state, Value::ZERO.with_origin(held.origin)) == Origin::NONE)
                .then_some(())?;
            let any = element(terms, content, aligned_offset(terms, array.bytes), array.bytes);
            array.may_be_undefined |= any.map_or(!content.is_defined(), |value| !value.is_defined());
        }
        Some(())
    }

    /// Grows to cover all that differs between the two. `None` if they differ in more than values.
    pub fn widen(&mut self, machine: &Machine, head: &State, back: &State) -> Option<()> {
        let frames = |state: &State| Vec::from_iter(state.frames.iter().map(|own| (own.site(), own.serial)));
        (frames(head) == frames(back) && head.stack_objects == back.stack_objects).then_some(())?;
        back.components.repeats(&head.components).then_some(())?;
        for (depth, frame) in head.frames.iter().enumerate() {
            let (code, base) = (machine.image.code(frame.function), frame.base as usize);
            let live = &code.usage().live[code.details[frame.pc as usize].block.0 as usize];
            for slot in (0..code.frame.len()).filter(|&slot| depth + 1 < head.frames.len() || live[slot]) {
                if head.registers[base + slot] != back.registers[base + slot] {
                    let local = code.locals.iter().find(|local| local.1 as usize == slot);
                    self.add(Cell::Register(base + slot), local.map_or(64, |local| local.2));
                }
            }
        }
        for id in head.memory.differing(&back.memory) {
            let [old, new] = [head, back].map(|state| state.memory.get(&machine.image.globals, id));
            match [old, new].map(|object| object.filter(|own| own.released.is_none())) {
                [None, None] => {}
                [Some(old), Some(new)] if old.size == new.size => {
                    self.widen_object(machine.terms, id, [&old.content, &new.content]);
                }
                _ => return None,
            }
        }
        self.admit(machine, back)?;
        self.scalars.iter().all(|scalar| scalar.bases(machine, head).is_some()).then_some(())
    }

    fn add(&mut self, cell: Cell, width: u8) {
        if self.scalars.iter().all(|own| own.cell != cell) {
            self.scalars.push(Scalar { cell, width, origins: Vec::new(), member: None, may_be_undefined: false });
        }
    }

    fn widen_object(&mut self, terms: &Terms, object: ObjectId, contents: [&Content; 2]) {
        if self.arrays.iter().any(|array| array.object == object) {
            return;
        }
        let mut changes = Vec::new();
        let is_listed = changed_cells(terms, object, contents, &mut changes).is_some();
        for &Change { offset, bytes, .. } in changes.iter().take(8 * MOST_CELLS) {
            let cell = Cell::Memory { object, offset, bytes };
            // Cells are aligned, so of two that overlap one holds the other.
            let holds = |outer: Cell, inner: Cell| {
                let [outer, inner] = [outer, inner].map(|cell| cell.bytes_in(object));
                !inner.is_empty() && outer.start <= inner.start && inner.end <= outer.end
            };
            if !self.scalars.iter().any(|own| holds(own.cell, cell)) {
                self.scalars.retain(|own| !holds(cell, own.cell));
                self.add(cell, bytes * 8);
            }
        }
        let is_own = |scalar: &Scalar| !scalar.cell.bytes_in(object).is_empty();
        if !is_listed || changes.len().max(self.scalars.iter().filter(|own| is_own(own)).count()) > MOST_CELLS {
            let stored = contents[1].patches().next().map(|(_, length)| length.value().unwrap_or(1));
            let count = |bytes: &u64| changes.iter().filter(|change| u64::from(change.bytes) == *bytes).count();
            let bytes = stored.or([8, 4, 2, 1].into_iter().max_by_key(count));
            let bytes = bytes.filter(|bytes| matches!(bytes, 2 | 4 | 8)).unwrap_or(1) as u8;
            // Other members of a structure, such as a buffer's length, stay numbers.
            self.scalars.retain(|own| !is_own(own) || own.width > bytes * 8);
            self.arrays.push(Array { object, bytes, may_be_undefined: false });
        }
    }

    /// Puts new variables for the parts of a state that has been admitted.
    pub fn make_unknown(&self, machine: &Machine, system: &mut System, state: &mut State) -> Option<Unknowns> {
        let (terms, mut made) = (machine.terms, Unknowns::default());
        for &Array { object, bytes, may_be_undefined } in &self.arrays {
            let name = system.new_name(terms, &names::object_name(machine, state, object));
            let name = terms.name(name).to_string();
            let array = Arc::new(Unknown { may_be_undefined, ..Unknown::new(name, bytes, &system.reads) });
            state.memory.get_mut(&machine.image.globals, object).content = Background::Unknown(array.clone()).into();
            made.arrays.push((object, array));
        }
        for scalar in &self.scalars {
            let name = names::cell_name(machine, state, scalar.cell);
            let mut variable = |name: String, width| {
                made.variables.push(system.new_variable(terms, &name, width));
                made.variables[made.variables.len() - 1]
            };
            let is_pointer = scalar.origins.iter().any(|origin| origin.as_object().is_some());
            let bits = variable(if is_pointer { format!("offset({name})") } else { name.clone() }, scalar.width);
            let choice = if scalar.origins.len() > 1 { variable(format!("target({name})"), 8) } else { Term::byte(0) };
            let bases = scalar.bases(machine, state)?.into_iter().zip(&scalar.origins);
            let targets = Vec::from_iter(bases.map(|(base, &origin)| Value::from(base).with_origin(origin)));
            let target = (0..targets.len() - 1).rfold(targets[targets.len() - 1], |rest, at| {
                Value::choose(terms, scalar.width, terms.equals(choice, at as u64), targets[at], rest)
            });
            let mut value = Value::from(terms.add(target.term(terms, scalar.width), bits)).with_origin(target.origin());
            value = value.with_member(terms, scalar.member.unwrap_or(Member::NONE));
            if scalar.may_be_undefined {
                value = value.with_undefined(terms, variable(format!("undefined({name})"), scalar.width));
            }
            match scalar.cell {
                Cell::Register(index) => state.registers[index] = value,
                Cell::Memory { object, offset, bytes } => {
                    state.memory.get_mut(&machine.image.globals, object).content.store(terms, offset, bytes, value)
                }
            }
        }
        Some(made)
    }

    /// Adds the values that make the unknowns stand for a state that has been admitted.
    pub fn bind(&self, machine: &Machine, unknowns: &Unknowns, state: &State, binding: &mut Binding) -> Option<()> {
        let (terms, mut values) = (machine.terms, Vec::new());
        for scalar in &self.scalars {
            let value = scalar.cell.read(machine, state)?;
            let code = origin(machine, state, value).to_term(terms);
            let by_origin = |each: &[Term]| {
                let is = |at: usize| terms.eq(code, scalar.origins[at].to_term(terms));
                (0..each.len() - 1).rfold(each[each.len() - 1], |rest, at| terms.ite(is(at), each[at], rest))
            };
            values.push(terms.sub(value.term(terms, scalar.width), by_origin(&scalar.bases(machine, state)?)));
            let choices = Vec::from_iter((0..scalar.origins.len() as u8).map(Term::byte));
            values.extend((choices.len() > 1).then(|| by_origin(&choices)));
            values.extend(scalar.may_be_undefined.then(|| value.undefined(terms, scalar.width)));
        }
        binding.scalars.extend(unknowns.variables.iter().copied().zip(values));
        for (object, array) in &unknowns.arrays {
            binding.arrays.push((array.name.clone(), content(machine, state, *object)?.clone()));
        }
        Some(())
    }
}
