//! One path, with inputs that take it.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::described::describe;
use super::{Gap, Variables, literal, readable};
use crate::inputs;
use crate::ir::{AbiType, BlockId};
use crate::machine::{Event, Image, Machine};
use crate::memory::Value;
use crate::outcome::{ALWAYS_WRITTEN, Bits, Ending, FaultKind, Witness};
use crate::solver::Model;

/// A local with more nodes than this is elided.
const LARGEST_LOCAL: usize = 400;

/// How a path ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// The function returns.
    Return,
    /// At `hlt`, or at a fault that is allowed.
    Halt,
    /// The program calls `exit`.
    Exit,
    /// At a bug.
    Fault,
    /// It could not be followed further.
    Gap,
}

/// One way through a function.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Path {
    /// How it ends.
    pub outcome: Outcome,
    /// What is returned for these inputs, or the exit status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Bits>,
    /// For [`Outcome::Fault`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<FaultKind>,
    /// For [`Outcome::Gap`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
    /// Inputs that take this path.
    pub inputs: Witness,
    /// The labels passed, as `FUNCTION@LABEL` outside the entry function. After the first 100,000,
    /// only those that a branch on an input chose.
    pub blocks: Vec<Arc<str>>,
    /// The temporaries of the last frame, in SMT-LIB syntax. `*NAME` is what a stack slot holds.
    /// Where the source names its variables, these are shown instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) locals: Option<IndexMap<String, String>>,
    /// The same in the source's notation, if the path is to be shown as text and a front end has named them.
    #[serde(skip)]
    pub(crate) variables: Option<IndexMap<String, String>>,
    /// The labels that branches on inputs chose, or for translated IL their places and outcomes.
    #[serde(skip)]
    pub(crate) choices: Vec<Arc<str>>,
    /// The inputs in the source's own names and types, if the path is to be shown as text.
    #[serde(skip)]
    pub(crate) source_inputs: Option<Vec<String>>,
}

impl Path {
    /// How it ends, for a person.
    pub(crate) fn ending(&self) -> String {
        let literal = if self.source_inputs.is_some() { readable } else { literal };
        match (self.fault, &self.gap, self.outcome, &self.result) {
            (Some(kind), ..) => format!("Fault: {kind}"),
            (_, Some(gap), ..) => format!("Gap: {}", gap.message),
            (.., Outcome::Exit, Some(status)) => format!("Exiting with status {}", literal(status)),
            (.., Outcome::Return, Some(result)) => format!("Returning {}", literal(result)),
            (.., Outcome::Return, None) => "Returning".into(),
            _ => "Halting executing".into(),
        }
    }
}

/// Turns ended states into paths.
pub struct Recorder {
    /// For each function, the block that each of its coverage marks leads into.
    labels: Vec<OnceLock<Vec<Option<Arc<str>>>>>,
}

impl Recorder {
    pub fn new(image: &Image) -> Recorder {
        Recorder { labels: image.program.functions.iter().map(|_| OnceLock::new()).collect() }
    }

    /// `None` outside the user's own code.
    fn label(&self, image: &Image, mark: u32) -> Option<Arc<str>> {
        let number = image.program.owner_of(mark);
        let function = Some(image.program.function(number)).filter(|function| !function.built_in)?;
        let labels = self.labels[number as usize].get_or_init(|| {
            let name = |target: BlockId| match &function.ir.blocks[target.0 as usize].label {
                label if number == image.settings.entry => Arc::from(&**label),
                label => format!("{}@{label}", function.ir.name).into(),
            };
            let marks = function.first_mark..=function.first_mark + 2 * function.ir.blocks.len() as u32;
            marks.map(|mark| function.mark_target(mark).map(name)).collect()
        });
        labels[(mark - function.first_mark) as usize].clone()
    }

