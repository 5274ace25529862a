//! Starts each call of a sequence, with the caller's objects and new inputs for the rest.

use std::sync::Arc;

use super::choose::{catalog, has_earlier_call, next_step, repeats_one_call, takes_objects};
use super::finish::finish_step;
use super::record::Task;
use super::{Caller, Operand, Purpose, Sequence, Step};
use crate::effort::{Work, cost};
use crate::harness::{Cell, Extent, LayoutId, Passing, Product, Rule};
use crate::inputs::{self, FIRST_CHOICE, FIRST_EARLIER_CHOICE, InputId, InputKind, Inputs, Stage};
use crate::ir::AbiType;
use crate::machine::{CallResult, Machine, Source};
use crate::memory::{Background, Content, Storage, Value};
use crate::outcome::{Assumption, Bound, Ending, OrEnd};
use crate::source::description::Role;
use crate::term::Term;
use crate::world;

/// An entry that takes none of the program's objects has a sequence only on the paths with an earlier call.
pub fn has_sequence(machine: &mut Machine) -> OrEnd<bool> {
    let Some(harness) = inputs::harness_of(machine) else { return Ok(false) };
    match machine.source {
        _ if machine.state.get::<Caller>().sequence.is_some() => Ok(true),
        Source::Given(witness) => Ok(witness.has(FIRST_CHOICE) || witness.number(FIRST_EARLIER_CHOICE) != 0),
        _ if inputs::scope_of(machine).calls.is_none() => Ok(false),
        _ => {
            machine.note(Assumption::Sequence);
            Ok(takes_objects(machine.settings(), harness) || has_earlier_call(machine, &Sequence::default())?)
        }
    }
}

pub fn start_sequence(machine: &mut Machine) -> OrEnd<()> {
    if let Some(paused) = machine.state.get::<Caller>().sequence.clone() {
        return go_on(machine, Sequence::clone(&paused), None, None);
    }
    let entry = Step::new(machine.settings().entry, Purpose::Entry, Vec::new(), None);
    go_on(machine, Sequence { agenda: vec![Task::Call(entry), Task::Earlier], ..Sequence::default() }, None, None)?;
    world::initialize(machine, machine.settings().entry)
}

/// Goes on from the return of the outermost call. `checked` is its result, if it was the entry.
pub fn continue_sequence(machine: &mut Machine, result: &CallResult, checked: Option<Value>) -> OrEnd<()> {
    let mut sequence = Sequence::clone(machine.state.get::<Caller>().sequence.as_ref().expect("there is a sequence"));
    let content = finish_step(machine, &mut sequence, result)?;
    sequence.entry_result = sequence.entry_result.or(checked);
    let is_entry = sequence.steps.last().is_some_and(|step| step.purpose == Purpose::Entry);
    let aggregate =
        if let (CallResult::Aggregate(bytes), true) = (result, is_entry) { Some(bytes.clone()) } else { None };
    let shutdown = sequence
        .steps
        .last()
        .filter(|last| last.purpose == Purpose::Earlier && catalog(machine).roles(last.function).shuts_down);
    if let Some(last) = shutdown {
        let name = &machine.image.program.function(last.function).ir.name;
        inputs::trust(machine, || format!("a call after `{name}`"));
    }
    // A proof stops with no frame where any number of calls may come, as it does at the head of a loop.
    if inputs::has_any_size(machine) && matches!(sequence.agenda.last(), Some(Task::Change(_) | Task::Earlier)) {
        machine.leave();
        assign(machine, &sequence, content);
        machine.state.get_mut::<Inputs>().stage = Stage::Setup;
        machine.state.get_mut::<Caller>().sequence = Some(Arc::new(sequence));
        return Ok(());
    }
    go_on(machine, sequence, content, aggregate)
}

/// Gives a held struct its new content.
fn assign(machine: &mut Machine, sequence: &Sequence, assigned: Option<(usize, Content)>) {
    if let Some((held, content)) = assigned {
        *machine.content_mut(sequence.held[held].value.origin().as_object().expect("it was allocated")) = content;
    }
}

