//! Which calls on an object cannot affect an entry. This is exact or says nothing, since a verdict rests on it.

use std::collections::BTreeSet;

use crate::ir::{Opcode, Rule};
use crate::program::{Code, Dataflow, Operation, Program};

/// An address is worked out from the object's in so many steps at most.
const LONGEST_DERIVATION: u32 = 16;
const LONGEST_COPY: u64 = 4096;

/// The bytes of its object that a function uses, where it uses no other memory and calls nothing but `free`.
#[derive(Default)]
pub struct Footprint {
    /// Also those of a pointer that it overwrites, which may leak what that led to.
    pub reads: BTreeSet<u64>,
    pub writes: BTreeSet<u64>,
    pub frees: bool,
}

struct Addresses<'a> {
    code: &'a Code,
    flow: Dataflow,
    object: usize,
}

impl Addresses<'_> {
    fn constant(&self, value: usize) -> Option<u64> {
        self.code.frame.get(value).filter(|own| own.is_plain()).map(|own| own.bits)
    }

    /// How far into the object a value points, if that is always the same.
    fn offset(&self, value: usize, steps: u32) -> Option<u64> {
        let only_narrows = |pc: usize| {
            matches!(
                self.code.details[pc].operation,
                Operation::Check(Rule::Member | Rule::Container | Rule::Enclosing, _)
            ) && self.flow.sources[pc][0] == value
        };
        let pc = match Vec::from_iter(self.flow.makers[value].iter().copied().filter(|&pc| !only_narrows(pc)))[..] {
            [] => return (value == self.object).then_some(0),
            [pc] if value != self.object && steps > 0 => pc,
            _ => return None,
        };
        match (self.code.details[pc].operation, &self.flow.sources[pc][..]) {
            (
                Operation::Move | Operation::Check(Rule::Member | Rule::Container | Rule::Enclosing, _),
                &[source, ..],
            ) => self.offset(source, steps - 1),
            (Operation::Compute(Opcode::Add, _), &[base, more]) => {
                self.offset(base, steps - 1)?.checked_add(self.constant(more)?)
            }
            _ => None,
        }
    }

    fn bytes(&self, pc: usize, operand: usize, count: u64) -> Option<std::ops::Range<u64>> {
        let start = self.offset(*self.flow.sources[pc].get(operand)?, LONGEST_DERIVATION)?;
        Some(start..start.checked_add(count).filter(|_| count <= LONGEST_COPY)?)
    }
}

impl Footprint {
    /// The object is the parameter at `position`.
    pub fn of(program: &Program, function: u32, position: usize) -> Option<Footprint> {
        let code = &program.lower(program.function(function), false, true);
        let addresses = Addresses { code, flow: Dataflow::new(code), object: code.parameters[position] as usize };
        let mut footprint = Footprint::default();
        for (pc, detail) in code.details.iter().enumerate() {
            match detail.operation {
                Operation::Load { bytes, .. } => footprint.reads.extend(addresses.bytes(pc, 0, bytes.into())?),
                Operation::Store { bytes } => {
                    let written = addresses.bytes(pc, 1, bytes.into())?;
                    footprint.reads.extend(written.clone().filter(|_| bytes == 8));
                    footprint.writes.extend(written);
                }
                Operation::Call(_) => {
                    let callee = program.symbol(code.frame[code.instructions[pc].first as usize].concrete_object()?)?;
                    let freed = *addresses.flow.sources[pc].last()?;
                    (callee.built_in
                        && &*callee.name == "free"
                        && addresses.offset(freed, LONGEST_DERIVATION) == Some(0))
                    .then_some(())?;
                    footprint.frees = true;
                }
                Operation::Alloc { .. } | Operation::Blit { .. } | Operation::VaStart | Operation::VaArg(_) => {
                    return None;
                }
                _ => {}
            }
        }
        Some(footprint)
    }
}

/// Those of the `changers` that write what one of the `readers` reads, or what another such call does.
pub fn affecting<'a>(
    changers: &[u32],
    readers: &[u32],
    footprint_of: impl Fn(u32) -> Option<&'a Footprint>,
) -> Option<Vec<u32>> {
    let footprints = |functions: &[u32]| functions.iter().map(|&own| footprint_of(own)).collect::<Option<Vec<_>>>();
    let mut read = BTreeSet::from_iter(footprints(readers)?.into_iter().flat_map(|own| &own.reads));
    let (all, mut found) = (footprints(changers)?, Vec::new());
    loop {
        let affects = |own: &&Footprint| own.frees || own.writes.iter().any(|offset| read.contains(offset));
        let writers = Vec::from_iter(changers.iter().zip(&all).filter(|(_, own)| affects(own)));
        if writers.len() == found.len() {
            return Some(found);
        }
        read.extend(writers.iter().flat_map(|(_, own)| &own.reads));
        found = writers.into_iter().map(|(&function, _)| function).collect();
    }
}
