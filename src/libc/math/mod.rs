//! `math.h`, for doubles and, with an `f` after the name, for floats.

mod exact;
mod host;
mod inexact;
mod ranges;

pub use ranges::approximate;

use std::sync::Arc;

use super::Arguments;
use crate::ir::Class;
use crate::machine::{FunctionModel, Machine, Passed};
use crate::outcome::{FaultKind, OrEnd};
use crate::term::Term;

/// The function for doubles that a name stands for, and the width that it asks for.
fn by_width<T>(name: &str, find: fn(&str) -> Option<T>) -> Option<(T, u8)> {
    find(name).map(|found| (found, 64)).or_else(|| Some((find(name.strip_suffix('f')?)?, 32)))
}

pub fn find(name: &str) -> Option<FunctionModel> {
    if let Some((function, width)) = by_width(name, exact::find) {
        return Some(Arc::new(move |machine: &mut Machine, passed: &[Passed]| {
            check_class(machine, passed, width)?;
            function.call(machine, Arguments(passed), width)
        }));
    }
    let ((function, width), name) = (by_width(name, host::find)?, name.to_owned());
    Some(Arc::new(move |machine: &mut Machine, passed: &[Passed]| {
        check_class(machine, passed, width)?;
        inexact::call(function, machine, Arguments(passed), width, &name)
    }))
}

/// Each function takes a float first, and would find any other class in the wrong register.
fn check_class(machine: &mut Machine, passed: &[Passed], width: u8) -> OrEnd<()> {
    let wanted = if width == 32 { Class::Single } else { Class::Double };
    let fits = Term::boolean(passed.first().is_some_and(|first| first.class == wanted));
    machine.check_rule(FaultKind::BadCall, fits, || format!("a function of a {} is passed none", wanted.name()))
}