    pub fn record(&self, machine: &Machine, ending: &Ending, model: &Model) -> Path {
        let (image, state) = (machine.image, &machine.state);
        let label = |mark: u32| self.label(image, mark);
        let choice =
            |event: &Event| match event {
                Event::Branch { site, side } => {
                    let (branch, function) = (
                        &image.code(site.function).instructions[site.pc as usize],
                        &image.program.function(site.function).ir,
                    );
                    let label = label(branch.mark + *side as u32)?;
                    let source = function
                        .debug_file
                        .as_ref()
                        .zip(image.detail(*site).source)
                        .filter(|_| image.program.signature(function).is_some());
                    Some(source.map_or(label, |(file, (line, column))| {
                        format!("{file}:{line}:{column} is {}", *side == 0).into()
                    }))
                }
                _ => None,
            };
        let (inputs, is_described) = (
            inputs::witness_of(machine, model),
            image.settings.record.events && image.program.signature(image.entry()).is_some(),
        );
        let mut path = Path {
            outcome: Outcome::Halt,
            result: None,
            fault: None,
            gap: None,
            source_inputs: is_described.then(|| describe(machine, &inputs).lines()),
            inputs,
            blocks: state.trail.marks().filter_map(label).collect(),
            locals: image.settings.record.locals.then(|| locals(machine)),
            variables: (is_described && image.settings.record.locals).then(|| variables(machine)),
            choices: state.events.oldest_first().into_iter().filter_map(choice).collect(),
        };
        match ending {
            Ending::Return(value) => {
                (path.outcome, path.result) = (Outcome::Return, value.and_then(|value| result(machine, value, model)))
            }
            Ending::Exit(status) => {
                let status = Bits::Integer(model.evaluate(machine.terms, *status), status.width());
                (path.outcome, path.result) = (Outcome::Exit, Some(status));
            }
            Ending::Fault(fault) => (path.outcome, path.fault) = (Outcome::Fault, Some(fault.kind)),
            Ending::Gap(gap) => (path.outcome, path.gap) = (Outcome::Gap, Some(Gap::new(image, gap))),
            Ending::Halt | Ending::Excluded => {}
        }
        path
    }
}

fn result(machine: &Machine, value: Value, model: &Model) -> Option<Bits> {
    let terms = machine.terms;
    let bits = |width: u8| model.evaluate(terms, value.term(terms, width));
    Some(match machine.image.entry().returns.as_ref()? {
        AbiType::Base(class) if class.is_float() => Bits::Float(bits(class.bits()), class.bits()),
        AbiType::Base(class) => Bits::Integer(bits(class.bits()), class.bits()),
        AbiType::SubWord { bits: width, .. } => Bits::Integer(bits(*width), *width),
        AbiType::Aggregate(aggregate) => {
            let content = &machine.object(value.origin().as_object()?).content;
            let byte = |offset| Some(model.evaluate(terms, content.load(terms, offset, 1).ok()?.term(terms, 8)) as u8);
            Bits::Bytes((0..aggregate.size.min(ALWAYS_WRITTEN)).map(byte).collect::<Option<_>>()?)
        }
    })
}

/// Those of the innermost call whose variables are known.
fn variables(machine: &Machine) -> IndexMap<String, String> {
    let program = &machine.image.program;
    let mut frames = machine.state.own_frames(machine.image);
    let frame = frames.find(|frame| program.signature(&program.function(frame.function).ir).is_some());
    frame.map(|&frame| Variables::new(machine, frame).all()).unwrap_or_default()
}

/// A temporary that holds nothing yet is left out.
fn locals(machine: &Machine) -> IndexMap<String, String> {
    let (terms, state) = (machine.terms, &machine.state);
    let Some(frame) = state.own_frames(machine.image).next() else {
        return IndexMap::new();
    };
    let (program, ir) = (&machine.image.program, &machine.image.program.function(frame.function).ir);
    let signature = program.signature(ir);
    let shown = machine.image.code(frame.function).locals.iter().filter_map(|(name, slot, width)| {
        let name = match signature {
            Some((own, _)) => {
                &own.parameters
                    .iter()
                    .chain(&own.locals)
                    .find(|variable| Some(&*variable.slot) == name.strip_prefix('*'))?
                    .name
            }
            None if program.sources.description(ir.span.file).module.is_some() => return None,
            None => name,
        };
        let value = state.registers[(frame.base + slot) as usize];
        let is_unset = value.undefined(terms, *width).is(crate::term::mask(*width));
        (!is_unset).then(|| (name.clone(), terms.to_smt(value.term(terms, *width), LARGEST_LOCAL)))
    });
    shown.collect()
}
