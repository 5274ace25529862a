//! What the entry is compared with.

use crate::machine::Machine;

#[derive(Debug, Clone, Copy)]
pub struct Pairing {
    /// The function that runs after the entry, on the same inputs.
    pub second: u32,
    /// Whether it may do anything where the entry has a fault or an undefined value.
    pub refines: bool,
}

pub fn refines(machine: &Machine) -> bool {
    machine.settings().find_room::<Pairing>().is_some_and(|pairing| pairing.refines)
}
