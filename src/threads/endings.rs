//! A thread that would end the path may be slow to, so the others first do all that they can.

use super::choice::{choose, settle};
use super::component::{Footprint, Next, Phase, Threads, Wait, has_started, is_reduced, tell, threads, threads_mut};
use super::scheduler::{arrive, dispatch};
use super::story::Action;
use crate::machine::Machine;
use crate::memory::Value;
use crate::outcome::{Ending, Gap, OrEnd, Reason};
use crate::world;

/// Comes before a state's first instruction, since it may have been left between two steps.
pub fn resume(machine: &mut Machine) -> OrEnd<()> {
    match threads(machine).phase {
        Phase::Choosing => dispatch(machine),
        Phase::Stalling => stall_before_fault(machine),
        _ => Ok(()),
    }
}

fn stall(machine: &mut Machine) -> OrEnd<()> {
    arrive(machine, Next::new(Footprint::Nothing, Wait::Stalled, Action::GoesOn))
}

fn stall_before_fault(machine: &mut Machine) -> OrEnd<()> {
    settle(machine, "stalls", 1);
    threads_mut(machine).parties.clear();
    tell(machine, machine.site(), Action::Departs("is held up just before a fault of its own"));
    stall(machine)
}

/// `None` if the ending is the path's. Otherwise, what has come of going on without the running thread.
pub fn outlive(machine: &mut Machine, ending: &Ending) -> Option<OrEnd<()>> {
    // `qsym run` ends as the process would.
    if !has_started(machine) || threads(machine).phase == Phase::Over || machine.console.is_some() {
        return None;
    }
    threads_mut(machine).answer = None;
    match ending {
        Ending::Gap(Gap { reason: Reason::Interrupted | Reason::Steps | Reason::Decisions, .. }) => return None,
        // The fault is reported at once, and another path looks for those that it hides.
        Ending::Fault(fault) if machine.checks(fault.kind) => {
            if is_reduced(machine) {
                let mut copy = machine.state.fork(machine.terms);
                copy.get_mut::<Threads>().phase = Phase::Stalling;
                machine.forks.push(copy);
            }
            let stalls = machine.source.is_given() && choose(machine, "stalls", |_| vec![1]) == 1;
            return stalls.then(|| stall_before_fault(machine));
        }
        Ending::Fault(_) => {
            let mut excused = ending.clone();
            machine.excuse(&mut excused);
            machine.log.gaps.extend(if let Ending::Gap(gap) = excused { Some(gap) } else { None });
        }
        Ending::Gap(gap) => drop(machine.log.gaps.insert(gap.clone())),
        // The process ends with `main`, and so no thread meets its locals dead.
        Ending::Return(_) if !machine.state.frames.is_empty() && !world::is_in_main(machine) => {
            machine.state.top_mut().has_returned = true;
            for id in machine.state.stack_objects.clone() {
                machine.set_scope(Value::pointer(0, id), false);
            }
        }
        _ => {}
    }
    let threads = threads_mut(machine);
    threads.ending.get_or_insert((threads.running, ending.clone()));
    Some(stall(machine))
}
