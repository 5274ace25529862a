//! The functions that a program may call without defining them, as glibc has them on amd64 in the
//! C locale. None reaches the host's files, network or processes.
//!
//! What should give one term for many inputs is a model in Rust. The rest is C in `prelude/`.

mod characters;
mod compare;
mod errno;
mod format;
mod hare;
mod harness;
mod heap;
mod integers;
mod jump;
mod math;
mod memory;
mod number;
mod prelude;
mod primitives;
mod process;
mod search;
mod streams;
mod strings;
#[cfg(test)]
mod tests;

pub use prelude::find_member;

use std::sync::Arc;

use crate::machine::{Ending, FunctionModel, Machine, OrEnd, Passed, Reason, Returned};
use crate::memory::Value;
use crate::term::Term;

type Function = fn(&mut Machine, Arguments) -> OrEnd<Returned>;

const FINDERS: &[fn(&str) -> Option<Function>] = &[
    heap::find,
    memory::find,
    strings::find,
    compare::find,
    search::find,
    characters::find,
    integers::find,
    number::find,
    errno::find,
    jump::find,
    primitives::find,
    format::find,
    streams::find,
    process::find,
    hare::find,
    harness::find,
];

/// An argument that was not passed is undefined, as its register would be.
#[derive(Clone, Copy)]
struct Arguments<'a>(&'a [Passed]);

impl<'a> Arguments<'a> {
    fn get(self, position: usize) -> Value {
        self.0.get(position).map_or(Value::UNDEFINED, |argument| argument.value)
    }

    /// A number that has to be defined. One passed as a word is not read past its 32 bits.
    fn integer(self, machine: &mut Machine, position: usize, width: u8) -> OrEnd<Term> {
        let passed = self.0.get(position).map_or(width, |argument| argument.class.bits());
        let bits = machine.defined(self.get(position), width.min(passed), "an argument of a library function")?;
        Ok(machine.terms.zext(bits, width))
    }

    fn after(self, count: usize) -> Arguments<'a> {
        Arguments(self.0.get(count..).unwrap_or_default())
    }
}

fn returns(value: impl Into<Value>) -> OrEnd<Returned> {
    Ok(Returned::Value(value.into()))
}

fn unmodelled(machine: &Machine, what: impl Into<String>) -> Box<Ending> {
    machine.gap(Reason::Unmodelled(what.into()))
}

/// Follows each value of a term that has few. One that has many is a gap, which `what` describes.
fn each_value(machine: &mut Machine, term: Term, what: impl FnOnce() -> String) -> OrEnd<u64> {
    machine.concretize(term).map_err(|ending| match &*ending {
        Ending::Gap(gap) if gap.reason == Reason::TooManyValues => unmodelled(machine, what()),
        _ => ending,
    })
}

pub fn find_model(name: &str) -> Option<FunctionModel> {
    let plain = FINDERS.iter().find_map(|find| find(name)).map(|function| {
        Arc::new(move |machine: &mut Machine, passed: &[Passed]| function(machine, Arguments(passed))) as FunctionModel
    });
    plain.or_else(|| math::find(name)).or_else(|| harness::find_nondet(name))
}