/// `assigned` is a held struct's new content, and `aggregate` the entry's result.
fn go_on(
    machine: &mut Machine,
    mut sequence: Sequence,
    assigned: Option<(usize, Content)>,
    aggregate: Option<Content>,
) -> OrEnd<()> {
    machine.terms.spend(cost::STATE * (4 + sequence.steps.len() as Work));
    let next = next_step(machine, &mut sequence)?;
    let sizes = next.as_ref().map(|step| choose_numbers(machine, &sequence, step)).transpose()?;
    let is_entry = next.as_ref().is_some_and(|step| step.purpose == Purpose::Entry);
    let input_size = if is_entry { inputs::fuzzer_size(machine)? } else { None };
    let roots = sequence.roots();
    if next.is_none() {
        world::check_departure(machine, &roots)?;
    } else if is_entry && !sequence.steps.is_empty() {
        // What an earlier call has lost is its own fault, and must not be found later and blamed on the entry.
        let new_pointers =
            assigned.iter().flat_map(|(_, content)| world::held_in(machine, &CallResult::Aggregate(content.clone())));
        world::check_leaks(machine, roots.iter().copied().chain(Vec::from_iter(new_pointers)).collect(), false)?;
    }
    machine.forbid_forks();
    if let Some((bytes, AbiType::Aggregate(layout))) = aggregate.zip(machine.image.entry().returns.as_ref()) {
        sequence.entry_result = Some(machine.allocate(Storage::Input, Term::long(layout.size), bytes)?);
    }
    for (id, value) in std::mem::take(&mut sequence.new_choices) {
        inputs::register(
            machine,
            id.clone(),
            inputs::next_name(machine, &id),
            InputKind::Scalar { value: Term::constant(value, 32), is_float: false },
        );
    }
    let Some((mut step, sizes)) = next.zip(sizes) else {
        let result = sequence.entry_result;
        machine.state.get_mut::<Caller>().sequence = Some(Arc::new(sequence));
        return world::depart(machine, result, roots);
    };
    if !machine.state.frames.is_empty() {
        machine.leave();
    }
    for (held, content) in std::mem::take(&mut sequence.new_blocks) {
        let (size, _) = sequence.held[held].block.expect("it is a struct");
        sequence.held[held].value = machine.allocate(Storage::Input, Term::long(size), content)?;
    }
    assign(machine, &sequence, assigned);
    machine.state.get_mut::<Inputs>().stage = if step.purpose == Purpose::Entry { Stage::Entry } else { Stage::Setup };
    let values = fill_operands(machine, &mut sequence, &mut step, sizes, input_size)?;
    let function = step.function;
    sequence.steps.push(step);
    sequence.before = Some(machine.state.memory.clone());
    machine.state.get_mut::<Caller>().sequence = Some(Arc::new(sequence));
    world::enter_with(machine, function, &values)
}

fn operand_id(machine: &Machine, sequence: &Sequence, step: &Step, position: usize) -> InputId {
    let function = &machine.image.program.function(step.function).ir;
    let parameter = &function.temporaries[function.parameters[position].1.0 as usize].name;
    let part = if sequence.earlier_steps.is_some() { "" } else { "earlier" };
    match step.purpose {
        Purpose::Entry => InputId::Parameter(position),
        _ => InputId::Unique(format!("{}@{part}{}:{parameter}", function.name, sequence.next_number()).into()),
    }
}

/// For each parameter of a call around the entry's, its value if that is not left as an input.
fn choose_numbers(machine: &mut Machine, sequence: &Sequence, step: &Step) -> OrEnd<Vec<Option<Term>>> {
    let parameters = &machine.image.program.function(step.function).ir.parameters;
    let mut values = vec![None; parameters.len()];
    let is_entrys = step.purpose == Purpose::Earlier && step.function == machine.settings().entry;
    if is_entrys && !machine.source.is_given() {
        for (position, (abi, _)) in parameters.iter().enumerate() {
            let name = inputs::next_name(machine, &operand_id(machine, sequence, step, position));
            inputs::keep_to_declared(machine, position, inputs::scalar_term(machine, name, abi.class().bits()))?;
        }
    }
    if step.purpose == Purpose::Entry || machine.source.is_given() || inputs::has_any_size(machine) {
        return Ok(values);
    }
    let fields = &catalog(machine).layout(LayoutId::Parameters(step.function)).fields;
    let subjects = &catalog(machine).roles(step.function).subjects;
    let number = sequence.next_number();
    for (position, (abi, _)) in parameters.iter().enumerate() {
        let is_declared =
            is_entrys && inputs::rules_of(machine).bindings.iter().any(|binding| binding.parameter == position);
        if abi.class().is_float() || is_declared || subjects.iter().any(|subject| subject.positions.contains(&position))
        {
            continue;
        }
        let is_here = |cell: Cell| cell.offset == 8 * position as u64;
        let is_size = fields.iter().any(|field| match &field.rule {
            Rule::Pointer(target) if let Extent::Counted { count, factor, .. } = target.extent => {
                is_here(count) || factor.is_some_and(is_here)
            }
            rule => matches!(rule, Rule::Size) && is_here(field.at),
        });
        let name = inputs::next_name(machine, &operand_id(machine, sequence, step, position));
        let input = inputs::scalar_term(machine, name, abi.class().bits());
        // Calls that only fill a container get their own number for each plain number, which tells their items apart.
        let is_filler = match machine.given() {
            Some(witness) => !witness.has(machine.terms.name(name)),
            None => step.purpose.is_change() && repeats_one_call(machine, sequence),
        };
        values[position] = match (is_size, is_filler) {
            (true, true) => Some(input.like(inputs::rules_of(machine).setup_length())),
            (true, false) => Some(input.like(choose_size(machine, input)?)),
            (false, true) if !fields.iter().any(|field| is_here(field.at)) => Some(input.like(number as u64)),
            (false, _) => None,
        };
    }
    Ok(values)
}

