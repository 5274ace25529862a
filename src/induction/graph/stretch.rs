//! Runs one node's template along all its paths to the next cuts, and joins the paths where they meet.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::building::{Arrival, Graph, Key, NodeId, Stretch};
use super::folding::fold;
use super::picture::picture;
use super::restoring::restore;
use super::survey::{View, survey};
use super::withheld::{self, beyond_proof};
use crate::effort::{MILLISECOND, Work, cost};
use crate::entry;
use crate::induction::walk::{gather, has_news, is_at_header};
use crate::inputs::{InputId, InputKind, InputRules, Inputs};
use crate::machine::{Frame, Image, Machine, State, States};
use crate::memory::{ObjectId, Site};
use crate::outcome::{Ending, Gap, OrEnd, Reason};
use crate::sequence::Caller;
use crate::world::World;

/// A small loop is simply run for so many rounds that ask the solver nothing, and for a few that do.
const MOST_ROUNDS: u32 = 270;
const OPEN_ROUND: u32 = 27;
const MOST_LOOP_WORK: Work = 12 * MILLISECOND;
/// The most states of such a loop in one round.
const WIDEST_ROUND: usize = 4;
/// The most calls of one function that may be under way.
const DEEPEST_RECURSION: usize = 6;
const MOST_OBJECTS: usize = 96;
const MOST_HAZARDS: usize = 2000;

/// The order of the code. A path that has gone round a loop comes after the loop's other paths, and before those that left.
type Order = Vec<(u32, u32)>;

/// The paths of one node that have yet to get to a cut.
pub struct Walk {
    pub node: NodeId,
    pub stretch: Stretch,
    pending: BTreeMap<Order, States>,
    /// For each small loop that is being run.
    rounds: BTreeMap<Order, Rounds>,
    /// How many inputs the template has.
    first_inputs: usize,
}

struct Rounds {
    head: Site,
    /// Those that have asked the solver count as several.
    count: u32,
    /// The length of the path at the last.
    length: usize,
    /// The work that had been done when the loop began.
    began: Work,
}

/// Why a walk has stopped early.
pub enum Stop {
    /// A loop has turned out to need a node.
    Again,
    GiveUp,
}

fn order_of(state: &State) -> Order {
    state.frames.iter().map(|frame| (frame.function, 2 * frame.pc)).collect()
}

