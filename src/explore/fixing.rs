//! Where few bits of input matter and their terms cost more than their values would, each value gets a path of its own.
//!
//! The path's condition then fixes those inputs, so numbers take the place of their terms, and it runs on concretely.
//! Doing this or not never changes which faults there are.

use smallvec::SmallVec;

use crate::effort::{MILLISECOND, Work, cost};
use crate::inputs::Inputs;
use crate::machine::{Machine, State, States, Toil};
use crate::memory::{ObjectId, Value};
use crate::solver::PathCondition;
use crate::term::{Op, Tape, TapeStep, Term, TermMap, Terms};

/// One variable gives no more paths than this at once.
const MOST_VALUES: u64 = 256;
/// A search that fixes all inputs gives up on more values than this.
const MOST_ENUMERATED: u64 = 1 << 26;
const MOST_VARIABLES: usize = 64;
/// What it takes to start and to end a path.
const PATH_WORK: Work = 4 * cost::STATE;
/// A path that has spent less on terms is not looked at.
const LEAST_TOIL: Work = 16 * PATH_WORK;
/// Where other inputs stay open, all their paths are followed again for each value. Only a long stall is worth that.
const LEAST_STALL: Work = 50 * MILLISECOND;
/// It must also have cost so many times what the values would.
const STALL_MARGIN: Work = 8;
/// Looking at a state takes no more than one part in so many of the work.
const PATIENCE: Work = 32;

/// The terms that a state holds.
struct Holdings {
    tape: Tape,
    places: TermMap<u32>,
    objects: Vec<ObjectId>,
    /// Each byte of a small input that is read from its object's background.
    bytes: Vec<(ObjectId, u64, Term)>,
    /// Whether the tape has all the inputs that the path has met.
    is_whole: bool,
    /// What it took to collect them, which is about what it takes to rewrite them.
    work: Work,
}

/// Parts what an advance has taken among the states that it has left.
pub fn charge(states: &mut [Box<State>], before: Toil, work: Work, steps: u64) {
    let count = states.len().max(1) as u64;
    let on_terms = before.on_terms + work.saturating_sub(steps * cost::INSTRUCTION);
    let (on_terms, steps, patience) = (on_terms / count, (before.steps + steps) / count, before.patience / count);
    let toil = Toil { on_terms, steps, patience, ..before };
    states.iter_mut().for_each(|state| state.toil = toil);
}

/// The states that take the place of the machine's, the first to run last. `None` if it is to go on as it is.
pub fn fix_inputs(machine: &mut Machine) -> Option<States> {
    let (terms, toil) = (machine.terms, machine.state.toil);
    (toil.on_terms > toil.patience.max(LEAST_TOIL) && !machine.state.frames.is_empty()).then_some(())?;
    let began = terms.work();
    let holdings = Holdings::of(machine);
    let states = variables_to_fix(machine, &holdings, toil).and_then(|variables| split(machine, &holdings, &variables));
    machine.state.toil.patience = 2 * toil.on_terms + PATIENCE * (terms.work() - began);
    states
}

pub enum Fixed {
    Already,
    /// These take the place of the machine's state, the first to run last.
    Into(States),
    TooMany,
}

/// Fixes the inputs that the machine's state has made since it was last asked, whatever their terms would cost.
pub fn fix_new_inputs(machine: &mut Machine) -> Fixed {
    let inputs = machine.state.get::<Inputs>().list.len() as u32;
    if inputs == machine.state.toil.fixed_inputs || machine.state.frames.is_empty() {
        return Fixed::Already;
    }
    let (terms, holdings) = (machine.terms, Holdings::of(machine));
    let (_, variables) = holdings.open_variables(machine);
    if !holdings.is_whole || variables.len() > MOST_VARIABLES {
        return Fixed::TooMany;
    }
    if variables.is_empty() {
        machine.state.toil.fixed_inputs = inputs;
        return Fixed::Already;
    }
    let count = machine.solver.most_solutions(terms, &machine.state.path, &variables);
    let Some(mut states) = (count <= MOST_ENUMERATED).then(|| split(machine, &holdings, &variables)).flatten() else {
        return Fixed::TooMany;
    };
    let values = count.div_ceil(states.len() as u64) as u32;
    states.iter_mut().for_each(|state| state.toil.values = values);
    Fixed::Into(states)
}

/// Whether [`fix_inputs`] would split the machine's state, once that has been charged so much more.
pub fn would_pay(machine: &mut Machine, work: Work) -> bool {
    let toil = Toil { on_terms: machine.state.toil.on_terms + work, ..machine.state.toil };
    variables_to_fix(machine, &Holdings::of(machine), toil).is_some()
}

