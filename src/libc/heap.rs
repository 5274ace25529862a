//! Allocation, with glibc's choices where C leaves one: `malloc(0)` is a block, and `realloc` to
//! nothing frees.

use super::errno::{self, ENOMEM};
use super::{Arguments, Function, each_value, returns};
use crate::machine::{Intent, MALLOC_ALIGNMENT, Machine, Returned};
use crate::memory::{Background, Content, Storage, Value};
use crate::outcome::{FaultKind, OrEnd};
use crate::term::{Op, Term};
use crate::{inputs, world};

const LARGEST_ALIGNMENT: u64 = 1 << 32;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "malloc" => malloc,
        "calloc" => calloc,
        "realloc" => realloc,
        "reallocarray" => reallocarray,
        "aligned_alloc" | "memalign" => aligned_alloc,
        "free" => free,
        "alloca" => alloca,
        _ => return None,
    })
}

fn allocate(machine: &mut Machine, size: Term, background: Background) -> OrEnd<Returned> {
    match world::heap_has_room(machine, size)? {
        true => returns(machine.allocate(Storage::Heap, size, background.into())?),
        false => out_of_memory(machine),
    }
}

fn out_of_memory(machine: &mut Machine) -> OrEnd<Returned> {
    errno::set_if(machine, Term::TRUE, ENOMEM).and(returns(Value::ZERO))
}

fn aligned_alloc(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (alignment, size) = (arguments.integer(machine, 0, 64)?, arguments.integer(machine, 1, 64)?);
    let alignment = each_value(machine, alignment, || "an alignment that depends on an input".into())?;
    let message = || format!("the alignment {alignment} is not a power of two");
    machine.check_rule(FaultKind::BadArgument, Term::boolean(alignment.is_power_of_two()), message)?;
    if alignment > LARGEST_ALIGNMENT {
        return out_of_memory(machine);
    }
    let alignment = alignment.next_power_of_two().max(MALLOC_ALIGNMENT);
    match world::heap_has_room(machine, size)? {
        true => returns(machine.allocate_aligned(Storage::Heap, size, alignment, machine.unwritten().into())?),
        false => out_of_memory(machine),
    }
}

pub fn malloc(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let size = arguments.integer(machine, 0, 64)?;
    allocate(machine, size, machine.unwritten())
}

/// The product of the first two arguments, or the greatest size if that overflows.
fn array_size(machine: &mut Machine, arguments: Arguments) -> OrEnd<Term> {
    let (terms, count, each) = (machine.terms, arguments.integer(machine, 0, 64)?, arguments.integer(machine, 1, 64)?);
    let (count, each) = if count.is_constant() { (each, count) } else { (count, each) };
    let cannot_wrap = machine.bounds(count).max.checked_mul(machine.bounds(each).max).is_some();
    let fits =
        if cannot_wrap { Term::TRUE } else { terms.ule(count, terms.binary(Op::UDiv, Term::long(u64::MAX), each)) };
    Ok(terms.ite(fits, terms.mul(count, each), Term::long(u64::MAX)))
}

fn calloc(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let size = array_size(machine, arguments)?;
    allocate(machine, size, Background::Zero)
}

pub fn realloc(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let size = arguments.integer(machine, 1, 64)?;
    resize(machine, arguments.get(0), size)
}

fn reallocarray(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let size = array_size(machine, arguments.after(1))?;
    resize(machine, arguments.get(0), size)
}

fn resize(machine: &mut Machine, old: Value, size: Term) -> OrEnd<Returned> {
    let terms = machine.terms;
    let Some(block) = world::freeable(machine, old)? else {
        return allocate(machine, size, machine.unwritten());
    };
    if machine.decide(terms.equals(size, 0))? {
        machine.release(block);
        return returns(Value::ZERO);
    }
    // The caller's block may be longer than its string or its count.
    inputs::lift_end(machine, block);
    let kept = machine.object(block).size.map_or(size, |old| terms.ite(terms.ult(size, old), size, old));
    let source = machine.locate_range(old, kept, Intent::Read)?;
    if !world::heap_has_room(machine, size)? {
        return out_of_memory(machine);
    }
    // A block that only grows can hand on its bytes as they are, since nothing was written past its end.
    let (blank, old) = (Content::from(machine.unwritten()), machine.object(block));
    let hands_on = old.storage == Storage::Heap
        && old.size == Some(kept)
        && kept.is_constant()
        && old.content.has_background_of(&blank);
    let new = machine.allocate(Storage::Heap, size, if hands_on { old.content.clone() } else { blank })?;
    if let Some(source) = source.filter(|_| !hands_on) {
        machine.copy_between(machine.start_of(new, source.most), source, kept)?;
    }
    machine.release(block);
    returns(new)
}

pub fn free(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    if let Some(block) = world::freeable(machine, arguments.get(0))? {
        machine.release(block);
    }
    Ok(Returned::Nothing)
}

fn alloca(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let size = arguments.integer(machine, 0, 64)?;
    returns(machine.allocate_local(size, MALLOC_ALIGNMENT)?)
}
