//! Where qsym puts objects. A pointer knows its object, so an address matters only where a program compares or looks at it.

use std::ops::Range;

use crate::target::Target;

/// So many of the lowest bits of an address can vary natively.
pub const SHIFT_BITS: u8 = 16;
pub const GLOBALS_START: u64 = 0x40_0000;
/// Kept free after each object, so that a stray address without an origin seldom finds another.
pub const RED_ZONE: u64 = 256;

/// The globals come first, and then the parts below in their order.
pub struct AddressSpace {
    pub inputs_start: u64,
    /// The room of each input object, whose pointer is at the middle.
    pub input_spacing: u64,
    pub heap: Range<u64>,
    pub stack: Range<u64>,
    /// Larger objects overlap in address, which only comparisons between objects can see.
    pub most_reserved: u64,
    /// The same for an object whose size depends on inputs.
    pub most_reserved_unknown: u64,
    /// qsym follows no larger one.
    pub largest_object: u64,
    /// No process has a larger one, with any luck.
    pub largest_block: u64,
}

const WIDE: AddressSpace = AddressSpace {
    inputs_start: 0x4000_0000_0000,
    input_spacing: 1 << 32,
    heap: 0x5000_0000_0000..0x7000_0000_0000,
    stack: 0x7000_0000_0000..0x8000_0000_0000,
    most_reserved: 1 << 36,
    most_reserved_unknown: 1 << 32,
    largest_object: 1 << 40,
    largest_block: 1 << 47,
};

/// Every address is below 2^31 and no object is larger, so a pointer cannot wrap within its object.
const NARROW: AddressSpace = AddressSpace {
    inputs_start: 0x1000_0000,
    input_spacing: 1 << 18,
    heap: 0x5000_0000..0x7000_0000,
    stack: 0x7000_0000..0x8000_0000,
    most_reserved: 1 << 22,
    most_reserved_unknown: 1 << 18,
    largest_object: i32::MAX as u64,
    largest_block: i32::MAX as u64,
};

impl AddressSpace {
    #[inline]
    pub fn of(target: Target) -> &'static AddressSpace {
        if target.is_32_bit() { &NARROW } else { &WIDE }
    }

    /// The heap and the stack.
    pub fn allocated(&self) -> Range<u64> {
        self.heap.start..self.stack.end
    }

    /// Where the input object with this number lies.
    pub fn input_address(&self, number: usize) -> u64 {
        self.inputs_start + self.input_spacing * number as u64 + self.input_spacing / 2
    }
}

/// The longest stretch of the region that none of the ranges meets.
pub fn largest_hole(region: &Range<u64>, mut taken: Vec<Range<u64>>) -> Range<u64> {
    taken.retain(|own| region.contains(&own.start));
    taken.sort_unstable_by_key(|own| own.start);
    let (mut largest, mut start) = (region.start..region.start, region.start);
    for next in taken.into_iter().chain(std::iter::once(region.end..region.end)) {
        if next.start.saturating_sub(start) > largest.end - largest.start {
            largest = start..next.start;
        }
        start = start.max(next.end);
    }
    largest
}
