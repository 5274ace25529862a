//! Ties the rooms to the kernel.

use super::branch::Laps;
use crate::equiv::Earlier;
use crate::firmware::{self, Firmware};
use crate::inputs::{self, Inputs};
use crate::lang::hare::Test;
use crate::machine::{Components, Hooks};
use crate::sequence::{Caller, Variation};
use crate::svcomp;
use crate::threads::{self, Threads};
use crate::world::World;
use crate::world::transcript::Transcript;

pub static HOOKS: Hooks = Hooks {
    resolve_fixed: firmware::resolve_fixed,
    resolve_input: inputs::resolve_input,
    resolve_unknown: inputs::resolve_unknown,
    pointer_to: |machine, object| inputs::pointee_of(machine, object).pointer,
    access_unsized: |machine, access| {
        firmware::stay_in_range(machine, access).and_then(|()| inputs::grow_input(machine, access))
    },
    may_leave_member: inputs::presume_terminated,
    load_undefined: svcomp::settle_garbage,
    garbage: |machine| svcomp::refuse_copied_garbage(machine).map(|()| inputs::garbage(machine)),
    watch: threads::watch,
    watch_death: threads::note_death,
    other_registers: threads::other_registers,
};

/// What every state starts with. A search goes through these in order, so the most used comes first.
pub fn components() -> Components {
    Components::default()
        .with::<Inputs>()
        .with::<World>()
        .with::<Caller>()
        .with::<Variation>()
        .with::<Earlier>()
        .with::<Test>()
        .with::<Laps>()
        .with::<Transcript>()
        .with::<Firmware>()
        .with::<Threads>()
}
