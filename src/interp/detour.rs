//! What the fast loop does out of line: terms, floats, divisions, and accesses that are plainly in bounds.

use super::{address, compute};
use crate::effort::cost;
use crate::ir::Rule;
use crate::lang::c;
use crate::machine::Image;
use crate::memory::{Content, Memory, Value};
use crate::program::{Instruction, Operation};
use crate::term::{Term, Terms};

/// The longest block that is copied a word at a time.
const SHORT_BLIT: u64 = 64;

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
    terms.spend(cost::NODE);
    let (first, second) = (slots[instruction.first as usize], slots[instruction.second as usize]);
    slots[instruction.result as usize] = match operation {
        Operation::Compute(opcode, class)
            if compute::is_plain(opcode, class, first, second) && !address::may_look(terms, opcode, first, second) =>
        {
            compute::compute(terms, opcode, class, first, second)
        }
        Operation::Load { bytes, signed, class } => {
            let (content, offset) = readable(image, terms, memory, first, bytes.into())?;
            let is_usable = |value: &Value| value.is_defined() || !image.settings.checks.settles_garbage;
            compute::extend(
                terms,
                content.load_quickly(terms, offset, bytes).filter(is_usable)?,
                bytes * 8,
                signed,
                class,
            )
        }
        Operation::Store { bytes } => {
            let (content, offset) = writable(image, terms, memory, second, bytes.into())?;
            content.store(terms, offset, bytes, first);
            return Some(());
        }
        Operation::Blit { bytes: bytes @ 8..=SHORT_BLIT } if bytes % 8 == 0 => {
            let (content, offset) = readable(image, terms, memory, first, bytes)?;
            let mut words = [Value::ZERO; SHORT_BLIT as usize / 8];
            let words = &mut words[..bytes as usize / 8];
            for (word, offset) in words.iter_mut().zip((offset..).step_by(8)) {
                *word = content.load_quickly(terms, offset, 8)?;
            }
            let (content, offset) = writable(image, terms, memory, second, bytes)?;
            for (&word, offset) in words.iter().zip((offset..).step_by(8)) {
                if !word.is_concrete() || content.store_quickly(offset, 8, word).is_none() {
                    content.store(terms, offset, 8, word);
                }
            }
            return Some(());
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
fn writable<'m>(
    image: &Image,
    terms: &Terms,
    memory: &'m mut Memory,
    address: Value,
    bytes: u64,
) -> Option<(&'m mut Content, u64)> {
    let id = address.known_object()?;
    let object = memory.get(&image.globals, id).filter(|object| !object.read_only)?;
    let offset = object.plain_offset_of(terms, address, bytes)?;
    Some((&mut memory.get_mut(&image.globals, id).content, offset))
}