/// Follows each small value of a size on a path of its own, which keeps the objects concrete.
fn choose_size(machine: &mut Machine, size: Term) -> OrEnd<u64> {
    let usual = inputs::rules_of(machine).setup_length();
    let most = usual.max(inputs::scope_of(machine).length / 2);
    let is_small = machine.terms.ule(size, size.like(most));
    inputs::park_beyond(machine, is_small, Bound::Length);
    // Long inputs are wanted for their length.
    if most > usual && !size.is_constant() {
        return Ok(most);
    }
    if !machine.presume(is_small, Assumption::SetupLength(usual))? {
        return Err(Box::new(Ending::Excluded));
    }
    machine.concretize(size)
}

/// Fills in the step's operands, and gives their values. `input_size` is for a fuzzer's entry.
fn fill_operands(
    machine: &mut Machine,
    sequence: &mut Sequence,
    step: &mut Step,
    sizes: Vec<Option<Term>>,
    input_size: Option<u64>,
) -> OrEnd<Vec<Value>> {
    let parameters = &machine.image.program.function(step.function).ir.parameters;
    let mut ready: Vec<Option<(Operand, Value)>> = vec![None; parameters.len()];
    for (subject, held) in catalog(machine).roles(step.function).subjects.iter().zip(&step.subjects) {
        for (offset, &position) in (0..).step_by(8).zip(&subject.positions) {
            let (abi, _) = &parameters[position];
            ready[position] = Some(match held.map(|held| (held, sequence.held[held].value)) {
                None => (Operand::Null, Value::ZERO),
                Some((held, address)) if subject.passing == Passing::Value && !matches!(abi, AbiType::Aggregate(_)) => {
                    let bytes = machine.aggregate_bytes(address, subject.size)?.load(
                        machine.terms,
                        offset,
                        abi.class().bits() / 8,
                    );
                    (Operand::Piece(held, offset), bytes.unwrap_or(Value::UNDEFINED))
                }
                Some((held, address)) => (Operand::Held(held), address),
            });
        }
    }
    match (step.purpose, step.makes) {
        (Purpose::Make(Product::Filled { position, .. }), Some(made)) => {
            ready[position] = Some((Operand::Held(made), sequence.held[made].value))
        }
        (Purpose::Make(Product::Stored { position }), Some(made)) => {
            sequence.held[made].value = machine.allocate(Storage::Input, Term::long(8), Background::Zero.into())?;
            ready[position] = Some((Operand::Output(made), sequence.held[made].value));
        }
        _ => {}
    }
    let ids = Vec::from_iter((0..parameters.len()).map(|position| operand_id(machine, sequence, step, position)));
    let names = Vec::from_iter(ids.iter().map(|id| inputs::next_name(machine, id)));
    let given = Vec::from_iter(ready.iter().map(|argument| argument.as_ref().map(|&(_, value)| value)));
    let values = if step.purpose == Purpose::Entry {
        let given = match input_size {
            Some(size) => inputs::fuzzer_arguments(machine, size)?.into_iter().map(Some).collect(),
            None => given,
        };
        inputs::entry_arguments(machine, given)?;
        machine.state.get::<Inputs>().arguments.clone()
    } else {
        let (first, mut values) = (machine.state.get::<Inputs>().list.len(), Vec::new());
        for (position, (id, (abi, _))) in ids.into_iter().zip(parameters).enumerate() {
            values.push(match (given[position], sizes[position], abi) {
                (Some(value), ..) => value,
                (_, _, AbiType::Aggregate(layout)) => {
                    inputs::declared_object(machine, id, Term::long(layout.size), Vec::new())?
                }
                (_, Some(value), _) => {
                    inputs::register(machine, id, names[position], InputKind::Scalar { value, is_float: false });
                    value.into()
                }
                _ => inputs::fresh_value(machine, id, abi.class())?,
            });
        }
        let open = Vec::from_iter(names.iter().zip(&given).map(|(&name, given)| given.is_none().then_some(name)));
        inputs::describe_values(
            machine,
            LayoutId::Parameters(step.function),
            &values,
            &open,
            first,
            inputs::rules_of(machine).setup_length(),
        )?;
        if machine.image.program.role(&machine.image.program.function(step.function).ir) == Role::StandIn {
            let most = inputs::rules_of(machine).max_length;
            machine.note(inputs::length_cut(machine, most, 1));
            inputs::bound_slice(machine, values[0], 0, most)?;
        }
        values
    };
    let input = |position: usize| Operand::Input(machine.terms.name(names[position]).clone(), values[position]);
    step.operands = ready
        .into_iter()
        .enumerate()
        .map(|(position, argument)| argument.map_or_else(|| input(position), |(argument, _)| argument))
        .collect();
    Ok(values)
}
