//! One path at a time, for a person who chooses at each fork and may go back.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Runner;
use super::confirm::confirm;
use crate::inputs::{self, Input, Inputs};
use crate::interp::Interpreter;
use crate::machine::{Image, Machine, Source, State};
use crate::outcome::{Ending, Witness};
use crate::program::Operation;
use crate::record;
use crate::solver::Model;
use crate::source::description::Role;
use crate::term::Term;

/// Each stop keeps a whole state.
const MOST_REMEMBERED: usize = 100_000;
/// With more, a step stops short, in the middle of a line or inside the library.
const MOST_WAYS: usize = 12;
const MOST_INSTRUCTIONS: u64 = 10_000_000;

/// A state between two steps.
#[derive(Clone)]
pub struct Stop {
    pub state: Box<State>,
    pub ending: Option<Ending>,
}

/// A line of source, or else an instruction, in one call.
#[derive(PartialEq)]
struct Place {
    depth: usize,
    function: u32,
    position: u32,
}

pub struct Stepper<'a> {
    runner: &'a Runner<'a>,
    interpreter: Interpreter<'a>,
    here: Stop,
    earlier: VecDeque<Stop>,
    /// Where the next step may lead, once that is known.
    ways: Option<Vec<Stop>>,
}

/// Whether a person steps through the function: its call is one step otherwise.
pub fn is_stepped_through(image: &Image, function: u32) -> bool {
    let (program, own) = (&image.program, image.program.function(function));
    function == image.settings.entry
        || !own.built_in && matches!(program.role(&own.ir), Role::Root | Role::Imported | Role::Test)
}

/// `None` where there is nothing to show.
fn place(image: &Image, state: &State) -> Option<Place> {
    let frame = state.frames.last().filter(|frame| is_stepped_through(image, frame.function))?;
    let (detail, ir) = (image.detail(frame.site()), &image.program.function(frame.function).ir);
    let result = image.code(frame.function).instructions[frame.pc as usize].result;
    let position = match detail.operation {
        Operation::Pause(_) => None,
        Operation::Move if result as usize >= ir.temporaries.len() => None,
        _ if image.program.sources.description(ir.span.file).has_checks => {
            detail.source.map(|(line, _)| line).filter(|&line| line > 0)
        }
        _ => Some(detail.span.start),
    };
    Some(Place { depth: state.frames.len(), function: frame.function, position: position? })
}

impl<'a> Stepper<'a> {
    /// It stands before the call of the entry. With given inputs, nothing forks.
    pub fn new(runner: &'a Runner<'a>, inputs: Option<&'a Witness>) -> Stepper<'a> {
        let mut machine = runner.machine();
        machine.source = inputs.map_or(Source::Symbolic, Source::Given);
        // Threads need a search, and then take their usual schedule since nothing here backtracks.
        machine.search = inputs.is_none().then(|| Arc::new(()));
        let here = Stop { state: machine.state.clone(), ending: None };
        let interpreter = Interpreter::new(runner.executable, machine);
        Stepper { runner, interpreter, here, earlier: VecDeque::new(), ways: None }
    }

    pub fn here(&self) -> &Stop {
        &self.here
    }

    /// The line that runs next, of the source or else of the IL.
    pub fn line(&self) -> Option<u32> {
        let image = self.interpreter.machine.image;
        let location = record::Location::new(image, self.here.state.frames.last()?.site());
        Some(location.source.as_ref().filter(|_| location.is_translated()).map_or(location.line, |source| source.line))
    }

    /// The machine, with the state that the stepper is at.
    pub fn machine(&mut self) -> &mut Machine<'a> {
        self.interpreter.machine.state.clone_from(&self.here.state);
        &mut self.interpreter.machine
    }