fn variables_to_fix(machine: &mut Machine, holdings: &Holdings, toil: Toil) -> Option<Vec<Term>> {
    let terms = machine.terms;
    let (variables, held) = holdings.open_variables(machine);
    let each_path = PATH_WORK + holdings.work + toil.steps * cost::INSTRUCTION;
    // A path that has made several inputs on its way is likely to make more.
    let is_done = machine.state.get::<Inputs>().list.iter().filter(|input| input.maker.is_some()).count() <= 1;
    let mut pays = |variables: &[Term], margin: Work| {
        (1..=MOST_VARIABLES).contains(&variables.len())
            && machine.solver.most_solutions(terms, &machine.state.path, variables)
                <= toil.on_terms / each_path / margin
    };
    if holdings.is_whole && is_done && pays(&held, 1) {
        return Some(held);
    }
    let asked = terms.variables(&[machine.latest_question]);
    let asked = Vec::from_iter(
        variables.iter().zip(held).filter(|(variable, _)| asked.contains(variable)).map(|(_, part)| part),
    );
    (toil.on_terms > LEAST_STALL && pays(&asked, STALL_MARGIN)).then_some(asked)
}

/// Fixes all the variables, or else the first if the others leave too many paths. Those then come back for the rest.
fn split(machine: &mut Machine, holdings: &Holdings, variables: &[Term]) -> Option<States> {
    let (terms, Toil { on_terms, steps, .. }) = (machine.terms, machine.state.toil);
    let is_last = machine.solver.most_solutions(terms, &machine.state.path, variables) <= MOST_VALUES;
    let mut cases: Vec<(PathCondition, SmallVec<[u64; 4]>)> = vec![(machine.state.path.clone(), SmallVec::new())];
    for &variable in variables {
        for (path, values) in std::mem::take(&mut cases) {
            match machine.solver.cases(terms, &path, variable, MOST_VALUES) {
                Some(each) => cases.extend(
                    each.into_iter().map(|(path, value)| (path, values.iter().copied().chain([value]).collect())),
                ),
                None if is_last => return None,
                None => {
                    cases.extend(ranges_of(machine, &path, variable)?.into_iter().map(|path| (path, SmallVec::new())))
                }
            }
        }
        if !is_last && cases.len() > 1 {
            break;
        }
    }
    let toil = match cases.first()?.1.len() == variables.len() {
        true => Toil { fixed_inputs: machine.state.get::<Inputs>().list.len() as u32, ..Toil::default() },
        false => Toil { on_terms: on_terms / cases.len() as Work * 2, steps, ..Toil::default() },
    };
    let fixed = |(path, values): (PathCondition, SmallVec<[u64; 4]>)| {
        let mut state = machine.state.fork(terms);
        (state.path, state.toil) = (path, toil);
        if values.len() == variables.len() {
            holdings.put_values(machine, &mut state, variables, &values);
        }
        state
    };
    Some(cases.into_iter().rev().map(fixed).collect())
}

/// A path for each of several ranges of a variable that has too many values for one split.
fn ranges_of(machine: &mut Machine, path: &PathCondition, variable: Term) -> Option<Vec<PathCondition>> {
    let terms = machine.terms;
    let (span, low) = machine.solver.bounds(terms, path, variable).shortest_range();
    let length = (span / MOST_VALUES + 1).max(MOST_VALUES);
    let mut paths = Vec::new();
    for first in (0..=span).step_by(length as usize) {
        let [least, most] =
            [first, span.min(first.saturating_add(length - 1))].map(|step| variable.like(low.wrapping_add(step)).raw());
        let mut path = path.clone();
        if machine.solver.assume(terms, &mut path, terms.between(variable, least, most))? {
            // A range that the solver does not see again would be split for ever.
            (machine.solver.bounds(terms, &path, variable).shortest_range().0 < span).then_some(())?;
            paths.push(path);
        }
    }
    // The caller takes a single path for one with a value.
    (paths.len() > 1).then_some(paths)
}

