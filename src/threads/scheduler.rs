//! Which thread runs next. The usual schedule lets one run until it waits, yields or has had its slice, and then takes
//! the next in turn. Any other choice is a *preemption*.

use std::sync::{Arc, Mutex};

use super::choice::{choose, settle};
use super::clock::ThreadId;
use super::component::{Luck, Next, Phase, Stack, Wait, is_reduced, tell, threads, threads_mut, whereabouts};
use super::history::Address;
use super::rules::thread_rules;
use super::story::{Action, Party};
use super::trace::Node;
use crate::effort::{Work, cost};
use crate::machine::{Machine, State};
use crate::memory::Value;
use crate::outcome::{Assumption, Ending, FaultKind, OrEnd, Reason};
use crate::term::Term;
use crate::world;

/// A trace keeps a state for each of its steps.
const MOST_STEPS: usize = 1 << 16;

const IDLES: Assumption = Assumption::Environment("a loop may sleep or time out for ever");

/// The word as a state has it, if that is known.
fn word_in(machine: &Machine, state: &State, Address { object, offset }: Address) -> Option<u32> {
    let object = state.memory.get(&machine.image.globals, object)?;
    let word = object.content.load(machine.terms, offset as u64, 4).ok()?;
    word.is_plain().then_some(word.bits as u32)
}

fn can_run(machine: &Machine, id: ThreadId) -> bool {
    let threads = threads(machine);
    match threads.all[id].next.wait {
        Wait::Nothing | Wait::Redundant | Wait::Round { luck: Luck::Spurious, .. } => true,
        Wait::While { word, value, .. } => word_in(machine, &machine.state, word) != Some(value),
        Wait::Change { since } | Wait::Round { since, .. } => threads.history.is_outdated(id, since),
        Wait::Stalled | Wait::Finished => false,
    }
}

/// All of them, in the order in which the usual schedule prefers them.
fn in_turn(machine: &Machine) -> impl Iterator<Item = ThreadId> + Clone + use<> {
    let threads = threads(machine);
    let (first, count) = (threads.running + usize::from(threads.own().next.yields), threads.all.len());
    (first..first + count).map(move |id| id % count)
}

/// A wait times out by itself only if nothing else can run.
fn usual_thread(machine: &Machine) -> Option<ThreadId> {
    let is_timed = |&id: &ThreadId| matches!(threads(machine).all[id].next.wait, Wait::While { is_timed: true, .. });
    in_turn(machine).find(|&id| can_run(machine, id)).or_else(|| in_turn(machine).find(is_timed))
}

/// Whether the running thread may pass the point that it is at. It must then call [`pass`].
pub fn is_granted(machine: &Machine) -> bool {
    threads(machine).phase == Phase::Granted
}

pub fn pass(machine: &mut Machine) {
    threads_mut(machine).phase = Phase::Running;
}

/// The running thread is at a point. The current instruction runs again once it may pass.
pub fn arrive(machine: &mut Machine, next: Next) -> OrEnd<()> {
    let is_reduced = is_reduced(machine);
    let threads = threads_mut(machine);
    if is_reduced {
        let (step, previous) = (threads.trace.current(), threads.own().last_step);
        threads.trace.close(threads.running, previous);
        threads.own_mut().last_step = step;
    }
    (threads.own_mut().next, threads.phase) = (next, Phase::Choosing);
    dispatch(machine)
}

