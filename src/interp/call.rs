//! Calls and returns.

use smallvec::SmallVec;

use super::{Executable, fit, unknown};
use crate::ir::AbiType;
use crate::machine::{CallResult, Effect, Frame, Machine, Passed, Returned};
use crate::memory::{Background, ObjectId, Value};
use crate::outcome::OrEnd;
use crate::program::{CallSite, Code, Instruction, Operation};
use crate::term::Term;
use crate::world::{self, World, transcript};
use crate::{entry, inputs, libc, sequence};

/// Makes the usual call or return, which needs no check. For any other it does nothing, and is false.
#[inline(always)]
pub fn transfer_plainly(machine: &mut Machine, executable: &Executable, code: &Code, pc: usize) -> bool {
    let instruction = &code.instructions[pc];
    let is_watched = |machine: &Machine, function: u32| {
        transcript::keeps_transcript(machine) && machine.image.program.function(function).built_in
    };
    let has_value = match code.details[pc].operation {
        Operation::Call(call) => {
            let site = &code.calls[call as usize];
            let callee =
                site.plain_callee.or_else(|| plain_target(machine, site, machine.state.slot(instruction.first)));
            let callee = callee.filter(|&(symbol, _)| executable.model(symbol).is_none());
            return callee
                .is_some_and(|(_, function)| !is_watched(machine, function) && machine.enter_plainly(function, site));
        }
        operation => matches!(operation, Operation::Return { has_value: true }),
    };
    let [.., caller, Frame { interrupts: false, .. }] = machine.state.frames[..] else { return false };
    let waiting = machine.image.code(caller.function);
    let Operation::Call(call) = waiting.details[caller.pc as usize].operation else { return false };
    let site = &waiting.calls[call as usize];
    if code.returns_aggregate
        || site.result_space.is_some()
        || site.leaves_test
        || is_watched(machine, machine.state.top().function)
    {
        return false;
    }
    let value = if has_value { machine.state.slot(instruction.first) } else { Value::UNDEFINED };
    machine.hits.pass(instruction.mark);
    machine.state.steps += u64::from(instruction.cost);
    machine.leave();
    if let Some(abi) = &site.result {
        let value = if value.is_symbolic() { value.cut(machine.terms, abi.class().bits()) } else { value };
        machine.state.set_slot(waiting.instructions[caller.pc as usize].result, value);
    }
    machine.state.top_mut().pc += 1;
    true
}

/// The function that a pointer leads to, if the call is plain for it.
#[inline]
fn plain_target(machine: &Machine, site: &CallSite, pointer: Value) -> Option<(ObjectId, u32)> {
    let (image, symbol) = (machine.image, pointer.concrete_object()?);
    let function = image.function_at(symbol).filter(|_| image.globals[symbol.0 as usize].base == pointer.bits)?;
    let is_adapted = image.program.crosses_conventions(machine.state.top().function, symbol);
    (site.is_plain_for(&image.program.function(function).ir) && !is_adapted).then_some((symbol, function))
}

