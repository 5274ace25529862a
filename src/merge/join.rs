//! Two states at one instruction become one, in which each value that differs is a choice.

use super::policy::{self, Change, Refusal};
use crate::effort::{Work, cost};
use crate::machine::{Frame, Machine, State};
use crate::memory::{Content, Object, ObjectId, Value};
use crate::term::{Term, Terms};
use crate::{inputs, world};

const MOST_CHANGES: usize = 256;
/// The parts of the condition for either path to be taken. These are enough for a search through an alphabet.
const MOST_CONDITIONS: usize = 320;

type DeadObjects = Vec<(ObjectId, Object)>;

/// A slot is used at no more bits than any term in it has.
fn common_width(values: [Value; 2]) -> u8 {
    let symbolic = values.iter().filter(|value| value.is_symbolic());
    symbolic.map(|value| Term::from_handle(value.bits).width()).min().unwrap_or(64)
}

/// With `weighs`, it also declines where a join is likely to cost more than it saves.
pub fn join(machine: &mut Machine, a: &State, b: &State, weighs: bool) -> Result<Box<State>, Refusal> {
    let terms = machine.terms;
    let place = |frame: &Frame| (frame.site(), frame.first_object, frame.stack_bytes, frame.interrupts);
    if !a.frames.iter().map(place).eq(b.frames.iter().map(place)) || a.stack_objects != b.stack_objects {
        return Err(Refusal::Frames);
    }
    terms.spend(2 * cost::STATE + cost::ITEM * a.registers.len() as Work);
    let slots = changed_slots(machine, a, b, weighs)?;
    let (changes, dead) = changed_memory(machine, a, b)?;
    if weighs {
        policy::weigh_memory(machine, a, &changes)?;
    }
    let components = a.components.join(&b.components).ok_or(Refusal::World)?;
    let mut path = a.path.common(&b.path);
    let [own, other] = [a, b].map(|state| state.path.constraints_since(&path));
    // A pointer input is null only on a path that tested it, and merging would forget the test.
    if inputs::tests_for_null(machine, components.get(), &[&own[..], &other[..]].concat(), |_| true) {
        return Err(Refusal::NullTest);
    }
    let [in_a, in_b] = [&own, &other].map(|constraints| terms.all(constraints.iter().copied()));
    let (&first, &other_first) = own.first().zip(other.first()).ok_or(Refusal::Condition)?;
    let is_a = if first == terms.not(other_first) { first } else { in_a };
    let either = terms.or(in_a, in_b);
    if weighs && terms.postorder(&[either], |part| part.width() > 1).len() > MOST_CONDITIONS {
        return Err(Refusal::FarApart);
    }
    machine.solver.assume(terms, &mut path, either).filter(|&holds| holds).ok_or(Refusal::Condition)?;

    let mut merged = Box::new(a.clone());
    merged.path = path;
    merged.components = components;
    merged.steps = a.steps.max(b.steps);
    merged.events = a.events.common(&b.events).clone();
    for slot in slots {
        let values = [a.registers[slot], b.registers[slot]];
        merged.registers[slot] = Value::choose(terms, common_width(values), is_a, values[0], values[1]);
    }
    merged.memory.skip_past(&b.memory);
    for (id, object) in dead {
        merged.memory.restore(id, object);
    }
    for Change { object, offset, bytes, values: [x, y] } in changes {
        let content = &mut merged.memory.get_mut(&machine.image.globals, object).content;
        content.store(terms, offset, bytes, Value::choose(terms, bytes * 8, is_a, x, y));
    }
    Ok(merged)
}

/// The live registers that differ.
fn changed_slots(machine: &Machine, a: &State, b: &State, weighs: bool) -> Result<Vec<usize>, Refusal> {
    let (mut changed, mut steering) = (Vec::new(), policy::Steering::default());
    let may_lose = world::has_something_to_lose(a);
    for (depth, frame) in a.frames.iter().enumerate() {
        let (code, base) = (machine.image.code(frame.function), frame.base as usize);
        let is_top = depth + 1 == a.frames.len();
        let at_start = is_top && code.block_at(frame.pc).start == frame.pc;
        let live = at_start.then(|| &code.usage().live[code.details[frame.pc as usize].block.0 as usize]);
        let pairs = a.registers[base..][..code.frame.len()].iter().zip(&b.registers[base..]).enumerate();
        for (slot, (&own, &other)) in pairs.filter(|(_, (own, other))| own != other) {
            let is_live = live.is_none_or(|live| live[slot]);
            if is_live && weighs {
                steering.weigh(machine.terms, (code, frame.pc as usize), is_top && !at_start, slot, [own, other])?;
            }
            let holds_other = || may_lose && world::hold_of(machine, a, own) != world::hold_of(machine, b, other);
            changed.extend(
                (is_live || weighs && machine.settings().record.locals || holds_other()).then_some(base + slot),
            );
        }
        steering.enter_call(code, frame.pc as usize);
    }
    Ok(changed)
}

/// The cells that differ, and the dead objects that only `b` remembers.
fn changed_memory(machine: &Machine, a: &State, b: &State) -> Result<(Vec<Change>, DeadObjects), Refusal> {
    let (mut changes, mut dead) = (Vec::new(), Vec::new());
    for id in a.memory.differing(&b.memory) {
        match [a, b].map(|state| state.memory.get(&machine.image.globals, id)) {
            [Some(x), Some(y)]
                if (x.base, x.size, x.storage, x.read_only, x.released.is_some())
                    == (y.base, y.size, y.storage, y.read_only, y.released.is_some()) =>
            {
                changed_cells(machine.terms, id, [&x.content, &y.content], &mut changes).ok_or(Refusal::ManyChanges)?;
            }
            [Some(x), None] if x.released.is_some() => {}
            [None, Some(y)] if y.released.is_some() => dead.push((id, y.clone())),
            _ => return Err(Refusal::Objects),
        }
    }
    Ok((changes, dead))
}

/// Cells are taken as wide as they were stored, so that a counter stays one term.
pub fn changed_cells(
    terms: &Terms,
    object: ObjectId,
    contents: [&Content; 2],
    changes: &mut Vec<Change>,
) -> Option<()> {
    for chunk in contents[0].differing(contents[1])? {
        let mut done = 0;
        while done <= chunk.end() - chunk.start() {
            terms.spend(cost::TERM);
            let offset = chunk.start() + done;
            let is_unit = |&bytes: &u8| {
                let quick =
                    [contents[0].load_quickly(terms, offset, bytes), contents[1].load_quickly(terms, offset, bytes)];
                let is_whole = |value: &Value| value.is_symbolic() || value.origin().as_object().is_some();
                quick.iter().flatten().any(is_whole) || bytes <= 4 && quick.iter().all(Option::is_some)
            };
            let bytes =
                [8, 4, 2].into_iter().filter(|&bytes| offset & (u64::from(bytes) - 1) == 0).find(is_unit).unwrap_or(1);
            let values = [contents[0].load(terms, offset, bytes).ok()?, contents[1].load(terms, offset, bytes).ok()?];
            if values[0] != values[1] {
                changes.push(Change { object, offset, bytes, values });
            }
            done += u64::from(bytes);
        }
        if changes.len() > MOST_CHANGES {
            return None;
        }
    }
    Some(())
}