/// Chooses the next thread, and makes it the running one.
pub fn dispatch(machine: &mut Machine) -> OrEnd<()> {
    machine.allow_forks();
    machine.terms.spend(cost::STATE + cost::GENERAL_STEP * threads(machine).all.len() as Work);
    if threads(machine).trace.steps.len() > MOST_STEPS {
        threads_mut(machine).phase = Phase::Over;
        return Err(machine.gap(Reason::Unmodelled(format!("a schedule of more than {MOST_STEPS} steps"))));
    }
    let usual = usual_thread(machine);
    let chosen = match usual {
        Some(_) if is_reduced(machine) => first_to_try(machine),
        Some(usual) => {
            let others = |machine: &Machine| {
                (0..threads(machine).all.len())
                    .filter(|&id| id != usual && can_run(machine, id))
                    .map(|id| id as u32 + 1)
                    .collect()
            };
            Some((choose(machine, "switch", others) as usize).checked_sub(1).unwrap_or(usual))
        }
        None => None,
    };
    let Some(chosen) = chosen else { return Err(last_ending(machine)) };
    settle(machine, "switch", if usual == Some(chosen) { 0 } else { chosen as u32 + 1 });
    if chosen != threads(machine).running || threads(machine).own().next.yields {
        threads_mut(machine).slice = 0;
    }
    switch_to(machine, chosen);
    let threads = threads_mut(machine);
    let (time, action) = (threads.history.time, threads.own().next.action);
    threads.own_mut().step_began = time;
    threads.phase = if action == Action::Starts { Phase::Running } else { Phase::Granted };
    if !matches!(action, Action::Starts | Action::GoesOn | Action::Spins) {
        tell(machine, machine.site(), action);
    }
    Ok(())
}

/// On a path that stands for every schedule, the others are tried only if a reversal asks for them.
fn first_to_try(machine: &mut Machine) -> Option<ThreadId> {
    let threads = threads(machine);
    if let Some(answer) = threads.answer {
        return Some(answer as usize - 1);
    }
    let is_candidate = |&id: &ThreadId| {
        !matches!(threads.all[id].next.wait, Wait::Round { .. } | Wait::Redundant) && can_run(machine, id)
    };
    let mut candidates = Vec::from_iter(in_turn(machine).filter(is_candidate));
    let chosen = candidates.iter().copied().find(|id| !threads.asleep.contains(id))?;
    if candidates.len() > 1 {
        candidates.sort_unstable();
        let covered = Mutex::new([&threads.asleep[..], &[chosen]].concat());
        let owner = machine.search.clone().expect("a thread starts only where the search can go back");
        let mut trace = std::mem::take(&mut threads_mut(machine).trace);
        trace.node = Some(Arc::new(Node { state: machine.state.fork(machine.terms), candidates, covered, owner }));
        threads_mut(machine).trace = trace;
    }
    Some(chosen)
}

/// Swaps the stacks and `errno`.
pub fn switch_to(machine: &mut Machine, id: ThreadId) {
    if id == threads(machine).running {
        return;
    }
    let errno = thread_rules(machine).errno;
    let own = errno.and_then(|id| machine.object(id).content.load(machine.terms, 0, 4).ok()).unwrap_or(Value::ZERO);
    let waiting = Arc::make_mut(&mut threads_mut(machine).all[id]).stack.take();
    let mut stack = Arc::unwrap_or_clone(waiting.expect("only the running thread has none"));
    if let Some(errno) = errno.filter(|_| stack.errno != own) {
        let terms = machine.terms;
        machine.content_mut(errno).store(terms, 0, 4, stack.errno);
    }
    let state = &mut *machine.state;
    std::mem::swap(&mut state.frames, &mut stack.frames);
    std::mem::swap(&mut state.registers, &mut stack.registers);
    std::mem::swap(&mut state.stack_objects, &mut stack.objects);
    let threads = threads_mut(machine);
    threads.own_mut().stack = Some(Arc::new(Stack { errno: own, ..stack }));
    threads.running = id;
}