impl Holdings {
    fn of(machine: &Machine) -> Holdings {
        let (terms, state, began) = (machine.terms, &machine.state, machine.terms.work());
        let (mut held, mut objects, mut bytes) = (Vec::new(), Vec::new(), Vec::new());
        let mut is_whole = true;
        for (id, object) in state.memory.touched().into_iter().filter(|(_, object)| object.released.is_none()) {
            // `noting` skips a repeated term, which must not hide that this object has it too.
            held.push(Term::TRUE);
            let before = held.len();
            let size = object.size.map(|size| noting(&mut held)(size));
            object.content.rewritten(terms, &mut noting(&mut held));
            objects.extend((held.len() > before).then_some(id));
            match object.content.input().zip(size.and_then(Term::value).filter(|&size| size <= MOST_VARIABLES as u64)) {
                Some((name, size)) => bytes.extend((0..size).map(|at| (id, at, terms.byte_variable(name, at as i64)))),
                None => is_whole &= object.content.input().is_none(),
            }
        }
        bytes.retain(|&(id, at, byte)| machine.object(id).content.load_quickly(terms, at, 1) == Some(byte.into()));
        held.extend(bytes.iter().map(|&(.., byte)| byte));
        state.registers.iter().for_each(|value| _ = value.rewritten(terms, &mut noting(&mut held)));
        terms.spend(cost::ITEM * (state.registers.len() + held.len()) as Work);
        let tape = Tape::new(terms, &held);
        let places = held.into_iter().zip(tape.roots.iter().copied()).collect();
        Holdings { tape, places, objects, bytes, is_whole, work: terms.work() - began }
    }

    /// The variables that are no pointers, and the part of each that is used.
    fn open_variables(&self, machine: &Machine) -> (Vec<Term>, Vec<Term>) {
        let pointers = machine.state.get::<Inputs>().list.iter().filter_map(|input| input.pointee()?.pointer);
        let pointers = machine.terms.variables(&Vec::from_iter(pointers));
        let variables = self.tape.variable_terms().zip(self.used_parts(machine.terms));
        variables.filter(|(variable, _)| !pointers.contains(variable)).unzip()
    }

    /// Each variable, or its low bits if the terms take nothing else of it, as of a `char` that is passed in a word.
    fn used_parts(&self, terms: &Terms) -> Vec<Term> {
        let mut widths = vec![0; self.tape.steps.len()];
        for step in &self.tape.steps {
            let top = if let Op::Extract(low) = step.op { low + step.width } else { u8::MAX };
            for &operand in &step.operands[..step.op.arity()] {
                widths[operand as usize] = top.max(widths[operand as usize]);
            }
        }
        let part = |(variable, &at): (Term, &u32)| match widths[at as usize] {
            width if (1..variable.width()).contains(&width) => terms.extract(variable, 0, width),
            _ => variable,
        };
        self.tape.variable_terms().zip(&self.tape.variables).map(part).collect()
    }

    fn put_values(&self, machine: &Machine, state: &mut State, variables: &[Term], values: &[u64]) {
        let (terms, globals) = (machine.terms, &machine.image.globals);
        let simplified = self.simplified(terms, variables, values);
        let mut rewrite = |term: Term| self.places.get(&term).map_or(term, |&place| simplified[place as usize]);
        for value in state.registers.iter_mut().filter(|value| !value.is_concrete()) {
            *value = value.rewritten(terms, &mut rewrite);
        }
        for &id in &self.objects {
            let object = state.memory.get_mut(globals, id);
            object.size = object.size.map(&mut rewrite);
            if let Some(content) = object.content.rewritten(terms, &mut rewrite) {
                object.content = content;
            }
        }
        for &(id, at, byte) in self.bytes.iter().filter(|&&(.., byte)| variables.contains(&byte)) {
            state.memory.get_mut(globals, id).content.store(terms, at, 1, Value::from(rewrite(byte)));
        }
    }

    /// What each step of the tape becomes.
    fn simplified(&self, terms: &Terms, variables: &[Term], values: &[u64]) -> Vec<Term> {
        terms.spend(cost::ITEM * self.tape.steps.len() as Work);
        let mut all: Vec<Term> = Vec::with_capacity(self.tape.steps.len());
        let value_of_part = |step: &TapeStep| {
            let Op::Extract(low) = step.op else { return None };
            let whole = self.tape.steps[step.operands[0] as usize].term;
            let at = variables
                .iter()
                .position(|&part| matches!(terms.view(part), Some((Op::Extract(0), [own, ..])) if own == whole))?;
            Some(step.term.like(values[at] >> low))
        };
        for step in &self.tape.steps {
            all.push(match step.op.arity() {
                1 if let Some(value) = value_of_part(step) => value,
                0 => variables
                    .iter()
                    .position(|&own| own == step.term)
                    .map_or(step.term, |at| step.term.like(values[at])),
                arity => {
                    let operand = |at: usize| if at < arity { all[step.operands[at] as usize] } else { Term::FALSE };
                    terms.build(step.op, step.width, std::array::from_fn(operand))
                }
            });
        }
        all
    }
}

/// A rewriting that changes nothing, and lists the terms that it meets.
fn noting(held: &mut Vec<Term>) -> impl FnMut(Term) -> Term {
    |term| {
        if !term.is_constant() && held.last() != Some(&term) {
            held.push(term);
        }
        term
    }
}
