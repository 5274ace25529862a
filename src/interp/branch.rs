//! Jumps. A branch forks by itself, since its copy need not run the instruction again.

use crate::machine::{Effect, Event, Executed, Gap, Image, Machine, OrEnd, Reason, RuledOut, State};
use crate::memory::Site;
use crate::program::Instruction;
use crate::solver::Extension;
use crate::term::Term;

/// Takes a side of the state's current jump, where 0 is the non-zero one.
#[inline]
fn follow(image: &Image, state: &mut State, instruction: &Instruction, side: usize, on_input: bool) {
    let mark = instruction.mark + side as u32;
    image.cover(mark);
    if image.settings.record_blocks {
        state.trail.push(mark, on_input);
    }
    state.steps += u64::from(instruction.cost);
    state.top_mut().pc = if side == 0 { instruction.result } else { instruction.second };
}

#[inline]
fn take(image: &Image, state: &mut State, instruction: &Instruction, side: usize, extension: Extension) {
    if image.settings.record_events {
        let site = state.top().site();
        if image.settings.record_steps {
            let step = Executed { site, effect: Effect::Jumped { side }, memory: state.memory.clone() };
            state.events.push(Event::Step(Box::new(step)));
        }
        state.events.push(Event::Branch { site, side });
    }
    state.constrain(image, extension);
    state.discovered = !image.is_covered(instruction.mark + side as u32);
    follow(image, state, instruction, side, true);
}

impl Machine<'_> {
    #[inline]
    pub(super) fn branch(&mut self, instruction: &Instruction, conditional: bool) -> OrEnd<()> {
        let image = self.image;
        let condition = match conditional {
            true => self.terms.nonzero(self.defined(self.state.slot(instruction.first), 32, "a branch")?),
            false => Term::TRUE,
        };
        if let Some(holds) = condition.value() {
            let side = usize::from(holds == 0);
            self.record_step(|| Effect::Jumped { side });
            follow(image, &mut self.state, instruction, side, false);
            return Ok(());
        }
        let mut sides = self.sides(condition)?;
        if let (Some(limit), [Some(_), Some(_)]) = (image.settings.unroll, &sides) {
            self.count_lap(limit, &mut sides);
        }
        let exits = || image.code(self.state.top().function).block_at(self.state.top().pc).exits;
        let exits = if image.settings.probes && sides.iter().all(Option::is_some) { exits() } else { [true; 2] };
        if self.state.gait.is_probe && sides.iter().all(Option::is_some) {
            let usual = usize::from(self.state.gait.sides_taken[1]);
            sides[if exits[usual] { usual } else { 1 - usual }] = None;
        }
        match sides {
            [Some(nonzero), Some(zero)] => {
                self.forked_at = Some(self.state.top().site());
                let mut copy = self.state.clone();
                if exits == [false; 2] {
                    (self.state.gait.sides_taken[0], copy.gait.sides_taken[1]) = (true, true);
                }
                take(image, &mut copy, instruction, 1, zero);
                self.forks.push(copy);
                take(image, &mut self.state, instruction, 0, nonzero);
            }
            [nonzero, zero] => {
                let (site, side) = (self.state.top().site(), usize::from(nonzero.is_none()));
                take(image, &mut self.state, instruction, side, nonzero.or(zero).expect("one side is feasible"));
                if image.settings.record_cores {
                    self.record_core(site, 1 - side, condition);
                }
            }
        }
        Ok(())
    }

    /// If the side taken added a constraint, the other was given up and not ruled out.
    #[cold]
    fn record_core(&mut self, site: Site, side: usize, condition: Term) {
        if let Some(Event::Constraint { .. }) = self.state.events.iter().next() {
            return;
        }
        let needs = if side == 0 { condition } else { self.terms.not(condition) };
        let core = self.solver.core(self.terms, &self.state.path, needs);
        self.state.events.push(Event::RuledOut(Box::new(RuledOut { site, side, needs, core })));
    }

    /// Drops the side that stays in a loop once this call has taken it `limit` times.
    fn count_lap(&mut self, limit: u32, sides: &mut [Option<Extension>; 2]) {
        let frame = *self.state.top();
        let exits = self.image.code(frame.function).block_at(frame.pc).exits;
        let Some(staying) = exits.iter().position(|&exits| !exits).filter(|_| exits.contains(&true)) else {
            return;
        };
        let laps = &mut self.state.world_mut().laps;
        let key = (frame.serial, frame.site());
        let taken = laps.iter().position(|(known, _)| *known == key).map_or(0, |at| laps.swap_remove(at).1);
        if taken < limit {
            laps.push((key, taken + 1));
        } else {
            sides[staying] = None;
            self.gaps.insert(Gap { site: self.site(), reason: Reason::Unroll });
        }
    }
}
