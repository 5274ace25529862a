//! Unfolds a program into a finite tree. At a loop's header all that the loop changes becomes unknown,
//! and a path that comes back there ends in a clause.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::clauses::{Binding, Clause, Hazard, Role};
use super::shape::{Shape, Unknowns};
use super::unfolding::{Place, Stop, Thread, Threads, Unfolding, place, position};
use super::walk::has_news;
use crate::inputs::Inputs;
use crate::machine::State;
use crate::outcome::{Ending, FaultKind};
use crate::term::Term;
use crate::{equiv, world};

/// How often one path may start afresh at a header, because a round has changed more than values.
const MOST_RESTARTS: u32 = 4;
const MOST_PREDICATES: usize = 64;
/// The rounds that one function's loop may go on for after the other function has ended.
const TRAILING_ROUNDS: u32 = 2;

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

impl Unfolding<'_> {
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
        if has_failed && equiv::refines(&self.interpreter.machine) {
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
        let is_round = self.context.contains(&head.predicate);
        let reads_input = is_round && has_news(&state, head.threads[0].state.get::<Inputs>().list.len());
        self.system.clauses.push(Clause {
            premises: self.premises(&state),
            predicate: head.predicate,
            binding,
            state,
            reads_input,
        });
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
            let is_sound = world::check_leaks(machine, state.registers.clone(), true).is_ok();
            if !std::mem::take(&mut machine.forks).is_empty() || !is_sound {
                self.rule_out(state, Term::TRUE, None);
            }
        }
        self.paths += 1;
        self.makes_progress |=
            back[0].state.get::<Inputs>().list.len() > head.threads[0].state.get::<Inputs>().list.len();
        Ok(true)
    }

    pub fn rule_out(&mut self, state: Box<State>, condition: Term, kind: Option<FaultKind>) {
        let mut premises = self.premises(&state);
        premises.constraints.push(condition);
        self.system.hazards.push(Hazard { premises, fault: kind.map(|kind| (kind, Default::default())), state });
    }
}
