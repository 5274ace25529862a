//! The steps of a path, each with what it changed. Steps that the path before it had are not repeated.

use colored::Color;
use serde::Serialize;

use super::Style;
use crate::ir::{AbiType, Class};
use crate::list::List;
use crate::machine::{Effect, Event, Executed, Machine};
use crate::memory::{Memory, Object, ObjectId, Site, Storage, Value};
use crate::outcome::Ending;
use crate::program::successors;
use crate::record::Location;
use crate::record::Notation;
use crate::term::Term;

const MOST_BYTES_SHOWN: usize = 8;
const MOST_BYTES_COMPARED: usize = 4096;
const WIDEST_INSTRUCTION: usize = 36;

#[derive(Serialize)]
pub struct TraceStep {
    /// From 1. A path has the steps of the one before it, up to its own first.
    number: usize,
    location: Location,
    instruction: String,
    #[serde(skip)]
    block: String,
    /// To temporaries, memory and the flow of control.
    changes: Vec<String>,
    /// What was added to the path condition.
    constraints: Vec<String>,
}

#[derive(Default)]
pub struct Tracer {
    previous: List<Event>,
}

impl Tracer {
    pub fn trace(&mut self, machine: &Machine, ending: &Ending) -> Vec<TraceStep> {
        let events = &machine.state.events;
        let shared = events.common(&self.previous).len();
        let start = Memory::new(machine.image.globals.len(), machine.space());
        let mut walk = Walk { machine, notation: Notation::new(machine), memory: &start, count: 0, steps: Vec::new() };
        // A branch adds its constraint after its step; any other instruction, before.
        let (mut waiting, mut branch) = (Vec::new(), None);
        for (position, event) in events.oldest_first().into_iter().enumerate() {
            match event {
                Event::Step(executed) if walk.is_shown(executed) => {
                    walk.count += 1;
                    if position >= shared {
                        let changes = walk.changes(executed);
                        walk.push(executed.site, changes, &waiting);
                    }
                    waiting.clear();
                    walk.memory = &executed.memory;
                }
                Event::Constraint { site, constraint } if branch == Some(*site) => {
                    if let Some(step) = walk.steps.last_mut() {
                        step.constraints.push(walk.notation.term(*constraint));
                    }
                }
                Event::Constraint { constraint, .. } => waiting.push(*constraint),
                _ => {}
            }
            branch = if let Event::Branch { site, .. } = event { Some(*site) } else { None };
        }
        let last_change = match ending {
            Ending::Return(_) | Ending::Excluded => None,
            Ending::Halt => Some("halts".to_owned()),
            Ending::Exit(status) => Some(format!("exits with {}", walk.notation.term(*status))),
            Ending::Fault(fault) => Some(format!("fault: {}", fault.kind)),
            Ending::Gap(gap) => Some(format!("gap: {}", gap.reason.code())),
        };
        if let Some(change) = last_change {
            walk.count += 1;
            walk.push(machine.site(), vec![change], &waiting);
        }
        self.previous = events.clone();
        walk.steps
    }
}

struct Walk<'a, 'm> {
    machine: &'a Machine<'m>,
    notation: Notation<'a, 'm>,
    /// As the last step that counts left it.
    memory: &'a Memory,
    count: usize,
    steps: Vec<TraceStep>,
}

impl Walk<'_, '_> {
    /// A call into the library is one step, and the moves that feed a phi are none.
    fn is_shown(&self, Executed { site, effect, .. }: &Executed) -> bool {
        let program = &self.machine.image.program;
        !program.function(site.function).built_in
            && match *effect {
                Effect::Assigned { slot, .. } => (slot as usize) < program.function(site.function).ir.temporaries.len(),
                Effect::Entered { function, .. } => !program.function(function).built_in,
                _ => true,
            }
    }

    fn push(&mut self, site: Site, changes: Vec<String>, constraints: &[Term]) {
        self.steps.push(TraceStep {
            number: self.count,
            location: Location::new(self.machine.image, site),
            instruction: self.notation.instruction(site),
            block: self.notation.block(site),
            changes,
            constraints: constraints.iter().map(|&constraint| self.notation.term(constraint)).collect(),
        });
    }

    fn changes(&self, Executed { site, effect, memory }: &Executed) -> Vec<String> {
        let (image, notation) = (self.machine.image, &self.notation);
        let ir = &image.program.function(site.function).ir;
        let mut changes = match *effect {
            Effect::None => Vec::new(),
            Effect::Assigned { slot, value } => vec![self.assignment(site.function, slot, value, memory)],
            Effect::Stored { address, bytes, value } => {
                let [address, value] =
                    [(address, 64), (value, 8 * bytes)].map(|(bits, width)| notation.value(memory, bits, width));
                return vec![format!("[{address}] = {value}")];
            }
            Effect::Jumped { side } => {
                let is_branch = successors(&ir.blocks[image.detail(*site).block.0 as usize]).len() == 2;
                Vec::from_iter(is_branch.then(|| format!("goes to {}", notation.side(*site, side))))
            }
            Effect::Entered { function, ref parameters } => {
                let slots = image.code(function).parameters.iter().zip(parameters);
                slots.map(|(&slot, &value)| self.assignment(function, slot, value, memory)).collect()
            }
            Effect::Returned(value) => {
                let class = ir.returns.as_ref().map_or(Class::Long, AbiType::class);
                vec![format!("returns {}", notation.of_class(memory, value, class))]
            }
        };
        changes.extend(self.memory.differing(memory).into_iter().flat_map(|id| self.object_changes(id, memory)));
        changes
    }

