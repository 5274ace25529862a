//! A fault with what is needed to act on it, taken from the concrete run that met it.

use serde::{Deserialize, Serialize};

use super::Location;
use super::described::{Described, describe};
use super::fingerprint::fingerprint;
use super::objects::Object;
use super::readable::readable_inputs;
use super::threads::{self, Step, Thread};
use crate::inputs::{self, Inputs};
use crate::ir::{BlockId, Jump};
use crate::machine::Machine;
use crate::outcome::{self, FaultKind, SourceLine, Witness};

const MOST_CALLERS: usize = 32;
const MOST_TURNS: usize = 200;

/// A bug, and inputs that show it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fault {
    /// What kind of bug it is.
    pub kind: FaultKind,
    /// What happened, for a person.
    pub message: String,
    /// The function that the inputs are given to.
    #[serde(default)]
    pub entry: String,
    /// The instruction to blame.
    pub location: Location,
    /// The calls that led there, innermost first; at most 32.
    #[serde(default)]
    pub callers: Vec<Location>,
    /// The memory that was misused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object: Option<Object>,
    /// Inputs on which a concrete run has the fault.
    pub inputs: Witness,
    /// The inputs in the source's own names and types, if a front end has given those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) source_inputs: Vec<String>,
    /// Those of the inputs that were seen to make no difference, and are not shown.
    #[serde(skip)]
    pub(crate) idle_inputs: Vec<std::sync::Arc<str>>,
    /// The statements in C that make the entry's objects and call it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) calls: Vec<String>,
    /// What the witness takes to be so, each with its source.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) facts: Vec<String>,
    /// For a race, its two sides. For a deadlock, each thread that waits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) threads: Vec<Thread>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) schedule: Vec<Step>,
    /// An expression for `requires` that rules the witness out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) requires: Option<String>,
    /// The other rows of a table that reach it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) other_entries: Vec<String>,
    /// The other faults that have the same cause.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) alike: Vec<Fault>,
    /// Whether its inputs have bytes that whoever feeds the program may choose.
    #[serde(skip)]
    pub(crate) has_outside_bytes: bool,
    /// Stays the same while the faulty line does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fingerprint: Option<String>,
    /// The last turns on the way here, if the run recorded its blocks.
    #[serde(skip)]
    pub(crate) trace: Vec<Turn>,
}

/// The start of a function, or a branch.
#[derive(Debug, Clone)]
pub struct Turn {
    pub location: Location,
    /// For a branch, whether its condition held.
    pub holds: Option<bool>,
}

impl Fault {
    pub(crate) fn new(machine: &Machine, fault: &outcome::Fault, inputs: Witness) -> Fault {
        let image = machine.image;
        let mut location = Location::new(image, fault.site);
        // A failed `assert` names its line, and `dbgloc` may know its column too.
        let is_known = |stated: &SourceLine| {
            location.source.as_ref().is_some_and(|known| location.is_translated() && known.line == stated.line)
        };
        // harec is given copies of the files, and its aborts name those.
        let real_name = location
            .source
            .as_ref()
            .filter(|_| image.program.sources.description(image.detail(fault.site).span.file).module.is_some());
        let named = |stated: SourceLine| SourceLine {
            file: real_name.map_or(stated.file, |known| known.file.clone()),
            ..stated
        };
        location.source = fault
            .source
            .clone()
            .filter(|stated| !is_known(stated) || real_name.is_some())
            .map(named)
            .or(location.source.clone());
        // A leak is blamed on a call that has long returned.
        let frames = Vec::from_iter(machine.state.own_frames(image).filter(|_| fault.kind != FaultKind::Leak));
        // A function that waits for an initialiser has not called it.
        let callers = frames.windows(2).take_while(|pair| !pair[0].interrupts || pair[1].pc > 0).map(|pair| pair[1]);
        let (Described { calls, inputs: source_inputs }, function) =
            (describe(machine, &inputs), &image.program.function(fault.site.function).ir);
        Fault {
            fingerprint: Some(fingerprint(&image.program.sources, function, fault.kind, &location)),
            calls,
            facts: Vec::from_iter(
                fault
                    .object
                    .filter(|_| fault.kind == FaultKind::OutOfBounds)
                    .and_then(|id| inputs::fact_about(machine, id)),
            ),
            requires: None,
            idle_inputs: Vec::new(),
            threads: threads::parties(machine),
            schedule: threads::schedule(
                machine,
                Some(&location).filter(|_| !matches!(fault.kind, FaultKind::Deadlock | FaultKind::Leak)),
            ),
            other_entries: Vec::new(),
            alike: Vec::new(),
            has_outside_bytes: machine
                .state
                .get::<Inputs>()
                .list
                .iter()
                .any(|input| inputs::holds_bytes(machine, input)),
            trace: trace(machine),
            kind: fault.kind,
            message: fault.message.clone(),
            entry: image.program.title(image.settings.entry).into(),
            location,
            callers: callers.take(MOST_CALLERS).map(|frame| Location::new(image, frame.site())).collect(),
            object: fault.object.and_then(|id| Object::new(machine, id)),
            source_inputs,
            inputs,
        }
    }

    /// A line for each input, for a person.
    pub(crate) fn shown_inputs(&self) -> Vec<String> {
        if self.source_inputs.is_empty() && self.calls.is_empty() {
            let lines = self.inputs.0.iter().zip(readable_inputs(&self.inputs));
            lines.filter(|(input, _)| !self.idle_inputs.contains(&input.name)).map(|(_, line)| line).collect()
        } else {
            self.source_inputs.clone()
        }
    }

    /// Whether one mend is likely to remove both: they are at one line, or misuse one object alike.
    pub(crate) fn has_cause_of(&self, other: &Fault) -> bool {
        let line = |fault: &Fault| fault.location.source.as_ref().map(|source| (source.file.clone(), source.line));
        let is_near = self.location.function == other.location.function && self.location.file == other.location.file;
        let has_one_cause = match (&self.object, &other.object) {
            (Some(own), Some(others)) if own.released.is_some() => own.released == others.released,
            (Some(own), Some(others)) => {
                is_near && (&own.storage, &own.allocated) == (&others.storage, &others.allocated)
            }
            (own, others) => is_near && own.is_none() && others.is_none(),
        };
        line(self).is_some() && line(self) == line(other) || self.kind == other.kind && has_one_cause
    }

    /// Two faults of one kind at one place are one bug, however many instructions the place has.
    pub(crate) fn is_same(&self, other: &Fault) -> bool {
        let (own, others) = (&self.location, &other.location);
        self.kind == other.kind && (own == others || own.is_translated() && own.source == others.source)
    }
}

fn trace(machine: &Machine) -> Vec<Turn> {
    let program = &machine.image.program;
    let turn = |mark: u32| {
        let function = Some(program.function(program.owner_of(mark))).filter(|function| !function.built_in)?;
        let Some(exit) = (mark - function.first_mark).checked_sub(1) else {
            return Some(Turn { location: Location::of_function(program, &function.ir), holds: None });
        };
        let block =
            Some(&function.ir.blocks[exit as usize / 2]).filter(|block| matches!(block.jump, Jump::IfNonZero(..)))?;
        Some(Turn {
            location: Location::within(program, &function.ir, BlockId(exit / 2), block.jump_span),
            holds: Some(exit % 2 == 0),
        })
    };
    let mut turns =
        Vec::from_iter(Vec::from_iter(machine.state.trail.marks()).into_iter().rev().filter_map(turn).take(MOST_TURNS));
    turns.reverse();
    turns
}
