//! The objects that the caller owns. A concrete run makes at once all that its witness has.

use super::component::pointees;
use super::fresh::{add_scalar, fresh_bytes, given_size, input_content, keep_given_bytes, next_name, register};
use super::rules::{has_any_size, is_fuzzer_entry};
use super::{Input, InputId, InputKind, Inputs, Pointee};
use crate::effort::cost;
use crate::ir::Class;
use crate::machine::Machine;
use crate::memory::{Content, Object, ObjectId, Site, Storage, Value};
use crate::outcome::{Limit, OrEnd, Reason};
use crate::term::{NameId, Term};

/// How much of an input of undeclared size an unknown function changes.
const CHANGED_BYTES: u64 = 256;

/// Where the next object that is made on demand lies. A proof keeps only some of those that it has made.
pub fn free_address(machine: &Machine) -> u64 {
    match has_any_size(machine) {
        true => {
            machine.space().input_address(machine.state.memory.next_number() as usize - machine.image.globals.len())
        }
        false => machine.space().input_address(pointees(machine).count()),
    }
}

/// Makes an input object, and in a concrete run the objects that it points to.
pub fn add_pointee(machine: &mut Machine, id: InputId, mut pointee: Pointee) -> OrEnd<ObjectId> {
    let name = next_name(machine, &id);
    keep_given_bytes(machine, name);
    machine.terms.spend(2 * cost::STATE);
    pointee.object = machine
        .state
        .memory
        .add(initial_object(machine, name, &pointee))
        .ok_or_else(|| machine.gap(Reason::Limit(Limit::ObjectCount)))?;
    register(machine, id, name, InputKind::Object(Box::new(pointee.clone())));
    if let Some(witness) = machine.given() {
        let content = input_content(machine, name);
        for field in witness.fields(machine.terms.name(name)) {
            let address = content
                .load(machine.terms, field as u64, machine.target().pointer_bytes())
                .map_or(0, |value| value.bits);
            given_pointer(machine, InputId::Pointee { holder: name, field: Some(field) }, address)?;
        }
        machine.state.memory.restore(pointee.object, initial_object(machine, name, &pointee));
    }
    renew_input(machine, name, pointee.object)?;
    Ok(pointee.object)
}

/// Makes an input object of any size, at an address that the program has chosen.
pub fn object_at(machine: &mut Machine, id: InputId, base: u64) -> OrEnd<ObjectId> {
    add_pointee(machine, id, Pointee { base, route: vec![i64::MIN], ..Pointee::default() })
}

/// An input object as the caller passed it.
pub fn initial_object(machine: &Machine, name: NameId, pointee: &Pointee) -> Object {
    let mut content = input_content(machine, name);
    let end = pointee.size.and_then(Term::value).unwrap_or(0);
    content.store_bytes(end.saturating_sub(pointee.suffix.len() as u64), &pointee.suffix);
    for input in machine.state.get::<Inputs>().list.iter().filter(|_| machine.given().is_some()) {
        if let (InputId::Pointee { holder, field: Some(field) }, Some(target)) = (&input.id, input.pointee())
            && *holder == name
        {
            content.store(
                machine.terms,
                *field as u64,
                machine.target().pointer_bytes(),
                Value::pointer(target.base, target.object),
            );
        }
    }
    let (&Pointee { base, size, .. }, allocated) = (pointee, Site { function: machine.settings().entry, pc: 0 });
    Object {
        base,
        size,
        storage: Storage::Input,
        alignment: 1,
        read_only: is_fuzzer_data(machine, name),
        is_withheld: false,
        allocated,
        released: None,
        content,
    }
}

/// Puts every input object back as the caller passed it.
pub fn reset_inputs(machine: &mut Machine) {
    for input in machine.state.components.snapshot::<Inputs>().list.iter() {
        if let Some(pointee) = input.pointee() {
            let object = initial_object(machine, input.name, pointee);
            machine.state.memory.restore(pointee.object, object);
        }
    }
}