    /// The machine, with the state of this stop.
    pub fn at(&mut self, stop: &Stop) -> &mut Machine<'a> {
        self.interpreter.machine.state.clone_from(&stop.state);
        &mut self.interpreter.machine
    }

    /// The stops that one step can lead to. There are several where inputs decide, and none after the end.
    pub fn ways(&mut self) -> &[Stop] {
        if self.ways.is_none() {
            self.ways = Some(if self.here.ending.is_some() { Vec::new() } else { self.follow_all() });
        }
        self.ways.as_deref().unwrap_or_default()
    }

    /// Takes the way that has this position among [`Stepper::ways`].
    pub fn take(&mut self, way: usize) {
        let next = self.ways()[way].clone();
        self.earlier.push_back(std::mem::replace(&mut self.here, next));
        self.earlier.drain(..self.earlier.len().saturating_sub(MOST_REMEMBERED));
        self.ways = None;
    }

    /// False at the earliest stop that is remembered.
    pub fn back(&mut self) -> bool {
        self.ways = None;
        self.earlier.pop_back().map(|stop| self.here = stop).is_some()
    }

    /// Makes this stop the earliest.
    pub fn forget_earlier(&mut self) {
        self.earlier.clear();
    }

    fn follow_all(&mut self) -> Vec<Stop> {
        let image = self.interpreter.machine.image;
        let origin = place(image, &self.here.state);
        let has_arrived = |state: &State| place(image, state).is_some_and(|own| Some(own) != origin);
        let (mut ways, mut pending, mut instructions) = (Vec::new(), vec![self.here.state.clone()], 0);
        while let Some(state) = pending.pop() {
            self.interpreter.machine.state = state;
            let mut ending = None;
            while ways.len() + pending.len() < MOST_WAYS && instructions < MOST_INSTRUCTIONS {
                instructions += 1;
                ending = self.interpreter.run_one().err().map(|ending| *ending);
                let machine = &mut self.interpreter.machine;
                // The copy that a branch makes has taken its side, where any other runs the instruction again.
                let other_side = machine.forks.pop_if(|copy| self.interpreter.forked_at.is_some() && has_arrived(copy));
                pending.append(&mut machine.forks);
                if let Some(state) = other_side {
                    ways.push(Stop { state, ending: None });
                }
                if ending.is_some() || has_arrived(&machine.state) {
                    break;
                }
            }
            ending.iter_mut().for_each(|ending| self.interpreter.machine.excuse(ending));
            ways.push(Stop { state: self.interpreter.machine.state.clone(), ending });
        }
        if ways.iter().any(|way| !matches!(way.ending, Some(Ending::Excluded))) {
            ways.retain(|way| !matches!(way.ending, Some(Ending::Excluded)));
        }
        let order = |way: &Stop| place(image, &way.state).map(|own| (way.ending.is_some(), own.position));
        ways.sort_by_key(order);
        ways
    }

    /// Values for the inputs that lead here.
    pub fn model(&mut self) -> Model {
        let ending = self.here.ending.clone();
        let machine = self.machine();
        let mut preferences = inputs::small_input_preferences(machine);
        if let Some(Ending::Fault(fault)) = &ending {
            preferences.splice(0..0, fault.preferences.iter().copied());
        }
        machine.solver.preferred_model(machine.terms, &machine.state.path, &preferences)
    }

    /// The fault that the path has ended in, as a concrete run meets it.
    pub fn fault(&mut self) -> Option<record::Fault> {
        let Some(Ending::Fault(fault)) = self.here.ending.clone() else { return None };
        let (model, machine) = (self.model(), &self.interpreter.machine);
        match machine.given() {
            Some(inputs) => Some(record::Fault::new(machine, &fault, inputs.clone())),
            None => confirm(self.runner, machine, &fault, &model),
        }
    }
}

/// What the machine's path has assumed since an earlier state, but for where qsym has put the objects of inputs.
pub fn conditions_since(machine: &Machine, earlier: Option<&State>) -> Vec<Term> {
    let path = &machine.state.path;
    let mut conditions =
        earlier.map_or_else(|| path.constraints(), |earlier| path.constraints_since(&earlier.path.common(path)));
    for pointee in machine.state.get::<Inputs>().list.iter().filter_map(Input::pointee) {
        let placement = pointee.pointer.map(|pointer| machine.terms.equals(pointer, pointee.base));
        conditions.retain(|&condition| Some(condition) != placement);
    }
    conditions
}
