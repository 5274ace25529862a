//! What the fast loop does out of line: terms, floats, divisions, and accesses that are plainly in bounds.

use super::{address, compute};
use crate::effort::cost;
use crate::ir::Rule;
use crate::lang::c;
use crate::machine::{Image, MOST_COUNTED_BYTES};
use crate::memory::{Content, Memory, Offsets, Value};
use crate::program::{Instruction, Operation};
use crate::term::{Term, Terms};

/// Compiled code copies a block of up to so many bytes by itself.
pub const SHORT_BLIT: u64 = 40;

/// `None`, with nothing done, if the instruction needs the general path.
#[inline(never)]
pub fn execute(
    image: &Image,
    terms: &Terms,
    memory: &mut Memory,
    slots: &mut [Value],
    instruction: &Instruction,
    operation: Operation,
) -> Option<()> {
    let (first, second) = (slots[instruction.first as usize], slots[instruction.second as usize]);
    // What compiled code can do in line is free here too, so that the work is the same either way.
    if first.is_symbolic() || second.is_symbolic() || is_never_in_line(operation) {
        terms.spend(cost::NODE);
    }
    slots[instruction.result as usize] = match operation {
        Operation::Compute(opcode, class)
            if compute::is_plain(opcode, class, first, second) && !address::may_look(terms, opcode, first, second) =>
        {
            compute::compute(terms, opcode, class, first, second)
        }
        Operation::Load { bytes, signed, class } => {
            let (content, offset) = readable(image, terms, memory, first, bytes.into())?;
            let is_usable = |value: &Value| value.is_defined() || !image.settings.checks.settles_garbage;
            let loaded = content.load_quickly(terms, offset, bytes).filter(is_usable)?;
            terms.spend(if loaded.is_symbolic() { cost::NODE } else { 0 });
            compute::extend(terms, loaded, bytes * 8, signed, class)
        }
        Operation::Store { bytes } => {
            let offset = writable_offset(image, terms, memory, second, bytes.into())?;
            memory.get_mut(&image.globals, second.known_object()?).content.store(terms, offset, bytes, first);
            return Some(());
        }
        Operation::Blit { bytes } => {
            let from = Offsets::exactly(readable(image, terms, memory, first, bytes)?.1);
            let to = Offsets::exactly(writable_offset(image, terms, memory, second, bytes)?);
            terms.spend(cost::CELL * bytes.saturating_sub(SHORT_BLIT).min(MOST_COUNTED_BYTES));
            let copy = |target: &mut Content, source: &Content| {
                target.copy(terms, to, (source, from), Term::long(bytes), bytes, from.first + bytes)
            };
            // The general path ends in the same gap.
            return memory.copy_with(&image.globals, [second.known_object()?, first.known_object()?], copy).ok();
        }
        Operation::Check(Rule::Member, _) => {
            let object = memory.get(&image.globals, first.known_object()?)?;
            c::narrowed(terms, first, object, Term::long(first.bits.wrapping_sub(object.base)), second.bits)
        }
        Operation::Check(Rule::Container | Rule::Enclosing, _) if first.member(terms).is_none() => first,
        Operation::Check(rule, _) => {
            return c::plainly_holds(image, memory, rule, [first, second], instruction.mark).then_some(());
        }
        _ => return None,
    };
    Some(())
}

#[inline(always)]
fn readable<'m>(
    image: &'m Image,
    terms: &Terms,
    memory: &'m Memory,
    address: Value,
    bytes: u64,
) -> Option<(&'m Content, u64)> {
    let object = memory.get(&image.globals, address.known_object()?)?;
    Some((&object.content, object.plain_offset_of(terms, address, bytes)?))
}

#[inline(always)]
fn writable_offset(image: &Image, terms: &Terms, memory: &Memory, address: Value, bytes: u64) -> Option<u64> {
    let object = memory.get(&image.globals, address.known_object()?).filter(|object| !object.read_only)?;
    object.plain_offset_of(terms, address, bytes)
}

fn is_never_in_line(operation: Operation) -> bool {
    match operation {
        Operation::Compute(_, class) => class.is_float(),
        _ => matches!(operation, Operation::Check(Rule::Member | Rule::Prototype, _)),
    }
}
