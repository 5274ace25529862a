//! What the entry hands back: its result, and what it stores through its parameters. The caller will use these,
//! so they must be set and must not dangle. Padding, unions, arrays and bit-fields may have unset parts.

use crate::inputs::{self, Inputs};
use crate::ir::{AbiType, Function};
use crate::lang::hare;
use crate::machine::{CallResult, Machine};
use crate::memory::{Background, Content, Memory, ObjectId, Storage, Value};
use crate::outcome::{FaultKind, OrEnd};
use crate::sequence::Caller;
use crate::source::description::{Description, Form, TypeId};
use crate::term::{Term, mask};
use crate::world;

const MOST_SCALARS: usize = 1024;
const DEEPEST: usize = 16;

/// A number or a pointer within a value.
struct Scalar {
    offset: u64,
    bytes: u8,
    is_pointer: bool,
    /// The members that lead to it, as in `.first.count`.
    path: String,
}

fn scalars(description: &Description, of: TypeId) -> Vec<Scalar> {
    let (mut found, mut pending) = (Vec::new(), vec![(of, 0u64, String::new(), 0)]);
    while let Some((of, offset, path, depth)) = pending.pop().filter(|_| found.len() < MOST_SCALARS) {
        let Some(described) = description.underlying(of) else { continue };
        match (&described.form, described.size) {
            (Form::Pointer(_), _) => {
                found.push(Scalar { offset, bytes: description.pointer_bytes(), is_pointer: true, path })
            }
            (Form::Record { is_union: false, members }, _) if depth < DEEPEST => {
                let whole = members.iter().rev().filter(|member| member.bit_width.is_none());
                pending.extend(whole.map(|member| {
                    (
                        member.of,
                        offset.saturating_add(member.bit_offset / 8),
                        format!("{path}.{}", member.name),
                        depth + 1,
                    )
                }));
            }
            (
                Form::Integer { .. } | Form::Character { .. } | Form::Boolean | Form::Float | Form::Enumeration(..),
                size @ 1..,
            ) => found.push(Scalar { offset, bytes: size.min(8) as u8, is_pointer: false, path }),
            _ => {}
        }
    }
    found
}

/// Checks the result of the entry, and gives it as the caller sees it unless it is an aggregate.
pub fn check_result(machine: &mut Machine, function: &Function, result: &CallResult) -> OrEnd<Option<Value>> {
    let terms = machine.terms;
    let Some(abi) = &function.returns else { return Ok(None) };
    let width = if let AbiType::SubWord { bits, .. } = abi { *bits } else { abi.class().bits() };
    let typed = machine
        .image
        .program
        .signature(function)
        .and_then(|(signature, description)| Some((description, signature.result?)));
    let form = typed.and_then(|(description, of)| Some(&description.underlying(of)?.form));
    let (value, content) = match (result, form) {
        (&CallResult::Scalar(value), Some(Form::Record { .. })) => {
            let mut content = Content::from(Background::Undefined);
            content.store(terms, 0, width / 8, value);
            (Some(value.cut(terms, width)), content)
        }
        (&CallResult::Scalar(value), _) => {
            let bits = machine.defined(value, width, "the result")?;
            if width == 64 && form.is_none_or(|form| matches!(form, Form::Pointer(_))) {
                check_alive(machine, value, "the result", true)?;
            }
            return Ok(Some(Value::from(bits).with_origin(value.origin())));
        }
        (CallResult::Aggregate(content), _) => (None, content.clone()),
    };
    if let Some((description, of)) = typed.filter(|_| machine.settings().checks.checks_caller) {
        for scalar in scalars(description, of) {
            let role = format!("`{}` in the result", scalar.path);
            let member = set_scalar(machine, &content, 0, &scalar, &role)?;
            if scalar.is_pointer {
                check_alive(machine, member, &role, true)?;
            }
        }
    }
    Ok(value)
}

/// Checks what the entry, or an earlier call, has stored in its inputs and in globals.
pub fn check_stores(machine: &mut Machine, is_entry: bool) -> OrEnd<()> {
    if !machine.settings().checks.checks_caller {
        return Ok(());
    }
    let inputs = machine.state.get::<Inputs>().list.iter();
    for (id, name) in Vec::from_iter(inputs.filter_map(|input| Some((input.pointee()?.object, input.name)))) {
        if machine.death(id, Term::long(0)).is_none() {
            check_stores_in(machine, id, machine.terms.name(name))?;
        }
    }
    let entry = machine.image.entry();
    if let Some((signature, description)) = machine.image.program.signature(entry).filter(|_| is_entry) {
        let inputs = machine.state.components.snapshot::<Inputs>();
        for ((_, temporary), &argument) in entry.parameters.iter().zip(&inputs.arguments) {
            let name = &*entry.temporaries[temporary.0 as usize].name;
            let parameter = signature.parameters.iter().find(|parameter| parameter.passed_in == [name]);
            if let Some(&Form::Pointer(Some(of))) =
                parameter.and_then(|found| Some(&description.underlying(found.of)?.form))
            {
                check_stores_in_held(machine, argument, name, (description, of))?;
            }
        }
    }
    if world::is_in_main(machine) { Ok(()) } else { check_stores_in_globals(machine) }
}

/// A global that is one scalar was set before the call, so the entry has stored whatever is unset in it.
fn check_stores_in_globals(machine: &mut Machine) -> OrEnd<()> {
    let program = &machine.image.program;
    let changed = machine.state.memory.changed_globals(program.symbols.len()).filter_map(|(id, global)| {
        let symbol = program.symbol(id).filter(|symbol| !symbol.built_in)?;
        let bytes = global.size?.value().filter(|size| (1..=8).contains(size))? as u8;
        let value = global.content.load(machine.terms, 0, bytes).ok().filter(|value| !value.is_defined())?;
        Some((symbol, value, 8 * bytes))
    });
    for (symbol, value, width) in Vec::from_iter(changed) {
        check_not_all_unset(machine, value, width, &symbol.name)?;
    }
    Ok(())
}

