//! Whether a call fits its callee. QBE never checks that, and a native callee takes what its registers happen to hold.
//!
//! Surplus arguments, a long that is passed for a word, and a result that is not wanted all do no harm.

use crate::ir::{AbiType, Function};
use crate::machine::{Machine, Passed};
use crate::outcome::{Ending, FaultKind, OrEnd, Reason};
use crate::program::CallSite;

/// An aggregate of up to so many bytes travels in registers.
const LARGEST_IN_REGISTERS: u64 = 16;

pub fn check(machine: &Machine, callee: &Function, site: &CallSite, arguments: &[Passed]) -> OrEnd<()> {
    let refuse = |what: String| Err(machine.fault(FaultKind::BadCall, format!("`{}` {what}", callee.name)).into());
    // Integers and floats have registers of their own.
    let mut sequences =
        [false, true].map(|is_float| arguments.iter().filter(move |passed| passed.class.is_float() == is_float));
    for (position, (taken, _)) in (1..).zip(&callee.parameters) {
        let passed = sequences[usize::from(taken.class().is_float())].next();
        let described = || describe(taken);
        match (taken, passed) {
            (_, None) if may_be_split(callee, site) => return Err(split(machine)),
            (_, None) => return refuse(format!("takes {} as parameter {position}, and is passed none", described())),
            (AbiType::Aggregate(_), Some(Passed { aggregate: Some(_), .. })) => {}
            (_, Some(passed)) if taken.is_aggregate() || passed.aggregate.is_some() => {
                let is_address = taken.is_aggregate() && passed.value.origin().as_object().is_some();
                if !is_address && may_be_split(callee, site) {
                    return Err(split(machine));
                }
                let other =
                    if taken.is_aggregate() { describe(&AbiType::Base(passed.class)) } else { "an aggregate".into() };
                return refuse(format!("takes {} as parameter {position}, and is passed {other}", described()));
            }
            (_, Some(passed)) if !passed.class.serves_for(taken.class()) => {
                let other = describe(&AbiType::Base(passed.class));
                return refuse(format!("takes {} as parameter {position}, and is passed {other}", described()));
            }
            _ => {}
        }
    }
    match (&callee.returns, &site.result) {
        (Some(returned), taken) if !result_fits(returned, taken.as_ref()) => {
            let taken = taken.as_ref().map_or("nothing".into(), describe);
            refuse(format!("returns {}, and is called for {taken}", describe(returned)))
        }
        _ => Ok(()),
    }
}

/// Without `...`, a variadic callee is not told that any float is in a register.
pub fn check_ellipsis(machine: &Machine, name: &str, site: &CallSite, fixed_floats: usize) -> OrEnd<()> {
    let floats = site.arguments.iter().filter(|argument| argument.abi.class().is_float()).count();
    if site.has_ellipsis || floats <= fixed_floats {
        return Ok(());
    }
    Err(machine.fault(FaultKind::BadCall, format!("`{name}` is variadic, and is passed a float with no `...`")).into())
}

fn result_fits(returned: &AbiType, taken: Option<&AbiType>) -> bool {
    match (returned, taken) {
        (AbiType::Aggregate(_), Some(AbiType::Aggregate(_))) => true,
        // A large one is written through a hidden pointer, which this caller does not pass.
        (AbiType::Aggregate(aggregate), _) => aggregate.size <= LARGEST_IN_REGISTERS,
        (_, Some(AbiType::Aggregate(aggregate))) => aggregate.size <= u64::from(returned.class().bits() / 8),
        (_, taken) => taken.is_none_or(|taken| returned.class().serves_for(taken.class())),
    }
}

/// Whether one side may have split a small aggregate into its registers, as clang does.
fn may_be_split(callee: &Function, site: &CallSite) -> bool {
    let registers = |abi: &AbiType| match abi {
        AbiType::Aggregate(aggregate) if aggregate.size <= LARGEST_IN_REGISTERS => aggregate.size.div_ceil(8),
        AbiType::Aggregate(_) => 0,
        _ => 1,
    };
    let taken = || callee.parameters.iter().map(|(abi, _)| abi);
    let passed = || site.arguments.iter().map(|argument| &argument.abi);
    taken().chain(passed()).any(AbiType::is_aggregate)
        && taken().map(registers).sum::<u64>() == passed().map(registers).sum::<u64>()
}

fn split(machine: &Machine) -> Box<Ending> {
    machine.gap(Reason::Unmodelled("an aggregate that only one side of a call splits into registers".into()))
}

fn describe(abi: &AbiType) -> String {
    match abi {
        AbiType::Aggregate(aggregate) => format!("an aggregate of {} bytes", aggregate.size),
        _ => format!("a {}", abi.class().name()),
    }
}
