//! What a schedule may choose. Zero is the usual answer, and any other is an input, named by its thread and occasion.

use super::component::{Luck, Threads, has_started, tell, threads, threads_mut};
use super::story::Action;
use crate::inputs::{self, InputId, InputKind};
use crate::machine::Machine;
use crate::outcome::Assumption;
use crate::term::Term;
use crate::world;

/// A fuzzer's run lists so many choices that were the usual one, for mutation to change.
const MOST_OFFERED: usize = 16;
/// With one event of each kind allowed, so many spurious things may happen in a row at one place.
const FIRST_SPURIOUS: u32 = 3;

fn name_of(machine: &Machine, subject: &str) -> String {
    let threads = threads(machine);
    format!("{subject}:{}.{}", threads.running + 1, threads.own().occasions)
}

/// Zero, or one of the others that `options` gives. Each has a path, on which the instruction runs again. The answer
/// stays the same until [`settle`] is called.
pub fn choose(machine: &mut Machine, subject: &str, options: impl FnOnce(&Machine) -> Vec<u32>) -> u32 {
    if let Some(witness) = machine.given() {
        let wanted = if witness.0.is_empty() { 0 } else { witness.number(&name_of(machine, subject)) as u32 };
        let options = if wanted == 0 { Vec::new() } else { options(machine) };
        let is_bounded =
            inputs::rules_of(machine).max_preemptions.is_some_and(|most| threads(machine).departures >= most);
        return match options.len() {
            _ if machine.source.is_invented() && is_bounded => 0,
            _ if options.contains(&wanted) => wanted,
            count @ 1.. if machine.source.is_invented() => options[wanted as usize % count],
            _ => 0,
        };
    }
    if let Some(answer) = threads(machine).answer {
        return answer;
    }
    let options = options(machine);
    match inputs::rules_of(machine).max_preemptions {
        _ if options.is_empty() => {}
        Some(most) if threads(machine).departures >= most => machine.note(Assumption::Preemptions(most)),
        _ => {
            for answer in options {
                let mut copy = machine.state.fork(machine.terms);
                copy.get_mut::<Threads>().answer = Some(answer);
                machine.forks.push(copy);
            }
        }
    }
    threads_mut(machine).answer = Some(0);
    0
}

/// Ends a choice, and makes its input. No decision may follow.
pub fn settle(machine: &mut Machine, subject: &str, answer: u32) {
    machine.forbid_forks();
    if answer != 0 || machine.source.is_invented() && subject == "switch" && threads(machine).inputs < MOST_OFFERED {
        let name = machine.terms.intern_name(&name_of(machine, subject));
        let id = InputId::Event(machine.terms.name(name).clone());
        inputs::register(machine, id, name, InputKind::Scalar { value: Term::word(answer), is_float: false });
        threads_mut(machine).inputs += 1;
    }
    let threads = threads_mut(machine);
    threads.answer = None;
    threads.departures += u32::from(answer != 0);
    threads.own_mut().occasions += 1;
}

/// Says that the rounds which are under way need not repeat themselves.
pub fn note_luck(machine: &mut Machine, luck: Luck) {
    threads_mut(machine).own_mut().rounds.iter_mut().for_each(|round| round.luck = luck.max(round.luck));
}

/// Any number below `count`, such as the waiter that a signal wakes.
pub fn pick(machine: &mut Machine, count: u32) -> u32 {
    if !has_started(machine) {
        return 0;
    }
    let answer = choose(machine, "wakes", |_| (1..count).collect());
    settle(machine, "wakes", answer);
    answer
}

/// Whether a wait ends, or an exchange fails, for no reason. A loop that does nothing else ends the search for more.
pub fn happens_spuriously(machine: &mut Machine, is_time_out: bool, story: &'static str) -> bool {
    if !has_started(machine) {
        return false;
    }
    let (place, (last_place, count)) = (world::place(machine), threads(machine).own().spurious);
    let count = if place == last_place { count } else { 0 };
    let limit = FIRST_SPURIOUS << world::event_limit(machine).saturating_sub(1).min(10);
    let is_spent = count >= limit && !machine.source.is_given();
    machine.log.assumptions.extend(is_spent.then_some(Assumption::Tries(limit)));
    let answer = choose(machine, "spurious", |_| if is_spent { Vec::new() } else { vec![1] });
    settle(machine, "spurious", answer);
    threads_mut(machine).own_mut().spurious = (place, (count + 1) * answer);
    if answer != 0 {
        note_luck(machine, if is_time_out { Luck::TimedOut } else { Luck::Spurious });
        tell(machine, machine.site(), Action::Departs(story));
    }
    answer != 0
}
