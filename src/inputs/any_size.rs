//! Inputs as a proof has them. An object has a size that is unknown from the start, and bytes that are an unknown array.
//!
//! A proof goes from one cut of the program to the next, and starts each stretch with a new list of inputs.

use triomphe::Arc;

use super::component::{pointee_mut, pointee_of};
use super::ends::stay_before_end;
use super::fresh::{add_scalar, input_content, next_name, reserve_name, single_scalar};
use super::objects::{add_pointee, free_address};
use super::promise::{element_layout, element_size, note_guess, note_made_up, use_input};
use super::rules::{harness_of, rules_of};
use super::values::describe_elements;
use super::walk::is_scanning;
use super::{End, Input, InputId, InputKind, Inputs, Pointee, Promise};
use crate::harness::{Cell, Field};
use crate::machine::{Access, Intent, Machine, Place};
use crate::memory::{Background, Content, ObjectId, Unknown, Value};
use crate::outcome::{FaultKind, OrEnd, Reason};
use crate::term::Term;

/// Gives an object that was made on demand its size and its bytes. `first` is the access that needs them, if any.
pub fn spread(machine: &mut Machine, id: ObjectId, first: Option<Access>) -> OrEnd<()> {
    let terms = machine.terms;
    let (input, pointee) = machine.state.get::<Inputs>().input_at(id).expect("only inputs lack a size");
    if pointee.is_spread || pointee.size.is_some() {
        return Ok(());
    }
    let (name, promise, end) = (input.name, input.promise, pointee.end);
    let starts_with_read = first.is_none_or(|access| access.intent == Intent::Read && access.offset.is(0));
    let is_string = match end {
        End::String { is_writable } => !is_writable || starts_with_read,
        End::None => first.is_some() && starts_with_read && is_scanning(machine),
        End::Bytes(_) => false,
    };
    let element = element_size(machine, id);
    let bytes = if is_string {
        1
    } else {
        [8, 4, 2].into_iter().find(|&bytes| element == bytes).unwrap_or(if element.is_multiple_of(4) { 4 } else { 1 })
    };
    let reads = rules_of(machine).any_size.as_ref().expect("this is a proof");
    let mut array = Unknown::new(terms.name(name).to_string(), bytes as u8, reads);
    let mut end = if let End::Bytes(_) = end { end } else { End::None };
    if is_string {
        note_guess(machine, id);
        let whole = terms.name(name);
        let shown = whole.trim_start_matches('*').split('\0').next().unwrap_or_default();
        let length = terms.scalar_variable(terms.intern_name(&format!("strlen({shown})\0{whole}\0")), 64);
        machine.assume(terms.ult(length, Term::long(machine.space().largest_object)))?;
        (array.terminator, end) = (Some(length), End::Bytes(terms.plus(length, 1)));
    }
    let mut content = Content::from(Background::Unknown(Arc::new(array)));
    if let Some(layout) = promise.and_then(|promise| element_layout(machine, promise)).filter(|_| end == End::None) {
        // A lone struct keeps the inputs that its type speaks of, so that its pointers can get objects.
        describe_elements(machine, id, 0..1, Intent::Read)?;
        let own = input_content(machine, name);
        for Cell { offset, bytes, .. } in
            harness_of(machine).expect("it has the type").layout(layout).fields.iter().flat_map(Field::cells)
        {
            content.store(terms, offset, bytes, own.load(terms, offset, bytes).unwrap_or(Value::UNDEFINED));
        }
    }
    machine.state.memory.get_mut(&machine.image.globals, id).content = content;
    let pointee = pointee_mut(machine, id);
    (pointee.end, pointee.is_spread) = (end, true);
    Ok(())
}

