//! The values that a format takes.

use std::collections::BTreeSet;

use crate::ir::Class;
use crate::lang::c;
use crate::libc::call::Arguments;
use crate::machine::Machine;
use crate::machine::variadic;
use crate::memory::Value;
use crate::outcome::{FaultKind, OrEnd};
use crate::term::Term;

pub enum Source<'a> {
    Direct(Arguments<'a>),
    /// The cursor of a `va_list`.
    List(Value),
}

pub struct Variadic<'a> {
    source: Source<'a>,
    /// The position of the next integer and of the next float. Only IL takes them in separate sequences, as
    /// registers do.
    next: [usize; 2],
    /// The positions that the format has stated.
    stated: BTreeSet<usize>,
    /// The strings that have been read, each with the count of its bytes that were.
    pub strings: Vec<(Value, Term)>,
}

impl<'a> Variadic<'a> {
    pub fn new(source: Source<'a>) -> Variadic<'a> {
        Variadic { source, next: [0, 0], stated: BTreeSet::new(), strings: Vec::new() }
    }

    /// Goes to a position that the format states, if it states one.
    pub fn seek(&mut self, position: Option<usize>) {
        if let Some(position) = position {
            self.next = [position; 2];
            self.stated.insert(position);
        }
    }

    /// A format that states positions must name each up to its last, or their types would not be known.
    pub fn check_positions(&self, machine: &mut Machine) -> OrEnd<()> {
        let skipped = (0..self.stated.len()).find(|position| !self.stated.contains(position));
        let message = || format!("the format skips its argument {}", skipped.unwrap_or(0) + 1);
        machine.check_rule(FaultKind::BadArgument, Term::boolean(skipped.is_none()), message)
    }

    /// `wanted` is `None` for a `long double`, which is passed as an aggregate.
    fn next(&mut self, machine: &mut Machine, wanted: Option<Class>) -> OrEnd<Value> {
        // The library's own calls pass longs for pointers on every target.
        let is_widened = variadic::convention_of(machine, machine.state.top().function).pointer_bytes
            > machine.target().pointer_bytes();
        let is_exact = c::is_in_c(machine) && !is_widened;
        let is_float = wanted.is_some_and(Class::is_float);
        let (value, passed) = match self.source {
            Source::Direct(arguments) => {
                let next = &mut self.next[usize::from(is_float && !is_exact)];
                let mut rest = arguments.0.iter().enumerate().skip(*next);
                let Some((at, argument)) = rest.find(|(_, argument)| is_exact || argument.class.is_float() == is_float)
                else {
                    return Ok(Value::UNDEFINED);
                };
                *next = at + 1;
                let class = argument.aggregate.is_none().then_some(argument.class);
                (argument.value.cut(machine.terms, argument.class.bits()), class)
            }
            Source::List(cursor) => {
                let address = cursor.offset_by(machine.terms, Term::long(8 * self.next[0] as u64));
                self.next[0] += 1;
                (machine.load(address, 8)?, variadic::variadic_class(machine, address).or(wanted))
            }
        };
        let fits = passed == wanted
            || !is_exact && passed.zip(wanted).is_some_and(|(passed, wanted)| passed.serves_for(wanted));
        let pointer = Class::of_pointers(machine.target());
        let message =
            || format!("the format takes {}, and is passed {}", describe(wanted, pointer), describe(passed, pointer));
        machine.check_rule(FaultKind::BadArgument, Term::boolean(fits), message).map(|()| value)
    }

    pub fn pointer(&mut self, machine: &mut Machine) -> OrEnd<Value> {
        let (terms, target) = (machine.terms, machine.target());
        let passed = self.next(machine, Some(Class::of_pointers(target)))?;
        Ok(passed.rearranged(terms, target.pointer_bits(), |bits| terms.zext(bits, 64)))
    }

    pub fn integer(&mut self, machine: &mut Machine, width: u8) -> OrEnd<Term> {
        let value = self.next(machine, Some(if width == 64 { Class::Long } else { Class::Word }))?;
        machine.defined(value, width, "what is printed")
    }

    /// The significand, and the sign and exponent. It is passed in memory, at a multiple of 16 bytes.
    pub fn long_double(&mut self, machine: &mut Machine) -> OrEnd<Vec<Term>> {
        let address = match self.source {
            Source::Direct(_) => self.next(machine, None)?,
            Source::List(cursor) => {
                let first = self.next[0] + (cursor.bits as usize / 8 + self.next[0]) % 2;
                self.next[0] = first + 2;
                cursor.offset_by(machine.terms, Term::long(8 * first as u64))
            }
        };
        let part = |(offset, bytes): (u64, u8)| {
            let value = machine.load(address.offset_by(machine.terms, Term::long(offset)), bytes)?;
            machine.defined(value, 8 * bytes, "what is printed")
        };
        [(0, 8), (8, 2)].into_iter().map(part).collect()
    }

    pub fn double(&mut self, machine: &mut Machine) -> OrEnd<Term> {
        let value = self.next(machine, Some(Class::Double))?;
        machine.defined(value, 64, "what is printed")
    }
}

fn describe(class: Option<Class>, pointer: Class) -> &'static str {
    match class {
        Some(Class::Word) if pointer == Class::Word => "a pointer or an integer of 32 bits",
        Some(Class::Long) if pointer == Class::Word => "an integer of 64 bits",
        Some(Class::Word) => "an integer of 32 bits",
        Some(Class::Long) => "a pointer or an integer of 64 bits",
        Some(Class::Single) => "a float",
        Some(Class::Double) => "a double",
        None => "a `long double` or a struct",
    }
}
