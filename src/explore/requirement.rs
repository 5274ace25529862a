//! The line for `qsym.toml` that would rule out a witness, if one of the entry's numbers decides.

use super::{ConcreteRun, Runner};
use crate::harness::{LayoutId, positions};
use crate::inputs;
use crate::outcome::{Bits, Ending, Fault, Witness};
use crate::source::description::{Form, Variable};
use crate::term::signed;

/// `run` has met the fault, and so do the `inputs`.
pub fn suggest(runner: &Runner, run: &ConcreteRun, fault: &Fault, inputs: &Witness, max_steps: u64) -> Option<String> {
    let (machine, entry) = (&run.machine, run.machine.image.entry());
    let harness = inputs::harness_of(machine).filter(|_| inputs::rules_of(machine).needs_evidence)?;
    let (signature, description) = machine.image.program.signature(entry).filter(|(_, own)| own.module.is_none())?;
    let fields = &harness.layout(LayoutId::Parameters(machine.settings().entry)).fields;
    let suggest_for = |parameter: &Variable| {
        let ([position], &Form::Integer { signed: is_signed }) =
            (&positions(entry, parameter)[..], &description.underlying(parameter.of)?.form)
        else {
            return None;
        };
        // The size of a buffer is not the caller's to choose.
        fields.iter().flat_map(|field| field.cells()).all(|cell| cell.offset != 8 * *position as u64).then_some(())?;
        let (input, name) = (format!("{}:{}", entry.name, parameter.passed_in.first()?), &parameter.name);
        let &Bits::Integer(bits, width) = inputs.value(&input)? else { return None };
        let ending_with = |value: u64| {
            let mut other = inputs.clone();
            other.0.iter_mut().filter(|own| *own.name == input).for_each(|own| own.value = Bits::Integer(value, width));
            let run = runner.run_for(&other, max_steps);
            (run.confirms(fault).is_some(), matches!(run.ending, Ending::Return(_)))
        };
        let mut safe = u64::from(bits == 0);
        ending_with(safe).1.then_some(())?;
        if bits == 0 || is_signed && signed(bits, width) < 0 {
            return Some(format!("{name} {}", if bits == 0 { "!= 0" } else { ">= 0" }));
        }
        let mut faulty = bits;
        while safe + 1 < faulty {
            let middle = safe.midpoint(faulty);
            *if ending_with(middle).0 { &mut faulty } else { &mut safe } = middle;
        }
        Some(format!("{name} < {faulty}"))
    };
    signature.parameters.iter().find_map(suggest_for)
}
