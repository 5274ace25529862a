//! Unfolds a program into a finite tree. At a loop's header all that the loop changes becomes unknown,
//! and a path that comes back there ends in a clause.
//!
//! Two functions that are compared advance in turn on one path, so a pair of their headers is a header.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::clauses::{Binding, Clause, Hazard, Role, System};
use super::recursion::Contract;
use super::shape::{Shape, Unknowns};
use super::walk::{Position, Thread, position};
use crate::interp::{Interpreter, differences, start_second};
use crate::machine::{Assumption, Ending, FaultKind, Finished, InputKind, State};
use crate::term::Term;

/// How often one path may start afresh at a header, because a round has changed more than values.
const MOST_RESTARTS: u32 = 4;
const MOST_PREDICATES: usize = 64;
/// The rounds that one function's loop may go on for after the other function has ended.
const TRAILING_ROUNDS: u32 = 2;

pub enum Stop {
    /// This predicate's loop changes more than was thought.
    Retry(usize),
    GiveUp,
}

#[derive(Debug, Clone, Copy)]
pub struct Strategy {
    /// A loop that ends for all inputs at once, within so many rounds, is simply run.
    pub rounds: u32,
    /// So many rounds of every other loop are run before the rest is made unknown.
    pub peeled: u32,
    /// The rounds of each function that make one round of the pair.
    pub laps: [u32; 2],
}

/// One thread, or two that have the same path and inputs.
pub type Threads = Vec<Thread>;
/// `None` for a thread that has ended.
type Place = Vec<Option<Position>>;

/// A header that the path has passed.
pub struct Passed {
    place: Place,
    restarts: u32,
    head: Option<Head>,
}

struct Head {
    predicate: usize,
    threads: Threads,
    parts: Vec<(Shape, Unknowns)>,
}

pub struct Unfolding<'a> {
    pub interpreter: Interpreter<'a>,
    pub system: System,
    /// The function that the entry is compared with.
    pub second: Option<u32>,
    pub context: Vec<usize>,
    pub contracts: Vec<Contract>,
    /// Whether each function that has been called may call itself.
    pub recursive: FxHashMap<u32, bool>,
    pub blocks: u64,
    pub paths: u64,
    /// Whether a loop was still running on known values when [`Strategy::rounds`] ended it.
    pub wants_rounds: bool,
    strategy: Strategy,
    shapes: FxHashMap<Place, Vec<Shape>>,
    endless: FxHashSet<Place>,
}

fn place(threads: &Threads) -> Place {
    threads.iter().map(|thread| thread.ending.is_none().then(|| position(&thread.state))).collect()
}

impl<'a> Unfolding<'a> {
    pub fn new(interpreter: Interpreter<'a>, second: Option<u32>, strategy: Strategy) -> Self {
        let (system, context, contracts, recursive, shapes, endless) = Default::default();
        let (blocks, paths, wants_rounds) = (0, 0, false);
        Unfolding {
            interpreter,
            system,
            second,
            context,
            contracts,
            recursive,
            blocks,
            paths,
            wants_rounds,
            strategy,
            shapes,
            endless,
        }
    }

    pub fn unfold(&mut self) -> Result<(), Stop> {
        let thread = Thread { state: Box::new(State::new(self.interpreter.machine.image)), ending: None };
        self.go_on(vec![thread; 1 + usize::from(self.second.is_some())], &[])
    }

    pub fn go_on(&mut self, threads: Threads, trail: &[Rc<Passed>]) -> Result<(), Stop> {
        let is_paired = !trail.is_empty() && threads.iter().filter(|own| own.ending.is_none()).count() == 2;
        let next = self.lap(threads, if is_paired { self.strategy.laps } else { [1, 1] })?;
        self.visit_each(next, trail)
    }

    /// Ways back come first, as they may show that all the rest has to be done again.
    fn visit_each(&mut self, mut all: Vec<Threads>, trail: &[Rc<Passed>]) -> Result<(), Stop> {
        all.sort_by_cached_key(|threads| trail.iter().all(|passed| passed.place != place(threads)));
        all.into_iter().try_for_each(|threads| self.visit(threads, trail))
    }

