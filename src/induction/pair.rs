//! Two compared functions advance in turn on one path, so a pair of their loop headers is a header.

use rustc_hash::FxHashSet;

use super::unfolding::{Stop, Thread, Threads, Unfolding, place};
use crate::equiv::{self, Finished, differences, start_second};
use crate::inputs::{self, InputKind, Inputs};
use crate::machine::State;
use crate::outcome::{Assumption, Ending, FaultKind};
use crate::term::Term;

impl Unfolding<'_> {
    pub fn finish(&mut self, threads: Threads) -> Result<(), Stop> {
        (self.paths, self.makes_progress) = (self.paths + 1, true);
        let (Some(second), [a, b]) = (self.second, &threads[..]) else { return Ok(()) };
        let machine = &mut self.interpreter.machine;
        let sides =
            [a, b].map(|Thread { state, ending }| Finished::new(state, ending.clone().expect("both have ended")));
        if sides.iter().all(|side| matches!(side.ending, Ending::Fault(_))) && !equiv::refines(machine) {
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
    pub fn lap(&mut self, threads: Threads, laps: [u32; 2]) -> Result<Vec<Threads>, Stop> {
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
        let earlier = to.components.snapshot::<Inputs>();
        to.components = from.components.share_with(&to.components);
        to.path = from.path.clone();
        to.memory.skip_past(&from.memory);
        for input in from.get::<Inputs>().list.iter().skip(earlier.list.len()) {
            match &input.kind {
                InputKind::Object(_) if earlier.calls.len() > 0 => return Err(Stop::GiveUp),
                InputKind::Object(pointee) => {
                    to.memory.restore(pointee.object, inputs::initial_object(machine, input.name, pointee))
                }
                // Which of the other function's inputs this one is would depend on the rounds so far.
                _ if !threads[side].state.frames.is_empty() => return Err(Stop::GiveUp),
                _ => {}
            }
        }
        Ok(if side == 0 { vec![moved, other] } else { vec![other, moved] })
    }

    /// Lets one function go ahead by the few rounds after which the two have most values in common.
    pub fn align(&mut self, threads: Threads) -> Result<Vec<Threads>, Stop> {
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
