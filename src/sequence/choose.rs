//! Which call comes next. Each choice is an input whose value is a hash of a function's name, so a
//! saved test means the same calls after the program has gained or lost others.

use std::sync::Arc;

use super::record::{Standing, Task};
use super::{Held, Purpose, Sequence, Step};
use crate::harness::{Harness, Maker, Product, Subject};
use crate::inputs::{self, InputRules};
use crate::machine::{Machine, Settings};
use crate::memory::{Background, Value};
use crate::outcome::{Assumption, Bound, Ending, OrEnd};
use crate::term::Term;

/// What may be passed for a subject.
#[derive(Clone, Copy)]
enum Source {
    Null,
    Made(Maker),
    Found(u32),
}

/// FNV-1a, which must never change.
fn code(name: &str) -> u64 {
    name.bytes().fold(0x811c_9dc5u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)).into()
}

pub fn catalog<'a>(machine: &Machine<'a>) -> &'a Harness {
    inputs::harness_of(machine).expect("a sequence has a harness")
}

fn function_name<'a>(machine: &Machine<'a>, function: u32) -> &'a str {
    &machine.image.program.function(function).ir.name
}

/// Follows each option on a path of its own, halving them so that the search can spread early.
fn choose<T: Copy>(machine: &mut Machine, sequence: &mut Sequence, options: Vec<(&str, T)>) -> OrEnd<T> {
    let terms = machine.terms;
    let choice = next_choice(machine, sequence);
    let is_among = |options: &[(&str, T)]| terms.any(options.iter().map(|(name, _)| terms.equals(choice, code(name))));
    let mut options = &options[..];
    if machine.source.is_invented() && !options.is_empty() && is_among(options) == Term::FALSE {
        // Any number picks some call, so that the fuzzer need not know the options.
        options = std::slice::from_ref(&options[choice.raw() as usize % options.len()]);
    } else {
        while let (first @ [_, ..], rest) = options.split_at(options.len() / 2) {
            options = if machine.decide(is_among(first))? { first } else { rest };
        }
        machine.assume(is_among(options))?;
    }
    sequence.new_choices.push((sequence.next_choice(), code(options[0].0)));
    sequence.choices += 1;
    Ok(options[0].1)
}

fn next_choice(machine: &Machine, sequence: &Sequence) -> Term {
    inputs::scalar_term(machine, inputs::next_name(machine, &sequence.next_choice()), 32)
}

/// Whether one more call may change anything. If not, the path on which one does is parked.
fn may_change(machine: &mut Machine, sequence: &Sequence, is_last: Term) -> bool {
    let most = inputs::rules_of(machine).max_calls;
    if machine.source.is_given() || inputs::scope_of(machine).calls.is_none_or(|allowed| sequence.changes < allowed) {
        return true;
    }
    if sequence.changes < most {
        return !machine.park_unless(is_last, Bound::Step);
    }
    machine.note(Assumption::Calls(most));
    // Past the bound, only one call that is made again and again is worth the search, as it fills a container.
    let mut changes = sequence.steps.iter().filter(|step| step.purpose.is_change()).map(|step| step.function);
    if changes.next().is_some_and(|first| changes.all(|later| later == first)) {
        inputs::park_beyond(machine, is_last, Bound::Calls);
    }
    false
}

/// The one function that may be called next, if exploring has gone past the bound on calls.
fn repeated_call(machine: &Machine, sequence: &Sequence) -> Option<u32> {
    let first = sequence.steps.iter().find(|step| step.purpose.is_change());
    first.filter(|_| repeats_one_call(machine, sequence)).map(|step| step.function)
}

/// Whether another call changes a global before the entry's objects are made.
pub fn has_earlier_call(machine: &mut Machine, sequence: &Sequence) -> OrEnd<bool> {
    let is_last = machine.terms.equals(next_choice(machine, sequence), 0);
    let is_wanted =
        machine.source.is_given() || !inputs::rules_of(machine).earlier_calls(machine.settings().entry).is_empty();
    if inputs::scope_of(machine).is_rehearsal {
        return if sequence.changes == 0 { Ok(true) } else { Err(Box::new(Ending::Return(None))) };
    }
    Ok(is_wanted && may_change(machine, sequence, is_last) && !machine.decide(is_last)?)
}