    fn visit(&mut self, threads: Threads, trail: &[Rc<Passed>]) -> Result<(), Stop> {
        let place = place(&threads);
        let has_failed = matches!(threads[0].ending, Some(Ending::Fault(_)));
        if has_failed && self.interpreter.machine.settings().checks.refines {
            return Ok(());
        }
        if place.iter().all(Option::is_none) {
            return self.finish(threads);
        }
        let earlier = trail.iter().position(|passed| passed.place == place);
        if let Some(head) = earlier.and_then(|at| trail[at].head.as_ref())
            && self.close(head, &threads)?
        {
            return Ok(());
        }
        if earlier.is_none()
            && let Some(after) = self.run_through(&threads)?
        {
            return self.visit_each(after, trail);
        }
        let restarts = earlier.map_or(0, |at| trail[at].restarts + 1);
        let peeled = if place.contains(&None) { TRAILING_ROUNDS } else { self.strategy.peeled };
        let trail = &trail[..earlier.unwrap_or(trail.len())];
        if restarts > peeled + MOST_RESTARTS || self.system.predicates.len() > MOST_PREDICATES {
            Err(Stop::GiveUp)
        } else if restarts < peeled {
            self.go_on(threads, &[trail, &[Rc::new(Passed { place, restarts, head: None })]].concat())
        } else if earlier.is_none() && threads.len() == 2 && !place.contains(&None) {
            let (aligned, others) =
                self.align(threads)?.into_iter().partition::<Vec<_>, _>(|own| self::place(own) == place);
            aligned.into_iter().try_for_each(|threads| self.open(threads, restarts, trail))?;
            self.visit_each(others, trail)
        } else {
            self.open(threads, restarts, trail)
        }
    }

    /// Where a loop leads if it ends soon, and in the same round on every path.
    fn run_through(&mut self, threads: &Threads) -> Result<Option<Vec<Threads>>, Stop> {
        let ([thread], false) = (&threads[..], self.endless.contains(&place(threads))) else { return Ok(None) };
        let (image, header) = (self.interpreter.machine.image, position(&thread.state));
        let (own, callers) = header.split_last().expect("a running state has a frame");
        let body = own.pc..image.code(own.function).block_at(own.pc).loop_end;
        let is_inside = |thread: &Thread| {
            let at = position(&thread.state);
            let frame = at.get(callers.len()).filter(|_| thread.ending.is_none() && at.starts_with(callers));
            frame.is_some_and(|frame| frame.function == own.function && body.contains(&frame.pc))
        };
        let (mark, mut inside) = (self.system.mark(), vec![thread.state.clone()]);
        let mut is_cut = true;
        for _ in 0..self.strategy.rounds {
            let (mut next, mut outside) = (BTreeMap::new(), Vec::new());
            for state in inside {
                for thread in self.advance(state)? {
                    match is_inside(&thread) {
                        true => self.gather(&mut next, thread.state)?,
                        false => outside.push(vec![thread]),
                    }
                }
            }
            inside = next.into_values().flatten().collect();
            if inside.is_empty() {
                return Ok(Some(outside));
            }
            if !outside.is_empty() || inside.len() > 4 || self.system.predicates.len() > MOST_PREDICATES / 2 {
                is_cut = false;
                break;
            }
        }
        self.wants_rounds |= is_cut;
        self.system.go_back(mark);
        self.endless.insert(place(threads));
        Ok(None)
    }

    fn open(&mut self, entry: Threads, restarts: u32, trail: &[Rc<Passed>]) -> Result<(), Stop> {
        let (place, terms) = (place(&entry), self.interpreter.machine.terms);
        loop {
            let (mark, machine) = (self.system.mark(), &self.interpreter.machine);
            let shapes = self.shapes.entry(place.clone()).or_insert_with(|| vec![Shape::default(); entry.len()]);
            let (mut threads, mut parts) = (entry.clone(), Vec::new());
            for (thread, shape) in threads.iter_mut().zip(shapes.iter_mut()) {
                let mut make = |shape: &mut Shape| {
                    shape.admit(machine, &thread.state)?;
                    let mut state = thread.state.clone();
                    let unknowns = shape.make_unknown(machine, &mut self.system, &mut state)?;
                    thread.state = state;
                    Some(unknowns)
                };
                // The shape may be from another visit, whose objects are gone.
                let Some(unknowns) = make(shape) else {
                    *shape = Shape::default();
                    parts.push(Default::default());
                    continue;
                };
                parts.push((shape.clone(), unknowns));
            }
            let [is_first, rounds] =
                [("first", 1), ("rounds", 64)].map(|(name, width)| self.system.new_variable(terms, name, width));
            let variables = parts.iter().flat_map(|(_, own)| own.variables.clone()).collect();
            let running = &threads[place.iter().position(Option::is_some).unwrap_or(0)].state;
            let predicate = self.system.add_predicate(Role::Loop { is_first, rounds }, running, variables);
            self.system.predicates[predicate].arrays = parts.iter().flat_map(|(_, own)| own.arrays.clone()).collect();
            let head = Head { predicate, threads: threads.clone(), parts };
            self.require(&head, &entry, [(is_first, Term::TRUE), (rounds, Term::long(0))])?;
            self.context.push(predicate);
            let passed = Rc::new(Passed { place: place.clone(), restarts, head: Some(head) });
            let outcome = self.go_on(threads, &[trail, &[passed]].concat());
            self.context.pop();
            match outcome {
                Err(Stop::Retry(own)) if own == predicate => self.system.go_back(mark),
                outcome => return outcome,
            }
        }
    }

