//! What devices and interrupts have done on the way to a fault, as lines of its story.

use super::Location;
use crate::firmware::{Firmware, Happening};
use crate::machine::Machine;
use crate::source::{counted, printable};

/// Of the accesses to registers, the last so many are told.
const MOST_ACCESSES: usize = 16;

pub fn tell_happenings(machine: &Machine) -> Vec<String> {
    let (image, happenings) = (machine.image, machine.state.get::<Firmware>().happenings.oldest_first());
    let place = |site| Location::new(image, site).place();
    let line = |happening: &Happening| match *happening {
        Happening::Read { site, address, value } => format!("{value:#x} read from {address:#x} at {}", place(site)),
        Happening::Written { site, address, value } => format!("{value:#x} written to {address:#x} at {}", place(site)),
        Happening::Special { ref name, value } => format!("{value:#x} in `{}` at first", printable(name)),
        Happening::Interrupt { site, handler } => {
            format!(
                "an interrupt by `{}` just before {}",
                printable(&image.program.function(handler).ir.name),
                place(site)
            )
        }
    };
    let is_access = |happening: &Happening| matches!(happening, Happening::Read { .. } | Happening::Written { .. });
    let all = Vec::from_iter(happenings.into_iter().map(|happening| (is_access(happening), line(happening))));
    let runs = Vec::from_iter(all.chunk_by(|first, second| first == second));
    let mut surplus = runs.iter().filter(|run| run[0].0).count().saturating_sub(MOST_ACCESSES);
    let mut lines =
        Vec::from_iter((surplus > 0).then(|| format!("{} of registers", counted(surplus as u64, "earlier use"))));
    for run in runs {
        match run {
            [(true, _), ..] if surplus > 0 => surplus -= 1,
            [(_, only)] => lines.push(only.clone()),
            _ => lines.push(format!("{}, {} times", run[0].1, run.len())),
        }
    }
    lines
}
