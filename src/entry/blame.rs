//! Whose fault it is. A fault counts against the entry only if a real caller could have caused it.

use std::sync::Arc;

use super::{arguments, from_tests};
use crate::firmware;
use crate::inputs::{self, Input, InputKind, Inputs};
use crate::lang::hare::Test;
use crate::machine::Machine;
use crate::outcome::{Assumption, Ending, Fault, FaultKind, Gap, Reason};
use crate::sequence::{Caller, Purpose};
use crate::source::description::REQUIREMENT_PREFIX;
use crate::world::World;

pub fn blame(machine: &mut Machine, ending: Box<Ending>) -> Box<Ending> {
    if let Some(excused) = from_tests::excuse(machine, &ending) {
        return Box::new(excused);
    }

    let step = machine.state.get::<Caller>().sequence.as_ref().and_then(|sequence| sequence.steps.last());
    let (purpose, has_null) = step.map_or((Purpose::Entry, false), |step| (step.purpose, step.passes_null()));
    let is_setup = !matches!(purpose, Purpose::Entry | Purpose::Destroy);
    let excluded = || Box::new(Ending::Excluded);
    let is_end = matches!(*ending, Ending::Fault(_) | Ending::Return(_) | Ending::Exit(_) | Ending::Halt);
    if is_end
        && !is_setup
        && let Err(ruled_out) = inputs::assume_valid_text(machine, matches!(*ending, Ending::Fault(_)))
    {
        return ruled_out;
    }
    match &*ending {
        Ending::Fault(fault)
            if !machine.source.is_given()
                && fault.kind == FaultKind::Assertion
                && inputs::is_library_starting(machine) =>
        {
            machine.note(Assumption::Environment("the libraries start up, which needs arguments that are UTF-8"));
            excluded()
        }
        Ending::Fault(fault) if !machine.source.is_given() && machine.state.get::<World>().luck.excuses(fault.kind) => {
            machine
                .note(Assumption::Environment("the program may abort, or fail an assertion, after a call has failed"));
            excluded()
        }
        // Only the program's own aborts say where they are.
        Ending::Fault(fault) if machine.state.get::<Test>().expects_abort && fault.source.is_some() => {
            Box::new(Ending::Return(None))
        }
        Ending::Return(_) if machine.state.get::<Test>().expects_abort => {
            machine.fault(FaultKind::Assertion, "the test expects an abort, and returns").into()
        }
        // Arguments with which a requirement cannot even be worked out do not meet it.
        Ending::Fault(_)
            if machine.state.frames.iter().any(|frame| {
                machine.image.program.function(frame.function).ir.name.starts_with(REQUIREMENT_PREFIX)
            }) =>
        {
            excluded()
        }
        Ending::Fault(_) | Ending::Halt | Ending::Exit(_) if is_setup && !machine.source.is_given() => excluded(),
        Ending::Fault(fault) if fault.kind == FaultKind::NullDereference && has_null => excluded(),
        // What was taken for a destructor may be meant for another state.
        Ending::Fault(fault)
            if purpose == Purpose::Destroy && fault.kind.is_refusal() && !machine.source.is_given() =>
        {
            excluded()
        }
        Ending::Fault(fault) if machine.settings().checks.trusts_assertions && is_precondition(machine, fault) => {
            machine.note(Assumption::Environment(
                "callers pass what a function's opening or documented assertions ask for",
            ));
            excluded()
        }
        Ending::Fault(fault)
            if fault.kind == FaultKind::NullDereference && machine.checks(fault.kind) && needs_null_buffer(machine) =>
        {
            Box::new(Ending::Gap(Gap {
                site: fault.site,
                reason: Reason::Precondition(fault.kind, "a null buffer that has a length".into()),
            }))
        }
        Ending::Fault(fault) if firmware::trusts_register(machine, fault) => Box::new(Ending::Gap(Gap {
            site: fault.site,
            reason: Reason::Precondition(fault.kind, "a number that its device may never give".into()),
        })),
        Ending::Fault(fault)
            if machine.checks(fault.kind)
                && fault.kind != FaultKind::Reached
                && let Some(what) = trusted_by(machine, fault).or_else(|| arguments::odd_argument(machine, fault)) =>
        {
            Box::new(Ending::Gap(Gap { site: fault.site, reason: Reason::Precondition(fault.kind, what) }))
        }
        _ => ending,
    }
}

/// What the fault needs that a caller may have no right to pass.
fn trusted_by(machine: &Machine, fault: &Fault) -> Option<Arc<str>> {
    let (harness, outermost) = (inputs::harness_of(machine)?, machine.state.frames.first()?);
    let surplus = machine
        .image
        .code(outermost.function)
        .surplus
        .map(|slot| machine.state.registers[(outermost.base + slot) as usize]);
    match () {
        _ if machine.image.program.signature(machine.image.entry()).is_some()
            && fault.object.is_some()
            && fault.object == surplus.and_then(|area| area.origin().as_object()) =>
        {
            Some("a call with nothing for its `...`".into())
        }
        _ if machine.state.get::<Caller>().sequence.is_some()
            && harness.roles(machine.settings().entry).sets_length =>
        {
            Some("a length that the caller does not have".into())
        }
        _ if machine.settings().checks.trusts_assertions
            && fault.kind == FaultKind::Assertion
            && machine.image.program.signature(machine.image.entry()).is_some_and(|(signature, _)| signature.warns) =>
        {
            Some("an input that its comment may rule out".into())
        }
        _ if fault.kind == FaultKind::OutOfBounds
            && let Some(guess) = fault.object.and_then(|id| inputs::bare_guess(machine, id)) =>
        {
            Some(guess.into())
        }
        _ => machine.state.get::<Inputs>().trusted.clone(),
    }
}

/// If not, the path is narrowed to where each null buffer is empty.
fn needs_null_buffer(machine: &mut Machine) -> bool {
    let terms = machine.terms;
    let is_sound = |input: &Input| match (&input.kind, input.promise?.size?) {
        (&InputKind::Scalar { value, .. }, size) if !size.is_constant() => {
            Some(terms.or(terms.nonzero(value), terms.equals(size, 0)))
        }
        _ => None,
    };
    let all_sound = terms.all(machine.state.get::<Inputs>().list.iter().filter_map(is_sound));
    matches!(machine.narrow(all_sound), Ok(false))
}

fn is_precondition(machine: &Machine, fault: &Fault) -> bool {
    let signature = machine.image.program.signature(&machine.image.program.function(fault.site.function).ir);
    let is_stated = signature.zip(machine.image.detail(fault.site).source).is_some_and(|((signature, _), place)| {
        signature.preconditions.contains(&place) || signature.preconditions.contains(&(place.0, 0))
    });
    fault.kind == FaultKind::Assertion && is_stated && machine.state.own_frames(machine.image).count() == 1
}
