//! Whose fault it is, in a test that is a starting point. The test was written for its own data, so once those differ,
//! only what the library does with them counts.

use crate::inputs;
use crate::machine::Machine;
use crate::memory::{ObjectId, Storage};
use crate::outcome::{Ending, Fault, FaultKind, Gap, Reason};
use crate::sequence::{Change, Variation};

/// The ending that takes the place of one which is no finding.
pub fn excuse(machine: &mut Machine, ending: &Ending) -> Option<Ending> {
    inputs::rules_of(machine).is_test.then_some(())?;
    let (program, variation) = (&machine.image.program, machine.state.get::<Variation>().clone());
    let is_in_test = machine
        .state
        .own_frames(machine.image)
        .next()
        .is_none_or(|frame| program.is_test_code(&program.function(frame.function).ir));
    let over = Ending::Return(None);
    let expects_abort = machine.state.get::<crate::lang::hare::Test>().expects_abort;
    match (ending, &variation.change) {
        (Ending::Return(_), Some(_)) => Some(over),
        (Ending::Fault(_), Some(_)) if is_in_test || expects_abort => Some(over),
        (Ending::Fault(fault), Some(change)) if variation.later_calls.is_none() && variation.repeated == 0 => {
            let what = machine.checks(fault.kind).then(|| trusted_in_call(machine, change, fault))??;
            Some(Ending::Gap(Gap { site: fault.site, reason: Reason::Precondition(fault.kind, what.into()) }))
        }
        (Ending::Fault(fault), Some(_)) if fault.kind == FaultKind::Leak => Some(over),
        (Ending::Fault(fault), Some(_)) => {
            (machine.checks(fault.kind) && !is_librarys_own(machine, fault)).then(|| {
                let what = "a call that the test makes for other data".into();
                Ending::Gap(Gap { site: fault.site, reason: Reason::Precondition(fault.kind, what) })
            })
        }
        // A test need not free what it has.
        (Ending::Fault(fault), None) if fault.kind == FaultKind::Leak => Some(over),
        (Ending::Fault(fault), None) if is_in_test && !expects_abort => {
            Some(Ending::Gap(Gap { site: fault.site, reason: Reason::FailingTest(fault.kind) }))
        }
        _ => None,
    }
}

/// Bytes may come from anywhere, but a number is the caller's own, and the library may have rules for it.
fn trusted_in_call(machine: &mut Machine, change: &Change, fault: &Fault) -> Option<&'static str> {
    if fault.kind == FaultKind::OutOfBounds && fault.object.is_some_and(|id| change.unsized_objects.contains(&id)) {
        return Some("other data for a buffer of the test's own size");
    }
    let is_plain = match () {
        _ if fault.kind.is_refusal() => machine.terms.and(change.keeps_numbers, change.keeps_sizes),
        _ if matches!(fault.kind, FaultKind::Leak | FaultKind::OutOfBounds) || is_librarys_own(machine, fault) => {
            return None;
        }
        _ => change.keeps_numbers,
    };
    matches!(machine.narrow(is_plain), Ok(false)).then_some("another number than the test's")
}

/// Whether it stands even if the test has passed what is null, unset or freed, or too small for the new data.
fn is_librarys_own(machine: &Machine, fault: &Fault) -> bool {
    let program = &machine.image.program;
    let is_made_by_library = |id: ObjectId| {
        let object = machine.object(id);
        matches!(object.storage, Storage::Heap | Storage::Stack)
            && !program.is_test_code(&program.function(object.allocated.function).ir)
    };
    match fault.kind {
        // With no object, the index is outside an array of the library's own declaring. Hare's checks say where they are.
        FaultKind::OutOfBounds => fault.object.map_or(fault.source.is_none(), is_made_by_library),
        kind => matches!(kind, FaultKind::SignedOverflow | FaultKind::DivisionByZero | FaultKind::BadShift),
    }
}
