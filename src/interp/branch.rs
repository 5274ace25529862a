//! Jumps. A branch forks by itself, since its copy need not run the instruction again.

use crate::machine::{Component, Effect, Event, Hits, Image, Machine, RuledOut, State};
use crate::memory::Site;
use crate::outcome::{Gap, OrEnd, Reason};
use crate::program::Instruction;
use crate::solver::Extension;
use crate::term::Term;

/// Takes a side of the current jump, where 0 is the non-zero one.
#[inline]
fn follow(image: &Image, hits: &mut Hits, state: &mut State, instruction: &Instruction, side: usize, on_input: bool) {
    let mark = instruction.mark + side as u32;
    hits.pass(mark);
    if image.settings.record.blocks {
        state.trail.push(mark, on_input);
    }
    state.steps += u64::from(instruction.cost);
    state.top_mut().pc = if side == 0 { instruction.result } else { instruction.second };
}

#[inline]
fn take(
    image: &Image,
    hits: &mut Hits,
    state: &mut State,
    instruction: &Instruction,
    side: usize,
    extension: Extension,
) {
    if image.settings.record.events {
        let site = state.top().site();
        if image.settings.record.steps {
            state.record_step(site, Effect::Jumped { side });
        }
        state.events.push(Event::Branch { site, side });
    }
    state.constrain(image, extension);
    state.discovered = !hits.has(instruction.mark + side as u32);
    follow(image, hits, state, instruction, side, true);
}

/// Gives its own place if it forked.
#[inline]
pub fn branch(machine: &mut Machine, instruction: &Instruction, conditional: bool) -> OrEnd<Option<Site>> {
    let image = machine.image;
    let condition = match conditional {
        true => machine.terms.nonzero(machine.defined(machine.state.slot(instruction.first), 32, "a branch")?),
        false => Term::TRUE,
    };
    if let Some(holds) = condition.value() {
        let side = usize::from(holds == 0);
        machine.record_step(|| Effect::Jumped { side });
        follow(image, &mut machine.hits, &mut machine.state, instruction, side, false);
        return Ok(None);
    }
    let mut sides = machine.sides(condition)?;
    if let (Some(limit), [Some(_), Some(_)]) = (image.settings.limits.unroll, &sides) {
        count_lap(machine, limit, &mut sides);
    }
    let site = machine.state.top().site();
    match sides {
        [Some(nonzero), Some(zero)] => {
            let mut copy = machine.state.fork(machine.terms);
            take(image, &mut machine.hits, &mut copy, instruction, 1, zero);
            machine.forks.push(copy);
            take(image, &mut machine.hits, &mut machine.state, instruction, 0, nonzero);
            Ok(Some(site))
        }
        [nonzero, zero] => {
            let side = usize::from(nonzero.is_none());
            take(
                image,
                &mut machine.hits,
                &mut machine.state,
                instruction,
                side,
                nonzero.or(zero).expect("one side is feasible"),
            );
            if image.settings.record.cores {
                record_core(machine, site, 1 - side, condition);
            }
            Ok(None)
        }
    }
}

/// If the side taken added a constraint, the other was given up and not ruled out.
#[cold]
fn record_core(machine: &mut Machine, site: Site, side: usize, condition: Term) {
    if let Some(Event::Constraint { .. }) = machine.state.events.iter().next() {
        return;
    }
    let needs = if side == 0 { condition } else { machine.terms.not(condition) };
    let core = machine.solver.core(machine.terms, &machine.state.path, needs);
    machine.state.events.push(Event::RuledOut(Box::new(RuledOut { site, side, needs, core })));
}

/// Drops the side that stays in a loop once this call has taken it `limit` times.
fn count_lap(machine: &mut Machine, limit: u32, sides: &mut [Option<Extension>; 2]) {
    let frame = *machine.state.top();
    let exits = machine.image.code(frame.function).block_at(frame.pc).exits;
    let Some(staying) = exits.iter().position(|&exits| !exits).filter(|_| exits.contains(&true)) else {
        return;
    };
    let laps = &mut machine.state.get_mut::<Laps>().counts;
    let key = (frame.serial, frame.site());
    let taken = laps.iter().position(|(known, _)| *known == key).map_or(0, |at| laps.swap_remove(at).1);
    if taken < limit {
        laps.push((key, taken + 1));
    } else {
        sides[staying] = None;
        machine.log.gaps.insert(Gap { site: machine.site(), reason: Reason::Unroll });
    }
}

/// How often each branch in a frame has let a loop go round on a symbolic condition, for `--unroll`.
#[derive(Clone, Default)]
pub struct Laps {
    counts: Vec<((u32, Site), u32)>,
}

/// A count that is too low only lets a loop go round more often before its gap.
impl Component for Laps {
    fn join(&self, _: &Laps) -> Option<Laps> {
        Some(self.clone())
    }

    fn repeats(&self, _: &Laps) -> bool {
        true
    }

    fn share_with(&self, earlier: &Laps) -> Laps {
        earlier.clone()
    }
}