impl Graph<'_> {
    /// `None` if there can be no proof.
    pub(super) fn run(&mut self, node: NodeId) -> Option<Stretch> {
        loop {
            let mut walk = Walk {
                node,
                stretch: Stretch::default(),
                pending: BTreeMap::new(),
                rounds: BTreeMap::new(),
                first_inputs: 0,
            };
            match self.walk(&mut walk) {
                Ok(()) => return Some(walk.stretch),
                Err(Stop::Again) => {}
                // The query may have been hard only for the rounds that were run before it.
                Err(Stop::GiveUp)
                    if let Some(latest) = walk.rounds.values().max_by_key(|rounds| rounds.began)
                        && !self.machine().is_stopped()
                        && self.long_loops.insert(latest.head) =>
                {
                    self.machine().log.gaps.retain(|gap| gap.reason != Reason::Solver);
                }
                Err(Stop::GiveUp) => return None,
            }
        }
    }

    fn walk(&mut self, walk: &mut Walk) -> Result<(), Stop> {
        let (machine, node) = (&mut self.interpreter.machine, &self.nodes[walk.node]);
        machine.state = node.template.as_ref().map_or(&self.start, |template| &template.first.state).clone();
        let restored = node.template.as_ref().map_or(Ok(()), |template| {
            restore(machine, &self.grammar, &template.instance.picture, node.view(), &template.constraints, walk.node)
        });
        let state = machine.state.clone();
        if let Err(ending) = restored {
            return self.end(walk, state, *ending);
        }
        (walk.first_inputs, walk.stretch.depth) = (state.get::<Inputs>().list.len(), state.path.len());
        walk.pending.insert(order_of(&state), vec![state]);
        while let Some((order, states)) = walk.pending.pop_first() {
            if order.last().is_some_and(|last| last.1 % 2 == 1) {
                self.count_round(walk, &states)?;
            }
            states.into_iter().try_for_each(|state| self.step(walk, state))?;
        }
        Ok(())
    }

    fn count_round(&mut self, walk: &mut Walk, states: &States) -> Result<(), Stop> {
        let work = self.interpreter.machine.terms.work();
        let rounds = walk.rounds.entry(order_of(&states[0])).or_insert(Rounds {
            head: states[0].top().site(),
            count: 0,
            length: 0,
            began: work,
        });
        let is_open = std::mem::replace(&mut rounds.length, states[0].path.len()) != rounds.length || states.len() > 1;
        rounds.count += if is_open { OPEN_ROUND } else { 1 };
        if rounds.count > MOST_ROUNDS || states.len() > WIDEST_ROUND || is_open && work - rounds.began > MOST_LOOP_WORK
        {
            self.long_loops.insert(rounds.head);
            return Err(Stop::Again);
        }
        Ok(())
    }

    pub(super) fn wait(&mut self, walk: &mut Walk, order: Option<Order>, state: Box<State>) -> Result<(), Stop> {
        let here = walk.pending.entry(order.unwrap_or_else(|| order_of(&state))).or_default();
        let joins = !state.frames.is_empty();
        gather(&mut self.interpreter.machine, here, state, joins).ok_or(Stop::GiveUp)
    }

    /// Does something that may fork, on each copy that it makes too.
    pub(super) fn each_way<T>(
        &mut self,
        state: Box<State>,
        act: impl Fn(&mut Machine) -> OrEnd<T>,
    ) -> Vec<(Box<State>, OrEnd<T>)> {
        let (machine, mut pending, mut done) = (&mut self.interpreter.machine, vec![state], Vec::new());
        while let Some(state) = pending.pop() {
            machine.state = state;
            machine.allow_forks();
            let outcome = act(machine);
            pending.append(&mut machine.forks);
            done.push((machine.state.clone(), outcome));
        }
        done
    }

    pub(super) fn end(&mut self, walk: &mut Walk, state: Box<State>, mut ending: Ending) -> Result<(), Stop> {
        let machine = &mut self.interpreter.machine;
        machine.excuse(&mut ending);
        match ending {
            Ending::Excluded => {}
            Ending::Gap(Gap { reason: Reason::Interrupted | Reason::Solver, .. }) => return Err(Stop::GiveUp),
            Ending::Gap(_) => walk.stretch.hazards.push((state, None)),
            Ending::Fault(fault) => walk.stretch.hazards.push((state, Some(fault.key()))),
            Ending::Return(_) | Ending::Exit(_) | Ending::Halt => walk.stretch.endings += 1,
        }
        if walk.stretch.hazards.len() > MOST_HAZARDS { Err(Stop::GiveUp) } else { Ok(()) }
    }

    /// Runs one block.
    fn step(&mut self, walk: &mut Walk, state: Box<State>) -> Result<(), Stop> {
        let before = state.frames.clone();
        let machine = &mut self.interpreter.machine;
        machine.state = state;
        machine.allow_forks();
        let mut outcome = if before.is_empty() { entry::start(machine) } else { self.interpreter.run(0) };
        let machine = &mut self.interpreter.machine;
        if let Some(path) = machine.wider_path.take() {
            machine.state.path = path;
        }
        // Addresses differ between the arrivals at a node, so a mere number does not say which object it is in.
        if std::mem::take(&mut machine.log.has_found_by_number) {
            outcome = Err(beyond_proof(machine, "an address that came from no object"));
        }
        if machine.is_stopped()
            || !machine.log.gaps.is_empty()
            || machine.log.assumptions.iter().any(|assumption| assumption.bound().is_some())
        {
            machine.forks.clear();
            return Err(Stop::GiveUp);
        }
        let (state, may_run_again, mut forks) =
            (machine.state.clone(), machine.may_fork(), std::mem::take(&mut machine.forks));
        let branched = forks.pop_if(|_| !before.is_empty() && self.interpreter.forked_at.is_some());
        forks.into_iter().try_for_each(|fork| self.wait(walk, None, fork))?;
        branched.into_iter().try_for_each(|fork| self.moved(walk, &before, fork))?;
        match outcome.map_err(|ending| *ending) {
            Ok(()) => self.moved(walk, &before, state),
            Err(Ending::Gap(Gap { reason: Reason::Withheld(id), .. })) if may_run_again => self.unfold(walk, state, id),
            Err(ending) => self.end(walk, state, ending),
        }
    }

    fn unfold(&mut self, walk: &mut Walk, state: Box<State>, id: ObjectId) -> Result<(), Stop> {
        walk.stretch.unfolds = true;
        let machine = &mut self.interpreter.machine;
        machine.state = state;
        withheld::release(machine);
        let state = machine.state.clone();
        for case in withheld::cases(machine, &self.grammar, id).ok_or(Stop::GiveUp)? {
            let machine = &mut self.interpreter.machine;
            machine.state = state.clone();
            let outcome = withheld::unfold(machine, &self.grammar, id, &case);
            withheld::withhold(machine);
            let unfolded = machine.state.clone();
            match outcome {
                Ok(()) => self.wait(walk, None, unfolded)?,
                Err(ending) => self.end(walk, unfolded, *ending)?,
            }
        }
        Ok(())
    }

    /// The part of the states of a node's paths that the next nodes speak of.
    fn inner_view(&self, node: NodeId) -> View {
        match self.contract_of(node).and_then(|call| self.nodes[call].template.as_ref()) {
            Some(call) => View::Inside(call.first.state.frames.len() - 1),
            None => View::Whole,
        }
    }

    /// Goes on with a state that has jumped, called or returned. `before` are the frames that it had.
    fn moved(&mut self, walk: &mut Walk, before: &[Frame], mut state: Box<State>) -> Result<(), Stop> {
        let (image, view) = (self.interpreter.machine.image, self.inner_view(walk.node));
        if let View::Inside(first) = view
            && state.frames.len() <= first
        {
            return self.leave_contract(walk, before, state);
        }
        if before.is_empty() && !state.frames.is_empty() {
            keep_only_addresses(image, &mut state);
        }
        let Some(&top) = state.frames.last().filter(|_| !before.is_empty()) else {
            return self.arrive(walk, state, view);
        };
        if state.frames.len() == before.len() + 1 {
            if state.frames.iter().filter(|frame| frame.function == top.function).count() > DEEPEST_RECURSION {
                return self.end(walk, state, Ending::Gap(Gap { site: top.site(), reason: Reason::CallDepth }));
            }
            if self.callees.deserves_contract(image, &state) {
                return self.call(walk, state);
            }
        }
        self.go_on(walk, before, state)
    }

    pub(super) fn go_on(&mut self, walk: &mut Walk, before: &[Frame], state: Box<State>) -> Result<(), Stop> {
        let (image, top) = (self.interpreter.machine.image, *state.top());
        if !is_at_header(image, &state) {
            return self.wait(walk, None, state);
        }
        if self.long_loops.contains(&top.site()) || self.callees.has_inner_loop(image, top.site()) {
            return self.arrive(walk, state, self.inner_view(walk.node));
        }
        let mut order = order_of(&state);
        let is_round = before.len() == state.frames.len()
            && before
                .last()
                .is_some_and(|last| last.serial == top.serial && last.function == top.function && last.pc >= top.pc);
        if is_round {
            order[state.frames.len() - 1].1 = 2 * image.code(top.function).block_at(top.pc).loop_end - 1;
        } else {
            walk.rounds.remove(&order);
        }
        self.wait(walk, Some(order), state)
    }

    /// The state at a cut, on a path for each target that its pointers may have.
    pub(super) fn arrivals(
        &mut self,
        walk: &mut Walk,
        mut state: Box<State>,
        view: View,
    ) -> Result<Vec<Arrival>, Stop> {
        if state.get::<World>().returned.is_some() {
            return Err(Stop::GiveUp);
        }
        let is_in_call = !state.frames.is_empty();
        let sequence = state.get_mut::<Caller>().sequence.as_mut().filter(|_| view == View::Whole);
        let let_go = sequence.map(|sequence| Arc::make_mut(sequence).forget_past(is_in_call)).unwrap_or_default();
        if !is_in_call {
            state.get_mut::<Inputs>().arguments.clear();
        }
        let reads_input = has_news(&state, walk.first_inputs);
        let surveyed = |machine: &mut Machine| {
            withheld::release(machine);
            survey(machine, view, &let_go)
        };
        let mut arrivals = Vec::new();
        for (state, heap) in self.each_way(state, surveyed) {
            let machine = &mut self.interpreter.machine;
            let mut heap = match heap {
                Ok(heap) => heap,
                Err(ending) => {
                    self.end(walk, state, *ending)?;
                    continue;
                }
            };
            machine.state = state.clone();
            if view == View::Whole || matches!(view, View::Inside(_)) {
                fold(machine, &mut heap, &mut self.grammar);
            }
            let picture = picture(machine, view, &heap);
            machine.terms.spend(cost::STATE * (8 + 2 * picture.originals.len() as Work));
            if picture.originals.len() > MOST_OBJECTS {
                return Err(Stop::GiveUp);
            }
            let contract = self.contract_of(walk.node).filter(|_| view != View::Call);
            arrivals.push(Arrival {
                key: Key { view, contract, result: None, outline: picture.outline.clone() },
                picture,
                state,
                reads_input,
            });
        }
        Ok(arrivals)
    }

    pub(super) fn add_arrival(&mut self, walk: &mut Walk, arrival: Arrival) -> (NodeId, Arc<Arrival>) {
        let added = (self.node_for(&arrival.key), Arc::new(arrival));
        walk.stretch.arrivals.push(added.clone());
        added
    }

    fn arrive(&mut self, walk: &mut Walk, state: Box<State>, view: View) -> Result<(), Stop> {
        for arrival in self.arrivals(walk, state, view)? {
            self.add_arrival(walk, arrival);
        }
        Ok(())
    }
}

/// IL does not say which longs are pointers. Those that seem to be numbers are taken for that, and any use of one as an
/// address then spoils the proof.
fn keep_only_addresses(image: &Image, state: &mut State) {
    let harness = image.settings.room::<InputRules>().harness.as_ref();
    for input in state.get_mut::<Inputs>().list.iter_mut() {
        if let (InputKind::Scalar { .. }, None) = (&input.kind, input.promise) {
            input.holds_pointers &= matches!(input.id, InputId::Parameter(position) if harness.is_some_and(|harness| harness.is_address(image.settings.entry, position)));
        }
    }
}
