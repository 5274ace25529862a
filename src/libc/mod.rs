//! The functions that a program may call without defining them. The host's are never called.

mod harness;
mod heap;
mod memory;
mod process;

use std::sync::Arc;

use crate::machine::{Machine, Model, Passed, Returned, Step};
use crate::memory::Value;
use crate::term::Term;

type Function = fn(&mut Machine, Arguments) -> Step<Returned>;

/// An argument that was not passed is undefined, as its register would be.
#[derive(Clone, Copy)]
struct Arguments<'a>(&'a [Passed]);

impl Arguments<'_> {
    fn get(self, position: usize) -> Value {
        self.0.get(position).map_or(Value::UNDEFINED, |argument| argument.value)
    }

    /// An integer that has to be defined. One passed as a word is not read past its 32 bits.
    fn integer(self, machine: &mut Machine, position: usize, width: u8) -> Step<Term> {
        let passed = self.0.get(position).map_or(width, |argument| argument.class.bits());
        let bits = machine.defined(self.get(position), width.min(passed), "an argument of a library function")?;
        Ok(machine.terms.zext(bits, width))
    }
}

fn returns(value: impl Into<Value>) -> Step<Returned> {
    Ok(Returned::Value(value.into()))
}

pub fn find_model(name: &str) -> Option<Model> {
    let function = [heap::find, memory::find, process::find, harness::find].iter().find_map(|find| find(name));
    let plain = function.map(|function| {
        Arc::new(move |machine: &mut Machine, passed: &[Passed]| function(machine, Arguments(passed))) as Model
    });
    plain.or_else(|| harness::find_nondet(name))
}

/// The name and IL of the member of the built-in library that defines a symbol.
pub fn find_member(_name: &str) -> Option<(&'static str, &'static str)> {
    None
}