fn choose_earlier_call(machine: &mut Machine, sequence: &mut Sequence) -> OrEnd<()> {
    if !has_earlier_call(machine, sequence)? {
        (sequence.earlier_steps, sequence.choices) = (Some(sequence.steps.len()), 0);
        return Ok(());
    }
    let repeated = repeated_call(machine, sequence);
    let calls = catalog(machine)
        .earlier_calls(machine.settings().entry)
        .iter()
        .filter(|&&function| repeated.is_none_or(|repeated| repeated == function));
    let options = calls.map(|&function| (function_name(machine, function), function)).collect();
    let function = choose(machine, sequence, options)?;
    sequence.changes += 1;
    sequence.agenda.extend([Task::Earlier, Task::Call(Step::new(function, Purpose::Earlier, Vec::new(), None))]);
    Ok(())
}

/// The next call, with an object for each of its subjects; `None` at the end.
pub fn next_step(machine: &mut Machine, sequence: &mut Sequence) -> OrEnd<Option<Step>> {
    while let Some(task) = sequence.agenda.pop() {
        match task {
            Task::Earlier => choose_earlier_call(machine, sequence)?,
            Task::Change(held) => choose_change(machine, sequence, held)?,
            Task::Call(step)
                if step.purpose == Purpose::Entry && !takes_objects(machine.settings(), catalog(machine)) =>
            {
                return Ok(Some(step));
            }
            Task::Call(step) => match catalog(machine).roles(step.function).subjects.get(step.subjects.len()) {
                Some(subject) => supply(machine, sequence, step, subject)?,
                None => return Ok(Some(step)),
            },
        }
    }
    Ok(None)
}

fn choose_change(machine: &mut Machine, sequence: &mut Sequence, held: usize) -> OrEnd<()> {
    let harness = catalog(machine);
    let kind = sequence.held[held].subject.kind.clone();
    let repeated = repeated_call(machine, sequence);
    let fits = |&&function: &&u32| {
        let first = harness.roles(function).subjects.first();
        first.is_some_and(|subject| subject.kind == kind) && repeated.is_none_or(|repeated| repeated == function)
    };
    let is_searching = sequence.held[held].standing == Standing::Main && !machine.source.is_given();
    let affecting = is_searching.then(|| harness.changers_affecting(machine.settings().entry)).flatten();
    let mut changers = Vec::from_iter(affecting.unwrap_or(&harness.maintained(&kind).changers).iter().filter(fits));
    let is_last = machine.terms.equals(next_choice(machine, sequence), code(""));
    if !changers.is_empty() && !may_change(machine, sequence, is_last) {
        changers.clear();
    }
    let options = [("", None)]
        .into_iter()
        .chain(changers.into_iter().map(|&function| (function_name(machine, function), Some(function))))
        .collect();
    if let Some(function) = choose(machine, sequence, options)? {
        sequence.changes += 1;
        sequence
            .agenda
            .extend([Task::Change(held), Task::Call(Step::new(function, Purpose::Change, vec![Some(held)], None))]);
    }
    Ok(())
}

/// An object that is there already, if the call must mean that one, as with a node's own pool.
fn shared_object(sequence: &Sequence, step: &Step, subject: &Subject) -> Option<usize> {
    let first = step.subjects.first().copied().flatten().map(|first| &sequence.held[first]);
    let is_meant = |candidate: &Held| match step.purpose {
        Purpose::Make(_) => candidate.standing != Standing::Spare,
        _ => {
            candidate.standing == Standing::Ingredient
                && first.is_some_and(|first| first.is_owned && first.subject.kind != subject.kind)
        }
    };
    let is_free = |at: usize| !step.subjects.contains(&Some(at)) && sequence.held[at].value.is_defined();
    (0..sequence.held.len())
        .find(|&at| sequence.held[at].subject.kind == subject.kind && is_meant(&sequence.held[at]) && is_free(at))
}

