//! Allocation, with glibc's choices where C leaves one: `malloc(0)` is a block, and `realloc` to
//! nothing frees.

use super::{Arguments, Function, returns};
use crate::machine::{Intent, Machine, Reason, Returned, Step};
use crate::memory::{Background, Storage, Value};
use crate::term::{Op, Term};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "malloc" => malloc,
        "calloc" => calloc,
        "realloc" => realloc,
        "free" => free,
        "alloca" => alloca,
        _ => return None,
    })
}

fn allocate(machine: &mut Machine, size: Term, background: Background) -> Step<Returned> {
    match machine.heap_has_room(size)? {
        true => returns(machine.allocate(Storage::Heap, size, background.into())?),
        false => returns(Value::ZERO),
    }
}

pub fn malloc(machine: &mut Machine, arguments: Arguments) -> Step<Returned> {
    let size = arguments.integer(machine, 0, 64)?;
    allocate(machine, size, Background::Undefined)
}

/// The product, or the greatest size if that overflows.
fn array_size(machine: &mut Machine, count: Term, each: Term) -> Term {
    let terms = machine.terms;
    let (count, each) = if count.is_constant() { (each, count) } else { (count, each) };
    let cannot_wrap = machine.bounds(count).max.checked_mul(machine.bounds(each).max).is_some();
    let fits =
        if cannot_wrap { Term::TRUE } else { terms.ule(count, terms.binary(Op::UDiv, Term::long(u64::MAX), each)) };
    terms.ite(fits, terms.mul(count, each), Term::long(u64::MAX))
}

fn calloc(machine: &mut Machine, arguments: Arguments) -> Step<Returned> {
    let (count, each) = (arguments.integer(machine, 0, 64)?, arguments.integer(machine, 1, 64)?);
    let size = array_size(machine, count, each);
    allocate(machine, size, Background::Zero)
}

pub fn realloc(machine: &mut Machine, arguments: Arguments) -> Step<Returned> {
    let (terms, old) = (machine.terms, arguments.get(0));
    let size = arguments.integer(machine, 1, 64)?;
    let Some(block) = machine.freeable(old)? else {
        return allocate(machine, size, Background::Undefined);
    };
    if machine.decide(terms.equals(size, 0))? {
        machine.free(block);
        return returns(Value::ZERO);
    }
    let kept = machine.object(block).size.map_or(size, |old| terms.ite(terms.ult(size, old), size, old));
    let source = machine.locate_range(old, kept, Intent::Read)?;
    if !machine.heap_has_room(size)? {
        return returns(Value::ZERO);
    }
    let new = machine.allocate(Storage::Heap, size, Background::Undefined.into())?;
    if let Some(source) = source {
        machine.copy_between(machine.start_of(new, source.most), source, kept)?;
    }
    machine.free(block);
    returns(new)
}

pub fn free(machine: &mut Machine, arguments: Arguments) -> Step<Returned> {
    if let Some(block) = machine.freeable(arguments.get(0))? {
        machine.free(block);
    }
    Ok(Returned::Nothing)
}

fn alloca(machine: &mut Machine, arguments: Arguments) -> Step<Returned> {
    let size = arguments.integer(machine, 0, 64)?;
    match machine.size_fits(size)? {
        true => returns(machine.allocate(Storage::Stack, size, Background::Undefined.into())?),
        false => Err(machine.gap(Reason::TooLarge)),
    }
}
