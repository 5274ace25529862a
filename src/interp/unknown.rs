//! Calls of code that is not there: functions with no body, and functions that are inputs.

use std::sync::Arc;

use crate::harness::{Behaviour, Callback};
use crate::inputs::{self, InputId};
use crate::ir::{AbiType, Class};
use crate::machine::{CallResult, Machine, Passed, Returned};
use crate::memory::{ObjectId, Storage, Value};
use crate::outcome::{Assumption, OrEnd, Reason};
use crate::program::CallSite;

/// `name` is `None` for an input whose type is not known.
pub fn havoc(machine: &mut Machine, name: Option<&Arc<str>>, arguments: &[Passed], site: &CallSite) -> OrEnd<()> {
    if !machine.settings().checks.havoc {
        return Err(machine.gap(name.cloned().map_or(Reason::InputFunction, Reason::UnknownFunction)));
    }
    // What is called through an input must be the same too.
    let callee = machine.image.code(machine.state.top().function).instructions[machine.state.top().pc as usize].first;
    let env = site.env.into_iter().chain(name.is_none().then_some(callee));
    let env = Vec::from_iter(env.map(|slot| Passed::new(machine.state.slot(slot), &AbiType::Base(Class::Long))));
    let (program, name) = (&machine.image.program, name.cloned().unwrap_or_else(|| "callback".into()));
    let caller = &program.function(machine.state.top().function).ir;
    let read_only = program.sources.description(caller.span.file).read_only.get(&*name);
    let (result, mut reached) = (InputId::Result(name.clone()), Vec::new());
    let call = machine.terms.name(inputs::next_name(machine, &result));
    let may_point = |own: &Passed| own.aggregate.is_some() || own.class.bits() == program.target.pointer_bits();
    for (position, argument) in arguments.iter().enumerate().filter(|(_, own)| may_point(own)) {
        if read_only.and_then(|all| all.get(position)) != Some(&true) {
            reached.push((
                inputs::pin(machine, argument.value)?,
                argument.aggregate.is_some(),
                format!("{call}:{}", position + 1),
            ));
        }
    }
    if inputs::surroundings_of(machine).is_some() {
        machine.note(Assumption::OutsideCalls);
        // The callee sees nothing of an aggregate with no bytes, not even where it was.
        let seen =
            |own: &Passed| if let Some((0, _)) = own.aggregate { Passed { value: Value::ZERO, ..*own } } else { *own };
        let arguments = arguments.iter().map(seen).chain(env);
        inputs::call_outside(machine, name, arguments.collect())?;
        let storage = |id| machine.state.memory.get(&machine.image.globals, id).map(|own| own.storage);
        reached = Vec::from_iter(
            reached.into_iter().filter(|own| own.0.origin().as_object().and_then(storage) != Some(Storage::Input)),
        );
    } else {
        machine.note(Assumption::Havoc(name));
    }
    let result = inputs::any_result(machine, result, site.result.as_ref())?;
    inputs::havoc(machine, reached)?;
    machine.resume(result)
}

pub fn call_back(
    machine: &mut Machine,
    id: ObjectId,
    callback: &Callback,
    arguments: &[Passed],
    site: &CallSite,
) -> OrEnd<()> {
    let Behaviour::Allocator(model, positions) = &callback.behaviour else {
        let result = inputs::call_any(machine, id, arguments, site.result.as_ref())?;
        return machine.resume(result);
    };
    let (terms, long) = (machine.terms, AbiType::Base(Class::Long));
    let widened = |own: &Passed| match own.class.bits() {
        64 => *own,
        width => Passed::new(own.value.rearranged(terms, width, |bits| terms.zext(bits, 64)), &long),
    };
    let passed = Vec::from_iter(positions.iter().filter_map(|&position| arguments.get(position)).map(widened));
    let returned = crate::libc::find_model(model).expect("the library has it")(machine, &passed)?;
    machine.resume(CallResult::Scalar(if let Returned::Value(value) = returned { value } else { Value::UNDEFINED }))
}
