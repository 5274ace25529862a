//! Two states at one instruction become one, unless that would cost more than it saves: a value
//! that steers the program is cheaper left concrete on two paths. Declining is always sound.

use triomphe::Arc;

use crate::machine::{Frame, InputKind, Machine, State, World};
use crate::memory::{Content, Object, ObjectId, Provenance, Storage, Value};
use crate::program::Usage;
use crate::term::{Op, Term, Terms};

const MOST_CHANGES: usize = 256;

/// A cell of memory on which two states disagree.
struct Change {
    object: ObjectId,
    offset: u64,
    bytes: u8,
    values: [Value; 2],
}

type DeadObjects = Vec<(ObjectId, Object)>;

/// A slot is used at no more bits than any term in it has.
fn common_width(values: [Value; 2]) -> u8 {
    let symbolic = values.iter().filter(|value| value.is_symbolic());
    symbolic.map(|value| Term::from_handle(value.bits).width()).min().unwrap_or(64)
}

/// Whether choosing between the two would make symbolic what is now concrete, or is a fixed offset
/// from a pointer input.
fn loses_concreteness(terms: &Terms, values: [Value; 2]) -> bool {
    let is_fixed = |value: &Value| match value.implied_origin(terms).provenance(terms) {
        Provenance::Input(root) => {
            terms.split_constant(value.term(terms, 64)).0 == root && terms.under(Op::Ite, root).is_none()
        }
        _ => value.is_concrete(),
    };
    values.iter().all(|value| value.is_defined()) && values.iter().any(is_fixed)
}