pub fn access_any_size(machine: &mut Machine, access: Access) -> OrEnd<Option<Place>> {
    let Access { object: id, guard, offset, length, intent } = access;
    let terms = machine.terms;
    spread(machine, id, Some(access))?;
    if use_input(machine, id) {
        note_made_up(machine);
    }
    stay_before_end(machine, id, guard, offset, length, intent)?;
    let mut low = 0;
    if pointee_of(machine, id).end == End::None {
        if is_scanning(machine) {
            return Err(machine.gap(Reason::Unmodelled("a scan of an input that is no string".into())));
        }
        // It is as large as the code needs, as far as any object can be.
        low = -(machine.space().largest_object as i64);
        let is_possible = terms.and(
            terms.between(offset, low as u64, machine.space().largest_object),
            terms.ule(length, Term::long(machine.space().largest_object)),
        );
        machine.require(terms.or(terms.not(guard), is_possible), |machine| {
            machine.fault(FaultKind::OutOfBounds, "no object is so large")
        })?;
    }
    let most = machine.bounds(length).max.min(machine.space().largest_object);
    Ok(machine.offsets(offset, low, machine.space().largest_object as i64).map(|offsets| Place {
        object: id,
        offsets,
        most,
    }))
}

/// A number that the proof has left open, and that is the same if the instruction runs again. Decisions may follow.
pub fn any_number(machine: &mut Machine, purpose: &str, width: u8) -> Term {
    let state = &machine.state;
    let place = (state.steps, state.frames.len(), state.frames.last().map(|frame| frame.pc));
    single_scalar(machine, InputId::Unique(format!("{purpose}\0{place:?}").into()), width)
}

/// Forgets every input, so that the next stretch of the path has its own.
pub fn begin_epoch(machine: &mut Machine, epoch: usize) {
    let inputs = machine.state.get_mut::<Inputs>();
    (inputs.list, inputs.shifts, inputs.has_numbered_name, inputs.epoch) =
        (Default::default(), Vec::new(), false, epoch);
}

fn unused_id(machine: &Machine, purpose: &str) -> InputId {
    InputId::Unique(format!("{purpose}\0{}", machine.state.get::<Inputs>().list.len()).into())
}

/// A number that no other has the name of.
pub fn new_number(machine: &mut Machine, purpose: &str, width: u8) -> Term {
    add_scalar(machine, unused_id(machine, purpose), width, false)
}

/// An unknown array that no other has the name of.
pub fn new_array(machine: &mut Machine, purpose: &str, bytes: u8) -> Unknown {
    let id = unused_id(machine, purpose);
    let name = machine.terms.name(next_name(machine, &id)).to_string();
    reserve_name(machine, id);
    Unknown::new(name, bytes, rules_of(machine).any_size.as_ref().expect("this is a proof"))
}

/// A pointer input that has no object yet.
pub fn new_pointer(machine: &mut Machine, name: &str, promise: Option<Promise>, is_nonnull: bool) -> OrEnd<Term> {
    let pointer = new_number(machine, name, 64);
    let input = machine.state.get_mut::<Inputs>().list.last_mut().expect("just added");
    (input.holds_pointers, input.promise) = (true, promise);
    machine.assume(if is_nonnull { machine.terms.nonzero(pointer) } else { Term::TRUE }).map(|()| pointer)
}

/// Lists an object that an earlier stretch has made. `like` is its entry of that time.
pub fn keep_object(machine: &mut Machine, like: &Input, end: End) {
    let Pointee { object, base, size, .. } = *like.pointee().expect("it is an object");
    let pointee = Pointee {
        object,
        base,
        size,
        end,
        described: u64::MAX,
        is_spread: true,
        route: vec![i64::MIN],
        ..Pointee::default()
    };
    let own = unused_id(machine, "object");
    let name = next_name(machine, &own);
    let id = if like.id.is_lent_string() { like.id.clone() } else { own };
    let kind = InputKind::Object(Box::new(pointee));
    machine.state.get_mut::<Inputs>().list.push(Input {
        id,
        name,
        kind,
        holds_pointers: false,
        maker: None,
        promise: like.promise,
    });
}

/// A lone struct of the caller's, with these bytes.
pub fn new_object(machine: &mut Machine, promise: Promise, content: Content) -> OrEnd<Value> {
    let base = free_address(machine);
    let pointee = Pointee { base, described: u64::MAX, is_spread: true, route: vec![i64::MIN], ..Pointee::default() };
    let id = add_pointee(machine, unused_id(machine, "object"), pointee)?;
    machine.state.get_mut::<Inputs>().list.last_mut().expect("just added").promise = Some(promise);
    machine.state.memory.get_mut(&machine.image.globals, id).content = content;
    Ok(Value::pointer(base, id))
}
