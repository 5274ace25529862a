//! `math.h`, for doubles and, with an `f` after the name, for floats.

mod exact;
mod host;

use std::sync::Arc;

use super::Arguments;
use crate::machine::{FunctionModel, Machine, Passed};

/// The function for doubles that a name stands for, and the width that it asks for.
fn by_width<T>(name: &str, find: fn(&str) -> Option<T>) -> Option<(T, u8)> {
    find(name).map(|found| (found, 64)).or_else(|| Some((find(name.strip_suffix('f')?)?, 32)))
}

pub fn find(name: &str) -> Option<FunctionModel> {
    if let Some((function, width)) = by_width(name, exact::find) {
        return Some(Arc::new(move |machine: &mut Machine, passed: &[Passed]| {
            function.call(machine, Arguments(passed), width)
        }));
    }
    let ((function, width), name) = (by_width(name, host::find)?, name.to_owned());
    Some(Arc::new(move |machine: &mut Machine, passed: &[Passed]| {
        function.call(machine, Arguments(passed), width, &name)
    }))
}
