//! A callee with loops is run once for all its calls that have one outline. Each call must meet the invariant of its
//! entry, and may then rely on those of its returns.
//!
//! A contract may change any bytes and pointers in the objects that it is given. A callee that makes or frees objects is
//! run in its caller's place instead.

use super::building::{Arrival, Graph, NodeId, Template};
use super::picture::{Holder, Part, Picture};
use super::restoring::{pointer_value, starts};
use super::stretch::{Stop, Walk};
use super::survey::{Root, View};
use super::template::{Differences, Spot};
use super::withheld::Folds;
use crate::induction::clauses::{Return, SEPARATOR};
use crate::machine::{CallResult, Frame, Image, Machine, State, States};
use crate::memory::{Background, Origin, Value};
use crate::outcome::{Gap, Reason};
use crate::program::Operation;
use crate::sequence::Caller;
use crate::term::{Term, TermMap, TermSet};
use crate::world;

/// A result with no more values than this is a status, and whether it is zero parts the returns.
const MOST_STATUSES: u64 = 32;
/// A stretch that relies on more returns than this is parted, by a contract for a function that it runs.
const MOST_RETURNS: usize = 4;
/// A contract serves the calls that have up to so much more of the stack in use than its first had.
const STACK_MARGIN: u64 = 4096;

/// The register that takes the result of the call which a frame waits at, and the bits of that.
fn result_register(image: &Image, caller: &Frame) -> Option<(usize, u8)> {
    let code = image.code(caller.function);
    let Operation::Call(call) = code.details[caller.pc as usize].operation else { return None };
    let bits = code.calls[call as usize].result.as_ref()?.class().bits();
    Some(((caller.base + code.effects(caller.pc as usize).1?) as usize, bits))
}

