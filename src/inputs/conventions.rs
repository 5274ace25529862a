//! The entries whose parameters have a fixed meaning: C's `main`, and that of libFuzzer.

use super::arguments::{declared_object, declared_string};
use super::component::scope_of;
use super::fresh::{given_size, next_name, register, reserve_name, scalar_term, single_scalar};
use super::objects::{add_pointee, free_address};
use super::promise::keep_promises;
use super::rules::{harness_of, has_any_size, is_fuzzer_entry, rules_of};
use super::{CommandLine, InputId, InputKind, InputRules, Inputs, Pointee, Promise, Sizes};
use crate::harness::{FUZZER_SETUP, LayoutId};
use crate::ir::{AbiType, Class};
use crate::machine::{Machine, Passed, REACH};
use crate::memory::{Background, Content, Storage, Value};
use crate::outcome::{Assumption, Bound, Ending, Limit, OrEnd, Reason};
use crate::term::Term;

/// The kernel passes a program fewer arguments than this.
const MOST_ARGUMENTS: u64 = 1 << 20;
/// The end of the environment, and the empty table of the kernel's facts that follows it.
const ENVIRONMENT_WORDS: u64 = 3;
/// As many as `libc/prelude/environment.c` adds.
const SPARE_VARIABLES: u64 = 64;

/// The strings of `argv`, if the user gave or asked for any.
pub fn argument_strings(machine: &mut Machine) -> OrEnd<Option<Vec<Value>>> {
    let (fixed, symbolic) = match &rules_of(machine).command_line {
        Some(CommandLine::Fixed(words, made_from)) => {
            made_from.iter().for_each(|id| reserve_name(machine, id.clone()));
            (words.clone(), Vec::new())
        }
        &Some(CommandLine::Symbolic { least, most, length }) => {
            let count = single_scalar(machine, InputId::ArgumentCount, 32);
            machine.assume(machine.terms.between(count, least.into(), most.into()))?;
            machine.note(Assumption::Declared(format!(
                "there are {least} to {most} arguments of at most {length} bytes (--sym-args)"
            )));
            (vec![b"program".to_vec()], vec![length; machine.concretize(count)? as usize])
        }
        None => return guesses_command_line(machine).then(|| guessed_command_line(machine)).transpose(),
    };
    let mut strings = Vec::new();
    for bytes in fixed {
        strings.push(fixed_string(machine, &bytes)?);
    }
    for (number, length) in symbolic.into_iter().enumerate() {
        strings.push(declared_string(machine, InputId::Argument(number), length)?);
    }
    Ok(Some(strings))
}

/// The variables that are given, and room for those that the library may add.
pub fn environment(machine: &mut Machine) -> OrEnd<Value> {
    let (world, mut table) = (&rules_of(machine).world, Content::from(Background::Zero));
    let word = machine.target().pointer_bytes();
    for (at, variable) in (0..).zip(&world.variables) {
        let string = fixed_string(machine, variable)?;
        table.store(machine.terms, u64::from(word) * at, word, string);
    }
    let count = world.variables.len() as u64 + if world.habits.lists_variables { SPARE_VARIABLES } else { 0 };
    machine.allocate(Storage::Library, Term::long(u64::from(word) * (count + ENVIRONMENT_WORDS)), table)
}

/// `argc`, `argv` and `envp`.
pub fn main_arguments(machine: &mut Machine, strings: &[Value]) -> OrEnd<Vec<Value>> {
    let (mut table, word) = (Content::from(Background::Zero), machine.target().pointer_bytes());
    let step = u64::from(word);
    for (at, &string) in (0..).zip(strings) {
        table.store(machine.terms, step * at, word, string);
    }
    let count = strings.len() as u64;
    // Where a proof has more arguments than strings, the table ends early, so no proof can rest on the rest.
    let unknown = machine.state.get::<Inputs>().list.iter().find_map(|input| match input.kind {
        InputKind::Scalar { value, .. } if input.id == InputId::ArgumentCount => Some(machine.terms.plus(value, 1)),
        _ => None,
    });
    let larger =
        unknown.filter(|&argc| has_any_size(machine) && !machine.is_certain(machine.terms.equals(argc, count)));
    let argv = machine.allocate(Storage::Library, Term::long(step * (count + u64::from(larger.is_none()))), table)?;
    let envp = environment(machine)?;
    Ok(vec![larger.map_or(Value::number(count), Value::from), argv, envp])
}

/// Those of [`main_arguments`], for a runtime that keeps them itself. No decision may follow.
pub fn process_arguments(machine: &mut Machine) -> OrEnd<Vec<Value>> {
    match machine.state.get::<Inputs>().command_line.len() {
        3 => Ok(machine.state.get::<Inputs>().command_line.clone()),
        _ => fixed_string(machine, b"program").and_then(|name| main_arguments(machine, &[name])),
    }
}

pub fn fixed_string(machine: &mut Machine, bytes: &[u8]) -> OrEnd<Value> {
    let mut content = Content::from(Background::Zero);
    content.store_bytes(0, bytes);
    machine.allocate_aligned(Storage::Library, Term::long(bytes.len() as u64 + 1), 1, content)
}

/// Unless the user has spoken of the parameters themselves.
fn guesses_command_line(machine: &Machine) -> bool {
    let (settings, is_main) =
        (machine.settings(), |harness: &crate::harness::Harness| harness.has_argv(machine.settings().entry));
    harness_of(machine).is_some_and(is_main)
        && settings.room::<InputRules>().bindings.is_empty()
        && (machine.image.entry().parameters.is_empty() || given_size(machine, &InputId::Parameter(0)).is_none())
}

