//! A finding as a small change to a test. Each line follows the word "with".

use super::Location;
use super::readable::readable_text;
use crate::machine::Machine;
use crate::sequence::{Difference, Variation};
use crate::source::printable;

/// Longer data are shown by the bytes that differ.
const LONGEST_SHOWN: usize = 100;

pub fn changed_call(machine: &Machine) -> Vec<String> {
    let Some(change) = &machine.state.get::<Variation>().change else { return vec!["the test as it is".into()] };
    let function = printable(&machine.image.program.function(change.function).ir.name);
    let place = Location::new(machine.image, change.site).place();
    let mut lines = vec![format!("the test as it is up to its call of `{function}` at {place}, and there")];
    for (name, difference) in &change.differences {
        let name = printable(name);
        match difference {
            Difference::Number(old, new) if old != new => lines.push(format!("{name} = {new} in place of {old}")),
            Difference::Bytes(old, new) if old != new && old.len() <= LONGEST_SHOWN => {
                let [old, new] = [old, new].map(|bytes| readable_text(bytes.strip_suffix(&[0]).unwrap_or(bytes)));
                lines.push(format!("{name} = {new} in place of {old}"))
            }
            Difference::Bytes(old, new) => {
                let differing = old.iter().zip(new).enumerate().filter(|(_, (old, new))| old != new);
                lines.extend(differing.map(|(at, (old, new))| format!("{name}[{at}] = {new} in place of {old}")))
            }
            Difference::Number(..) => {}
        }
    }
    if let repeated @ 1.. = machine.state.get::<Variation>().repeated {
        lines.push(format!("that call made {} times", repeated + 1));
    }
    if lines.len() == 1 && change.repeated_arguments.is_none() {
        lines.push("the same data, in a block that has no room to spare".into());
    }
    lines
}