    fn require(&mut self, head: &Head, threads: &Threads, counters: [(Term, Term); 2]) -> Result<(), Stop> {
        let mut binding = Binding { scalars: counters.into(), ..Binding::default() };
        for ((shape, unknowns), thread) in head.parts.iter().zip(threads) {
            shape.bind(&self.interpreter.machine, unknowns, &thread.state, &mut binding).ok_or(Stop::GiveUp)?;
        }
        let state = threads[0].state.clone();
        self.system.clauses.push(Clause { premises: self.premises(&state), predicate: head.predicate, binding, state });
        Ok(())
    }

    /// Ends a path that has come back, unless no widening of the head can stand for it.
    fn close(&mut self, head: &Head, back: &Threads) -> Result<bool, Stop> {
        let machine = &self.interpreter.machine;
        let (terms, mut shapes) = (machine.terms, Vec::from_iter(head.parts.iter().map(|part| part.0.clone())));
        for ((shape, old), new) in shapes.iter_mut().zip(&head.threads).zip(back) {
            if new.ending.is_none() && shape.widen(machine, &old.state, &new.state).is_none() {
                return Ok(false);
            }
        }
        if !shapes.iter().eq(head.parts.iter().map(|part| &part.0)) {
            self.shapes.insert(place(back), shapes);
            return Err(Stop::Retry(head.predicate));
        }
        let Role::Loop { is_first, rounds } = self.system.predicates[head.predicate].role else { unreachable!() };
        self.require(head, back, [(is_first, Term::FALSE), (rounds, terms.plus(rounds, 1))])?;
        let state = back[0].state.clone();
        // One function has ended, so the other is the same only if it ends too.
        if back.iter().any(|thread| thread.ending.is_some()) {
            self.rule_out(state, terms.equals(rounds, u64::MAX), None);
        } else if back.len() == 1 {
            let machine = &mut self.interpreter.machine;
            machine.state = state.clone();
            machine.allow_forks();
            // The loop may never end, and then nothing else would look for lost blocks.
            let is_sound = machine.check_leaks(state.registers.clone(), true).is_ok();
            if !std::mem::take(&mut machine.forks).is_empty() || !is_sound {
                self.rule_out(state, Term::TRUE, None);
            }
        }
        self.paths += 1;
        Ok(true)
    }

    fn rule_out(&mut self, state: Box<State>, condition: Term, kind: Option<FaultKind>) {
        let mut premises = self.premises(&state);
        premises.constraints.push(condition);
        self.system.hazards.push(Hazard { premises, fault: kind.map(|kind| (kind, Default::default())), state });
    }

    fn finish(&mut self, threads: Threads) -> Result<(), Stop> {
        self.paths += 1;
        let (Some(second), [a, b]) = (self.second, &threads[..]) else { return Ok(()) };
        let machine = &mut self.interpreter.machine;
        let sides =
            [a, b].map(|Thread { state, ending }| Finished::new(state, ending.clone().expect("both have ended")));
        if sides.iter().all(|side| matches!(side.ending, Ending::Fault(_))) && !machine.settings().checks.refines {
            machine.note(Assumption::ALIKE_FAULTS);
        }
        machine.state = b.state.clone();
        let (functions, offset) =
            ([machine.settings().entry, second], self.system.new_variable(machine.terms, "offset", 64));
        match differences(machine, functions, [&sides[0], &sides[1]], offset) {
            Ok(all) => {
                all.into_iter().for_each(|own| self.rule_out(b.state.clone(), own.0, Some(FaultKind::Difference)))
            }
            Err(_) => self.rule_out(b.state.clone(), Term::TRUE, None),
        }
        Ok(())
    }