/// Asks for the schedule in which the thread gets through its wait sooner. That is before the last step on the channel
/// at whose start it could have.
pub fn reverse_wait(machine: &mut Machine, id: ThreadId) {
    let threads = threads(machine);
    let Wait::While { channel, word, value, .. } = threads.all[id].next.wait else { return };
    let (trace, needs) = (&threads.trace, threads.trace.clock_of(threads.all[id].last_step));
    let steps = threads.history.channel(channel).into_iter().flat_map(|channel| channel.steps.iter().copied());
    let rival = steps.take_while(|&number| !needs.has(trace.step(number).thread, number)).find(|&number| {
        trace.step(number).node.as_ref().is_some_and(|node| word_in(machine, &node.state, word) != Some(value))
    });
    rival.into_iter().for_each(|rival| threads_mut(machine).trace.reverse(rival, id, &needs));
}

/// The thread that holds what this one waits for.
fn holder_for(machine: &Machine, id: ThreadId) -> Option<ThreadId> {
    let all = &threads(machine).all;
    let Wait::While { channel, is_timed: false, .. } = all[id].next.wait else { return None };
    all.iter().position(|other| other.held.contains(&channel))
}

/// How the path ends once no thread is to run.
fn last_ending(machine: &mut Machine) -> Box<Ending> {
    let ids = 0..threads(machine).all.len();
    let wait_of = |id: ThreadId| threads(machine).all[id].next.wait;
    let is_idle = |id: ThreadId| match wait_of(id) {
        Wait::Round { since, luck } => {
            luck == Luck::TimedOut || threads(machine).history.reads_since(id, since).next().is_none()
        }
        wait => matches!(wait, Wait::While { is_timed: true, .. }),
    };
    let holders = |id: ThreadId| std::iter::successors(holder_for(machine, id), |&id| holder_for(machine, id));
    // The end of the process does not excuse threads that wait for each other's locks.
    let in_cycle = ids.clone().find(|&id| holders(id).take(ids.len()).any(|holder| holder == id));
    let is_covered = ids.clone().any(|id| can_run(machine, id));
    let (has_idler, has_stalled) = (ids.clone().any(is_idle), ids.clone().any(|id| wait_of(id) == Wait::Stalled));
    let waiting = Vec::from_iter(ids.clone().filter(|&id| !matches!(wait_of(id), Wait::Finished | Wait::Stalled)));
    let ending = match (in_cycle, threads(machine).ending.clone()) {
        (Some(id), _) => deadlock(machine, id, &waiting),
        _ if is_covered => Ending::Excluded,
        (_, Some((id, ending))) => {
            switch_to(machine, id);
            ending
        }
        _ if has_stalled => Ending::Excluded,
        _ if has_idler => {
            machine.note(IDLES);
            Ending::Halt
        }
        // The one that was started last is the least likely to be waiting only to join another.
        _ if let Some(&last) = waiting.last() => deadlock(machine, last, &waiting),
        _ => Ending::Exit(Term::byte(0)),
    };
    machine.allow_forks();
    let ending = match ending {
        Ending::Return(_) | Ending::Exit(_) => {
            world::check_leaks(machine, machine.state.registers.clone(), true).err().unwrap_or(Box::new(ending))
        }
        _ => Box::new(ending),
    };
    if is_reduced(machine) {
        ids.for_each(|id| reverse_wait(machine, id));
    }
    threads_mut(machine).phase = Phase::Over;
    ending
}

fn deadlock(machine: &mut Machine, blamed: ThreadId, waiting: &[ThreadId]) -> Ending {
    let party = |&id: &ThreadId| Party {
        thread: id,
        action: threads(machine).all[id].next.action,
        whereabouts: whereabouts(machine, id),
    };
    threads_mut(machine).parties = waiting.iter().map(party).collect();
    let is_holding = holder_for(machine, blamed).is_some();
    switch_to(machine, blamed);
    let message = match threads(machine).own().next.wait {
        _ if is_holding => "this waits for a lock whose holder will never release it",
        Wait::Round { .. } => "this loop waits for a change that no thread can make",
        _ => "this waits for ever, since no thread can go on",
    };
    Ending::Fault(machine.fault(FaultKind::Deadlock, message))
}