/// For bytes whose type is not known, of which some may be padding.
fn check_not_all_unset(machine: &mut Machine, value: Value, width: u8, name: &str) -> OrEnd<()> {
    let is_unset = machine.terms.equals(value.undefined(machine.terms, width), mask(width));
    machine.defined_if(is_unset, value, width, &format!("what is stored in `{name}`")).map(drop)
}

/// In a sequence of calls, the caller's struct comes from earlier calls, which may have left members unset.
fn check_stores_in_held(
    machine: &mut Machine,
    argument: Value,
    name: &str,
    (description, of): (&Description, TypeId),
) -> OrEnd<()> {
    let terms = machine.terms;
    let content_in = |memory: &Memory| {
        let id = argument.known_object().filter(|&id| machine.state.get::<Inputs>().input_at(id).is_none())?;
        let object = memory.get(&machine.image.globals, id).filter(|object| object.released.is_none())?;
        (object.storage == Storage::Input).then(|| object.content.clone())
    };
    let before =
        machine.state.get::<Caller>().sequence.as_ref().and_then(|sequence| content_in(sequence.before.as_ref()?));
    let Some((before, after)) = before.zip(content_in(&machine.state.memory)) else { return Ok(()) };
    let was_empty = before.written_words().is_empty();
    for scalar in scalars(description, of) {
        let was_set = before.load(terms, scalar.offset, scalar.bytes).is_ok_and(Value::is_defined);
        if was_set || was_empty && after.is_written(terms, Term::long(scalar.offset)) == Term::TRUE {
            set_scalar(machine, &after, 0, &scalar, &format!("what is stored in `(*{name}){}`", scalar.path))?;
        }
    }
    Ok(())
}

fn check_stores_in(machine: &mut Machine, id: ObjectId, name: &str) -> OrEnd<()> {
    let content = machine.object(id).content.clone();
    let mut written = content.written_words();
    let is_patched = content.patches().next().is_some();
    if written.is_empty() && !is_patched {
        return Ok(());
    }
    let typed = inputs::element_type(machine, id).map(|of| (machine.image.program.sources.description(of.file), of.id));
    let parts = typed.map(|(description, of)| scalars(description, of));
    // Bytes may be a copy of a struct, of which only the first is sure not to be padding.
    let Some(parts) = parts.filter(|parts| !matches!(parts[..], [Scalar { bytes: 1, .. }])) else {
        let first = content.load(machine.terms, 0, 1).unwrap_or(Value::ZERO);
        return check_not_all_unset(machine, first, 8, name);
    };
    let size = inputs::element_size(machine, id);
    if is_patched {
        let reach = inputs::end_of(machine, id)
            .and_then(Term::value)
            .unwrap_or_else(|| inputs::greatest_reach(machine, machine.object(id).base).end as u64);
        written.extend((0..reach).step_by(size as usize).take(MOST_SCALARS));
    }
    let starts = written.into_iter().filter(|&offset| offset as i64 >= 0).flat_map(|offset| [offset, offset + 3]);
    for start in std::collections::BTreeSet::from_iter(starts.map(|offset| offset - offset % size)) {
        for scalar in &parts {
            let role = format!("what is stored in `{name}{}`", scalar.path);
            let value = set_scalar(machine, &content, start, scalar, &role)?;
            // A struct may keep a pointer that nothing will use again, and so may any pointer after a failure.
            if scalar.is_pointer && scalar.path.is_empty() {
                check_alive(machine, value, &role, false)?;
            }
        }
        // What follows a lone struct may be anything.
        if inputs::end_of(machine, id).is_none() && parts.iter().any(|scalar| !scalar.path.is_empty()) {
            break;
        }
    }
    Ok(())
}

/// Reads a scalar that has to be defined.
fn set_scalar(machine: &mut Machine, content: &Content, start: u64, scalar: &Scalar, role: &str) -> OrEnd<Value> {
    let value =
        content.load(machine.terms, start + scalar.offset, scalar.bytes).map_err(|error| machine.gap(error.into()))?;
    machine.defined(value, 8 * scalar.bytes, role).map(|_| value)
}

fn check_alive(machine: &mut Machine, pointer: Value, role: &str, counts_freed: bool) -> OrEnd<()> {
    if !machine.settings().checks.checks_caller && !hare::is_hare(machine) {
        return Ok(());
    }
    let terms = machine.terms;
    let input = inputs::object_of_input(machine, pointer).map(|id| (id, Term::TRUE));
    let origins = pointer.origin().candidates(terms).into_iter();
    let when = |origin: crate::memory::Origin| terms.eq(pointer.origin().to_term(terms), origin.to_term(terms));
    for (id, is_target) in origins.filter_map(|origin| Some((origin.as_object()?, when(origin)))).chain(input) {
        let is_local = machine.state.stack_objects.contains(&id);
        let (kind, what) = match machine.death(id, pointer.term(terms, 64)) {
            None if !is_local => continue,
            None | Some(Storage::Stack) => (FaultKind::UseAfterReturn, "a local, which is gone by then"),
            Some(_) if counts_freed => (FaultKind::UseAfterFree, "a block that was freed"),
            Some(_) => continue,
        };
        machine.require(terms.not(is_target), |machine| {
            machine.fault(kind, format!("{role} points to {what}")).about(id)
        })?;
    }
    Ok(())
}
