//! Functions that are inputs. Such a pointer gets an object with no bytes, by which a witness knows it.

use super::component::{park_beyond, scope_of};
use super::fresh::{fresh_bytes, next_name, reserve_name};
use super::havoc::overwrite;
use super::lazy::resolve_input;
use super::objects::fresh_value;
use super::promise::{note_guess, promise_for, promised_field, trust};
use super::rules::{has_any_size, rules_of};
use super::values::{describe_bytes, describe_values};
use super::walk::is_loop_counted;
use super::{Called, InputId, Inputs, LENGTHS, Promise};
use crate::harness::{Behaviour, Callback, LayoutId, Rule, TypeRef, Written};
use crate::ir::AbiType;
use crate::machine::{CallResult, Machine, Passed};
use crate::memory::{Background, Content, ObjectId, Storage, Value};
use crate::outcome::{Assumption, Bound, Ending, OrEnd, Reason};
use crate::term::{NameId, Term};

fn as_callback<'a>(machine: &Machine<'a>, promise: Promise) -> Option<&'a Callback> {
    if let Rule::Callback(callback) = &promised_field(machine, promise).rule { Some(callback) } else { None }
}

/// What an object does when it is called, if it stands for a function.
pub fn callback_at<'a>(machine: &Machine<'a>, id: ObjectId) -> Option<&'a Callback> {
    as_callback(machine, machine.state.get::<Inputs>().input_at(id)?.0.promise?)
}

/// The function that a pointer is, if it is an input whose type is known.
pub fn callback_of<'a>(machine: &mut Machine<'a>, pointer: Value) -> OrEnd<Option<(ObjectId, &'a Callback)>> {
    let (bits, mut object) = (pointer.term(machine.terms, 64), pointer.origin().as_object());
    let promise = promise_for(machine, bits);
    if pointer.is_defined() && promise.is_some_and(|promise| as_callback(machine, promise).is_some()) {
        object = resolve_input(machine, bits, bits)?;
    }
    let found = object.and_then(|id| Some((id, callback_at(machine, id)?)));
    found.iter().for_each(|&(id, _)| note_guess(machine, id));
    Ok(found)
}

/// Calls a function that may do whatever its type allows.
pub fn call_any(
    machine: &mut Machine,
    id: ObjectId,
    arguments: &[Passed],
    returns: Option<&AbiType>,
) -> OrEnd<CallResult> {
    let promise =
        machine.state.get::<Inputs>().input_at(id).and_then(|(input, _)| input.promise).expect("it is a callback");
    let (field, callback) =
        (promised_field(machine, promise), as_callback(machine, promise).expect("it is a callback"));
    let result_id = InputId::Result(if field.name.is_empty() { "callback" } else { &field.name }.into());
    cut_rounds(machine, &result_id)?;
    let (name, first) = (next_name(machine, &result_id), machine.state.get::<Inputs>().list.len());
    let result = any_result(machine, result_id, returns)?;
    if let (CallResult::Scalar(value), Some(of), Some(AbiType::Base(_) | AbiType::SubWord { .. })) =
        (&result, callback.result, returns)
    {
        let file = layout_file(machine, promise.layout);
        describe_values(
            machine,
            LayoutId::Type(TypeRef { file, id: of }),
            &[*value],
            &[Some(name)],
            first,
            promise.length,
        )?;
    }
    if let (CallResult::Aggregate(_), Some(id)) = (&result, callback.result) {
        describe_bytes(machine, LayoutId::Type(TypeRef { file: layout_file(machine, promise.layout), id }), name)?;
    }
    let mut stores = Vec::new();
    let Behaviour::Any(writes) = &callback.behaviour else { unreachable!("an allocator has a model") };
    for &(position, written) in writes {
        if has_any_size(machine)
            && arguments
                .get(position)
                .is_some_and(|argument| argument.value.is_symbolic() && argument.value.origin().as_object().is_some())
        {
            return Err(machine.gap(Reason::Unmodelled("a callback's store at an unknown place".into())));
        }
        let Some(pointer) =
            arguments.get(position).map(|argument| argument.value).filter(|argument| argument.is_known())
        else {
            continue;
        };
        let Some(object) =
            pointer.origin().as_object().and_then(|id| machine.state.memory.get(&machine.image.globals, id))
        else {
            continue;
        };
        let is_blank = object
            .content
            .load(machine.terms, pointer.bits.wrapping_sub(object.base), 1)
            .is_ok_and(|byte| !byte.is_defined());
        let most = match written {
            Written::Number(size) => size,
            Written::Blank(size) if is_blank => size,
            Written::Buffer | Written::Text if is_blank || object.size.is_some() => {
                // Bytes that it reads come from outside, but text may be promised a terminator.
                if written == Written::Text {
                    trust(machine, || format!("what `{}` stores", field.name));
                }

                u64::MAX
            }
            Written::Blank(_) | Written::Buffer | Written::Text => continue,
        };
        let stored = format!("{}:{}", machine.terms.name(name), position + 1);
        stores.extend(overwrite(machine, pointer, most, &stored)?.then_some((position, stored)));
    }
    for block in callback.taken.iter().filter_map(|&position| arguments.get(position)).map(|argument| argument.value) {
        hand_over(machine, block, "a callback takes over the blocks that it is passed")?;
    }
    note_call(machine, (id, name), arguments, returns, stores, &result);
    Ok(result)
}

