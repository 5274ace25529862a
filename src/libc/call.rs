//! How a model takes its arguments, and the ways in which it can end.

use crate::machine::{Machine, Passed, Returned};
use crate::memory::Value;
use crate::outcome::{Ending, OrEnd, Reason};
use crate::term::Term;

pub type Function = fn(&mut Machine, Arguments) -> OrEnd<Returned>;

/// An argument that was not passed is undefined, as its register would be.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [Passed]);

impl<'a> Arguments<'a> {
    pub fn get(self, position: usize) -> Value {
        self.0.get(position).map_or(Value::UNDEFINED, |argument| argument.value)
    }

    /// A number that has to be defined. One passed as a word is not read past its 32 bits.
    pub fn integer(self, machine: &mut Machine, position: usize, width: u8) -> OrEnd<Term> {
        let passed = self.0.get(position).map_or(width, |argument| argument.class.bits());
        let bits = machine.defined(self.get(position), width.min(passed), "an argument of a library function")?;
        Ok(machine.terms.zext(bits, width))
    }

    pub fn after(self, count: usize) -> Arguments<'a> {
        Arguments(self.0.get(count..).unwrap_or_default())
    }
}

pub fn returns(value: impl Into<Value>) -> OrEnd<Returned> {
    Ok(Returned::Value(value.into()))
}

pub fn unmodelled(machine: &Machine, what: impl Into<String>) -> Box<Ending> {
    machine.gap(Reason::Unmodelled(what.into()))
}

/// Follows each value of a term that has few. One that has many is a gap, which `what` describes.
pub fn each_value(machine: &mut Machine, term: Term, what: impl FnOnce() -> String) -> OrEnd<u64> {
    machine.concretize(term).map_err(|ending| match &*ending {
        Ending::Gap(gap) if gap.reason == Reason::TooManyValues => unmodelled(machine, what()),
        _ => ending,
    })
}