    fn assignment(&self, function: u32, slot: u32, value: Value, memory: &Memory) -> String {
        let image = self.machine.image;
        let temporary = &image.program.function(function).ir.temporaries[slot as usize];
        // A stack slot that is only loaded and stored lives in its address's place.
        match image.code(function).locals.iter().find(|(name, own, _)| *own == slot && name.starts_with('*')) {
            Some(&(_, _, width)) => format!("[%{}] = {}", temporary.name, self.notation.value(memory, value, width)),
            None => format!("%{} = {}", temporary.name, self.notation.of_class(memory, value, temporary.class)),
        }
    }

    fn object_changes(&self, id: ObjectId, memory: &Memory) -> Vec<String> {
        let (globals, name) = (&self.machine.image.globals, self.notation.object(memory, id));
        let size = |object: &Object| object.size.map(|size| self.notation.term(size)).unwrap_or_default();
        match (self.memory.get(globals, id), memory.get(globals, id)) {
            (None, Some(new))
                if !matches!(new.storage, Storage::Input | Storage::Library) && new.released.is_none() =>
            {
                vec![format!("{name} is {} new bytes", size(new))]
            }
            (Some(old), new) if old.released.is_none() && new.is_none_or(|new| new.released.is_some()) => {
                Vec::from_iter(
                    (old.storage != Storage::Stack)
                        .then(|| format!("{} is freed", self.notation.object(self.memory, id))),
                )
            }
            (Some(old), Some(new)) => self.written_bytes(id, old, new, memory),
            _ => Vec::new(),
        }
    }

    fn written_bytes(&self, id: ObjectId, old: &Object, new: &Object, memory: &Memory) -> Vec<String> {
        let terms = self.machine.terms;
        let size = new.size.map_or(u64::MAX, |size| terms.bounds(size).max);
        let suspects: Vec<u64> = match old.content.differing(&new.content) {
            Some(chunks) => chunks.flatten().filter(|&offset| offset < size).take(MOST_BYTES_COMPARED).collect(),
            None => (0..size).take(MOST_BYTES_COMPARED).collect(),
        };
        let changed = suspects.into_iter().filter_map(|offset| {
            let [before, after] = [old, new].map(|object| object.content.load(terms, offset, 1).ok());
            after.filter(|_| before != after).map(|byte| (offset, byte))
        });
        let line = |(offset, byte)| {
            format!(
                "[{}] = {}",
                self.notation.address(memory, id, Term::long(offset)),
                self.notation.value(memory, byte, 8)
            )
        };
        let mut lines: Vec<String> = changed.take(MOST_BYTES_SHOWN + 1).map(line).collect();
        if let Some(last) = lines.get_mut(MOST_BYTES_SHOWN) {
            *last = format!("and more of {}", self.notation.object(memory, id));
        }
        lines
    }
}

impl TraceStep {
    pub fn table(steps: &[TraceStep], path: u64, style: Style) -> String {
        let widest =
            |text: fn(&TraceStep) -> &String| steps.iter().map(|step| text(step).chars().count()).max().unwrap_or(0);
        let (blocks, instructions) =
            (widest(|step| &step.block), widest(|step| &step.instruction).min(WIDEST_INSTRUCTION));
        let shared = steps.first().map_or(0, |step| step.number - 1);
        let title =
            if shared == 0 { format!("Path {path}:") } else { format!("Path {path}, as above up to step {shared}:") };
        let mut lines = vec![style.paint(&title, Color::Blue).into_owned()];
        for step in steps {
            let constraints =
                step.constraints.iter().map(|text| format!("{} {text}", style.paint("assumes", Color::Cyan)));
            let effects: Vec<String> = step.changes.iter().cloned().chain(constraints).collect();
            let mut effects = effects.iter().flat_map(|effect| effect.lines());
            let (TraceStep { number, block, instruction, .. }, first) = (step, effects.next().unwrap_or_default());
            lines.push(format!("{number:4}  {block:blocks$}  {instruction:instructions$}  {first}").trim_end().into());
            lines.extend(effects.map(|effect| format!("{:indent$}{effect}", "", indent = blocks + instructions + 10)));
        }
        lines.join("\n") + "\n"
    }
}
