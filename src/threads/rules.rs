//! What is known of a program's threads before the first step.

use fixedbitset::FixedBitSet;

use crate::machine::Machine;
use crate::memory::ObjectId;
use crate::program::{Function, Program};

const SPAWN: &str = "__qsym_spawn";
/// The members of the prelude that tell the scheduler themselves what they do.
const SYNCHRONISING: [&str; 4] =
    ["<built-in locks>", "<built-in conditions>", "<built-in threads>", "<built-in c11_threads>"];
/// These let another thread run. The time that they add up is the same in any order.
pub const YIELDS: [&str; 8] =
    ["sched_yield", "thrd_yield", "sleep", "usleep", "nanosleep", "clock_nanosleep", "thrd_sleep", "__qsym_pass_time"];

#[derive(Debug)]
pub struct ThreadRules {
    /// The functions whose own accesses are no steps and never race.
    pub unwatched: FixedBitSet,
    /// Each thread has its own value there.
    pub errno: Option<ObjectId>,
}

impl ThreadRules {
    pub fn new(program: &Program) -> ThreadRules {
        let is_unwatched = |own: &Function| {
            own.built_in
                && (SYNCHRONISING.contains(&program.sources.name(own.ir.span.file)) || YIELDS.contains(&&*own.ir.name))
        };
        let mut unwatched = FixedBitSet::with_capacity(program.functions.len());
        unwatched.extend(
            program.functions.iter().enumerate().filter(|(_, own)| is_unwatched(own)).map(|(number, _)| number),
        );
        let errno = program.symbols.iter().rposition(|symbol| symbol.built_in && &*symbol.name == "errno");
        ThreadRules { unwatched, errno: errno.map(|number| ObjectId(number as u32)) }
    }
}

/// `calls` gives the functions that a run may call.
pub fn may_start_threads(program: &Program, calls: impl FnOnce() -> Vec<u32>) -> bool {
    let is_spawn = |id: ObjectId| program.symbol(id).is_some_and(|symbol| &*symbol.name == SPAWN);
    (0..program.symbols.len() as u32).map(ObjectId).any(is_spawn)
        && program.reachable_from(calls().into_iter().map(|own| program.function(own).symbol)).into_iter().any(is_spawn)
}

/// Only for a run that [watches](crate::machine::Settings::watches).
pub fn thread_rules<'a>(machine: &Machine<'a>) -> &'a ThreadRules {
    machine.settings().room()
}