pub fn call(machine: &mut Machine, executable: &Executable, instruction: &Instruction, call: u32) -> OrEnd<()> {
    let image = machine.image;
    let site = &image.code(machine.state.top().function).calls[call as usize];
    let pointer = machine.state.slot(instruction.first);
    let is_direct = |id: &ObjectId| {
        pointer.is_concrete()
            && image
                .globals
                .get(id.0 as usize)
                .is_some_and(|object| object.base == pointer.bits && object.size == Some(Term::long(0)))
    };
    let mut arguments: SmallVec<[Passed; 8]> =
        site.arguments.iter().map(|argument| Passed::new(machine.state.slot(argument.slot), &argument.abi)).collect();
    let target = match pointer.origin().as_object().filter(is_direct) {
        Some(id) if image.function_at(id).is_some() || executable.model(id).is_some() => Some(id),
        _ => match inputs::callback_of(machine, pointer)? {
            Some((id, callback)) => return unknown::call_back(machine, id, callback, &arguments, site),
            None => inputs::find_callee(machine, pointer)?,
        },
    };
    let is_built_in = |id: &ObjectId| image.program.symbols[id.0 as usize].built_in;
    if transcript::keeps_transcript(machine)
        && let Some(id) = target.filter(is_built_in)
        && !image.program.function(machine.state.top().function).built_in
    {
        transcript::begin_exchange(machine, id, &arguments);
    }
    if let Some(id) = target.filter(|&id| image.program.crosses_conventions(machine.state.top().function, id)) {
        libc::adapt_arguments(machine, &image.program.symbols[id.0 as usize].name, &mut arguments)?;
    }
    if let Some(function) = target.filter(|&id| executable.model(id).is_none()).and_then(|id| image.function_at(id)) {
        let caller = machine.state.top().site();
        check_fit(machine, function, site, &arguments)?;
        if site.leaves_test {
            sequence::offer_change(machine, function, &mut arguments)?;
        }
        machine.enter(function, &arguments, site.env.map(|slot| machine.state.slot(slot)), false)?;
        if image.settings.record.steps {
            let parameters = image.code(function).parameters.iter().map(|&slot| machine.state.slot(slot)).collect();
            machine.state.record_step(caller, Effect::Entered { function, parameters });
        }
        return Ok(());
    }
    let returned = match target.map(|id| (executable.model(id), &image.program.symbols[id.0 as usize].name)) {
        Some((Some(model), name)) => {
            if name.ends_with("printf") {
                fit::check_ellipsis(machine, name, site, 0)?;
            }
            model(machine, &arguments)?
        }
        Some((None, name)) => return unknown::havoc(machine, Some(name), &arguments, site),
        None => return unknown::havoc(machine, None, &arguments, site),
    };
    match returned {
        Returned::Nothing => hand_back(machine, CallResult::Scalar(Value::UNDEFINED)),
        Returned::Value(value) => hand_back(machine, CallResult::Scalar(value)),
        Returned::Elsewhere => Ok(()),
    }
}

fn hand_back(machine: &mut Machine, result: CallResult) -> OrEnd<()> {
    if transcript::keeps_transcript(machine) {
        transcript::end_exchange(
            machine,
            if let CallResult::Scalar(value) = result { value } else { Value::UNDEFINED },
        );
    }
    machine.resume(result)
}

fn check_fit(machine: &Machine, function: u32, site: &CallSite, arguments: &[Passed]) -> OrEnd<()> {
    let program = &machine.image.program;
    let callee = program.function(function);
    if callee.ir.variadic {
        let fixed_floats = callee.ir.parameters.iter().filter(|(abi, _)| abi.class().is_float()).count();
        fit::check_ellipsis(machine, &callee.ir.name, site, fixed_floats)?;
    }
    // The library names only the parameters that it uses, and calls back with more than a callback may want.
    // Its pointers are longs on every target.
    let is_narrowed = program.target.is_32_bit() && program.function(machine.state.top().function).built_in;
    match callee.built_in || is_narrowed || machine.settings().checks.ignores_rules {
        true => Ok(()),
        false => fit::check(machine, &callee.ir, site, arguments),
    }
}

pub fn ret(machine: &mut Machine, instruction: &Instruction, has_value: bool) -> OrEnd<()> {
    if let ([_], Some(departure)) = (&machine.state.frames[..], machine.state.get::<World>().returned.clone()) {
        return world::continue_departure(machine, &departure);
    }
    let function = &machine.image.program.function(machine.state.top().function).ir;
    let value = has_value.then(|| machine.state.slot(instruction.first));
    let result = match (&function.returns, value) {
        (Some(AbiType::Aggregate(aggregate)), Some(address)) => {
            CallResult::Aggregate(machine.aggregate_bytes(address, aggregate.size)?)
        }
        (Some(AbiType::Aggregate(_)), None) => CallResult::Aggregate(Background::Undefined.into()),
        _ => CallResult::Scalar(value.unwrap_or(Value::UNDEFINED)),
    };
    if machine.state.frames.len() == 1 {
        return entry::finish(machine, function, instruction, has_value.then_some(result));
    }
    if inputs::rules_of(machine).is_test && sequence::judge_result(machine, &result)? {
        machine.state.steps += u64::from(instruction.cost);
        return Ok(());
    }
    machine.record_step(|| value.map_or(Effect::None, Effect::Returned));
    machine.hits.pass(instruction.mark);
    machine.state.steps += u64::from(instruction.cost);
    match machine.leave().interrupts {
        true => Ok(()),
        false => hand_back(machine, result),
    }
}