/// A block that something outside may have taken over is no leak. A cell that nothing frees stands for its new owner.
pub fn hand_over(machine: &mut Machine, block: Value, assumption: &'static str) -> OrEnd<()> {
    let object = block.origin().as_object().and_then(|id| machine.state.memory.get(&machine.image.globals, id));
    if object.is_some_and(|object| object.storage == Storage::Heap) {
        machine.note(Assumption::Environment(assumption));
        let mut cell = Content::from(Background::Zero);
        cell.store(machine.terms, 0, 8, block);
        machine.allocate(Storage::Library, Term::long(8), cell)?;
    }
    Ok(())
}

fn layout_file(machine: &Machine, layout: LayoutId) -> crate::source::FileId {
    match layout {
        LayoutId::Type(of) => of.file,
        LayoutId::Parameters(function) => machine.image.program.function(function).ir.span.file,
        LayoutId::Argument => machine.image.entry().span.file,
    }
}

/// Only a concrete run needs to know, for the test that is made of it.
fn note_call(
    machine: &mut Machine,
    (callback, name): (ObjectId, NameId),
    arguments: &[Passed],
    returns: Option<&AbiType>,
    stores: Vec<(usize, String)>,
    result: &CallResult,
) {
    if machine.given().is_some() {
        let result = returns
            .cloned()
            .map(|abi| (abi, if let CallResult::Scalar(value) = result { *value } else { Value::ZERO }));
        machine.state.get_mut::<Inputs>().callbacks.push(Called {
            name: machine.terms.name(name).clone(),
            callback,
            arguments: arguments
                .iter()
                .map(|argument| argument.aggregate.is_none().then_some(argument.class))
                .collect(),
            stores,
            result,
        });
    }
}

/// A loop that only its callback ends would go on for ever.
fn cut_rounds(machine: &mut Machine, result: &InputId) -> OrEnd<()> {
    let limit = rules_of(machine).max_length.max(scope_of(machine).length.min(LENGTHS[0]));
    let site = machine.state.top().site();
    let calls =
        machine.state.get::<Inputs>().list.iter().filter(|input| input.id == *result && input.maker == Some(site));
    // In a concrete run every loop looks counted.
    let may_be_endless =
        || machine.source.is_invented() || machine.given().is_none() && is_loop_counted(machine) == Some(false);
    if calls.count() as u64 > limit && !has_any_size(machine) && may_be_endless() {
        machine.note(Assumption::Rounds(limit));
        park_beyond(machine, Term::FALSE, Bound::Length);
        return Err(Box::new(Ending::Excluded));
    }
    Ok(())
}

/// A new input for what a call returns. No decision may follow.
pub fn any_result(machine: &mut Machine, id: InputId, returns: Option<&AbiType>) -> OrEnd<CallResult> {
    Ok(match returns {
        None => {
            machine.forbid_forks();
            reserve_name(machine, id);
            CallResult::Scalar(Value::UNDEFINED)
        }
        Some(AbiType::Aggregate(aggregate)) => {
            CallResult::Aggregate(fresh_bytes(machine, id, Term::long(aggregate.size)))
        }
        Some(abi) => CallResult::Scalar(fresh_value(machine, id, abi.class())?),
    })
}
