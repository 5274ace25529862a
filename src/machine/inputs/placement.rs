//! Where an object really lies is an input, but only for a program that looks at the bits of its address.
//!
//! Pointers keep the addresses that qsym chose. The real one is greater by a shift, which is a multiple of the
//! alignment that the object is sure to have.

use super::input::PLACEMENT;
use super::{InputId, Witness};
use crate::harness::FUZZER_ENTRY;
use crate::machine::{Assumption, Machine, OrEnd};
use crate::memory::{ObjectId, Provenance, SHIFT_BITS, Value};
use crate::term::Term;

const WORD: u64 = 8;
/// A fuzzer's engine gets its buffer from `malloc`.
const FUZZER_DATA: u64 = 16;

impl Machine<'_> {
    /// The live object that a value points into, which is made if the value's type says that it is a pointer.
    pub fn pointed_object(&mut self, value: Value) -> OrEnd<Option<ObjectId>> {
        let found = match value.implied_origin(self.terms).provenance(self.terms) {
            Provenance::Object(id) => Some(id),
            Provenance::Input(root) => match self.object_of_input(value) {
                None if self.promise_for(root).is_some() => self.resolve_input(root, root)?,
                known => known,
            },
            _ => None,
        };
        Ok(found.filter(|&id| self.state.memory.get(&self.image.globals, id).is_some()))
    }

    /// What to add to an address in the object, so that the bits of `seen` are real. Decisions may follow.
    pub fn shift_of(&mut self, id: ObjectId, seen: u64) -> OrEnd<Term> {
        let (terms, base, alignment) = (self.terms, self.object(id).base, self.alignment_of(id, seen));
        let input = self.state.world.input_at(id).map(|(input, _)| terms.name(input.name).clone());
        // The path has tested this pointer before it had an object, and so has chosen its bits.
        if input.is_some() && base % 16 != 0 {
            return Ok(Term::long(0));
        }
        let padding = Term::long(base.wrapping_neg() & (alignment - 1));
        // A long concrete run may look at a great many objects, and an input that the witness lacks is zero.
        let is_unshifted = |witness: &Witness| !witness.0.iter().any(|input| input.name.starts_with(PLACEMENT));
        if seen < alignment || self.given.is_some_and(is_unshifted) {
            return Ok(padding);
        }
        let shift = match self.state.world.shifts.iter().find(|own| own.0 == id) {
            Some(&(_, shift)) => shift,
            None => {
                let owner = input.or_else(|| self.image.program.symbol(id).map(|symbol| symbol.name.clone()));
                let shift = self.add_scalar(InputId::Placement(owner), SHIFT_BITS, false);
                self.state.world_mut().shifts.push((id, shift));
                self.assume(terms.equals(terms.and(shift, shift.like(alignment - 1)), 0))?;
                shift
            }
        };
        Ok(terms.add(padding, terms.zext(shift, 64)))
    }

    /// How far an address in a live object lies past a multiple of `alignment`. Decisions may follow.
    pub fn misalignment(&mut self, id: ObjectId, bits: Term, alignment: u64) -> OrEnd<Term> {
        let terms = self.terms;
        let seen = alignment - 1;
        let is_input = self.state.world.input_at(id).is_some();
        // The caller aligns what it passes, unless its type says that these are just bytes.
        let shift = match self.state.world.shifts.iter().find(|(object, _)| *object == id) {
            _ if !is_input || self.byte_parameter(id).is_some() => self.shift_of(id, seen)?,
            Some(&(_, shift)) => terms.and(terms.zext(shift, 64), Term::long(WORD - 1)),
            None => Term::long(0),
        };
        let address = terms.plus(self.offset_in(id, bits), self.object(id).base);
        Ok(terms.and(terms.add(address, shift), Term::long(seen)))
    }

    fn alignment_of(&mut self, id: ObjectId, seen: u64) -> u64 {
        let is_declared = match self.state.world.input_at(id) {
            Some((_, pointee)) => pointee.size.is_some(),
            None => return self.object(id).alignment.into(),
        };
        match () {
            _ if &*self.image.entry().name == FUZZER_ENTRY => FUZZER_DATA,
            // A concrete run knows no types, and its witness has the shift that they allowed.
            _ if is_declared || self.given.is_some() => 1,
            _ if self.promise_of(id).is_some() => WORD.min(1 << self.element_size(id).trailing_zeros()),
            _ => {
                if !seen.is_multiple_of(WORD) {
                    let text =
                        "a pointer input of unknown type is aligned to 8 bytes, unless the code tests that first";
                    self.note(Assumption::Environment(text));
                }
                WORD
            }
        }
    }

    /// Says that a new object has a stricter alignment, or a weaker one, than a heap block.
    pub fn set_alignment(&mut self, pointer: Value, alignment: u64) {
        if let Some(id) = pointer.origin().as_object().filter(|&id| self.state.memory.has_changed(id)) {
            let alignment = alignment.clamp(1, 1 << SHIFT_BITS).next_power_of_two();
            self.state.memory.get_mut(&self.image.globals, id).alignment = alignment as u32;
        }
    }
}