/// Plans an object for the step's next subject, and puts the step back.
fn supply(machine: &mut Machine, sequence: &mut Sequence, mut step: Step, subject: &Subject) -> OrEnd<()> {
    if let Some(held) = shared_object(sequence, &step, subject).filter(|_| !subject.is_part) {
        step.subjects.push(Some(held));
        sequence.agenda.push(Task::Call(step));
        return Ok(());
    }
    let (harness, whole) = (catalog(machine), step.subjects.first().copied().flatten().filter(|_| subject.is_part));
    let (maintained, mut options) = (harness.maintained(&subject.kind), Vec::new());
    if let Some(whole) = whole {
        let finds = |&&function: &&u32| matches!(&harness.roles(function).subjects[..], [only] if only.kind == sequence.held[whole].subject.kind);
        options.extend(
            maintained
                .accessors
                .iter()
                .filter(finds)
                .map(|&function| (function_name(machine, function), Source::Found(function))),
        );
    } else {
        let name =
            |maker: Maker| if let Maker::Call(function, _) = maker { function_name(machine, function) } else { "{0}" };
        options.extend(maintained.makers.iter().map(|&maker| (name(maker), Source::Made(maker))));
    }
    options.extend((subject.may_be_null && step.purpose == Purpose::Entry).then_some(("0", Source::Null)));
    let (source, held) = (choose(machine, sequence, options)?, sequence.held.len());
    let standing = match (step.purpose, step.makes) {
        _ if whole.is_some() => Standing::Spare,
        (Purpose::Entry, _) => Standing::Main,
        (Purpose::Make(_), Some(made)) if sequence.held[made].standing != Standing::Spare => Standing::Ingredient,
        _ => Standing::Spare,
    };
    step.subjects.push(Some(held).filter(|_| !matches!(source, Source::Null)));
    sequence.agenda.push(Task::Call(step));
    let (call, block) = match source {
        Source::Null => return Ok(()),
        Source::Found(function) => (Some(Step::new(function, Purpose::Find, vec![whole], Some(held))), None),
        Source::Made(Maker::Zeros(size)) => (None, Some((size, true))),
        Source::Made(Maker::Call(function, product)) => {
            let block = match product {
                Product::Filled { size, is_zeroed, .. } => Some((size, is_zeroed)),
                Product::Value { size } => Some((size, false)),
                Product::Variant { size, .. } => size.map(|size| (size, false)),
                Product::Pointer | Product::Stored { .. } => None,
            };
            (Some(Step::new(function, Purpose::Make(product), Vec::new(), Some(held))), block)
        }
    };
    sequence.held.push(Held {
        subject: Arc::new(subject.clone()),
        value: Value::UNDEFINED,
        block,
        is_owned: block.is_some(),
        standing,
    });
    let background = |(_, is_zeroed)| if is_zeroed { Background::Zero } else { Background::Undefined };
    sequence.new_blocks.extend(block.map(|block| (held, background(block).into())));
    sequence.agenda.extend((standing != Standing::Spare).then_some(Task::Change(held)));
    sequence.agenda.extend(call.map(Task::Call));
    Ok(())
}

/// Plans the end of the first object that the entry took, if that is still the caller's.
pub fn choose_destructor(machine: &mut Machine, sequence: &mut Sequence, entry: &Step) -> OrEnd<()> {
    let Some(&Some(first)) = entry.subjects.first() else { return Ok(()) };
    let held = &sequence.held[first];
    let all = &catalog(machine).maintained(&held.subject.kind).destructors;
    // One that frees the object itself suits only one that the program has allocated.
    let frees = held.block.is_none() && all.iter().any(|&(_, frees)| frees);
    let options = Vec::from_iter(
        all.iter()
            .filter(|destructor| destructor.1 == frees)
            .map(|&(function, _)| (function_name(machine, function), function)),
    );
    if held.is_owned
        && catalog(machine).roles(entry.function).is_public
        && !options.is_empty()
        && all.iter().all(|&(function, _)| function != entry.function)
    {
        let function = choose(machine, sequence, options)?;
        sequence.agenda.push(Task::Call(Step::new(function, Purpose::Destroy, vec![Some(first)], None)));
    }
    Ok(())
}

/// Whether exploring has gone past the bound on calls.
pub fn repeats_one_call(machine: &Machine, sequence: &Sequence) -> bool {
    machine.given().is_none()
        && sequence.changes >= inputs::rules_of(machine).max_calls
        && inputs::scope_of(machine).calls > Some(inputs::rules_of(machine).max_calls)
}

/// Whether the entry takes objects that the program makes, and that the user has not declared.
pub fn takes_objects(settings: &Settings, harness: &Harness) -> bool {
    let subjects = &harness.roles(settings.entry).subjects;
    let bindings = &settings.room::<InputRules>().bindings;
    let is_declared = |position: &usize| bindings.iter().any(|binding| binding.parameter == *position);
    !subjects.is_empty() && !subjects.iter().flat_map(|subject| &subject.positions).any(is_declared)
}