impl Graph<'_> {
    /// The state has just entered a function that deserves a contract.
    pub(super) fn call(&mut self, walk: &mut Walk, state: Box<State>) -> Result<(), Stop> {
        let image = self.interpreter.machine.image;
        let own_frames =
            self.nodes[walk.node].template.as_ref().map_or(1, |template| template.first.state.frames.len());
        if let [outermost, _, ..] = state.frames.get(own_frames..).unwrap_or_default()
            && walk.stretch.returns.len() >= MOST_RETURNS
            && self.callees.large.insert(outermost.function)
        {
            return Err(Stop::Again);
        }
        // The callee may never return, and cannot see what its caller has lost.
        let check_leaks = |machine: &mut Machine| {
            let held = machine.state.get::<Caller>().sequence.iter().flat_map(|sequence| sequence.roots());
            let roots = machine.state.registers.iter().chain(&machine.state.get::<Folds>().pinned).copied().chain(held);
            world::check_leaks(machine, roots.collect(), true)
        };
        for (state, outcome) in self.each_way(state, check_leaks) {
            if let Err(ending) = outcome {
                self.end(walk, state, *ending)?;
                continue;
            }
            for mut arrival in self.arrivals(walk, state, View::Call)? {
                let frames = &arrival.state.frames;
                arrival.key.result = result_register(image, &frames[frames.len() - 2]).map(|(_, bits)| bits);
                let known = self.find(&arrival.key).map(|call| &self.nodes[call]);
                let is_deeper = |template: &Template| {
                    arrival.state.top().stack_bytes > template.first.state.top().stack_bytes + STACK_MARGIN
                };
                let is_near_limit = arrival.state.top().stack_bytes > image.settings.limits.stack_size / 2;
                if is_near_limit
                    || known.is_some_and(|call| call.is_inlined || call.template.as_ref().is_some_and(is_deeper))
                {
                    self.go_on(walk, &[], arrival.state)?;
                    continue;
                }
                let (call, arrival) = self.add_arrival(walk, arrival);
                for state in self.returns(walk, call, &arrival) {
                    self.wait(walk, None, state)?;
                }
            }
        }
        Ok(())
    }

    /// The caller's states after each return of a contract. There are none while that does not cover the call.
    fn returns(&mut self, walk: &mut Walk, call: NodeId, arrival: &Arrival) -> States {
        let Machine { image, terms, .. } = self.interpreter.machine;
        let Some(entry) = self.fitting(call, arrival) else { return Vec::new() };
        let passed = entry.instance.bind(image, terms, &arrival.picture);
        let values = TermMap::from_iter(passed.scalars.iter().copied());
        let is_return =
            |&node: &NodeId| matches!(self.nodes[node].view(), View::Return(_)) && self.contract_of(node) == Some(call);
        let mut states = Vec::new();
        for node in Vec::from_iter((0..self.nodes.len()).filter(is_return)) {
            let Some(template) = &self.nodes[node].template else { continue };
            let tag = format!("{} after {}", walk.node, walk.stretch.returns.len());
            let mut own = self.instance(&template.differences, &template.model, &tag);
            let mut binding = passed.clone();
            binding.scalars.extend(template.instance.all_variables().zip(own.all_variables()));
            let arrays = template.instance.arrays.iter().zip(&own.arrays);
            binding.arrays.extend(
                arrays
                    .map(|((_, formal), (_, array))| (formal.name.clone(), Background::Unknown(array.clone()).into())),
            );
            let flag = terms.scalar_variable(terms.intern_name(&format!("returns{SEPARATOR}{tag}")), 1);
            walk.stretch.returns.push(Return { flag, predicate: node, binding });
            for value in own.picture.numbers.values_mut().filter(|value| value.is_symbolic() && value.is_defined()) {
                *value =
                    terms.substitute(Term::from_handle(value.bits), |variable| values.get(&variable).copied()).into();
            }

            let machine = &mut self.interpreter.machine;
            machine.state = arrival.state.clone();
            let starts = starts(machine, &arrival.picture);
            let mut store = |owner, offset: u64, bytes: u8, value: Value| {
                machine
                    .content_mut(arrival.picture.object_of(owner).expect("it has bytes"))
                    .store(terms, offset, bytes, value)
            };
            for holder in arrival.picture.outline.pointers.keys() {
                if let Holder::Word(owner, offset) = *holder {
                    store(owner, offset, 8, Value::ZERO);
                }
            }
            for variable in &own.variables {
                if let Spot::Cell(owner, offset) = variable.spot {
                    let bytes = variable.bits.width() / 8;
                    store(
                        owner,
                        offset,
                        bytes,
                        own.picture.data[&owner].load(terms, offset, bytes).expect("it was just stored"),
                    );
                }
            }
            for &(owner, _) in &own.arrays {
                *machine.content_mut(arrival.picture.object_of(owner).expect("it has bytes")) =
                    own.picture.data[&owner].clone();
            }
            let mut result = own.picture.numbers.get(&Part::Number(Root::Result)).copied().unwrap_or(Value::UNDEFINED);
            for &holder in own.picture.outline.pointers.keys() {
                let value = pointer_value(machine, &own.picture, &starts, holder);
                match holder {
                    Holder::Word(owner, offset) => machine
                        .content_mut(arrival.picture.object_of(owner).expect("it has bytes"))
                        .store(terms, offset, 8, value),
                    Holder::Root(Root::Result) => result = value,
                    Holder::Root(_) => {}
                }
            }
            machine.leave();
            if machine.assume(flag).and_then(|()| machine.resume(CallResult::Scalar(result))).is_ok() {
                states.push(machine.state.clone());
            } else {
                machine.log.gaps.insert(Gap { site: machine.site(), reason: Reason::Solver });
            }
        }
        states
    }

    /// The function of the walk's contract has returned, or has jumped out.
    pub(super) fn leave_contract(&mut self, walk: &mut Walk, before: &[Frame], state: Box<State>) -> Result<(), Stop> {
        let Machine { image, terms, .. } = self.interpreter.machine;
        let call = self
            .contract_of(walk.node)
            .and_then(|call| self.nodes[call].template.as_ref())
            .expect("it is under a contract");
        let depth = call.first.state.frames.len();
        let caller = before[depth - 2];
        let is_return = before.len() == depth
            && state.frames.len() == depth - 1
            && (state.top().serial, state.top().pc) == (caller.serial, caller.pc + 1);
        is_return.then_some(()).ok_or(Stop::GiveUp)?;
        let result = result_register(image, &caller);
        let part_by_status = |machine: &mut Machine| {
            let Some((register, bits)) = result.filter(|&(register, _)| machine.state.registers[register].is_defined())
            else {
                return Ok(None);
            };
            let value = machine.state.registers[register];
            let status = value.term(terms, bits);
            if value.origin() != Origin::NONE || terms.bounds(status).shortest_range().0 > MOST_STATUSES {
                return Ok(None);
            }
            let is_set = machine.decide(terms.nonzero(status))?;
            if !is_set || terms.bounds(status).max == 1 {
                machine.state.registers[register] = Value::number(is_set.into());
            }
            Ok(Some(u8::from(is_set)))
        };
        for (state, status) in self.each_way(state, part_by_status) {
            let status = status.map_err(|_| Stop::GiveUp)?;
            for mut arrival in self.arrivals(walk, state, View::Return(result.map(|(register, _)| register)))? {
                arrival.key.result = status;
                self.add_arrival(walk, arrival);
            }
        }
        Ok(())
    }

    /// Whether a return leaves the objects of its call as they were, apart from their bytes.
    pub(super) fn keeps_objects(&self, call: NodeId, picture: &Picture) -> bool {
        let Some(Template { instance, .. }) = &self.nodes[call].template else { return false };
        let (entry, outline) = (&instance.picture, &picture.outline);
        let keeps = |(part, value): (&Part, &Value)| match part {
            Part::Size(_) => entry.numbers.get(part) == Some(value),
            Part::Hidden(_) => *value == Value::ZERO,
            _ => true,
        };
        let is_pinned = |at: usize| {
            outline.pointers.get(&Holder::Root(Root::Pinned(at))) == Some(&super::picture::Owner::Object(at))
        };
        (&outline.sketches, &outline.circumstances) == (&entry.outline.sketches, &entry.outline.circumstances)
            && outline.arrays.is_empty()
            && entry.outline.arrays.is_empty()
            && (0..outline.sketches.len()).all(is_pinned)
            && picture.numbers.iter().all(keeps)
    }

    /// What the arrivals at a node are compared with. A return may speak only of its own variables and its call's.
    pub(super) fn model_for(&self, first: &Arrival, differences: &mut Differences) -> Picture {
        let Machine { image, terms, .. } = self.interpreter.machine;
        let call = first
            .key
            .contract
            .filter(|_| matches!(first.key.view, View::Return(_)))
            .and_then(|call| self.nodes[call].template.as_ref());
        let Some(Template { instance: entry, .. }) = call else { return first.picture.clone() };
        let formal = TermSet::from_iter(entry.all_variables());
        for (&part, &value) in first.picture.numbers.iter().filter(|(part, _)| !matches!(part, Part::Size(_))) {
            let is_stated = value.is_defined()
                && (!value.is_symbolic()
                    || terms
                        .variables(&[Term::from_handle(value.bits)])
                        .iter()
                        .all(|variable| formal.contains(variable)));
            if !is_stated {
                differences.let_vary(image, &first.picture, part, [value; 2]);
            }
        }
        Picture { data: entry.picture.data.clone(), ..first.picture.clone() }
    }
}
