//! The start and the end of a thread, and its own copies of variables.

use std::sync::Arc;

use super::component::{Footprint, Next, Stack, Thread, Wait, has_started, is_reduced, threads, threads_mut};
use super::loops::note_progress;
use super::scheduler::arrive;
use super::story::Action;
use crate::machine::{Machine, Passed};
use crate::memory::{Storage, Value};
use crate::outcome::{OrEnd, Reason};
use crate::world;

const MOST_THREADS: usize = 1024;

/// The function must take scalars, and must never return.
pub fn spawn(machine: &mut Machine, function: u32, arguments: &[Passed]) -> OrEnd<()> {
    if !machine.settings().watches || is_reduced(machine) && machine.search.is_none() {
        return Err(machine.gap(Reason::Unmodelled("a thread in a proof, a summary or a comparison".into())));
    }
    if threads(machine).all.len() >= MOST_THREADS {
        return Err(machine.gap(Reason::Unmodelled(format!("a program with more than {MOST_THREADS} threads"))));
    }
    let state = &mut *machine.state;
    let own = (
        std::mem::take(&mut state.frames),
        std::mem::take(&mut state.registers),
        std::mem::take(&mut state.stack_objects),
    );
    let entered = machine.enter(function, arguments, None, false);
    let state = &mut *machine.state;
    let stack = Stack {
        frames: std::mem::replace(&mut state.frames, own.0),
        registers: std::mem::replace(&mut state.registers, own.1),
        objects: std::mem::replace(&mut state.stack_objects, own.2),
        errno: Value::ZERO,
    };
    entered?;
    note_progress(machine);
    let is_reduced = is_reduced(machine);
    let threads = threads_mut(machine);
    let (running, step) = (threads.running, if is_reduced { threads.trace.current() } else { 0 });
    let thread = Thread::new(threads.all.len(), threads.own().clock.clone(), step);
    threads.all.push(Arc::new(Thread { stack: Some(Arc::new(stack)), ..thread }));
    threads.own_mut().clock.tick(running);
    Ok(())
}

/// Its first frame stays, so that every state has one.
pub fn end_thread(machine: &mut Machine) -> OrEnd<()> {
    if !has_started(machine) {
        match world::exit_with(machine, Value::ZERO)? {}
    }
    while machine.state.frames.len() > 1 {
        machine.leave();
    }
    machine.release_locals();
    machine.state.registers.fill(Value::UNDEFINED);
    for (_, copy) in std::mem::take(&mut threads_mut(machine).own_mut().locals) {
        copy.origin().as_object().into_iter().for_each(|id| machine.release(id));
    }
    arrive(machine, Next::new(Footprint::Nothing, Wait::Finished, Action::GoesOn))
}

/// The running thread's copy of a thread-local variable. The first thread has the variable itself.
pub fn own_copy(machine: &mut Machine, variable: Value) -> OrEnd<Value> {
    let Some(id) = variable.origin().as_object().filter(|_| threads(machine).running > 0) else { return Ok(variable) };
    if let Some(&(_, copy)) = threads(machine).own().locals.iter().find(|(own, _)| *own == id) {
        return Ok(copy);
    }
    let first = &machine.image.globals[id.0 as usize];
    let size = first.size.expect("a global has a size");
    let copy = machine.allocate_aligned(Storage::Stack, size, first.alignment.into(), first.content.clone())?;
    // It outlives the frame that has first used it.
    machine.state.stack_objects.pop();
    threads_mut(machine).own_mut().locals.push((id, copy));
    Ok(copy)
}

/// What the threads that are not running hold in their frames.
pub fn other_registers(machine: &Machine) -> Vec<Value> {
    threads(machine)
        .all
        .iter()
        .flat_map(|thread| &thread.stack)
        .flat_map(|stack| stack.registers.iter().copied())
        .collect()
}