fn guessed_command_line(machine: &mut Machine) -> OrEnd<Vec<Value>> {
    let count = single_scalar(machine, InputId::ArgumentCount, 32);
    if has_any_size(machine) {
        machine.assume(machine.terms.between(count, 0, MOST_ARGUMENTS))?;
    }
    let most = if machine.source.is_given() { MOST_ARGUMENTS } else { rules_of(machine).max_arguments };
    let is_within = machine.terms.between(count, 0, most);
    let count = if has_any_size(machine) && !machine.decide(is_within)? {
        most
    } else {
        machine.assume(is_within)?;
        machine.concretize(count)?
    };
    if machine.given().is_none() && !has_any_size(machine) {
        machine.note(Assumption::Arguments(most));
    }
    let count = count as usize;
    let mut strings = vec![fixed_string(machine, b"program")?];
    for number in 0..count {
        strings.push(lent_string(machine, InputId::Argument(number), number)?);
    }
    Ok(strings)
}

/// A string of any length that the process is given. `number` chooses its address.
pub fn lent_string(machine: &mut Machine, id: InputId, number: usize) -> OrEnd<Value> {
    let base = if has_any_size(machine) { free_address(machine) } else { machine.space().input_address(number) };
    let first = machine.state.get::<Inputs>().list.len();
    let object = add_pointee(machine, id, Pointee { base, route: vec![i64::MIN], ..Pointee::default() })?;
    if harness_of(machine).is_some() {
        let promise =
            Promise { layout: LayoutId::Argument, field: 0, size: None, length: rules_of(machine).max_length };
        machine.state.get_mut::<Inputs>().list[first].promise = Some(promise);
        keep_promises(machine, first);
    }
    Ok(Value::pointer(base, object))
}

/// One of the sizes that the run tries for the input of a fuzzer's entry; `None` if it tries none.
pub fn fuzzer_size(machine: &mut Machine) -> OrEnd<Option<u64>> {
    if !is_fuzzer_entry(machine) || !rules_of(machine).bindings.is_empty() {
        return Ok(None);
    }
    let open = scalar_term(machine, next_name(machine, &InputId::Parameter(1)), machine.target().pointer_bits());
    let open = machine.terms.zext(open, 64);
    match (open.value(), scope_of(machine).sizes) {
        (Some(size), Some(Sizes::UpTo(most))) if size > most => Err(Box::new(Ending::Excluded)),
        (Some(size), _) if size > REACH as u64 => Err(machine.gap(Reason::Limit(Limit::InputReach))),
        (Some(size), _) | (None, Some(Sizes::Exactly(size))) => Ok(Some(size)),
        (None, Some(Sizes::UpTo(most))) => choose_size(machine, open, most).map(Some),
        (None, None) => Ok(None),
    }
}

/// The arguments of a fuzzer's entry, for an input of exactly this size.
pub fn fuzzer_arguments(machine: &mut Machine, size: u64) -> OrEnd<Vec<Value>> {
    let ids = [0, 1].map(InputId::Parameter);
    let names = ids.each_ref().map(|id| next_name(machine, id));
    let data =
        declared_object(machine, InputId::Pointee { holder: names[0], field: None }, Term::long(size), Vec::new())?;
    let values = vec![data, Value::number(size)];
    for ((id, name), value) in ids.into_iter().zip(names).zip(&values) {
        register(
            machine,
            id,
            name,
            InputKind::Scalar { value: Term::constant(value.bits, machine.target().pointer_bits()), is_float: false },
        );
    }
    Ok(values)
}

/// Follows each size on a path of its own, and parks those above `most`.
fn choose_size(machine: &mut Machine, size: Term, most: u64) -> OrEnd<u64> {
    let terms = machine.terms;
    let at_most = |most: u64| terms.ule(size, Term::long(most));
    let largest = rules_of(machine).max_size;
    machine.note(Assumption::InputSize(largest));
    let mut high = if most < largest && machine.park_unless(at_most(most), Bound::Step) { most } else { largest };
    machine.assume(at_most(high))?;
    // Halving lets the search spread early.
    let mut low = 0;
    while low < high {
        let middle = low.midpoint(high);
        match machine.decide(at_most(middle))? {
            true => high = middle,
            false => low = middle + 1,
        }
    }
    Ok(low)
}

/// The function that libFuzzer calls before its entry.
pub fn fuzzer_setup(machine: &Machine) -> Option<u32> {
    let mut functions = is_fuzzer_entry(machine).then(|| machine.image.program.own_functions(0))?;
    functions.find(|(_, function)| &*function.ir.name == FUZZER_SETUP).map(|(number, _)| number)
}

pub fn initialize_fuzzer(machine: &mut Machine) -> OrEnd<()> {
    let Some(setup) = fuzzer_setup(machine) else { return Ok(()) };
    let (name, mut addresses) = (fixed_string(machine, b"program")?, Vec::new());
    for value in &main_arguments(machine, &[name])?[..2] {
        let mut cell = Content::from(Background::Zero);
        cell.store(machine.terms, 0, 8, *value);
        addresses
            .push(Passed::new(machine.allocate(Storage::Input, Term::long(8), cell)?, &AbiType::Base(Class::Long)));
    }
    machine.enter(setup, &addresses, None, true)
}
