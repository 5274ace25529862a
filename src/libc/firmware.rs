//! The calls that the translator writes for a processor's own instructions.

use super::process::message;
use super::{Function, returns};
use crate::firmware;
use crate::machine::Returned;
use crate::memory::Value;

pub fn find(name: &str) -> Option<Function> {
    Some(match name.strip_prefix("__qsym_")? {
        "read_special" => |machine, arguments| {
            let name = message(machine, arguments.get(0))?;
            returns(firmware::read_special(machine, &name)?)
        },
        "write_special" => |machine, arguments| {
            let name = message(machine, arguments.get(0))?;
            firmware::write_special(machine, &name, arguments.get(1)).and(returns(Value::ZERO))
        },
        "claim_monitor" => |machine, arguments| {
            firmware::claim_monitor(machine, arguments.get(0) != Value::ZERO);
            Ok(Returned::Value(Value::ZERO))
        },
        "is_store_exclusive" => |machine, _| returns(machine.terms.zext(firmware::is_store_exclusive(machine)?, 64)),
        "wait" => |machine, _| firmware::wait(machine).and(returns(Value::ZERO)),
        _ => return None,
    })
}
