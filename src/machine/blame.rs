//! Whose fault it is. A fault counts against the entry only if a real caller could have caused it.

use std::sync::Arc;

use super::{Assumption, Ending, Fault, FaultKind, Gap, Input, InputKind, Machine, Purpose, Reason};
use crate::source::description::Role;

impl Machine<'_> {
    pub fn blame(&mut self, ending: Box<Ending>) -> Box<Ending> {
        let step = self.state.world.sequence.as_ref().and_then(|sequence| sequence.steps.last());
        let (purpose, has_null) = step.map_or((Purpose::Entry, false), |step| (step.purpose, step.passes_null()));
        let is_setup = !matches!(purpose, Purpose::Entry | Purpose::Destroy);
        let excluded = || Box::new(Ending::Excluded);
        let is_end = matches!(*ending, Ending::Fault(_) | Ending::Return(_) | Ending::Exit(_) | Ending::Halt);
        if is_end
            && !is_setup
            && let Err(ruled_out) = self.assume_valid_text(matches!(*ending, Ending::Fault(_)))
        {
            return ruled_out;
        }
        match &*ending {
            Ending::Fault(fault) if self.given.is_none() && self.is_library_starting(fault) => {
                self.note(Assumption::Environment("the libraries start up, which needs arguments that are UTF-8"));
                excluded()
            }
            // Only the program's own aborts say where they are.
            Ending::Fault(fault) if self.state.world.expects_abort && fault.source.is_some() => {
                Box::new(Ending::Return(None))
            }
            Ending::Return(_) if self.state.world.expects_abort => {
                self.fault(FaultKind::Assertion, "the test expects an abort, and returns").into()
            }
            Ending::Fault(_) | Ending::Halt | Ending::Exit(_) if is_setup && self.given.is_none() => excluded(),
            Ending::Fault(fault) if fault.kind == FaultKind::NullDereference && has_null => excluded(),
            Ending::Fault(fault)
                if (self.settings().checks.trusts_assertions || purpose == Purpose::Destroy)
                    && self.is_precondition(fault) =>
            {
                self.note(Assumption::Environment(
                    "callers pass what a function's opening or documented assertions ask for",
                ));
                excluded()
            }
            Ending::Fault(fault)
                if fault.kind == FaultKind::NullDereference && self.checks(fault.kind) && self.needs_null_buffer() =>
            {
                Box::new(Ending::Gap(Gap {
                    site: fault.site,
                    reason: Reason::Precondition(fault.kind, "a null buffer that has a length".into()),
                }))
            }
            Ending::Fault(fault)
                if self.checks(fault.kind)
                    && fault.kind != FaultKind::Reached
                    && let Some(what) = self.trusted_by(fault) =>
            {
                Box::new(Ending::Gap(Gap { site: fault.site, reason: Reason::Precondition(fault.kind, what) }))
            }
            _ => ending,
        }
    }

    /// What the fault needs that a caller may have no right to pass.
    fn trusted_by(&self, fault: &Fault) -> Option<Arc<str>> {
        let (harness, outermost) = (self.harness()?, self.state.frames.first()?);
        let surplus = self
            .image
            .code(outermost.function)
            .surplus
            .map(|slot| self.state.registers[(outermost.base + slot) as usize]);
        match () {
            _ if self.image.program.signature(self.image.entry()).is_some()
                && fault.object.is_some()
                && fault.object == surplus.and_then(|area| area.origin().as_object()) =>
            {
                Some("a call with nothing for its `...`".into())
            }
            _ if self.state.world.sequence.is_some() && harness.roles(self.settings().entry).sets_length => {
                Some("a length that the caller does not have".into())
            }
            _ if self.settings().checks.trusts_assertions
                && fault.kind == FaultKind::Assertion
                && self.image.program.signature(self.image.entry()).is_some_and(|(own, _)| own.warns) =>
            {
                Some("an input that its comment may rule out".into())
            }
            _ => self.state.world.trusted.clone(),
        }
    }

    /// If not, the path is narrowed to where each null buffer is empty.
    fn needs_null_buffer(&mut self) -> bool {
        let terms = self.terms;
        let is_sound = |input: &Input| match (&input.kind, input.promise?.size?) {
            (&InputKind::Scalar { value, .. }, size) if !size.is_constant() => {
                Some(terms.or(terms.nonzero(value), terms.equals(size, 0)))
            }
            _ => None,
        };
        let all_sound = terms.all(self.state.world.inputs.iter().filter_map(is_sound));
        matches!(self.narrow(all_sound), Ok(false))
    }

    fn is_library_starting(&self, fault: &Fault) -> bool {
        let (program, mut frames) = (&self.image.program, self.state.frames.iter());
        let initializer = frames.rfind(|frame| frame.interrupts).filter(|_| self.state.frames[0].pc == 0);
        fault.kind == FaultKind::Assertion
            && initializer.is_some_and(|frame| program.role(&program.function(frame.function).ir) == Role::Library)
    }

    fn is_precondition(&self, fault: &Fault) -> bool {
        let signature = self.image.program.signature(&self.image.program.function(fault.site.function).ir);
        let is_stated = signature.zip(self.image.detail(fault.site).source).is_some_and(|((own, _), place)| {
            own.preconditions.contains(&place) || own.preconditions.contains(&(place.0, 0))
        });
        fault.kind == FaultKind::Assertion && is_stated && self.state.own_frames(self.image).count() == 1
    }
}
