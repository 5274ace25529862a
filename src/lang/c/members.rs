//! Which array a pointer must stay in. It is narrowed where a member or a row becomes a pointer, and is
//! widened again by the idioms that lead from a member back to its struct.

use crate::ir::{ArrayShape, Rule};
use crate::machine::Machine;
use crate::memory::{Member, Object, Storage, Value};
use crate::outcome::OrEnd;
use crate::term::{Term, Terms};

/// The pointer as [`Rule::Member`], [`Rule::Container`] or [`Rule::Enclosing`] leaves it.
pub fn apply(machine: &mut Machine, rule: Rule, pointer: Value, operand: u64) -> OrEnd<Value> {
    let terms = machine.terms;
    if rule != Rule::Member && pointer.member(terms).is_none() {
        return Ok(pointer);
    }
    let Some((pointer, id)) = machine.live_target(pointer)? else { return Ok(pointer) };
    let offset = machine.offset_in(id, pointer.term(terms, 64));
    let Some(member) = pointer.member(terms).filter(|_| rule != Rule::Member) else {
        return Ok(if rule == Rule::Member {
            narrowed(terms, pointer, machine.object(id), offset, operand)
        } else {
            pointer
        });
    };
    let distance = member.distance_to(terms, offset);
    let is_at_struct = terms.sle(distance, terms.neg(member.lead(terms)));
    let needs_struct = match rule {
        Rule::Container => terms.nonzero(distance),
        _ => terms.ult(member.size(terms), Term::long(operand)),
    };
    Ok(pointer.with_member(terms, Member::choose(terms, terms.and(is_at_struct, needs_struct), Member::NONE, member)))
}

/// `offset` is that of the pointer in the object, and `shape` is an [`ArrayShape`].
#[inline]
pub fn narrowed(terms: &Terms, pointer: Value, object: &Object, offset: Term, shape: u64) -> Value {
    let shape = ArrayShape::from_bits(shape);
    if shape.open_in != 0 && !is_array_of(object, shape.open_in.into()) {
        return pointer;
    }
    let size = Term::long(shape.size);
    let inner = Member::new(terms, offset, size, shape.lead);
    // An array that is not wholly within the pointer's own member must not lend it more room.
    let member = pointer
        .member(terms)
        .map_or(inner, |outer| Member::choose(terms, outer.holds(terms, offset, size), inner, outer));
    pointer.with_member(terms, member)
}

/// Whether the object is a variable that holds whole structs of this size, so that none has room to spare.
fn is_array_of(object: &Object, struct_size: u64) -> bool {
    matches!(object.storage, Storage::Stack | Storage::Global)
        && object.size.and_then(Term::value).is_some_and(|size| size.is_multiple_of(struct_size))
}