impl Machine<'_> {
    pub(super) fn merge(&mut self, a: &State, b: &State) -> Option<Box<State>> {
        let terms = self.terms;
        let place = |frame: &Frame| (frame.site(), frame.first_object, frame.interrupts);
        if !a.frames.iter().map(place).eq(b.frames.iter().map(place)) || a.stack_objects != b.stack_objects {
            return None;
        }
        if a.gait.is_probe || b.gait.is_probe {
            return None;
        }
        let slots = self.changed_slots(a, b)?;
        let (changes, dead) = self.changed_memory(a, b)?;
        let world = merge_worlds(&a.world, &b.world)?;
        let mut path = a.path.common(&b.path);
        let [own, other] = [a, b].map(|state| state.path.constraints_since(&path));
        // A pointer input is null only on a path that tested it, and merging would forget the test.
        if self.tests_for_null(&world, &[&own[..], &other[..]].concat(), |_| true) {
            return None;
        }
        let [in_a, in_b] = [&own, &other].map(|constraints| terms.all(constraints.iter().copied()));
        let is_a = if *own.first()? == terms.not(*other.first()?) { own[0] } else { in_a };
        self.solver.assume(terms, &mut path, terms.or(in_a, in_b)).filter(|&holds| holds)?;

        let mut merged = Box::new(a.clone());
        (merged.path, merged.world, merged.steps) = (path, world, a.steps.max(b.steps));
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
            let content = &mut merged.memory.get_mut(&self.image.globals, object).content;
            content.store(terms, offset, bytes, Value::choose(terms, bytes * 8, is_a, x, y));
        }
        Some(merged)
    }

    /// The live registers that differ.
    fn changed_slots(&self, a: &State, b: &State) -> Option<Vec<usize>> {
        let mut changed = Vec::new();
        let mut result_steers = false;
        for (depth, frame) in a.frames.iter().enumerate() {
            let code = self.image.code(frame.function);
            let (usage, base, pc) = (code.usage(), frame.base as usize, frame.pc as usize);
            let is_top = depth + 1 == a.frames.len();
            let at_start = is_top && code.block_at(frame.pc).start == frame.pc;
            let live = Some(&usage.live[code.details[pc].block.0 as usize]).filter(|_| at_start);
            for slot in (0..code.frame.len()).filter(|slot| a.registers[base + slot] != b.registers[base + slot]) {
                let is_live = live.is_none_or(|live| live[slot]);
                let just_returned = is_top && !at_start && code.instructions[pc - 1].result as usize == slot;
                let value = Usage::result_of(code, pc.saturating_sub(1)).filter(|_| just_returned).unwrap_or(slot);
                if is_live
                    && usage.steers(value, result_steers)
                    && loses_concreteness(self.terms, [a.registers[base + slot], b.registers[base + slot]])
                {
                    return None;
                }
                changed.extend((is_live || self.settings().keep_locals).then_some(base + slot));
            }
            result_steers = Usage::result_of(code, pc).is_some_and(|value| usage.steers(value, result_steers));
        }
        Some(changed)
    }

    /// The cells that differ, and the dead objects that only `b` remembers.
    fn changed_memory(&self, a: &State, b: &State) -> Option<(Vec<Change>, DeadObjects)> {
        let (mut changes, mut dead) = (Vec::new(), Vec::new());
        for id in a.memory.differing(&b.memory) {
            match [a, b].map(|state| state.memory.get(&self.image.globals, id)) {
                [Some(x), Some(y)]
                    if (x.base, x.size, x.storage, x.released.is_some())
                        == (y.base, y.size, y.storage, y.released.is_some()) =>
                {
                    self.changed_cells(id, [&x.content, &y.content], &mut changes)?;
                }
                [Some(x), None] if x.released.is_some() => {}
                [None, Some(y)] if y.released.is_some() => dead.push((id, y.clone())),
                _ => return None,
            }
        }
        let steers = |change: &Change, offset: Option<u64>| {
            let is_global = a
                .memory
                .get(&self.image.globals, change.object)
                .is_some_and(|object| object.storage == Storage::Global);
            let fields = self.image.steering_fields();
            let by_name = fields.contains(&(Some(change.object), offset));
            by_name || fields.contains(&(None, offset)) && (!is_global || offset > Some(0))
        };
        let costly = |change: &Change| {
            let [x, y] = change.values;
            let points_elsewhere =
                x.origin != y.origin && [x, y].iter().any(|value| value.origin.as_object().is_some());
            // Swapping elements builds a sorting network, which is far harder than its paths.
            let reorders = x.is_symbolic() && changes.iter().any(|other| other.values[1] == x);
            // A write at a symbolic index changes a run of cells, and a table of indices then nests choices.
            let is_indexed = || {
                let chosen = |other: &&Change| {
                    other.object == change.object && other.values.iter().any(|value| value.is_symbolic())
                };
                changes.iter().filter(chosen).nth(3).is_some()
            };
            points_elsewhere
                || reorders
                || change.bytes >= 4
                    && loses_concreteness(self.terms, change.values)
                    && steers(change, Some(change.offset))
                || steers(change, None) && is_indexed()
        };
        (!changes.iter().any(costly)).then_some((changes, dead))
    }

    /// Cells are taken as wide as they were stored, so that a counter stays one term.
    fn changed_cells(&self, object: ObjectId, contents: [&Content; 2], changes: &mut Vec<Change>) -> Option<()> {
        let terms = self.terms;
        for chunk in contents[0].differing(contents[1])? {
            let mut done = 0;
            while done <= chunk.end() - chunk.start() {
                let offset = chunk.start() + done;
                let is_unit = |&bytes: &u8| {
                    let quick = contents.map(|content| content.load_quickly(terms, offset, bytes));
                    let is_whole = |value: &Value| value.is_symbolic() || value.origin.as_object().is_some();
                    offset % u64::from(bytes) == 0
                        && (quick.iter().flatten().any(is_whole) || bytes <= 4 && quick.iter().all(Option::is_some))
                };
                let bytes = [8, 4, 2].into_iter().find(is_unit).unwrap_or(1);
                let values =
                    [contents[0].load(terms, offset, bytes).ok()?, contents[1].load(terms, offset, bytes).ok()?];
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
}

/// The two must have made the same inputs and output; objects may have grown differently.
fn merge_worlds(a: &Arc<World>, b: &Arc<World>) -> Option<Arc<World>> {
    if Arc::ptr_eq(a, b) {
        return Some(a.clone());
    }
    let same_side = a.earlier.as_ref().map(Arc::as_ptr) == b.earlier.as_ref().map(Arc::as_ptr);
    if !same_side || a.inputs.len() != b.inputs.len() || !a.output.is(&b.output) || a.exit_handlers != b.exit_handlers {
        return None;
    }
    let mut world = World::clone(a);
    for (input, other) in world.inputs.iter_mut().zip(&b.inputs) {
        match (&mut input.kind, &other.kind) {
            _ if input.name != other.name => return None,
            (InputKind::Object(x), InputKind::Object(y))
                if (x.object, x.base, x.scanning) == (y.object, y.base, y.scanning) =>
            {
                // A scan is checked only where it lengthens the object.
                if x.scanning.is_some() && x.reached != y.reached {
                    return None;
                }
                for &stretch in &y.stretches {
                    match x.stretches.iter_mut().find(|own| own.site == stretch.site) {
                        Some(own) if own.count < stretch.count => *own = stretch,
                        Some(_) => {}
                        None => x.stretches.push(stretch),
                    }
                }
                x.reached = x.reached.start.min(y.reached.start)..x.reached.end.max(y.reached.end);
                x.reachable = x.reachable.start.min(y.reachable.start)..x.reachable.end.max(y.reachable.end);
                let new: Vec<_> =
                    y.reached_symbolically.iter().filter(|access| !x.reached_symbolically.contains(access)).collect();
                x.reached_symbolically.extend(new);
            }
            (x, y) if x == y => {}
            _ => return None,
        }
    }
    Some(Arc::new(world))
}
