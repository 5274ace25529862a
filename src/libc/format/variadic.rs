//! The values that a format takes.

use crate::libc::Arguments;
use crate::machine::{Machine, OrEnd};
use crate::memory::Value;
use crate::term::Term;

pub enum Variadic<'a> {
    /// Integers and floats are taken in separate sequences, as from registers.
    Direct { arguments: Arguments<'a>, next: [usize; 2] },
    /// The cursor of a `va_list`, and how many values after it have been taken.
    List { cursor: Value, next: usize },
}

impl<'a> Variadic<'a> {
    pub fn direct(arguments: Arguments<'a>) -> Variadic<'a> {
        Variadic::Direct { arguments, next: [0, 0] }
    }

    /// Goes to a position that the format states, if it states one.
    pub fn seek(&mut self, position: Option<usize>) {
        match (self, position) {
            (Variadic::Direct { next, .. }, Some(position)) => *next = [position; 2],
            (Variadic::List { next, .. }, Some(position)) => *next = position,
            (_, None) => {}
        }
    }

    fn next(&mut self, machine: &mut Machine, is_float: bool) -> OrEnd<Value> {
        match self {
            Variadic::Direct { arguments, next } => {
                let next = &mut next[usize::from(is_float)];
                let mut rest = arguments.0.iter().enumerate().skip(*next);
                let Some((at, argument)) = rest.find(|(_, argument)| argument.class.is_float() == is_float) else {
                    return Ok(Value::UNDEFINED);
                };
                *next = at + 1;
                Ok(argument.value.cut(machine.terms, argument.class.bits()))
            }
            Variadic::List { cursor, next } => {
                let address = cursor.offset_by(machine.terms, Term::long(8 * *next as u64));
                *next += 1;
                machine.load(address, 8)
            }
        }
    }

    pub fn pointer(&mut self, machine: &mut Machine) -> OrEnd<Value> {
        self.next(machine, false)
    }

    pub fn integer(&mut self, machine: &mut Machine, width: u8) -> OrEnd<Term> {
        let value = self.next(machine, false)?;
        machine.defined(value, width, "what is printed")
    }

    /// The significand, and the sign and exponent. It is passed in memory, at a multiple of 16 bytes.
    pub fn long_double(&mut self, machine: &mut Machine) -> OrEnd<Vec<Term>> {
        let address = match self {
            Variadic::Direct { .. } => self.pointer(machine)?,
            Variadic::List { cursor, next } => {
                *next += 2 + (cursor.bits as usize / 8 + *next) % 2;
                cursor.offset_by(machine.terms, Term::long(8 * (*next as u64 - 2)))
            }
        };
        let part = |(offset, bytes): (u64, u8)| {
            let value = machine.load(address.offset_by(machine.terms, Term::long(offset)), bytes)?;
            machine.defined(value, 8 * bytes, "what is printed")
        };
        [(0, 8), (8, 2)].into_iter().map(part).collect()
    }

    pub fn double(&mut self, machine: &mut Machine) -> OrEnd<Term> {
        let value = self.next(machine, true)?;
        machine.defined(value, 64, "what is printed")
    }
}
