//! When a join would cost more than it saves. A value that steers the program, as an index or a
//! loop's bound does, is cheaper left concrete on two paths.

use crate::machine::{Machine, State};
use crate::memory::{ObjectId, Provenance, Site, Storage, Value};
use crate::program::{Code, Usage};
use crate::term::{Op, Terms};

/// Why two states that met were not joined. `--stats` counts each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Refusal {
    /// They differ in their calls or stack objects.
    Frames,

    /// They have allocated or freed differently.
    Objects,
    ManyChanges,
    /// They differ in their inputs or output.
    World,
    NullTest,
    /// No condition was found that tells them apart.
    Condition,
    /// So many branches lie between them, as in a long `switch`, that each join would be a hard query.
    FarApart,
    SteeringValue,
    /// A pointer would have a choice of objects.
    PointerChoice,
    /// Swapping elements builds a sorting network, which is far harder than its paths.
    Reordering,
    /// A write at a symbolic index changes a run of cells, and a table of indices then nests choices.
    IndexTable,
}

/// A cell of memory on which two states disagree.
pub struct Change {
    pub object: ObjectId,
    pub offset: u64,
    pub bytes: u8,
    pub values: [Value; 2],
}

/// The sides of a `jnz` that go their own way. Each way out of a loop has its own count of
/// iterations, which would become symbolic. That pays only in a search through a fixed range,
/// such as a decoder's through its alphabet.
pub fn parting_sides(machine: &Machine, state: &State, branch: Site) -> [bool; 2] {
    let code = machine.image.code(branch.function);
    let block = code.block_at(branch.pc);
    let is_search = |header: crate::ir::BlockId| {
        let header = &code.blocks[header.0 as usize];
        let is_concrete = |&slot: &u32| state.slot(slot).is_known();
        !header.has_effects && header.guards.iter().any(|guard| guard.iter().all(is_concrete))
    };
    block.exits.map(|exits| exits && !block.in_loop.is_some_and(is_search))
}

/// Whether choosing between the two would make symbolic what is now concrete, or is a fixed offset
/// from a pointer input.
fn loses_concreteness(terms: &Terms, values: [Value; 2]) -> bool {
    let is_fixed = |value: &Value| match value.implied_origin(terms).provenance(terms) {
        Provenance::Input(root) => {
            terms.split_constant(value.term(terms, 64)).0 == root && terms.under(Op::Ite, root).is_none()
        }
        _ => value.is_known(),
    };
    values.iter().all(|value| value.is_defined()) && values.iter().any(is_fixed)
}

/// Weighs the slots of each frame in turn, from the outermost.
#[derive(Default)]
pub struct Steering {
    /// Whether the current frame's result steers one of its callers.
    result_steers: bool,
}

impl Steering {
    pub fn weigh(
        &self,
        terms: &Terms,
        (code, pc): (&Code, usize),
        after_call: bool,
        slot: usize,
        values: [Value; 2],
    ) -> Result<(), Refusal> {
        let just_returned = after_call && code.instructions[pc - 1].result as usize == slot;
        let value = Usage::result_of(code, pc.saturating_sub(1)).filter(|_| just_returned).unwrap_or(slot);
        let is_costly = code.usage().steers(value, self.result_steers) && loses_concreteness(terms, values);
        if is_costly { Err(Refusal::SteeringValue) } else { Ok(()) }
    }

    pub fn enter_call(&mut self, code: &Code, pc: usize) {
        self.result_steers =
            Usage::result_of(code, pc).is_some_and(|value| code.usage().steers(value, self.result_steers));
    }
}

pub fn weigh_memory(machine: &Machine, state: &State, changes: &[Change]) -> Result<(), Refusal> {
    let steers = |object: ObjectId, offset: Option<u64>| {
        let is_global =
            state.memory.get(&machine.image.globals, object).is_some_and(|own| own.storage == Storage::Global);
        let fields = machine.image.steering_fields();
        fields.contains(&(Some(object), offset)) || fields.contains(&(None, offset)) && (!is_global || offset > Some(0))
    };
    changes.iter().try_for_each(|&Change { object, offset, bytes, values: values @ [x, y] }| {
        let is_chosen =
            |other: &&Change| other.object == object && other.values.iter().any(|value| value.is_symbolic());
        if x.origin() != y.origin() && values.iter().any(|value| value.origin().as_object().is_some()) {
            Err(Refusal::PointerChoice)
        } else if x.is_symbolic() && changes.iter().any(|other| other.values[1] == x) {
            Err(Refusal::Reordering)
        } else if bytes >= 4 && loses_concreteness(machine.terms, values) && steers(object, Some(offset)) {
            Err(Refusal::SteeringValue)
        } else if steers(object, None) && changes.iter().filter(is_chosen).nth(3).is_some() {
            Err(Refusal::IndexTable)
        } else {
            Ok(())
        }
    })
}
