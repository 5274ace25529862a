//! What a program meets on a machine with no system: devices, memory at fixed addresses, special registers and interrupts.

mod component;
mod devices;
mod evidence;
mod fixed;
mod interrupts;
mod processor;
mod rules;
mod waiting;

pub use component::{Firmware, Happening};
pub use devices::{read_register, write_register};
pub use evidence::trusts_register;
pub use fixed::{resolve_fixed, stay_in_range};
pub use interrupts::offer_interrupt;
pub use processor::{claim_monitor, is_store_exclusive, read_special, wait, write_special};
pub use rules::{FirmwareRules, note_invented_symbols};