/// A long of a concrete run, which is a pointer if the witness has the object.
fn given_pointer(machine: &mut Machine, target: InputId, base: u64) -> OrEnd<Value> {
    if given_size(machine, &target).is_none() {
        return Ok(Value::number(base));
    }
    let object =
        match machine.state.get::<Inputs>().list.iter().find(|input| input.id == target).and_then(Input::pointee) {
            Some(pointee) => pointee.object,
            None => add_pointee(machine, target, Pointee { base, ..Pointee::default() })?,
        };
    Ok(Value::pointer(base, object))
}

/// A new scalar that gets an object if it is used as a pointer. No decision may follow.
pub fn fresh_value(machine: &mut Machine, id: InputId, class: Class) -> OrEnd<Value> {
    machine.forbid_forks();
    let value = add_scalar(machine, id, class.bits(), class.is_float());
    let may_point = class == Class::of_pointers(machine.target());
    let value = if may_point { machine.terms.zext(value, 64) } else { value };
    let input = machine.state.get_mut::<Inputs>().list.last_mut().expect("just added");
    input.holds_pointers = may_point;
    let pointee = InputId::Pointee { holder: input.name, field: None };
    value.value().map_or(Ok(value.into()), |address| given_pointer(machine, pointee, address))
}

/// As [`fresh_bytes`], but a long in them gets an object if it is used as a pointer.
pub fn fresh_structure(machine: &mut Machine, id: InputId, size: Term) -> OrEnd<Content> {
    let (name, mut content) = (next_name(machine, &id), fresh_bytes(machine, id, size));
    machine.state.get_mut::<Inputs>().list.last_mut().expect("just added").holds_pointers = true;
    for field in machine.given().map(|witness| witness.fields(machine.terms.name(name))).unwrap_or_default() {
        let address =
            content.load(machine.terms, field as u64, machine.target().pointer_bytes()).map_or(0, |value| value.bits);
        let pointer = given_pointer(machine, InputId::Pointee { holder: name, field: Some(field) }, address)?;
        content.store(machine.terms, field as u64, machine.target().pointer_bytes(), pointer);
    }
    Ok(content)
}

/// Whether this names the bytes that a fuzzer's entry is given.
pub fn is_fuzzer_data(machine: &Machine, name: NameId) -> bool {
    let data = || InputId::Pointee { holder: next_name(machine, &InputId::Parameter(0)), field: None };
    is_fuzzer_entry(machine) && name == next_name(machine, &data())
}

/// Whether the pointer leads into an input that was made on demand, and that does not come from outside.
pub fn is_undeclared(machine: &Machine, pointer: Value) -> bool {
    let found = pointer.origin().as_object().and_then(|id| machine.state.get::<Inputs>().input_at(id));
    found.is_some_and(|(input, pointee)| {
        pointee.size.is_none() && !input.id.is_outside() && !is_fuzzer_data(machine, input.name)
    })
}

/// What an input object holds after one or more unknown calls, if no more is written.
pub fn content_after(machine: &Machine, name: NameId, calls: usize) -> Content {
    input_content(machine, machine.terms.intern_name(&name_after(machine, name, calls)))
}

fn name_after(machine: &Machine, name: NameId, calls: usize) -> String {
    format!("{} after call {calls}", machine.terms.name(name))
}

/// Gives an input object what the last unknown call has left in it.
pub fn renew_input(machine: &mut Machine, name: NameId, id: ObjectId) -> OrEnd<()> {
    let (calls, object) = (machine.state.get::<Inputs>().calls.len(), machine.object(id));
    if calls > 0 && object.released.is_none() {
        let size = object.size.unwrap_or(Term::long(CHANGED_BYTES));
        // It is harmless to repeat.
        let could_fork = machine.may_fork();
        *machine.content_mut(id) =
            fresh_structure(machine, InputId::Unique(name_after(machine, name, calls).into()), size)?;
        if could_fork {
            machine.allow_forks();
        }
    }
    Ok(())
}