    /// Advances each thread so many times, or until it is at some other header.
    fn lap(&mut self, threads: Threads, laps: [u32; 2]) -> Result<Vec<Threads>, Stop> {
        let (start, mut all) = (place(&threads), vec![threads]);
        for (side, start) in start.iter().enumerate().filter(|(_, start)| start.is_some()) {
            for _ in 0..laps[side] {
                for threads in std::mem::take(&mut all) {
                    if place(&threads)[side] != *start {
                        all.push(threads);
                        continue;
                    }
                    let state = self.state_to_run(&threads, side)?;
                    for thread in self.advance(state)? {
                        all.push(self.replace(&threads, side, thread)?);
                    }
                }
            }
        }
        Ok(all)
    }

    fn state_to_run(&mut self, threads: &Threads, side: usize) -> Result<Box<State>, Stop> {
        let Some(second) = self.second.filter(|_| side == 1 && threads[1].state.frames.is_empty()) else {
            return Ok(threads[side].state.clone());
        };
        let machine = &mut self.interpreter.machine;
        machine.state = threads[0].state.clone();
        let has_begun = start_second(machine, second).is_ok() && machine.forks.is_empty();
        has_begun.then(|| machine.state.clone()).ok_or(Stop::GiveUp)
    }

    /// The other thread learns of the path, and of the objects that inputs have been given.
    fn replace(&self, threads: &Threads, side: usize, moved: Thread) -> Result<Threads, Stop> {
        let Some(mut other) = threads.get(1 - side).cloned() else { return Ok(vec![moved]) };
        let (machine, from, to) = (&self.interpreter.machine, &moved.state, &mut other.state);
        let own = std::mem::replace(&mut to.world, from.world.clone());
        (to.world_mut().output, to.world_mut().exit_handlers) = (own.output.clone(), own.exit_handlers.clone());
        to.world_mut().calls = own.calls.clone();
        to.path = from.path.clone();
        to.memory.skip_past(&from.memory);
        for input in &from.world.inputs[own.inputs.len()..] {
            match &input.kind {
                InputKind::Object(_) if own.calls.len() > 0 => return Err(Stop::GiveUp),
                InputKind::Object(pointee) => {
                    to.memory.restore(pointee.object, machine.initial_object(input.name, pointee))
                }
                // Which of the other function's inputs this one is would depend on the rounds so far.
                _ if !self.context.is_empty() => return Err(Stop::GiveUp),
                _ => {}
            }
        }
        Ok(if side == 0 { vec![moved, other] } else { vec![other, moved] })
    }

    /// Lets one function go ahead by the few rounds after which the two have most values in common.
    fn align(&mut self, threads: Threads) -> Result<Vec<Threads>, Stop> {
        let image = self.interpreter.machine.image;
        let values = |thread: &Thread| {
            let (frame, state) = (thread.state.top(), &thread.state);
            let code = image.code(frame.function);
            let live = code.usage().live[code.details[frame.pc as usize].block.0 as usize].ones();
            let changing = live.filter(|&slot| {
                code.locals.iter().any(|local| local.1 as usize == slot) || code.frame[slot] != state.slot(slot as u32)
            });
            FxHashSet::from_iter(
                changing.map(|slot| state.slot(slot as u32)).filter(|own| own.is_defined()).map(|own| own.bits),
            )
        };
        let start = place(&threads);
        let score = |all: &[Threads]| {
            let each = all.iter().filter(|own| place(own) == start);
            each.map(|own| values(&own[0]).intersection(&values(&own[1])).count()).max()
        };
        let (mut best, mut most) = ([0, 0], score(std::slice::from_ref(&threads)));
        for laps in [[1, 0], [0, 1], [2, 0], [0, 2], [3, 0], [0, 3]] {
            let mark = self.system.mark();
            let found = score(&self.lap(threads.clone(), laps)?);
            self.system.go_back(mark);
            if found > most {
                (best, most) = (laps, found);
            }
        }
        self.lap(threads, best)
    }
}
