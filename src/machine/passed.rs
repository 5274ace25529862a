//! An argument on its way to a callee.

use crate::ir::{AbiType, Class};
use crate::memory::Value;

/// An argument as the caller passed it; an aggregate is passed by its address.
#[derive(Debug, Clone, Copy)]
pub struct Passed {
    pub value: Value,
    pub class: Class,
    /// The size and the alignment of an aggregate.
    pub aggregate: Option<(u64, u64)>,
}

impl Passed {
    pub fn new(value: Value, abi: &AbiType) -> Passed {
        let aggregate =
            if let AbiType::Aggregate(aggregate) = abi { Some((aggregate.size, aggregate.align)) } else { None };
        Passed { value, class: abi.class(), aggregate }
    }
}
